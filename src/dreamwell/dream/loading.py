"""How much of each new lesson every session is to read.

That, and not the number of notes, is what has to stay small. Wishes are always read in full.
"""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.dream.proposal import Listing, Proposal
from dreamwell.dream.record import Record

LOADED_ROOM = 4_000
"""The characters of memory that every session should have to read, at most."""
_BRIEFING_FRAME = 600
_LEAST_ROOM = 1_500
"""What a dream may add, however long the owner's own index is."""
_SHORT = 160
"""A trap or a procedure without cues is read in full if it is no longer than this."""
_LINK = 20


def with_listings(record: Record, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the proposals, each new lesson with its listing. They come most valuable first.

    While a model's lessons would overfill the room, the least valuable give way: first the titles of cued
    lessons go, and then facts and the rest are listed by their titles.
    """
    listed = [replace(proposal, listing=_usual_listing(proposal)) for proposal in proposals]
    index = record.notes.get(record.index)
    room = max(_LEAST_ROOM, LOADED_ROOM - _BRIEFING_FRAME - (len(index.text) if index else 0))
    excess = sum(_size(record, proposal) for proposal in listed) - room
    for has_cues in (True, False):
        for position, proposal in reversed(list(enumerate(listed))):
            can_give_way = proposal.by_model and proposal.kind != "preference" and not proposal.role
            can_give_way = can_give_way and proposal.listing != "nothing"
            if excess > 0 and can_give_way and bool(proposal.cues) == has_cues:
                listed[position] = replace(proposal, listing="nothing" if has_cues else "title")
                excess -= _size(record, proposal) - _size(record, listed[position])
    return listed


def _usual_listing(proposal: Proposal) -> Listing:
    if proposal.until:
        # A line of the index would go on saying it. The briefing takes it from its note, while it holds.
        return "nothing"
    if proposal.action != "add" or proposal.kind in ("preference", "fact"):
        return "words"
    if not proposal.cues:
        return "title" if proposal.by_model and len(proposal.text) > _SHORT else "words"
    # A cue on an error comes after the harm, and an agent may reject a tool's call before any hook runs.
    is_in_time = any(not cue.text.startswith(("on error", "before tool")) for cue in proposal.cues)
    # A dream by rules is often the first thing tried, before any hook is installed.
    return "nothing" if is_in_time and proposal.by_model else "title"


def _size(record: Record, proposal: Proposal) -> int:
    """Return about how many characters a session reads of a proposal."""
    if proposal.action != "add" or proposal.listing == "nothing":
        return 0
    has_own_file = record.index == "MEMORY.md" or proposal.is_skill or proposal.kind == "fact"
    link = _LINK + (len(proposal.title) if has_own_file else 0)
    if proposal.listing == "title" or proposal.is_skill:
        return link + len(proposal.title) + (_LINK if proposal.is_skill else 0)
    return link + len(proposal.text) + len(proposal.condition)
