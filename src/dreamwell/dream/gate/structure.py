"""The gate's checks on a merge, a move or a link, which need no quote because they say nothing new."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from dreamwell.dream.edits import apply_edits, clash
from dreamwell.dream.proposal import Edit, Proposal
from dreamwell.dream.prose.history import headings_above
from dreamwell.dream.prose.literals import literals, missing, without_link_targets
from dreamwell.dream.record import Record
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Claim
from dreamwell.notes.note import Note
from dreamwell.search.tokens import terms
from dreamwell.text import squeeze

_KEPT = 0.6
"""The share of a claim's words that must outlive a merge, and of the merged words that must be old."""


def structure_faults(record: Record, proposal: Proposal) -> Iterator[str]:
    """Yield a fault for each way in which the edits lose or invent something, or cannot be applied."""
    edits = proposal.edits
    ordered = sorted(edits, key=lambda edit: (edit.path, edit.start))
    if not edits:
        yield "it changes nothing"
    if any(map(clash, ordered, ordered[1:])):
        yield "its edits overlap"
    try:
        after = apply_edits(record.notes, edits)
    except BadInput as error:
        yield str(error)
        return
    before = [record.notes[path] for path in after if path in record.notes]
    if any(note.is_instruction_file for note in before) and proposal.action != "link":
        yield "an instruction file keeps its structure"
    # A duplicate lives on in a note that the proposal names and does not edit.
    beside = [record.notes[path] for path in {target.path for target in proposal.targets} - set(after)]
    kept = [note for note in after.values() if note] + beside
    yield from _losses(proposal, before, kept)
    added = "\n".join(edit.text + edit.lead_in for edit in edits)
    invented = missing(literals(added), [note.text for note in before + beside] + list(after))
    if invented and (invented := missing(invented, record.written)):
        yield f"it adds what the notes do not hold: `{invented[0]}`"
    if proposal.action == "merge":
        words = set(terms(added))
        if len(words & _terms(before + beside)) < _KEPT * len(words):
            yield "a merge keeps to the words of the claims that it merges"


def _losses(proposal: Proposal, before: list[Note], kept: list[Note]) -> Iterator[str]:
    """Yield a fault for each condition, literal or claim of the replaced lines that no kept note holds."""
    # A link to a merged note may have that note's file name for its text.
    names = " ".join(note.path for note in before)
    text = squeeze("\n".join([*(f"{note.path}\n{note.text}" for note in kept), names]))
    kept_terms = cache(lambda: set(terms(text)))
    copies: dict[str, list[tuple[Note, Claim]]] = defaultdict(list)
    if proposal.action == "merge":
        for note in kept:
            for claim in note.claims:
                copies[claim.text].append((note, claim))
    for note, claim in _replaced_claims(proposal, before):
        if squeeze(claim.condition) not in text:
            yield f"it drops the condition “{claim.condition}”"
        if squeeze(claim.text) in text:
            if claim.text in copies and _changes_subject(note, claim, copies[claim.text]):
                yield f"“{claim.text[:60]}” would be kept only under other headings, about something else"
            continue
        # A mended link may spell its old target in its text as well.
        wanted = {literal for literal in literals(claim.text) if not literal.endswith(".md")}
        if lost := missing(wanted, [text]):
            yield f"it loses `{lost[0]}`"
        said = set(terms(without_link_targets(claim.text)))
        if proposal.action != "link" and len(said & kept_terms()) < _KEPT * len(said):
            yield f"it loses “{claim.text[:60]}”"


def _replaced_claims(proposal: Proposal, notes: list[Note]) -> Iterator[tuple[Note, Claim]]:
    """Yield each claim with a line that the proposal replaces or deletes. What it moves is left out."""
    replaced: dict[str, list[Edit]] = defaultdict(list)
    for edit in proposal.edits:
        if edit.start <= edit.end and not edit.move_to:
            replaced[edit.path].append(edit)
    for note in notes:
        lines: set[int] = set()
        for edit in replaced[note.path]:
            lines.update(range(edit.start, min(edit.end, len(note.lines)) + 1))
        if not lines:
            continue
        for claim in note.claims:
            if not lines.isdisjoint(range(claim.start, claim.end + 1)):
                yield note, claim


def _changes_subject(note: Note, claim: Claim, copies: list[tuple[Note, Claim]]) -> bool:
    """Return whether every copy that stays is under other headings than the claim."""
    headings = headings_above(note, claim)
    return all(headings_above(holder, copy) != headings for holder, copy in copies)


def _terms(notes: list[Note]) -> set[str]:
    words = set()
    for note in notes:
        words.update(terms(f"{note.path}\n{note.text}"))
    return words
