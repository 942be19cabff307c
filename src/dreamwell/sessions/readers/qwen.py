"""Qwen Code's chats: records like Claude Code's, around messages like Gemini's."""

from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.readers import gemini
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of

_TYPED = (None, "mid_turn_user_message")


def recognises(record: JsonRecord) -> bool:
    message = record.get("message")
    has_parts = isinstance(message, dict) and "parts" in message
    return "uuid" in record and (has_parts or "systemPayload" in record)


def read(reading: Reading, record: JsonRecord) -> None:
    kind, state = record.get("type"), reading.state
    if not state.id:
        state.id = label(record.get("sessionId"))
        if record.get("isSidechain"):
            state.id, state.parent = subagent_id(state.id, label(record.get("agentId"))), state.id
    state.scripted = bool(record.get("isSidechain"))
    reading.at(record.get("timestamp"), f"{record['uuid']}@{record.get('timestamp')}")
    reading.move(record.get("cwd"), record.get("gitBranch"))
    is_prompt = kind == "user" and record.get("subtype") in _TYPED
    parent = record.get("parentUuid", "")
    reading.turns.follow(
        reading.line, label(record["uuid"]), parent and label(parent), "prompt" if is_prompt else "other"
    )
    parts = blocks((record.get("message") or {}).get("parts"))
    texts = [text_of(part["text"]) for part in parts if "text" in part and not part.get("thought")]
    if is_prompt:
        _prompt(reading, texts, (record.get("systemPayload") or {}).get("displayText"))
    elif kind in ("user", "assistant", "tool_result"):
        reading.message("assistant" if kind == "assistant" else "content", "\n".join(texts))
    elif kind != "system":
        reading.unknown("type", kind)
    for part in parts:
        if call := part.get("functionCall"):
            reading.call(call.get("id"), call.get("name"), call.get("args"))
        elif reply := part.get("functionResponse"):
            status = (record.get("toolCallResult") or {}).get("status")
            failed = "error" in (reply.get("response") or {})
            outcome = {"status": status or ("error" if failed else "success"), "result": part}
            gemini.read_result(reading, {"id": reply.get("id"), "name": reply.get("name"), **outcome})


def _prompt(reading: Reading, texts: list[str], shown: str | None) -> None:
    """Read a prompt. What was typed is what the screen showed, or else the first part."""
    if shown is not None:
        reading.typed(shown)
    for number, text in enumerate(texts):
        if text.startswith("<qwen:"):
            reading.message("recalled", text)
        elif shown is None and number == 0:
            gemini.read_prompt(reading, text)
        elif text != shown:
            reading.message("content", text)
