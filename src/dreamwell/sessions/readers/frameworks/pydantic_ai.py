"""pydantic-ai's `ModelRequest` and `ModelResponse`."""

from dreamwell.sessions.events import COMPACTION, SCRIPTED, CallOutcome
from dreamwell.sessions.readers import chat
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_OUTCOMES: dict[str, CallOutcome] = {
    "failed": "failed",
    "retried": "failed",
    "denied": "declined",
    "interrupted": "aborted",
    "skipped": "aborted",
}
_MEDIA = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")
_NO_TURN = ("thinking", "instruction", "instruction-baseline")


def recognises(record: JsonRecord) -> bool:
    return record.get("kind") in ("request", "response") and "parts" in record


def read(reading: Reading, record: JsonRecord) -> None:
    for part in blocks(record["parts"]):
        reading.at(part.get("timestamp") or record.get("timestamp"))
        kind = label(part.get("part_kind"))
        if kind.endswith("tool-call"):
            reading.call(part.get("tool_call_id"), part["tool_name"], part.get("args"))
        elif kind.endswith("tool-return"):
            _result(reading, part, _OUTCOMES.get(label(part.get("outcome")), "passed"))
        elif kind == "retry-prompt" and part.get("tool_name"):
            _result(reading, part, "failed")
        elif kind not in _NO_TURN and not kind.endswith("-delta"):
            _words(reading, kind, part)


def _words(reading: Reading, kind: str, part: JsonRecord) -> None:
    content = part.get("content")
    if kind == "user-prompt":
        _prompt(reading, content)
    elif kind == "text":
        reading.message("assistant", text_of(content))
    elif kind == "speech" and part.get("transcript"):
        chat.say(reading, part["speaker"], part["transcript"])
    elif kind in ("retry-prompt", "retry-feedback"):
        reading.message("assistant", chat.value_text(content), sort=SCRIPTED)
    elif kind in ("system-prompt", "capability"):
        reading.message("recalled", chat.value_text(_without_media(reading, content)))
    elif kind == "compaction":
        reading.message("recalled", text_of(content), sort=COMPACTION)
    else:
        reading.left_out(kind)


def _prompt(reading: Reading, content: object) -> None:
    for item in blocks(content):
        kind = item.get("kind")
        if kind is None or kind == "text-content":
            reading.typed(text_of(item.get("text", item.get("content"))))
        elif kind == "structured-content":
            reading.message("content", text_of(item.get("content")))
        elif kind != "cache-point":
            reading.left_out(kind)


def _result(reading: Reading, part: JsonRecord, outcome: CallOutcome) -> None:
    text = chat.value_text(_without_media(reading, part.get("content")))
    reading.result(part.get("tool_call_id"), text, outcome)


def _without_media(reading: Reading, value: object) -> object:
    """Return a value with None for each picture or file in it, which is skipped by name."""
    if isinstance(value, list):
        return [_without_media(reading, item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("kind") in _MEDIA and "vendor_metadata" in value:
        reading.left_out(value["kind"])
        return None
    return {key: _without_media(reading, item) for key, item in value.items()}
