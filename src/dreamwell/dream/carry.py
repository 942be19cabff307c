"""What one dream hands to the next: how far a model has read, and its changes that nobody has decided."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sqlalchemy import delete, select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.dreams import bookmarks
from dreamwell.dream.edits import touched
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.proposal import Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.report import Dream

_NOTE = "note:"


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


def carried(database: Database, record: Record, dream: Dream) -> Iterator[Proposal]:
    earlier = (
        each
        for each in list_dreams(database, dream.store)
        if each.created < dream.created and each.status in ("completed", "partial")
    )
    if (entry := next(earlier, None)) is None:
        return
    last = load_dream(database, entry.id)
    claims = {(target.path, target.claim.text): target for target in reversed(record.claims)}
    for change in (
        change for change in last.changes if change.decision == "open" and change.proposal.by_model
    ):
        old = change.proposal
        targets: list[Target | None] = [
            claims.get((target.path, target.claim.text)) for target in old.targets
        ]
        edits = change.edits if change.status is None else ()
        unchanged = all(
            last.inputs.notes.get(path) == dream.inputs.notes.get(path) for path in touched(edits)
        )
        evidence = tuple(each for each in change.evidence if each.session in dream.inputs.sessions)
        if unchanged and all(targets[:1]) and bool(evidence) == bool(change.evidence):
            yield replace(old, targets=tuple(filter(None, targets)), evidence=evidence, edits=edits)
    yield from (
        each for each in last.held if all(cited.session in dream.inputs.sessions for cited in each.evidence)
    )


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
