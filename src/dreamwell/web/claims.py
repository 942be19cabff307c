"""All that is known of each claim of a note: its status, evidence, track record and history."""

from collections.abc import Iterator
from dataclasses import dataclass

from dreamwell.database.connection import Database
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import decided_changes
from dreamwell.dream.proposal import Evidence, Verdict
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Citation, Claim
from dreamwell.notes.history import Version, version_content
from dreamwell.notes.note import Note
from dreamwell.recall.scores import Score, claim_key, scores_of
from dreamwell.text import squeeze


@dataclass(frozen=True)
class Account:
    claim: Claim
    standing: str
    """`contradicted` if the record says so; else its own status; else `supported` or `no evidence`."""
    evidence: tuple[Evidence | Citation, ...]
    score: Score | None
    since: Version | None
    """The oldest version from which its words have stood unchanged."""


def accounts(
    database: Database, store: Store, note: Note, versions: list[Version], dream: Dream | None
) -> Iterator[Account]:
    """`versions` are the note's, newest first, and `dream` is the last that gave verdicts."""
    scores, verdicts = scores_of(database, store.id), _verdicts(database, note.path, dream)
    accepted = [
        (squeeze(change.proposal.text), change.evidence)
        for each in decided_changes(database, store.id, "accepted")
        if (change := each.change).path == note.path and change.proposal.text.strip() and change.evidence
    ]
    texts = [squeeze(version_text(database, store, version)) for version in versions]
    for claim in note.claims:
        key, words = claim_key(claim), squeeze(claim.text)
        verdict = verdicts.get(key)
        brought = next((evidence for text, evidence in reversed(accepted) if text in words), ())
        evidence = verdict.evidence if verdict else brought or claim.evidence
        standing: str = claim.status or ("supported" if verdict or brought else "no evidence")
        if verdict and verdict.result == "contradicted" and standing not in ("disputed", "retired"):
            standing = "contradicted"
        written = squeeze("".join(note.lines[claim.text_start - 1 : claim.text_end]))
        stood = next((age for age, text in enumerate(texts) if written not in text), len(texts))
        yield Account(claim, standing, evidence, scores.get(key), versions[stood - 1] if stood else None)


def version_text(database: Database, store: Store, version: Version) -> str:
    """Empty for a deletion, a redacted version and bytes that are not text."""
    try:
        return Note(version.path, version_content(database, store, version.id) or b"").text
    except BadInput:
        return ""


def _verdicts(database: Database, path: str, dream: Dream | None) -> dict[str, Verdict]:
    """By each claim's words, since its line may have moved after the dream."""
    found = {each.line: each for each in dream.verdicts if each.path == path} if dream else {}
    original = original_notes(database, dream, [path]).get(path) if dream and found else None
    claims = original.claims if original else ()
    return {claim_key(claim): found[claim.start] for claim in claims if claim.start in found}
