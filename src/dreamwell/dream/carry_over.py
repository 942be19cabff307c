"""What one dream hands to the next: how far a model has read, and its changes that nobody has decided."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import delete, select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.dreams import bookmarks
from dreamwell.dream.edits import touched
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Dream, Refused

_NOTE = "note:"
_OUTDATED = "left open by the last dream, for a note that has changed since"
_UNREAD = "left open by the last dream, on sessions that this one did not read"


def bookmarks_of(database: Database, store: str, focus: str) -> dict[str, int]:
    """Reading for another purpose is reading anew, so each focus has its own."""
    query = select(bookmarks.c.session, bookmarks.c.events).where(
        bookmarks.c.store == store, bookmarks.c.focus == _key(focus)
    )
    with database.read() as connection:
        return {row.session: row.events for row in connection.execute(query)}


def note_mark(hash: str) -> str:
    """A version of a note is bookmarked like a session."""
    return _NOTE + hash


def set_bookmarks(database: Database, store: str, focus: str, counts: Mapping[str, int]) -> None:
    if counts:
        with database.write() as connection:
            rows = upsert(connection, bookmarks)
            rows = rows.on_conflict_do_update(
                index_elements=["store", "focus", "session"], set_={"events": rows.excluded.events}
            )
            connection.execute(
                rows,
                [
                    {"store": store, "focus": _key(focus), "session": id, "events": n}
                    for id, n in counts.items()
                ],
            )


def _key(focus: str) -> str:
    return content_hash(focus.encode()) if focus else ""


def carried(database: Database, record: Record, dream: Dream) -> tuple[list[Proposal], list[Refused]]:
    """Return the model's proposals that the last dream left undecided, and those that no longer fit."""
    earlier = (
        entry
        for entry in list_dreams(database, dream.store)
        if entry.created < dream.created and entry.status in ("completed", "partial")
    )
    if (entry := next(earlier, None)) is None:
        return [], []
    last = load_dream(database, entry.id)
    claims = {(target.path, target.claim.text): target for target in reversed(record.claims)}
    sessions = dream.inputs.sessions
    kept, dropped = [], []
    for change in last.changes:
        if change.decision != "open" or not change.proposal.by_model:
            continue
        targets = [claims.get((target.path, target.claim.text)) for target in change.proposal.targets]
        edits = change.edits if change.status is None else ()
        is_edited = any(
            last.inputs.notes.get(path) != dream.inputs.notes.get(path) for path in touched(edits)
        )
        evidence = tuple(cited for cited in change.evidence if cited.session in sessions)
        if is_edited or not all(targets[:1]):
            dropped.append(Refused(change.summary, _OUTDATED))
        elif change.evidence and not evidence:
            dropped.append(Refused(change.summary, _UNREAD))
        else:
            found = tuple(filter(None, targets))
            kept.append(replace(change.proposal, targets=found, evidence=evidence, edits=edits))
    for proposal in last.held:
        if all(cited.session in sessions for cited in proposal.evidence):
            kept.append(proposal)
        else:
            dropped.append(Refused(proposal.summary, _UNREAD))
    return kept, dropped


def unmark_left_behind(database: Database, dream: Dream) -> None:
    """A dream inherits open changes for its own sessions alone, so the others' must be read again."""
    last = next(
        (each for each in list_dreams(database, dream.store) if each.status in ("completed", "partial")), None
    )
    if last is None or last.id == dream.id:
        return
    earlier = load_dream(database, last.id)
    cited = [each.evidence for each in earlier.changes if each.decision == "open" and each.proposal.by_model]
    cited += [each.evidence for each in earlier.held]
    if left := {one.session for evidence in cited for one in evidence} - dream.inputs.sessions.keys():
        with database.write() as connection:
            connection.execute(
                delete(bookmarks).where(bookmarks.c.store == dream.store, bookmarks.c.session.in_(left))
            )
