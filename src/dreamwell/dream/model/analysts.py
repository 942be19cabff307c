"""Analysts read the digest side by side. Then one step looks across what they found."""

from collections.abc import Sequence

import msgspec

from dreamwell.dream.model.batches import Batch
from dreamwell.dream.model.findings import Finding, Observation, show_leads, show_proposal
from dreamwell.dream.model.session import ModelSession, make_task
from dreamwell.dream.proposal import Findings, Lead
from dreamwell.dream.record import Record
from dreamwell.tasks.task import Task
from dreamwell.text import clip

_ROUNDS = 2
_REQUESTS = 5
_OUTLINE = 6000


class Analysis(msgspec.Struct):
    findings: list[Finding]
    observations: list[Observation]
    requests: list[str]


def analyst_task(record: Record, focus: str, batch: Batch, rules: Findings) -> Task[Analysis]:
    def is_here(lead: Lead) -> bool:
        return any(each.session in batch.sessions for each in lead.evidence)

    found = [Lead(each.text, each.evidence) for each in rules.proposals if each.text]
    sections = {
        "claims in memory": batch.claims,
        "already found": "\n".join(f"- {lead.summary}" for lead in found if is_here(lead)) or "(none)",
        "leads": "\n".join(f"- {clip(lead.summary, 200)}" for lead in rules.leads if is_here(lead))
        or "(none)",
        "sessions": batch.digest,
    }
    return make_task(record, "analyst", focus, sections, Analysis)


def analyse(desk: ModelSession, batches: Sequence[Batch], rules: Findings) -> tuple[Findings, set[str]]:
    """What the analysts found, and the sessions of any who gave no answer."""
    answers = desk.ask([analyst_task(desk.record, desk.focus, batch, rules) for batch in batches])
    unread = {
        session
        for batch, answer in zip(batches, answers, strict=True)
        if not answer
        for session in batch.sessions
    }
    return _settle(desk, [answer for answer in answers if answer]), unread


def look_across(desk: ModelSession, found: Findings) -> Findings:
    """Shared causes, missing topics and tools that are used wrongly, which no one analyst can see."""
    record = desk.record
    sections = {
        "what memory covers": outline(record),
        "findings": "\n".join(
            show_proposal(record, f"F{number}", each) for number, each in enumerate(found.proposals, 1)
        )
        or "(none)",
        "observations": show_leads(record, found.leads),
    }
    return _settle(
        desk,
        [answer for answer in desk.ask([desk.task("patterns", sections, Analysis, strong=True)]) if answer],
    )


def outline(record: Record) -> str:
    lines = [
        f"{path}: {'; '.join(dict.fromkeys(claim.heading or clip(claim.text, 80) for claim in note.claims))}"
        for path, note in record.notes.items()
    ]
    return (
        "\n".join(clip(line, max(120, _OUTLINE // len(lines))) for line in lines)[: _OUTLINE * 2]
        or "(nothing yet)"
    )


def _settle(desk: ModelSession, answers: list[Analysis]) -> Findings:
    asking = answers
    for _ in range(_ROUNDS):
        tasks = [_more(desk, answer) for answer in asking if answer.requests]
        asking = [answer for answer in desk.ask(tasks) if answer]
        answers = answers + asking
    admitted = desk.admit([finding for answer in answers for finding in answer.findings])
    leads = desk.observe([each for answer in answers for each in answer.observations])
    return Findings(tuple(each for each in admitted if each), tuple(leads))


def _more(desk: ModelSession, answer: Analysis) -> Task[Analysis]:
    """The digest is not sent again: re-sent context is what makes other recipes dear."""
    supplied = "\n\n".join(
        f"Request: {request}\n{desk.lookup.answer(request)}" for request in answer.requests[:_REQUESTS]
    )
    sections = {
        "your findings so far": "\n".join(f"- {each.text}" for each in answer.findings) or "(none)",
        "your observations so far": msgspec.json.encode(answer.observations).decode(),
        "what you asked for": supplied,
    }
    return desk.task("more", sections, Analysis)
