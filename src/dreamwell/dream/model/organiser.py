"""The organiser merges what was found, settles conflicts, and says where the work stands."""

from collections.abc import Sequence

import msgspec

from dreamwell.dream.changes import key_of
from dreamwell.dream.model.claims import show_claims
from dreamwell.dream.model.digest import ends, show
from dreamwell.dream.model.findings import Finding, Observation, show_proposal
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.search.ranking import Ranking
from dreamwell.text import clip

_LAST_MESSAGES = 6
_FINDINGS_A_TASK = 120


class RankedFinding(Finding):
    """`merges` names the findings that this one stands for."""

    merges: list[str]


class OrganiserAnswer(msgspec.Struct):
    entries: list[RankedFinding]
    goal: Observation | None
    next_step: Observation | None


def organise(desk: ModelSession, found: Sequence[Proposal]) -> list[Proposal]:
    """The model's proposals, most valuable first. A new note that it leaves out becomes a lead."""
    while len(found) > _FINDINGS_A_TASK:
        # A long history is organised in parts, and the parts' results together.
        parts = [found[start : start + _FINDINGS_A_TASK] for start in range(0, len(found), _FINDINGS_A_TASK)]
        fewer = [each for part in _organise(desk, parts) for each in part if not each.role]
        if len(fewer) >= len(found):
            return fewer
        found = fewer
    return _organise(desk, [found])[0]


def _organise(desk: ModelSession, parts: Sequence[Sequence[Proposal]]) -> list[list[Proposal]]:
    record = desk.record
    ranking = Ranking(target.claim.text for target in record.claims)
    named = [{f"F{number}": each for number, each in enumerate(part, 1)} for part in parts]
    tasks = []
    for part in named:
        near = {
            number
            for each in part.values()
            for number, _ in ranking.top(" ".join([each.text, *(t.claim.text for t in each.targets)]), 3)
        }
        sections = {
            "claims in memory": show_claims(record.claims[number] for number in sorted(near)),
            "findings": "\n".join(show_proposal(record, name, each) for name, each in part.items())
            or "(none)",
            "how the latest session ended": _ending(record),
        }
        tasks.append(desk.task("organiser", sections, OrganiserAnswer, strong=True))
    plans = desk.ask(tasks)
    return [
        _carry_out(desk, plan, part) if plan else [each for each in part.values() if each.by_model]
        for plan, part in zip(plans, named, strict=True)
    ]


def _carry_out(desk: ModelSession, plan: OrganiserAnswer, named: dict[str, Proposal]) -> list[Proposal]:
    merged = [[named[name] for name in entry.merges if name in named] for entry in plan.entries]
    findings: list[Finding] = list(plan.entries)
    bases = [_base(each) for each in merged]
    for base, said in (
        (Proposal("add", "", role="goal"), plan.goal),
        (Proposal("add", "", role="next_step"), plan.next_step),
    ):
        if said and said.text.strip():
            title = f"{base.role.replace('_', ' ').capitalize()}: {clip(said.text, 70)}"
            findings.append(Finding("add", [], title, said.text, "fact", "unconfirmed", "", said.evidence))
            bases.append(base)
    kept: list[Proposal] = []
    for number, proposal in enumerate(desk.admit(findings, bases)):
        if proposal:
            kept.append(proposal)
        elif number < len(merged):
            # Where the gate turns a merged wording away, the best of the originals still stands.
            kept += [original for original in merged[number][:1] if original.by_model]
            _leave_out(desk, merged[number][1:], "merged into a wording that the gate refused")
    mentioned = {name for entry in plan.entries for name in entry.merges}
    left = [finding for name, finding in named.items() if name not in mentioned and finding.by_model]
    desk.leads += [Lead(finding.text or finding.summary, finding.evidence) for finding in left]
    _leave_out(desk, left, "passed over by the organiser, and kept among the leads")
    return kept


def _leave_out(desk: ModelSession, proposals: Sequence[Proposal], reason: str) -> None:
    """Rules' proposals are offered whatever the organiser makes of them, so only the model's are lost."""
    desk.left_out += [Refused(proposal.summary, reason) for proposal in proposals if proposal.by_model]


def _base(merged: Sequence[Proposal]) -> Proposal:
    """What code knows of the merged findings, and a model need not copy."""
    by_rules = [each for each in merged if not each.by_model]
    return Proposal(
        "add",
        "",
        evidence=tuple(evidence for each in merged for evidence in each.evidence),
        trigger=next((each.trigger for each in merged if each.trigger), None),
        replaces=(*map(key_of, by_rules), *(key for each in merged for key in each.replaces)),
    )


def _ending(record: Record) -> str:
    latest = max(
        (each for each in record.sessions if "/" not in each.id),
        key=lambda each: each.ended or 0,
        default=None,
    )
    if latest is None:
        return "(no sessions)"
    messages = [
        each
        for each in record.events(latest.id)
        if each.kind == "message" and each.origin in ("user", "assistant")
    ]
    chosen = sorted(
        {
            *messages[:1],
            *[each for each in messages if each.origin == "user"][-2:],
            *messages[-_LAST_MESSAGES:],
        },
        key=lambda each: each.line,
    )
    return "\n".join(show(record, latest.id, each, ends(each.text, 700)) for each in chosen)
