"""Which of a dream's wishes are for every project, and which need no change since all projects share one."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.dream.changes import key_of
from dreamwell.dream.peers import Peers
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.prose.reach import gist, says_here
from dreamwell.dream.report import Change
from dreamwell.dream.writing.entries import plain_words

_SHARED = "already in the notes that every project shares"
_WAITING = "waiting for review in another project, for all of them"


def with_reach(
    proposals: Sequence[Proposal], peers: Peers
) -> tuple[list[Proposal], list[tuple[Proposal, str]]]:
    """Return the proposals to offer, with `holds_everywhere` decided, and those to leave out, with why."""
    shared = set(map(gist, peers.shared))
    marked = {key_of(proposal) for proposal in proposals if proposal.holds_everywhere}
    kept, left_out = [], []
    for proposal in proposals:
        is_wish = proposal.action == "add" and proposal.kind == "preference" and not proposal.role
        if not (is_wish and peers.can_share):
            kept.append(replace(proposal, holds_everywhere=False))
            continue
        if not marked.isdisjoint(proposal.replaces):
            # A model's wording may have dropped the person's mark.
            proposal = replace(proposal, holds_everywhere=True)
        own, others = _twins(proposal, peers.own), _twins(proposal, peers.wishes)
        wordings = [proposal, *(twin.proposal for twin in [*own, *others])]
        if any(gist(plain_words(wording)) in shared for wording in wordings):
            left_out.append((proposal, _SHARED))
        elif any(map(_waits_for_all, others)) and not any(map(_waits_for_all, own)):
            left_out.append((proposal, _WAITING))
        else:
            kept.append(replace(proposal, holds_everywhere=_holds_everywhere(proposal, own, others)))
    return kept, left_out


def _holds_everywhere(proposal: Proposal, own: Sequence[Change], others: Sequence[Change]) -> bool:
    if proposal.status != "confirmed" or says_here(proposal.text):
        return False
    # It was offered for all once, and was rejected, kept to one project or deleted from the shared notes.
    if any(twin.proposal.holds_everywhere and twin.decision != "open" for twin in others):
        return False
    is_wanted_elsewhere = any(twin.decision != "rejected" and twin.status == "confirmed" for twin in others)
    return proposal.holds_everywhere or is_wanted_elsewhere or any(map(_waits_for_all, own))


def _twins(proposal: Proposal, changes: Sequence[Change]) -> list[Change]:
    """Return the changes that are the same wish: in the same words, or reworded from the same sentence."""
    keys, words = {key_of(proposal), *proposal.replaces}, gist(plain_words(proposal))
    return [
        change
        for change in changes
        if not keys.isdisjoint((change.key, *change.proposal.replaces))
        or gist(plain_words(change.proposal)) == words
    ]


def _waits_for_all(change: Change) -> bool:
    return change.decision == "open" and change.proposal.holds_everywhere
