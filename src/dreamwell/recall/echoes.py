"""The lines of an index that repeat a claim. They must not outlive it. The hook shares this module."""

from collections import defaultdict
from collections.abc import Sequence

from dreamwell.notes.claims import Claim
from dreamwell.recall.entries import BriefingEntry
from dreamwell.recall.note_text import NoteText
from dreamwell.recall.timing import Day, period_text
from dreamwell.text import squeeze

_OPENING = 80
_TELLING = 15
"""Fewer characters than this stand in a line by chance."""


def echo_of(note: NoteText, claim: Claim, listed: Sequence[BriefingEntry]) -> str:
    """Return the text of the index's entry that repeats a claim, or "". One that names its note wins."""
    return max(_echoes(note, claim, listed), key=lambda text: (note.path in text, -len(text)), default="")


def _echoes(note: NoteText, claim: Claim, listed: Sequence[BriefingEntry]) -> list[str]:
    start = _opening(claim)
    title = claim.heading.replace("[", "(").replace("]", ")")
    echoes = []
    for entry in listed:
        has_words = start in entry.text and (len(start) > _TELLING or _is_all_of(entry, start, note.path))
        if has_words or (title in entry.text and claim.is_titled_by(entry.text)):
            echoes.append(entry.text)
    return echoes


def _opening(claim: Claim) -> str:
    return squeeze(claim.text)[:_OPENING]


def _is_all_of(entry: BriefingEntry, words: str, path: str) -> bool:
    """Return whether a few words are all that a line says, beside a title and marks in brackets."""
    _, link, hint = entry.text.partition(f"{path}) — ")
    return (hint.partition(" (")[0] == words) if link else f"[{words}]({path})" in entry.text


def in_step(
    listed: list[BriefingEntry], claims: Sequence[tuple[NoteText, Claim]], day: Day
) -> list[BriefingEntry]:
    """Return the index's entries, each with the dates of the claim that it repeats, and any doubt of it."""
    limited = [(note, claim) for note, claim in claims if _is_limited(claim)]
    naming = {
        path: [entry for entry in listed if path in entry.text] for path in {note.path for note, _ in limited}
    }
    repeated: defaultdict[str, list[Claim]] = defaultdict(list)
    for note, claim in limited:
        for echo in _echoes(note, claim, naming[note.path]):
            repeated[echo].append(claim)
    # A line stays if a claim that stands has its words too.
    doubted = [entry for entry in listed if any(map(_may_end, repeated[entry.text]))]
    for note, claim in claims:
        if doubted and claim.status == "confirmed" and not _is_limited(claim):
            for echo in _echoes(note, claim, doubted):
                repeated[echo].append(claim)
    return [
        _as_limited(entry, repeated[entry.text], day) if repeated[entry.text] else entry for entry in listed
    ]


def _is_limited(claim: Claim) -> bool:
    return bool(claim.since) or _may_end(claim)


def _may_end(claim: Claim) -> bool:
    return bool(claim.until) or claim.status in ("disputed", "retired")


def _as_limited(entry: BriefingEntry, claims: Sequence[Claim], day: Day) -> BriefingEntry:
    """Return an entry as limited by the claim that it has most words of, and of several the most current."""

    def likelihood(claim: Claim) -> tuple[int, bool, bool, str]:
        shared = len(_opening(claim)) if _opening(claim) in entry.text else 0
        return shared, is_current(claim, day), claim.status == "confirmed", claim.since

    claim = max(claims, key=likelihood)
    text = entry.text
    period = period_text(claim.since, claim.until)
    if period and not (claim.since in text and claim.until in text):
        text += f" ({period})"
    if claim.status == "disputed":
        text += " (disputed)"
    return entry._replace(
        text=text,
        source=entry.text,
        since=claim.since,
        until=claim.until,
        is_retired=claim.status == "retired",
    )


def is_current(claim: Claim, day: Day) -> bool:
    return day.shows(claim.since, claim.until, is_retired=claim.status == "retired")
