"""What tasks will cost, worked out with no call."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec

from dreamwell.settings import Settings
from dreamwell.tasks.backends import Backend, backend, model_name
from dreamwell.tasks.schemas import schema_of, to_json
from dreamwell.tasks.task import Model, Schema, Task, Usage


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float


_CLAUDE = {
    "claude-haiku-5-5": (0.10, 0.50),
    "claude-sonnet-5": (2, 10),
    "claude-sonnet-5-5": (2, 10),
    "claude-sonnet-5-6": (2, 10),
    "claude-opus-5": (5, 25),
    "claude-opus-5-5": (4, 20),
    "claude-opus-5-6": (4, 20),
    "claude-fable-5-1": (10, 50),
}
_LONG_PROMPT_TOKENS = 100_000
_LONG_PROMPT = {"claude-haiku-5-5": (0.50, 2.50)}
_ALIASES = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6"}


def price(model: Backend, input_tokens: int) -> Price | None:
    """Return the price of a call that reads this much, if known. A doubt is settled on the dear side."""
    given = model.settings
    claude = model.provider in ("anthropic", "claude-cli")
    if given.input_price is not None and given.output_price is not None:
        read, written = given.input_price, given.output_price
    elif claude and (name := _ALIASES.get(model.name, model.name)) in _CLAUDE:
        long = input_tokens > _LONG_PROMPT_TOKENS and name in _LONG_PROMPT
        read, written = (_LONG_PROMPT if long else _CLAUDE)[name]
    else:
        return None
    return Price(read, written, read * 0.1, read * 1.25) if claude else Price(read, written, read, read)


def priced(usage: Usage, model: Backend) -> Usage:
    """Return one call's usage with its cost filled in."""
    rate = price(model, usage.input_tokens)
    if rate is None:
        return replace(usage, cost_usd=None)
    millionths = (
        max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens) * rate.input
        + usage.cache_read_tokens * rate.cache_read
        + usage.cache_write_tokens * rate.cache_write
        + usage.output_tokens * rate.output
    )
    return replace(usage, cost_usd=millionths / 1e6)


def estimate_tokens(text: str) -> int:
    """Count a token for 3.5 ASCII characters, as in prose and code, and one for a Chinese character."""
    plain = len(text.encode("ascii", "ignore"))
    # UTF-8 spends two bytes on a Greek or Cyrillic letter and three on a Chinese character.
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return math.ceil(plain / 3.5 + extra_bytes / 2)


def estimate_input(instructions: str, prompt: str, schema: Schema) -> int:
    return estimate_tokens(instructions) + estimate_tokens(prompt) + estimate_tokens(to_json(schema))


def estimate(
    tasks: Iterable[Task[msgspec.Struct]],
    model: Model,
    settings: Settings,
    organiser_model: Model | None = None,
) -> Usage:
    """Return the usage of one call for each task, with no saving from a cache or from saved answers."""
    usual = backend(model_name(model, settings), settings)
    strong = backend(model_name(organiser_model or model, settings), settings)
    total = Usage()
    for task in tasks:
        read = estimate_input(task.instructions, task.prompt, schema_of(task.answer))
        total += priced(Usage(1, read, task.output_tokens), strong if task.strong else usual)
    return total
