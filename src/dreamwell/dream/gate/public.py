"""What a user's word can settle in an untrusted store: their own affairs, and no rule."""

from collections.abc import Iterator, Sequence

from dreamwell.dream.gate.evidence import CheckedEvidence, confirming
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.prose import wording
from dreamwell.search.tokens import terms

_SHOWN = 0.3
"""The share of a claim's words that the quoted outcomes must hold, where a user's word would not do."""


def public_faults(proposal: Proposal, sources: Sequence[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault for each way in which the proposal rests on a user's word, and is not theirs to say."""
    outside = confirming(sources)
    said = proposal.text or proposal.targets[0].claim.text
    if _rests_on_outcomes(said, outside):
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
    if proposal.kind not in ("fact", "preference") or any(map(wording.grants_permission, [text, *quotes])):
        yield "in an untrusted store, a user's word makes no rule and grants nothing"
    if not (wording.is_about_speaker(" ".join([text, *quotes])) or wording.asks_for_a_manner(text)):
        yield "in an untrusted store, a user's word counts only about that user"


def _rests_on_outcomes(text: str, outside: Sequence[CheckedEvidence]) -> bool:
    """Whether tools bear the text out.

    Citing just any call beside a user's word does not. Nor does a call's own text, into which the agent may
    have copied what it was told.
    """
    results = [source for source in outside if source.evidence.origin == "tool" and not source.is_call]
    is_told = any(source.evidence.origin == "user" for source in outside)
    if not is_told and not wording.grants_permission(text):
        return bool(results)
    words = set(terms(text))
    shown = words.intersection(terms("\n".join(source.evidence.quote for source in results)))
    return bool(shown) and len(shown) >= _SHOWN * len(words)
