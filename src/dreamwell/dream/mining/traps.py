"""Which recurring failures are a lesson. Sessions vote; one episode decides nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.failures import Failure, find_failures
from dreamwell.dream.mining.fixes import Fix, blamed, find_fix, head, named_words
from dreamwell.dream.record import Trace
from dreamwell.sessions.shell import Step
from dreamwell.triggers import SHELL, Trigger, call_features, foresees, step_features

_RELIABLE = 0.8
"""How often a call must fail before it is worth a warning beforehand."""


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
    history = _History(traces)
    groups: dict[str, list[Failure]] = defaultdict(list)
    for failure in history.failures:
        for key in failure.errors:
            groups[key].append(failure)
    traps: list[Trap] = []
    unsure: list[Trap] = []
    explained: set[Failure] = set()
    for key in sorted(groups, key=lambda key: -_sessions(groups[key])):
        group = [failure for failure in groups[key] if failure not in explained]
        if not group or len(group) * 2 < len(groups[key]):
            continue
        trap, sure = _judge(history, key, group)
        if trap and sure:
            explained.update(trap.failures)
            _gather(traps, trap)
        elif trap and not any(set(trap.failures) & set(other.failures) for other in unsure):
            unsure.append(trap)
    open_ = [
        trap
        for trap in unsure
        if not any(_covers(sure, trap) for sure in traps) and explained.isdisjoint(trap.failures)
    ]
    return Mined(tuple(traps), tuple(open_), tuple(history.failures))


class _History:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces
        self.failures = find_failures(traces)
        self.failed = {id(failure.attempt) for failure in self.failures}
        self.fixes = {failure: find_fix(failure, self.failed) for failure in self.failures}
        self.order = {trace.session.id: number for number, trace in enumerate(traces)}
        self.families = {trace.session.id: trace.session.family for trace in traces}

    @cached_property
    def _settled(self) -> list[Attempt]:
        return [
            attempt
            for trace in self.traces
            for attempt in trace.attempts
            if attempt.call.act in ("shell", "other") and (attempt.passed or id(attempt) in self.failed)
        ]

    def matching(self, trigger: Trigger) -> list[Attempt]:
        """Oldest first."""
        # Most calls are ruled out by one word, without parsing them.
        word = max(
            (each.partition(":")[2].split(" ")[-1] for each in trigger.features if each[0] != "!"),
            key=len,
            default="",
        )
        return [
            attempt
            for attempt in self._settled
            if word in attempt.call.text
            and foresees(trigger, attempt.tool, call_features(attempt.tool, attempt.call.text))
        ]

    def place(self, attempt: Attempt) -> tuple[float, int, int]:
        return attempt.call.time or 0, self.order[attempt.session], attempt.call.line


def _judge(history: _History, key: str, group: list[Failure]) -> tuple[Trap | None, bool]:
    votes: dict[tuple[str, ...], list[Failure]] = defaultdict(list)
    for failure in group:
        if isinstance(fix := history.fixes[failure], Fix):
            votes[fix.key].append(failure)
    voters = max(votes.values(), key=_sessions, default=[])
    edited = _sessions(failure for failure in group if history.fixes[failure] == "edited")
    best = min(voters or group, key=lambda failure: (not failure.rejection, len(failure.attempt.call.text)))
    fix = found if isinstance(found := history.fixes[best], Fix) else None
    is_rejection = best.rejection == best.errors[key]
    if not fix and not is_rejection and (edited or _sessions(group) < 2):
        return None, False
    trap = _trap(history, key, (best, *(failure for failure in group if failure is not best)), fix)
    if fix and _sessions(voters) >= 2 and _sessions(voters) * 2 >= edited:
        return trap, not _is_over(history, trap)
    if is_rejection and trap.trigger.features and _sessions(group) >= 2:
        return trap, not _is_over(history, trap)
    if fix and edited == 0 and (followers := _followers(history, trap, fix)):
        return replace(trap, followers=followers), True
    if _sessions(group) < 2 and not (is_rejection and fix):
        return None, False
    return (trap if edited <= _sessions(voters) else None), False


def _trap(history: _History, key: str, failures: tuple[Failure, ...], fix: Fix | None) -> Trap:
    best = failures[0]
    attempt = best.attempt
    step = (fix.broken if fix else None) or next(iter(blamed(best)), None)
    trigger = Trigger(attempt.tool, (), (key,))
    subject = head(step) if step else ()
    if fix is None or fix.kind != "step":
        ours = {id(failure.attempt) for failure in failures}
        for features, words in _candidates(best, step, fix):
            matched = history.matching(trigger._replace(features=features))
            struck = sum(id(each) in history.failed for each in matched)
            if struck >= _RELIABLE * len(matched) and sum(id(each) in ours for each in matched) * 2 >= len(
                ours
            ):
                trigger, subject = trigger._replace(features=features), words
                break
    return Trap(failures, best.errors[key], fix, trigger, subject)


def _candidates(
    failure: Failure, step: Step | None, fix: Fix | None
) -> Iterable[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Features that may set the failing calls apart, the broadest first, each with the words to call it by."""
    if step is None:
        words = [
            each.removeprefix("word:")
            for each in call_features(failure.attempt.tool, failure.attempt.call.text)[0]
        ]
        for word in sorted(named_words(failure.rejection, words), key=failure.rejection.rfind, reverse=True)[
            :1
        ]:
            yield (f"word:{word}",), (word,)
        return
    own = step_features((*step.env, *step.raw))
    heads = [head(step)[:end] for end in range(1, len(head(step)) + 1)]
    named = named_words(failure.rejection, step.words)
    said = set(failure.attempt.result.text.split())
    if fix and fix.kind == "quoting":
        globs = sorted(each for each in own - step_features(fix.working.raw) if each.startswith("glob:"))
        yield from (((f"word:{heads[0][0]}", each), heads[-1]) for each in globs)
        return
    for word in dict.fromkeys([*named, *(fix.removed if fix else ())]):
        paths = sorted(
            each
            for each in own
            if each.startswith("path:") and each[5:] in said and word.startswith(each[5:])
        )
        feature = paths[0] if paths else f"word:{word.partition('=')[0]}"
        if word not in heads[-1] and feature in own:
            yield (
                (*(f"word:{each.rpartition('/')[2]}" for each in heads[-1]), feature),
                (*heads[-1], feature[5:]),
            )
    if any(word not in heads[-1] for word in named) or (fix and fix.kind == "directory"):
        return
    lacking = sorted(step_features((*fix.working.env, *fix.working.raw)) - own) if fix else []
    lacks = tuple(f"!{each}" for each in lacking if each.startswith(("env:", "word:-")))[:1]
    for words in heads:
        # A bare program is blamed only when the error, or the fix, is about the program.
        if set(named) <= set(words) and (words == heads[-1] or named or len(words) > 1):
            yield ("head:" + " ".join((words[0].rpartition("/")[2], *words[1:])), *lacks), words


def _is_over(history: _History, trap: Trap) -> bool:
    """The same call has passed since it last failed."""
    if trap.trigger.features:
        matched = history.matching(trap.trigger)
        return id(max(matched, key=history.place)) not in history.failed
    return trap.fix is not None and trap.fix.kind in ("words", "instead") and bool(trap.failures[0].rejection)


def _followers(history: _History, trap: Trap, fix: Fix) -> tuple[Attempt, ...]:
    """Later sessions that went straight to a fix which nobody had used before the failure."""
    if (
        fix.kind not in ("words", "step")
        or not fix.added
        or (fix.kind == "words" and not trap.trigger.features)
        or _is_typo(fix)
    ):
        return ()
    marks = step_features((*fix.working.env, *fix.working.raw)) - step_features(
        fix.broken.raw if fix.broken else ()
    )
    shape = "head:" + " ".join((fix.working.words[0].rpartition("/")[2], *head(fix.working)[1:2]))
    wanted = (
        shape,
        *sorted(
            each
            for each in marks
            if each.startswith("env:") or each[5:] in fix.added or each[5:].startswith("-")
        ),
    )
    uses = history.matching(Trigger(SHELL, wanted))
    failure = trap.failures[0]
    if any(history.place(each) < history.place(failure.attempt) for each in uses):
        return ()
    later = {history.families[each.session]: each for each in uses if id(each) not in history.failed}
    later.pop(failure.family, None)
    if fix.kind == "step" and fix.broken and not _always_prepared(history, fix, later.values()):
        return ()
    return () if _is_over(history, trap) else tuple(later.values())


def _always_prepared(history: _History, fix: Fix, uses: Iterable[Attempt]) -> bool:
    """Whether each of these sessions ran the step and then, straight away, the command."""
    for use in uses:
        attempts = history.traces[history.order[use.session]].attempts
        following = attempts[attempts.index(use) :][:2]
        if not any(
            fix.broken and step.words == fix.broken.words
            for each in following
            if each.passed
            for step in each.steps
        ):
            return False
    return True


def _is_typo(fix: Fix) -> bool:
    if len(fix.removed) != 1 or len(fix.added) != 1:
        return False
    wrong, right = fix.removed[0], fix.added[0]
    is_variant = right.endswith("/" + wrong) or wrong.rstrip("0123456789.") == right.rstrip("0123456789.")
    return not is_variant and (
        Counter(wrong) == Counter(right) or SequenceMatcher(None, wrong, right).ratio() >= 0.8
    )


def _covers(trap: Trap, other: Trap) -> bool:
    attempt = other.failures[0].attempt
    same_fix = trap.fix and other.fix and trap.fix.key == other.fix.key and trap.subject == other.subject
    return bool(same_fix) or foresees(
        trap.trigger, attempt.tool, call_features(attempt.tool, attempt.call.text)
    )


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
