"""The margin of a note: beside each claim, its account with its cues, track record and history."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from dreamwell.app.accounts import Account, Accounts, Standing
from dreamwell.database.connection import Database
from dreamwell.dream.report import LessonRecord
from dreamwell.dream.rules.audit.commands import is_path
from dreamwell.dream.summary import replay_text
from dreamwell.dream.verdicts import is_about
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Claim
from dreamwell.notes.history import Version, version_content
from dreamwell.notes.note import Note
from dreamwell.notes.periods import has_begun
from dreamwell.recall.cues.grammar import parse_cue
from dreamwell.recall.hook_read import lesson_key
from dreamwell.recall.marks import read_deliveries
from dreamwell.recall.scores import Score, claim_key, scores_of
from dreamwell.text import squeeze

_TONES: dict[str, tuple[Standing, ...]] = {
    "against": ("quote not found", "contradicted", "contradicted in part", "disputed"),
    "unsure": ("in doubt", "unconfirmed", "marked confirmed"),
    "for": ("confirmed", "supported", "supported in part", "corrected"),
    "elsewhere": ("cannot be checked here",),
    "neutral": ("used", "not checked yet"),
    "ended": ("replaced", "over", "retired"),
    "blank": ("no evidence",),
}


@dataclass(frozen=True)
class ShownCue:
    text: str
    fault: str
    """Why it cannot be read, if it cannot."""
    replay: str
    """What it would have done in the sessions before it was accepted, if a dream proposed it."""


@dataclass(frozen=True)
class Remark:
    """What the margin says of one claim."""

    account: Account
    score: Score | None
    cues: tuple[ShownCue, ...]
    delivered: int
    stopped: int
    lesson: LessonRecord | None
    is_to_come: bool
    since: Version | None
    """The oldest of the versions at hand from which its words have stood unchanged."""

    @property
    def tone(self) -> str:
        return next(tone for tone, standings in _TONES.items() if self.account.standing in standings)

    @property
    def label(self) -> str:
        verdict = self.account.verdict
        if self.account.standing != "used" or verdict is None:
            return self.account.standing
        if not verdict.named:
            return "command or path seen"
        return "path seen" if all(map(is_path, verdict.named)) else "command ran"


def remarks(
    database: Database, store: Store, accounts: Accounts, path: str, versions: Sequence[Version]
) -> list[Remark]:
    """Return a remark on each claim of a note. `versions` are the note's, newest first."""
    scores = scores_of(database, store.id)
    past = [(version, squeeze(version_text(database, store, version))) for version in versions]
    deliveries = read_deliveries(str(database.home), store.id)
    delivered = Counter(key for _, key, _ in deliveries)
    stopped = Counter(key for _, key, is_stop in deliveries if is_stop)
    lessons = {lesson.key: lesson for lesson in accounts.past.latest.lessons} if accounts.past.latest else {}
    found = []
    for account in accounts.of(path):
        claim = account.subject.claim
        key = lesson_key(claim.text)
        remark = Remark(
            account=account,
            score=scores.get(claim_key(claim)),
            cues=_cues(account, accounts),
            delivered=delivered[key],
            stopped=stopped[key],
            lesson=lessons.get(key),
            is_to_come=not has_begun(claim.since, accounts.record.today),
            since=_unchanged_since(accounts.record.notes[path], account.claim, past),
        )
        found.append(remark)
    return found


def tally(found: Sequence[Remark]) -> list[list[Remark]]:
    """Return the remarks in groups with one label, the gravest first."""
    groups: dict[str, list[Remark]] = {}
    for remark in sorted(found, key=lambda remark: get_args(Standing).index(remark.account.standing)):
        groups.setdefault(remark.label, []).append(remark)
    return list(groups.values())


def version_text(database: Database, store: Store, version: Version) -> str:
    """Return a version's text. That of a deletion, a redacted version or bytes that are no text is empty."""
    try:
        return Note(version.path, version_content(database, store, version.id) or b"").text
    except BadInput:
        return ""


def _cues(account: Account, accounts: Accounts) -> tuple[ShownCue, ...]:
    if not account.subject.claim.cues:
        return ()
    replays: dict[str, str] = {}
    for decided in accounts.accepted:
        change = decided.change
        is_own = squeeze(change.proposal.text) == squeeze(account.subject.claim.text)
        if is_own or decided is account.written_by or is_about(change, account.subject):
            replays |= {cue.text: replay_text(cue) for cue in change.proposal.cues}
    return tuple(
        ShownCue(text=text, fault=_fault_in(text), replay=replays.get(text, ""))
        for text in account.subject.claim.cues
    )


def _fault_in(cue: str) -> str:
    try:
        parse_cue(cue)
    except BadInput as error:
        return str(error)
    return ""


def _unchanged_since(note: Note, claim: Claim, past: list[tuple[Version, str]]) -> Version | None:
    """Return the oldest version since which every one has had the claim's words. `past` is newest first."""
    written = squeeze("".join(note.lines[claim.text_start - 1 : claim.text_end]))
    oldest = None
    for version, text in past:
        if written not in text:
            break
        oldest = version
    return oldest
