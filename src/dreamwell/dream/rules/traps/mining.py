"""Which recurring failures are a lesson. Sessions vote for an error together with its fix."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.traps.failures import FailedCall
from dreamwell.dream.rules.traps.features import head_feature, telling_shape
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.followers import find_follower
from dreamwell.dream.rules.traps.history import CallHistory
from dreamwell.dream.rules.traps.steps import head, is_check, only_looks, same
from dreamwell.dream.rules.traps.votes import Tally, Vote, count_sessions, tally
from dreamwell.sessions.diagnostics import Weight, is_passing_fault, is_refusal, is_routine, weigh
from dreamwell.sessions.shell import Step
from dreamwell.triggers import SHELL, Trigger, call_features, foresees


@dataclass(frozen=True)
class Trap:
    failures: tuple[FailedCall, ...]
    """All that met the error, the one to quote first."""
    error: str
    trigger: Trigger
    subject: tuple[str, ...]
    """The words of the call that fails. Empty if that is not known."""
    votes: tuple[Vote, ...] = ()
    """The failures that its fix mended, the one to quote first. Empty if it states no fix."""
    companions: tuple[Fix, ...] = ()
    """Other steps that were always run with the fix."""
    follower: Attempt | None = None
    """Where only one session found the fix, a later one that used it from the start."""
    is_unsolved: bool = False
    """No session got past the error in any way."""

    @property
    def fix(self) -> Fix | None:
        return self.votes[0].fix if self.votes else None


@dataclass(frozen=True)
class Mined:
    traps: tuple[Trap, ...]
    unsure: tuple[Trap, ...]
    failures: tuple[FailedCall, ...]


def mine(traces: Sequence[Trace], record: Record | None = None) -> Mined:
    """Return the traps in these sessions, and the recurring errors that rules cannot settle.

    If the traces are those of a `record`, what it has kept of them is used.
    """
    history = CallHistory(traces, record)
    by_error: dict[str, list[FailedCall]] = defaultdict(list)
    for failure in history.failures:
        for error in failure.errors:
            by_error[error].append(failure)

    traps: list[Trap] = []
    unsure: list[Trap] = []
    explained: set[FailedCall] = set()
    for error in sorted(by_error, key=lambda error: -count_sessions(by_error[error])):
        failures = [failure for failure in by_error[error] if failure not in explained]
        if len(failures) * 2 < len(by_error[error]):
            continue
        result = tally(history, error, failures)
        if not result.votes and count_sessions(failures) < 2:
            continue
        candidate = _describe(history, error, failures, result)
        if trap := _settle(history, candidate, result):
            explained.update(trap.failures)
            _gather(traps, trap)
        elif _is_lead(history, candidate, result):
            unsure.append(candidate)

    leads: list[Trap] = []
    for lead in unsure:
        if explained.isdisjoint(lead.failures) and not any(_covers(trap, lead) for trap in traps):
            explained.update(lead.failures)
            leads.append(lead)
    return Mined(tuple(traps), tuple(leads), tuple(history.failures))


def _describe(history: CallHistory, error: str, failures: list[FailedCall], result: Tally) -> Trap:
    """Return the trap that these failures would be, with the fix that most of their sessions used."""
    fix = result.votes[0].fix if result.votes else None
    example = result.votes[0].failure if result.votes else _most_typical(failures)
    failures = [example, *(failure for failure in failures if failure is not example)]
    step = fix.broken if fix else example.culprit
    features, subject = telling_shape(history, failures, step, fix) or ((), _subject(step, result.votes))
    trap = Trap(
        failures=tuple(failures),
        error=example.errors[error],
        trigger=Trigger(example.attempt.tool, features, (error,)),
        subject=subject,
        votes=result.votes,
        companions=result.companions,
        is_unsolved=not result.votes and not result.dissent,
    )
    if example.is_glob and features:
        # The shell says the same of a pattern that was meant as one and found nothing.
        return replace(trap, failures=tuple(failure for failure in failures if _foresees(trap, failure)))
    return trap


def _most_typical(failures: list[FailedCall]) -> FailedCall:
    """Return the shortest call of the command that failed most often."""
    commands = {failure: failure.culprit.words if failure.culprit else () for failure in failures}
    counts = Counter(command for command in commands.values() if command)
    return max(failures, key=lambda failure: (counts[commands[failure]], -len(failure.attempt.call.text)))


def _subject(step: Step | None, votes: Sequence[Vote]) -> tuple[str, ...]:
    """Return the program and its subcommands, with the next flag if every session gave it."""
    if step is None:
        return ()
    subject = head(step)
    longer = step.words[: len(subject) + 1]
    commands = [vote.fix.broken.words for vote in votes if vote.fix.broken]
    is_shared = len(commands) > 1 and all(command[: len(longer)] == longer for command in commands)
    return longer if is_shared and longer[-1].startswith("-") else subject


def _settle(history: CallHistory, trap: Trap, result: Tally) -> Trap | None:
    """Return as much of the trap as the sessions bear out, or None if that is nothing."""
    if _is_over(history, trap):
        return None
    if result.is_agreed:
        return trap if _can_be_believed(history, trap) else None
    # With no agreement there is less to go by, so the words of the error count too.
    if result.edited or is_routine(trap.error) or is_passing_fault(trap.error):
        return None
    if trap.votes and not result.dissent:
        follower = find_follower(history, trap.votes[0], always_fails=bool(trap.trigger.features))
        if follower:
            return replace(trap, follower=follower, companions=())
    # The shape of call may have been told from one session's fix, so it is found again without.
    unfixed = _describe(history, trap.trigger.errors[0], list(trap.failures), replace(result, votes=()))
    unfixed = replace(unfixed, is_unsolved=trap.is_unsolved, companions=())
    return unfixed if _is_refused(history, unfixed) and not _is_over(history, unfixed) else None


def _can_be_believed(history: CallHistory, trap: Trap) -> bool:
    """Unless a call was rejected, another command replaces it only if it has never worked."""
    fix = trap.fix
    if fix is None or fix.broken is None or fix.kind != "instead" or trap.failures[0].rejection:
        return True
    return _never_passed(history, (head_feature(head(fix.broken)),))


def _never_passed(history: CallHistory, features: tuple[str, ...]) -> bool:
    return all(id(call) in history.failed for call in history.matching(SHELL, features))


def _is_refused(history: CallHistory, trap: Trap) -> bool:
    """Whether the call is worth a warning without a fix. Many commands fail only to say how things stand."""
    sessions = count_sessions(trap.failures)
    if sessions < 2 or _is_search(trap):
        return False
    if trap.trigger.tool != SHELL and not _is_rejection(trap):
        return sessions >= 3
    if not trap.trigger.features:
        return False
    if _is_rejection(trap):
        return True
    is_forbidden = is_refusal(trap.error) and not is_check(trap.subject)
    return is_forbidden and _never_passed(history, trap.trigger.features)


def _is_lead(history: CallHistory, trap: Trap, result: Tally) -> bool:
    if is_routine(trap.error) or is_passing_fault(trap.error) or _is_search(trap):
        return False
    if count_sessions(trap.failures) >= 2:
        return bool(trap.votes) or not result.edited or weigh(trap.error) >= Weight.ERROR
    return _is_rejection(trap) and bool(trap.votes) and not _is_over(history, trap)


def _is_rejection(trap: Trap) -> bool:
    return trap.failures[0].rejection == trap.error


def _is_search(trap: Trap) -> bool:
    """Whether the call looked for something that is not there."""
    example = trap.failures[0]
    if example.is_glob:
        return trap.fix is None
    is_absence = any(words in trap.error.lower() for words in ("no such file", "not found", "not exist"))
    return is_absence and not _is_rejection(trap) and all(map(only_looks, example.suspects))


def _is_over(history: CallHistory, trap: Trap) -> bool:
    """Whether the call that the trap says to avoid has passed since it last failed."""
    if trap.trigger.features:
        last = max(history.matching(trap.trigger.tool, trap.trigger.features), key=history.place)
        return id(last) not in history.failed
    fix = trap.fix
    if fix is None or fix.broken is None or fix.kind not in ("words", "instead"):
        return False
    since = max(history.place(failure.attempt) for failure in trap.failures)
    for call in history.matching(SHELL, (head_feature(fix.broken.words[:1]),)):
        is_later_pass = id(call) not in history.failed and history.place(call) > since
        if is_later_pass and any(same(step, fix.broken) for step in call.steps):
            return True
    return False


def _foresees(trap: Trap, failure: FailedCall) -> bool:
    attempt = failure.attempt
    return foresees(trap.trigger, attempt.tool, call_features(attempt.tool, attempt.call.text))


def _has_same_fix(trap: Trap, other: Trap) -> bool:
    return trap.fix is not None and other.fix is not None and trap.fix.key == other.fix.key


def _covers(trap: Trap, other: Trap) -> bool:
    return (_has_same_fix(trap, other) and trap.subject == other.subject) or _foresees(
        trap, other.failures[0]
    )


def _gather(traps: list[Trap], new: Trap) -> None:
    """Add a trap to the list. One call that fails with two messages is one trap."""
    for number, trap in enumerate(traps):
        if not _covers(trap, new):
            continue
        traps[number] = replace(
            trap,
            failures=trap.failures + new.failures,
            trigger=trap.trigger._replace(errors=trap.trigger.errors + new.trigger.errors),
            votes=trap.votes + new.votes if _has_same_fix(trap, new) else trap.votes,
            is_unsolved=trap.is_unsolved and new.is_unsolved,
        )
        return
    traps.append(new)
