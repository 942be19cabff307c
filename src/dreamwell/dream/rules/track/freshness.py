"""Freshness: which claims to check again first. Being due changes no note; age is no evidence.

The present is the end of the latest session, so a project that nobody works on does not go stale.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import log2
from pathlib import PurePath

from dreamwell.dream.proposal import Evidence, Lead, Target
from dreamwell.dream.record import Record
from dreamwell.dream.rules.track.depends import MISSING, named_files
from dreamwell.dream.rules.track.exposure import ShownClaims
from dreamwell.notes.claims import Claim
from dreamwell.recall.scores import Score, claim_key
from dreamwell.sessions.events import Session
from dreamwell.text import clip

_UNKNOWN = Score()
_DAY = 86_400
_STALE_DAYS = 30
_DUE = 10
"""No more fall due by age, or the mark would mean nothing."""
_VOLATILE = (
    ("a port", 3, re.compile(r"(?:\bport\b|端口|localhost|127\.0\.0\.1)\D{0,20}\d{2,5}\b", re.IGNORECASE)),
    (
        "a version",
        3,
        re.compile(r"(?<![\d.])\d{1,4}\.\d{1,4}(?![\d%]| ?[a-zA-Z]{1,2}\b)|\bv\d|(?:version|版本) ?\d"),
    ),
    ("an address", 2, re.compile(r"https?://\w")),
    ("a path", 1, re.compile(r"[\w~.]/[\w.-]{1,80}(?:/|\.\w)")),
)


@dataclass(frozen=True)
class Freshness:
    scores: dict[str, Score]
    """By `claim_key`: the track record, with reads, checks and what is due."""
    due: dict[Target, str]
    """Why each is due, the most pressing first."""
    leads: tuple[Lead, ...]


def already_due(record: Record, earlier: Mapping[str, Score], files: Mapping[str, str]) -> frozenset[Target]:
    """Return the claims that are known to be due before any session is read."""
    keys = {key for key, score in earlier.items() if score.due}
    keys |= {key for key, state in files.items() if key in earlier and earlier[key].basis not in ("", state)}
    if not keys:
        return frozenset()
    return frozenset(target for target in record.claims if claim_key(target.claim) in keys)


def assess(
    record: Record,
    tracked: Mapping[Target, Score],
    earlier: Mapping[str, Score],
    files: Mapping[str, str],
    shown: ShownClaims,
    support: Mapping[tuple[str, int], Iterable[Evidence]],
) -> Freshness:
    """Return each claim's score with when it was last checked, and the claims that are due.

    `support` is what bears each claim out, by its path and line. `files` are from `file_states`.
    """
    timeline = _Timeline(record)
    scores: dict[str, Score] = {}
    changed: dict[Target, str] = {}
    aged: list[_AgedClaim] = []
    for target in sorted(record.claims, key=lambda target: target not in tracked):
        claim, key = target.claim, claim_key(target.claim)
        if key in scores or claim.status == "retired":
            continue
        old, score = earlier.get(key, _UNKNOWN), tracked.get(target, _UNKNOWN)
        readers = [timeline.sessions[session] for session in shown.get(target, ())]
        times = [old.checked, score.checked, *timeline.cited_times(claim)]
        times += [cited.time for cited in support.get((target.path, claim.start), ())]
        checked = max(filter(None, times), default=None)
        score = replace(score, reads=len({reader.family for reader in readers}), checked=checked)
        if state := files.get(key):
            # Only a check that comes after the change was noticed is sure to have seen it.
            is_rechecked = old.due and checked != old.checked
            score = replace(score, basis=state if is_rechecked or not old.basis else old.basis)
            if state == MISSING:
                changed[target] = f"{', '.join(named_files(claim))} cannot be found"
            elif state != score.basis:
                changed[target] = f"{', '.join(named_files(claim))} has changed"
        elif stale := timeline.aged(target, score, readers):
            aged.append(stale)
        scores[key] = score

    due = dict(changed)
    for stale in sorted(aged, key=lambda stale: -stale.urgency)[:_DUE]:
        due[stale.target] = stale.why
    for target in due:
        key = claim_key(target.claim)
        scores[key] = replace(scores[key], due=True)
    leads = [
        Lead(f"Check “{clip(target.claim.text, 70)}” ({place(target)}): {why}")
        for target, why in changed.items()
    ]
    known = {key: score for key, score in scores.items() if score != _UNKNOWN}
    return Freshness(scores=known, due=due, leads=tuple(leads))


def place(target: Target) -> str:
    """Return `PATH:LINE`, with only the name of an instruction file."""
    path = PurePath(target.path).name if target.is_in_instruction_file else target.path
    return f"{path}:{target.claim.start}"


@dataclass(frozen=True)
class _AgedClaim:
    target: Target
    urgency: float
    why: str


class _Timeline:
    """When a record's sessions took place, by which its claims age."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.sessions = {session.id: session for session in record.sessions}
        self._now = max((session.ended or 0 for session in record.sessions), default=0)
        self._start = self._first_start(record.sessions)
        self._families = len({session.family for session in record.sessions})

    def cited_times(self, claim: Claim) -> list[float | None]:
        """Return when each session that the claim cites ended."""
        times = []
        for citation in claim.evidence:
            times += [self.sessions[session].ended for session in self._record.named(citation.session)]
        return times

    def aged(self, target: Target, score: Score, readers: Sequence[Session]) -> _AgedClaim | None:
        """Return the claim if sessions read it, it is of a kind that changes, and no check is recent."""
        if self._record.is_always_loaded(target):
            first_read, reads = self._start, score.reads + self._families
        elif readers:
            first_read, reads = self._first_start(readers), score.reads
        else:
            return None
        days = int(self._now - (score.checked or first_read)) // _DAY
        if days < _STALE_DAYS or not (volatility := _volatility(target.claim)):
            return None
        kind, weight = volatility
        when = f"last checked {days} days ago" if score.checked else f"not checked in {days} days of sessions"
        return _AgedClaim(target, urgency=weight * days * log2(2 + reads), why=f"{kind}, {when}")

    def _first_start(self, sessions: Iterable[Session]) -> float:
        return min((session.started for session in sessions if session.started), default=self._now)


def _volatility(claim: Claim) -> tuple[str, int] | None:
    """Return what the claim holds that tends to change, such as "a port", with its weight."""
    if claim.shape == "code" or claim.status == "disputed":
        return None
    # A link to another note is no claim about the world.
    text = re.sub(r"\]\((?!http)[^()\n]{1,500}\)", "]", claim.text)
    for name, weight, shape in _VOLATILE:
        if shape.search(text):
            return name, weight
    return None
