"""Accepting, rejecting and undoing a dream's changes. Each can be run again after a kill.

Doors call these through `app.reviewing`, which also keeps the hook's files in step.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dreamwell.database.connection import Database
from dreamwell.dream import twins
from dreamwell.dream.applying import PartlyWritten, Raced, ReviewPlan, Workspace
from dreamwell.dream.edits import touched
from dreamwell.dream.journal import decide, load_dream, short_id
from dreamwell.dream.peers import can_share
from dreamwell.dream.proposal import STRUCTURAL
from dreamwell.dream.report import Change, Decision, Dream
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes import store as stored
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.index import find_index, loaded_lines
from dreamwell.redaction import find_secrets
from dreamwell.settings import load_settings
from dreamwell.text import squeeze

if TYPE_CHECKING:
    from dreamwell.dream.placing.lessons import Placed

_TRIES = 3
"""How often a note may change under our hands before the changes to it count as stale."""


@dataclass(frozen=True)
class Stale:
    number: int
    path: str


@dataclass(frozen=True)
class Outcome:
    dream: str
    done: tuple[int, ...]
    stale: tuple[Stale, ...] = ()
    """Left as they were, because this note, which they edit or rest on, has changed since."""
    paths: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def joined(self, placed: "Placed") -> "Outcome":
        """Return this outcome with what was written outside the notes."""
        paths = tuple(dict.fromkeys([*self.paths, *placed.paths]))
        return replace(self, paths=paths, remarks=(*self.remarks, *placed.remarks))


def accept(
    database: Database,
    id: str,
    numbers: Iterable[int] | None = None,
    *,
    texts: Mapping[int, str] | None = None,
    by: str = "",
    stops: bool = True,
    to: Path | None = None,
    here: bool = False,
    host_files: bool = True,
) -> Outcome:
    """Apply these changes, or all that are open. `texts` gives a person's own wording for some of them.

    Each change is applied whole or not at all. If a note cannot be written, this raises and changes
    nothing. History names `by` beside the dream. Without `stops`, a cue that would stop a call follows it.
    `app.reviewing.accept` explains the rest.
    """
    dream = _settled(database, id)
    store = get_store(database, dream.store)
    patterns = load_settings(database.home).redact
    named = _named(dream, numbers) if numbers is not None else _in_state(dream, "open")
    asked = []
    for change in named:
        text = texts.get(change.number) if texts else None
        if change.decision in ("open", "rejected"):
            worded = _reworded(change, text, patterns)
            _check_patterns(dream, worded, patterns)
            asked.append(worded if stops else _without_stops(worded))
        else:
            _check_accepted_as_asked(change, text, stops=stops, here=here)

    if to is not None:
        outcome = _accept_into(database, store, dream, named, asked, to, by)
    else:
        outcome = _accept_as_proposed(
            database, store, dream, named, asked, by, here=here, host_files=host_files
        )
    overruled = [
        change for change in asked if change.decision == "rejected" and change.number in outcome.done
    ]
    twins.reopen_elsewhere(database, dream, overruled)
    return outcome


def reject(database: Database, id: str, numbers: Iterable[int]) -> Outcome:
    """Decline these changes, in every dream that has them. Only a new session can bring them back."""
    dream = _settled(database, id)
    named = _named(dream, numbers)
    if applied := [change for change in named if change.decision in ("accepted", "accepting")]:
        raise BadInput(f"change {applied[0].number} is accepted; undo it first")
    decide(database, dream, named, "rejected")
    twins.reject_in_later_dreams(database, dream, named)
    numbers = tuple(change.number for change in named)
    remarks = []
    for number, accepted in twins.accepted_elsewhere(database, dream).items():
        if number in numbers:
            command = f"dreamwell undo {short_id(accepted.dream)} {accepted.change.number}"
            remarks.append(f"Another dream has written change {number} already. `{command}` takes it back.")
    return Outcome(dream.id, done=numbers, remarks=tuple(remarks))


def undo(
    database: Database,
    id: str,
    numbers: Iterable[int] | None = None,
    *,
    by: str = "",
    host_files: bool = True,
) -> Outcome:
    """Take back accepted changes, or a rejection by its number. Later edits to other lines stay."""
    dream = _settled(database, id)
    store = get_store(database, dream.store)
    applied = _in_state(dream, "accepted") + _in_state(dream, "accepting")
    named = applied if numbers is None else _named(dream, numbers)
    leaving = [change for change in named if change in applied]
    rejected = [change for change in named if change.decision == "rejected"]

    placed = [change for change in leaving if change.placements]
    if placed and not host_files:
        raise BadInput(f"change {placed[0].number} wrote outside this store, so undo it on the host")

    plan = _take_back(database, store, dream, [change for change in leaving if change.is_in_notes], by)
    elsewhere = [change for change in leaving if not change.is_in_notes]
    outcome = _outcome(dream, plan, [*rejected, *elsewhere])
    if placed:
        outcome = _unplace(database, dream, outcome, [*plan.changes, *elsewhere], by)
    decide(database, dream, plan.changes + elsewhere + rejected, "open")
    twins.reopen_elsewhere(database, dream, rejected)
    return outcome


def _settled(database: Database, id: str) -> Dream:
    """Return a dream as it stands, after any killed review of it and the rejections in other dreams."""
    dream = load_dream(database, id)
    if not all(change.is_in_notes for change in _in_state(dream, "accepting")):
        from dreamwell.dream.placing.lessons import settle

        dream = settle(database, dream)
    return twins.with_rejections(database, dream)


def _check_accepted_as_asked(change: Change, text: str | None, *, stops: bool, here: bool) -> None:
    """Raise `BadInput` if an accepted change was written otherwise than is asked for now."""
    if text is not None and squeeze(text) != squeeze(change.proposal.text):
        how = "in other words"
    elif change.has_stop and not stops:
        how = "with its stop"
    elif change.is_for_every_project and here:
        how = "for every project"
    else:
        return
    raise BadInput(f"change {change.number} is accepted already, {how}; undo it first")


def _accept_as_proposed(
    database: Database,
    store: Store,
    dream: Dream,
    named: Sequence[Change],
    asked: Sequence[Change],
    by: str,
    *,
    here: bool,
    host_files: bool,
) -> Outcome:
    """Write the changes that were `asked` for into the notes, the shared store and the agents' skills."""
    may_cross = host_files and not here and can_share(database, store)
    crossing = [change for change in asked if may_cross and change.proposal.holds_everywhere]
    staying = [change for change in asked if change not in crossing]
    plan = _apply(database, store, dream, _in_state(dream, "accepting") + staying, by)
    accepted_before = [change for change in named if change.decision == "accepted"]
    outcome = _outcome(dream, plan, accepted_before, _overflow(database, store, dream))
    skills = [change for change in [*plan.changes, *accepted_before] if change.proposal.is_skill]
    if host_files and (crossing or skills):
        return _place(database, store, dream, outcome, crossing, skills, by)
    return outcome


def _accept_into(
    database: Database,
    store: Store,
    dream: Dream,
    named: Sequence[Change],
    asked: Sequence[Change],
    file: Path,
    by: str,
) -> Outcome:
    """Write the lessons that were `asked` for into a file. Others that are `named` must be there already."""
    from dreamwell.dream.placing.agent_files import checked_target
    from dreamwell.dream.placing.lessons import into_file

    real = checked_target(database, store, dream, file)
    for change in named:
        if not change.is_lesson:
            raise BadInput(f"change {change.number} is no new lesson, so it cannot go into {file}")
        is_there = any(placement.path == str(real) for placement in change.placements)
        if change.decision in ("accepted", "accepting") and not is_there:
            raise BadInput(f"change {change.number} is accepted; undo it first")
    outcome = Outcome(dream.id, done=tuple(change.number for change in named))
    return outcome.joined(into_file(database, store, dream, asked, real, by)) if asked else outcome


def _place(
    database: Database,
    store: Store,
    dream: Dream,
    outcome: Outcome,
    crossing: Sequence[Change],
    skills: Sequence[Change],
    by: str,
) -> Outcome:
    """Send wishes to every project and install skills, and add that to the outcome."""
    from dreamwell.dream.placing.lessons import install_skill, to_every_project

    if crossing:
        outcome = replace(outcome, done=tuple(sorted([*outcome.done, *(wish.number for wish in crossing)])))
        outcome = outcome.joined(to_every_project(database, store, dream, crossing, by))
    for skill in skills:
        if skill.is_in_notes:
            outcome = outcome.joined(install_skill(database, store, dream, skill, by))
    return outcome


def _unplace(
    database: Database, dream: Dream, outcome: Outcome, changes: Sequence[Change], by: str
) -> Outcome:
    from dreamwell.dream.placing.lessons import take_back

    for change in reversed(changes):
        outcome = outcome.joined(take_back(database, dream, change, by))
    return outcome


def _apply(database: Database, store: Store, dream: Dream, changes: Sequence[Change], by: str) -> ReviewPlan:
    """Write the changes that are not stale, looking again whenever someone else writes meanwhile."""
    races: list[str] = []
    while True:
        workspace = Workspace(database, store, dream, changes)
        plan = workspace.plan_accept(blocked=_contested(races))
        decide(database, dream, plan.changes, "accepting")
        try:
            workspace.write(plan.wanted, by)
        except Raced as race:
            _restore_decisions(database, dream, plan.changes)
            races.append(race.path)
        except PartlyWritten:
            raise
        except (DreamwellError, OSError, KeyboardInterrupt):
            _restore_decisions(database, dream, plan.changes)
            raise
        else:
            decide(database, dream, plan.changes, "accepted")
            return plan


def _take_back(
    database: Database, store: Store, dream: Dream, changes: Sequence[Change], by: str
) -> ReviewPlan:
    races: list[str] = []
    while True:
        workspace = Workspace(database, store, dream, changes)
        plan = workspace.plan_undo(blocked=_contested(races))
        try:
            workspace.write(plan.wanted, by)
        except Raced as race:
            races.append(race.path)
        else:
            return plan


def _contested(races: list[str]) -> set[str]:
    """Return the notes that have changed under our hands too often to try again."""
    return {path for path in races if races.count(path) >= _TRIES}


def _restore_decisions(database: Database, dream: Dream, changes: Sequence[Change]) -> None:
    numbers = {change.number for change in changes}
    for change in dream.changes:
        if change.number in numbers:
            decide(database, dream, [change], change.decision)


def _outcome(
    dream: Dream, plan: ReviewPlan, also_done: Sequence[Change], remarks: tuple[str, ...] = ()
) -> Outcome:
    return Outcome(
        dream=dream.id,
        done=tuple(sorted(change.number for change in [*plan.changes, *also_done])),
        stale=tuple(Stale(number, path) for number, path in sorted(plan.stale.items())),
        paths=tuple(sorted(plan.wanted)),
        remarks=remarks,
    )


def _named(dream: Dream, numbers: Iterable[int]) -> list[Change]:
    """Return the changes with these numbers, in order. Raises `BadInput` for a number that there is not."""
    changes = {change.number: change for change in dream.changes}
    numbers = sorted(set(numbers))
    if unknown := [number for number in numbers if number not in changes]:
        raise BadInput(f"dream {short_id(dream.id)} has no change {unknown[0]}; it has {len(changes)}")
    return [changes[number] for number in numbers]


def _in_state(dream: Dream, decision: Decision) -> list[Change]:
    return [change for change in dream.changes if change.decision == decision]


def _reworded(change: Change, text: str | None, patterns: Sequence[str]) -> Change:
    """Return the change in a person's own words. Raises `BadInput` for words that cannot be written."""
    if text is None or squeeze(text) == squeeze(change.proposal.text):
        return change
    # The writers take longer to import than a plain accept takes in all.
    from dreamwell.dream.writing.echoes import reworded

    old, new = squeeze(change.proposal.text), squeeze(text)
    if not change.is_editable:
        raise BadInput(f"change {change.number} has no wording to edit")
    if not new:
        raise BadInput(f"the text for change {change.number} is empty; reject the change instead")
    if secrets := find_secrets(text, patterns) or find_secrets(new, patterns):
        raise BadInput(f"the text for change {change.number} holds a secret ({secrets[0]})")
    is_correction = change.action == "correct"
    edits = [replace(edit, text=reworded(edit.text, old, new, values=is_correction)) for edit in change.edits]
    return replace(
        change,
        edits=tuple(edits),
        after=reworded(change.after, old, new, values=is_correction),
        proposal=replace(change.proposal, text=new, expectation=None),
    )


def _without_stops(change: Change) -> Change:
    """Return the change with a reminder after each call that it would have stopped."""
    for cue in change.proposal.cues:
        if cue.moment != "before":
            continue
        reminder = replace(cue, text="after" + cue.text.removeprefix("before"), stopped_passing=0)
        old, new = f"{cue.text}\n", f"{reminder.text}\n"
        cues = tuple(reminder if other == cue else other for other in change.proposal.cues)
        change = replace(
            change,
            edits=tuple(replace(edit, text=edit.text.replace(old, new)) for edit in change.edits),
            after=change.after.replace(old, new),
            proposal=replace(change.proposal, cues=cues),
        )
    return change


def _check_patterns(dream: Dream, change: Change, patterns: Sequence[str]) -> None:
    """Raise `BadInput` if the change would write what a `redact` pattern, added since the dream, matches."""
    if not patterns:
        return
    proposal = change.proposal
    written = "\n".join(edit.text + edit.lead_in for edit in change.edits)
    words = [proposal.title, proposal.text, proposal.condition, proposal.counterexample]
    words += [cue.text for cue in proposal.cues]
    words += touched(change.edits) - dream.inputs.notes.keys()
    words += [cited.quote for cited in change.evidence if squeeze(cited.quote)[:100] in written]
    if change.action in STRUCTURAL:
        words.append(written)
    if any(find_secrets(text, patterns) != find_secrets(text) for text in words):
        raise BadInput(
            f"change {change.number} holds what one of your `redact` patterns matches; dream again"
        )


def _overflow(database: Database, store: Store, dream: Dream) -> tuple[str, ...]:
    """Return a remark if the index is now longer than a session loads."""
    path = find_index(dream.inputs.notes) or dream.options.default_index
    index = stored.read(database, store, path)
    if index is None or path in {skipped.path for skipped in dream.inputs.skipped}:
        return ()
    loaded = loaded_lines(index.text)
    if loaded >= len(index.lines):
        return ()
    return (
        f"Lines {loaded + 1}-{len(index.lines)} of {path} are past the limit, and no session will load them.",
    )
