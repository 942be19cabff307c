"""What the checkout says of one reference."""

from dataclasses import dataclass
from typing import Literal

from dreamwell.checkout.history import Departure


@dataclass(frozen=True)
class Verdict:
    state: Literal["present", "unknown", "missing", "gone", "outside"]
    """What is `gone` was once there, by git's history. What is `missing` has no history to show for it."""
    place: str = ""
    """The path that was looked for, or the manifest that lacks a task."""
    departure: Departure | None = None
    replacement: str | None = None
    """What to write instead of the reference."""


PRESENT = Verdict("present")
UNKNOWN = Verdict("unknown")
