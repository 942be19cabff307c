"""A conversation in ChatGPT's export: a tree of messages, of which the current branch is read."""

import re

from dreamwell.sessions.events import CallOutcome
from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_REASONING = ("thoughts", "reasoning_recap")
_TEXTS = ("text", "result", "model_set_context", "user_profile", "user_instructions")
_INJECTED = ("user_editable_context", "model_editable_context")
# Characters of Unicode's private area enclose what the app draws as a link to a source.
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*+\ue201")


def recognises(record: JsonRecord) -> bool:
    has_id = "conversation_id" in record or "current_node" in record or "create_time" in record
    return isinstance(record.get("mapping"), dict) and has_id


def begin(reading: Reading, conversation: JsonRecord) -> list[JsonRecord]:
    """Name the session, and return the messages on its current branch."""
    reading.state.id = label(conversation.get("conversation_id") or conversation.get("id"))
    nodes = dict(conversation["mapping"])
    name = conversation.get("current_node")
    if name not in nodes and nodes:
        name = _latest_leaf(nodes)
    messages = []
    while node := nodes.pop(name, None):
        if node.get("message"):
            messages.append(node["message"])
        name = node.get("parent")
    messages.reverse()
    time = conversation.get("create_time")
    for message in messages:
        time = message["create_time"] = message.get("create_time") or time
    return messages


def read(reading: Reading, message: JsonRecord) -> None:
    reading.at(message["create_time"])
    content, metadata = message["content"], message.get("metadata") or {}
    shape, role = content.get("content_type"), chat.role_of(message["author"])
    if shape in _REASONING:
        return
    text = _text(reading, content)
    recipient = message.get("recipient") or "all"
    if role == "tool":
        _result(reading, message, text)
    elif role == "assistant" and recipient != "all":
        # What it writes to `bio` is its own memory of the person, and proves nothing.
        reading.call("", "memory" if recipient == "bio" else recipient, text)
    elif shape in _INJECTED or metadata.get("is_visually_hidden_from_conversation"):
        reading.message("recalled", text)
    elif role:
        chat.say(reading, role, text)
    else:
        reading.unknown("role", message["author"].get("role"))
    if metadata.get("attachments") and shape != "multimodal_text":
        reading.left_out("attachment")


def _latest_leaf(nodes: dict[str, JsonRecord]) -> str | None:
    """Return the end of the newest branch, for a conversation that does not say which is current."""
    parents = {node.get("parent") for node in nodes.values()}
    leaves = [name for name in reversed(nodes) if name not in parents]
    return max(
        leaves, key=lambda name: (nodes[name].get("message") or {}).get("create_time") or 0, default=None
    )


def _text(reading: Reading, content: JsonRecord) -> str:
    texts = [text_of(content[key]) for key in _TEXTS if content.get(key)]
    for part in blocks(content.get("parts")):
        if "text" in part:
            texts.append(text_of(part["text"]))
        else:
            reading.left_out(part.get("content_type"))
    if "parts" not in content and content.keys().isdisjoint(_TEXTS):
        reading.left_out(content.get("content_type"))
    return _CITATION.sub("", "\n".join(texts))


def _result(reading: Reading, message: JsonRecord, text: str) -> None:
    """Read a tool's message. It names no call: the first after one answers it, and any other is content."""
    status = label(((message.get("metadata") or {}).get("aggregate_result") or {}).get("status"))
    outcome: CallOutcome = "aborted" if status == "cancelled" else "passed"
    if status.startswith("failed") or message["content"].get("content_type") == "system_error":
        outcome = "failed"
    if reading.events and reading.events[-1].kind == "call":
        reading.result("", text, outcome)
    else:
        reading.message("content", text)
