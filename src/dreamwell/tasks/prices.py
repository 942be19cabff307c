"""What tasks will cost, worked out with no call."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from dreamwell.settings import Settings
from dreamwell.tasks.backends import Backend, backend, model_name
from dreamwell.tasks.call import IMPORTING
from dreamwell.tasks.schemas import schema_of, to_json
from dreamwell.tasks.task import Model, Schema, Task, Usage


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float


_UNLISTED = {"claude-sonnet-5-6": (2, 10), "claude-opus-5-6": (4, 20)}
"""Models that `genai_prices` lacks."""
_ALIASES = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6"}
_VENDORS = {"anthropic": "anthropic", "claude-cli": "anthropic", "openai": "openai", "codex-cli": "openai"}
_THINKING = {"none": 0, "minimal": 0.25, "low": 0.5, "medium": 1, "high": 2, "xhigh": 4, "max": 4}
"""Tokens of thought for each token of the answer. An allowance, not a measurement."""
_NEWER_CLAUDE_TOKENS = 1.3
"""Anthropic says that its newer tokenizer makes about 30% more tokens of a text."""


def price(model: Backend, input_tokens: int) -> Price | None:
    """Return the price of a call that reads this much, if known. A doubt is settled on the dear side."""
    given, vendor = model.settings, _VENDORS.get(model.provider)
    claude = vendor == "anthropic"
    name = _ALIASES.get(model.name, model.name) if claude else model.name
    if given.input_price is not None and given.output_price is not None:
        read, written = given.input_price, given.output_price
    elif not (vendor and name):
        return None
    elif name in _UNLISTED:
        read, written = _UNLISTED[name]
    else:
        return _listed_price(name, vendor, model.base_url, input_tokens)
    return Price(read, written, read * 0.1, read * 1.25) if claude else Price(read, written, read, read)


def _listed_price(name: str, vendor: str, base_url: str | None, input_tokens: int) -> Price | None:
    """Look a model up in the prices that come with `genai_prices`. Nothing is fetched."""
    listed = _listed_model(name, vendor, base_url)
    if listed is None:
        return None
    prices = listed.get_prices(datetime.now(UTC))
    read, written, cache_read, cache_write = (
        _rate(getattr(prices, f"{kind}_mtok", None), input_tokens)
        for kind in ("input", "output", "cache_read", "cache_write")
    )
    if not (read and written):
        return None
    return Price(input=read, output=written, cache_read=cache_read or read, cache_write=cache_write or read)


def _listed_model(name: str, vendor: str, base_url: str | None) -> Any:
    """Return the entry of the provider at that address, or else the vendor's, or else the model's maker's."""
    with IMPORTING:
        from genai_prices.data_snapshot import get_snapshot

        snapshot = get_snapshot()
    places: list[tuple[str | None, str | None]] = [(vendor, None), (None, None)]
    if base_url:
        places.insert(0, (None, base_url))
    for provider, url in places:
        with suppress(LookupError):
            return snapshot.find_provider_model(name, None, provider, url)[1]
    return None


def _rate(listed: Any, input_tokens: int) -> float:
    """Return a listed rate, in the tier that a prompt of this length falls in. Zero if there is none."""
    rate = getattr(listed, "base", listed)
    for tier in getattr(listed, "tiers", ()):
        if input_tokens > tier.start:
            rate = tier.price
    return float(rate or 0)


def expected(model: Backend, input_tokens: int, answer_tokens: int) -> Usage:
    """Return one call's likely usage and cost, allowing for the model's thinking and its tokenizer."""
    effort = model.settings.effort or ("medium" if model.thinks_unasked else "none")
    newer_claude = model.thinks_unasked and _VENDORS.get(model.provider) == "anthropic"
    scale = _NEWER_CLAUDE_TOKENS if newer_claude else 1
    written = answer_tokens * (1 + _THINKING[effort])
    return priced(Usage(1, round(input_tokens * scale), round(written * scale)), model)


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
    """Return the usage of one call for each task, by its text alone: no cache, saved answer or thinking."""
    usual = backend(model_name(model, settings), settings)
    strong = backend(model_name(organiser_model or model, settings), settings)
    total = Usage()
    for task in tasks:
        read = estimate_input(task.instructions, task.prompt, schema_of(task.answer))
        total += priced(Usage(1, read, task.output_tokens), strong if task.strong else usual)
    return total
