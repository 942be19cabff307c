"""The sessions that have been imported: listing, reading, and erasing them for good."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, or_, select, update

from dreamwell.database.blobs import get_blob, unpack
from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import session_chunks, sessions
from dreamwell.database.schema.stores import blobs, stores
from dreamwell.errors import BadInput, NotFound
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.ids import SUBAGENT_MARK, main_id, split_cited_id, split_id

_decode = msgspec.msgpack.Decoder(list[Event]).decode
_SHORT = 8


class SessionRow(NamedTuple):
    """A row of the `sessions` table."""

    store: str
    id: str
    format: str
    opening: str
    parent: str
    family: str
    started: float | None
    ended: float | None
    events: int
    revision: str
    imported: float
    deleted: bool


def entries(connection: Connection, *conditions: ColumnElement[bool]) -> list[SessionRow]:
    """Return the rows of the `sessions` table that meet the conditions."""
    return [SessionRow(*row) for row in connection.execute(select(sessions).where(*conditions))]


def as_session(entry: SessionRow, lookup: Callable[[str], SessionRow | None]) -> Session:
    """Return the session of a row. `lookup` finds the rows of its ancestors.

    Its family is worked out here and not stored, so that it is the same whatever was imported first.
    """
    root, seen, uploader = entry, {entry.id}, entry.family
    while root.parent not in seen and root.parent and (parent := lookup(root.parent)):
        root, uploader = parent, uploader or parent.family
        seen.add(root.id)
    lineage = root.parent or root.opening
    return Session(
        id=entry.id,
        store=entry.store,
        format=entry.format,
        family=uploader or lineage,
        started=entry.started,
        ended=entry.ended,
        events=entry.events,
        revision=entry.revision,
        lineage=lineage,
    )


def list_sessions(database: Database, store_id: str) -> list[Session]:
    """Return the store's sessions, oldest first. One without times counts as of its import."""
    with database.read() as connection:
        found = {entry.id: entry for entry in entries(connection, sessions.c.store == store_id)}

    def age(entry: SessionRow) -> tuple[float, bool, float, int, str]:
        # A fork starts with a copy of its parent, and so at the same time. It may not say whose it is.
        return (
            entry.started or entry.imported,
            entry.parent in found,
            entry.ended or 0,
            entry.events,
            entry.id,
        )

    ordered = sorted(found.values(), key=age)
    return [as_session(entry, found.get) for entry in ordered if not entry.deleted]


def read_events(database: Database, store_id: str, session_id: str) -> list[Event]:
    """Return a session's events in the order in which they were archived. Raises `NotFound`."""
    with database.read() as connection:
        events = [event for _, chunk in chunks(connection, store_id, session_id) for event in chunk]
    if not events:
        raise NotFound(f"there is no session {session_id}")
    return events


def chunks(connection: Connection, store_id: str, session_id: str) -> Iterator[tuple[int, list[Event]]]:
    """Yield a session's events as they are stored: in runs, each with the number of its first event."""
    table = session_chunks.c
    query = select(table.start, table.hash).where(table.store == store_id, table.session == session_id)
    for start, hash in connection.execute(query.order_by(table.start)).all():
        yield start, _decode(get_blob(connection, hash))


def events_between(
    connection: Connection, store_id: str, session_id: str, start: int, stop: int
) -> list[Event]:
    """Return a session's events from the one numbered `start` up to `stop`, reading only their chunks."""
    table = session_chunks.c
    own = (table.store == store_id) & (table.session == session_id)
    first = connection.scalar(select(func.max(table.start)).where(own, table.start <= start)) or 0
    query = select(table.hash, blobs.c.data).outerjoin_from(session_chunks, blobs)
    query = query.where(own, table.start >= first, table.start < stop).order_by(table.start)
    events = []
    for hash, data in connection.execute(query).all():
        events += _decode(get_blob(connection, hash) if data is None else unpack(data))
    return events[start - first : stop - first]


def chunk_hashes(connection: Connection, store_id: str, session_id: str) -> list[tuple[int, str]]:
    """Return the number of the first event of each of a session's chunks, in order, with the chunk's hash."""
    table = session_chunks.c
    query = select(table.start, table.hash).where(table.store == store_id, table.session == session_id)
    return [(start, hash) for start, hash in connection.execute(query.order_by(table.start)).all()]


def short_ids(ids: Iterable[str]) -> dict[str, str]:
    """Return the shortest form of each id that `find_session` resolves, of 8 characters or more."""
    parts = {id: split_id(id) for id in ids}
    short_mains = _prefixes({main for main, _ in parts.values()})
    short_agents = _prefixes({agent for _, agent in parts.values()})
    short = {}
    for id, (main, agent) in parts.items():
        short[id] = f"{short_mains[main]}/{short_agents[agent]}" if agent else short_mains[main]
    return short


def _prefixes(names: set[str]) -> dict[str, str]:
    """Return, for each name, the shortest start of it that no other shares."""
    ordered = ["", *sorted(names), ""]
    short = {}
    for before, name, after in zip(ordered, ordered[1:], ordered[2:], strict=False):
        shared = max(len(commonprefix([name, other])) for other in (before, after))  # noqa: RUF071
        # A name that a person chose is only of use whole.
        chosen = len(name) <= 32 and not _is_hex(name[:_SHORT])
        short[name] = name if chosen else name[: max(_SHORT, shared + 1)]
    return short


def _is_hex(text: str) -> bool:
    return not text.strip("0123456789abcdef")


def find_session(database: Database, prefix: str, store_id: str | None = None) -> Session:
    """Return the session whose id starts with `prefix`. `PREFIX/PREFIX` names a subagent.

    Raises `NotFound` if there is none, and `BadInput` if there are several.
    """
    main, _ = split_cited_id(prefix)
    conditions = [sessions.c.id.startswith(main.replace("\0", ""), autoescape=True), ~sessions.c.deleted]
    if store_id:
        conditions.append(sessions.c.store == store_id)
    with database.read() as connection:
        found = entries(connection, *conditions)
    matches = [entry for entry in found if entry.id == prefix]
    if not matches and prefix:
        matches = _starting_with(prefix, found)
    if not matches:
        raise NotFound(f"there is no session {prefix}")
    if len(matches) > 1:
        names = sorted({entry.id for entry in matches})
        choices = ", ".join(names[:5]) if len(names) > 1 else f"it is in {len(matches)} stores"
        raise BadInput(f"{prefix} could be any of {len(matches)} sessions: {choices}")
    match = matches[0]
    return next(session for session in list_sessions(database, match.store) if session.id == match.id)


def _starting_with(prefix: str, rows: list[SessionRow]) -> list[SessionRow]:
    """Return the rows that `prefix` may mean. A whole name wins, and a parent wins over its subagents."""
    main, agent = split_cited_id(prefix)
    names_subagent = "/" in prefix
    rows = [row for row in rows if row.id.startswith(main)]
    if names_subagent:
        rows = [row for row in rows if main_id(row.id) == main] or rows
    matches = []
    for row in rows:
        _, own_agent = split_id(row.id)
        if row.id.startswith(prefix) or (names_subagent and own_agent and own_agent.startswith(agent)):
            matches.append(row)
    matches = [row for row in matches if row.id.endswith(SUBAGENT_MARK + agent)] or matches
    ids = {row.id for row in matches}
    return [row for row in matches if "/" not in row.id or row.parent not in ids]


def lock_store(connection: Connection, store_id: str) -> None:
    """Make this the only transaction that changes the store's sessions."""
    query = select(stores.c.id).where(stores.c.id == store_id).with_for_update(key_share=True)
    if connection.execute(query).first() is None:
        raise NotFound(f"there is no store {store_id}")


def next_revision(revision: str, change: bytes) -> str:
    """Return the revision that follows `revision` when `change` is stored."""
    return hashlib.sha256(revision.encode() + change).hexdigest()[:32]


def delete_sessions(database: Database, store_id: str, ids: Iterable[str]) -> None:
    """Delete these sessions and their subagents'. No later import brings them back."""
    with database.write() as connection:
        lock_store(connection, store_id)
        for id in ids:
            is_subagent = (sessions.c.parent == id) & sessions.c.id.contains(SUBAGENT_MARK)
            own = or_(sessions.c.id == id, is_subagent)
            chosen = (sessions.c.store == store_id) & own
            gone = session_chunks.c.session.in_(select(sessions.c.id).where(chosen))
            connection.execute(delete(session_chunks).where(session_chunks.c.store == store_id, gone))
            emptied = {"deleted": True, "events": 0, "revision": "", "started": None, "ended": None}
            connection.execute(update(sessions).where(chosen).values(emptied))
