"""A call with what came of it."""

from dataclasses import dataclass

from dreamwell.sessions.events import Event
from dreamwell.sessions.shell import Step


@dataclass(frozen=True, slots=True)
class Attempt:
    session: str
    call: Event
    result: Event
    """Long output keeps its first and last lines; what was only read keeps none."""
    steps: tuple[Step, ...]
    errors: tuple[str, ...]
    """The lines of output that say what went wrong, verbatim."""
    failed: bool
    """Flagged, or shown by its output where a pipe hid the status."""
    passed: bool
    """It ran to its end and did not fail."""
