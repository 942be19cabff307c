"""The items of the OpenAI Agents SDK, which are those of the Responses API. Its messages are plain chat."""

import re

from dreamwell.sessions.events import COMPACTION, CallOutcome
from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_NO_TURN = ("reasoning", "compaction", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")
_ARGUMENTS = ("arguments", "input", "action", "operation", "code", "queries")
_HOSTED_RESULTS = ("error", "output", "outputs", "results")
_HANDOFF = re.compile(r"For context, here is the conversation so far[^\n]*\n<")
# A function's output has no flag for an error. These are the SDK's own words in its place.
_OWN_WORDS: tuple[tuple[re.Pattern[str], CallOutcome], ...] = (
    (re.compile(r"An error occurred while (?:running the tool|parsing tool arguments)\."), "failed"),
    (re.compile(r"Tool '[^'\n]+' not found\.\Z"), "failed"),
    (re.compile(r"Tool '[^'\n]+' timed out after "), "aborted"),
    (re.compile(r"Tool execution was not approved\."), "declined"),
)


def recognises(record: JsonRecord) -> bool:
    if "role" in record:
        content = record.get("content")
        return record["role"] == "assistant" and isinstance(content, str) and bool(_HANDOFF.match(content))
    kind = label(record.get("type"))
    return "raw_item" in record or kind in _NO_TURN or kind.endswith(("_call", "_call_output"))


def read(reading: Reading, record: JsonRecord) -> None:
    if "raw_item" in record:
        item = record["raw_item"]
        (read if recognises(item) else chat.read)(reading, item)
        return
    fields = chat.fields_of(record)
    reading.at(chat.time_of(fields))
    kind, id = label(record.get("type")), fields.get("callid") or fields.get("id")
    if "role" in record:
        reading.message("recalled", record["content"], sort=COMPACTION)
    elif kind == "image_generation_call":
        reading.left_out(kind)
    elif kind == "shell_call_output":
        _shell_result(reading, id, blocks(record["output"]))
    elif kind.endswith("_call_output"):
        text = chat.content_text(reading, record.get("output"))
        reading.result(id, text, _outcome(fields, text))
    elif kind.endswith("_call"):
        _call(reading, id, kind, fields)


def _call(reading: Reading, id: object, kind: str, fields: JsonRecord) -> None:
    tool = fields.get("name") or kind.removesuffix("_call")
    if server := fields.get("serverlabel"):
        tool = f"mcp__{server}__{tool}"
    arguments = next((fields[key] for key in _ARGUMENTS if fields.get(key)), None)
    if kind == "shell_call":
        arguments = {"command": "\n".join(fields["action"]["commands"])}
    reading.call(id, tool, arguments)
    # A tool that OpenAI runs has its result in the call's own item.
    result = next((fields[key] for key in _HOSTED_RESULTS if fields.get(key)), None)
    if result or fields.get("status") == "failed":
        reading.result(id, chat.content_text(reading, result), _outcome(fields, ""))


def _outcome(fields: JsonRecord, text: str) -> CallOutcome:
    if fields.get("error") or fields.get("status") == "failed" or chat.is_true(fields.get("iserror")):
        return "failed"
    return next((outcome for words, outcome in _OWN_WORDS if words.match(text)), "passed")


def _shell_result(reading: Reading, id: object, outputs: list[JsonRecord]) -> None:
    streams = [text_of(output.get(stream)) for output in outputs for stream in ("stdout", "stderr")]
    text = "\n".join(filter(None, streams))
    endings = [output.get("outcome") or {} for output in outputs]
    if any(ending.get("type") == "timeout" for ending in endings):
        reading.result(id, text, "aborted")
    else:
        reading.exited(id, text, next(filter(None, (ending.get("exit_code") for ending in endings)), 0))
