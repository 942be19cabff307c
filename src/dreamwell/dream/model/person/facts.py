"""The first rounds about a person: readers take down facts, and mend those that the gate refuses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import msgspec

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.gate.labelling import MOST_TERMS
from dreamwell.dream.model.batches import Batch
from dreamwell.dream.model.findings import AboutBusiness, Quote, to_evidence
from dreamwell.dream.model.session import ModelSession, make_task
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.tasks.task import Task
from dreamwell.text import clip, squeeze

_TOPICS = 60
_SHOWN_EVENTS = 3
_ANSWER_SHARE = 0.8
"""The likely length of a reader's answer, against that of the conversation."""


class Fact(msgspec.Struct):
    title: str
    text: str
    kind: Literal["fact", "preference"]
    topic: str
    since: str
    until: str
    asked_as: list[str]
    evidence: list[Quote]
    profile: bool = False
    unsure: bool = False
    business: AboutBusiness = False


class Facts(msgspec.Struct):
    facts: list[Fact]


class MendedFact(Fact, kw_only=True):
    """`number` is that of the refused fact which this one replaces."""

    number: int


class MendedFacts(msgspec.Struct):
    facts: list[MendedFact]


def reading_tasks(record: Record, focus: str, batches: Sequence[Batch]) -> list[Task[Facts]]:
    """Return one task for each batch."""
    notes = [note for path, note in record.notes.items() if path.startswith("topics/") and note.lines]
    topics = [note.lines[0].removeprefix("# ").strip() for note in notes if note.lines[0].startswith("# ")]
    tasks = []
    for batch in batches:
        sections = {
            "facts in memory": batch.claims,
            "topics in memory": ", ".join(topics[:_TOPICS]) or "(none)",
            "conversations": batch.digest,
        }
        task = make_task(record, ["listener"], focus, sections, Facts)
        tasks.append(replace(task, output_tokens=300 + int(len(batch.digest) / 4 * _ANSWER_SHARE)))
    return tasks


def read(model: ModelSession, batches: Sequence[Batch]) -> tuple[list[Proposal], set[str]]:
    """Return the facts that the gate passed, and the sessions of any reader that gave no answer."""
    passed: list[Proposal] = []
    refused: list[list[tuple[Fact, Refused]]] = []
    unread: set[str] = set()
    answers = model.ask(reading_tasks(model.record, model.focus, batches))
    for batch, answer in zip(batches, answers, strict=True):
        if answer is None:
            unread |= batch.sessions
            continue
        results = list(zip(answer.facts, _admit(model.record, answer.facts), strict=True))
        passed += [result for _, result in results if isinstance(result, Proposal)]
        own = []
        for fact, result in results:
            if isinstance(result, Proposal):
                continue
            # A repair could only be to word a favour so that it passes.
            if fact.business and model.record.untrusted:
                model.refused.append(result)
            else:
                own.append((fact, result))
        if own:
            refused.append(own)

    for own, repair in zip(refused, model.ask([_repair_task(model, own) for own in refused]), strict=True):
        mended = repair.facts if repair else []
        numbers = {fact.number for fact in mended}
        model.refused += [refusal for number, (_, refusal) in enumerate(own, 1) if number not in numbers]
        for result in _admit(model.record, mended):
            if isinstance(result, Proposal):
                passed.append(result)
            else:
                model.refused.append(result)
    return list(dict.fromkeys(passed)), unread


def _admit(record: Record, facts: Sequence[Fact]) -> list[Proposal | Refused]:
    """Put facts through the gate. One that its evidence cannot confirm is kept as unconfirmed."""
    drafts = [_to_proposal(record, fact) for fact in facts]
    results: list[Proposal | Refused] = []
    for draft, decision in zip(drafts, check(record, drafts), strict=True):
        if isinstance(decision, Refused):
            (decision,) = check(record, [replace(draft, status="unconfirmed")])
        results.append(decision.proposal if isinstance(decision, Passed) else decision)
    return results


def _to_proposal(record: Record, fact: Fact) -> Proposal:
    text = squeeze(fact.text)
    return Proposal(
        action="add",
        summary=squeeze(fact.title) or clip(text, 80),
        text=text,
        title=squeeze(fact.title),
        kind=fact.kind,
        status="unconfirmed" if fact.unsure else "confirmed",
        evidence=to_evidence(record, fact.evidence),
        by_model=True,
        since=fact.since.strip(),
        until=fact.until.strip(),
        asked_as=tuple(fact.asked_as[: 2 * MOST_TERMS]),
        topic=fact.topic,
        is_standing=fact.profile,
        is_about_business=fact.business,
    )


def _repair_task(model: ModelSession, refused: Sequence[tuple[Fact, Refused]]) -> Task[MendedFacts]:
    explained = []
    for number, (fact, refusal) in enumerate(refused, 1):
        cited = to_evidence(model.record, fact.evidence)[:_SHOWN_EVENTS]
        # The words that give a date, or that a wrong citation meant, are often a turn away.
        events = [model.lookup.lines(one.session, one.line - 1, one.line + 1) for one in cited]
        lines = [f"Fact {number}: {msgspec.json.encode(fact).decode()}", f"Refused: {refusal.reason}"]
        lines += ["The turns that it cites, and their neighbours:", *dict.fromkeys(events)]
        explained.append("\n".join(lines))
    return model.task(["fact_repair"], {"refused facts": "\n\n".join(explained)}, MendedFacts)
