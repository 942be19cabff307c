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


def uphold(desk: ModelSession, proposals: Sequence[Proposal]) -> tuple[list[Proposal], bool]:
    """The proposals that stand, and whether every check could be made."""
    doubted = [
        each for each in proposals if each.action in ("correct", "dispute", "retire") and each.evidence
    ]
    answers = desk.ask(
        [desk.task("checker", _sections(desk.record, each), VetoAnswer, strong=True) for each in doubted]
    )
    withheld = []
    for proposal, answer in zip(doubted, answers, strict=True):
        if answer is None:
            desk.leads.append(Lead(f"Not checked: {proposal.summary}", proposal.evidence))
        elif not answer.upheld:
            desk.refused.append(Refused(proposal.summary, f"the checker vetoed it: {answer.reason}"))
        if not (answer and answer.upheld):
            withheld.append(proposal)
    return [each for each in proposals if each not in withheld], all(answers)


def _sections(record: Record, proposal: Proposal) -> dict[str, str]:
    action = "add an exception" if proposal.narrows else proposal.action
    return {
        "claim": "\n".join(
            f"{each.claim.heading}: {each.claim.text}".removeprefix(": ") for each in proposal.targets
        ),
        "proposed change": f"{action}: {proposal.text or proposal.counterexample or proposal.reason}",
        "evidence": "\n".join(
            dict.fromkeys(line for each in proposal.evidence[:_QUOTES] for line in _in_context(record, each))
        ),
    }


def _in_context(record: Record, evidence: Evidence) -> list[str]:
    """The quote in its event, with the call or the result that belongs to it."""
    events = record.events(evidence.session)
    cited = [event for event in events if event.line == evidence.line and event.origin == evidence.origin]
    lines = []
    for event in (
        event for event in events if event in cited or (event.call and event.call == cited[0].call)
    ):
        at = event.text.find(evidence.quote[:40]) if event in cited else -1
        text = (
            event.text[max(0, at - _CONTEXT) : at + len(evidence.quote) + _CONTEXT]
            if at >= 0
            else ends(event.text, _CONTEXT)
        )
        lines.append(
            show(
                record,
                evidence.session,
                event,
                text if at >= 0 or event not in cited else f"{evidence.quote} … {text}",
            )
        )
    return lines
