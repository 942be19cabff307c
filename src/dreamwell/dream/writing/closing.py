"""A fact that a new one replaces stays where it is, closed, so that the notes can be read as of any date."""

from dataclasses import replace

from dreamwell.dream.edits import clash
from dreamwell.dream.gate.check import Passed
from dreamwell.dream.proposal import Edit, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.writing.revision import closed
from dreamwell.dream.writing.signposts import with_signposts
from dreamwell.notes.index import PROFILE
from dreamwell.notes.links import find_links
from dreamwell.text import squeeze

_OPENING = 60
"""How much of a claim a line of the index must hold, to be taken for a copy of it."""


def as_successor(record: Record, passed: Passed) -> Passed:
    """Return a fact that closes a claim with a date to begin on, and the claim's place if it has none."""
    proposal = passed.proposal
    if not proposal.closes:
        return passed
    target = proposal.targets[0]
    topic = record.notes[target.path].lines[0].removeprefix("# ").strip()
    is_topic = target.path.startswith("topics/") and topic.replace(" ", "").isalpha()
    successor = replace(
        proposal,
        since=proposal.since or proposal.said_on,
        topic=proposal.topic or (topic if is_topic else ""),
        is_standing=proposal.is_standing or target.path == PROFILE,
    )
    return replace(passed, proposal=successor)


def closing_edits(record: Record, proposal: Proposal) -> list[Edit]:
    """Return the edits that close the claims which a fact replaces, and take them out of the index."""
    if not proposal.closes:
        return []
    successors: dict[tuple[str, str], Proposal] = {}
    # Of a chain, the earliest fact that names a claim is the one that replaced it.
    for fact in (*proposal.earlier, proposal):
        for target in fact.targets:
            successors.setdefault((target.path, target.claim.text), fact)
    first, *others = proposal.targets
    copies = [target for target in others if target.path == record.index and not target.claim.fields]
    closing = [target for target in proposal.targets if target not in copies]
    edits = [Edit(copy.path, copy.claim.start, copy.claim.end, "") for copy in copies]
    for target in closing:
        successor = successors[target.path, target.claim.text]
        if not (successor.since or successor.said_on):
            successor = replace(successor, since=proposal.since)
        edits.append(closed(record, target, successor.end_for(target.claim.since)))
    if first.path == record.index:
        return edits
    # The claim keeps its headings, as a record of what it was. Only the index is mended as for a retirement.
    retirement = replace(proposal, action="retire", targets=tuple(closing))
    for edit in with_signposts(record, retirement, []):
        is_free = edit.path == record.index and not any(clash(edit, other) for other in edits)
        if is_free and _may_say(record, edit.start, closing):
            edits.append(edit)
    return edits


def _may_say(record: Record, number: int, targets: list[Target]) -> bool:
    """Whether a line of the index can repeat one of these claims. A topic's bare link stays as it is."""
    line = record.notes[record.index].lines[number - 1].strip()
    links = find_links(line)
    if not (record.is_about_person and links and line.endswith(links[0].raw)):
        return True
    return any(squeeze(target.claim.text)[:_OPENING] in line for target in targets)
