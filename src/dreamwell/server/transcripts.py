"""Uploaded transcripts. Each gets a `sesn_` id, which stays the same as it grows and in every store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.server import transcripts
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.progress import Skipped
from dreamwell.server.keys import Forbidden, Key, find_key
from dreamwell.server.store_records import get_served, unfiled
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.importing import copy_session, import_bytes

MAX_BYTES = 64 * 1024 * 1024
"""As sent, and again once it is unpacked."""


@dataclass(frozen=True)
class Uploaded:
    id: str
    sessions: list[str]
    """The agent's own ids, by which evidence cites them."""
    new_events: int
    skipped: list[Skipped]


def default_store(database: Database, key: Key) -> str:
    """Where a key's uploads go if it does not say."""
    if key.admin:
        return unfiled(database).id
    allowed = [store for store, held in find_key(database, key.id).rights.items() if "upload" in held]
    if not allowed:
        raise Forbidden("this key may not upload to any store")
    if len(allowed) > 1:
        raise BadInput("memory_store_id: this key may upload to several stores, so name one")
    return allowed[0]


def upload(database: Database, key: Key, store: str, data: bytes, name: str | None) -> Uploaded:
    """A key can label any text as a user's, so all that it sends supports a claim once."""
    served = get_served(database, store)
    served.check_open()
    size = 0
    for line in TranscriptFile("", data).lines():
        if (size := size + len(line)) > MAX_BYTES:
            raise BadInput(f"the transcript unpacks to more than {MAX_BYTES >> 20} MB")
    imported = import_bytes(
        database, served.store, data, name or content_hash(data)[:32], None if key.relay else key.id
    )
    if not imported.sessions:
        raise BadInput(f"cannot read the transcript: {'; '.join(each.reason for each in imported.skipped)}")
    sessions = [session.id for session in imported.sessions]
    id = id_of(store, sessions[0])
    _record(database, id, store, sessions)
    return Uploaded(id, sessions, imported.new_events, list(imported.skipped))


def id_of(store: str, session: str) -> str:
    return "sesn_" + content_hash(f"{store} {session}".encode())[:24]


def holders(database: Database, key: Key, ids: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    """For each of these transcripts that the key may read, its sessions in each store."""
    found: dict[str, dict[str, list[str]]] = {}
    query = select(transcripts).where(key.reaches("read", transcripts.c.store))
    with database.read() as connection:
        for start in range(0, len(ids), 500):
            for row in connection.execute(query.where(transcripts.c.id.in_(ids[start : start + 500]))):
                found.setdefault(row.id, {}).setdefault(row.store, []).append(row.session)
    return found


def file_in(database: Database, key: Key, store: Store, ids: Sequence[str]) -> None:
    """See that the store holds these sessions, as a dream reads only its own store's.

    Raises `NotFound`, and copies nothing, if one of them does not exist or the key may not read it.
    """
    held = holders(database, key, ids)
    stores = {store.id, *(each for places in held.values() for each in places)}
    present = {each: {one.id: one for one in list_sessions(database, each)} for each in stores}

    def events(place: tuple[str, list[str]]) -> tuple[int, bool]:
        sessions = present[place[0]]
        return sum(sessions[id].events for id in place[1] if id in sessions), place[0] == store.id

    fullest = {id: max(places.items(), key=events) for id, places in held.items()}
    for id in ids:
        if not (events(fullest[id])[0] if id in fullest else id in present[store.id]):
            raise NotFound(f"there is no session {id}; POST /v1/transcripts gives a transcript its id")
    for id, (source, sessions) in fullest.items():
        if source != store.id:
            copies = [
                copy_session(database, present[source][each], store)
                for each in sessions
                if each in present[source]
            ]
            _record(database, id, store.id, [copy.id for copy in copies])


def sessions_named(database: Database, store: str, ids: Collection[str]) -> dict[str, list[str]]:
    """The store's sessions that each id stands for, with their subagents'. An agent's own id will do too."""
    with database.read() as connection:
        rows = connection.execute(select(transcripts).where(transcripts.c.store == store)).all()
    families: dict[str, list[str]] = {}
    for session in list_sessions(database, store):
        for name in {session.id, session.id.partition("/agent-")[0]}:
            families.setdefault(name, []).append(session.id)
    found = {id: list(families.get(id, [])) for id in ids}
    for row in (row for row in rows if row.id in found):
        found[row.id] += families.get(row.session, [])
    return found


def _record(database: Database, id: str, store: str, sessions: Collection[str]) -> None:
    with database.write() as connection:
        rows = [{"id": id, "store": store, "session": session} for session in sessions]
        connection.execute(upsert(connection, transcripts).on_conflict_do_nothing(), rows)
