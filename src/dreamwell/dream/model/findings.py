"""The shape in which a model proposes, and the way from there to a `Proposal` and back."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, get_args

import msgspec

from dreamwell.dream.model.claims import claim_id
from dreamwell.dream.proposal import Evidence, Lead, Proposal, Reason, Target
from dreamwell.dream.record import Record
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Kind
from dreamwell.text import clip, squeeze

_SHOWN_QUOTES = 6
_STEP_MARK = re.compile(r"^(?:\d+[.)]|[-*]) ")


class Quote(msgspec.Struct):
    """`at` is the citation that starts the line; `quote` is copied from that line exactly."""

    at: str
    quote: str


class Finding(msgspec.Struct):
    action: Literal["add", "skill", "correct", "narrow", "dispute", "confirm", "retire"]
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
    if finding.action == "skill":
        return _skill(record, claims, finding)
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
        reason=next((each for each in get_args(Reason) if action == "retire" and each in text.lower()), None),
        evidence=to_evidence(record, finding.evidence),
        by_model=True,
    )


def _skill(record: Record, claims: Mapping[str, Target], finding: Finding) -> Proposal:
    steps = [_STEP_MARK.sub("", squeeze(line)) for line in finding.text.split("\n") if line.strip()]
    if len(steps) < 2 or finding.status != "confirmed" or not finding.title.strip():
        raise BadInput("a skill is a confirmed procedure with a title and several steps, one a line")
    note = to_proposal(record, claims, msgspec.structs.replace(finding, action="add", kind="rule"))
    text = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return replace(note, text=text, is_skill=True)


def show_evidence(record: Record, evidence: Iterable[Evidence]) -> str:
    return "".join(
        f"\n    {record.short_ids.get(each.session, each.session)}:{each.line} "
        f"{each.origin}: {clip(each.quote, 200)}"
        for each in list(evidence)[:_SHOWN_QUOTES]
    )


def show_proposal(record: Record, name: str, proposal: Proposal) -> str:
    sessions = len({each.session for each in proposal.evidence})
    action = "narrow" if proposal.narrows else "skill" if proposal.is_skill else proposal.action
    lines = [
        f"{name}. {action} ({proposal.kind}, {proposal.status}, cited from {sessions} sessions) "
        f"{proposal.summary}"
    ]
    lines += [f"  claim [{claim_id(target)}] {clip(target.claim.text, 400)}" for target in proposal.targets]
    lines += [f"  text: {text}" for text in (proposal.text, proposal.counterexample, proposal.reason) if text]
    lines += [f"  condition: {proposal.condition}"] if proposal.condition else []
    return "\n".join(lines) + show_evidence(record, proposal.evidence)


def show_leads(record: Record, leads: Iterable[Lead]) -> str:
    return "\n".join(f"- {lead.summary}{show_evidence(record, lead.evidence)}" for lead in leads) or "(none)"
