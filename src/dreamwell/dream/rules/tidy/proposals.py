"""Tidy: merge exact duplicates, mend links, and retire notes of where the checkout stood.

Notes that the index leaves out are the briefing's, which knows what the other changes do to the index.
"""

import re
from collections import defaultdict

from dreamwell.dream.proposal import Findings, Lead, Proposal, Target
from dreamwell.dream.prose.history import is_history
from dreamwell.dream.record import Record
from dreamwell.dream.rules.tidy import duplicates, links
from dreamwell.notes.claims import Claim
from dreamwell.notes.note import Note
from dreamwell.text import clip

# A bare word may be prose, as in "The current branch is protected".
_BRANCH = r"(?:`[^`\s]++`|[a-z0-9_-]++/[a-z0-9_/-]++(?:\.[a-z0-9_/-]++)*+|(?:main|master|develop|dev)\b)"
# What `git status` would tell a session at once, and more truly.
_CHECKOUT_STATE = re.compile(
    rf"""(?: (?:(?:we\ are|we're|i\ am|i'm)\ )?currently\ (?:working\ )?on\ (?:the\ )?
                (?:branch:?\ {_BRANCH}|{_BRANCH}\ branch)
           | (?:the\ )?current\ (?:git\ )?branch(?::|\ is)\ {_BRANCH}
           | there\ are\ (?:currently\ )?\d++\ (?:uncommitted|unstaged|unpushed)\ (?:files|changes|commits)
           | (?:the\ )?working\ tree\ is\ currently\ (?:clean|dirty)
           | (?:当前|目前)(?:(?:在|位于)\ ?{_BRANCH}\ ?分支上?|分支[:：是为]\ ?{_BRANCH})
         )[.。]?""",
    re.IGNORECASE | re.VERBOSE,
)


def propose(record: Record) -> Findings:
    """Return the merges, mended links and retirements, with leads for what is less than certain."""
    passing = _passing_state(record)
    merges = duplicates.merge(record)
    mended = links.mend(record)
    retired = {target for proposal in passing.proposals for target in proposal.targets}
    lasting_merges = [proposal for proposal in merges.proposals if retired.isdisjoint(proposal.targets)]
    return Findings(
        proposals=(*lasting_merges, *mended.proposals, *passing.proposals),
        leads=(*merges.leads, *mended.leads, *passing.leads),
    )


def _passing_state(record: Record) -> Findings:
    """Retire each claim that says only where the checkout stood. One that goes on to say more is a lead."""
    repeats: dict[tuple[str, str], list[Target]] = defaultdict(list)
    leads = []
    for target in record.claims:
        note, claim = record.notes[target.path], target.claim
        text = claim.text.replace("**", "")
        if not _CHECKOUT_STATE.match(text) or not _may_retire(record, target):
            continue
        if _CHECKOUT_STATE.fullmatch(text) and _stands_alone(note, claim):
            repeats[target.path, claim.text].append(target)
        else:
            place = f"{target.path}:{claim.start}"
            leads.append(Lead(f"“{clip(claim.text, 70)}” ({place}) may have been true only for a moment"))
    proposals = []
    for (_, text), targets in repeats.items():
        summary = f"Retire “{clip(text, 70)}”: it was true for a moment, and a session can look it up"
        proposals.append(Proposal("retire", summary, targets=tuple(targets), reason="passing state"))
    return Findings(proposals=tuple(proposals), leads=tuple(leads))


def _may_retire(record: Record, target: Target) -> bool:
    note, claim = record.notes[target.path], target.claim
    if note.is_instruction_file or note.path in record.read_only:
        return False
    if claim.shape not in ("bullet", "paragraph") or claim.generated or claim.status == "retired":
        return False
    return not is_history(note, claim)


def _stands_alone(note: Note, claim: Claim) -> bool:
    """Return whether the claim is no step, quotation or example, and has nothing nested in or around it."""
    first_character = note.lines[claim.start - 1][0]
    if claim.fields or first_character in " \t>" or first_character.isdigit():
        return False
    if duplicates.has_nested_lines(note, claim):
        return False
    # A paragraph that ends in a colon says what the lines below it are about.
    for earlier in reversed(note.claims[: note.claims.index(claim)]):
        if earlier.heading != claim.heading:
            break
        if earlier.shape == "paragraph":
            return not earlier.text.rstrip("*").endswith((":", "："))
    return True
