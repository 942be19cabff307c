"""Freshness: which claims to check again first. Being due changes no note; age is no evidence.

The present is the end of the latest session, so a project that nobody works on does not go stale.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import log2
from pathlib import PurePath

from dreamwell.dream.proposal import Evidence, Lead, Target
from dreamwell.dream.record import Record
from dreamwell.dream.rules.track.depends import MISSING, named_files
from dreamwell.dream.rules.track.exposure import ShownClaims
from dreamwell.recall.scores import Score, claim_key
from dreamwell.text import clip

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
    """What is known to be due before any session is read."""
    keys = {key for key, score in earlier.items() if score.due}
    keys |= {key for key, state in files.items() if key in earlier and earlier[key].basis not in ("", state)}
    return frozenset(each for each in record.claims if claim_key(each.claim) in keys) if keys else frozenset()


def assess(
    record: Record,
    tracked: Mapping[Target, Score],
    earlier: Mapping[str, Score],
    files: Mapping[str, str],
    shown: ShownClaims,
    support: Mapping[tuple[str, int], Iterable[Evidence]],
) -> Freshness:
    """`support` is what bears each claim out, by its path and line. `files` are from `file_states`."""
    sessions = {session.id: session for session in record.sessions}
    now = max((each.ended or 0 for each in record.sessions), default=0)
    start = min(filter(None, (each.started for each in record.sessions)), default=now)
    families = len({each.family for each in record.sessions})
    scores: dict[str, Score] = {}
    changed: dict[Target, str] = {}
    aged: list[tuple[float, Target, str]] = []
    for target in sorted(record.claims, key=lambda each: each not in tracked):
        claim, key = target.claim, claim_key(target.claim)
        if key in scores or claim.status == "retired":
            continue
        old, score = earlier.get(key, Score()), tracked.get(target, Score())
        readers = [sessions[id] for id in shown.get(target, ())]
        times = [
            old.checked,
            score.checked,
            *(each.time for each in support.get((target.path, claim.start), ())),
        ]
        times += [sessions[id].ended for each in claim.evidence for id in record.named(each.session)]
        checked = max(filter(None, times), default=None)
        score = replace(score, reads=len({each.family for each in readers}), checked=checked)
        if state := files.get(key):
            # Only a check that comes after the change was noticed is sure to have seen it.
            is_rechecked = old.due and checked != old.checked
            score = replace(score, basis=state if is_rechecked or not old.basis else old.basis)
            if state == MISSING or state != score.basis:
                names = ", ".join(named_files(claim))
                changed[target] = f"{names} {'cannot be found' if state == MISSING else 'has changed'}"
        is_loaded = target.path == record.index or target.is_in_instruction_file
        since = checked or (
            start if is_loaded else min(filter(None, (each.started for each in readers)), default=now)
        )
        days = int(now - since) // _DAY
        if days >= _STALE_DAYS and (is_loaded or readers) and not state and (kind := _volatility(target)):
            when = f"last checked {days} days ago" if checked else f"not checked in {days} days of sessions"
            urgency = kind[1] * days * log2(2 + score.reads + families * is_loaded)
            aged.append((urgency, target, f"{kind[0]}, {when}"))
        scores[key] = score
    due = changed | {target: why for _, target, why in sorted(aged, key=lambda each: -each[0])[:_DUE]}
    for key in (claim_key(target.claim) for target in due):
        scores[key] = replace(scores[key], due=True)
    leads = (
        Lead(f"Check “{clip(each.claim.text, 70)}” ({place(each)}): {why}") for each, why in changed.items()
    )
    return Freshness({key: score for key, score in scores.items() if score != Score()}, due, tuple(leads))


def place(target: Target) -> str:
    return (
        f"{PurePath(target.path).name if target.is_in_instruction_file else target.path}:{target.claim.start}"
    )


def _volatility(target: Target) -> tuple[str, int] | None:
    claim = target.claim
    if claim.shape == "code" or claim.status == "disputed":
        return None
    # A link to another note is no claim about the world.
    text = re.sub(r"\]\((?!http)[^()\n]{1,500}\)", "]", claim.text)
    return next(((name, weight) for name, weight, shape in _VOLATILE if shape.search(text)), None)
