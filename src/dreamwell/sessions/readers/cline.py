"""Cline's tasks in an editor. Results and the harness's notices are sent as the user's text.

So nothing counts as typed but what stands in Cline's own tags, at the places where Cline puts them.
"""

import re
from contextlib import suppress
from pathlib import Path

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

FILE_NAME = "api_conversation_history.json"

_ASKING = ("ask_followup_question", "attempt_completion", "plan_mode_respond")
_ACTING = ("execute_command", "write_to_file", "replace_in_file")
"""Their results always open with Cline's own words, where a file that was read could open with any."""
_CALL = re.compile(r"^<([a-z]++(?:_[a-z]++)++)>\s*+(?=<)", re.MULTILINE)
_ARGUMENT = re.compile(r"<(\w{1,40})>(.*?)(?:</\1>|\Z)", re.DOTALL)
_RESULT = re.compile(r"\[([\w.-]{1,200})(?: for .*?)?\] Result:\s*+", re.DOTALL)
_WORDS = re.compile(r"<(task|feedback|answer|user_message)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_BEFORE_WORDS = (
    "<task>",
    "<user_message>",
    "<feedback>",
    "<answer>",
    "[The user has switched to",
    "[TASK RESUMPTION]",
    "New instructions for task continuation",
    "The user provided the following feedback",
    "The user has provided feedback",
)
_EXIT = re.compile(r"Command [^\n]{0,80}?exit code:? (-?\d{1,10})\)?\.?\s*+(?:Output:\n)?", re.IGNORECASE)
_DIRECTORY = re.compile(r"# Current Work(?:ing|space) Directory \((.{1,4096}?)\) Files")
_HEAD = 500_000


def recognises(record: JsonRecord) -> bool:
    if record.get("role") != "user":
        return False
    for block in blocks(record.get("content")):
        text = block.get("text")
        if isinstance(text, str) and (text.startswith("<environment_details>") or _RESULT.match(text)):
            return True
    return False


def directory_of(file: Path) -> str:
    """Return the directory that a task began in, from the start of its file."""
    with suppress(OSError), file.open(encoding="utf-8", errors="replace") as opened:
        if found := _DIRECTORY.search(opened.read(_HEAD).partition("<environment_details>")[2]):
            return found[1].replace("\\\\", "\\")
    return ""


def begin(reading: Reading, header: JsonRecord) -> None:
    if reading.path and reading.path.name == FILE_NAME:
        reading.name = label(reading.path.parent.name)


def read(reading: Reading, record: JsonRecord) -> None:
    reading.at(record.get("ts"))
    content = blocks(record.get("content"))
    if record.get("role") == "assistant":
        reading.state.calls.clear()
        for block in content:
            _reply(reading, block)
    elif record.get("role") == "user":
        _user(reading, content)
    else:
        reading.unknown("role", record.get("role"))


def _reply(reading: Reading, block: JsonRecord) -> None:
    """Read a block of a reply. A call is a block of its own, or else is written in the text as XML."""
    if block.get("type") == "tool_use":
        reading.call(block.get("id"), block.get("name"), block.get("input"))
    elif block.get("type") == "text":
        text = text_of(block)
        if "</thinking>" in text:
            text = text.partition("</thinking>")[2]
        call = _CALL.search(text)
        reading.message("assistant", (text[: call.start()] if call else text).strip())
        if call:
            inner = text[call.end() :].partition(f"</{call[1]}>")[0]
            reading.call("", call[1], {name: value.strip() for name, value in _ARGUMENT.findall(inner)})


def _user(reading: Reading, content: list[JsonRecord]) -> None:
    remaining = iter(content)
    for block in remaining:
        is_result = block.get("type") == "tool_result"
        text = text_of(block.get("content") if is_result else block.get("text"))
        heading = _RESULT.match(text)
        if heading:
            text = text[heading.end() :]
        if heading and not text and not is_result:
            text = text_of(next(remaining, {}).get("text"))
        if heading or is_result:
            _result(reading, label(block.get("tool_use_id")), text, failed=bool(block.get("is_error")))
        elif text.startswith("<environment_details>"):
            if not reading.home and (directory := _DIRECTORY.search(text)):
                reading.move(directory[1])
        elif text.startswith(_BEFORE_WORDS):
            _words(reading, text)
        else:
            reading.message("content", text)


def _words(reading: Reading, text: str) -> None:
    """Add what stands in the first tag as typed. Files that it mentions come after it."""
    if words := _WORDS.search(text):
        reading.typed(words[2])
        text = text[words.end() :].strip()
    reading.message("content", text)


def _result(reading: Reading, id: str, text: str, *, failed: bool) -> None:
    calls = reading.state.calls
    call = calls.get(id or next(reversed(calls), ""))
    tool = call.tool if call else ""
    if tool in _ASKING and text.startswith(_BEFORE_WORDS):
        reading.result(id, "", "passed")
        _words(reading, text)
    elif text.startswith("The user denied this operation"):
        reading.result(id, text.partition("\n")[0], "declined")
        if tool in _ACTING and (words := _WORDS.search(text)):
            reading.typed(words[2])
    elif failed or text.startswith("The tool execution failed"):
        reading.result(id, text, "failed")
    elif tool != "execute_command":
        reading.result(id, text, "passed")
    elif exited := _EXIT.match(text):
        reading.exited(id, text[exited.end() :], exited[1])
    else:
        # Without the terminal's help Cline does not learn how a command ended.
        reading.result(id, text.removeprefix("Command executed.\nOutput:\n"), "")
