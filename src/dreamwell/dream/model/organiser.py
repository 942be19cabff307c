"""The organiser looks across what the readers found, merges and ranks it, and says where the work stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from dreamwell.dream.changes import key_of
from dreamwell.dream.loading import LOADED_ROOM
from dreamwell.dream.model.admission import Admission, FollowUp, admit, explain_refusal
from dreamwell.dream.model.claims import show_claims
from dreamwell.dream.model.digest import ends, show
from dreamwell.dream.model.findings import Finding, Observation, show_lead, show_proposal
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Findings, Lead, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.search.ranking import Ranking
from dreamwell.tasks.task import Task
from dreamwell.text import clip

_FRAME = 1_400
"""How much of the loaded room goes on the briefing's own words, and on the lessons' links."""
_LEAST_ROOM = 600
_LAST_MESSAGES = 6
_FINDINGS_A_TASK = 200
_OBSERVATIONS = 150
_ALL_CLAIMS = 30_000
_REJECTED = 60
_REPAIRS_A_TASK = 20


class RankedFinding(Finding, kw_only=True):
    """`merges` names the findings and observations that this one stands for."""

    merges: list[str]


class OrganiserAnswer(msgspec.Struct):
    entries: list[RankedFinding]
    goal: Observation | None
    next_step: Observation | None


@dataclass(frozen=True)
class Entry:
    """One place in the organiser's order."""

    admission: Admission
    merged: tuple[Proposal, ...] = ()
    """The findings that it stands for, the best first."""


def organise(model: ModelSession, found: Findings, rejected: Sequence[str]) -> list[Entry]:
    """Return the organiser's entries, most valuable first. What it passes over becomes a lead.

    `rejected` are the words of the changes that the owner has declined.
    """
    proposals = list(found.proposals)
    while len(proposals) > _FINDINGS_A_TASK:
        # A long history is organised in parts, and the parts' results together.
        starts = range(0, len(proposals), _FINDINGS_A_TASK)
        parts = [Findings(tuple(proposals[start : start + _FINDINGS_A_TASK])) for start in starts]
        entries = _organise_parts(model, parts, rejected)
        entries = [entry for entry in entries if not (entry.admission.base and entry.admission.base.role)]
        if len(entries) >= len(proposals):
            model.leads += found.leads
            return entries
        proposals = [proposal for settled in settle(model, entries) for proposal in settled]
    return _organise_parts(model, [replace(found, proposals=tuple(proposals))], rejected)


def settle(model: ModelSession, entries: Sequence[Entry]) -> list[list[Proposal]]:
    """Return the proposals that each entry comes to. One that the gate refused has a chance of repair."""
    refused = [at for at, entry in enumerate(entries) if isinstance(entry.admission.result, Refused)]
    groups = [refused[start : start + _REPAIRS_A_TASK] for start in range(0, len(refused), _REPAIRS_A_TASK)]
    tasks = []
    for group in groups:
        explained = [explain_refusal(model, at + 1, entries[at].admission) for at in group]
        tasks.append(model.task(["repair"], {"refused findings": "\n\n".join(explained)}, FollowUp))
    repairs: dict[int, list[Finding]] = {}
    for group, answer in zip(groups, model.ask(tasks), strict=True):
        for finding in (answer or FollowUp([])).findings:
            if finding.number - 1 in group:
                repairs.setdefault(finding.number - 1, []).append(finding)

    settled = []
    for at, entry in enumerate(entries):
        base = entry.admission.base
        admissions = admit(model, [(finding, base) for finding in repairs.get(at, ())]) or [entry.admission]
        model.refused += [found.result for found in admissions if isinstance(found.result, Refused)]
        passed = [found.result for found in admissions if isinstance(found.result, Proposal)]
        if not passed:
            # Where the gate turns a merged wording away, the best of the originals still stands.
            passed = [original for original in entry.merged[:1] if original.by_model]
            _leave_out(model, entry.merged[1:], "merged into a wording that the gate refused")
        settled.append(passed)
    return settled


def _organise_parts(model: ModelSession, parts: Sequence[Findings], rejected: Sequence[str]) -> list[Entry]:
    entries = []
    answers = model.ask([_task(model, part, rejected) for part in parts])
    for part, answer in zip(parts, answers, strict=True):
        if answer:
            entries += _entries(model, part, answer)
            continue
        model.leads += part.leads
        blank = Finding("add", [], "", "", "fact", "unconfirmed", "", [])
        entries += [Entry(Admission(blank, proposal)) for proposal in part.proposals if proposal.by_model]
    return entries


def _task(model: ModelSession, part: Findings, rejected: Sequence[str]) -> Task[OrganiserAnswer]:
    record = model.record
    findings = [show_proposal(record, f"F{at}", found) for at, found in enumerate(part.proposals, 1)]
    observations = [
        show_lead(record, f"O{at}", lead) for at, lead in enumerate(part.leads[:_OBSERVATIONS], 1)
    ]
    sections = {
        "claims in memory": show_claims(_claims_to_show(record, part.proposals)),
        "findings": "\n".join(findings) or "(none)",
        "observations": "\n".join(observations) or "(none)",
        "rejected before": "\n".join(f"- {clip(text, 200)}" for text in rejected[-_REJECTED:]) or "(none)",
        "how the latest session ended": _ending(record),
    }
    index = record.notes.get(record.index)
    room = max(_LEAST_ROOM, LOADED_ROOM - _FRAME - (len(index.text) if index else 0))
    return model.task(["organiser"], sections, OrganiserAnswer, strong=True, room=f"{room:,}")


def _claims_to_show(record: Record, proposals: Sequence[Proposal]) -> Sequence[Target]:
    """Return all of a small memory, and of a large one the claims that are nearest to the findings."""
    if sum(len(target.claim.text) for target in record.claims) <= _ALL_CLAIMS:
        return record.claims
    ranking = Ranking(target.claim.text for target in record.claims)
    near: set[int] = set()
    for proposal in proposals:
        query = " ".join([proposal.text, *(target.claim.text for target in proposal.targets)])
        near.update(number for number, _ in ranking.top(query, 3))
    return [record.claims[number] for number in sorted(near)]


def _entries(model: ModelSession, part: Findings, answer: OrganiserAnswer) -> list[Entry]:
    findings = {f"F{at}": proposal for at, proposal in enumerate(part.proposals, 1)}
    observations = {f"O{at}": lead for at, lead in enumerate(part.leads, 1)}
    offered: list[tuple[Finding, Proposal | None]] = []
    merged = []
    for entry in answer.entries:
        merged.append(tuple(findings[name] for name in entry.merges if name in findings))
        noticed = [observations[name] for name in entry.merges if name in observations]
        offered.append((entry, _base(merged[-1], noticed)))
    for base, said in (
        (Proposal("add", "", role="goal"), answer.goal),
        (Proposal("add", "", role="next_step"), answer.next_step),
    ):
        if said and said.text.strip():
            title = f"{base.role.replace('_', ' ').capitalize()}: {clip(said.text, 70)}"
            offered.append(
                (Finding("add", [], title, said.text, "fact", "unconfirmed", "", said.evidence), base)
            )
            merged.append(())

    named = {name for entry in answer.entries for name in entry.merges}
    left = [found for name, found in findings.items() if name not in named and found.by_model]
    left = [found for found in left if found.action != "cue"]
    model.leads += [Lead(found.text or found.summary, found.evidence) for found in left]
    model.leads += [lead for name, lead in observations.items() if name not in named]
    _leave_out(model, left, "passed over by the organiser, and kept among the leads")
    return [Entry(*pair) for pair in zip(admit(model, offered), merged, strict=True)]


def _leave_out(model: ModelSession, proposals: Sequence[Proposal], reason: str) -> None:
    """Rules' proposals are offered whatever the organiser makes of them, so only the model's are lost."""
    model.left_out += [Refused(proposal.summary, reason) for proposal in proposals if proposal.by_model]


def _base(merged: Sequence[Proposal], noticed: Sequence[Lead]) -> Proposal:
    """Return what code knows of the merged findings and observations, and a model need not copy."""
    base = Proposal("add", "")
    for proposal in merged:
        own_key = () if proposal.by_model else (key_of(proposal),)
        base = replace(
            base,
            evidence=base.evidence + proposal.evidence,
            cues=tuple(dict.fromkeys(base.cues + proposal.cues)),
            trigger=base.trigger or proposal.trigger,
            replaces=base.replaces + own_key + proposal.replaces,
        )
    for lead in noticed:
        base = replace(base, evidence=base.evidence + lead.evidence)
    return base


def _ending(record: Record) -> str:
    """Return the first message of the latest session, the person's last two, and the last few of all."""
    main_sessions = [session for session in record.sessions if "/" not in session.id]
    if not main_sessions:
        return "(no sessions)"
    latest = max(main_sessions, key=lambda session: session.ended or 0).id
    messages = [event for event in record.events(latest) if event.kind == "message"]
    messages = [event for event in messages if event.origin in ("user", "assistant")]
    typed = [event for event in messages if event.origin == "user"]
    chosen = sorted({*messages[:1], *typed[-2:], *messages[-_LAST_MESSAGES:]}, key=lambda event: event.line)
    return "\n".join(show(record, latest, event, ends(event.text, 700)) for event in chosen)
