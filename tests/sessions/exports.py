"""Made-up exports of ChatGPT and Claude.ai."""

import io
import json
import zipfile


def node(role, text=None, *, content=None, name=None, **more):
    content = content or {"content_type": "text", "parts": [text]}
    return {"author": {"role": role, "name": name}, "content": content, "recipient": "all", **more}


def chatgpt(id, *messages):
    """A conversation with one branch, whose nodes are named by their numbers from 1."""
    mapping = {"0": {"id": "0", "message": None, "parent": None}}
    for number, message in enumerate(messages, 1):
        message = {"create_time": 1_700_000_000.5 + number} | message
        mapping[str(number)] = {"id": str(number), "message": message, "parent": str(number - 1)}
    head = {"title": "Tables {and} chairs", "create_time": 1_700_000_000, "conversation_id": id}
    return {**head, "mapping": mapping, "current_node": str(len(messages))}


def claude_message(id, parent, sender, *content, **more):
    time = f"2026-01-05T09:00:{id:02}.000000Z"
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    head = {"uuid": f"m{id}", "parent_message_uuid": f"m{parent}", "sender": sender, "created_at": time}
    return {
        **head,
        "text": "This block is not supported on your current device yet.",
        "content": content,
        **more,
    }


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return data.getvalue()
