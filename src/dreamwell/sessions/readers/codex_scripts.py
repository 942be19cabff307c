"""Codex's code mode, in which the model calls its tools from JavaScript that it hands to `exec`.

A script is the assistant's text and what it prints is `content`, so neither proves anything. The calls
come from the items that Codex records as each completes. In a rollout without those they come from the
script's text, and a call gets a result only where the printed output is plainly its own.
"""

import posixpath
import re
from typing import Any
from urllib.parse import unquote

import msgspec

from dreamwell.sessions.readers.javascript import Script, ScriptCall
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_STATUS = re.compile(
    r"Script (?P<status>completed|failed|terminated|running with cell ID (?P<cell>[\w-]++))[^\n]*+\n"
    r"(?:Wall time[^\n]*+\n)?(?:Output:\n?)?"
)
_ERROR = "Script error:\n"
_BLOCKED = "Command blocked by"
_COMMAND, _PATCH, _MCP = "CommandExecution", "FileChange", "McpToolCall"
_OLDER_NAMES = {"exec_command_end": _COMMAND, "patch_apply_end": _PATCH}
_SHELLS = ("exec_command", "shell_command", "shell", "write_stdin")


def expect_items(reading: Reading) -> None:
    """Note that this rollout records every completed call."""
    for kind in (_COMMAND, _PATCH, _MCP):
        reading.state.marks[f"records {kind}"] = "yes"


def start(reading: Reading, id: str, source: str) -> None:
    """Read a script. It waits in the reading until its output says how it ended."""
    reading.message("assistant", source)
    script = {"id": id, "answers": id, "source": source, "printed": [], "start": reading.position()}
    reading.waiting.append((reading.line, script))


def wait(reading: Reading, id: str, arguments: JsonRecord) -> bool:
    """Read a call of `wait`. Returns whether it waits for a script, whose output it will then give."""
    for _, script in reading.waiting:
        if script.get("cell") == label(arguments.get("cell_id")):
            script["answers"] = id
            reading.message("assistant", "\n".join(f"{name}: {value}" for name, value in arguments.items()))
            return True
    return False


def output(reading: Reading, id: str, content: object) -> bool:
    """Read a call's output if it is a script's. Returns whether it was."""
    entry = next((entry for entry in reading.waiting if entry[1]["answers"] == id), None)
    if entry is None:
        return False
    script = entry[1]
    first, *printed = [text_of(block) for block in blocks(content)] or [""]
    status = _STATUS.match(first)
    if status and first[status.end() :]:
        printed.insert(0, first[status.end() :])
    script["printed"] += printed
    parsed = Script(script["source"])
    calls = parsed.calls()
    recalls = script.get("recalls") or any(reading.recalls(call.tool, call.arguments) for call in calls)
    reading.message("recalled" if recalls else "content", text_of(content))
    if status and status["cell"]:
        script["cell"] = status["cell"]
        return True
    reading.waiting.remove(entry)
    if status:
        _read_calls(reading, script, parsed, calls, has_completed=status["status"] == "completed")
    return True


def completed(reading: Reading, event: JsonRecord, time: object) -> None:
    """Read an `event_msg` if it is the record of a call that a script made."""
    item = event.get("item") if event.get("type") == "item_completed" else event
    if not isinstance(item, dict):
        return
    kind = _OLDER_NAMES.get(label(item.get("type")), item.get("type"))
    id = label(item.get("id") or item.get("call_id"))
    # A call that the model made directly has its own records.
    is_nested = id.startswith("exec-") or (reading.waiting and id not in reading.state.calls)
    if kind not in (_COMMAND, _PATCH, _MCP) or not is_nested:
        return
    reading.state.marks[f"records {kind}"] = "yes"
    reading.at(time, id if len(id) > 16 else "")
    if kind == _COMMAND:
        _command(reading, id, item)
    elif kind == _PATCH:
        reading.call(id, "apply_patch", _patch_text(item["changes"]))
        _finish(reading, id, item, text_of(item.get("stdout")) + text_of(item.get("stderr")))
    else:
        result = item.get("result") or {}
        reading.call(id, f"mcp__{item['server']}__{item['tool']}", item.get("arguments"))
        text = text_of(result.get("content") or (item.get("error") or {}).get("message"))
        _finish(reading, id, {"status": "failed"} if result.get("isError") else item, text)
    if reading.events[-1].origin == "recalled":
        for _, script in reading.waiting:
            script["recalls"] = True


def _command(reading: Reading, id: str, item: JsonRecord) -> None:
    if started := reading.state.marks.pop(f"process {item.get('process_id')}", ""):
        id = started
    else:
        reading.call(id, "exec_command", {"command": item["command"]}, _directory(item.get("cwd")))
    text = text_of(item.get("aggregated_output"))
    if item.get("exit_code") is None or item.get("status") == "declined":
        _finish(reading, id, item if item.get("status") != "completed" else {}, text)
    else:
        reading.exited(id, text, item["exit_code"])


def _finish(reading: Reading, id: str, item: JsonRecord, text: str) -> None:
    status = item.get("status")
    if status == "declined":
        reading.result(id, text, "declined")
    elif status == "failed" or item.get("success") is False:
        reading.result(id, text, "failed")
    elif status == "completed" or item.get("success"):
        reading.result(id, text, "passed")
    else:
        reading.result(id, text, "")


def _directory(address: object) -> str:
    if not isinstance(address, str) or not address.startswith("file://"):
        return text_of(address)
    path = unquote(address.removeprefix("file://"))
    return path[1:] if path[2:3] == ":" else path  # `/C:/work` is Windows's `C:/work`.


def _patch_text(changes: JsonRecord) -> str:
    """Return the changes in the form of the patch that a direct call would hold."""
    parts = []
    for path, change in changes.items():
        parts.append(f"*** {label(change.get('type') or 'update').title()} File: {path}")
        parts.append(text_of(change.get("unified_diff") or change.get("content")))
    return "\n".join(parts)


def _read_calls(
    reading: Reading, script: JsonRecord, parsed: Script, calls: list[ScriptCall], *, has_completed: bool
) -> None:
    """Archive the calls of a finished script that no item records."""
    printed = [text for text in script["printed"] if not text.startswith(_ERROR)]
    error = "".join(text.removeprefix(_ERROR) for text in script["printed"] if text.startswith(_ERROR))
    shells = [number for number, call in enumerate(calls) if call.tool in _SHELLS]
    patches = [number for number, call in enumerate(calls) if call.tool == "apply_patch"]

    results: dict[int, JsonRecord] = {}
    whole = _printed_results(printed) if parsed.can_print_results() else []
    stopped_early = not has_completed and parsed.prints_as_it_goes() and len(whole) < len(shells)
    if parsed.prints_in_order() and (len(whole) == len(shells) or stopped_early):
        results = dict(zip(shells, whole, strict=False))
    elif parsed.prints_in_order() and parsed.prints_only_output() and len(printed) == len(shells):
        results = {number: {"output": text} for number, text in zip(shells, printed, strict=True)}
    if has_completed and parsed.prints_as_it_goes():
        results |= {number: {"output": "", "exit_code": 0} for number in patches}

    for number, call in enumerate(calls):
        id = f"{script['id']}#{number}"
        if patches == [number] and error.startswith("apply_patch verification failed"):
            # A patch that does not fit is refused before there is an item for it.
            _call(reading, script, id, number, call)
            reading.result(id, error, "failed")
        elif len(calls) == 1 and call.arguments is not None and error.startswith(_BLOCKED):
            # Nor is there one for a call that a hook stopped.
            _call(reading, script, id, number, call)
            reading.result(id, error, "aborted")
        elif f"records {_kind(call.tool)}" in reading.state.marks or call.arguments is None:
            continue
        elif call.tool == "write_stdin":
            fields = call.arguments if isinstance(call.arguments, dict) else {}
            started = reading.state.marks.get(f"process {fields.get('session_id')}")
            if started and started in reading.state.calls and number in results:
                _result(reading, started, results[number])
        elif _kind(call.tool) and (call.tool not in _SHELLS or _has_command(call)):
            _call(reading, script, id, number, call)
            if number in results:
                _result(reading, id, results[number])


def _kind(tool: str) -> str:
    """Return the kind of item that records a call of this tool, if any does."""
    if tool in _SHELLS:
        return _COMMAND
    if tool == "apply_patch":
        return _PATCH
    return _MCP if tool.startswith("mcp__") else ""


def _has_command(call: ScriptCall) -> bool:
    return isinstance(call.arguments, dict) and not call.arguments.keys().isdisjoint(("cmd", "command"))


def _call(reading: Reading, script: JsonRecord, id: str, number: int, call: ScriptCall) -> None:
    directory = call.arguments.get("workdir") if isinstance(call.arguments, dict) else ""
    if directory and isinstance(directory, str) and directory[1:2] != ":":
        directory = posixpath.join(reading.state.directory, directory)
    with reading.back_at(script["start"], part=number + 1):
        reading.call(id, call.tool, call.arguments, directory)


def _result(reading: Reading, id: str, result: JsonRecord) -> None:
    text = text_of(result["output"])
    if result.get("exit_code") is not None:
        reading.exited(id, text, result["exit_code"])
    elif "session_id" in result:
        # The call has one result, its last. What it prints on the way stays at its own line.
        reading.state.marks[f"process {result['session_id']}"] = id
        reading.message(reading.state.calls[id].yields, text, id)
    else:
        reading.result(id, text, "")


def _printed_results(printed: list[str]) -> list[JsonRecord]:
    """Return the commands' results among what a script printed as JSON, in order."""
    results = []
    for text in printed:
        try:
            values = msgspec.json.Decoder().decode_lines(text)
        except msgspec.DecodeError:
            continue
        results += _results_in(values)
    return results


def _results_in(value: Any) -> list[JsonRecord]:
    if isinstance(value, dict) and "output" in value and ("exit_code" in value or "session_id" in value):
        return [value]
    if isinstance(value, dict):
        # Only the wrapping of `Promise.allSettled`: an object's own order says nothing of the calls'.
        return _results_in(value.get("value"))
    if isinstance(value, list):
        return [result for item in value for result in _results_in(item)]
    return []
