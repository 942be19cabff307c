"""Which fix the sessions that met one error agree on. A session votes only for what it did itself."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dreamwell.dream.rules.traps.failures import FailedCall
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.history import CallHistory
from dreamwell.dream.rules.traps.places import PROJECT
from dreamwell.dream.rules.traps.responses import prints_again

_QUORUM = 2
_WEAK_QUORUM = 3


@dataclass(frozen=True)
class Vote:
    """One failure, with a fix that followed it."""

    failure: FailedCall
    fix: Fix


@dataclass(frozen=True)
class Tally:
    votes: tuple[Vote, ...]
    """For the fix that most sessions used, the one to quote first. Empty if no session found a fix."""
    companions: tuple[Fix, ...]
    """Other steps that every one of those sessions ran as well."""
    is_agreed: bool
    dissent: int
    """The sessions that got past the error in another way."""
    edited: int
    """The sessions that edited files instead."""


def count_sessions(failures: Iterable[FailedCall]) -> int:
    """Count independent sessions: a fork or a subagent is one with its parent."""
    return len({failure.family for failure in failures})


def tally(history: CallHistory, error: str, failures: Sequence[FailedCall]) -> Tally:
    """Count the votes of the failures that printed the error with this signature."""
    by_kind: dict[str, set[str]] = defaultdict(set)
    by_fix: dict[tuple[str, ...], list[Vote]] = defaultdict(list)
    for failure in failures:
        response = history.responses[failure]
        by_kind[response.kind].add(failure.family)
        for fix in response.fixes:
            if not any(prints_again(call, error) for call in fix.shown_by):
                by_fix[fix.key].append(Vote(failure, fix))

    ranked = sorted(by_fix.values(), key=lambda votes: -len(_voters(votes)))
    winner = _best_example_first(ranked[0]) if ranked else ()
    voters = _voters(winner)
    dissenters = (by_kind["fixed"] | by_kind["edited"] | by_kind["retried"] | by_kind["forced"]) - voters
    rivals = [_voters(votes) - voters for votes in ranked[1:]] + [by_kind["retried"]]
    if all(vote.fix.is_weak for vote in winner):
        has_quorum = len(voters) >= _WEAK_QUORUM and not dissenters
    else:
        has_quorum = len(voters) >= _QUORUM and 2 * len(voters) >= len(dissenters)
    return Tally(
        votes=winner,
        companions=_companions(winner, ranked[1:]),
        is_agreed=has_quorum and all(len(rival) < len(voters) for rival in rivals),
        dissent=len(dissenters),
        edited=len(by_kind["edited"]),
    )


def _voters(votes: Iterable[Vote]) -> set[str]:
    return {vote.failure.family for vote in votes}


def _best_example_first(votes: list[Vote]) -> tuple[Vote, ...]:
    """Put first the shortest call of the command that failed most often."""
    commands = Counter(_command(vote) for vote in votes)
    best = max(
        votes,
        key=lambda vote: (
            PROJECT not in "".join(vote.fix.added),
            commands[_command(vote)],
            -len(vote.failure.attempt.call.text),
        ),
    )
    return (best, *(vote for vote in votes if vote is not best))


def _command(vote: Vote) -> tuple[str, ...]:
    return vote.fix.broken.words if vote.fix.broken else ()


def _companions(winner: Sequence[Vote], others: Sequence[list[Vote]]) -> tuple[Fix, ...]:
    """Return the steps that no session did without, since nothing shows that they can be left out."""
    if not winner or winner[0].fix.kind != "step":
        return ()
    companions = []
    for votes in others:
        fix = next((vote.fix for vote in votes if vote.failure is winner[0].failure), None)
        if fix and fix.kind == "step" and not fix.is_weak and _voters(votes) == _voters(winner):
            companions.append(fix)
    return tuple(companions)
