"""Telling a person's words from what OpenClaw's gateway wraps around them, or sends in their place."""

import re

from dreamwell.sessions.events import Origin

_PARAGRAPH = r"[^\n]*+(?:\n[ \t]*+\S[^\n]*+)*+"
_MARKER = "⟦openclaw:ctx⟧"
# Such as `[Telegram Ana id:1 2026-01-31 09:00 UTC]` or `[Sat 2026-01-31 09:00 UTC]`.
_CHANNEL = r"\[[A-Za-z][^\]\n]{0,300}?\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,100}+\]"
# Such as `Sender (untrusted metadata):`. Newer versions end the line with their marker.
_LABEL = rf"[^\n]{{1,100}}?(?:\(untrusted[^)\n]{{0,100}}+\):|{_MARKER})[ \t]*+(?=\n)"
_NEXT_MESSAGE = rf"(?=\n(?:{_CHANNEL}|{_LABEL}))"
_SYSTEM = r"System(?: \(untrusted\))?: \["

_MEMORY = re.compile(
    r"(?:(?:Untrusted c|C)ontext[^\n]{0,100}+\n)?<([a-z_-]{0,30}memor[a-z_-]{1,30}+)>.*?(?:</\1>|\Z)"
    rf"|\[Startup context .*?(?:{_NEXT_MESSAGE}|\Z)",
    re.DOTALL,
)
_ANYWHERE = re.compile(
    "|".join(
        [
            rf"(?:Untrusted context \(|Context: {_MARKER}).*",
            rf"{_LABEL}\s*+```.*?(?:\n```|\Z)",
            rf"{_LABEL}{_PARAGRAPH}",
            r"<<<[A-Z_]{3}.*?(?:<<<END_[^\n]*+|\Z)",
            r"\[(?P<quote>Replying|Quoting) .*?(?:\[/(?P=quote)\]|\Z)",
            r"<file name=.*?(?:</file>|\Z)",
            r"\[(?:message_id|from|media attached|[a-z]{1,20} message id)\b[^\]\n]*+\](?=[ \t]*+(?:\n|\Z))",
            r"\[Bootstrap truncation warning\]" + _PARAGRAPH,
            r"To send an image back,[^\n]*+",
        ]
    ),
    re.DOTALL,
)
_BEFORE_WORDS = re.compile(
    "|".join(
        [
            # An event may hold blank lines, so where the next message is marked, it runs as far as that.
            rf"{_SYSTEM}.{{0,10000}}?{_NEXT_MESSAGE}",
            r"\[(?:Chat messages since|Thread history)[^\]\n]*+\].*?(?:\[Current message[^\]\n]*+\]|\Z)",
            r"Note: The previous agent run was aborted[^\n]*+",
            r"(?:\[cron:|\[Forwarded from |\[(?:System Message|Subagent |Inter-session|Internal task)"
            r"|\[(?:OpenClaw|Queue overflow|Queued announce)|OpenClaw runtime context|Read HEARTBEAT\.md"
            r"|A new session was started|Pre-compaction memory flush|GatewayRestart:"
            r"|A scheduled (?:reminder|cron event)|An async command|A (?:background|subagent) task \").*",
            _CHANNEL,
        ]
    ),
    re.DOTALL,
)
_SYSTEM_EVENTS = re.compile(rf"(?:{_SYSTEM}{_PARAGRAPH}\s*+)++")
# The owner can reword a heartbeat or a scheduled job, but the gateway still ends it with the time.
_TIMED = re.compile(r"Current time: [^\n]{0,100}?\d:\d\d[^\n]{0,40}?\(|[^\n]*?reply HEARTBEAT_OK\.?\Z")
_QUEUE = "[Queued messages while agent was busy]"
_QUEUED = re.compile(r"(\n---\nQueued #\d[^\n]{0,200}+)")
_SPACE = re.compile(r"\s*+")
_LINE = re.compile(r"```.*?(?:\n```|\Z)|[^\n]*+", re.DOTALL)


def unwrap(text: str) -> list[tuple[Origin, str]]:
    """Cut a message into its parts, in order, each with its origin. No text is left out."""
    if _QUEUE not in text:
        return _parts(text)
    before, title, queue = text.partition(_QUEUE)
    first, *pieces = _QUEUED.split(queue)
    parts = [*_parts(before), ("content", title + first)]
    for heading, message in zip(pieces[::2], pieces[1::2], strict=True):
        parts += [("content", heading.strip()), *_parts(message)]
    return parts


def _parts(text: str) -> list[tuple[Origin, str]]:
    text = text.strip()
    if _TIMED.match(text.rpartition("\n")[2]):
        return [("content", text)]
    spans: list[tuple[Origin, int]] = []
    position, has_words = 0, False
    while position < len(text):
        origin, end = _next_part(text, position, has_words=has_words)
        if not spans or spans[-1][0] != origin:
            spans.append((origin, position))
        has_words |= origin == "user"
        position = _end(_SPACE, text, end)
    ends = [start for _, start in spans[1:]] + [len(text)]
    return [(origin, text[start:end].strip()) for (origin, start), end in zip(spans, ends, strict=False)]


def _next_part(text: str, start: int, *, has_words: bool) -> tuple[Origin, int]:
    """Return the origin of what stands at `start`, and where it ends."""
    if found := _MEMORY.match(text, start):
        return "recalled", found.end()
    found = None
    if not has_words:
        found = _BEFORE_WORDS.match(text, start) or _SYSTEM_EVENTS.match(text, start)
    if found := found or _ANYWHERE.match(text, start):
        return "content", found.end()
    return "user", _end(_LINE, text, start)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
