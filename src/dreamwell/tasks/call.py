"""What passes between the seam and a back end, as plain data that can cross to another process."""

from dataclasses import dataclass
from threading import Lock
from typing import Literal

import msgspec

from dreamwell.tasks.task import Schema, Usage

CALL_SECONDS = 1200
"""The longest that one call may take."""
CUT_OFF = "the reply was cut off"
TOO_LONG = "the reply reached the output limit"
REFUSED = "the model refused to answer"
CANCELED = "canceled"

IMPORTING = Lock()
"""Held to import a library that needs pydantic, which two threads cannot safely do at once."""


class Request(msgspec.Struct, frozen=True):
    """One task, redacted, for one model, on one job's budget."""

    store: str
    job: str
    key: str
    """The hash of task and model."""
    model: str
    instructions: str
    prompt: str
    schema: Schema
    output_tokens: int

    @property
    def whole_prompt(self) -> str:
        return f"{self.instructions}\n\n{self.prompt}".strip()


@dataclass(frozen=True)
class Reply:
    text: str = ""
    usage: Usage | None = None
    """None where the back end did not say. Its cost is None unless the back end gave one."""
    fault: str | None = None
    """Why the text cannot be an answer, in words for the model and for people."""
    stopped_by: Literal["output_limit", "cancel"] | None = None
    """Set if the fault may be ours, and not the model's."""


def dropped_reply(*, canceled: bool) -> Reply:
    """Return the reply of a call that we ended, because it was canceled or else took too long."""
    if canceled:
        return Reply(fault=CANCELED, stopped_by="cancel")
    return Reply(fault=f"no reply came in {CALL_SECONDS // 60} minutes")


class NoReply(Exception):
    """A call that came to nothing, through no fault of the model's."""

    paid: Reply | None = None
    """What had arrived by then, if the call may be billed all the same."""


class Busy(NoReply):
    """Worth trying again later."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class Rejected(NoReply):
    """The server would not take this request, but may take another."""


class TooLarge(Rejected):
    """The output limit, alone or with the prompt, is more than the server allows."""


class WrongLimitName(Rejected):
    """The server wants `max_tokens` for `max_completion_tokens`, or the reverse."""


class Unusable(NoReply):
    """No task can be answered by this model until the user does something."""


def one_line(text: object, limit: int = 300) -> str:
    """Return another program's words as one short, printable line, keeping both of their ends."""
    line = " ".join(str(text).split())
    if len(line) > limit:
        line = f"{line[: limit // 2]} ... {line[-limit // 2 :]}"
    return "".join(character for character in line if character.isprintable())
