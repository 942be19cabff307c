"""Which recurring failures are a lesson. Sessions vote; one episode decides nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.failures import Failure
from dreamwell.dream.mining.features import features_of, head_feature, telling_shape
from dreamwell.dream.mining.fixes import Fix, blamed
from dreamwell.dream.mining.history import History
from dreamwell.dream.mining.steps import head, is_check, only_looks, prepares
from dreamwell.dream.record import Trace
from dreamwell.sessions.diagnostics import Weight, is_passing_fault, is_refusal, is_routine, weigh
from dreamwell.triggers import SHELL, Trigger, call_features, foresees


@dataclass(frozen=True)
class Trap:
    failures: tuple[Failure, ...]
    """The one to quote comes first."""
    error: str
    fix: Fix | None
    trigger: Trigger
    subject: tuple[str, ...]
    """The words of the call that fails."""
    followers: tuple[Attempt, ...] = ()
    """Later sessions that used the fix from the start."""


@dataclass(frozen=True)
class Mined:
    traps: tuple[Trap, ...]
    unsure: tuple[Trap, ...]
    failures: tuple[Failure, ...]


def mine(traces: Sequence[Trace]) -> Mined:
    history = History(traces)
    groups: dict[str, list[Failure]] = defaultdict(list)
    for failure in history.failures:
        for key in failure.errors:
            groups[key].append(failure)
    traps: list[Trap] = []
    unsure: list[Trap] = []
    explained: set[Failure] = set()
    for key in sorted(groups, key=lambda key: -_sessions(groups[key])):
        group = [failure for failure in groups[key] if failure not in explained]
        if len(group) * 2 < len(groups[key]):
            continue
        votes = _Votes(history, key, group)
        if trap := votes.sure():
            explained.update(trap.failures)
            _gather(traps, trap)
        elif votes.is_lead() and not any(set(group) & set(other.failures) for other in unsure):
            unsure.append(votes.trap())
    unsure = [trap for trap in unsure if explained.isdisjoint(trap.failures)]
    open_ = [trap for trap in unsure if not any(_covers(sure, trap) for sure in traps)]
    return Mined(tuple(traps), tuple(open_), tuple(history.failures))


class _Votes:
    """How the sessions that met one error dealt with it."""

    def __init__(self, history: History, key: str, group: list[Failure]) -> None:
        self._history, self._key, self._group = history, key, group
        by_fix: dict[tuple[str, ...], list[Failure]] = defaultdict(list)
        for failure in group:
            if isinstance(fix := history.fixes[failure], Fix):
                by_fix[fix.key].append(failure)
        voters = max(by_fix.values(), key=_sessions, default=[])
        usual = Counter(blamed(each)[-1].words for each in voters or group if each.attempt.steps)
        self._best = max(
            voters or group,
            key=lambda each: (
                usual[blamed(each)[-1].words] if each.attempt.steps else 0,
                -len(each.attempt.call.text),
            ),
        )
        self._fix = found if isinstance(found := history.fixes[self._best], Fix) else None
        self._error = self._best.errors[key]
        self._fixed = _sessions(voters)
        self._edited = _sessions(failure for failure in group if history.fixes[failure] == "edited")
        self._is_rejection = self._best.rejection == self._error

    def trap(self) -> Trap:
        best, fix = self._best, self._fix
        failures = (best, *(failure for failure in self._group if failure is not best))
        step = (fix.broken if fix else None) or next(reversed(blamed(best)), None)
        features, subject = telling_shape(self._history, failures, step, fix) or (
            (),
            head(step) if step else (),
        )
        trap = Trap(failures, self._error, fix, Trigger(best.attempt.tool, features, (self._key,)), subject)
        if best.is_glob and features:
            # The shell says the same of a pattern that was meant as one and found nothing.
            return replace(trap, failures=tuple(each for each in failures if _foreseen(trap, each)))
        return trap

    def sure(self) -> Trap | None:
        if not self._fix and (_sessions(self._group) < 2 or self._edited):
            return None
        if self._fixed < 2 and (self._edited or is_routine(self._error) or is_passing_fault(self._error)):
            return None
        fix = self._fix
        if fix and fix.kind == "step" and is_passing_fault(self._error) and not prepares(fix.working):
            return None
        trap = self.trap()
        if self._fixed * 2 < self._edited or _is_over(self._history, trap):
            return None
        if self._fixed >= 2 or (_sessions(trap.failures) >= 2 and self._recurrence_is_enough(trap)):
            return trap
        followers = _followers(self._history, trap, self._fix) if self._fix else ()
        return replace(trap, followers=followers) if followers else None

    def _recurrence_is_enough(self, trap: Trap) -> bool:
        fix = self._fix
        if fix and fix.kind == "step":
            return fix.broken is not None and head(fix.working)[:2] == head(fix.broken)[:2]
        if trap.trigger.tool != SHELL and not self._is_rejection and not fix:
            return _sessions(trap.failures) >= 3 and not self._is_search()
        if self._is_search() or not (trap.trigger.features or fix):
            return False
        if self._is_rejection or fix:
            return True
        # Without a fix it takes a refusal, since many commands fail only to report how things stand.
        calls = self._history.matching(SHELL, trap.trigger.features)
        never = all(id(each) in self._history.failed for each in calls)
        return never and is_refusal(self._error) and not is_check(trap.subject)

    def is_lead(self) -> bool:
        if is_routine(self._error) or is_passing_fault(self._error) or self._is_search():
            return False
        if _sessions(self._group) >= 2:
            return not self._edited or weigh(self._error) >= Weight.ERROR
        return self._is_rejection and self._fix is not None and not _is_over(self._history, self.trap())

    def _is_search(self) -> bool:
        """Looking for something that is not there."""
        if self._best.is_glob:
            return self._fix is None
        is_absence = any(words in self._error.lower() for words in ("no such file", "not found", "not exist"))
        return is_absence and not self._is_rejection and all(map(only_looks, blamed(self._best)))


def _is_over(history: History, trap: Trap) -> bool:
    """The same call has passed since it last failed."""
    if trap.trigger.features:
        last = max(history.matching(trap.trigger.tool, trap.trigger.features), key=history.place)
        return id(last) not in history.failed
    return trap.fix is not None and trap.fix.kind in ("words", "instead") and bool(trap.failures[0].rejection)


def _followers(history: History, trap: Trap, fix: Fix) -> tuple[Attempt, ...]:
    """Later sessions that went straight to the fix."""
    failure = trap.failures[0]
    if fix.broken is None or fix.kind in ("instead", "joiner") or _is_typo(fix):
        return ()
    if fix.kind in ("words", "quoting") and not (
        trap.trigger.features and (fix.added or fix.kind == "quoting")
    ):
        return ()
    gained = features_of(fix.working) - features_of(fix.broken)
    marks = sorted(
        each for each in gained if each[:4] == "env:" or each[5:] in fix.added or each[:6] == "word:-"
    )
    uses = [
        each
        for each in history.matching(SHELL, (head_feature(head(fix.working)[:2]), *marks))
        if _uses(history, fix, each)
    ]
    since = history.place(failure.attempt)
    # What was habit already proves nothing, unless the error itself says that the call was wrong.
    if not failure.rejection and any(history.place(each) < since for each in uses):
        return ()
    later = {
        history.traces[each.session].session.lineage or each.session: each
        for each in uses
        if history.place(each) > since and id(each) not in history.failed
    }
    return tuple(each for family, each in later.items() if family != failure.family)


def _uses(history: History, fix: Fix, use: Attempt) -> bool:
    if fix.kind == "quoting":
        quoted = [
            new
            for old, new in zip(fix.broken.raw if fix.broken else (), fix.working.raw, strict=True)
            if old != new
        ]
        marks = set("*?[&") & set("".join(quoted))
        return any(
            word[:1] in "'\"" and "/" in word and marks & set(word) for step in use.steps for word in step.raw
        )
    if fix.kind == "directory":
        return any(
            step.words[0] == "cd" and step.words[-1].rstrip("/").endswith(fix.added[0]) for step in use.steps
        )
    if fix.kind == "step" and fix.broken:
        attempts = history.traces[use.session].attempts
        following = (
            step for each in attempts[attempts.index(use) :][:2] if each.passed for step in each.steps
        )
        return any(head(step) == head(fix.broken) for step in following)
    return True


def _is_typo(fix: Fix) -> bool:
    if len(fix.removed) != 1 or len(fix.added) != 1:
        return False
    wrong, right = fix.removed[0], fix.added[0]
    if right.endswith("/" + wrong) or wrong.rstrip("0123456789.") == right.rstrip("0123456789."):
        return False
    return Counter(wrong) == Counter(right) or SequenceMatcher(None, wrong, right).ratio() >= 0.8


def _foreseen(trap: Trap, failure: Failure) -> bool:
    attempt = failure.attempt
    return foresees(trap.trigger, attempt.tool, call_features(attempt.tool, attempt.call.text))


def _covers(trap: Trap, other: Trap) -> bool:
    same_fix = trap.fix and other.fix and trap.fix.key == other.fix.key and trap.subject == other.subject
    return bool(same_fix) or _foreseen(trap, other.failures[0])


def _gather(traps: list[Trap], new: Trap) -> None:
    """One call that fails with two messages is one trap."""
    for number, trap in enumerate(traps):
        if _covers(trap, new):
            trigger = trap.trigger._replace(errors=trap.trigger.errors + new.trigger.errors)
            traps[number] = replace(trap, failures=trap.failures + new.failures, trigger=trigger)
            return
    traps.append(new)


def _sessions(failures: Iterable[Failure]) -> int:
    return len({failure.family for failure in failures})
