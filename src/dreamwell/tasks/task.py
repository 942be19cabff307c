"""What callers give to the seam and get back from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import msgspec

Schema = dict[str, Any]
Function = Callable[[str, Schema], str | dict[str, Any]]
"""A model of the user's own: from a prompt and a JSON schema to the answer. Called from several threads."""
Model = str | Function

Answer = TypeVar("Answer", bound=msgspec.Struct, covariant=True)

TYPICAL_OUTPUT_TOKENS = 1000


@dataclass(frozen=True)
class Task(Generic[Answer]):
    name: str
    """Its role, such as `analyst`."""
    instructions: str
    """The part that tasks share, which providers cache."""
    prompt: str
    answer: type[Answer]
    """The model sees docstrings and `Meta` descriptions. No recursion, dict or fixed-length tuple."""
    strong: bool = False
    """Whether it goes to the organiser's model."""
    salt: str = ""
    """Makes an identical task a new one."""
    output_tokens: int = TYPICAL_OUTPUT_TOKENS
    """The likely length of the answer, for estimates. It is no limit."""


Cause = Literal["waiting", "bad_replies", "over_budget", "canceled", "failed"]
"""Why a task has no answer. With `waiting`, an agent owes it. With `bad_replies`, the model replied to every
try, and never usably. `failed` is any other fault, of the task or of the back end."""


@dataclass(frozen=True)
class Unanswered:
    """What a task gets in place of an answer. Code decides by `cause`; `reason` is for people."""

    reason: str
    cause: Cause = "failed"

    @property
    def waiting(self) -> bool:
        return self.cause == "waiting"


class Waiting(Exception):
    """An agent owes answers. The job stops here, and is replayed when they have come."""


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    """All of them, those read from a cache or written to it included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = 0.0
    """None if the price of any call is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )
