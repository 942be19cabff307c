"""What a found claim says, for a person to read. A hit's own text is the note's, with all its labels."""

from collections.abc import Sequence

from dreamwell.database.connection import Database
from dreamwell.notes.catalog import get_store
from dreamwell.notes.store import read
from dreamwell.search.claim_fields import claim_entries
from dreamwell.search.hits import Fact, Hit, excerpt
from dreamwell.search.tokens import Vocabulary, terms
from dreamwell.settings import load_settings


def words_of(database: Database, hits: Sequence[Hit], query: str) -> list[str]:
    """Return each hit's text: for a labelled claim, only its words and what limits them."""
    notes = {(hit.store, hit.source) for hit in hits if hit.kind == "notes"}
    facts = {note: _labelled_facts(database, *note) for note in notes}
    weights = dict.fromkeys(terms(query), 1.0)
    texts = []
    for hit in hits:
        pieces = facts.get((hit.store, hit.source), {}).get(hit.line)
        if not pieces:
            texts.append(hit.text)
            continue
        fact = pieces[0]
        words = excerpt(" ".join(piece.words for piece in pieces), weights)[1]
        if fact.condition:
            words += f" (Condition: {fact.condition})"
        if fact.counterexample:
            words += f" (Counterexample: {fact.counterexample})"
        texts.append(" … ".join([*(lead_in.text for lead_in in fact.lead_ins), words]))
    return texts


def _labelled_facts(database: Database, store_id: str, path: str) -> dict[int, list[Fact]]:
    """Return, by line, the pieces of a note's labelled claims as the index has them: without secrets."""
    note = read(database, get_store(database, store_id), path)
    if note is None:
        return {}
    labelled = {claim.start for claim in note.claims if claim.fields}
    facts: dict[int, list[Fact]] = {}
    for item, _ in claim_entries(note, load_settings(database.home).redact, Vocabulary()):
        if item.line in labelled and item.fact and item.fact.words:
            facts.setdefault(item.line, []).append(item.fact)
    return facts
