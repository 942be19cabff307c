"""What one dream hands to the next: how far a model has read, and its changes that nobody has decided."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import delete, select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.dreams import bookmarks
from dreamwell.database.schema.server import dream_jobs
from dreamwell.dream.edits import touched
from dreamwell.dream.journal import JournalEntry, list_dreams, load_dream
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change, Dream, Refused

_NOTE = "note:"
_OUTDATED = "left open by the last dream, for a note that has changed since"
_UNREAD = "left open by the last dream, on sessions that this one did not read"


def bookmarks_of(database: Database, store: str, focus: str) -> dict[str, int]:
    """Return how many events of each session a model has read. Each focus has its own bookmarks."""
    query = select(bookmarks.c.session, bookmarks.c.events).where(
        bookmarks.c.store == store, bookmarks.c.focus == _key(focus)
    )
    with database.read() as connection:
        return {row.session: row.events for row in connection.execute(query)}


def note_mark(hash: str) -> str:
    """Return the name under which a version of a note is bookmarked, as if it were a session."""
    return _NOTE + hash


def set_bookmarks(database: Database, store: str, focus: str, counts: Mapping[str, int]) -> None:
    """Record how many events of each session a model has read with this focus."""
    if not counts:
        return
    rows = [
        {"store": store, "focus": _key(focus), "session": session, "events": events}
        for session, events in counts.items()
    ]
    with database.write() as connection:
        insert = upsert(connection, bookmarks)
        insert = insert.on_conflict_do_update(
            index_elements=["store", "focus", "session"], set_={"events": insert.excluded.events}
        )
        connection.execute(insert, rows)


def _key(focus: str) -> str:
    return content_hash(focus.encode()) if focus else ""


def last_dream(database: Database, dream: Dream) -> Dream | None:
    """Return the latest dream before this one that gave a report."""
    for entry in _reported(database, dream.store):
        if entry.created < dream.created:
            return load_dream(database, entry.id)
    return None


def still_open(dream: Dream, later: Iterable[Dream]) -> list[Change]:
    """Return a dream's undecided changes that none of the later dreams has taken over.

    A dream takes one over by offering it again, or by reading all the sessions that it rests on.
    """
    changes = [change for change in dream.changes if change.decision == "open"]
    for successor in later:
        offered = {change.key for change in successor.changes}
        changes = [
            change
            for change in changes
            if change.key not in offered and not _has_read(successor, change.evidence)
        ]
        if not changes:
            break
    return changes


def _has_read(dream: Dream, evidence: Iterable[Evidence]) -> bool:
    return all(cited.session in dream.inputs.sessions or cited.is_of_checkout for cited in evidence)


def _predecessors(database: Database, dream: Dream) -> list[Dream]:
    """Return the dreams whose changes may wait for this one, newest first.

    A server's client chooses its sessions, so its dream may pass over what an earlier one left open.
    """
    query = select(dream_jobs.c.id).where(dream_jobs.c.store == dream.store, dream_jobs.c.key.is_not(None))
    with database.read() as connection:
        by_clients = set(connection.scalars(query))
    found = []
    for entry in _reported(database, dream.store):
        if entry.created < dream.created:
            found.append(load_dream(database, entry.id))
            if entry.id not in by_clients:
                break
    return found


def carried(database: Database, record: Record, dream: Dream) -> tuple[list[Proposal], list[Refused]]:
    """Return the model's proposals that earlier dreams left undecided, and those that no longer fit."""
    earlier = _predecessors(database, dream)
    if not earlier:
        return [], []
    waiting: list[tuple[Dream, Change]] = []
    for position, source in enumerate(earlier):
        waiting += [(source, change) for change in still_open(source, earlier[:position])]
    claims = {(target.path, target.claim.text): target for target in reversed(record.claims)}
    sessions = dream.inputs.sessions
    kept, dropped = [], []
    for source, change in waiting:
        if not change.proposal.by_model:
            continue
        targets = [claims.get((target.path, target.claim.text)) for target in change.proposal.targets]
        edits = change.edits if change.status is None else ()
        is_edited = any(
            source.inputs.notes.get(path) != dream.inputs.notes.get(path) for path in touched(edits)
        )
        evidence = tuple(
            cited for cited in change.evidence if cited.session in sessions or cited.is_of_checkout
        )
        if change.proposal.closes and evidence and not any(targets):
            # What it replaced has gone meanwhile, and it is as true as it was.
            kept.append(replace(change.proposal, action="add", targets=(), evidence=evidence))
        elif is_edited or not (all(targets[:1]) or change.proposal.closes):
            dropped.append(Refused(change.summary, _OUTDATED))
        elif change.evidence and not evidence:
            dropped.append(Refused(change.summary, _UNREAD))
        else:
            found = tuple(filter(None, targets))
            kept.append(replace(change.proposal, targets=found, evidence=evidence, edits=edits))
    for proposal in earlier[0].held:
        if _has_read(dream, proposal.evidence):
            kept.append(proposal)
        else:
            dropped.append(Refused(proposal.summary, _UNREAD))
    return kept, dropped


def unmark_left_behind(database: Database, dream: Dream) -> None:
    """Have a model read again the sessions behind the last dream's open changes, if this one skips them.

    A dream inherits open changes for its own sessions alone, so the others would be lost.
    """
    entries = _reported(database, dream.store)
    if not entries or entries[0].id == dream.id:
        return
    last = load_dream(database, entries[0].id)
    cited: list[Evidence] = []
    for change in last.changes:
        if change.decision == "open" and change.proposal.by_model:
            cited += change.evidence
    for proposal in last.held:
        cited += proposal.evidence
    if left := {evidence.session for evidence in cited} - dream.inputs.sessions.keys():
        with database.write() as connection:
            connection.execute(
                delete(bookmarks).where(bookmarks.c.store == dream.store, bookmarks.c.session.in_(left))
            )


def _reported(database: Database, store: str) -> list[JournalEntry]:
    """Return the store's dreams that are completed or partial, newest first."""
    return [entry for entry in list_dreams(database, store) if entry.status in ("completed", "partial")]
