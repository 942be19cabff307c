"""Correcting archived sessions whose own files have not changed."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from sqlalchemy import select

from dreamwell.database.schema.sessions import session_sources
from dreamwell.notes.catalog import get_store
from dreamwell.progress import Progress
from dreamwell.sessions.importer import READERS_VERSION, Bookmark, Importer, Unreadable
from dreamwell.sessions.intake import Intake


def read_outdated(intake: Intake, store_ids: set[str], done: set[str], progress: Progress) -> list[Bookmark]:
    """Correct the sessions that older readers archived from files other than those that are `done`.

    Returns the bookmarks of the files that go on after a rewind.
    """
    sequels = []
    table = session_sources.c
    query = select(session_sources).where(table.store.in_(store_ids), ~table.stamp.endswith(READERS_VERSION))
    with intake.database.read() as connection:
        rows = connection.execute(query).all()
    rows = [row for row in rows if row.path not in done and _is_there(row.path)]
    for number, row in enumerate(rows):
        progress("Reading sessions again", number, len(rows))
        importer = Importer(intake, get_store(intake.database, row.store), fallback=None, adds_sessions=False)
        # Nobody asked for this file. If it is unreadable now, its session stays as it is.
        with suppress(Unreadable):
            importer.file(Path(row.path), row)
        sequels += importer.sequels
    return sequels


def _is_there(path: str) -> bool:
    """Whether a session's file is still there, or the database that holds it."""
    return os.path.exists(path) or os.path.isfile(Path(path).parent)  # noqa: PTH110, PTH113


def rewind_earlier_files(intake: Intake, sequels: list[Bookmark]) -> None:
    """Take back the rewound turns in the files that came before these ones.

    Codex goes on in a new file after a rewind, and only that says where the earlier ones now end.
    """
    table = session_sources.c
    for sequel in sequels:
        intake.commit()
        store, thread = sequel.sessions[0][0], sequel.place.state
        query = select(table.bookmark).where(
            table.store == store, table.path.contains(thread.id, autoescape=True)
        )
        with intake.database.read() as connection:
            marks = [msgspec.msgpack.decode(data, type=Bookmark) for data in connection.scalars(query)]
        for mark in marks:
            file = mark.place.state
            if file.id != thread.id or not file.stretch or not thread.stretch:
                continue
            (began, first_record), (rewound_at, next_record) = file.stretch, thread.stretch
            if began < rewound_at:
                intake.rewind(*mark.sessions[0], line=next_record - first_record + 1)
