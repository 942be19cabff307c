"""Each evaluation has a home and a SQLite database of its own, so that it leaves nothing in the user's."""

from pathlib import Path

from dreamwell.database.connection import SQLITE, Database, open_database
from dreamwell.errors import NotFound

PREFIX = "evl_"
STATE = "state.json"
_WAITING = "waiting"


def folder_of(home: Path, id: str) -> Path:
    return home / "evals" / id


def find_folder(home: Path, id: str) -> Path:
    found = [file.parent for file in (home / "evals").glob(f"*/{STATE}") if file.parent.name == id]
    if not found:
        raise NotFound(f"there is no evaluation {id}")
    return found[0]


def open_home(folder: Path) -> Database:
    return open_database(folder, SQLITE)


def set_waiting(folder: Path, waiting: bool) -> None:
    """Mark whether an evaluation waits for an agent."""
    if waiting:
        (folder / _WAITING).touch()
    else:
        (folder / _WAITING).unlink(missing_ok=True)


def waiting_homes(home: Path) -> list[Database]:
    """Return the databases of the evaluations that wait for an agent, the latest first."""
    marks = sorted((home / "evals").glob(f"*/{_WAITING}"), key=lambda mark: -mark.stat().st_mtime)
    return [open_home(mark.parent) for mark in marks]
