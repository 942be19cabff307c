"""The three ways out of a store's notes: into a file that a person names, to every project, and as a skill.

A decision is recorded before its file is written, so `settle` can tell how far a killed command got.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from dreamwell.database.connection import Database
from dreamwell.dream.journal import decide, load_dream, short_id
from dreamwell.dream.placing import agent_files
from dreamwell.dream.placing.files import Draft, is_there, remove, shown_path
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.report import Change, Dream, Placement
from dreamwell.dream.writing import entries
from dreamwell.dream.writing.entries import plain_words
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.labels import label, language_of
from dreamwell.recall.layers import open_shared
from dreamwell.text import squeeze

_WISHES = "wishes.md"


@dataclass
class Placed:
    """The files that were written, and what the person should know."""

    paths: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def into_file(
    database: Database, store: Store, dream: Dream, changes: Sequence[Change], file: Path, by: str
) -> Placed:
    """Write lessons into a file in place of the notes, all or none. `file` has passed `checked_target`."""
    draft = Draft(database, store, dream, str(file), agent_files.beginning(file, changes[0].proposal))
    placed = Placed([str(file)], _lost_cues(changes))
    moved: list[Change] = []
    for change in changes:
        proposal, sentence = change.proposal, _sentence(change.proposal)
        if proposal.is_skill and file.name == agent_files.SKILL and not (draft.found or moved):
            placement = draft.fill(agent_files.skill_text(file.parent.name, proposal))
        elif draft.says(sentence):
            raise BadInput(f"{file.name} has the words of change {change.number} already; reject the change")
        else:
            placement = draft.add_sentence(sentence, proposal.kind)
        moved.append(_moved(change, placement))
        if change.status == "unconfirmed":
            placed.remarks.append(f"Change {change.number} is unconfirmed, and {file.name} does not say so.")
    if not agent_files.is_loaded(file):
        placed.remarks.append(f"An agent reads {file.name} only if CLAUDE.md or AGENTS.md leads to it.")
    _write(database, dream, draft, moved, by)
    return placed


def to_every_project(
    database: Database, store: Store, dream: Dream, changes: Sequence[Change], by: str
) -> Placed:
    """Write wishes into the shared store, with no word on where they came from."""
    shared = open_shared(database, store)
    draft = Draft(database, shared, dream, _WISHES)
    moved = []
    for change in changes:
        words = plain_words(change.proposal)
        language = language_of(words)
        sentence = squeeze(entries.field("preference", words, language)).removeprefix("- ")
        status = entries.field("status", label("confirmed", language), language)
        placements = () if draft.says(sentence) else (draft.add_sentence(sentence, "preference", status),)
        proposal = replace(change.proposal, cues=())
        moved.append(replace(change, proposal=proposal, placements=placements, is_in_notes=False))
    _write(database, dream, draft, moved, by)
    remarks = [f"{_WISHES} reaches every project's briefing, through the hooks of `dreamwell install`."]
    return Placed([shown_path(shared, _WISHES)], [*remarks, *_lost_cues(changes)])


def install_skill(database: Database, store: Store, dream: Dream, change: Change, by: str) -> Placed:
    """Copy the steps of an accepted skill to where each agent loads it. What is in the way is a remark."""
    name = PurePosixPath(change.path).parent.name
    checkout = agent_files.checkout_in_use(store)
    if checkout is None:
        again = f"dreamwell accept {short_id(dream.id)} {change.number} --to .claude/skills/{name}/SKILL.md"
        remark = f"These notes have no project here, so no agent loads the skill. Undo it, then `{again}`."
        return Placed(remarks=[remark])
    placed, text = Placed(), agent_files.skill_text(name, change.proposal)
    for folder in agent_files.skill_folders(database, store, checkout):
        file = Path(os.path.realpath(folder / name / agent_files.SKILL))
        shown = (folder / name).relative_to(checkout)
        ours = [placement for placement in change.placements if placement.path == str(file)]
        try:
            if ours and file.exists():
                continue
            if not file.is_relative_to(checkout):
                raise BadInput("a link leads out of the project")
            if file.exists():
                raise BadInput("you have one of that name")
            draft = Draft(database, store, dream, str(file))
            others = [placement for placement in change.placements if placement not in ours]
            installed = replace(change, placements=(*others, draft.fill(text)))
            _write_installed(database, dream, draft, change, installed, by)
        except (DreamwellError, OSError) as error:
            placed.remarks.append(f"The skill was not installed in {shown}: {error}.")
        else:
            change = installed
            placed.paths.append(str(file))
            placed.remarks.append(f"Installed the skill as {shown / agent_files.SKILL}.")
    return placed


def take_back(database: Database, dream: Dream, change: Change, by: str) -> Placed:
    """Remove a change's placements. One that someone has edited since is theirs, and stays."""
    placed = Placed()
    for placement in change.placements:
        path = shown_path(get_store(database, placement.store), placement.path)
        if is_there(database, placement):
            remove(database, dream, placement, by)
            placed.paths.append(path)
        else:
            placed.remarks.append(
                f"{path} no longer has change {change.number} as it was written, and was left alone."
            )
    return placed


def settle(database: Database, dream: Dream) -> Dream:
    """Return the dream with each placing that was cut short either accepted or open, as its file shows."""
    for change in dream.changes:
        if change.decision == "accepting" and not change.is_in_notes:
            is_done = all(is_there(database, placement) for placement in change.placements)
            decide(database, dream, [change], "accepted" if is_done else "open")
    return load_dream(database, dream.id)


def _lost_cues(changes: Sequence[Change]) -> list[str]:
    numbers = [str(change.number) for change in changes if change.proposal.cues]
    if not numbers:
        return []
    which = f"change {numbers[0]}" if len(numbers) == 1 else f"changes {', '.join(numbers)}"
    return [f"The cues of {which} were left out. A plain sentence has none, so it stops no call."]


def _sentence(proposal: Proposal) -> str:
    """Return a lesson on one line. A skill's steps follow its title."""
    if not proposal.is_skill:
        return plain_words(proposal)
    steps = [re.sub(r"^(\d+)\.", r"(\1)", step).rstrip(".") for step in proposal.text.split("\n")]
    return plain_words(replace(proposal, text=f"{squeeze(proposal.title)}: {'; '.join(steps)}."))


def _moved(change: Change, placement: Placement) -> Change:
    """Return the change to record. It has the words that were written, by which later dreams know it."""
    proposal = change.proposal
    if not placement.is_whole_file:
        proposal = replace(proposal, text=placement.text, condition="", counterexample="", is_skill=False)
    return replace(change, proposal=replace(proposal, cues=()), placements=(placement,), is_in_notes=False)


def _write(database: Database, dream: Dream, draft: Draft, changes: Sequence[Change], by: str) -> None:
    decide(database, dream, changes, "accepting")
    try:
        draft.write(by)
    finally:
        settle(database, load_dream(database, dream.id))


def _write_installed(
    database: Database, dream: Dream, draft: Draft, before: Change, after: Change, by: str
) -> None:
    decide(database, dream, [after], "accepted")
    try:
        draft.write(by)
    except (DreamwellError, OSError):
        decide(database, dream, [before], "accepted")
        raise
