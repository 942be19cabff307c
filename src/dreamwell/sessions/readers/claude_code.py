"""Claude Code's transcripts. Records are read in file order, since a walk by parent loses parallel calls."""

import re
import zlib
from itertools import islice
from typing import Any, TypedDict

import msgspec

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.sessions.events import CHATTER, COMMAND, COMPACTION, RECALL_MARKER, Origin
from dreamwell.sessions.ids import subagent_id
from dreamwell.sessions.reading import JsonRecord, Reading, blocks, label, text_of
from dreamwell.sessions.turns import TurnRole

MAX_PERSISTED = 16_000_000

_BOOKKEEPING = {
    *("progress", "system", "summary", "file-history-snapshot", "last-prompt", "custom-title", "ai-title"),
    *("mode", "permission-mode", "pr-link", "frame-link", "agent-name", "agent-color", "agent-setting"),
    *("tag", "worktree-state", "bridge-session", "relocated", "cost-state", "tools-used", "call-started"),
    *("atis-latch", "api-request", "api-request-route", "api-request-shape", "api-request-blob"),
    *("attribution-snapshot", "content-replacement"),
}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TAG = re.compile(r"\s*+<([a-z]++[-_][a-z_-]++)[^<>]{0,300}+>")
_TAG_ORIGINS: dict[str, Origin | None] = {
    "system-reminder": "recalled",
    "user-memory-input": "user",
    "command-message": None,
    "local-command-caveat": None,
    "ide_opened_file": None,
}
_DECLINED = ("The user doesn't want to", "Permission to use ", "Permission for this ", "User rejected ")
_USER_SAID = re.compile(r"the user said:|reason for the rejection:")
_ANSWER = re.compile(
    r'"="(.*?)(?:"(?=, "|\. You can now|\. Read the|\.?\n\n'
    r'|\.?(?: user)? notes:|\.? selected preview:)|"?\.?\Z)'
    r'| notes: (.*?)(?=, "|\. You can now|\. Read the|\Z)',
    re.DOTALL,
)
_ABOUT_QUESTIONS = ("The user wants to clarify these questions", "The user has indicated they have provided")
_ANSWER_SO_FAR = re.compile(r"^ {0,8}(?:Answer|User notes): (.+)", re.MULTILINE)
# `claude -p` and the GitHub action. An app on the SDK is `sdk-py` or `sdk-ts`, and people chat in those.
_SCRIPTED = ("sdk-cli", "claude-code-github-action")
_NO_PROMPT = ("<task-notification", "<teammate-message", "[Request interrupted")
_LOCAL = ("<command-name>", "<local-command-")
_SAVED = re.compile(r"saved to: ([^\n]++)")


class _Message(TypedDict, total=False):
    content: Any


class Fields(TypedDict, total=False):
    """The fields that are read. The rest, which is most of a file's bytes, is never decoded."""

    type: Any
    message: _Message
    uuid: Any
    parentUuid: Any
    entrypoint: Any
    toolUseResult: msgspec.Raw
    sessionId: Any
    agentId: Any
    timestamp: Any
    cwd: Any
    gitBranch: Any
    isSidechain: Any
    isMeta: Any
    isCompactSummary: Any
    isApiErrorMessage: Any
    origin: Any
    forkedFrom: Any
    attachment: Any
    operation: Any
    content: Any


def recognises(record: JsonRecord) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return "message" in record
    return (
        kind in ("file-history-snapshot", "queue-operation") or "parentUuid" in record or "leafUuid" in record
    )


def read(reading: Reading, record: JsonRecord) -> None:
    kind = record.get("type")
    if "uuid" in record and not record.get("isSidechain"):
        parent = record.get("parentUuid", "")
        reading.turns.follow(reading.line, label(record["uuid"]), parent and label(parent), _role(record))
    if kind in ("user", "assistant", "attachment"):
        _conversation(reading, record, kind)
    elif kind == "queue-operation":
        _queue(reading, record)
    elif kind not in _BOOKKEEPING:
        reading.unknown("type", kind)


def _role(record: JsonRecord) -> TurnRole:
    """Return what a record is to its turn. Only a prompt can take the place of an earlier one."""
    kind = record.get("type")
    if kind != "user":
        return "reply" if kind == "assistant" else "other"
    content = blocks(record["message"]["content"])
    if not content or content[0].get("type") == "tool_result":
        return "reply"
    text = text_of(content[0]).lstrip()
    if text.startswith(_NO_PROMPT) or _sender(record) not in ("", "human"):
        return "reply"
    return "other" if record.get("isMeta") or text.startswith(_LOCAL) else "prompt"


def _sender(record: JsonRecord) -> str:
    source = record.get("origin")
    return label(source.get("kind")) if isinstance(source, dict) else ""


def _conversation(reading: Reading, record: JsonRecord, kind: str) -> None:
    _identify(reading, record)
    original_id = (record.get("forkedFrom") or {}).get("messageUuid")
    reading.at(record.get("timestamp"), original_id or record.get("uuid"))
    reading.move(record.get("cwd"), record.get("gitBranch"))
    if "entrypoint" in record:
        is_human = _sender(record) == "human" or _sender(record.get("attachment") or {}) == "human"
        reading.state.scripted = record["entrypoint"] in _SCRIPTED and not is_human
    if kind == "attachment":
        _attachment(reading, record)
        return
    for block in blocks(record["message"]["content"]):
        shape = block.get("type")
        if shape == "tool_use":
            reading.call(block.get("id"), block.get("name"), block.get("input"))
        elif shape == "tool_result":
            _result(reading, block, record.get("toolUseResult"))
        elif shape == "text" and kind == "user":
            _user(reading, record, text_of(block["text"]))
        elif shape == "text" and not record.get("isApiErrorMessage"):
            reading.message("assistant", text_of(block["text"]))


def _identify(reading: Reading, record: JsonRecord) -> None:
    """Set the session's id and its parent's from a record."""
    state, id = reading.state, label(record.get("sessionId"))
    if not state.id and record.get("isSidechain") and id and (agent := record.get("agentId")):
        state.id, state.parent = subagent_id(id, label(agent)), id
    elif id != state.id and not state.parent:
        # A file may open with records of the session before it, so its name is the surer sign.
        state.id = reading.name if _UUID.fullmatch(reading.name) else id or state.id


def _queue(reading: Reading, record: JsonRecord) -> None:
    """Read words typed while the agent works. Removed ones reach it mid-turn, and leave no other record."""
    operation, waiting = record.get("operation"), reading.waiting
    if operation == "enqueue":
        waiting.append((reading.line, record))
    elif operation == "remove" and waiting:
        now, (reading.line, queued) = reading.line, waiting.popleft()
        text = text_of(queued.get("content"))
        reading.at(queued.get("timestamp"), f"queued@{queued.get('timestamp')}")
        _user(reading, queued, text)
        reading.state.marks[_mark(text)] = ""
        reading.line = now
    elif operation == "dequeue" and waiting:
        waiting.popleft()
    else:
        waiting.clear()


def _mark(text: str) -> str:
    return f"queued {zlib.crc32(text.encode())}"


def _user(reading: Reading, record: JsonRecord, text: str) -> None:
    if record.get("isCompactSummary") or text.startswith("This session is being continued from a previous"):
        reading.message("recalled", text, sort=COMPACTION)
    elif record.get("isSidechain") or _sender(record) not in ("", "human"):
        reading.message("assistant", text)
    elif text.startswith("Implement the following plan:"):
        plan, _, feedback = text.partition("\nUser feedback on this plan:")
        reading.message("assistant", plan)
        reading.typed(feedback)
    elif text.startswith("<bash-std"):
        reading.result("", re.sub("</?bash-std(?:out|err)>", "\n", text).strip(), "passed")
    elif not text.startswith(("[Request interrupted", "Caveat: The messages below")):
        rest = _tagged(reading, text)
        if record.get("isMeta") or rest.startswith(("Base directory for this skill:", "Stop hook feedback:")):
            reading.message("content", rest)
        else:
            reading.typed(rest)


def _tagged(reading: Reading, text: str) -> str:
    """Read the blocks that the harness puts before a person's words, and return the rest."""
    done, command = 0, ""
    while (tag := _TAG.match(text, done)) and (end := text.find(f"</{tag[1]}>", tag.end())) >= 0:
        name, inner, done = tag[1], text[tag.end() : end], end + len(tag[1]) + 3
        if name == "bash-input":
            reading.call("", "Bash", {"command": inner})
        elif name == "command-name":
            command = inner.strip()
        elif name == "command-args":
            _command(reading, command, inner)
            command = ""
        elif name in ("task-notification", "teammate-message"):
            reading.message("assistant", inner, sort=CHATTER)
        elif origin := _TAG_ORIGINS.get(name, "content"):
            reading.message(origin, inner)
        if name == "task-notification":
            return ""
    reading.message("content", command, sort=COMMAND)
    return text[done:]


def _command(reading: Reading, name: str, arguments: str) -> None:
    """Read a slash command. A sentence of arguments stands alone, and a word or two stays with the name."""
    if arguments.count(" ") > 1 or not arguments.isascii():
        reading.message("content", name, sort=COMMAND)
        reading.typed(arguments)
        return
    is_typed = bool(name and arguments.strip()) and not reading.state.scripted
    reading.message("user" if is_typed else "content", f"{name} {arguments}".strip(), sort=COMMAND)


def _result(reading: Reading, block: JsonRecord, details: object) -> None:
    id, text, failed = label(block.get("tool_use_id")), text_of(block.get("content")), block.get("is_error")
    purpose = reading.state.calls.get(id)
    tool = purpose.tool if purpose else ""
    if text.startswith("<persisted-output>"):
        text = _persisted(reading, text)
    if failed and text.startswith(_DECLINED):
        refusal, *words = _USER_SAID.split(text, 1)
        reading.result(id, refusal, "declined")
        _reason(reading, "".join(words).partition("\n\nNote: The user's next message")[0])
    elif failed and text.startswith("PreToolUse:") and RECALL_MARKER in text:
        reading.result(id, text, "aborted")  # Our own hook stopped it, so it never ran.
    elif failed:
        reading.result(id, text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>"), "failed")
    elif text.startswith("Command running in background"):
        reading.result(id, text, "aborted")
    else:
        from_shell = tool == "TaskOutput" and "<task_type>local_bash" in text[:300]
        reading.result(id, text, "passed", "tool" if from_shell else None)
        if tool == "AskUserQuestion":
            _answers(reading, text, details)


def _reason(reading: Reading, text: str) -> None:
    """Read why a call was refused. When a menu is left, the harness writes this and quotes the questions."""
    if not text.lstrip().startswith(_ABOUT_QUESTIONS):
        reading.typed(text)
        return
    reading.message("assistant", text.strip())
    for answer in _ANSWER_SO_FAR.findall(text):
        reading.answered(answer)


def _answers(reading: Reading, text: str, details: object) -> None:
    """Read what a person chose or wrote in a menu: from the record's fields, or else from its text."""
    if isinstance(details, msgspec.Raw):
        details = msgspec.json.decode(details)
    if not isinstance(details, dict) or not isinstance(details.get("answers"), dict):
        for answer, notes in _ANSWER.findall(text):
            reading.answered(answer or notes)
        return
    for answer in details["answers"].values():
        if answer != "(notes only)":
            reading.answered(answer)
    for annotation in (details.get("annotations") or {}).values():
        reading.answered(annotation.get("notes"))
    reading.answered(details.get("response"))


def _persisted(reading: Reading, preview: str) -> str:
    """Return the whole of a long output, which is only ever looked for in the session's own folder."""
    saved = _SAVED.search(preview, 0, 2000)
    if not saved or not reading.path:
        return preview
    beside = reading.path.parent
    session = beside.parent if beside.name == "subagents" else beside / reading.name
    folder = session.resolve() / "tool-results"
    try:
        file = (folder / re.split(r"[\\/]", saved[1].strip())[-1]).resolve()
        if file.parent == folder and file.is_file() and file.stat().st_size <= MAX_PERSISTED:
            return decode(file.read_bytes()).text
    except (OSError, ValueError, RuntimeError, BadInput):
        reading.skip("a long output that was saved apart cannot be read; its preview was kept")
    return preview


def _attachment(reading: Reading, record: JsonRecord) -> None:
    attachment = record["attachment"]
    kind, content = attachment.get("type"), attachment.get("content")
    if kind == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        text = text_of(attachment.get("prompt"))
        for _, queued in islice(reading.waiting, 20):
            if text_of(queued.get("content")) == text:
                queued["content"] = ""
        if reading.state.marks.pop(_mark(text), None) is None:
            _user(reading, {**record, **attachment}, text)
    elif kind in ("instructions", "relevant_memories", "nested_memory"):
        for file in blocks(attachment.get("files") or attachment.get("memories") or content):
            reading.message("recalled", f"{file.get('path', '')}\n{text_of(file.get('content'))}")
    elif kind in ("hook_additional_context", "hook_success"):
        reading.message("recalled", text_of(content))
