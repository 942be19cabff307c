"""The threads that run dreams and rounds. On SQLite one process has all dreams; on PostgreSQL they share."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from threading import Event, Thread
from typing import NoReturn

from filelock import FileLock, Timeout

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.server.audit import log_fault
from dreamwell.server.dreaming import carry_out
from dreamwell.server.jobs import backend_for, next_in_turn
from dreamwell.server.maintenance import make_round
from dreamwell.settings import Settings

LOOK_SECONDS = 0.2
ROUND_SECONDS = 60
_PAUSE_SECONDS = 5


def repeat(stop: Event, seconds: float, step: Callable[[], object]) -> None:
    """In a thread of its own, until `stop` is set. A step that fails is logged, and tried again."""

    def loop() -> None:
        while not stop.is_set():
            try:
                step()
            except Exception as error:  # noqa: BLE001 (the database may be back at the next step)
                log_fault(error)
                stop.wait(_PAUSE_SECONDS)
            stop.wait(seconds)

    Thread(target=loop, daemon=True).start()


@contextmanager
def working(database: Database, settings: Settings) -> Iterator[None]:
    """Whatever is still running at the end is left for the next process to resume."""
    for name in (settings.server.model, *settings.server.models):
        backend_for(settings, name)
    with (_alone if database.is_sqlite else _fleet())(database, settings) as stop:
        seconds = min(ROUND_SECONDS, settings.server.dream_every_seconds)
        repeat(stop, seconds, lambda: make_round(database, settings))
        yield


def _fleet() -> Callable[[Database, Settings], AbstractContextManager[Event]]:
    try:
        from dreamwell.server.fleet import joined
    except ImportError as error:
        raise BadInput("workers on PostgreSQL need the `fleet` extra: pip install '.[fleet]'") from error
    return joined


@contextmanager
def _alone(database: Database, settings: Settings) -> Iterator[Event]:
    """The kernel frees the lock of a process that dies, and another that is waiting then takes its dreams."""
    stop, running = Event(), set[str]()
    lock = FileLock(database.home / "dreams.lock", timeout=0, thread_local=False, mode=0o600)

    def see_through(id: str) -> None:
        try:
            carry_out(database, id)
        except Exception as error:  # noqa: BLE001 (it keeps its turn, and is begun again)
            log_fault(error, dream=id)
            stop.wait(_PAUSE_SECONDS)
        finally:
            running.discard(id)

    def start() -> None:
        with suppress(Timeout):
            if not lock.is_locked:
                lock.acquire()
            for id in next_in_turn(database):
                if id not in running and len(running) < settings.server.parallel_dreams:
                    running.add(id)
                    Thread(target=see_through, args=[id], daemon=True).start()

    repeat(stop, LOOK_SECONDS, start)
    try:
        yield stop
    finally:
        stop.set()


def leave() -> NoReturn:
    """End the process at once. The queues' threads would keep it until their dreams were done."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
