"""From what the gate passed to a numbered list of changes, any choice of which can be accepted."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dreamwell.dream.edits import apply_edits, clash
from dreamwell.dream.gate import STRUCTURAL, Passed, check
from dreamwell.dream.proposal import Edit, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change, Refused
from dreamwell.dream.writing.layout import Layout
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Status
from dreamwell.redaction import redact
from dreamwell.text import squeeze

# A wrong note misleads, and a line that never loads is lost; both cost more than a note that is missing.
_ORDER = ("correct", "dispute", "move", "add", "retire", "merge", "link", "confirm")
_STATUSES: dict[str, Status] = {"dispute": "disputed", "confirm": "confirmed", "retire": "retired"}
_STATED_WEIGHT = 3
"""A person's own word is worth as much as this many sessions of trial and error."""


class ChangeList:
    def __init__(self, record: Record, decided: Iterable[Change], max_new_notes: int) -> None:
        self.refused: list[Refused] = []
        self.held: list[Proposal] = []
        self.rejected_before = 0
        self._record = record
        self._layout = Layout(record)
        self._room = max_new_notes
        self._changes: dict[str, Change] = {}
        self._replacing: dict[str, list[Edit]] = defaultdict(list)
        self._rejected: dict[str, set[str]] = defaultdict(set)
        self._settled: set[str] = set()
        self._revised: set[Target] = set()
        for change in decided:
            keys = (change.key, *change.proposal.replaces)
            is_new_note = change.action == "add" and not change.proposal.role
            if change.decision == "accepted" and is_new_note and _is_written(record, change.proposal.text):
                self._settled.update(keys)
            elif change.decision == "rejected" or is_new_note:
                # Deleting a note by hand is rejecting it.
                for key in keys:
                    self._rejected[key].update(change.support)

    @property
    def changes(self) -> tuple[Change, ...]:
        ranked = sorted(self._changes.values(), key=lambda change: _rank(change.proposal, change.sessions))
        return tuple(replace(change, number=number) for number, change in enumerate(ranked, 1))

    @property
    def edits(self) -> list[Edit]:
        return [edit for change in self.changes for edit in change.edits]

    def offer(self, proposals: Sequence[Proposal], *, ranked: bool = False) -> None:
        """Put proposals through the gate. The more valuable has the room, and lines that two want."""
        decisions = check(self._record, proposals)
        self.refused += [decision for decision in decisions if isinstance(decision, Refused)]
        passed = [decision for decision in decisions if isinstance(decision, Passed)]
        if not ranked:
            passed.sort(key=lambda each: _rank(each.proposal, len(each.support)))
        for each in passed:
            try:
                self._take(each)
            except BadInput as error:
                self.refused.append(Refused(each.proposal.summary, str(error)))

    def _take(self, passed: Passed) -> None:
        proposal = passed.proposal
        key = key_of(proposal)
        is_new_note = proposal.action == "add" and not proposal.role
        if key in self._settled or (
            proposal.by_model and proposal.action == "add" and _is_written(self._record, proposal.text)
        ):
            return
        if key in self._rejected and passed.support <= self._rejected[key]:
            self.rejected_before += 1
            return
        if is_new_note and self._room <= 0:
            self.held.append(proposal)
            self._settled.update((key, *proposal.replaces))
            return
        if proposal.action not in STRUCTURAL and proposal.targets and proposal.targets[0] in self._revised:
            return
        edits = self._layout.edits(passed)
        if any(clash(edit, other) for edit in edits for other in self._replacing[edit.path]):
            raise BadInput("another change edits the same lines; the next dream will look again")
        notes = self._record.notes
        if all(note == notes.get(path) for path, note in apply_edits(notes, edits).items()):
            return
        self._room -= is_new_note
        self._revised.update(
            proposal.targets if proposal.action not in STRUCTURAL and not proposal.narrows else ()
        )
        self._settled.update((key, *proposal.replaces))
        for edit in edits:
            self._replacing[edit.path].append(edit)
        self._changes[key] = _change(self._record, passed, edits, key)


def _rank(proposal: Proposal, sessions: int) -> tuple[int, bool, int]:
    stated = any(evidence.origin == "user" for evidence in proposal.evidence)
    return (
        _ORDER.index(proposal.action),
        bool(proposal.role) or proposal.status != "confirmed",
        -sessions * (_STATED_WEIGHT if stated else 1),
    )


def _is_written(record: Record, text: str) -> bool:
    text = squeeze(text)
    return any(text in note for note in record.written)


def key_of(proposal: Proposal) -> str:
    """Leaves out what a later dream may word or count differently."""
    if proposal.targets:
        subject = [f"{target.path}\0{squeeze(target.claim.text)}" for target in proposal.targets[:1]]
    elif proposal.trigger:
        subject = [proposal.trigger.tool, *(proposal.trigger.features or proposal.trigger.errors[:1])]
    else:
        subject = [squeeze(proposal.text).casefold()]
    subject += [f"{edit.path}\0{edit.text}" for edit in proposal.edits]
    return hashlib.sha256("\0".join([proposal.action, *subject]).encode()).hexdigest()


def _change(record: Record, passed: Passed, edits: tuple[Edit, ...], key: str) -> Change:
    proposal = passed.proposal
    target = proposal.targets[0] if proposal.targets and proposal.action not in STRUCTURAL else None
    path = target.path if target else next((edit for edit in edits if edit.move_to), edits[0]).path
    lines = record.notes[path].lines if path in record.notes else ()
    own = sorted((edit for edit in edits if edit.path == path), key=lambda edit: edit.start)
    before = "".join(line for edit in own for line in lines[edit.start - 1 : edit.end])
    after = "".join(edit.text for edit in own)
    if target and not before:
        # The remark stands beside the claim, and means nothing without it.
        before = "".join(lines[target.claim.start - 1 : target.claim.end])
        after = after + before if own[0].start <= target.claim.start else before + after
    first = own[-1 if proposal.action == "add" else 0]
    return Change(
        number=0,
        action=proposal.action,
        path=path,
        line=target.claim.start if target else min(first.start, len(lines) + 1),
        summary=redact(proposal.summary, record.secret_patterns),
        before=redact(before, record.secret_patterns),
        after=redact(after, record.secret_patterns),
        status=None if proposal.action in STRUCTURAL else _STATUSES.get(proposal.action, proposal.status),
        sessions=len(passed.support),
        evidence=proposal.evidence,
        edits=edits,
        proposal=replace(proposal, evidence=(), edits=()),
        key=key,
        support=tuple(sorted(passed.support)),
    )
