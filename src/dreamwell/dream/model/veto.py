"""A checker with a fresh context sees each change to a claim beside its evidence, and can veto it."""

from collections.abc import Sequence

import msgspec

from dreamwell.dream.model.digest import ends, show
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Evidence, Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused

_QUOTES = 6
_CONTEXT = 500


class VetoAnswer(msgspec.Struct):
    reason: str
    upheld: bool


def judge(model: ModelSession, proposals: Sequence[Proposal]) -> dict[Proposal, bool | None]:
    """Return whether each proposal that overturns a claim is upheld, or None if it could not be checked."""
    doubted = [one for one in proposals if one.action in ("correct", "dispute", "retire") and one.evidence]
    tasks = [
        model.task(["checker"], _sections(model.record, one), VetoAnswer, strong=True) for one in doubted
    ]
    verdicts: dict[Proposal, bool | None] = {}
    for proposal, answer in zip(doubted, model.ask(tasks), strict=True):
        verdicts[proposal] = answer.upheld if answer else None
        if answer is None:
            model.leads.append(Lead(f"Not checked: {proposal.summary}", proposal.evidence))
        elif not answer.upheld:
            model.refused.append(Refused(proposal.summary, f"the checker vetoed it: {answer.reason}"))
    return verdicts


def _sections(record: Record, proposal: Proposal) -> dict[str, str]:
    action = "narrow it to" if proposal.was_too_general else proposal.action
    claims = [
        f"{target.claim.heading}: {target.claim.text}".removeprefix(": ") for target in proposal.targets
    ]
    evidence = []
    for cited in proposal.evidence[:_QUOTES]:
        evidence += _in_context(record, cited)
    return {
        "claim": "\n".join(claims),
        "proposed change": f"{action}: {proposal.text or proposal.counterexample or proposal.reason}",
        "evidence": "\n".join(dict.fromkeys(evidence)),
    }


def _in_context(record: Record, evidence: Evidence) -> list[str]:
    """Return the quote in its event, with the call or the result that belongs to it."""
    if evidence.is_of_checkout:
        return [f"{evidence.session}:{evidence.line} {evidence.origin}: {evidence.quote}"]
    events = record.events(evidence.session)
    cited = [event for event in events if event.line == evidence.line and event.origin == evidence.origin]
    lines = []
    for event in events:
        if event in cited:
            text = _around(event.text, evidence.quote)
        elif event.call and event.call == cited[0].call:
            text = ends(event.text, _CONTEXT)
        else:
            continue
        lines.append(show(record, evidence.session, event, text))
    return lines


def _around(text: str, quote: str) -> str:
    at = text.find(quote[:40])
    if at < 0:
        return f"{quote} … {ends(text, _CONTEXT)}"
    return text[max(0, at - _CONTEXT) : at + len(quote) + _CONTEXT]
