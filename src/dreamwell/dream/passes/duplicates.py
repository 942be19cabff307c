"""Claims and notes that say what another already says.

The same words under "Version 2" and "Version 3", or in the notes on two customers, are two claims, and an
index is meant to repeat its notes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from dreamwell.dream.proposal import Edit, Proposal, Target
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.places import subject_above
from dreamwell.dream.prose.sentences import is_negative
from dreamwell.dream.prose.subjects import assertions, scope_of, words
from dreamwell.dream.prose.wording import is_instruction
from dreamwell.dream.record import Record
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.search.tokens import terms
from dreamwell.text import clip

_WORD = re.compile(r"`[^`]+`|[\w<>=+/-]+(?:\.\w+)*")
_BELOW_HEADINGS = 7
_IDLE = {"a", "an", "the", "please", "-"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LEANS = re.compile(
    r"[^:：`]{1,40}(?::\W|：)|(?:its?|they|their|he|his|she|her|is|has|needs|uses|runs|requires|depends)\b|[它他她]",
    re.IGNORECASE,
)


def merge(record: Record, contradicted: Callable[[Sequence[Target]], set[Target]]) -> Iterator[Proposal]:
    """`contradicted` picks out the claims that the audit will change, which are left to it."""
    notes = [
        note
        for path, note in record.notes.items()
        if not note.is_instruction_file and path not in record.read_only
    ]
    twins = list(_twins(record, notes))
    groups: dict[tuple[object, ...], list[Target]] = defaultdict(list)
    worded: dict[tuple[str, ...], list[Target]] = defaultdict(list)
    gone = {copy.path for _, copy in twins}
    for note in notes:
        for target in _free(note) if note.path not in gone else ():
            worded[_wording(target.claim.text)].append(target)
    # Working out where a claim stands is slow, and matters only if its words recur.
    context = cache(lambda path: contexts(record.notes[path]))
    for said, alike in worded.items():
        placed = [
            (each, _place(record, each, context(each.path)[each.claim.start]), _subject(record, each))
            for each in (alike if len(alike) > 1 else ())
        ]
        # An instruction that is given for everything need not be given again for one thing.
        general = {
            place for each, place, subject in placed if not subject and is_instruction(each.claim.text)
        }
        for target, place, subject in placed:
            groups[said, place, frozenset() if place in general else subject].append(target)
    repeated = [group for group in groups.values() if len(group) > 1]
    concerned = [target for group in repeated for target in group]
    concerned += [Target(note.path, claim) for pair in twins for note in pair for claim in note.claims]
    if not concerned:
        return
    stale = contradicted(concerned)
    stale_notes = {target.path for target in stale}
    mentions = _mentions(record)
    for kept, copy in twins:
        if not {kept.path, copy.path} & stale_notes and (
            edits := _removal(record, copy, kept.path, mentions)
        ):
            targets = (Target(kept.path, kept.claims[0]),)
            yield Proposal(
                "merge", f"Merge {copy.path} into {kept.path}, which says the same", targets, edits=edits
            )
    for group in repeated:
        if stale.isdisjoint(group):
            yield from _merged(record, group, mentions)


def contexts(note: Note) -> dict[int, frozenset[str]]:
    """For each claim's line, what the headings above add: a version, a name from code, an environment."""
    above = {0: scope_of(note.path)}
    found, at = {}, 0
    for claim in note.claims:
        for line in note.lines[at : claim.start - 1]:
            if level := len(line) - len(line.lstrip("#")):
                above = {each: adds for each, adds in above.items() if each < level}
                above[level] = scope_of(line) | literals(_DATE.sub("", line))
        found[claim.start], at = frozenset().union(*above.values()), claim.end
        if claim.shape == "paragraph" and claim.text.rstrip("*").endswith((":", "：")):
            above[_BELOW_HEADINGS] = words(claim.text)
    return found


def _free(note: Note) -> Iterator[Target]:
    """The claims that stand alone: no step of a list, no opening of one, and nested in nothing."""
    for claim in note.claims:
        first, following = note.lines[claim.start - 1], "".join(note.lines[claim.end : claim.end + 1])
        nested = first[0].isspace() or first[0].isdigit() or (following.strip() and following[0].isspace())
        opens = claim.text.rstrip("*").endswith((":", "："))
        if claim.shape != "code" and not (nested or opens or claim.generated) and len(claim.text) > 8:
            yield Target(note.path, claim)


def _wording(text: str) -> tuple[str, ...]:
    said = (word if "`" in word else word.casefold() for word in _WORD.findall(text))
    return tuple(word for word in said if word not in _IDLE)


def _place(record: Record, target: Target, context: frozenset[str]) -> tuple[object, ...]:
    """Equal for claims in which the same words mean the same."""
    claim = target.claim
    stated = list(assertions(claim.text, claim.heading))
    place: object
    if len(stated) == 1 and stated[0].numbered and stated[0].value and claim.shape != "row":
        place = stated[0].subject, stated[0].scope
    elif claim.shape == "row" or len(terms(claim.text)) < 3 or _LEANS.match(claim.text):
        # A row, a labelled line or a sentence with no subject takes its subject from where it stands.
        place = target.path, claim.heading, context
    else:
        place = context
    return claim.condition, place, target.path == record.index


def _subject(record: Record, target: Target) -> frozenset[str]:
    return subject_above(record.notes[target.path], target.claim)


def _merged(record: Record, group: list[Target], mentions: dict[str, set[str]]) -> Iterator[Proposal]:
    kept = max(
        [each for each in group if not _subject(record, each)] or group,
        key=lambda each: (len(each.claim.fields), len(record.notes[each.path].claims), each.path in mentions),
    )
    edits: list[Edit] = []
    for target in group:
        note, claim = record.notes[target.path], target.claim
        if target == kept or claim.fields or claim.shape == "entry":
            continue
        if len(note.claims) == 1:
            edits += (
                _removal(record, note, kept.path, mentions) if _holds(record.notes[kept.path], note) else ()
            )
        else:
            spaced = (
                claim.shape == "paragraph" and claim.start > 1 and not note.lines[claim.start - 2].strip()
            )
            edits.append(Edit(note.path, claim.start - spaced, claim.end, ""))
    if edits:
        summary = f"Keep “{clip(kept.claim.text, 70)}” once, at {kept.path}:{kept.claim.start}"
        yield Proposal("merge", summary, (kept,), edits=tuple(dict.fromkeys(edits)))


def _twins(record: Record, notes: list[Note]) -> Iterator[tuple[Note, Note]]:
    """Pairs of a note and a copy that adds nothing to it, going by the same name or description."""
    by_name: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        name = note.front_matter.get("description") or note.front_matter.get("name")
        if name and note.claims and note.path != record.index:
            by_name[name.casefold()].append(note)
    for group in by_name.values():
        kept, *others = sorted(group, key=lambda note: -len(note.text))
        for copy in others:
            if _holds(kept, copy) and all(
                _restated(claim.text, kept) and not claim.fields for claim in copy.claims
            ):
                yield kept, copy


def _holds(kept: Note, copy: Note) -> bool:
    """Whether every literal of the copy is kept, apart from those that only name or number the file."""
    body = "\n".join([copy.front_matter.get("description", ""), *(claim.text for claim in copy.claims)])
    return not missing(literals(body), [kept.text])


def _restated(text: str, note: Note) -> bool:
    return any(
        words(text) <= words(claim.text) and is_negative(text) == is_negative(claim.text)
        for claim in note.claims
    )


def _mentions(record: Record) -> dict[str, set[str]]:
    """For each note, the notes that link to it."""
    found: dict[str, set[str]] = defaultdict(set)
    for path, note in record.notes.items():
        for link in find_links(note.text):
            found[resolve(link, path, record.notes) or ""].add(path)
    return found


def _removal(record: Record, copy: Note, kept: str, mentions: dict[str, set[str]]) -> tuple[Edit, ...]:
    """Delete a note, with its line in the index. Nothing, if that would leave a dead link."""
    edits = [Edit(copy.path, 1, len(copy.lines), "")]
    if mentions.get(copy.path, set()) - {record.index} or copy.path == record.index:
        return ()
    index = record.notes.get(record.index)
    for link in find_links(index.text) if index and copy.path in mentions else ():
        if index and resolve(link, index.path, record.notes) == copy.path:
            line = index.lines[link.line - 1].rstrip("\r\n") + "\n"
            said = words(line) - words(link.target)
            listed = index.path in mentions.get(kept, ()) and said <= words(record.notes[kept].text)
            repointed = line.replace(link.raw, link.raw.replace(link.target, kept))
            edits.append(Edit(index.path, link.line, link.line, "" if listed else repointed))
    return tuple(edits)
