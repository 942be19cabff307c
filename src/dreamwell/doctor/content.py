"""Stored content against its hash. What is lost comes back only from a copy that has the same hash."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import msgspec
from sqlalchemy import exists, select

from dreamwell.database.blobs import content_hash, drop_unused_blobs, pack, unpack
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.dreams import dreams
from dreamwell.database.schema.notes import note_versions
from dreamwell.database.schema.sessions import session_chunks, sessions
from dreamwell.database.schema.stores import blobs
from dreamwell.doctor.finding import Diagnosis
from dreamwell.dream.journal import save_dream, short_id
from dreamwell.dream.output import outputs_folder
from dreamwell.dream.report import Dream, Inputs, Options
from dreamwell.errors import DreamwellError
from dreamwell.notes.catalog import get_store
from dreamwell.notes.folder import locate, read_file
from dreamwell.notes.staging import staged_files
from dreamwell.sessions.importing import read_again

_BATCH = 50


def check_content(database: Database) -> Iterator[Diagnosis]:
    lost = set(_altered(database))
    with database.read() as connection:
        for column in (note_versions.c.hash, session_chunks.c.hash, dreams.c.report):
            absent = select(column).where(column.is_not(None), ~exists().where(blobs.c.hash == column))
            lost.update(connection.scalars(absent))
    for hash in sorted(lost):
        yield from _versions(database, hash)
        yield from _sessions(database, hash)
        yield from _reports(database, hash)
    if lost:
        with database.write() as connection:
            drop_unused_blobs(connection)


def _altered(database: Database) -> Iterator[str]:
    """In batches, since a reader keeps SQLite's writers waiting."""
    last = ""
    while True:
        with database.read() as connection:
            query = select(blobs).where(blobs.c.hash > last).order_by(blobs.c.hash).limit(_BATCH)
            rows = connection.execute(query).all()
        if not rows:
            return
        for last, stored in rows:
            with suppress(DreamwellError, MemoryError, TypeError):
                if content_hash(unpack(stored)) == last:
                    continue
            yield last


def _put_back(database: Database, hash: str, copies: Iterator[bytes]) -> bool:
    data = next((copy for copy in copies if content_hash(copy) == hash), None)
    if data is not None:
        with database.write() as connection:
            row = upsert(connection, blobs).values(hash=hash, data=pack(data))
            connection.execute(row.on_conflict_do_update(index_elements=["hash"], set_={"data": pack(data)}))
    return data is not None


def _versions(database: Database, hash: str) -> Iterator[Diagnosis]:
    with database.read() as connection:
        rows = connection.execute(select(note_versions).where(note_versions.c.hash == hash)).all()
    mended = _put_back(
        database, hash, (copy for row in rows for copy in _copies(database, row.store, row.path))
    )
    for row in rows:
        problem = (
            f"version {row.id} of {row.path} in {get_store(database, row.store).name} is damaged or missing"
        )
        remedy = "Only a backup of the database has it. The other versions are not affected."
        yield Diagnosis("content", problem, "Put back from a file." if mended else remedy, mended)


def _copies(database: Database, store_id: str, path: str) -> Iterator[bytes]:
    store = get_store(database, store_id)
    files = [file for _, file in staged_files(database, store)]
    files += [output / path for output in outputs_folder(database, store_id).glob("drm_*")]
    with suppress(DreamwellError):
        files.append(locate(store, path))
    for file in files:
        with suppress(OSError):
            if (data := read_file(file)) is not None:
                yield data


def _sessions(database: Database, hash: str) -> Iterator[Diagnosis]:
    with database.read() as connection:
        rows = connection.execute(select(session_chunks).where(session_chunks.c.hash == hash)).all()
    mended = _put_back(
        database, hash, (copy for row in rows for copy in _chunks(database, row.store, row.session))
    )
    for store, session in dict.fromkeys((row.store, row.session) for row in rows):
        problem = f"events of session {session} in {get_store(database, store).name} are damaged or missing"
        remedy = f"Dreams and searches stop at it. Give it up with `dreamwell forget --session {session}`."
        yield Diagnosis("content", problem, "Read again from its transcript." if mended else remedy, mended)


def _chunks(database: Database, store: str, session: str) -> Iterator[bytes]:
    """The session's transcripts as they read now, cut where the archive cut them."""
    own = session_chunks.c
    with database.read() as connection:
        starts = connection.scalars(select(own.start).where(own.store == store, own.session == session)).all()
        ends = connection.scalars(
            select(sessions.c.events).where(sessions.c.store == store, sessions.c.id == session)
        ).all()
    for events in read_again(database, store, session):
        for start, end in pairwise(sorted([*starts, *ends])):
            yield msgspec.msgpack.encode(events[start:end])


def _reports(database: Database, hash: str) -> Iterator[Diagnosis]:
    with database.read() as connection:
        rows = connection.execute(select(dreams).where(dreams.c.report == hash)).all()
    for row in rows:
        remarks = ("Its report was damaged, and is lost.",)
        save_dream(
            database, Dream(row.id, row.store, "failed", row.created, Options(), Inputs(), remarks=remarks)
        )
        remedy = "Marked as failed. Its accepted changes stay, and `restore` takes the place of `undo`."
        yield Diagnosis(
            "content", f"the report of dream {short_id(row.id)} is damaged or missing", remedy, True
        )
