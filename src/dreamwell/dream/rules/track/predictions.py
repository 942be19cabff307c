"""A claim as a prediction: what a session should run, what it should not, and the error at stake."""

from collections.abc import Iterable
from dataclasses import dataclass

from dreamwell.dream.proposal import Expectation, Proposal
from dreamwell.dream.rules.track.commands import Command, command_of
from dreamwell.dream.rules.track.reading import read_expectation
from dreamwell.notes.claims import Claim
from dreamwell.sessions.diagnostics import Weight, weigh
from dreamwell.triggers import Trigger, bare, signature

_SHORTEST_ERROR = 8


@dataclass(frozen=True)
class Prediction:
    """An `Expectation`, in the form in which calls are matched against it."""

    do: tuple[Command, ...]
    avoid: tuple[Command, ...]
    guarded: Command
    errors: tuple[str, ...]
    """Signatures, or parts of them."""
    trigger: Trigger | None
    always_fails: bool
    promises: bool


def predict(claim: Claim, origin: Proposal | None = None) -> Prediction | None:
    """Return what the claim predicts, or None if no call could bear on it.

    `origin` is the accepted proposal whose words the claim still has. Its data counts, and the words are
    read only where there is none.
    """
    trigger = origin.trigger if origin else None
    if claim.shape == "code":
        return None
    if origin and origin.expectation:
        expected = origin.expectation
    elif trigger or "`" in claim.text:
        expected = read_expectation(claim, has_trigger=trigger is not None)
    else:
        return None

    do, avoid, guarded = _commands(expected.do), _commands(expected.avoid), command_of(expected.guarded)
    if not (do or avoid or guarded or trigger):
        return None
    always_fails = bool(trigger.features) if trigger else expected.always_fails
    return Prediction(
        do=do,
        avoid=avoid,
        guarded=guarded,
        errors=_error_signatures(claim, expected, trigger),
        trigger=trigger,
        always_fails=always_fails and not claim.condition,
        promises=expected.promises,
    )


def _commands(texts: Iterable[str]) -> tuple[Command, ...]:
    return tuple(filter(None, map(command_of, texts)))


def _error_signatures(claim: Claim, expected: Expectation, trigger: Trigger | None) -> tuple[str, ...]:
    messages = list(expected.errors)
    if claim.evidence and weigh(claim.evidence[0].quote) >= Weight.MENTION:
        messages.append(claim.evidence[0].quote)
    signatures = list(trigger.errors) if trigger else []
    signatures += [signature(bare(message)) for message in messages]
    return tuple(error for error in signatures if len(error) >= _SHORTEST_ERROR)
