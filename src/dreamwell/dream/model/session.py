"""What every model pass shares: how it asks, and how its findings meet the gate."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Literal

import msgspec

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.model.claims import claims_by_id
from dreamwell.dream.model.findings import Finding, Observation, to_evidence, to_proposal
from dreamwell.dream.model.lookup import Lookup
from dreamwell.dream.proposal import Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.errors import BadInput
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.prompts import fence, render
from dreamwell.tasks.task import Answer, Task
from dreamwell.text import squeeze

ModelRole = Literal["analyst", "more", "patterns", "organiser", "shelving", "checker", "repair"]
_PROPOSING = ("analyst", "more", "patterns", "organiser", "repair")
_REPAIRS_A_TASK = 12


class Repair(Finding):
    number: int


class Repairs(msgspec.Struct):
    findings: list[Repair]


def instructions(record: Record, role: ModelRole, focus: str = "", **values: object) -> str:
    prompts = files("dreamwell.dream.model") / "prompts"
    parts = [render(prompts / "memory.md")] if role != "checker" else []
    parts.append(render(prompts / f"{role}.md", **values))
    parts += [render(prompts / "findings.md")] if role in _PROPOSING else []
    parts += [render(prompts / "untrusted.md")] if record.untrusted else []
    parts += [render(prompts / "focus.md", focus=focus)] if focus and role != "checker" else []
    return "\n\n".join(parts)


class ModelSession:
    def __init__(self, record: Record, asker: Asker, focus: str) -> None:
        self.record, self.focus = record, focus
        self.lookup = Lookup(record)
        self.claims = claims_by_id(record)
        self.refused: list[Refused] = []
        self.left_out: list[Refused] = []
        self.leads: list[Lead] = []
        self._asker = asker

    def task(
        self,
        role: ModelRole,
        sections: dict[str, str],
        answer: type[Answer],
        *,
        strong: bool = False,
        **values: object,
    ) -> Task[Answer]:
        return make_task(self.record, role, self.focus, sections, answer, strong=strong, **values)

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Answer | None]:
        return self._asker.ask_all(tasks)

    def observe(self, observations: Sequence[Observation]) -> list[Lead]:
        """A lead is never written, but people read it, so it too keeps only quotes that are real."""
        leads = [Lead(squeeze(each.text), to_evidence(self.record, each.evidence)) for each in observations]
        found = look_up(self.record, (evidence for lead in leads for evidence in lead.evidence))
        real = {
            cited: source.evidence for cited, source in found.items() if isinstance(source, CheckedEvidence)
        }
        leads = [
            replace(lead, evidence=tuple(real[each] for each in lead.evidence if each in real))
            for lead in leads
        ]
        return [lead for lead in leads if lead.summary and lead.evidence]

    def admit(
        self, findings: Sequence[Finding], bases: Sequence[Proposal | None] = ()
    ) -> list[Proposal | None]:
        """Each finding as the gate passes it, after one chance of repair. `bases` bring what it builds on."""
        bases = bases or [None] * len(findings)
        results = self._check(findings, bases)
        turned = [number for number, result in enumerate(results) if isinstance(result, Refused)]
        groups = [turned[start : start + _REPAIRS_A_TASK] for start in range(0, len(turned), _REPAIRS_A_TASK)]
        tasks = [
            self.task(
                "repair",
                {
                    "refused findings": "\n\n".join(
                        self._explain(n, findings[n], results[n], bases[n]) for n in group
                    )
                },
                Repairs,
            )
            for group in groups
        ]
        repairs = {
            each.number: each
            for group, answer in zip(groups, self.ask(tasks), strict=True)
            if answer
            for each in answer.findings
            if each.number in group
        }
        for number, result in zip(
            repairs, self._check(list(repairs.values()), [bases[number] for number in repairs]), strict=True
        ):
            results[number] = result
        self.refused += [result for result in results if isinstance(result, Refused)]
        return [None if isinstance(result, Refused) else result for result in results]

    def _check(
        self, findings: Sequence[Finding], bases: Sequence[Proposal | None]
    ) -> list[Proposal | Refused]:
        results: list[Proposal | Refused] = []
        for finding, base in zip(findings, bases, strict=True):
            try:
                proposal = to_proposal(self.record, self.claims, finding)
            except BadInput as error:
                results.append(Refused(squeeze(finding.title), str(error)))
                continue
            if base:
                evidence = tuple(dict.fromkeys(proposal.evidence + base.evidence))
                proposal = replace(
                    proposal, evidence=evidence, trigger=base.trigger, replaces=base.replaces, role=base.role
                )
            results.append(proposal)
        decisions = iter(check(self.record, [each for each in results if isinstance(each, Proposal)]))
        decided = [next(decisions) if isinstance(each, Proposal) else each for each in results]
        return [each.proposal if isinstance(each, Passed) else each for each in decided]

    def _explain(
        self, number: int, finding: Finding, result: Proposal | Refused, base: Proposal | None
    ) -> str:
        cited = to_evidence(self.record, finding.evidence) + (base.evidence if base else ())
        lines = [self.lookup.lines(each.session, each.line, each.line) for each in cited[:5]]
        reason = result.reason if isinstance(result, Refused) else ""
        return "\n".join(
            [
                f"Finding {number}: {msgspec.json.encode(finding).decode()}",
                f"Refused: {reason}",
                "The events that it cites:",
                *dict.fromkeys(lines),
            ]
        )


def make_task(
    record: Record,
    role: ModelRole,
    focus: str,
    sections: dict[str, str],
    answer: type[Answer],
    *,
    strong: bool = False,
    **values: object,
) -> Task[Answer]:
    prompt = "\n\n".join(fence(label, text) for label, text in sections.items())
    likely = 200 if role == "checker" else min(3000, 500 + len(prompt) // 30)
    return Task(
        role, instructions(record, role, focus, **values), prompt, answer, strong=strong, output_tokens=likely
    )
