"""The shape in which a model proposes, and the way from there to a `Proposal` and back."""

from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from dreamwell.dream.literals import clip, squeeze
from dreamwell.dream.model.claims import claim_id
from dreamwell.dream.proposal import Evidence, Lead, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Kind

_SHOWN_QUOTES = 4


class Quote(msgspec.Struct):
    """`at` is the citation that starts the line; `quote` is copied from that line exactly."""

    at: str
    quote: str


class Finding(msgspec.Struct):
    action: Literal["add", "correct", "narrow", "dispute", "confirm", "retire"]
    claims: list[str]
    title: str
    text: str
    kind: Kind
    status: Literal["confirmed", "unconfirmed"]
    condition: str
    evidence: list[Quote]


class Observation(msgspec.Struct):
    text: str
    evidence: list[Quote]


def to_evidence(record: Record, quotes: Iterable[Quote]) -> tuple[Evidence, ...]:
    found = []
    for each in quotes:
        session, _, line = each.at.strip(" []").rpartition(":")
        named = record.named(session) if session else []
        # The digest marks its cuts with an ellipsis, and a quote may run across one.
        pieces = [piece.strip() for piece in each.quote.split("…") if piece.strip()] or [""]
        number = int(line) if line.isdecimal() and len(line) < 10 else 0
        found.append(
            Evidence(named[0] if len(named) == 1 else session or each.at, number, max(pieces, key=len))
        )
    return tuple(found)


def to_proposal(record: Record, claims: Mapping[str, Target], finding: Finding) -> Proposal:
    """Raises `BadInput` if it names a claim that is not there."""
    names = [name.strip(" []") for name in finding.claims] if finding.action != "add" else []
    if unknown := [name for name in names if name not in claims]:
        raise BadInput(f"there is no claim {unknown[0]}")
    action = "correct" if finding.action == "narrow" else finding.action
    text = squeeze(finding.text)
    return Proposal(
        action,
        squeeze(finding.title) or clip(text, 80),
        tuple(claims[name] for name in dict.fromkeys(names)),
        text=text if action in ("add", "correct") else "",
        narrows=finding.action == "narrow",
        title=squeeze(finding.title) if action == "add" else "",
        kind=finding.kind,
        # A guess that an outcome has confirmed is no longer called one.
        status="unconfirmed" if finding.kind == "hypothesis" else finding.status,
        condition=squeeze(finding.condition),
        counterexample=text if action == "dispute" else "",
        reason=next(
            (each for each in ("passing state", "no longer fails", "superseded") if each in text.lower()),
            None,
        )  # type: ignore[misc]
        if action == "retire"
        else None,
        evidence=to_evidence(record, finding.evidence),
        by_model=True,
    )


def show_evidence(record: Record, evidence: Iterable[Evidence]) -> str:
    return "".join(
        f"\n    {record.short_ids.get(each.session, each.session)}:{each.line} {each.origin}: {clip(each.quote, 200)}"
        for each in list(evidence)[:_SHOWN_QUOTES]
    )


def show_proposal(record: Record, name: str, proposal: Proposal) -> str:
    sessions = len({each.session for each in proposal.evidence})
    action = "narrow" if proposal.narrows else proposal.action
    lines = [
        f"{name}. {action} ({proposal.kind}, {proposal.status}, cited from {sessions} sessions) {proposal.summary}"
    ]
    lines += [f"  claim [{claim_id(target)}] {clip(target.claim.text, 400)}" for target in proposal.targets]
    lines += [f"  text: {text}" for text in (proposal.text, proposal.counterexample, proposal.reason) if text]
    lines += [f"  condition: {proposal.condition}"] if proposal.condition else []
    return "\n".join(lines) + show_evidence(record, proposal.evidence)


def show_leads(record: Record, leads: Iterable[Lead]) -> str:
    return "\n".join(f"- {lead.summary}{show_evidence(record, lead.evidence)}" for lead in leads) or "(none)"
