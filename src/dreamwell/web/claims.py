"""All that is known of each claim of a note: its status, evidence, track record and history."""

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

_Supported = tuple[str, tuple[Evidence, ...]]
"""The words of a change, and its evidence."""


@dataclass(frozen=True)
class Account:
    """What the margin says of one claim."""

    claim: Claim
    standing: str
    """`contradicted` if the record says so; else its own status; else `supported` or `no evidence`."""
    evidence: tuple[Evidence | Citation, ...]
    score: Score | None
    since: Version | None
    """The oldest version from which its words have stood unchanged."""


def accounts(
    database: Database, store: Store, note: Note, versions: list[Version], dream: Dream | None
) -> list[Account]:
    """Return an account of each claim of a note.

    `versions` are the note's, newest first, and `dream` is the last that gave verdicts.
    """
    scores = scores_of(database, store.id)
    verdicts = _verdicts(database, note.path, dream)
    accepted = _accepted_evidence(database, store, note.path)
    past = [(version, squeeze(version_text(database, store, version))) for version in versions]
    found = []
    for claim in note.claims:
        key = claim_key(claim)
        verdict = verdicts.get(key)
        brought = _evidence_for(claim, accepted)
        account = Account(
            claim=claim,
            standing=_standing(claim, verdict, was_accepted=bool(brought)),
            evidence=verdict.evidence if verdict else (brought or claim.evidence),
            score=scores.get(key),
            since=_unchanged_since(note, claim, past),
        )
        found.append(account)
    return found


def version_text(database: Database, store: Store, version: Version) -> str:
    """Return a version's text. That of a deletion, a redacted version or bytes that are no text is empty."""
    try:
        return Note(version.path, version_content(database, store, version.id) or b"").text
    except BadInput:
        return ""


def _verdicts(database: Database, path: str, dream: Dream | None) -> dict[str, Verdict]:
    """Return a dream's verdicts on a note by each claim's words, since its line may have moved."""
    if dream is None:
        return {}
    by_line = {verdict.line: verdict for verdict in dream.verdicts if verdict.path == path}
    if not by_line:
        return {}
    original = original_notes(database, dream, [path]).get(path)
    if original is None:
        return {}
    return {claim_key(claim): by_line[claim.start] for claim in original.claims if claim.start in by_line}


def _accepted_evidence(database: Database, store: Store, path: str) -> list[_Supported]:
    """Return the words and the evidence of each accepted change to a note, oldest first."""
    found = []
    for decided in decided_changes(database, store.id, "accepted"):
        change = decided.change
        words = squeeze(change.proposal.text)
        if change.path == path and words and change.evidence:
            found.append((words, change.evidence))
    return found


def _evidence_for(claim: Claim, accepted: list[_Supported]) -> tuple[Evidence, ...]:
    """Return the evidence of the latest accepted change whose words the claim still has."""
    text = squeeze(claim.text)
    for words, evidence in reversed(accepted):
        if words in text:
            return evidence
    return ()


def _standing(claim: Claim, verdict: Verdict | None, *, was_accepted: bool) -> str:
    if verdict and verdict.result == "contradicted" and claim.status not in ("disputed", "retired"):
        return "contradicted"
    if claim.status:
        return claim.status
    return "supported" if verdict or was_accepted else "no evidence"


def _unchanged_since(note: Note, claim: Claim, past: list[tuple[Version, str]]) -> Version | None:
    """Return the oldest version since which every one has had the claim's words. `past` is newest first."""
    written = squeeze("".join(note.lines[claim.text_start - 1 : claim.text_end]))
    oldest = None
    for version, text in past:
        if written not in text:
            break
        oldest = version
    return oldest
