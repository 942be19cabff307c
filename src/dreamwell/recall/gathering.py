"""From the Markdown of one folder to the entries of a briefing.

A store and the hook both come here, so it keeps to the standard library.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from dreamwell.notes.claims import Claim, claim_key
from dreamwell.notes.index import find_index
from dreamwell.notes.profile import is_profile
from dreamwell.recall.cues.grammar import valid_cues
from dreamwell.recall.echoes import echo_of, in_step, is_current
from dreamwell.recall.entries import BriefingEntry, branches_in, index_entries
from dreamwell.recall.fitting import CAP, Material, size_for
from dreamwell.recall.note_text import NoteText
from dreamwell.recall.prose import OPENINGS, prose_text
from dreamwell.recall.timing import Day, period_text
from dreamwell.redaction import redact, redact_all
from dreamwell.text import squeeze

Standings = Mapping[str, tuple[float, bool]]
"""By `claim_key`, the weight of a claim's track record, and whether it is due for a check."""
WhoSaid = Callable[[Claim], tuple[str, str] | None]
"""Gives the origin and the day of the turn behind a claim, if those are to be shown. The day may be ""."""

_GUIDING = ("preference", "trap", "rule")
_CLAIM_SECTIONS = ("confirmed", "ending", "unconfirmed", "profile")
_LONGEST_SECRET = 10_000


class Gathered(NamedTuple):
    material: Material
    index_note: NoteText | None
    claims: Sequence[tuple[NoteText, Claim]]
    """Those with a status, a kind, cues or dates."""


def gather(
    texts: Mapping[str, str],
    *,
    folder: str,
    skipped: int,
    scores: Standings,
    patterns: Sequence[str],
    has_hook: bool,
    day: Day,
    who_said: WhoSaid | None = None,
) -> Gathered:
    """Return the entries of these notes, the best first, as many as a briefing on any branch could use.

    They serve on `day` and on any later day. `skipped` counts the notes that could not be read, and
    `patterns` are the user's own for secrets.
    """
    notes = {path: NoteText(path, texts[path]) for path in sorted(texts)}
    index = notes.get(find_index(notes) or "")
    listed, more = index_entries(redact(index.text, patterns), index.path) if index else ([], 0)
    claims = [(note, claim) for note in notes.values() if note is not index for claim in note.labelled]
    claims.sort(key=lambda pair: (not is_profile(pair[0].path), _rank(pair[1], scores)))
    listed = in_step(listed, claims, day)
    current = [
        (note, claim) for note, claim in claims if claim.status != "disputed" and is_current(claim, day)
    ]
    skills = [note for note in notes.values() if note.is_skill and not _is_retired(note)]
    entries, beyond = list(listed), {"index": more, "note": skipped}
    if has_hook:
        total = len(current) + len(skills)
        current = [(note, claim) for note, claim in current if not waits_for_cue(claim)]
        skills = [note for note in skills if not any(map(waits_for_cue, note.claims))]
        beyond["cued"] = total - len(current) - len(skills)
        # An index that gives a lesson's title alone has said all that every session is to read of it.
        titled = "\n".join(entry.text for entry in listed if ") — " not in entry.text)
        current = [
            (note, claim)
            for note, claim in current
            if claim.kind == "preference" or not claim.is_titled_by(titled)
        ]
    for section in _CLAIM_SECTIONS:
        chosen = [(note, claim) for note, claim in current if _section_of(note, claim) == section]
        kept = _enough(
            (claim_entry(note, claim, scores, listed, who_said) for note, claim in chosen), patterns
        )
        entries += kept
        beyond[section] = len(chosen) - len(kept)
    kept = _enough((_skill_entry(note, listed) for note in skills), patterns)
    entries += kept
    beyond["skill"] = len(skills) - len(kept)

    written = [note for note in notes.values() if not (note is index or note.is_skill)]
    pointed = _pointed_to(written, index, listed)
    beyond["pointed"] = len(pointed)
    free = [note for note in written if note.path not in pointed and note.has_prose]
    kept = _enough(_prose_entries(free, patterns), patterns)
    # The profile's free text is sure of its room, so it goes ahead of the profile's claims.
    entries = [entry for entry in kept if entry.section == "profile"] + entries
    entries += [entry for entry in kept if entry.section != "profile"]
    beyond["note"] += len(free) - len(kept)
    return Gathered(Material(entries, beyond, folder), index, claims)


def waits_for_cue(claim: Claim) -> bool:
    """Return whether the hook gives a claim at its moment, in place of loading it into every session.

    A wish or a fact is loaded whatever cues it has, since it matters before any call is made.
    """
    return claim.kind not in ("preference", "fact") and bool(valid_cues(claim.cues))


def _section_of(note: NoteText, claim: Claim) -> str:
    if is_profile(note.path) and not claim.status:
        return "profile"
    if claim.status == "retired":
        return "ending"
    return "confirmed" if claim.status == "confirmed" else "unconfirmed"


def _source(note: NoteText, claim: Claim) -> str:
    return "\n".join(note.lines[claim.start - 1 : claim.end]).rstrip()


def _wording(note: NoteText, claim: Claim, is_due: bool, said_on: str) -> str:
    """A claim on one line, with all that limits it."""
    text = note.words(claim)
    if details := note.details(claim):
        text += f" ({'; '.join(details)})"
    # The day of saying stands in the citation. Here it would read as the day on which the thing began.
    is_only_said_then = claim.since == said_on != claim.until
    if period := period_text("" if is_only_said_then else claim.since, claim.until):
        text += f" ({period})"
    if claim.condition:
        text += f" (Condition: {claim.condition})"
    if claim.counterexample:
        text += f" (Counterexample: {claim.counterexample})"
    if _section_of(note, claim) == "unconfirmed":
        text += " (unconfirmed)"
    if is_due:
        text += " (due for a check)"
    return squeeze(text)


def _is_retired(skill: NoteText) -> bool:
    """Return whether a skill's own status, which stands below its title, is retired."""
    return bool(skill.claims) and skill.claims[0].shape == "entry" and skill.claims[0].status == "retired"


def _standing(claim: Claim, scores: Standings) -> tuple[float, bool]:
    return scores.get(claim_key(claim), (0, False)) if scores else (0, False)


def _rank(claim: Claim, scores: Standings) -> tuple[float, int, int]:
    weight = _standing(claim, scores)[0]
    kind = _GUIDING.index(claim.kind) if claim.kind in _GUIDING else len(_GUIDING)
    return -weight, kind, -len(claim.evidence)


def claim_entry(
    note: NoteText,
    claim: Claim,
    scores: Standings,
    listed: Sequence[BriefingEntry],
    who_said: WhoSaid | None = None,
) -> BriefingEntry:
    section = _section_of(note, claim)
    citation, said_on = note.path, ""
    if who_said and (said := who_said(claim)):
        citation, said_on = f"{note.path}; {', '.join(filter(None, said))}", said[1]
    return BriefingEntry(
        section,
        f"- {_wording(note, claim, _standing(claim, scores)[1], said_on)} [{citation}]",
        note.path,
        branches_in(claim.condition),
        words=squeeze(note.words(claim)),
        source=note.digest if section == "profile" else _source(note, claim),
        echo=echo_of(note, claim, listed),
        since=claim.since,
        until=claim.until,
        is_retired=claim.status == "retired",
    )


def _skill_entry(note: NoteText, listed: Sequence[BriefingEntry]) -> BriefingEntry:
    """A skill goes by its name and description."""
    about = note.front_matter.get("description", "")
    source = next((line.strip() for line in note.lines if line.lstrip().startswith("description")), "")
    name = note.front_matter.get("name") or PurePosixPath(note.path).parent.name
    echo = next((entry.text for entry in listed if f"]({note.path}) — {about}" in entry.text), "")
    return BriefingEntry("skill", f"- {name}: {about} [{note.path}]", note.path, source=source, echo=echo)


def _pointed_to(
    notes: Sequence[NoteText], index: NoteText | None, listed: Sequence[BriefingEntry]
) -> set[str]:
    """Return the paths of the notes whose free text the index stands in for. The profile is never one."""
    text = index.text if index else ""
    # Asking of each note whether the index names it would take time in the square of their number.
    named = set(text.translate(str.maketrans("()[]<>`|#", " " * 9)).replace(" ./", " ").split())
    pointed = set()
    for note in notes:
        if is_profile(note.path) or not named & {note.path, PurePosixPath(note.path).stem}:
            continue
        if note.has_prose and not _has_only_echoes(note, listed):
            pointed.add(note.path)
    return pointed


def _has_only_echoes(note: NoteText, listed: Sequence[BriefingEntry]) -> bool:
    """Return whether the index names a note only for labelled claims, such as a dream adds to it."""
    lines = [entry for entry in listed if note.path in entry.text] if note.labelled else []
    return bool(lines) and {entry.text for entry in lines} <= {
        echo_of(note, claim, lines) for claim in note.labelled
    }


def _prose_entries(notes: Sequence[NoteText], patterns: Sequence[str]) -> Iterator[BriefingEntry]:
    """Yield an entry for each note's free text, the profile first. A description stands in for the text."""
    room = 3 * CAP
    for note in sorted(notes, key=lambda note: not is_profile(note.path)):
        section = "profile" if is_profile(note.path) else "note"
        about = note.front_matter.get("description", "") if section == "note" else ""
        text = squeeze(about) or "\n".join(note.free_text)
        more = len(note.free_text) if about else 0
        longest = max(min(room, CAP), 2 * OPENINGS[section])
        # A secret that is cut in two would no longer be known for one.
        body = redact(text[: longest + _LONGEST_SECRET], patterns)
        if max(len(text), len(body)) > longest:
            body = f"{body[:longest]}…"
            more += max(text.count("\n") - body.count("\n"), 1)
        room -= len(body)
        entry = BriefingEntry(section, "", note.path, source=note.digest, body=body, more=more)
        yield entry._replace(text=prose_text(entry, OPENINGS[section], partial(size_for, "")))


def redacted(entry: BriefingEntry, patterns: Sequence[str]) -> BriefingEntry:
    text, words, source = redact_all([entry.text, entry.words, entry.source], patterns)
    return entry._replace(text=text, words=words, source=source)


def _enough(entries: Iterator[BriefingEntry], patterns: Sequence[str]) -> list[BriefingEntry]:
    """Twice what fits, since some are loaded already; and as much again of what holds on some branches."""
    kept, used = [], [0, 0]
    for entry in entries:
        kind = bool(entry.branches)
        if used[kind] < 2 * CAP:
            used[kind] += min(len(entry.text), CAP // 10) + 40
            kept.append(redacted(entry, patterns))
        elif not kind:
            break
    return kept
