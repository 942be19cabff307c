"""A model's part in a dream, from the digest to checked proposals.

Every step is a pure function of the dream's inputs and of saved answers, so resuming is replaying.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dreamwell.dream.gate.check import STRUCTURAL
from dreamwell.dream.model import analysts, organiser, regroup, veto
from dreamwell.dream.model.advice import Advice
from dreamwell.dream.model.batches import TASK_CHARACTERS, Batch, make_batches
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Findings, Proposal
from dreamwell.dream.record import Record
from dreamwell.settings import Settings
from dreamwell.tasks.asker import Asker


def plan(
    record: Record,
    rules: Findings,
    read: Mapping[str, int],
    fresh: Collection[str],
    settings: Settings,
    model: str,
) -> list[Batch]:
    cited = [each.evidence for each in rules.proposals] + [each.evidence for each in rules.leads]
    pointed = [each for evidence in cited for each in evidence[:3]]
    context = settings.models[model].context_tokens if model in settings.models else None
    # Half of a context is left for instructions, claims and the answer.
    return make_batches(
        record, read, fresh, pointed, min(TASK_CHARACTERS, context * 3 // 2) if context else TASK_CHARACTERS
    )


def consult(
    record: Record,
    asker: Asker,
    focus: str,
    batches: Sequence[Batch],
    rules: Findings,
    carried: Sequence[Proposal],
    *,
    shelve: bool,
) -> Advice:
    desk = ModelSession(record, asker, focus)
    found, unread = analysts.analyse(desk, batches, rules)
    proposals = list(carried)
    if any(batch.sessions - unread for batch in batches):
        known = [
            each
            for each in (*carried, *rules.proposals)
            if each.action not in STRUCTURAL and each.evidence and not each.role
        ]
        found = Findings((*known, *found.proposals), (*found.leads, *rules.leads))
        across = (
            analysts.look_across(desk, found) if len(found.proposals) + len(found.leads) > 1 else Findings()
        )
        desk.leads += across.leads
        proposals = organiser.organise(desk, (*found.proposals, *across.proposals))
        proposals += [each for each in carried if each not in known]
    new = [each for each in proposals if each not in carried]
    upheld, all_checked = veto.uphold(desk, new)
    shelves = regroup.ask_shelves(desk) if shelve else []
    standing = [each for each in proposals if each in carried or each in upheld]
    standing += regroup.retirements(record, shelves)
    read = {session.id for session in record.sessions} - unread if all_checked else set()
    return Advice(
        proposals=tuple(replace(proposal, by_model=True) for proposal in standing),
        shelves=tuple(shelves),
        leads=tuple(desk.leads),
        refused=(*desk.refused, *regroup.refused_retirements(record, shelves)),
        read=frozenset(read),
        left_out=tuple(desk.left_out),
    )
