"""Messages as OpenTelemetry's conventions for GenAI write them: a role, and parts that have a type."""

import re

from dreamwell.sessions.events import SCRIPTED
from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

RESPONSES = ("tool_call_response", "server_tool_call_response")

_CALLS = ("tool_call", "server_tool_call")
# A span shows what the model was sent, and pydantic-ai sends its own feedback in the user's role.
_FRAMEWORK_WORDS = re.compile(r"^<pyai:\w+[ >]|\n\nFix the errors and try again\.\Z", re.MULTILINE)


def recognises(record: JsonRecord) -> bool:
    if "role" not in record or not isinstance(record.get("parts"), list):
        return False
    for part in blocks(record["parts"]):
        if part.get("type") in (*_CALLS, *RESPONSES) or ("type" in part and "content" in part):
            return True
    return False


def read(reading: Reading, record: JsonRecord) -> None:
    reading.at(record.get("timestamp"))
    role, first = chat.role_of(record), len(reading.events)
    if not role:
        reading.unknown("role", record["role"])
        return
    for part in blocks(record["parts"]):
        _part(reading, role, part)
    chat.sign(reading, first, record.get("name"))


def _part(reading: Reading, role: str, part: JsonRecord) -> None:
    shape = label(part.get("type"))
    if shape in _CALLS:
        reading.call(part.get("id"), part.get("name"), part.get("arguments", part.get(shape)))
    elif shape in RESPONSES:
        value = part.get("response", part.get("result", part.get(shape)))
        reading.result(part.get("id"), chat.value_text(value), "failed" if part.get("is_error") else "passed")
    elif shape == "text" and "content" in part:
        text = text_of(part["content"])
        if role == "user" and _FRAMEWORK_WORDS.search(text):
            reading.message("assistant", text, sort=SCRIPTED)
        else:
            chat.say(reading, role, text)
    else:
        chat.read_block(reading, role, part)
