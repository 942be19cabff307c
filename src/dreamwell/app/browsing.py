"""Looking through what a store's latest dream read and proposed, which the search index leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Change, Dream
from dreamwell.notes.catalog import Store
from dreamwell.notes.note import Note
from dreamwell.notes.store import scan
from dreamwell.redaction import redact
from dreamwell.search.hits import Hit
from dreamwell.search.tokens import terms
from dreamwell.settings import load_settings

_DREAMS_LOOKED_AT = 20


@dataclass(frozen=True)
class ChangeHit:
    store: Store
    dream_id: str
    change: Change


def last_finished_dream(database: Database, store: Store) -> Dream | None:
    """Return the latest dream over a store that gave a report, in full or in part."""
    for entry in list_dreams(database, store.id, _DREAMS_LOOKED_AT):
        if entry.status in ("completed", "partial"):
            return load_dream(database, entry.id)
    return None


def instruction_files_of(dream: Dream | None) -> list[Path]:
    """Return the files outside its store that a dream was given."""
    if dream is None:
        return []
    return [Path(path) for path in dream.inputs.notes if Path(path).is_absolute()]


def search_instruction_files(database: Database, stores: Sequence[Store], query: str) -> list[Hit]:
    """Return the claims that hold every word of the query, in the files that each store's last dream read."""
    wanted = set(terms(query))
    if not wanted:
        return []
    patterns = load_settings(database.home).redact
    hits = []
    for store in stores:
        for note in _instruction_notes(database, store):
            for claim in note.claims:
                text = redact(claim.text, patterns)
                if wanted <= set(terms(text)):
                    hit = Hit(
                        kind="notes",
                        store=store.id,
                        source=note.path,
                        line=claim.start,
                        text=text,
                        score=0,
                        status=claim.status,
                    )
                    hits.append(hit)
    return hits


def search_changes(database: Database, stores: Sequence[Store], query: str) -> list[ChangeHit]:
    """Return the changes of each store's latest dream that hold every word of the query."""
    wanted = set(terms(query))
    if not wanted:
        return []
    hits = []
    for store in stores:
        latest = list_dreams(database, store.id, 1)
        if not latest or not latest[0].changes:
            continue
        dream = load_dream(database, latest[0].id)
        for change in dream.changes:
            if wanted <= set(terms(f"{change.summary}\n{change.before}\n{change.after}")):
                hits.append(ChangeHit(store=store, dream_id=dream.id, change=change))
    return hits


def _instruction_notes(database: Database, store: Store) -> list[Note]:
    files = instruction_files_of(last_finished_dream(database, store))
    if not files:
        return []
    return [note for note in scan(database, store, files).notes.values() if note.is_instruction_file]
