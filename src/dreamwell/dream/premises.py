"""What a change rests on without editing it: the copy that a merge keeps, the note that a link leads to.

It is worked out from the change's targets and edits, so it holds for any dream that was ever stored.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from dreamwell.dream.edits import touched
from dreamwell.dream.proposal import STRUCTURAL, Edit, Proposal, Target
from dreamwell.notes.claims import Claim
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.search.tokens import terms


@dataclass(frozen=True)
class Premise:
    """A note that has to exist, and the claim in it that has to stand, if there is one."""

    path: str
    claim: Claim | None = None

    def is_touched_by(self, edits: Iterable[Edit]) -> bool:
        """Whether these edits could make it untrue."""
        own = [edit for edit in edits if edit.path == self.path]
        if self.claim is None:
            return any(not edit.text for edit in own)
        return any(edit.start <= self.claim.end + 1 and self.claim.start <= edit.end for edit in own)

    def holds(self, notes: Mapping[str, Note | None], edits: Iterable[Edit]) -> bool:
        """Whether it is true of `notes`, which are as `edits` leave them. A claim may have moved."""
        if self.claim is None:
            return notes.get(self.path) is not None
        homes = [self.path, *(edit.move_to for edit in edits if edit.move_to and edit.path == self.path)]
        for path in homes:
            note = notes.get(path)
            if note and any(_meaning(claim) == _meaning(self.claim) for claim in note.claims):
                return True
        return False


def premises_of(
    proposal: Proposal, edits: Sequence[Edit], notes: Mapping[str, Note], paths: Collection[str]
) -> list[Premise]:
    """Return what a change rests on.

    `paths` are all the notes that the dream read. `notes` has at least those that the change names.
    """
    if proposal.action not in STRUCTURAL:
        return []
    kept = list(proposal.targets)
    if proposal.action == "merge":
        kept += _kept_copies(proposal, edits, notes)
    premises = [Premise(target.path, target.claim) for target in kept if not _is_replaced(target, edits)]
    premises += [Premise(path) for path in sorted(_newly_linked(edits, notes, paths))]
    return list(dict.fromkeys(premises))


def linked_notes(text: str, from_path: str, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that the lines of `text` link to."""
    # Out of its list, an indented line would be taken for code.
    unindented = "\n".join(line.lstrip() for line in text.split("\n"))
    found = (resolve(link, from_path, paths) for link in find_links(unindented))
    return {path for path in found if path}


def _kept_copies(proposal: Proposal, edits: Sequence[Edit], notes: Mapping[str, Note]) -> list[Target]:
    """Return for each claim that a merge removes the most alike in the notes that it keeps.

    A merge of two whole notes names only one claim of the note that stays.
    """
    kept_paths = {target.path for target in proposal.targets}
    removed = [
        target for target in _claims_in(touched(edits) - kept_paths, notes) if _is_replaced(target, edits)
    ]
    if not removed:
        return []
    staying = [target for target in _claims_in(kept_paths, notes) if not _is_replaced(target, edits)]
    named = {target.claim.text for target in proposal.targets}
    copies = []
    for text in dict.fromkeys(target.claim.text for target in removed):
        if staying and text not in named:
            copies.append(_most_alike(text, staying))
    return copies


def _most_alike(text: str, targets: Sequence[Target]) -> Target:
    for target in targets:
        if target.claim.text == text:
            return target
    words = set(terms(text))
    return max(targets, key=lambda target: len(words.intersection(terms(target.claim.text))))


def _newly_linked(edits: Sequence[Edit], notes: Mapping[str, Note], paths: Collection[str]) -> set[str]:
    linked: set[str] = set()
    for edit in edits:
        lines = notes[edit.path].lines if edit.path in notes else ()
        before = "".join(lines[edit.start - 1 : edit.end])
        linked |= linked_notes(edit.text, edit.path, paths) - linked_notes(before, edit.path, paths)
    return linked - touched(edits)


def _claims_in(paths: Iterable[str], notes: Mapping[str, Note]) -> list[Target]:
    targets = []
    for path in sorted(paths):
        if path in notes:
            targets += [Target(path, claim) for claim in notes[path].claims]
    return targets


def _is_replaced(target: Target, edits: Iterable[Edit]) -> bool:
    claim = target.claim
    return any(
        edit.path == target.path and edit.start <= claim.text_end and claim.text_start <= edit.end
        for edit in edits
    )


def _meaning(claim: Claim) -> tuple[str, str, bool]:
    return claim.text, claim.condition, claim.status in ("disputed", "retired")
