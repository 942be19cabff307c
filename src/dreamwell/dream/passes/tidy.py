"""Tidy: merge duplicates, mend links, retire passing state, and point out claims that conflict.

A conflict that the record can settle is the audit's, which retires the claim that lost. Notes that the
index leaves out are the briefing's, which knows what the other changes do to the index.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from dreamwell.dream.checks.values import claimed
from dreamwell.dream.passes import audit, duplicates, links
from dreamwell.dream.proposal import Findings, Lead, Proposal, Target
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.sentences import sentences
from dreamwell.dream.prose.subjects import Assertion
from dreamwell.dream.record import Record
from dreamwell.text import clip

# What `git status`, `git log` or `ps` would tell a session at once, and more truly.
_SHOWN_ANYWAY = re.compile(
    r"""\b(?:current(?:ly)?\ (?:(?:working\ )?on\ )?(?:the\ )?(?:\S+\ )?branch
          (?!\ (?:nam|polic|strateg|protect))
         |(?:last|latest)\ commit\W{0,4}(?:is\ |was\ )?\W?[0-9a-f]{7,40}
         |(?:\d+|are|has|have)\ (?:\w+\ )?(?:uncommitted|unstaged|unpushed)
         |working\ tree\ is\ (?:currently\ )?(?:clean|dirty) | pid\W{0,3}\d{2,})\b
      | (?:当前|目前)(?:在|位于)?\s?\S{0,40}\s?分支(?![命策]) | 个未提交""",
    re.IGNORECASE | re.VERBOSE,
)
_GENERAL = re.compile(
    r"\b(?:if|when|unless|uses?|shows?|prints?|from|for|because|so|but)\b|如果|时", re.IGNORECASE
)
_CONFLICTS = 5


def propose(record: Record) -> Findings:
    own = [target for target in record.claims if not record.notes[target.path].is_instruction_file]
    found = [
        *duplicates.merge(record, partial(_contradicted, record)),
        *links.mend(record),
        *_passing_state(own),
        *_conflicts(record, own),
    ]
    proposals = tuple(each for each in found if isinstance(each, Proposal))
    return Findings(proposals, tuple(each for each in found if isinstance(each, Lead)))


def _contradicted(record: Record, targets: Sequence[Target]) -> set[Target]:
    return {
        target for target, found in audit.rulings(record, targets).items() if audit.is_contradicted(found)
    }


def _passing_state(targets: Sequence[Target]) -> Iterator[Proposal]:
    for target in targets:
        text = target.claim.text
        plain = text.replace("**", "")
        if (
            len(text) > 120
            or target.claim.shape == "code"
            or target.claim.generated
            or not _SHOWN_ANYWAY.search(plain)
        ):
            continue
        if wording.is_passing_state(text) and not _GENERAL.search(text) and len(list(sentences(text))) == 1:
            summary = f"Retire “{clip(text, 70)}”: it was true for a moment, and a session can look it up"
            yield Proposal("retire", summary, (target,), reason="passing state")


def _conflicts(record: Record, targets: Sequence[Target]) -> Iterator[Lead]:
    groups: dict[tuple[object, ...], list[tuple[Target, Assertion]]] = defaultdict(list)
    contexts = cache(lambda path: duplicates.contexts(record.notes[path]))
    live = [each for each in targets if each.claim.status not in ("disputed", "retired")]
    for target, claim in claimed([each for each in live if len(each.claim.text) <= 120]):
        # Only a claim that says one thing: a clause of a longer one leans on the rest.
        if len(claim.clause) >= len(target.claim.text) - 1 and claim.sole and target.claim.shape != "row":
            groups[claim.subject, claim.scope, claim.measure, target.claim.condition].append((target, claim))
    placed: dict[tuple[object, ...], list[tuple[Target, Assertion]]] = defaultdict(list)
    for subject, group in groups.items():
        for target, claim in group if len(group) > 1 else ():
            place = None if claim.numbered else contexts(target.path)[target.claim.start]
            placed[subject, claim.shape, place].append((target, claim))
    pairs = [pair for group in placed.values() if (pair := _rivals(group))]
    settled = _contradicted(record, [target for pair in pairs for target in pair]) if pairs else set()
    for pair in [pair for pair in pairs if settled.isdisjoint(pair)][:_CONFLICTS]:
        one, other = (f"“{clip(each.claim.text, 70)}” ({each.path}:{each.claim.start})" for each in pair)
        yield Lead(f"{one} conflicts with {other}, and no session settles it")


def _rivals(group: list[tuple[Target, Assertion]]) -> tuple[Target, Target] | None:
    first, claim = group[0]
    exclusive = claim.numbered or claim.shape in ("number", "name")
    for target, other in group[1:]:
        same = other.reading == claim.reading
        if claim.negative != other.negative if same else exclusive and not (claim.negative or other.negative):
            return first, target
    return None
