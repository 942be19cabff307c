"""Doing something again and again in the background."""

from collections.abc import Callable
from threading import Event, Thread

from dreamwell.server.audit import log_fault

LOOK_SECONDS = 0.2
"""Between two looks for new work."""
PAUSE_SECONDS = 5
"""After a failure."""


def repeat(stop: Event, seconds: float, step: Callable[[], object]) -> None:
    """Call `step` in a thread of its own, until `stop` is set. A failure is logged, and tried again."""

    def loop() -> None:
        while not stop.is_set():
            try:
                step()
            except Exception as error:  # noqa: BLE001 (the database may be back at the next step)
                log_fault(error)
                stop.wait(PAUSE_SECONDS)
            stop.wait(seconds)

    Thread(target=loop, daemon=True).start()
