"""The gate's checks on a merge, a move or a link, which need no quote because they say nothing new."""

from collections import defaultdict
from collections.abc import Iterator

from dreamwell.dream.edits import apply_edits, clash
from dreamwell.dream.proposal import Edit, Proposal
from dreamwell.dream.prose.literals import literals, missing, without_link_targets
from dreamwell.dream.prose.places import subject_above
from dreamwell.dream.record import Record
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Claim
from dreamwell.notes.note import Note
from dreamwell.search.tokens import terms
from dreamwell.text import squeeze

_KEPT = 0.6
"""The share of a claim's words that must outlive a merge, and of the merged words that must be old."""


def structure_faults(record: Record, proposal: Proposal) -> Iterator[str]:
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
    text = squeeze("\n".join(f"{note.path}\n{note.text}" for note in kept))
    replaced = [edit for edit in proposal.edits if edit.start <= edit.end and not edit.move_to]
    words: set[str] | None = None
    copies: dict[str, list[tuple[Note, Claim]]] = defaultdict(list)
    for note in kept if proposal.action == "merge" else ():
        for claim in note.claims:
            copies[claim.text].append((note, claim))
    for note in before:
        own = {line for edit in replaced if edit.path == note.path for line in _lines(edit, note)}
        for claim in note.claims if own else ():
            if own.isdisjoint(range(claim.start, claim.end + 1)):
                continue
            if squeeze(claim.condition) not in text:
                yield f"it drops the condition “{claim.condition}”"
            if squeeze(claim.text) in text:
                if claim.text in copies and _changes_subject(note, claim, copies[claim.text]):
                    yield f"“{claim.text[:60]}” would be kept only where it is about something else"
                continue
            # A mended link may spell its old target in its text as well.
            wanted = {each for each in literals(claim.text) if not each.endswith(".md")}
            if lost := missing(wanted, [text]):
                yield f"it loses `{lost[0]}`"
            words = _terms(kept) if words is None else words
            said = set(terms(without_link_targets(claim.text)))
            if proposal.action != "link" and len(said & words) < _KEPT * len(said):
                yield f"it loses “{claim.text[:60]}”"


def _changes_subject(note: Note, claim: Claim, copies: list[tuple[Note, Claim]]) -> bool:
    """Whether the claim is about one named thing, and each copy that stays is about another."""
    if not (subject := subject_above(note, claim)):
        return False
    about = note.front_matter.get("description")
    return all(
        (other := subject_above(each, copy))
        and not (other <= subject or subject <= other)
        and not (about and each.path != note.path and about == each.front_matter.get("description"))
        for each, copy in copies
    )


def _lines(edit: Edit, note: Note) -> range:
    return range(edit.start, min(edit.end, len(note.lines)) + 1)


def _terms(notes: list[Note]) -> set[str]:
    return {term for note in notes for term in terms(f"{note.path}\n{note.text}")}
