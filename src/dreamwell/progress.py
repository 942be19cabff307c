"""How long work says where it is, and what it had to pass over."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the items done, and the total (0 when it is unknown)."""


def silent(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Skipped:
    """Input that was passed over, whole or in part. Every report lists these."""

    path: str
    reason: str
