"""A hoard of small notes becomes a few files. The model says where each claim goes; code moves its bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from dreamwell.dream.model.claims import claim_id, show_claims
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Edit, Proposal, Target
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.wording import is_passing_state
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.dream.writing.layout import index_edits
from dreamwell.notes.links import address, find_links, repointed, resolve
from dreamwell.notes.paths import slug
from dreamwell.search.tokens import terms
from dreamwell.text import count, squeeze

_HOARD = 40
"""Notes. Fewer than this can be told apart by their names."""
_SMALL = 1200
_TASK_CHARACTERS = 80_000
_SAME = 0.6


class Section(msgspec.Struct):
    heading: str
    claims: list[list[str]]


class Shelf(msgspec.Struct):
    title: str
    sections: list[Section]


class Shelves(msgspec.Struct):
    files: list[Shelf]
    passing: list[str]


def hoarded(record: Record) -> list[Target]:
    """The claims of small notes, if there are too many of those to find one's way among."""
    small = {
        path
        for path, note in record.notes.items()
        if len(note.text) <= _SMALL
        and path != record.index
        and not note.is_instruction_file
        and path not in record.read_only
        # A nested list or a table cannot be taken apart line by line.
        and not any(
            claim.shape in ("row", "code") or note.lines[claim.start - 1][0] in " \t" for claim in note.claims
        )
    }
    return [target for target in record.claims if target.path in small] if len(small) >= _HOARD else []


def ask_shelves(model: ModelSession) -> list[Shelves]:
    claims = hoarded(model.record)
    parts = -(-len(show_claims(claims)) // _TASK_CHARACTERS) if claims else 0
    # In the order of their words, so that copies of one claim tend to meet in one part.
    claims.sort(key=lambda target: sorted(terms(target.claim.text)) if parts > 1 else [])
    step = -(-len(claims) // parts) if parts else 1
    tasks = [
        replace(
            model.task(["shelving"], {"claims in memory": show_claims(part)}, Shelves, strong=True),
            output_tokens=15 * len(part),
        )
        for part in (claims[start : start + step] for start in range(0, len(claims), step))
    ]
    return [answer for answer in model.ask(tasks) if answer]


def propose(record: Record, answers: Sequence[Shelves], earlier: Sequence[Edit]) -> list[Proposal]:
    """One change, since half a rearrangement is worse than none. `earlier` are the other changes' edits."""
    gone = {
        (edit.path, line) for edit in earlier if not edit.text for line in range(edit.start, edit.end + 1)
    }
    free = {claim_id(one): one for one in hoarded(record) if (one.path, one.claim.start) not in gone}
    edits: list[Edit] = []
    titles: dict[str, str] = {}
    for shelf in (shelf for answer in answers for shelf in answer.files):
        path = f"{'' if record.index == 'MEMORY.md' else 'topics/'}{slug(shelf.title)}.md"
        for section in shelf.sections:
            lead_in = f"\n## {squeeze(section.heading)}\n\n" if section.heading.strip() else "\n"
            for target, is_kept in (
                target
                for names in section.claims
                for target in _distinct([free.pop(name) for name in names if name in free])
            ):
                claim = target.claim
                if not is_kept:
                    edits.append(Edit(target.path, claim.start, claim.end, ""))
                    continue
                opening = "" if path in titles or path in record.notes else f"# {squeeze(shelf.title)}\n"
                edits.append(Edit(target.path, claim.start, claim.end, "", path, opening + lead_in))
                titles[path], lead_in = squeeze(shelf.title), "" if claim.shape == "bullet" else "\n"
    if not titles:
        return []
    emptied = {edit.path for edit in edits} - {target.path for target in free.values()} - set(titles)
    edits += [*_leftovers(record, emptied, [*edits, *earlier]), *_links(record, emptied, edits, earlier)]
    edits += [
        edit
        for path, title in titles.items()
        for edit in index_edits(record, f"- [{title}]({path})\n", record.language)
    ]
    summary = f"Gather {count(len(emptied), 'small note')} into {count(len(titles), 'file')}"
    return [Proposal("move", summary, edits=tuple(dict.fromkeys(edits)), by_model=True)]


def retirements(record: Record, answers: Sequence[Shelves]) -> list[Proposal]:
    passing = tuple(target for target in _called_passing(record, answers) if _reads_as_passing(target))
    summary = f"Retire {count(len(passing), 'claim')} of passing state"
    return [Proposal("retire", summary, passing, reason="passing state", by_model=True)] if passing else []


def refused_retirements(record: Record, answers: Sequence[Shelves]) -> list[Refused]:
    """The claims that the model would retire and `retirements` keeps."""
    return [
        Refused(f"Retire {claim_id(target)}", "it does not read as passing state")
        for target in _called_passing(record, answers)
        if not _reads_as_passing(target)
    ]


def _called_passing(record: Record, answers: Sequence[Shelves]) -> list[Target]:
    claims = {claim_id(target): target for target in hoarded(record)}
    names = dict.fromkeys(name for answer in answers for name in answer.passing)
    return [claims[name] for name in names if name in claims]


def _reads_as_passing(target: Target) -> bool:
    return is_passing_state(f"{target.claim.heading} {target.claim.text}")


def _distinct(same: list[Target]) -> Iterator[tuple[Target, bool]]:
    """The model calls these the same. One goes only if the first holds its literals and most of its words."""
    for number, target in enumerate(same):
        first, claim = same[0].claim, target.claim
        words = set(terms(claim.text))
        is_copy = claim.condition == first.condition and len(words & set(terms(first.text))) >= _SAME * len(
            words
        )
        yield target, number == 0 or not is_copy or bool(missing(literals(claim.text), [first.text]))


def _leftovers(record: Record, emptied: set[str], edits: Sequence[Edit]) -> Iterator[Edit]:
    """Titles, front matter and blank lines of the notes whose claims have all left."""
    taken = {
        (edit.path, line)
        for edit in edits
        if edit.path in emptied
        for line in range(edit.start, edit.end + 1)
    }
    for path in sorted(emptied):
        yield from (
            Edit(path, line, line, "")
            for line in range(1, len(record.notes[path].lines) + 1)
            if (path, line) not in taken
        )


def _links(
    record: Record, emptied: set[str], moves: Sequence[Edit], earlier: Sequence[Edit]
) -> Iterator[Edit]:
    """An index line for a note that is gone goes too, if it says nothing more. Other links are repointed."""
    homes = {edit.path: edit.move_to for edit in moves if edit.move_to}
    busy = {(edit.path, line) for edit in (*moves, *earlier) for line in range(edit.start, edit.end + 1)}
    for path, note in record.notes.items():
        if path in emptied or note.is_instruction_file:
            continue
        lines: dict[int, str] = {}
        for link in find_links(note.text):
            old = resolve(link, path, record.notes)
            if old not in emptied or (path, link.line) in busy:
                continue
            line = lines.get(link.line, note.lines[link.line - 1])
            words, known = set(terms(line)), f"{old}\n{record.notes[old].text}"
            if (
                path == record.index
                and not missing(literals(line), [known])
                and len(words & set(terms(known))) >= 0.9 * len(words)
            ):
                lines[link.line] = ""
            elif old in homes:
                if link.wiki or not link.text:
                    new = f"[{link.text or link.target}]({address(path, homes[old])})"
                else:
                    new = repointed(link, path, homes[old], is_same_note=False)
                lines[link.line] = line.replace(link.raw, new)
        yield from (Edit(path, number, number, text) for number, text in lines.items())
