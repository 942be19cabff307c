"""Codex's rollouts. Most `event_msg` records repeat a `response_item`, and are not read."""

import re

import msgspec

from dreamwell.sessions.events import COMPACTION, RECALL_MARKER
from dreamwell.sessions.readers import codex_scripts
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, parsed, text_of

_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication_metadata")
_UNREAD_ITEMS = (
    *("reasoning", "web_search_call", "tool_search_call", "tool_search_output"),
    *("image_generation_call", "ghost_snapshot", "compaction", "compaction_summary", "additional_tools"),
)
_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Wall time:|Original token count:|Total output lines:) [^\n]*+\n"
    r"|(?:Process exited with code|Exit code:) (?P<code>-?\d{1,10})\n"
    r"|Process running with session ID (?P<process>\w++)\n){1,8}Output:\n?"
)
_FAILURES = ("apply_patch verification failed", "failed to parse function arguments", "unsupported call")
_STOPPED = re.compile(
    r"aborted|(?:Wall time: [^\n]*+\n)aborted|command timed out|write_stdin failed|Command blocked by"
)
_WRAPPED = re.compile(r"<([a-z]++(?:_[a-z_]++)?)[^<>]{0,300}+>")
_NOT_TYPED = ("<image", "</image>", "Warning: apply_patch was", "Warning: The maximum number")
_REPLY = "send_user_message_question_reply"
_REQUEST = "## My request for Codex:"


def recognises(record: JsonRecord) -> bool:
    return "payload" in record and record.get("type") in (
        "session_meta",
        "response_item",
        "turn_context",
        "event_msg",
    )


def read(reading: Reading, record: JsonRecord) -> None:
    kind = record.get("type")
    if kind == "response_item":
        payload = record["payload"]
        call = payload.get("call_id")
        reading.at(record.get("timestamp"), f"{call}:{payload.get('type')}" if len(label(call)) > 16 else "")
        _item(reading, payload)
    elif kind == "event_msg":
        _event(reading, record["payload"], record.get("timestamp"))
    elif kind == "session_meta":
        _meta(reading, record["payload"])
    elif kind == "turn_context":
        reading.move(record["payload"].get("cwd"))
    elif kind == "compacted":
        reading.at(record.get("timestamp"))
        reading.message("recalled", text_of(record["payload"].get("message")), sort=COMPACTION)
    elif kind not in _BOOKKEEPING:
        reading.unknown("type", kind)


def _meta(reading: Reading, meta: JsonRecord) -> None:
    state, git, source = reading.state, meta.get("git") or {}, meta.get("source")
    if state.id:
        return  # Older forks copy their parent's header too.
    state.id, state.parent = label(meta.get("id")), label(meta.get("forked_from_id"))
    reading.move(meta.get("cwd"), git.get("branch"))
    reading.remote = label(git.get("repository_url"))
    if meta.get("history_mode") == "paginated":
        codex_scripts.expect_items(reading)
    base = meta.get("history_base") or {}
    state.stretch = label(meta.get("timestamp")), int(base.get("end_ordinal_exclusive") or 0)
    if base:
        # After a fork or a rewind. A thread that goes on here counts as one with its earlier files.
        state.is_sequel, state.parent = True, state.parent or state.id
    originator = label(meta.get("originator"))
    if originator.startswith("codex_sdk"):
        state.marks["sender"] = "app"  # The SDK runs `codex exec` too, for apps in which people chat.
    elif source in ("exec", "mcp") or originator == "codex_exec" or meta.get("thread_source") == "automation":
        state.marks["sender"] = "script"
        state.scripted = True
    if isinstance(source, dict) and "subagent" in source:
        state.marks["subagent"] = "yes"
        spawn = source["subagent"].get("thread_spawn") if isinstance(source["subagent"], dict) else None
        state.parent = label((spawn or meta).get("parent_thread_id")) or state.parent


def _event(reading: Reading, event: JsonRecord, time: object) -> None:
    kind = event.get("type")
    if kind == "thread_rolled_back":
        reading.turns.roll_back(int(event["num_turns"]))
    elif kind == "task_started":
        trigger = label((event.get("turn_attribution") or {}).get("turn_trigger"))
        reading.state.scripted = _is_scripted(trigger, reading.state.marks.get("sender", ""))
    else:
        codex_scripts.completed(reading, event, time)


def _is_scripted(trigger: str, sender: str) -> bool:
    """Whether a program began this turn. A person can resume a script's session, and a script a person's."""
    if sender == "app" or trigger in ("user", "composer", "edit_user_message", "queue"):
        return False
    return sender == "script" or trigger == "exec" or trigger.startswith("automation")


def _item(reading: Reading, item: JsonRecord) -> None:
    kind = item.get("type")
    if kind == "message":
        _message(reading, item)
    elif kind == "agent_message":
        reading.message("assistant", text_of(item.get("content")))
    elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
        _call(reading, item)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        id = label(item.get("call_id"))
        if not codex_scripts.output(reading, id, item.get("output")):
            _output(reading, id, text_of(item.get("output")))
    elif kind not in _UNREAD_ITEMS:
        reading.unknown("type", kind)


def _message(reading: Reading, item: JsonRecord) -> None:
    role = item.get("role")
    kinds = (item.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds") or []
    is_prompt = False
    for number, block in enumerate(blocks(item.get("content"))):
        text = text_of(block).strip()
        kind = label(kinds[number]) if number < len(kinds) else ""
        tag = _enclosing_tag(text)
        memory = text.startswith(("# AGENTS.md instructions", "## Memory", "Another language model started"))
        if role == "assistant" or tag == "subagent_notification":
            reading.message("assistant", text)
        elif memory or tag == "user_instructions" or kind.startswith(("agents_md", "hooks", "memor")):
            reading.message("recalled", text)
        elif role != "user" or tag in ("environment_context", "turn_aborted"):
            reading.message("recalled", text if RECALL_MARKER in text else "")
        elif tag == _REPLY:
            is_prompt = True
            _reply(reading, text)
        elif not kind.startswith("user") and (kind or tag):
            reading.message("content", text)
        elif "subagent" in reading.state.marks:
            reading.message("assistant", text)
        else:
            is_prompt |= not text.startswith(_NOT_TYPED)
            _typed(reading, text)
    if is_prompt:
        reading.turns.begin(reading.line)


def _enclosing_tag(text: str) -> str:
    """Return the name of the tag that the whole text stands in, or nothing."""
    opening = _WRAPPED.match(text)
    if opening and text.endswith(f"</{opening[1]}>"):
        return opening[1]
    return ""


def _reply(reading: Reading, text: str) -> None:
    """Read the message that brings answers to `request_user_input_async`. It repeats the questions."""
    reading.message("assistant", text)
    replies = msgspec.json.decode(text.removeprefix(f"<{_REPLY}>").removesuffix(f"</{_REPLY}>"))
    for reply in blocks(replies):
        reading.answered(reply.get("answer"))


def _typed(reading: Reading, text: str) -> None:
    if text.startswith(("# Context from my IDE", "# Files mentioned by the user")):
        context, _, text = text.rpartition(_REQUEST)
        reading.message("content", context)
    if text.lstrip().startswith(f"<{_REPLY}>"):
        _reply(reading, text.strip())
    elif text.startswith("PLEASE IMPLEMENT THIS PLAN"):
        reading.message("assistant", text)
    elif not text.startswith(_NOT_TYPED):
        reading.typed(text)


def _call(reading: Reading, item: JsonRecord) -> None:
    id, name, marks = label(item.get("call_id")), label(item.get("name") or "shell"), reading.state.marks
    arguments = parsed(item.get("arguments") or item.get("input") or item.get("action"))
    fields = arguments if isinstance(arguments, dict) else {}
    if name == "exec" and item.get("type") == "custom_tool_call":
        codex_scripts.start(reading, id, text_of(item.get("input")))
        return
    if name == "wait" and codex_scripts.wait(reading, id, fields):
        return
    if name == "write_stdin" and (started := marks.get(f"process {fields.get('session_id')}")):
        marks[f"poll {id}"] = started
        reading.message("assistant", text_of(fields.get("chars")).strip("\x03\x04"), started)
        return
    if label(item.get("namespace")).startswith("mcp__"):
        name = f"{item['namespace']}__{name}"
    reading.call(id, name, arguments, fields.get("workdir"))


def _output(reading: Reading, id: str, text: str) -> None:
    marks = reading.state.marks
    id = marks.pop(f"poll {id}", id)
    header, purpose = _HEADER.match(text), reading.state.calls.get(id)
    body = text[header.end() :] if header else text
    old = parsed(text) if text.startswith('{"output"') else None
    if header and header["process"] and purpose:
        # The call has one result, its last. What it prints on the way stays at its own line.
        marks[f"process {header['process']}"] = id
        reading.message(purpose.yields, body, id)
    elif _STOPPED.match(body if header and header["code"] == "124" else text):
        reading.result(id, body, "aborted")
    elif header and header["code"]:
        reading.exited(id, body, header["code"])
    elif isinstance(old, dict):
        reading.exited(id, text_of(old["output"]), (old.get("metadata") or {}).get("exit_code"))
    elif not header and "rejected by user" in text[:200].lower():
        reading.result(id, text, "declined")
    else:
        failed = body.startswith((*_FAILURES, '{"error":', "exec_command failed", "execution error"))
        reading.result(id, body, "failed" if failed else "passed")
        if purpose and purpose.tool == "request_user_input" and isinstance(reply := parsed(body), dict):
            _answers(reading, reply)


def _answers(reading: Reading, reply: JsonRecord) -> None:
    """Read the result of `request_user_input`: for each question, the chosen options and any note."""
    for given in reply.get("answers", {}).values():
        for answer in blocks(given.get("answers")):
            reading.answered(text_of(answer).removeprefix("user_note: "))
