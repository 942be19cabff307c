"""What a user's word can settle in an untrusted store: their own affairs, and no rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamwell.dream.gate.evidence import CheckedEvidence, confirming
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.prose import wording
from dreamwell.notes.labels import language_of
from dreamwell.search.tokens import terms

_SHOWN = 0.3
"""The share of a claim's words that the quoted outcomes must hold, where a user's word would not do."""
_SPEAKER_MARKS = {"en": "The user says: ", "zh": "用户说："}


def public_faults(proposal: Proposal, sources: Sequence[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault for each way in which the proposal rests on a user's word, and is not theirs to say."""
    outside = confirming(sources)
    said = proposal.text or proposal.targets[0].claim.text
    if _rests_on_outcomes(proposal, outside):
        return
    for target in proposal.targets:
        claim = target.claim
        is_theirs = claim.evidence or wording.names_user(claim.text)
        grants = wording.grants_permission(f"{claim.text} {claim.condition} {claim.counterexample}")
        if claim.kind in ("rule", "trap") or grants or not is_theirs:
            yield "in an untrusted store, a user's word changes no rule, and no claim about anything else"
    if proposal.action not in ("add", "correct", "confirm"):
        return
    text = " ".join([proposal.title, said, proposal.condition, proposal.counterexample])
    quotes = [source.evidence.quote for source in outside if source.evidence.origin == "user"]
    grants = proposal.is_about_business or any(map(wording.grants_permission, [said, text, *quotes]))
    if grants or proposal.kind not in ("fact", "preference"):
        yield "in an untrusted store, a user's word makes no rule and grants nothing"
    if not (wording.is_about_speaker(" ".join([text, *quotes])) or wording.asks_for_a_manner(text)):
        yield "in an untrusted store, a user's word counts only about that user"


def as_their_word(proposal: Proposal, sources: Sequence[CheckedEvidence]) -> Proposal:
    """Return a claim that rests on a user's word with that said in its text, so that no reader misses it."""
    is_told = any(source.evidence.origin == "user" for source in sources)
    if not is_told or not proposal.text or proposal.text.startswith(tuple(_SPEAKER_MARKS.values())):
        return proposal
    if proposal.action not in ("add", "correct") or proposal.is_skill:
        return proposal
    if proposal.kind in ("rule", "trap") and _rests_on_outcomes(proposal, confirming(sources)):
        return proposal
    return replace(proposal, text=_SPEAKER_MARKS[language_of(proposal.text)] + proposal.text)


def _rests_on_outcomes(proposal: Proposal, outside: Sequence[CheckedEvidence]) -> bool:
    """Whether tools bear the text out.

    Citing just any call beside a user's word does not. Nor does a call's own text, into which the agent may
    have copied what it was told.
    """
    text = proposal.text or proposal.targets[0].claim.text
    results = [source for source in outside if source.evidence.origin == "tool" and not source.is_call]
    is_told = any(source.evidence.origin == "user" for source in outside)
    if not (is_told or proposal.is_about_business or wording.grants_permission(text)):
        return bool(results)
    for mark in _SPEAKER_MARKS.values():
        text = text.removeprefix(mark)
    words = set(terms(text))
    shown = words.intersection(terms("\n".join(source.evidence.quote for source in results)))
    return bool(shown) and len(shown) >= _SHOWN * len(words)
