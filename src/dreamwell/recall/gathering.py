"""From the Markdown of one folder to the entries of a briefing.

A store and the hook both come here, so it keeps to the standard library.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from dreamwell.notes.claims import Claim, claim_key, claims_in
from dreamwell.notes.front_matter import parse_front_matter
from dreamwell.notes.index import find_index
from dreamwell.notes.labels import FIELDS, KINDS, STATUSES
from dreamwell.notes.plain_blocks import plain_blocks
from dreamwell.recall.cues.grammar import valid_cues
from dreamwell.recall.entries import BriefingEntry, branches_in, index_entries
from dreamwell.recall.fitting import CAP, Material
from dreamwell.redaction import redact, redact_all
from dreamwell.text import squeeze

Standings = Mapping[str, tuple[float, bool]]
"""By `claim_key`, the weight of a claim's track record, and whether it is due for a check."""

_LABELS = {word.lower() for known in (*STATUSES.values(), *KINDS.values(), FIELDS["cue"]) for word in known}
_GUIDING = ("preference", "trap", "rule")
_ECHO = 80
_SUMMARY = 160


class NoteText:
    """A note's text, and what is read from it when it is needed."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.replace("\r\n", "\n").split("\n")

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return claims_in(plain_blocks(self.text))

    @cached_property
    def front_matter(self) -> dict[str, str]:
        return parse_front_matter(self.lines)


class Gathered(NamedTuple):
    material: Material
    index_note: NoteText | None
    claims: Sequence[tuple[NoteText, Claim]]
    """Those with a status or a kind."""


def gather(
    texts: Mapping[str, str],
    *,
    folder: str,
    skipped: int,
    scores: Standings,
    patterns: Sequence[str],
    has_hook: bool,
) -> Gathered:
    """Return the entries of these notes, the best first, as many as a briefing on any branch could use.

    `skipped` counts the notes that could not be read, and `patterns` are the user's own for secrets.
    """
    notes = {path: NoteText(path, texts[path]) for path in sorted(texts)}
    index = notes.get(find_index(notes) or "")
    listed, more = index_entries(redact(index.text, patterns), index.path) if index else ([], 0)
    claims = [(note, claim) for note in notes.values() if note is not index for claim in _labelled(note)]
    claims.sort(key=lambda pair: _rank(pair[1], scores))
    listed = _with_doubts(listed, claims)
    told = {note.path for note, _ in claims}
    index_text = index.text if index else ""
    # Asking of each note whether the index names it would take time in the square of their number.
    named = set(index_text.translate(str.maketrans("()[]<>`|#", " " * 9)).replace(" ./", " ").split())
    others = [
        note
        for path, note in notes.items()
        if not (note is index or path in told or _is_skill(note) or named & {path, PurePosixPath(path).stem})
    ]
    current = [(note, claim) for note, claim in claims if claim.status not in ("disputed", "retired")]
    skills = [note for note in notes.values() if _is_skill(note) and not _is_retired(note)]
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
    for section, chosen in (
        ("confirmed", [(note, claim) for note, claim in current if claim.status == "confirmed"]),
        ("unconfirmed", [(note, claim) for note, claim in current if claim.status != "confirmed"]),
    ):
        made = (claim_entry(note, claim, scores, listed) for note, claim in chosen)
        entries += (kept := _enough(made, patterns))
        beyond[section] = len(chosen) - len(kept)
    for section, files in (("skill", skills), ("note", others)):
        entries += (kept := _enough((_note_entry(section, note, listed) for note in files), patterns))
        beyond[section] = beyond.get(section, 0) + len(files) - len(kept)
    return Gathered(Material(entries, beyond, folder), index, claims)


def waits_for_cue(claim: Claim) -> bool:
    """Return whether the hook gives a claim at its moment, in place of loading it into every session.

    A wish or a fact is loaded whatever cues it has, since it matters before any call is made.
    """
    return claim.kind not in ("preference", "fact") and bool(valid_cues(claim.cues))


def _source(note: NoteText, claim: Claim) -> str:
    return "\n".join(note.lines[claim.start - 1 : claim.end]).rstrip()


def _wording(claim: Claim, is_due: bool) -> str:
    """A claim on one line, with all that limits it."""
    text = claim.text
    if claim.condition:
        text += f" (Condition: {claim.condition})"
    if claim.counterexample:
        text += f" (Counterexample: {claim.counterexample})"
    if claim.status != "confirmed":
        text += " (unconfirmed)"
    if is_due:
        text += " (due for a check)"
    return squeeze(text)


def _is_skill(note: NoteText) -> bool:
    return note.path.startswith("skills/") and note.path.endswith("/SKILL.md")


def _is_retired(skill: NoteText) -> bool:
    """Return whether a skill's own status, which stands below its title, is retired."""
    return bool(skill.claims) and skill.claims[0].shape == "entry" and skill.claims[0].status == "retired"


def _labelled(note: NoteText) -> list[Claim]:
    """Those with a status or a kind. Most notes have none, and are not worth parsing."""
    text = note.text.lower()
    if _is_skill(note) or not any(label in text for label in _LABELS):
        return []
    return [claim for claim in note.claims if claim.status or claim.kind or claim.cues]


def _standing(claim: Claim, scores: Standings) -> tuple[float, bool]:
    return scores.get(claim_key(claim), (0, False)) if scores else (0, False)


def _rank(claim: Claim, scores: Standings) -> tuple[float, int, int]:
    weight = _standing(claim, scores)[0]
    kind = _GUIDING.index(claim.kind) if claim.kind in _GUIDING else len(_GUIDING)
    return -weight, kind, -len(claim.evidence)


def _echo(claim: Claim, listed: Sequence[BriefingEntry]) -> str:
    start = squeeze(claim.text)[:_ECHO]
    for entry in listed:
        if (len(start) > 15 and start in entry.text) or claim.is_titled_by(entry.text):
            return entry.text
    return ""


def _with_doubts(
    listed: list[BriefingEntry], claims: Sequence[tuple[NoteText, Claim]]
) -> list[BriefingEntry]:
    """A line of the index must not go on asserting what its note has taken back."""
    withdrawn = {
        _echo(claim, [entry for entry in listed if note.path in entry.text]): claim.status
        for note, claim in claims
        if claim.status in ("disputed", "retired")
    }
    if not withdrawn:
        return listed
    for _, claim in claims:
        if claim.status == "confirmed":
            withdrawn.pop(_echo(claim, [entry for entry in listed if entry.text in withdrawn]), None)
    return [
        entry._replace(text=f"{entry.text} (disputed)", source=entry.text)
        if entry.text in withdrawn
        else entry
        for entry in listed
        if withdrawn.get(entry.text) != "retired"
    ]


def claim_entry(
    note: NoteText, claim: Claim, scores: Standings, listed: Sequence[BriefingEntry]
) -> BriefingEntry:
    return BriefingEntry(
        "confirmed" if claim.status == "confirmed" else "unconfirmed",
        f"- {_wording(claim, _standing(claim, scores)[1])} [{note.path}]",
        note.path,
        branches_in(claim.condition),
        words=squeeze(claim.text),
        source=_source(note, claim),
        echo=_echo(claim, listed),
    )


def _note_entry(section: str, note: NoteText, listed: Sequence[BriefingEntry]) -> BriefingEntry:
    """A skill goes by its name and description, and any other note by its description or first claim."""
    about = note.front_matter.get("description", "")
    source = next((line.strip() for line in note.lines if line.lstrip().startswith("description")), "")
    if section == "skill":
        name = note.front_matter.get("name") or PurePosixPath(note.path).parent.name
        echo = next((entry.text for entry in listed if f"]({note.path}) — {about}" in entry.text), "")
        return BriefingEntry(section, f"- {name}: {about} [{note.path}]", note.path, source=source, echo=echo)
    claim = next(iter(note.claims), None)
    if claim and not about and len(claim.text) <= _SUMMARY:
        about, source = squeeze(claim.text), _source(note, claim)
    text = f"- {note.path}: {about}" if about else f"- {note.path}"
    return BriefingEntry(section, text, note.path, source=source)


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
