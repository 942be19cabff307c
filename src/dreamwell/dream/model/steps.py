"""A model's part in a dream, from the digest to checked proposals.

There are at most four sorts of round, and the tasks of one round can be answered side by side: reading; the
readers' follow-ups; organising; and repairs, cues and checks together. Every step is a pure function of the
dream's inputs and of saved answers, so resuming is replaying.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dreamwell.dream.model import organiser, readers, regroup, veto
from dreamwell.dream.model.batches import TASK_CHARACTERS, Batch, make_batches
from dreamwell.dream.model.mending import mend_cues
from dreamwell.dream.model.outcome import ModelOutcome
from dreamwell.dream.model.person.conversations import conversation_batches
from dreamwell.dream.model.session import ModelSession, in_one_round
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
    """Return what each reader is to read, in parts that fit the model.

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
    if record.is_about_person:
        return conversation_batches(record, read, size)
    return make_batches(record, read, fresh, pointed, size)


def run_steps(
    model: ModelSession,
    batches: Sequence[Batch],
    rules: Findings,
    carried: Sequence[Proposal],
    *,
    rejected: Sequence[str],
    may_regroup: bool,
) -> ModelOutcome:
    """Have the sessions read, what was found organised, and the result checked.

    `carried` are the undecided proposals of the last dream, and `rejected` the words of those that were
    declined. Raises `Waiting` if an agent owes answers.
    """
    record = model.record
    found, unread = readers.read(model, batches, rules)
    entries: list[organiser.Entry] = []
    untouched = list(carried)
    if found.proposals or any(batch.sessions - unread for batch in batches):
        known = [proposal for proposal in (*carried, *rules.proposals) if _can_be_merged(proposal)]
        everything = Findings(proposals=(*known, *found.proposals), leads=(*found.leads, *rules.leads))
        entries = organiser.organise(model, everything, rejected)
        untouched = [proposal for proposal in carried if proposal not in known]

    finishing = _Finishing(model, entries, carried)
    regroupings: list[regroup.Shelves] = []
    in_one_round(
        finishing.finish_passed,
        finishing.finish_refused,
        lambda: regroupings.extend(regroup.ask_shelves(model) if may_regroup else ()),
    )
    standing = [*finishing.in_order(), *untouched, *regroup.retirements(record, regroupings)]
    bookmarks = {}
    if finishing.is_all_checked:
        bookmarks = {session.id: session.events for session in record.sessions if session.id not in unread}
    return ModelOutcome(
        findings=Findings(
            proposals=tuple(replace(proposal, by_model=True) for proposal in standing),
            leads=tuple(lead for lead in model.leads if lead not in rules.leads),
        ),
        repeats=tuple(proposal for proposal in (*found.proposals, *standing) if proposal.action == "cue"),
        regroupings=tuple(regroupings),
        refused=(*model.refused, *regroup.refused_retirements(record, regroupings)),
        left_out=tuple(model.left_out),
        bookmarks=bookmarks,
    )


class _Finishing:
    """The last round. The entries that the gate passed need not wait for the repair of the others."""

    def __init__(
        self, model: ModelSession, entries: Sequence[organiser.Entry], carried: Sequence[Proposal]
    ) -> None:
        self.is_all_checked = True
        self._model, self._entries, self._carried = model, entries, carried
        self._finished: list[tuple[int, Proposal]] = []

    def finish_passed(self) -> None:
        self._finish(
            [at for at, entry in enumerate(self._entries) if isinstance(entry.admission.result, Proposal)]
        )

    def finish_refused(self) -> None:
        self._finish(
            [at for at, entry in enumerate(self._entries) if not isinstance(entry.admission.result, Proposal)]
        )

    def in_order(self) -> list[Proposal]:
        """Return the proposals that stand, in the organiser's order."""
        return [proposal for _, proposal in sorted(self._finished, key=lambda pair: pair[0])]

    def _finish(self, positions: list[int]) -> None:
        model = self._model
        places, proposals = [], []
        for at, settled in zip(
            positions, organiser.settle(model, [self._entries[at] for at in positions]), strict=True
        ):
            places += [at] * len(settled)
            proposals += settled
        mended: list[Proposal] = []
        verdicts: dict[Proposal, bool | None] = {}
        in_one_round(
            lambda: mended.extend(mend_cues(model, proposals)),
            lambda: verdicts.update(
                veto.judge(model, [new for new in proposals if new not in self._carried])
            ),
        )
        self.is_all_checked = self.is_all_checked and None not in verdicts.values()
        for at, proposal, with_cues in zip(places, proposals, mended, strict=True):
            if verdicts.get(proposal, True):
                self._finished.append((at, with_cues))


def _can_be_merged(proposal: Proposal) -> bool:
    return proposal.action not in STRUCTURAL and bool(proposal.evidence) and not proposal.role
