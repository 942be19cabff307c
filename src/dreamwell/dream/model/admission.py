"""How a model's findings meet the gate, and what it is told of those that are refused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.model.findings import Finding, Observation, to_evidence, to_proposal
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Lead, Proposal
from dreamwell.dream.report import Refused
from dreamwell.errors import BadInput
from dreamwell.text import squeeze

_SHOWN_EVENTS = 5


class NumberedFinding(Finding, kw_only=True):
    """`number` is that of the finding which this one replaces, or 0 for a new one."""

    number: int = 0


class FollowUp(msgspec.Struct):
    findings: list[NumberedFinding]
    observations: list[Observation] = []
    requests: list[str] = []


@dataclass(frozen=True)
class Admission:
    """A finding, and what the gate made of it."""

    finding: Finding
    result: Proposal | Refused
    base: Proposal | None = None
    """What code knows of the findings that it stands for, and the model need not copy."""


def admit(model: ModelSession, offered: Sequence[tuple[Finding, Proposal | None]]) -> list[Admission]:
    """Put findings through the gate. Each comes with its base, if it has one."""
    drafts = [_draft(model, finding, base) for finding, base in offered]
    decisions = iter(check(model.record, [draft for draft in drafts if isinstance(draft, Proposal)]))
    admissions = []
    for (finding, base), draft in zip(offered, drafts, strict=True):
        decision = next(decisions) if isinstance(draft, Proposal) else draft
        result = decision.proposal if isinstance(decision, Passed) else decision
        admissions.append(Admission(finding, result, base))
    return admissions


def explain_refusal(model: ModelSession, number: int, admission: Admission) -> str:
    """Return what a model needs to mend a refused finding: itself, the reasons, and the events cited."""
    cited = to_evidence(model.record, admission.finding.evidence)
    reason = admission.result.reason if isinstance(admission.result, Refused) else ""
    if admission.base:
        cited += admission.base.evidence
    # The quotes that were not found are named in the reason, and matter most.
    cited = tuple(sorted(cited, key=lambda evidence: f"{evidence.session}:{evidence.line} " not in reason))
    events = [model.lookup.lines(one.session, one.line, one.line) for one in cited[:_SHOWN_EVENTS]]
    lines = [f"Finding {number}: {msgspec.json.encode(admission.finding).decode()}", f"Refused: {reason}"]
    return "\n".join([*lines, "The events that it cites:", *dict.fromkeys(events)])


def observed(model: ModelSession, observations: Sequence[Observation]) -> list[Lead]:
    """Return observations as leads. People read those, so they keep only the quotes that are real."""
    leads = []
    for observation in observations:
        cited = to_evidence(model.record, observation.evidence)
        found = look_up(model.record, cited).values()
        real = tuple(source.evidence for source in found if isinstance(source, CheckedEvidence))
        if real and observation.text.strip():
            leads.append(Lead(squeeze(observation.text), real))
    return leads


def _draft(model: ModelSession, finding: Finding, base: Proposal | None) -> Proposal | Refused:
    try:
        proposal = to_proposal(model.record, model.claims, finding)
    except BadInput as error:
        return Refused(squeeze(finding.title), str(error))
    if base is None:
        return proposal
    is_cued_kind = proposal.action in ("add", "cue") and proposal.kind not in ("preference", "fact")
    return replace(
        proposal,
        evidence=tuple(dict.fromkeys(proposal.evidence + base.evidence)),
        cues=proposal.cues or (base.cues if is_cued_kind else ()),
        trigger=base.trigger,
        replaces=base.replaces,
        role=base.role,
    )
