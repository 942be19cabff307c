"""Who read, wrote and erased what, and the log that every process prints."""

import logging
import sys
import time
import traceback
from collections import deque
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Row, insert, select
from sqlalchemy.exc import OperationalError

from dreamwell.database.connection import Database
from dreamwell.database.schema.server import audit_log
from dreamwell.errors import DreamwellError
from dreamwell.server.paging import moment


class AuditedAct(NamedTuple):
    time: float
    key: str | None
    """None for the server's own."""
    action: str
    store: str | None
    target: str | None
    status: int


class AuditLog:
    """Acts are stored in batches, since a commit for each would cost more than the read that it records."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[AuditedAct] = deque()
        self._storing = Lock()

    def add(self, act: AuditedAct) -> None:
        self._waiting.append(act)

    def flush(self) -> None:
        """If it fails, the acts wait for the next."""
        with self._storing:
            if rows := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                try:
                    record(self._database, rows)
                except BaseException:
                    self._waiting.extendleft(reversed(rows))
                    raise


def record(database: Database, acts: list[AuditedAct]) -> None:
    with database.write() as connection:
        connection.execute(insert(audit_log), [act._asdict() for act in acts])


def list_acts(database: Database, *conditions: ColumnElement[bool], limit: int) -> list[Row[Any]]:
    """Newest first."""
    query = select(audit_log).where(*conditions).order_by(audit_log.c.number.desc()).limit(limit)
    with database.read() as connection:
        return list(connection.execute(query))


def log(fields: dict[str, Any], level: str = "info") -> None:
    """One line of JSON on standard error."""
    line = msgspec.json.encode({"time": moment(time.time()), "level": level, **fields})
    sys.stderr.write(f"{line.decode()}\n")


def is_outage(error: BaseException) -> bool:
    """Whether the database was away, so that trying again may help."""
    return isinstance(error.__cause__, OperationalError)


def log_fault(error: BaseException, **fields: object) -> None:
    """An exception's own message may quote a note, so only its type and where it came from are logged."""
    stack = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in stack if frame.filename.startswith(str(Path(__file__).parents[1]))]
    frames = [f"{frame.filename}:{frame.lineno}" for frame in (*ours, *stack[-1:])]
    said = str(error) if isinstance(error, DreamwellError) else None
    log({"event": "fault", **fields, "error": type(error).__name__, "message": said, "at": frames}, "error")


class _Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log({"event": record.name, "message": record.getMessage()}, record.levelname.lower())


def log_libraries() -> None:
    """Have other libraries' warnings come out in the same form."""
    logging.basicConfig(level=logging.WARNING, handlers=[_Libraries()], force=True)
