"""A session and its events, the same whichever agent wrote the transcript."""

from dataclasses import dataclass
from typing import Literal

import msgspec

Origin = Literal["user", "tool", "content", "assistant", "recalled", "checkout"]
"""No event has the last, which is for what code itself saw in a repository."""
Act = Literal["", "shell", "edit", "read", "other"]
CallOutcome = Literal["", "passed", "failed", "declined", "aborted"]

RECALL_MARKER = "<dreamwell-memory>"
"""Opens every text that Dreamwell hands to an agent, so that it comes back as `recalled`."""
CONTEXT_PREFACE = "From memory, as of"
"""Follows that marker in a context, and tells it from a briefing."""

# A message has no tool. These stand in that field, for the few messages that are told apart.
COMMAND = "command"
"""A slash command that a person ran. A sentence among its arguments is a message of its own."""
COMPACTION = "compaction"
"""The summary that took the place of the conversation so far."""
CHATTER = "agent"
"""What another agent of the same run sent."""
SCRIPTED = "script"
"""A prompt that a program sent."""


class Event(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One thing in a session. It is stored by position, so new fields go last and have a default."""

    line: int
    """1-based in the source file. Several events can share a line."""
    kind: Literal["message", "call", "result"]
    origin: Origin
    text: str
    """For a shell call, the command exactly; for another call, its arguments, the main one first."""
    time: float | None = None
    tool: str = ""
    """The tool's own name, on a call and on its result."""
    act: Act = ""
    """What the tool does, in the same words for every agent; on a call and on its result."""
    call: str = ""
    """The id that a call and its result share."""
    outcome: CallOutcome = ""
    """On a result, what the transcript says; a pipe can still hide a failure behind `passed`.

    `declined`: a person refused the call. `aborted`: the agent's harness did not run it to its end.
    """
    target: str = ""
    """On a call, the file or address that it reads or edits."""
    directory: str = ""
    """On a call, where it ran."""
    branch: str = ""
    uid: str = ""
    """The same in every fork or copy that holds this event; empty where the format has no ids."""
    utc_offset: int = 0
    """Minutes by which the speaker's clock was ahead of UTC, where the transcript says so."""


@dataclass(frozen=True)
class Session:
    id: str
    """The agent's own id (`ID/agent-X` for a subagent), or the file's stem. Unique within a store."""
    store: str
    format: str
    family: str
    """Shared by sessions that are not independent: forks, copies, subagents, one uploader's sessions."""
    started: float | None
    ended: float | None
    events: int
    """How many it holds. Appending only adds, so an earlier count is a bookmark."""
    revision: str
    """Changes whenever its events do."""
    lineage: str = ""
    """Its family, had nobody uploaded it. One uploader's sessions show a pattern, yet count once."""
