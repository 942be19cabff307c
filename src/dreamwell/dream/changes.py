"""From what the gate passed to a numbered list of changes, any choice of which can be accepted."""

import hashlib
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from dreamwell.dream.edits import apply_edits, clash, touched
from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.premises import Premise, premises_of
from dreamwell.dream.proposal import STRUCTURAL, Edit, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change, Refused
from dreamwell.dream.writing.layout import DIRECTIONS, Layout
from dreamwell.dream.writing.revision import can_only_be_reported
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Claim, Status
from dreamwell.notes.note import Note
from dreamwell.redaction import redact
from dreamwell.text import squeeze

# A wrong note misleads, and a line that never loads is lost; both cost more than a note that is missing.
_ORDER = ("correct", "dispute", "move", "add", "cue", "retire", "merge", "link", "confirm")
_STATUSES: dict[str, Status] = {"dispute": "disputed", "confirm": "confirmed", "retire": "retired"}
_STATED_WEIGHT = 3
"""A person's own word is worth as much as this many sessions of trial and error."""
_SENTENCE_START = re.compile(r"(?:^|[.!?] |[。！？] ?|\) [—–-] )$")
_SENTENCE_END = re.compile(r"$|[.!?](?: |$)|[。！？]")

RULE_NOTES = 12
"""How many new notes rules offer in one dream, unless the user sets a limit."""
WRITTEN = "already in the notes"
COVERED = "covered by another change"
_REJECTED = "rejected or deleted before, with no new evidence since"
_UNDERMINED = "in conflict with another change, until the next dream"


class ChangeList:
    """Every proposal that is offered ends in `changes`, `reported`, `refused`, `held` or `left_out`."""

    def __init__(self, record: Record, decided: Iterable[Change], max_new_notes: int | None) -> None:
        self.refused: list[Refused] = []
        self.held: list[Proposal] = []
        self.left_out: list[Refused] = []
        self._reported: dict[Target, Proposal] = {}
        self._record = record
        self._notes: dict[str, Note | None] = dict(record.notes)
        self._layout = Layout(record)
        self._limits_model = max_new_notes is not None
        self._room = RULE_NOTES if max_new_notes is None else max_new_notes
        self._model_order: dict[str, int] = {}
        self._changes: dict[str, Change] = {}
        self._edits_by_path: dict[str, list[Edit]] = defaultdict(list)
        self._rejected: dict[str, set[str]] = defaultdict(set)
        self._settled: dict[str, str] = {}
        """For a key that needs no other change, the reason."""
        self._premises: dict[str, list[Premise]] = defaultdict(list)
        self._revised: set[Target] = set()
        for change in decided:
            keys = (change.key, *change.proposal.replaces)
            is_new_note = change.is_lesson or change.proposal.closes
            if change.decision == "accepted" and is_new_note and _is_still_there(record, change.proposal):
                self._settled.update(dict.fromkeys(keys, WRITTEN))
            elif change.decision == "rejected" or change.is_lesson:
                # Deleting a note by hand is rejecting it.
                for key in keys:
                    self._rejected[key].update(change.support)

    @property
    def changes(self) -> tuple[Change, ...]:
        """Those taken so far, numbered, the most valuable first. A model's keep the order that it gave."""
        ranked = sorted(self._changes.values(), key=lambda change: _rank(change.proposal, change.sessions))
        ranked.sort(key=lambda change: self._model_order.get(change.key, len(self._model_order)))
        return tuple(replace(change, number=number) for number, change in enumerate(ranked, 1))

    @property
    def edits(self) -> list[Edit]:
        """Those of all the changes taken so far."""
        return list(chain.from_iterable(change.edits for change in self.changes))

    @property
    def reported(self) -> dict[Target, Proposal]:
        """The wrong lines of instruction files that no change mends, each with what was found of it."""
        mended: set[Target] = set()
        for change in self._changes.values():
            if change.action in ("correct", "retire"):
                mended.update(change.proposal.targets)
        return {target: found for target, found in self._reported.items() if target not in mended}

    def offer(self, proposals: Sequence[Proposal], *, ranked: bool = False) -> None:
        """Put proposals through the gate, and make changes of those that pass.

        The more valuable comes first, both for room and for lines that two of them want to edit. With
        `ranked`, they are in that order already.
        """
        decisions = check(self._record, proposals)
        self.refused += [decision for decision in decisions if isinstance(decision, Refused)]
        passed = self._set_reported_aside([offer for offer in decisions if isinstance(offer, Passed)])
        if ranked:
            for offer in passed:
                self._model_order.setdefault(key_of(offer.proposal), len(self._model_order))
        else:
            passed.sort(key=lambda offer: _rank(offer.proposal, len(offer.support)))
        # The revision of a note mends its line in the index, so it comes before one of that line alone.
        passed.sort(key=lambda offer: self._revises_index_alone(offer.proposal))
        for offer in passed:
            try:
                if reason := self._take(offer):
                    self.leave_out(offer.proposal, reason)
            except BadInput as error:
                self.refused.append(Refused(offer.proposal.summary, str(error)))

    def leave_out(self, proposal: Proposal, reason: str) -> None:
        """Note that a proposal with no fault becomes no change."""
        summary = redact(proposal.summary, self._record.secret_patterns)
        self.left_out.append(Refused(summary, reason))

    def _set_reported_aside(self, passed: Sequence[Passed]) -> list[Passed]:
        """Note the claims that can only be reported, and return the proposals for what remains."""
        remaining = []
        for offer in passed:
            proposal, editable = offer.proposal, []
            for target in proposal.targets:
                if can_only_be_reported(self._record, offer, target):
                    self._reported.setdefault(target, proposal)
                else:
                    editable.append(target)
            if editable or not proposal.targets:
                remaining.append(replace(offer, proposal=replace(proposal, targets=tuple(editable))))
        return remaining

    def _take(self, passed: Passed) -> str | None:
        """Make a change of a proposal, or hold it until there is room. Otherwise return why not."""
        record, proposal = self._record, passed.proposal
        key = key_of(proposal)
        if reason := self._why_needless(passed, key):
            return reason
        keys = (key, *proposal.replaces)
        is_new_note = proposal.action == "add" and not proposal.role
        needs_room = is_new_note and (self._limits_model or not proposal.by_model)
        if needs_room and self._room <= 0:
            self.held.append(proposal)
            self._settled.update(dict.fromkeys(keys, "covered by a lead"))
            return None

        edits = self._layout.edits(passed)
        for edit in edits:
            if any(clash(edit, other) for other in self._edits_by_path[edit.path]):
                raise BadInput("another change edits the same lines; the next dream will look again")
        if all(note == record.notes.get(path) for path, note in apply_edits(record.notes, edits).items()):
            return WRITTEN
        premises = premises_of(proposal, edits, record.notes, record.notes)
        if not self._all_hold(premises, edits):
            return _UNDERMINED

        if needs_room:
            self._room -= 1
        if proposal.action not in STRUCTURAL and not proposal.narrows:
            self._revised.update(proposal.targets, self._index_claims(edits))
        self._settled.update(dict.fromkeys(keys, COVERED))
        for edit in edits:
            self._edits_by_path[edit.path].append(edit)
        for premise in premises:
            self._premises[premise.path].append(premise)
        self._changes[key] = make_change(record, passed, edits)
        return None

    def _why_needless(self, passed: Passed, key: str) -> str | None:
        proposal = passed.proposal
        if key in self._settled:
            return self._settled[key]
        if proposal.by_model and proposal.action == "add" and _is_written(self._record, proposal):
            return WRITTEN
        if key in self._rejected and passed.support <= self._rejected[key]:
            return _REJECTED
        if proposal.action not in STRUCTURAL and proposal.targets and proposal.targets[0] in self._revised:
            return COVERED
        return None

    def _all_hold(self, premises: Sequence[Premise], edits: Sequence[Edit]) -> bool:
        """Whether a new change, and those taken so far, would all still have what they rest on."""
        earlier = self._edits_by_path
        at_stake = [premise for premise in premises if premise.is_touched_by(earlier[premise.path])]
        for path in touched(edits):
            at_stake += [premise for premise in self._premises[path] if premise.is_touched_by(edits)]
        paths = {premise.path for premise in at_stake}
        together = []
        for path in sorted(paths):
            together += earlier[path]
        together += [edit for edit in edits if edit.path in paths]
        after = ChainMap(apply_edits(self._record.notes, together), self._notes)
        return all(premise.holds(after, together) for premise in at_stake)

    def _revises_index_alone(self, proposal: Proposal) -> bool:
        paths = {target.path for target in proposal.targets}
        return proposal.action not in STRUCTURAL and paths == {self._record.index}

    def _index_claims(self, edits: Sequence[Edit]) -> list[Target]:
        """Return the claims of the index whose first line these edits replace."""
        index = self._record.notes.get(self._record.index)
        if index is None:
            return []
        starts = {edit.start for edit in edits if edit.path == index.path and edit.start <= edit.end}
        return [Target(index.path, claim) for claim in index.claims if claim.start in starts]


def _rank(proposal: Proposal, sessions: int) -> tuple[int, bool, int]:
    """Return a key that sorts the more valuable proposal first."""
    stated = any(evidence.origin == "user" for evidence in proposal.evidence)
    return (
        _ORDER.index(proposal.action),
        bool(proposal.role) or proposal.status != "confirmed",
        -sessions * (_STATED_WEIGHT if stated else 1),
    )


def _is_written(record: Record, proposal: Proposal) -> bool:
    """Whether a claim says this in whole sentences, and under the same condition."""
    if proposal.is_skill:
        return _has_steps(record, proposal)
    if proposal.role:
        # Its line has a label before the words and a citation after them.
        index = record.notes.get(record.index)
        lines = [f"{name}{squeeze(proposal.text)} (" for name in DIRECTIONS[proposal.role]]
        return index is not None and any(line in index.text for line in lines)
    for claim, rest in _sentences_opening_with(record, proposal.text):
        is_same = _SENTENCE_END.match(rest) and squeeze(claim.condition) in ("", squeeze(proposal.condition))
        if is_same and not holds_anew(proposal, claim):
            return True
    return False


def holds_anew(proposal: Proposal, claim: Claim) -> bool:
    """Whether a proposal in a claim's words is about a later time than the claim, which has an end."""
    is_later = proposal.since >= claim.until and proposal.since != claim.since
    return bool(claim.until) and (is_later or proposal.until > claim.until)


def _is_still_there(record: Record, proposal: Proposal) -> bool:
    """Whether an accepted note is still in the store. Its owner may have added to it."""
    if proposal.is_skill:
        return _has_steps(record, proposal)
    return any(_sentences_opening_with(record, proposal.text))


def _has_steps(record: Record, proposal: Proposal) -> bool:
    return any(f"\n{proposal.text}\n" in note.replace("\r\n", "\n") for note in record.written)


def _sentences_opening_with(record: Record, text: str) -> Iterator[tuple[Claim, str]]:
    """Yield each claim in which a sentence starts with `text`, and the rest of that claim."""
    wanted = squeeze(text).rstrip(".。")
    if not wanted:
        return
    longest = max(wanted.split(), key=len)
    for target in record.claims_ever:
        if longest not in target.claim.text:
            continue
        before, found, rest = squeeze(target.claim.text).partition(wanted)
        if found and _SENTENCE_START.search(before[-10:]):
            yield target.claim, rest


def key_of(proposal: Proposal) -> str:
    """Return a hash that is the same for the same suggestion, however a later dream words or counts it."""
    if proposal.targets:
        target = proposal.targets[0]
        subject = [f"{target.path}\0{squeeze(target.claim.text)}"]
    elif proposal.trigger:
        subject = [proposal.trigger.tool, *(proposal.trigger.features or proposal.trigger.errors[:1])]
    else:
        # The same can be true twice, as when someone moves back.
        subject = [squeeze(proposal.text).casefold(), *([proposal.since] if proposal.since else [])]
    subject += [f"{edit.path}\0{edit.text}" for edit in proposal.edits]
    return hashlib.sha256("\0".join([proposal.action, *subject]).encode()).hexdigest()


def make_change(record: Record, passed: Passed, edits: tuple[Edit, ...], number: int = 0) -> Change:
    """Return the change that makes these edits, with its main note's lines before and after."""
    proposal = passed.proposal
    is_structural = proposal.action in STRUCTURAL
    target = proposal.targets[0] if proposal.targets and not is_structural else None
    if target and target.path not in touched(edits):
        # Cues for a claim that has no room for them go in a note of their own.
        target = None
    if target:
        path = target.path
    else:
        moves = [edit for edit in edits if edit.move_to]
        path = (moves or edits)[0].path
    lines = record.notes[path].lines if path in record.notes else ()
    own = sorted((edit for edit in edits if edit.path == path), key=lambda edit: edit.start)
    before = "".join("".join(lines[edit.start - 1 : edit.end]) for edit in own)
    after = "".join(edit.text for edit in own)
    if proposal.closes:
        after += "".join(edit.text for edit in edits if edit.path not in (path, record.index))
    if target and not before:
        # The remark stands beside the claim, and means nothing without it.
        before = "".join(lines[target.claim.start - 1 : target.claim.end])
        after = after + before if own[0].start <= target.claim.start else before + after
    main_edit = own[-1] if proposal.action == "add" else own[0]
    return Change(
        number=number,
        action=proposal.action,
        path=path,
        line=target.claim.start if target else min(main_edit.start, len(lines) + 1),
        summary=redact(proposal.summary, record.secret_patterns),
        before=redact(before, record.secret_patterns),
        after=redact(after, record.secret_patterns),
        status=None if is_structural else _STATUSES.get(proposal.action, proposal.status),
        sessions=len(passed.support),
        evidence=proposal.evidence,
        edits=edits,
        proposal=replace(proposal, evidence=(), edits=()),
        key=key_of(proposal),
        support=tuple(sorted(passed.support)),
    )
