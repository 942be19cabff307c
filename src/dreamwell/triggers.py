"""How a known trap is recognised, before its call runs or by its error."""

from typing import NamedTuple


class Trigger(NamedTuple):
    tool: str
    """`shell`, or another tool's name."""
    features: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
