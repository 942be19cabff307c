"""The events of OpenHands V1 and its SDK, which have a `kind`. `openhands.py` reads those of V0."""

from dreamwell.sessions.events import COMPACTION
from dreamwell.sessions.reading import JsonRecord, Reading, label, text_of

_SIGNS = ("MessageEvent", "ActionEvent", "ObservationEvent", "SystemPromptEvent")
_BOOKKEEPING = (
    "SystemPromptEvent",
    "ConversationStateUpdateEvent",
    "ConversationErrorEvent",
    "CondensationRequest",
    "HookExecutionEvent",
    "LLMCompletionLogEvent",
    "PauseEvent",
    "TokenEvent",
)
# The SDK, or an evaluation, says these in the user's place.
_NUDGES = ("Your last response did not include a function call", "Please continue working on the task")


def recognises(record: JsonRecord) -> bool:
    return record.get("kind") in _SIGNS and "source" in record


def begin(reading: Reading, header: JsonRecord) -> None:
    reading.state.id = label(header.get("conversation_id"))
    reading.name = label(header.get("instance_id")) or reading.name


def read(reading: Reading, record: JsonRecord) -> None:
    kind, call = record.get("kind"), record.get("tool_call_id")
    reading.at(record.get("timestamp"), record.get("id"))
    if kind == "MessageEvent":
        _message(reading, record)
    elif kind == "ActionEvent":
        reading.message("assistant", text_of(record.get("thought")))
        action = record.get("action") or {}
        arguments = {key: value for key, value in action.items() if value and key != "kind"}
        tool = "write_stdin" if action.get("is_input") else record.get("tool_name")
        reading.call(call, tool, arguments or (record.get("tool_call") or {}).get("arguments"))
    elif kind == "ObservationEvent":
        _observation(reading, call, record["observation"])
    elif kind == "AgentErrorEvent":
        reading.result(call, text_of(record.get("error")), "failed")
    elif kind == "UserRejectObservation":
        by_hook = record.get("rejection_source") == "hook"
        reading.result(call, text_of(record.get("rejection_reason")), "aborted" if by_hook else "declined")
    elif kind in ("Condensation", "CondensationSummaryEvent"):
        reading.message("recalled", text_of(record.get("summary")), sort=COMPACTION)
    elif kind not in _BOOKKEEPING:
        reading.unknown("type", kind)


def _message(reading: Reading, record: JsonRecord) -> None:
    text = text_of(record["llm_message"].get("content"))
    if record.get("source") == "agent" or record.get("sender"):
        reading.message("assistant", text)
    elif record.get("source") != "user" or text.startswith(_NUDGES):
        reading.message("content", text)
    else:
        reading.typed(text)
    reading.message("recalled", text_of(record.get("extended_content")))


def _observation(reading: Reading, call: object, observation: JsonRecord) -> None:
    text, metadata = (
        text_of(observation.get("content") or observation.get("output")),
        observation.get("metadata"),
    )
    if observation.get("is_error") and not observation.get("exit_code"):
        reading.result(call, text, "failed")
    else:
        reading.exited(call, text, observation.get("exit_code"))
    if isinstance(metadata, dict):
        reading.move(metadata.get("working_dir"))
