"""The first round: analysts read the digest side by side, and another reader all that people typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from dreamwell.dream.model.admission import Admission, FollowUp, admit, explain_refusal, observed
from dreamwell.dream.model.batches import Batch
from dreamwell.dream.model.findings import Finding, Observation
from dreamwell.dream.model.session import ModelRole, ModelSession, make_task
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.tasks.task import Task
from dreamwell.text import clip

_FOLLOW_UPS = 2
_REQUESTS = 5
_WISHES_ARE_YOURS = (
    "Also propose what people asked for, where it would hold for other tasks too, and lasting facts about "
    'them. They seldom say "always": a request that comes back, a rider on an approval, or an interruption '
    "to do something first, is a standing wish."
)
_WISHES_ARE_READ = (
    "Another reader goes through all that people typed for their standing wishes, but sees no call. Propose "
    "a wish only where it takes the agent's actions to understand it."
)


class Analysis(msgspec.Struct):
    findings: list[Finding]
    observations: list[Observation]
    requests: list[str]


@dataclass
class _Reader:
    """What one reader has given so far."""

    admissions: list[Admission]
    observations: list[Observation]
    requests: list[str]
    had_chance: set[int] = field(default_factory=set)
    """The positions of the findings that can no longer be repaired."""

    def to_repair(self) -> list[int]:
        refused = [at for at, found in enumerate(self.admissions) if isinstance(found.result, Refused)]
        return [at for at in refused if at not in self.had_chance]


def reading_tasks(
    record: Record, focus: str, batches: Sequence[Batch], rules: Findings
) -> list[Task[Analysis]]:
    """Return one task for each batch."""
    wishes = _WISHES_ARE_READ if any(batch.reader == "wishes" for batch in batches) else _WISHES_ARE_YOURS
    tasks = []
    for batch in batches:
        if batch.reader != "analyst":
            label = "what people typed" if batch.reader == "wishes" else "the checkout"
            sections = {"claims in memory": batch.claims, label: batch.digest}
            tasks.append(make_task(record, [batch.reader], focus, sections, Analysis, strong=True))
            continue
        found = [found.text for found in rules.proposals if found.text and _cites(found.evidence, batch)]
        leads = [clip(lead.summary, 200) for lead in rules.leads if _cites(lead.evidence, batch)]
        sections = {
            "claims in memory": batch.claims,
            "already found": _bullets(found),
            "leads": _bullets(leads),
            "sessions": batch.digest,
        }
        tasks.append(make_task(record, ["analyst"], focus, sections, Analysis, wishes=wishes))
    return tasks


def read(model: ModelSession, batches: Sequence[Batch], rules: Findings) -> tuple[Findings, set[str]]:
    """Return what the readers found, and the sessions of any that gave no answer."""
    answers = model.ask(reading_tasks(model.record, model.focus, batches, rules))
    readers, unread = [], set[str]()
    for batch, answer in zip(batches, answers, strict=True):
        if answer is None:
            unread |= batch.sessions
            continue
        admissions = admit(model, [(finding, None) for finding in answer.findings])
        readers.append(_Reader(admissions, answer.observations, answer.requests))

    for _ in range(_FOLLOW_UPS):
        unsettled = [reader for reader in readers if reader.requests or reader.to_repair()]
        follow_ups = model.ask([_follow_up_task(model, reader) for reader in unsettled])
        for reader, follow_up in zip(unsettled, follow_ups, strict=True):
            _take_in(model, reader, follow_up or FollowUp([]))

    proposals: list[Proposal] = []
    leads: list[Lead] = []
    for reader in readers:
        proposals += [found.result for found in reader.admissions if isinstance(found.result, Proposal)]
        model.refused += [found.result for found in reader.admissions if isinstance(found.result, Refused)]
        leads += observed(model, reader.observations)
    return Findings(proposals=tuple(dict.fromkeys(proposals)), leads=tuple(leads)), unread


def _follow_up_task(model: ModelSession, reader: _Reader) -> Task[FollowUp]:
    """Return the one task that brings a reader its refusals and what it asked for.

    The digest is not sent again: re-sent context is what makes other recipes dear.
    """
    roles: list[ModelRole] = []
    sections = {}
    if refused := reader.to_repair():
        roles.append("repair")
        explained = [explain_refusal(model, at + 1, reader.admissions[at]) for at in refused]
        sections["refused findings"] = "\n\n".join(explained)
    if reader.requests:
        roles.append("more")
        so_far = [
            f"Finding {at + 1}: {msgspec.json.encode(found.finding).decode()}"
            for at, found in enumerate(reader.admissions)
            if at not in refused
        ]
        supplied = [
            f"Request: {asked}\n{model.lookup.answer(asked)}" for asked in reader.requests[:_REQUESTS]
        ]
        sections["your findings so far"] = "\n".join(so_far) or "(none)"
        sections["your observations so far"] = msgspec.json.encode(reader.observations).decode()
        sections["what you asked for"] = "\n\n".join(supplied)
    return model.task(roles, sections, FollowUp)


def _take_in(model: ModelSession, reader: _Reader, answer: FollowUp) -> None:
    """Put a follow-up's findings in place of those that they name, and add the others."""
    reader.had_chance.update(reader.to_repair())
    earlier = len(reader.admissions)
    replaced = set()
    admissions = admit(model, [(finding, None) for finding in answer.findings])
    for finding, admission in zip(answer.findings, admissions, strict=True):
        at = finding.number - 1
        is_replacement = 0 <= at < earlier
        is_worse = isinstance(admission.result, Refused) and at not in reader.had_chance
        if is_replacement and at not in replaced and not is_worse:
            reader.admissions[at] = admission
            replaced.add(at)
            continue
        if is_replacement or not reader.requests:
            reader.had_chance.add(len(reader.admissions))
        reader.admissions.append(admission)
    reader.observations = [*reader.observations, *answer.observations]
    reader.requests = answer.requests


def _cites(evidence: Sequence[Evidence], batch: Batch) -> bool:
    return any(cited.session in batch.sessions for cited in evidence)


def _bullets(texts: Sequence[str]) -> str:
    return "\n".join(f"- {text}" for text in texts) or "(none)"
