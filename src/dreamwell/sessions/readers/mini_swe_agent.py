"""mini-swe-agent's trajectories: a command is a fenced block, and its result a user's message."""

import re

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, parsed, text_of

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*+\n(.*?)(?:\n```|\Z)", re.DOTALL)
_RESULT = re.compile(
    r"(?:<exception>.*?</exception>\s*+)?<returncode>(-?\d{1,10})</returncode>\s*+", re.DOTALL
)
_WRAPPING = re.compile(r"\A<warning>.*?</warning>|</?output(?:_head|_tail)?>\n?", re.DOTALL)


def recognises(record: JsonRecord) -> bool:
    if str(record.get("trajectory_format")).startswith("mini-swe-agent"):
        return True
    return record.get("role") == "user" and text_of(record.get("content")).startswith("<returncode>")


def read(reading: Reading, record: JsonRecord) -> None:
    role, text = record.get("role"), text_of(record.get("content"))
    reading.at(record.get("timestamp") or (record.get("extra") or {}).get("timestamp"))
    if role == "assistant":
        _reply(reading, text, blocks(record.get("tool_calls")))
    elif record.get("object") == "response":
        _responses_reply(reading, blocks(record.get("output")))
    elif record.get("type") == "function_call_output":
        _response(reading, text_of(record.get("output")), record.get("call_id"))
    elif role in ("user", "tool"):
        _response(reading, text, record.get("tool_call_id"))
    elif role not in ("system", "exit"):
        reading.unknown("role", role)


def _responses_reply(reading: Reading, items: list[JsonRecord]) -> None:
    """Read a reply in the shape of OpenAI's Responses API."""
    texts = [text_of(item.get("content")) for item in items if item.get("type") == "message"]
    calls = [
        {"id": item["call_id"], "function": item} for item in items if item.get("type") == "function_call"
    ]
    _reply(reading, "\n".join(texts), calls)


def _reply(reading: Reading, text: str, calls: list[JsonRecord]) -> None:
    commands = [] if calls else _FENCE.findall(text)
    reading.state.calls.clear()
    reading.state.marks["replied"] = "yes"
    reading.message("assistant", _FENCE.sub("", text).strip() if len(commands) == 1 else text)
    for call in calls:
        reading.call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
    if len(commands) == 1:
        reading.call("", "bash", {"command": commands[0].strip()})
    elif not calls:
        # The harness runs nothing unless there is just one block, and its reprimand is the result.
        reading.call("", "reply", f"{len(commands)} command blocks")


def _response(reading: Reading, text: str, id: object) -> None:
    waiting = list(reading.state.calls.values())
    if result := _RESULT.match(text):
        reading.exited(id, _WRAPPING.sub("", text[result.end() :]).strip("\n"), result[1])
    elif isinstance(fields := parsed(text), dict) and "returncode" in fields:
        reading.exited(id, text_of(fields.get("output") or fields.get("output_tail")), fields["returncode"])
    elif text.startswith(("Interrupted by user:", "The user added a new task:", "Command not executed.")):
        if waiting:
            reading.result(id, "", "declined")
        reading.typed(text.partition(":")[2])
    elif not reading.state.marks:
        # The task stands inside a template of instructions that nobody typed.
        reading.state.marks["has task"] = "yes"
        task, tag, template = text.partition("<instructions>")
        reading.typed(task)
        reading.message("content", tag + template)
    elif text.startswith("The last command") and "timed out" in text:
        reading.result(id, text, "aborted")
    elif waiting and (waiting[-1].tool == "reply" or text.startswith("Please always provide")):
        reading.result(id, text, "failed")
    else:
        reading.result(id, text, "passed", "content")
