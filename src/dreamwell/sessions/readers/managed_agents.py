"""The events of a Managed Agents session, one a line. A thread's own object may come first."""

from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_CALL_IDS = ("tool_use_id", "mcp_tool_use_id", "custom_tool_use_id")
_FAMILIES = ("user.", "agent.", "system.", "session.", "span.", "workflow_run.")


def recognises(record: JsonRecord) -> bool:
    kind = label(record.get("type"))
    return kind == "session_thread" or (kind.startswith(_FAMILIES) and "processed_at" in record)


def read(reading: Reading, record: JsonRecord) -> None:
    kind, state = label(record.get("type")), reading.state
    reading.at(record.get("processed_at"), record.get("id"))
    if kind == "session_thread":
        session = label(record["session_id"])
        if record.get("parent_thread_id"):
            state.id, state.parent = subagent_id(session, label(record["id"])), session
        else:
            state.id, state.parent = session, ""
    elif kind.endswith("tool_use"):
        tool = record["name"]
        if server := record.get("mcp_server_name"):
            tool = f"mcp__{server}__{tool}"
        reading.call(record["id"], tool, record["input"])
    elif kind.endswith("tool_result"):
        _result(reading, record)
    elif kind.startswith(_FAMILIES):
        _words(reading, kind, record)
    else:
        reading.unknown("type", kind)


def _result(reading: Reading, record: JsonRecord) -> None:
    id, text = next(record[key] for key in _CALL_IDS if key in record), text_of(record.get("content"))
    if reading.state.marks.pop(label(id), None):
        reading.result(id, text, "declined")
    else:
        reading.result(id, text, "failed" if record.get("is_error") else "passed")


def _words(reading: Reading, kind: str, record: JsonRecord) -> None:
    text = text_of(record.get("content"))
    if kind in ("user.message", "user.define_outcome"):
        # A document that came with the message is not the user's own words.
        content = blocks(record.get("content") or record.get("description"))
        typed = [block for block in content if "text" in block]
        reading.typed(text_of(typed))
    elif kind == "user.tool_confirmation" and record.get("result") == "deny":
        reading.state.marks[label(record["tool_use_id"])] = "denied"
        reading.message("user", text_of(record.get("deny_message")), label(record["tool_use_id"]))
    elif kind == "system.message":
        reading.message("recalled", text)
    elif kind == "span.outcome_evaluation_end":
        reading.message("assistant", f"Outcome {record['result']}: {record['explanation']}")
    elif kind.startswith("agent.") and kind != "agent.thinking":
        reading.message("assistant", text)
