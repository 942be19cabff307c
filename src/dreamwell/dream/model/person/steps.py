"""A model's part in a dream about a person, in three rounds: reading, repairs, and relating the facts."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.dream.changes import key_of
from dreamwell.dream.model.batches import Batch
from dreamwell.dream.model.outcome import ModelOutcome
from dreamwell.dream.model.person.facts import read
from dreamwell.dream.model.person.relating import relate
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Findings, Proposal
from dreamwell.text import holds_quote


def run_person_steps(
    model: ModelSession, batches: Sequence[Batch], rules: Findings, carried: Sequence[Proposal]
) -> ModelOutcome:
    """Have the conversations read for facts, and those related to each other and to memory.

    `carried` are the undecided proposals of the last dream. Raises `Waiting` if an agent owes answers.
    """
    found, unread = read(model, batches)
    proposals = list(carried)
    if found:
        open_facts = [proposal for proposal in carried if _is_open_fact(proposal)]
        facts = relate(model, [*open_facts, *(_for_rules(fact, rules) for fact in found)])
        if facts is None:
            # Once two facts are both in memory, no later dream asks whether one replaced the other.
            return ModelOutcome(
                findings=Findings(proposals=tuple(carried)), refused=tuple(model.refused), withheld=len(found)
            )
        proposals = facts + [proposal for proposal in carried if not _is_open_fact(proposal)]
    sessions = model.record.sessions
    bookmarks = {session.id: session.events for session in sessions if session.id not in unread}
    return ModelOutcome(
        findings=Findings(proposals=tuple(proposals), leads=tuple(model.leads)),
        refused=tuple(model.refused),
        left_out=tuple(model.left_out),
        bookmarks=bookmarks,
    )


def _is_open_fact(proposal: Proposal) -> bool:
    is_fact = (proposal.action == "add" or proposal.closes) and proposal.kind in ("fact", "preference")
    return is_fact and bool(proposal.evidence) and proposal.status != "retired" and not proposal.role


def _for_rules(fact: Proposal, rules: Findings) -> Proposal:
    """Return a fact that stands for the rules' notes on the same words, which it says better."""
    keys = []
    for proposal in rules.proposals:
        if proposal.action == "add" and proposal.kind == "preference" and _share_words(fact, proposal):
            keys.append(key_of(proposal))
    return replace(fact, replaces=tuple(keys))


def _share_words(one: Proposal, other: Proposal) -> bool:
    for cited in one.evidence:
        for also in other.evidence:
            is_within = holds_quote(cited.quote, also.quote) or holds_quote(also.quote, cited.quote)
            if is_within and (cited.session, cited.line) == (also.session, also.line):
                return True
    return False
