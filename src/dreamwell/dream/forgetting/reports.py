"""Erasing from dreams' reports. A change cannot be half erased, so one that holds what goes is withdrawn."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import select

from dreamwell.database.blobs import get_blob
from dreamwell.database.connection import Database
from dreamwell.database.schema.dreams import decisions, dreams
from dreamwell.dream.edits import touched
from dreamwell.dream.forgetting.erasers import Eraser
from dreamwell.dream.journal import decide, save_dream
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.report import Change, Dream, Refused
from dreamwell.notes.erasure import Rewrite
from dreamwell.notes.labels import label
from dreamwell.progress import Skipped
from dreamwell.triggers import signature

STOPPED = "`forget` erased something that this dream had read. Dream again to go on."
_ERASED_FROM = "`forget` erased from it, or withdrew a change to it"
_APPLIED = ("accepted", "accepting")
_OUR_FIELDS = {
    "action",
    "decision",
    "fields",
    "key",
    "kind",
    "model",
    "origin",
    "repeated_in",
    "replaces",
    "result",
    "role",
    "session",
    "shape",
    "status",
    "store",
    "support",
}
"""They hold ids and fixed words. A text that happens to be one of those is not in the report."""


@dataclass(frozen=True)
class CleanedDream:
    """A dream's report as it is to be stored."""

    dream: Dream
    withdrawn: int
    """How many of its changes go."""
    stripped_changes: tuple[Change, ...]
    """What is left of those that someone had decided."""


@dataclass(frozen=True)
class Cleaner:
    eraser: Eraser
    rewrite: Rewrite
    lost_hashes: Collection[str]
    """Of the versions of notes that are rewritten."""
    with_user_output: Collection[str]
    """The dreams that have files in a folder that the user named."""

    def has_read_it(self, dream: Dream) -> bool:
        """Whether what goes was among the dream's inputs."""
        sessions = self.eraser.events_in(dream.store)
        return bool(
            self._lost_notes(dream)
            or not sessions.keys().isdisjoint(dream.inputs.sessions)
            or not self.is_clean(dream.options)
        )

    def is_clean(self, item: object) -> bool:
        """Whether a part of a report is free of what goes."""
        for part in _parts(item):
            if isinstance(part, str) and (
                self.rewrite.words(part) != part or self.eraser.is_reflowed_in(part)
            ):
                return False
            if isinstance(part, Evidence) and self.eraser.spoils(part.quote, part.session, part.line):
                return False
            if isinstance(part, Proposal) and not self.are_clean_search_words(part.asked_as):
                return False
            if isinstance(part, Change) and self._has_spoiled_trigger(part):
                return False
        return True

    def are_clean_search_words(self, terms: Sequence[str]) -> bool:
        """Whether a fact's `Asked as` words are free of what goes, as they would stand in a note."""
        return not terms or self.is_clean(f"{label('asked', 'en')}: {', '.join(terms)}")

    def cleaned(self, dream: Dream, hidden: Sequence[Change], *, stop: bool) -> CleanedDream | None:
        """None if the dream stays as it is. With `stop`, an unfinished dream fails, and says why.

        `hidden` are its `hidden_changes`. Saving the report replaces first wordings by the present ones.
        """
        withdrawn, lost = self._withdrawn(dream)
        sessions = {id: size for id, size in dream.inputs.sessions.items() if not self.eraser.removes(id)}
        notes = {path: hash for path, hash in dream.inputs.notes.items() if path not in lost}
        skipped = [Skipped(*map(self.rewrite.words, (old.path, old.reason))) for old in dream.inputs.skipped]
        if dream.id in self.with_user_output:
            # The files that it wrote stay on record, so that a later erasure finds them.
            written = lost | touched(edit for change in withdrawn for edit in change.edits)
            for path in sorted(written - notes.keys()):
                skipped.append(Skipped(self.rewrite.words(path), _ERASED_FROM))
        findings = self._clean_findings(dream, loses_sessions=sessions != dream.inputs.sessions)
        checkout = dream.inputs.checkout if self.is_clean(dream.inputs.checkout) else ""
        cleaned = replace(
            findings,
            held=(*findings.held, *self._worth_keeping(withdrawn)),
            options=replace(dream.options, focus=self.rewrite.words(dream.options.focus)),
            inputs=replace(
                dream.inputs,
                checkout=checkout,
                wider_files=tuple(path for path in dream.inputs.wider_files if path in notes),
                notes=notes,
                sessions=sessions,
                skipped=tuple(dict.fromkeys(skipped)),
            ),
            changes=tuple(change for change in dream.changes if change not in withdrawn),
            remarks=tuple(map(self.rewrite.words, dream.remarks)),
        )
        if stop and dream.status not in ("completed", "failed"):
            cleaned = replace(cleaned, status="failed", remarks=(STOPPED, *cleaned.remarks))
        spoiled = [change for change in hidden if not self.is_clean(change)]
        if cleaned == dream and not spoiled:
            return None
        decided = [change for change in (*withdrawn, *spoiled) if change.decision != "open"]
        return CleanedDream(
            cleaned, withdrawn=len(withdrawn), stripped_changes=tuple(map(self._stripped, decided))
        )

    def _clean_findings(self, dream: Dream, *, loses_sessions: bool) -> Dream:
        """The dream without the leads, refusals, verdicts and other such items that hold what goes."""
        kept: dict[str, Any] = {}
        for field in fields(dream):
            items = getattr(dream, field.name)
            if not isinstance(items, tuple) or field.name in ("changes", "remarks", "standings"):
                continue
            if loses_sessions:
                # A refusal does not say which session it quotes.
                items = [item for item in items if not isinstance(item, Refused)]
            kept[field.name] = tuple(filter(self.is_clean, items))
        return replace(dream, **kept)

    def _lost_notes(self, dream: Dream) -> set[str]:
        notes = dream.inputs.notes.items()
        return {path for path, hash in notes if hash in self.lost_hashes or not self.is_clean(path)}

    def _withdrawn(self, dream: Dream) -> tuple[list[Change], set[str]]:
        """The changes that go, and the notes that the dream can no longer rebuild."""
        lost = self._lost_notes(dream)
        # A stripped change is among the changes only if an erasure was cut short before it saved the report.
        spoiled = {
            change.number for change in dream.changes if _is_stripped(change) or not self.is_clean(change)
        }
        while True:
            withdrawn = [
                change for change in dream.changes if change.number in spoiled or lost & touched(change.edits)
            ]
            # A change cannot be applied or undone without the accepted ones that it shares a note with.
            shared = touched(
                edit for change in withdrawn if change.decision in _APPLIED for edit in change.edits
            )
            if shared <= lost:
                return withdrawn, lost
            lost |= shared

    def _worth_keeping(self, withdrawn: list[Change]) -> Iterator[Proposal]:
        """A model's new notes that go only for sharing a file. The next dream gets them for nothing."""
        for change in withdrawn:
            proposal = replace(change.proposal, evidence=change.evidence)
            if proposal.closes:
                # The claim that it closed may be what goes.
                earlier = tuple(replace(old, targets=()) for old in proposal.earlier)
                proposal = replace(proposal, action="add", targets=(), earlier=earlier)
            is_new_note = proposal.action == "add" and proposal.by_model and change.decision == "open"
            if is_new_note and self.is_clean(proposal):
                yield proposal

    def _has_spoiled_trigger(self, change: Change) -> bool:
        """A trigger has a command word by word, and an error without its numbers."""
        trigger = change.proposal.trigger
        if not trigger or not any(
            self.eraser.touches(cited.session, cited.line) for cited in change.evidence
        ):
            return False
        words = {feature.partition(":")[2] for feature in trigger.features}
        for text in self.eraser.texts:
            if words.intersection(text.split()) or any(signature(text) in error for error in trigger.errors):
                return True
        return False

    def _stripped(self, change: Change) -> Change:
        """What is kept of a decided change: enough that a rejected one stays away and a trap stays known."""
        proposal = change.proposal
        is_kept = change.decision == "accepted" and not proposal.targets and self.is_clean(proposal)
        if not is_kept or self._has_spoiled_trigger(change):
            proposal = Proposal(change.action, "")
        return replace(
            change,
            path=self.rewrite.words(change.path) if change.decision == "accepted" else "",
            summary=proposal.summary,
            before="",
            after="",
            evidence=(),
            edits=(),
            placements=tuple(filter(self.is_clean, change.placements)),
            proposal=proposal,
        )


def hidden_changes(database: Database, dream: Dream) -> list[Change]:
    """The changes that are stored for a dream, and that `load_dream` may not show.

    These are what earlier erasures left of changes, and each change as it was before a person reworded it.
    """
    with database.read() as connection:
        rows = connection.scalars(select(decisions.c.change).where(decisions.c.dream == dream.id)).all()
        report = connection.scalar(select(dreams.c.report).where(dreams.c.id == dream.id))
        if not rows or not report:
            return []
        first_wordings = msgspec.json.decode(get_blob(connection, report), type=Dream).changes
    shown = {change.number for change in dream.changes}
    decided = [msgspec.json.decode(row, type=Change) for row in rows]
    stripped_changes = [change for change in decided if change.number not in shown]
    return [*stripped_changes, *first_wordings]


def save_cleaned(database: Database, cleaned: CleanedDream) -> None:
    """The decisions go first, so that no change is ever left whole without its report."""
    for husk in cleaned.stripped_changes:
        decide(database, cleaned.dream, [husk], husk.decision)
    changes = tuple(
        replace(change, decision="open", placements=(), is_in_notes=True) for change in cleaned.dream.changes
    )
    save_dream(database, replace(cleaned.dream, changes=changes))


def _is_stripped(change: Change) -> bool:
    return change.decision != "open" and not (change.edits or change.before or change.after)


def _parts(item: object) -> Iterator[object]:
    """The item, and all that it holds at any depth."""
    yield item
    if is_dataclass(item):
        for field in fields(item):
            if field.name not in _OUR_FIELDS:
                yield from _parts(getattr(item, field.name))
    elif isinstance(item, tuple | list):
        for inner in item:
            yield from _parts(inner)
