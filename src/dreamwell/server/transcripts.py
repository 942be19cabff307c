"""Uploaded transcripts. Each gets a `sesn_` id, which stays the same as it grows and in every store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import select

from dreamwell.app.importing import import_copies, import_messages, import_upload
from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.server import transcripts
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.progress import Skipped
from dreamwell.server.keys import Forbidden, Key, find_key
from dreamwell.server.store_records import get_served, unfiled
from dreamwell.sessions.archive import find_session, list_sessions
from dreamwell.sessions.events import Session
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.transcript import check_size

MAX_BYTES = 64 * 1024 * 1024
"""As sent, and again once it is unpacked."""
_IDS_PER_QUERY = 500


@dataclass(frozen=True)
class Uploaded:
    id: str
    sessions: list[str]
    """The agent's own ids, by which evidence cites them."""
    new_events: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class AddedMessages:
    id: str
    session: str
    """The id that was given, by which evidence cites it. If another key had taken it, it has a suffix."""
    new_events: int
    skipped: list[str]


def default_store(database: Database, key: Key) -> str:
    """Return the id of the store that a key's uploads go to if it does not say."""
    if key.admin:
        return unfiled(database).id
    allowed = [store for store, held in find_key(database, key.id).rights.items() if "upload" in held]
    if not allowed:
        raise Forbidden("this key may not upload to any store")
    if len(allowed) > 1:
        raise BadInput("memory_store_id: this key may upload to several stores, so name one")
    return allowed[0]


def upload(database: Database, key: Key, store: str, data: bytes, name: str | None) -> Uploaded:
    """Archive a transcript that a key has sent, and give it its id. Raises `BadInput` if it is unreadable."""
    served = get_served(database, store)
    served.check_open()
    _check_size(data)
    imported = import_upload(
        database, served.store, data, name=name or content_hash(data)[:32], family=_family_of(key)
    )
    sessions = [session.id for session in imported.sessions]
    transcript_id = id_of(store, sessions[0])
    _record(database, transcript_id, store, sessions)
    return Uploaded(
        id=transcript_id, sessions=sessions, new_events=imported.new_events, skipped=list(imported.skipped)
    )


def add_messages(
    database: Database, key: Key, store: str, data: bytes, session_id: str | None, *, only_new: bool
) -> AddedMessages:
    """Archive the JSON list of messages that a key has sent. Raises `BadInput` if it holds none."""
    served = get_served(database, store)
    served.check_open()
    _check_size(data)
    added = import_messages(
        database, served.store, data, session_id, only_new=only_new, family=_family_of(key)
    )
    transcript_id = id_of(store, added.session.id)
    if added.new_events:
        _record(database, transcript_id, store, [added.session.id])
    return AddedMessages(
        id=transcript_id, session=added.session.id, new_events=added.new_events, skipped=list(added.skipped)
    )


def id_of(store: str, session: str) -> str:
    """Return the `sesn_` id that a session gets when it is uploaded to this store."""
    return "sesn_" + content_hash(f"{store} {session}".encode())[:24]


def session_cited(database: Database, key: Key, store: str, name: str) -> Session:
    """Return the store's session with this `sesn_` id, or whose own id starts so. Raises `NotFound`."""
    uploaded = _sessions_by_store(database, key, [name]).get(name, {}).get(store)
    # A session's id sorts before those of its subagents.
    return find_session(database, min(uploaded) if uploaded else name, store)


def file_in(database: Database, key: Key, store: Store, ids: Sequence[str]) -> None:
    """Copy these transcripts into the store from wherever they are fullest, as a dream reads only its own.

    Raises `NotFound`, and copies nothing, if one of them does not exist or the key may not read it.
    """

    @cache
    def archived_in(store_id: str) -> dict[str, Session]:
        return {session.id: session for session in list_sessions(database, store_id)}

    places = _sessions_by_store(database, key, ids)
    to_copy: dict[str, list[Session]] = {}
    for transcript_id in ids:
        if transcript_id not in places and transcript_id in archived_in(store.id):
            continue
        copies = []
        for store_id, session_ids in places.get(transcript_id, {}).items():
            archived = archived_in(store_id)
            copies.append([archived[session_id] for session_id in session_ids if session_id in archived])
        fullest = _fullest(copies, store)
        if not fullest:
            raise NotFound(
                f"there is no session {transcript_id}; POST /v1/transcripts gives a transcript its id"
            )
        if fullest[0].store != store.id:
            to_copy[transcript_id] = fullest
    for transcript_id, sessions in to_copy.items():
        copied = import_copies(database, store, sessions)
        _record(database, transcript_id, store.id, [session.id for session in copied])


def sessions_named(database: Database, store: str, ids: Collection[str]) -> dict[str, list[str]]:
    """Return the store's sessions that each id stands for, with their subagents'.

    An id is a transcript's `sesn_` id, or the agent's own.
    """
    with database.read() as connection:
        rows = connection.execute(select(transcripts).where(transcripts.c.store == store)).all()
    with_subagents: dict[str, list[str]] = {}
    for session in list_sessions(database, store):
        parent = session.id.partition("/agent-")[0]
        for name in {session.id, parent}:
            with_subagents.setdefault(name, []).append(session.id)
    found = {name: list(with_subagents.get(name, [])) for name in ids}
    for row in rows:
        if row.id in found:
            found[row.id] += with_subagents.get(row.session, [])
    return found


def _family_of(key: Key) -> str | None:
    """A key can label any text as a user's, so all that it sends supports a claim once."""
    return None if key.relay else key.id


def _check_size(data: bytes) -> None:
    """Raise `BadInput` if the upload is past a limit, before any of it is decoded or archived."""
    try:
        check_size(TranscriptFile("", data), MAX_BYTES)
    except BadInput as error:
        raise BadInput(f"the transcript {error}") from error


def _sessions_by_store(database: Database, key: Key, ids: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    """Return, for each of these transcripts, its sessions' ids in each store that the key may read."""
    found: dict[str, dict[str, list[str]]] = {}
    query = select(transcripts).where(key.reaches("read", transcripts.c.store))
    with database.read() as connection:
        for start in range(0, len(ids), _IDS_PER_QUERY):
            batch = ids[start : start + _IDS_PER_QUERY]
            for row in connection.execute(query.where(transcripts.c.id.in_(batch))):
                found.setdefault(row.id, {}).setdefault(row.store, []).append(row.session)
    return found


def _fullest(copies: list[list[Session]], preferred: Store) -> list[Session]:
    """Return the copy of a transcript that has most events, or no sessions if none has any."""

    def fullness(sessions: list[Session]) -> tuple[int, bool]:
        return sum(session.events for session in sessions), sessions[0].store == preferred.id

    with_events = [sessions for sessions in copies if any(session.events for session in sessions)]
    return max(with_events, key=fullness, default=[])


def _record(database: Database, transcript_id: str, store: str, sessions: Collection[str]) -> None:
    rows = [{"id": transcript_id, "store": store, "session": session} for session in sessions]
    with database.write() as connection:
        connection.execute(upsert(connection, transcripts).on_conflict_do_nothing(), rows)
