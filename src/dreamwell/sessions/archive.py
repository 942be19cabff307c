"""The sessions that have been imported: listing, reading, and erasing them for good."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, or_, select, update

from dreamwell.database.blobs import get_blob
from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import session_chunks, sessions
from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput, NotFound
from dreamwell.sessions.events import Event, Session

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
    return [SessionRow(*row) for row in connection.execute(select(sessions).where(*conditions))]


def as_session(entry: SessionRow, lookup: Callable[[str], SessionRow | None]) -> Session:
    """Its family is worked out here and not stored, so that it is the same whatever was imported first."""
    root, seen, uploader = entry, {entry.id}, entry.family
    while root.parent not in seen and root.parent and (parent := lookup(root.parent)):
        root, uploader = parent, uploader or parent.family
        seen.add(root.id)
    lineage = root.parent or root.opening
    facts = (entry.started, entry.ended, entry.events, entry.revision)
    return Session(entry.id, entry.store, entry.format, uploader or lineage, *facts, lineage)


def list_sessions(database: Database, store_id: str) -> list[Session]:
    """Oldest first. One without times counts as of its import."""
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
    """In the order in which they were archived."""
    with database.read() as connection:
        events = [event for _, chunk in chunks(connection, store_id, session_id) for event in chunk]
    if not events:
        raise NotFound(f"there is no session {session_id}")
    return events


def chunks(connection: Connection, store_id: str, session_id: str) -> Iterator[tuple[int, list[Event]]]:
    table = session_chunks.c
    query = select(table.start, table.hash).where(table.store == store_id, table.session == session_id)
    for start, hash in connection.execute(query.order_by(table.start)).all():
        yield start, _decode(get_blob(connection, hash))


def short_ids(ids: Iterable[str]) -> dict[str, str]:
    """The shortest form of each id that `find_session` resolves among these, of 8 characters or more."""
    parts = {id: id.partition("/agent-") for id in ids}
    heads = _prefixes({head for head, _, _ in parts.values()})
    tails = _prefixes({tail for _, _, tail in parts.values()})
    return {id: heads[head] + (f"/{tails[tail]}" if tail else "") for id, (head, _, tail) in parts.items()}


def _prefixes(names: set[str]) -> dict[str, str]:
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
    """The session whose id starts so. `PREFIX/PREFIX` names a subagent, and a parent wins over its own."""
    head, slash, tail = prefix.partition("/")
    conditions = [sessions.c.id.startswith(head.replace("\0", ""), autoescape=True), ~sessions.c.deleted]
    with database.read() as connection:
        found = entries(connection, *conditions, *([sessions.c.store == store_id] if store_id else []))
    matches = [entry for entry in found if entry.id == prefix]
    if not matches and prefix:
        named = [(entry, *entry.id.partition("/agent-")) for entry in found if entry.id.startswith(head)]
        named = [one for one in named if one[1] == head] * bool(slash) or named
        tail = tail.removeprefix("agent-")
        matches = [
            entry
            for entry, _, _, agent in named
            if entry.id.startswith(prefix) or (slash and agent and agent.startswith(tail))
        ]
        matches = [entry for entry in matches if entry.id.endswith(f"/agent-{tail}")] or matches
        ids = {entry.id for entry in matches}
        matches = [entry for entry in matches if "/" not in entry.id or entry.parent not in ids]
    if not matches:
        raise NotFound(f"there is no session {prefix}")
    if len(matches) > 1:
        names = sorted({entry.id for entry in matches})
        choices = ", ".join(names[:5]) if len(names) > 1 else f"it is in {len(matches)} stores"
        raise BadInput(f"{prefix} could be any of {len(matches)} sessions: {choices}")
    return next(one for one in list_sessions(database, matches[0].store) if one.id == matches[0].id)


def lock_store(connection: Connection, store_id: str) -> None:
    """Make this the only transaction that changes the store's sessions."""
    query = select(stores.c.id).where(stores.c.id == store_id).with_for_update(key_share=True)
    if connection.execute(query).first() is None:
        raise NotFound(f"there is no store {store_id}")


def next_revision(revision: str, change: bytes) -> str:
    return hashlib.sha256(revision.encode() + change).hexdigest()[:32]


def delete_sessions(database: Database, store_id: str, ids: Iterable[str]) -> None:
    """Delete them and their subagents' sessions. No later import brings them back."""
    with database.write() as connection:
        lock_store(connection, store_id)
        for id in ids:
            own = or_(sessions.c.id == id, (sessions.c.parent == id) & sessions.c.id.contains("/agent-"))
            chosen = (sessions.c.store == store_id) & own
            gone = session_chunks.c.session.in_(select(sessions.c.id).where(chosen))
            connection.execute(delete(session_chunks).where(session_chunks.c.store == store_id, gone))
            emptied = {"deleted": True, "events": 0, "revision": "", "started": None, "ended": None}
            connection.execute(update(sessions).where(chosen).values(emptied))
