"""The threads that run dreams and rounds. On SQLite one process has all dreams; on PostgreSQL they share."""

import os
import sys
from collections.abc import Iterator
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
from dreamwell.server.repeating import LOOK_SECONDS, PAUSE_SECONDS, repeat
from dreamwell.settings import Settings

ROUND_SECONDS = 60


@contextmanager
def working(database: Database, settings: Settings) -> Iterator[None]:
    """Run dreams and rounds in the background. What is unfinished at the end is left for the next process."""
    for name in (settings.server.model, *settings.server.models):
        backend_for(settings, name)
    run_dreams = _alone if database.is_sqlite else _in_fleet
    with run_dreams(database, settings) as stop:
        seconds = min(ROUND_SECONDS, settings.server.dream_every_seconds)
        repeat(stop, seconds, lambda: make_round(database, settings))
        yield


def _in_fleet(database: Database, settings: Settings) -> AbstractContextManager[Event]:
    try:
        from dreamwell.server.fleet import joined
    except ImportError as error:
        raise BadInput("workers on PostgreSQL need the `fleet` extra: pip install '.[fleet]'") from error
    return joined(database, settings)


@contextmanager
def _alone(database: Database, settings: Settings) -> Iterator[Event]:
    """Run all dreams in this process while it holds the lock, and yield the event that stops it.

    The kernel frees the lock of a process that dies, and another that is waiting then takes its dreams.
    """
    stop = Event()
    running: set[str] = set()
    lock = FileLock(database.home / "dreams.lock", timeout=0, thread_local=False, mode=0o600)

    def run_dream(id: str) -> None:
        try:
            carry_out(database, id)
        except Exception as error:  # noqa: BLE001 (it keeps its turn, and is begun again)
            log_fault(error, dream=id)
            stop.wait(PAUSE_SECONDS)
        finally:
            running.discard(id)

    def start_dreams() -> None:
        with suppress(Timeout):
            if not lock.is_locked:
                lock.acquire()
            for id in next_in_turn(database):
                if id not in running and len(running) < settings.server.parallel_dreams:
                    running.add(id)
                    Thread(target=run_dream, args=[id], daemon=True).start()

    repeat(stop, LOOK_SECONDS, start_dreams)
    try:
        yield stop
    finally:
        stop.set()


def leave() -> NoReturn:
    """End the process at once. The queues' threads would keep it until their dreams were done."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
