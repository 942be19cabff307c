"""A model's part in a dream, from the digest to checked proposals.

Every step is a pure function of the dream's inputs and of saved answers, so resuming is replaying.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dreamwell.dream.model import analysts, organiser, regroup, veto
from dreamwell.dream.model.batches import TASK_CHARACTERS, Batch, make_batches
from dreamwell.dream.model.outcome import ModelOutcome
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import STRUCTURAL, Evidence, Findings, Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.settings import Settings


def plan(
    record: Record,
    rules: Findings,
    read: Mapping[str, int],
    fresh: Collection[str],
    settings: Settings,
    model: str,
) -> list[Batch]:
    """Return what each analyst is to read, in parts that fit the model.

    `read` counts each session's events that a model has read. `fresh` are the notes that none has seen.
    """
    found: list[Proposal | Lead] = [*rules.proposals, *rules.leads]
    pointed: list[Evidence] = []
    for item in found:
        pointed += item.evidence[:3]
    size = TASK_CHARACTERS
    if model in settings.models and (context := settings.models[model].context_tokens):
        # Half of a context is left for instructions, claims and the answer.
        size = min(size, context * 3 // 2)
    return make_batches(record, read, fresh, pointed, size)


def run_steps(
    session: ModelSession,
    batches: Sequence[Batch],
    rules: Findings,
    carried: Sequence[Proposal],
    *,
    may_regroup: bool,
) -> ModelOutcome:
    """Ask the analysts, the organiser and the checker in turn, and then how to regroup small notes.

    `carried` are the undecided proposals of the last dream. Raises `Waiting` if an agent owes answers.
    """
    record = session.record
    analysed, unread = analysts.analyse(session, batches, rules)
    proposals = list(carried)
    if any(batch.sessions - unread for batch in batches):
        proposals = _organise(session, analysed, rules, carried)
    new = [proposal for proposal in proposals if proposal not in carried]
    upheld, all_checked = veto.uphold(session, new)
    regroupings = regroup.ask_shelves(session) if may_regroup else []

    standing = [proposal for proposal in proposals if proposal in carried or proposal in upheld]
    standing += regroup.retirements(record, regroupings)
    bookmarks = {}
    if all_checked:
        bookmarks = {read.id: read.events for read in record.sessions if read.id not in unread}
    return ModelOutcome(
        findings=Findings(
            proposals=tuple(replace(proposal, by_model=True) for proposal in standing),
            leads=tuple(session.leads),
        ),
        regroupings=tuple(regroupings),
        refused=(*session.refused, *regroup.refused_retirements(record, regroupings)),
        left_out=tuple(session.left_out),
        bookmarks=bookmarks,
    )


def _organise(
    session: ModelSession, analysed: Findings, rules: Findings, carried: Sequence[Proposal]
) -> list[Proposal]:
    """Look for patterns in all that was found, and return it merged and ranked."""
    known = [proposal for proposal in (*carried, *rules.proposals) if _can_be_merged(proposal)]
    found = Findings(proposals=(*known, *analysed.proposals), leads=(*analysed.leads, *rules.leads))
    patterns = Findings()
    if len(found.proposals) + len(found.leads) > 1:
        patterns = analysts.look_across(session, found)
    session.leads += patterns.leads
    organised = organiser.organise(session, (*found.proposals, *patterns.proposals))
    return organised + [proposal for proposal in carried if proposal not in known]


def _can_be_merged(proposal: Proposal) -> bool:
    return proposal.action not in STRUCTURAL and bool(proposal.evidence) and not proposal.role
