"""OpenCode's sessions: messages with their parts, as `opencode export` writes them.

`sessions/storage/` puts the database's rows and the storage folder's files into the same shape.
"""

import re

from dreamwell.sessions.events import COMPACTION
from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_BOOKKEEPING = "reasoning step-start step-finish snapshot patch file agent retry compaction".split()  # noqa: SIM905
_REFUSED = re.compile(
    r"(?:Error: )?The user (?:rejected permission|dismissed this question)(?:[^\n]*? feedback: (.*))?",
    re.DOTALL,
)
_ASK_PERMISSION = ("bash", "shell", "edit", "write", "patch", "apply_patch", "read", "webfetch")
# OpenCode stores the template of a slash command as if it had been typed. Only its layout gives it away.
_DOCUMENT = re.compile(r"\s*+#{1,3} .*?\n#{1,3} ", re.DOTALL)


def recognises(record: JsonRecord) -> bool:
    info = record.get("info")
    return isinstance(info, dict) and "role" in info and "parts" in record


def begin(reading: Reading, header: JsonRecord) -> None:
    info, state = header.get("info") or {}, reading.state
    state.id, state.parent = label(info.get("id")), label(info.get("parentID"))
    if state.parent:
        state.id, state.scripted = subagent_id(state.parent, state.id), True
    state.marks["undone from"] = label((info.get("revert") or {}).get("messageID"))
    reading.move(info.get("directory"))


def read(reading: Reading, record: JsonRecord) -> None:
    info, marks = record["info"], reading.state.marks
    if info.get("id") and info["id"] == marks.get("undone from"):
        marks["undone"] = "yes"
    for number, part in enumerate(blocks(record["parts"])):
        reading.at((info.get("time") or {}).get("created"), f"{info['id']}:{number}" if "id" in info else "")
        kind = part.get("type")
        if kind == "text":
            _text(reading, info, part)
        elif kind == "tool":
            _tool(reading, part)
        elif kind == "subtask":
            reading.message("content", text_of(part.get("prompt")))
        elif kind not in _BOOKKEEPING:
            reading.unknown("type", kind)


def _text(reading: Reading, info: JsonRecord, part: JsonRecord) -> None:
    text = text_of(part.get("text"))
    if info["role"] == "compaction" or info.get("summary") is True:
        reading.message("recalled", text, sort=COMPACTION)
    elif info["role"] == "assistant":
        reading.message("assistant", text)
    elif info["role"] == "system" or "undone" in reading.state.marks:
        reading.message("recalled", text)
    elif info["role"] != "user" or part.get("synthetic") or part.get("ignored") or _DOCUMENT.match(text):
        reading.message("content", text)
    else:
        reading.typed(text)


def _tool(reading: Reading, part: JsonRecord) -> None:
    """Read a call and its result, once it has one."""
    state, id, tool = part["state"], part.get("callID") or part.get("id"), part.get("tool") or part["name"]
    if state.get("status") in ("pending", "streaming", "running"):
        return
    arguments, metadata = state.get("input") or {}, state.get("metadata") or {}
    reading.call(id, tool, arguments, arguments.get("workdir"))
    text = text_of(state.get("output") or state.get("content"))
    if state.get("status") == "error":
        error = state.get("error")
        _error(reading, id, tool, text_of(error.get("message") if isinstance(error, dict) else error))
    elif tool == "skill":
        reading.result(id, text, "passed", "content")
    elif "exit" in metadata:
        reading.exited(id, text, -1 if metadata["exit"] is None else metadata["exit"])
    else:
        reading.result(id, text, "passed")
    if tool == "question":
        for answer in metadata.get("answers") or []:
            reading.answered(answer)


def _error(reading: Reading, id: object, tool: str, text: str) -> None:
    if refused := _REFUSED.match(text):
        reading.result(id, text, "declined")
        # Another server's tool can fail with any words that it likes.
        if tool in _ASK_PERMISSION:
            reading.answered(refused[1])
    else:
        reading.result(id, text, "aborted" if text.startswith("Tool execution aborted") else "failed")
