"""The trajectories of OpenHands V0: actions, and observations that name the action that caused them."""

from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_ARGUMENTS = (
    "command",
    "code",
    "path",
    "url",
    "browser_actions",
    "old_str",
    "new_str",
    "file_text",
    "content",
)
_BOOKKEEPING = (
    "null",
    "system",
    "recall",
    "change_agent_state",
    "agent_state_changed",
    "condensation_request",
)


def recognises(record: JsonRecord) -> bool:
    return "source" in record and ("action" in record or "observation" in record)


def begin(reading: Reading, header: JsonRecord) -> None:
    reading.name = label(header.get("instance_id")) or reading.name


def read(reading: Reading, record: JsonRecord) -> None:
    reading.at(record.get("timestamp"))
    if "action" in record:
        _action(reading, record, record["action"], record.get("args") or {})
    elif "observation" in record:
        _observation(reading, record, record["observation"], record.get("extras") or {})
    else:
        reading.unknown("type", None)


def _action(reading: Reading, record: JsonRecord, action: str, arguments: JsonRecord) -> None:
    text = text_of(arguments.get("content") or record.get("message"))
    if action == "message" and record.get("source") == "user":
        # An evaluation answers in the user's place.
        if not text.startswith("Please continue working on the task"):
            reading.typed(text)
    elif action in ("message", "finish", "think", "reject"):
        reading.message(
            "assistant", text_of(arguments.get("final_thought") or arguments.get("thought")) or text
        )
    elif action == "condensation":
        reading.message("recalled", text_of(arguments.get("summary")))
    elif action not in _BOOKKEEPING:
        reading.message("assistant", text_of(arguments.get("thought")))
        given = {key: arguments[key] for key in _ARGUMENTS if arguments.get(key)}
        tool = "execute_bash" if action == "run" and not arguments.get("is_input") else action
        if action == "call_tool_mcp":
            tool, given = f"mcp__{arguments.get('name')}", arguments.get("arguments") or {}
        reading.call(record.get("id"), tool, given)


def _observation(reading: Reading, record: JsonRecord, kind: str, extras: JsonRecord) -> None:
    cause, text = label(record.get("cause")), text_of(record.get("content"))
    if kind == "recall":
        known = [text_of(entry.get("content")) for entry in blocks(extras.get("microagent_knowledge"))]
        reading.message("recalled", "\n".join([text_of(extras.get("repo_instructions")), *known]))
    elif kind == "run":
        metadata = extras.get("metadata") or extras
        reading.exited(cause, text, metadata.get("exit_code"))
        reading.move(metadata.get("working_dir"))
    elif kind == "user_rejected":
        reading.result(cause, text, "declined")
    elif cause in reading.state.calls and kind not in _BOOKKEEPING:
        reading.result(cause, text, "failed" if kind == "error" or text.startswith("ERROR:") else "passed")
    elif kind == "error":
        reading.message("tool", text)
