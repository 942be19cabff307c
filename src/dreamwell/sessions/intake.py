"""Putting events into the archive: redacted, each only once, and in few transactions.

Nothing is locked while files are read. A commit checks that the sessions are still as they were seen,
and raises `Overtaken` if not, so that the import starts again and finds less to do.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, insert, update

from dreamwell.database.blobs import drop_unused_blobs, put_blobs
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.dreams import bookmarks
from dreamwell.database.schema.sessions import session_chunks, session_sources, sessions
from dreamwell.redaction import redact, redact_all
from dreamwell.sessions.archive import (
    SessionRow,
    as_session,
    chunks,
    entries,
    events_between,
    lock_store,
    next_revision,
)
from dreamwell.sessions.erasure import ERASED, Erased, erase_known, rewrite
from dreamwell.sessions.events import Event, Session
from dreamwell.sessions.reading import Reading
from dreamwell.sessions.rereading import common_start, key, merge, take, without_offsets
from dreamwell.sessions.scrubbing import kept_out
from dreamwell.sessions.turns import taken_back
from dreamwell.settings import load_settings

MAX_TEXT = 500_000
"""Characters of one event. The middle of a longer one is left out, and a line says so."""

_COMMIT = 16_000_000
_CHUNK = 500
_OPENING = 20


class Overtaken(Exception):
    """Another process changed a session, or erased a text, while this one was reading."""


@dataclass
class Destination:
    """The session that a reading's events go to."""

    store: str
    id: str
    archived: Counter[bytes]
    """The keys of its events that this reading has yet to pass."""


class Intake:
    """Gathers the events of one import, and writes them in few transactions."""

    def __init__(self, database: Database, *, many: bool) -> None:
        """For `many` sessions, a store's rows are all fetched at once."""
        self.database, self.new_events = database, 0
        self._many = many
        self._patterns = load_settings(database.home).redact
        # A bad pattern is the settings' fault, and must not pass for one in each transcript.
        redact("", self._patterns)
        self._entries: dict[tuple[str, str], SessionRow | None] = {}
        self._erased: dict[str, list[Erased]] = {}
        self._forgotten: dict[str, set[str]] = {}
        self._seen: dict[tuple[str, str], str | None] = {}
        """The revisions that the uncommitted changes build on."""
        self._chunks: list[tuple[dict[str, Any], bytes, int]] = []
        self._sources: dict[tuple[str, str], dict[str, Any]] = {}
        self._size = 0
        self._has_unused_blobs = False
        self._replaced: tuple[str, str, int] | None = None
        """The session whose chunks the uncommitted ones replace, and how many events stay the same."""

    def entry(self, store: str, id: str) -> SessionRow | None:
        """Return a session's row with this import's changes, or None if there is none."""
        self._load(store)
        if not self._many and (store, id) not in self._entries:
            with self.database.read() as connection:
                found = entries(connection, sessions.c.store == store, sessions.c.id == id)
            self._entries[store, id] = found[0] if found else None
        return self._entries.get((store, id))

    def _load(self, store: str) -> None:
        """Fetch, once, what was erased and forgotten in a store."""
        if store in self._erased:
            return
        conditions = [sessions.c.store == store]
        if not self._many:
            conditions.append(sessions.c.deleted)
        with self.database.read() as connection:
            self._erased[store] = kept_out(connection, store)
            found = entries(connection, *conditions)
        self._entries |= {(store, entry.id): entry for entry in found}
        self._forgotten[store] = {entry.opening for entry in found if entry.deleted}

    def session(self, store: str, id: str) -> Session | None:
        entry = self.entry(store, id)
        return as_session(entry, lambda id: self.entry(store, id)) if entry and not entry.deleted else None

    def holds_erased(self, store: str, data: bytes) -> bool:
        """Whether `data` has a text that was forgotten in this store."""
        self._load(store)
        text = data.decode(errors="replace")
        return bool(self._erased[store]) and erase_known(self._erased[store], text) != text

    def clean(self, store: str, events: list[Event]) -> list[Event]:
        """Return the events as they may be stored: without secrets and erased texts, and cut to size."""
        self._load(store)
        texts = [event.text for event in events]
        texts += {text for event in events for text in (event.target, event.directory, event.branch)}
        cleaned = redact_all(texts, self._patterns)
        if erased := self._erased[store]:
            cleaned = [erase_known(erased, text) for text in cleaned]
        changes = {}
        for old, new in zip(texts, cleaned, strict=True):
            if old != new or len(new) > MAX_TEXT:
                changes[old] = _cut(new)
        if not changes:
            return events
        return [rewrite(event, lambda text: changes.get(text, text)) for event in events]

    def keys(self, store: str, id: str) -> list[bytes]:
        """Return the keys of the session's events, in order."""
        if (store, id) in self._seen:
            self.commit()
        with self.database.read() as connection:
            events = (event for _, chunk in chunks(connection, store, id) for event in chunk)
            return [key(self._redacted_anew(event)) for event in events]

    def stretch(self, session: SessionRow, start: int, stop: int) -> list[Event]:
        """Return the committed events from number `start` up to `stop`, to compare new ones with."""
        if stop <= 0:
            return []
        with self.database.read() as connection:
            events = events_between(connection, session.store, session.id, max(start, 0), stop)
        return [self._redacted_anew(event) for event in events]

    def _redacted_anew(self, event: Event) -> Event:
        """Apply the user's patterns to an archived event, since one may have been added meanwhile."""
        return rewrite(event, lambda text: redact(text, self._patterns)) if self._patterns else event

    def destination(
        self, store: str, reading: Reading, events: list[Event], before: Sequence[str], family: str = ""
    ) -> Destination | None:
        """Return where a transcript that begins with `events` belongs, or None if it was forgotten.

        `before` are the sessions that the same file held when it was last read. One `family` cannot
        add to another's session.
        """
        own, parent = reading.state.id, self.entry(store, reading.state.parent)
        if parent and parent.deleted and "/" in own:
            return None
        if not own and _opening(events, has_ids=False) in self._forgotten[store]:
            return None
        for id in _names(own or reading.name, events, before):
            entry = self.entry(store, id)
            if entry is None:
                break
            if entry.deleted:
                if own or id in before:
                    return None
                continue
            if family and entry.family != family:
                continue
            archived, new = self.keys(store, id), [key(event) for event in events]
            shared, least = (Counter(archived) & Counter(new)).total(), min(len(archived), len(new))
            continues = archived[:least] == new[:least] or (id in before and shared * 2 > least)
            if continues or (own and (shared or id in before)):
                return Destination(store, id, Counter(archived))
        return Destination(store, id, Counter())

    def add(
        self,
        to: Destination,
        reading: Reading,
        events: list[Event],
        family: str = "",
        *,
        arrived: float | None = None,
    ) -> None:
        """Append those of the cleaned `events` that the session lacks. One with no time gets `arrived`."""
        if to.archived:
            events = [event for event in events if not take(to.archived, key(event))]
        if not events:
            return
        old = self.entry(to.store, to.id)
        self._seen.setdefault((to.store, to.id), old.revision if old else None)
        has_ids = bool(reading.state.id and (events[0].uid or events[0].time))
        if old is None:
            old = SessionRow(
                store=to.store,
                id=to.id,
                format=reading.format,
                opening=_opening(events, has_ids=has_ids),
                parent=reading.state.parent,
                family=family,
                started=None,
                ended=None,
                events=0,
                revision="",
                imported=time.time(),
                deleted=False,
            )
        elif not reading.state.id and old.events < _OPENING:
            old = old._replace(
                opening=_opening(events[: _OPENING - old.events], has_ids=False, opening=old.opening)
            )
        if arrived is not None:
            # Only after the opening is hashed, or copies that arrive at different times would not share it.
            events = [_dated(event, arrived) for event in events]
        data = msgspec.msgpack.encode(events)
        times = [event.time for event in events if event.time is not None]
        times += [moment for moment in (old.started, old.ended) if moment is not None]
        self._entries[to.store, to.id] = old._replace(
            started=min(times, default=None),
            ended=max(times, default=None),
            events=old.events + len(events),
            revision=next_revision(old.revision, data),
        )
        self._chunks.append(({"store": to.store, "session": to.id, "start": old.events}, data, len(events)))
        self._size += len(data)
        if self._size > _COMMIT:
            self.commit()

    def revise(self, to: Destination, reading: Reading, events: list[Event], family: str = "") -> None:
        """Bring a session up to date with `events`, a cleaned reading of its whole transcript."""
        old = self._events(to.store, to.id)
        if self._erased[to.store]:
            archived = {event.text for event in old}
            events = [event if event.text in archived else self._erase_escaped(to, event) for event in events]
        new = merge(old, events, lambda events: self.clean(to.store, events))
        same = common_start(without_offsets(old), without_offsets(new))
        if same == len(old):
            self.add(Destination(to.store, to.id, Counter()), reading, new[same:], family)
        else:
            self._replace(to, new, same)

    def rewind(self, store: str, id: str, line: int) -> None:
        """Take back what was typed in a session from that line on."""
        entry = self.entry(store, id)
        if entry is None or entry.deleted:
            return
        old = self._events(store, id)
        new = [taken_back(event) if event.line >= line else event for event in old]
        if new != old:
            self._replace(Destination(store, id, Counter()), new, common_start(old, new))

    def _events(self, store: str, id: str) -> list[Event]:
        if (store, id) in self._seen:
            self.commit()
        with self.database.read() as connection:
            return [event for _, chunk in chunks(connection, store, id) for event in chunk]

    def _erase_escaped(self, to: Destination, event: Event) -> Event:
        """Erase the texts that were forgotten as the archive spelled them then, inside a string of JSON."""
        escaped = msgspec.json.encode(event.text).decode()
        erased = erase_known(self._erased[to.store], escaped)
        if erased.count(ERASED) == escaped.count(ERASED):
            return event
        try:
            return msgspec.structs.replace(event, text=msgspec.json.decode(erased, type=str))
        except msgspec.DecodeError:
            return msgspec.structs.replace(event, text=ERASED)

    def _replace(self, to: Destination, events: list[Event], same: int) -> None:
        """Store `events` in place of the session's, in one transaction. The first `same` are unchanged."""
        self.commit()
        old = self._entries[to.store, to.id]
        if old is None:
            raise Overtaken
        self._seen[to.store, to.id] = old.revision
        self._has_unused_blobs = True
        self._replaced = (to.store, to.id, same)
        revision = old.revision
        for start in range(0, len(events), _CHUNK):
            data = msgspec.msgpack.encode(events[start : start + _CHUNK])
            revision = next_revision(revision, data)
            self._chunks.append(({"store": to.store, "session": to.id, "start": start}, data, 0))
        times = [event.time for event in events if event.time is not None]
        self._entries[to.store, to.id] = old._replace(
            started=min(times, default=None),
            ended=max(times, default=None),
            events=len(events),
            revision=revision,
        )
        self.commit()
        self.new_events += max(0, len(events) - old.events)

    def remember(self, source: dict[str, Any]) -> None:
        """Queue a row of `session_sources`, to be written with its events or after them."""
        self._sources[source["path"], source["store"]] = source

    def commit(self) -> None:
        """Write all that is queued in one transaction. Raises `Overtaken`."""
        if not self._seen and not self._sources:
            return
        with self.database.write() as connection:
            for store in sorted({store for store, _ in self._seen} | {store for _, store in self._sources}):
                self._check(connection, store)
            if self._replaced:
                _clear(connection, *self._replaced)
            if self._chunks:
                hashes = put_blobs(connection, (data for _, data, _ in self._chunks))
                rows = [row | {"hash": hash} for (row, _, _), hash in zip(self._chunks, hashes, strict=True)]
                connection.execute(insert(session_chunks), rows)
            changed = [entry._asdict() for name in self._seen if (entry := self._entries[name])]
            _put(connection, sessions, changed)
            _put(connection, session_sources, list(self._sources.values()))
        self.new_events += sum(events for _, _, events in self._chunks)
        self._seen, self._chunks, self._sources, self._size = {}, [], {}, 0
        self._replaced = None

    def finish(self) -> None:
        """Commit, and delete the content that replaced events left behind."""
        self.commit()
        if self._has_unused_blobs:
            with self.database.write() as connection:
                drop_unused_blobs(connection)

    def _check(self, connection: Connection, store: str) -> None:
        """Lock the store, and raise `Overtaken` if it has changed since it was read."""
        lock_store(connection, store)
        expected = {id: revision for (own, id), revision in self._seen.items() if own == store}
        conditions = [sessions.c.store == store]
        if len(expected) < 500:
            conditions.append(sessions.c.id.in_(expected))
        now = {entry.id: entry.revision for entry in entries(connection, *conditions)}
        moved = any(now.get(id) != revision for id, revision in expected.items())
        if moved or len(kept_out(connection, store)) != len(self._erased[store]):
            raise Overtaken


def _clear(connection: Connection, store: str, session: str, same: int) -> None:
    """Delete a session's chunks, and have a model read it again after its first `same` events."""
    connection.execute(delete(session_chunks).filter_by(store=store, session=session))
    read_past = update(bookmarks).filter_by(store=store, session=session).where(bookmarks.c.events > same)
    connection.execute(read_past.values(events=same))


def _opening(events: list[Event], *, has_ids: bool, opening: str = "") -> str:
    """Hash how a session begins. Without ids, one event cannot tell a copy from a chat that starts alike."""
    length = 1 if has_ids else _OPENING
    for event in events[:length]:
        opening = next_revision(opening, key(event) + repr(event.time).encode())
    return opening


def _names(name: str, events: list[Event], before: Sequence[str]) -> Iterator[str]:
    """Yield the ids that a session may have. Different sessions that go by one name get a suffix."""
    yield from (id for id in before if id == name or id.startswith(f"{name}~"))
    yield name
    suffixed = f"{name}~{_opening(events[:4], has_ids=False)[:6]}"
    yield suffixed
    yield from (f"{suffixed}-{number}" for number in count(2))


def _dated(event: Event, time: float) -> Event:
    return msgspec.structs.replace(event, time=time) if event.time is None else event


def _cut(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    half = MAX_TEXT // 2
    return f"{text[:half]}\n[{len(text) - MAX_TEXT:,} characters left out]\n{text[-half:]}"


def _put(connection: Connection, table: Any, rows: list[dict[str, Any]]) -> None:
    """Insert the rows, in place of any that have the same key."""
    if not rows:
        return
    statement = upsert(connection, table)
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    statement = statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
    connection.execute(statement, rows)
