"""What is shown of a dream and of each of its changes, on the page and in the report alike."""

import calendar
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any

from dreamwell.app.destinations import Destinations, Place
from dreamwell.database.connection import Database
from dreamwell.dream.edits import apply_edits, touched
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.lifecycle import is_build
from dreamwell.dream.proposal import CHECKOUT, Action, Evidence
from dreamwell.dream.report import GROUPS, Change, Dream, grouped
from dreamwell.dream.summary import replay_text
from dreamwell.notes.note import Note
from dreamwell.redaction import redact
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.settings import load_settings
from dreamwell.text import count, squeeze
from dreamwell.web.charts import Timeline, timeline
from dreamwell.web.diff import FileDiff, change_diffs
from dreamwell.web.text import file_name, safe_lines

_OBJECTS = {"add": "note", "link": "link", "merge": "duplicate", "move": "passage"}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MONTH_OR_DAY = re.compile(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?")


@dataclass(frozen=True)
class Fact:
    text: str
    period: str
    """Such as "since November 2025". Empty if it has no date."""


@dataclass(frozen=True)
class Card:
    change: Change
    title: str
    is_in_words: bool
    """It is a lesson, which is shown by what it says and where it goes, with its edit folded away."""
    words: str
    """The lesson's, unless they are its title."""
    period: str
    closed: list[Fact]
    places: list[Place]
    diffs: list[FileDiff]
    evidence: list[Evidence]
    """The change's, and then that of the earlier facts which are written with it."""
    timeline: Timeline | None
    doubted: str
    """The claim concerned, where the edit lies too far from it for the diff to show it."""

    @property
    def is_shared(self) -> bool:
        return any(place.kind == "every project" for place in self.places)


@dataclass(frozen=True)
class Section:
    """A group of changes."""

    name: str
    heading: str
    changes: list[Change]
    cards: list[Card]
    """For those of its changes that are on this page."""

    @property
    def undecided(self) -> list[Change]:
        return [change for change in self.changes if change.decision == "open"]


def dream_values(
    database: Database, dream: Dream, shown: Sequence[Change], *, host_files: bool
) -> dict[str, Any]:
    """Return the template values that the page and the report have in common."""
    cards = _cards(database, dream, shown, host_files=host_files)
    is_wiki = is_build(database, dream.id)
    sections = []
    for name, changes in grouped(dream.changes):
        own = [cards[change.number] for change in changes if change.number in cards]
        heading = "Pages" if is_wiki and name == "facts" else GROUPS[name]
        sections.append(Section(name=name, heading=heading, changes=changes, cards=own))
    return {
        "dream": dream,
        "sections": sections,
        "headline": _headline(dream, is_wiki=is_wiki),
        "read": what_was_read(dream),
        "ids": short_ids(dream.inputs.sessions),
        "tally": Counter(change.decision for change in dream.changes),
        "replay_text": replay_text,
        "checkout_mark": CHECKOUT,
    }


def _cards(
    database: Database, dream: Dream, changes: Sequence[Change], *, host_files: bool
) -> dict[int, Card]:
    sessions = [
        session for session in list_sessions(database, dream.store) if session.id in dream.inputs.sessions
    ]
    patterns = load_settings(database.home).redact
    destinations = Destinations(database, dream, host_files=host_files)
    paths: set[str] = set()
    for change in changes:
        paths.update(touched(change.edits), (target.path for target in change.proposal.targets))
    notes = original_notes(database, dream, paths)

    @cache
    def lines_of(path: str) -> list[str]:
        return safe_lines(notes[path].text, patterns) if path in notes else []

    cards = {}
    for change in changes:
        proposal = change.proposal
        is_in_words = bool(change.status and proposal.text and (change.action == "add" or proposal.closes))
        words = redact(proposal.text, patterns) if is_in_words else ""
        is_titled_by_words = bool(words) and words.rstrip(".。") in change.summary
        diffs = change_diffs(change, lines_of)
        period, closed = _dates(change, notes)
        evidence = list(change.evidence)
        for fact in proposal.earlier:
            evidence += [cited for cited in fact.evidence if cited not in evidence]
        cards[change.number] = Card(
            change=change,
            title=words if is_titled_by_words else change.summary,
            is_in_words=is_in_words,
            words="" if is_titled_by_words else words,
            period=period,
            closed=[Fact(redact(fact.text, patterns), fact.period) for fact in closed],
            places=destinations.of(change) if is_in_words else [],
            diffs=diffs,
            evidence=evidence,
            timeline=timeline(sessions, {cited.session for cited in change.evidence}),
            doubted="" if is_in_words else redact(_claim_outside_diff(change, diffs), patterns),
        )
    return cards


def _dates(change: Change, notes: Mapping[str, Note]) -> tuple[str, list[Fact]]:
    """Return the period of a change's own fact, and the facts that it closes, as the notes will have them."""
    proposal = change.proposal
    period = _period(proposal.since, proposal.until)
    if change.group != "changed":
        return period, []
    closed = []
    for path, note in apply_edits(notes, change.edits).items():
        old_claims = notes[path].claims if path in notes else ()
        unchanged = {(claim.text, claim.since, claim.until, claim.status) for claim in old_claims}
        for claim in note.claims if note else ():
            if (claim.text, claim.since, claim.until, claim.status) in unchanged:
                continue
            is_own = squeeze(claim.text) == squeeze(proposal.text) and proposal.since in ("", claim.since)
            if is_own:
                period = _period(claim.since, claim.until)
            elif claim.until or claim.status == "retired":
                is_mistake = bool(claim.since) and claim.since == claim.until
                closed.append(
                    Fact(claim.text, "never true" if is_mistake else _period(claim.since, claim.until))
                )
    return period, closed


def _period(since: str, until: str) -> str:
    if since and until:
        return f"from {_date(since)} until {_date(until)}"
    if since:
        return f"since {_date(since)}"
    return f"until {_date(until)}" if until else ""


def _date(written: str) -> str:
    """Spell out a month or a day. A year, or whatever else a note has there, stays as it is."""
    found = _MONTH_OR_DAY.fullmatch(written)
    if not found:
        return written
    year, month, day = found.groups("")
    return f"{day.lstrip('0')} {calendar.month_name[int(month)]} {year}".lstrip()


def _claim_outside_diff(change: Change, diffs: Sequence[FileDiff]) -> str:
    """Return the text of the claim whose status changes, unless the first diff shows it."""
    if not (change.status and change.proposal.targets):
        return ""
    claim = change.proposal.targets[0].claim
    if diffs and any(row.line == claim.text_start for row in diffs[0].rows):
        return ""
    return claim.text


def _headline(dream: Dream, *, is_wiki: bool) -> str:
    """Sum the changes up in a sentence: two notes to add, one claim to correct."""
    if not dream.changes:
        return "This dream failed." if dream.status == "failed" else "Nothing to change."
    actions = Counter(change.action for change in dream.changes)
    parts = [_to_do(action, number, is_wiki=is_wiki) for action, number in actions.items()]
    if len(parts) > 3:
        others = sum(list(actions.values())[2:])
        parts = [*parts[:2], count(others, "other change")]
    return f"{', '.join(parts).capitalize()}."


def _to_do(action: Action, number: int, *, is_wiki: bool) -> str:
    noun = "page" if is_wiki else _OBJECTS.get(action, "claim")
    if number > 1:
        noun += "s"
    how_many = _NUMBERS[number] if number < len(_NUMBERS) else f"{number:,}"
    verb = "mend" if action == "link" else action
    return f"{how_many} {noun} to {verb}"


def what_was_read(dream: Dream) -> str:
    """Name a dream's inputs in a phrase: 4 sessions, 2 notes and CLAUDE.md."""
    files = [file_name(path) for path in dream.inputs.notes if PurePath(path).is_absolute()]
    counts = {"session": len(dream.inputs.sessions), "note": len(dream.inputs.notes) - len(files)}
    parts = [count(number, noun) for noun, number in counts.items() if number]
    parts += files if len(files) <= 3 else [count(len(files), "instruction file")]
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
