"""The sessions of Cline's command line and desktop app: `ID.messages.json`, described by `ID.json`."""

import re
from contextlib import suppress
from pathlib import Path

from dreamwell.errors import BadInput
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of
from dreamwell.sessions.storage.scattered import json_object

ENDING = ".messages.json"

_TYPED = re.compile(r"<user_input\b[^>]*+>(.*?)(?:</user_input>|\Z)", re.DOTALL)
_ADDED = re.compile(r"<(mode_notice|user_command|file_content)\b.*?(?:</\1>|\Z)", re.DOTALL)
_LISTS = {"run_commands": ("commands", "command"), "read_files": ("files", "path")}
"""The tools that do several things in one call: the argument that lists them, and what each one is."""


def recognises(record: JsonRecord) -> bool:
    return "sessionId" in record and "updated_at" in record and "version" in record and "messages" in record


def description_of(file: Path | None) -> JsonRecord:
    """Return what the file beside a session's messages says of it, if there is one."""
    if file and file.name.endswith(ENDING):
        with suppress(BadInput):
            return json_object(file.with_name(file.name.removesuffix(ENDING) + ".json"))
    return {}


def begin(reading: Reading, header: JsonRecord) -> None:
    description, origin, state = description_of(reading.path), header.get("origin") or {}, reading.state
    state.id, state.parent = label(header["sessionId"]), label(origin.get("parentThreadId"))
    is_persons = header.get("agent") in (None, "lead") and origin.get("mode", "user") == "user"
    state.scripted = not is_persons or description.get("interactive") is False
    reading.move(description.get("cwd"))


def read(reading: Reading, record: JsonRecord) -> None:
    reading.at(record.get("ts"), record.get("id"))
    if record.get("role") not in ("user", "assistant"):
        reading.unknown("role", record.get("role"))
        return
    metadata = record.get("metadata") or {}
    is_notice = not metadata.keys().isdisjoint(("kind", "displayRole", "displayOnly"))
    for block in blocks(record.get("content")):
        kind = block.get("type")
        if kind == "tool_use":
            _calls(reading, block)
        elif kind == "tool_result":
            _results(reading, block)
        elif kind == "text" and is_notice:
            reading.message("recalled", text_of(block))
        elif kind == "text" and record.get("role") == "user":
            _prompt(reading, text_of(block))
        elif kind == "text":
            reading.message("assistant", text_of(block))
        elif kind == "file":
            reading.message("content", text_of(block.get("content")))
        elif kind not in ("thinking", "redacted_thinking", "image"):
            reading.unknown("type", kind)


def _prompt(reading: Reading, text: str) -> None:
    """Read the user's text. Where prompts come in a tag, text without one is the harness's."""
    if typed := _TYPED.match(text):
        reading.state.marks["tags prompts"] = "yes"
        _words(reading, typed[1])
        reading.message("content", text[typed.end() :].strip())
    elif reading.state.marks or text.startswith(("<", "[")):
        reading.message("content", text)
    else:
        _words(reading, text)


def _words(reading: Reading, text: str) -> None:
    """Add what was typed, apart from notices, files and the templates of slash commands."""
    reading.typed(_ADDED.sub("", text))
    for added in _ADDED.finditer(text):
        reading.message("content", added[0])


def _calls(reading: Reading, block: JsonRecord) -> None:
    tool, arguments = block["name"], block.get("input")
    listed, name = _LISTS.get(tool, ("", ""))
    items = arguments.get(listed) if isinstance(arguments, dict) else None
    if not isinstance(items, list):
        reading.call(block["id"], tool, arguments)
        return
    for number, item in enumerate(items):
        reading.call(_part_id(block["id"], number), tool, item if isinstance(item, dict) else {name: item})


def _results(reading: Reading, block: JsonRecord) -> None:
    for number, item in enumerate(blocks(block.get("content"))):
        parts = (item.get("error"), item.get("result")) if "success" in item else (item,)
        text = "\n".join(text_of(part) for part in parts if part)
        failed = block.get("is_error") or item.get("success") is False
        reading.result(_part_id(block["tool_use_id"], number), text, "failed" if failed else "passed")


def _part_id(id: str, number: int) -> str:
    return f"{id}#{number}" if number else id
