"""A later session that used a fix from the start, which seconds the one session that found it."""

from collections import Counter
from difflib import SequenceMatcher

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.rules.traps.features import features_of, head_feature
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.history import CallHistory
from dreamwell.dream.rules.traps.steps import head
from dreamwell.dream.rules.traps.votes import Vote
from dreamwell.sessions.shell import Step
from dreamwell.triggers import SHELL

_TYPO = 0.8
"""How alike two words are when one is a slip for the other."""


def find_follower(history: CallHistory, vote: Vote, always_fails: bool) -> Attempt | None:
    """Return the first call of another session that went straight to the fix, if that shows anything."""
    failure, fix = vote.failure, vote.fix
    if fix.broken is None or fix.is_weak or _is_typo(fix):
        return None
    is_visible_rewrite = fix.kind == "quoting" or (fix.kind == "words" and bool(fix.added))
    if fix.kind not in ("step", "directory") and not (is_visible_rewrite and always_fails):
        return None

    gained = features_of(fix.working) - features_of(fix.broken)
    marks = sorted(mark for mark in gained if mark.startswith(("env:", "word:-")) or mark[5:] in fix.added)
    calls = history.matching(SHELL, (head_feature(head(fix.working)[:2]), *marks))
    uses = sorted((call for call in calls if _uses(history, fix, fix.broken, call)), key=history.place)
    since = history.place(failure.attempt)
    # What was habit already proves nothing, unless the error itself says that the call was wrong.
    if uses and history.place(uses[0]) < since and not failure.rejection:
        return None
    for call in uses:
        session = history.traces[call.session].session
        is_independent = (session.lineage or session.family) != failure.family
        if is_independent and history.place(call) > since and id(call) not in history.failed:
            return call
    return None


def _uses(history: CallHistory, fix: Fix, broken: Step, call: Attempt) -> bool:
    if fix.kind == "quoting":
        quoted = "".join(word for word in fix.working.raw if word not in broken.raw)
        marks = set("*?[&") & set(quoted)
        words = [word for step in call.steps for word in step.raw if " " not in word]
        return any(word[:1] in "'\"" and "/" in word and marks & set(word) for word in words)
    if fix.kind == "directory":
        folders = [step.words[-1].rstrip("/") for step in call.steps if step.words[0] == "cd"]
        return any(folder.endswith(fix.added[0]) for folder in folders)
    if fix.kind == "step":
        attempts = history.traces[call.session].attempts
        this_and_next = attempts[attempts.index(call) :][:2]
        steps = [step for attempt in this_and_next if attempt.passed for step in attempt.steps]
        return any(head(step) == head(broken) for step in steps)
    return True


def _is_typo(fix: Fix) -> bool:
    if len(fix.removed) != 1 or len(fix.added) != 1:
        return False
    wrong, right = fix.removed[0], fix.added[0]
    if right.endswith("/" + wrong) or wrong.rstrip("0123456789.") == right.rstrip("0123456789."):
        return False
    return Counter(wrong) == Counter(right) or SequenceMatcher(None, wrong, right).ratio() >= _TYPO
