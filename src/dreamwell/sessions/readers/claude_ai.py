"""A conversation in Claude.ai's export. Where a prompt was edited, the newest branch is read."""

from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_BOOKKEEPING = ("token_budget",)


def recognises(record: JsonRecord) -> bool:
    return "chat_messages" in record and "uuid" in record


def begin(reading: Reading, conversation: JsonRecord) -> list[JsonRecord]:
    """Name the session, and return the messages on its current branch."""
    reading.state.id = label(conversation["uuid"])
    messages = blocks(conversation["chat_messages"])
    by_id = {message.get("uuid"): message for message in messages}
    by_id.pop(None, None)
    if not any(message.get("parent_message_uuid") in by_id for message in messages):
        return messages  # Older exports name no parents.
    name = conversation.get("current_leaf_message_uuid")
    if name not in by_id:
        parents = {message.get("parent_message_uuid") for message in messages}
        leaves = [name for name in reversed(by_id) if name not in parents]
        name = max(leaves, key=lambda name: label(by_id[name].get("created_at")), default=None)
    branch = []
    while message := by_id.pop(name, None):
        branch.append(message)
        name = message.get("parent_message_uuid")
    return branch[::-1]


def read(reading: Reading, message: JsonRecord) -> None:
    reading.at(message.get("created_at"))
    role = chat.role_of({"role": message["sender"]})
    if not role:
        reading.unknown("role", message["sender"])
        return
    # `text` repeats the content, with placeholders and reasoning mixed in. Older exports have only that.
    for block in blocks(message.get("content") or message.get("text")):
        if block.get("type") not in _BOOKKEEPING:
            chat.read_block(reading, role, block)
    attachments = blocks(message.get("attachments"))
    for attachment in attachments:
        reading.message("content", text_of(attachment.get("extracted_content")))
    extracted = {attachment.get("file_name") for attachment in attachments}
    for file in blocks(message.get("files")):
        if file.get("file_name") not in extracted:
            reading.left_out("file")
