"""Cursor's chats: the agent's transcripts, which seldom hold results, and the editor's "bubbles"."""

from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, parsed, text_of

_USER_BUBBLE = 1
# Cursor sends these in the user's place, in the same tag as what was typed.
_OWN_PROMPTS = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "Implement the plan as specified",
    "Execute the selected diff-tab",
    "You are the forked subagent",
)


def recognises(record: JsonRecord) -> bool:
    if "bubbleId" in record:
        return True
    message = record.get("message")
    has_blocks = isinstance(message, dict) and isinstance(message.get("content"), list)
    return (
        has_blocks
        and record.get("role") in ("user", "assistant")
        and record.keys().isdisjoint(("type", "name", "timestamp"))
    )


def begin(reading: Reading, header: JsonRecord) -> None:
    reading.state.id = label(header.get("composerId"))
    if subagent := header.get("subagentInfo"):
        _belong_to(reading, label(subagent.get("parentComposerId")), reading.state.id)


def read(reading: Reading, record: JsonRecord) -> None:
    if reading.path and reading.path.parent.name == "subagents":
        _belong_to(reading, reading.path.parent.parent.name, reading.name)
    if "bubbleId" in record:
        _bubble(reading, record)
    elif record.get("role") in ("user", "assistant"):
        reading.at(None)
        if record["role"] == "assistant":
            reading.state.calls.clear()
        for block in blocks(record["message"]["content"]):
            _block(reading, record["role"], block)
    elif record.get("type") != "turn_ended":
        reading.unknown("type", record.get("type") or record.get("role"))


def _belong_to(reading: Reading, parent: str, agent: str) -> None:
    reading.state.scripted = True
    if parent:
        reading.state.id, reading.state.parent = subagent_id(parent, agent), parent


def _block(reading: Reading, role: str, block: JsonRecord) -> None:
    kind, calls = label(block.get("type")).replace("-", "_"), reading.state.calls
    if kind in ("tool_use", "tool_call"):
        reading.call(block.get("id"), block.get("name"), block.get("input"))
    elif kind == "tool_result":
        # Calls may have no ids. Of several, a result could then answer any.
        id = next(iter(calls)) if len(calls) == 1 else block.get("tool_use_id") or f"line-{reading.line}"
        reading.result(id, text_of(block.get("content")), "failed" if block.get("is_error") else "passed")
    elif kind == "text" and role == "user":
        _prompt(reading, text_of(block))
    elif kind == "text":
        reading.message("assistant", text_of(block))
    elif kind not in ("thinking", "image"):
        reading.unknown("type", kind)


def _prompt(reading: Reading, text: str) -> None:
    """Read a prompt. Cursor puts attached files and rules first, and what was typed in a last tag."""
    attached, tag, words = text.rpartition("<user_query>")
    is_notice = attached.rstrip().endswith("</system_notification>")
    if is_notice or any(line.startswith(_OWN_PROMPTS) for line in words.splitlines()):
        reading.message("content", text)
    elif tag and words.rstrip().endswith("</user_query>"):
        reading.message("content", attached.strip())
        reading.typed(words.rstrip().removesuffix("</user_query>"))
    elif tag or text.lstrip().startswith(("<", "[Previous conversation summary]")):
        reading.message("content", text)
    else:
        reading.typed(text)


def _bubble(reading: Reading, bubble: JsonRecord) -> None:
    reading.at(bubble.get("createdAt"), bubble["bubbleId"])
    text = text_of(bubble.get("text"))
    if bubble.get("type") != _USER_BUBBLE:
        reading.message("assistant", text)
    elif bubble.get("isSimulatedMsg") or bubble.get("isPlanExecution"):
        reading.message("content", text)
    else:
        _prompt(reading, text)
    call = bubble.get("toolFormerData") or {}
    if call.get("name") and call.get("status") in ("completed", "error", "cancelled"):
        _tool(reading, call)


def _tool(reading: Reading, call: JsonRecord) -> None:
    id, result = call.get("toolCallId"), parsed(call.get("result") or call.get("error"))
    reading.call(id, call["name"].removesuffix("_v2"), parsed(call.get("rawArgs")) or call.get("params"))
    fields = result if isinstance(result, dict) else {}
    text = text_of(fields.get("output", fields.get("contents", result)))
    if call.get("userDecision") == "rejected" or fields.get("rejected"):
        reading.result(id, text, "declined")
    elif call["status"] != "completed":
        reading.result(id, text, "failed" if call["status"] == "error" else "aborted")
    else:
        reading.exited(id, text, fields.get("exitCodeV2", fields.get("exitCode")))
