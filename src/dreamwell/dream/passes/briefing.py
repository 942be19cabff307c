"""Briefing: the index leads to every note, states the best rules, and loads whole."""

from collections.abc import Iterator, Mapping, Sequence

from dreamwell.dream.edits import append, apply_edits, touched
from dreamwell.dream.passes import overflow
from dreamwell.dream.passes.links import pointer, title, unreachable
from dreamwell.dream.proposal import Edit, Findings, Lead, Proposal, Target
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.record import Record
from dreamwell.dream.writing.layout import hint, index_edits
from dreamwell.notes.index import MAX_CHARACTERS, MAX_LINES, loaded_lines
from dreamwell.notes.labels import label, language_of
from dreamwell.notes.links import find_links
from dreamwell.notes.note import Note
from dreamwell.text import clip

_OTHERS = {"en": "Other notes", "zh": "其他笔记"}
_LISTED = 20
"""More orphans than this are listed in a note of their own."""
_LIFTED = 3


def propose(record: Record, earlier: Sequence[Edit]) -> Findings:
    after = {
        path: note for path, note in {**record.notes, **apply_edits(record.notes, earlier)}.items() if note
    }
    if record.index not in after or record.index in record.read_only:
        return Findings()
    taken = {path.casefold() for path in (*record.notes, *after, *record.read_only)}
    lifted = list(_lifted(record, after))
    linked = {target.path for proposal in lifted for target in proposal.targets}
    proposals = [*lifted, *_orphans(record, after, touched(earlier), linked, taken)]
    index = record.notes.get(record.index)
    edits = [*earlier, *(edit for proposal in proposals for edit in proposal.edits)]
    others = [edit for edit in dict.fromkeys(edits) if edit.path == record.index]
    if index is None or overflow.fits(index, others):
        return Findings(tuple(proposals))
    moves, rank = overflow.plan(index, others, taken)
    loaded = loaded_lines(index.text)
    problem = f"Lines {loaded + 1}-{len(index.lines)} of {index.path} never load"
    if loaded == len(index.lines):
        problem = f"With these changes the end of {index.path} would not load"
    problem += f" (the limit is {MAX_LINES} lines or {MAX_CHARACTERS:,} characters)"
    if not moves:
        return Findings(tuple(proposals), (Lead(f"{problem}, and nothing in it can be moved"),))
    count = sum(edit.end - edit.start + 1 for edit in moves if edit.move_to)
    notes = len({edit.move_to for edit in moves} - {""})
    summary = (
        f"{problem}: move {'a line' if count == 1 else f'{count} lines'} into "
        f"{'a note' if notes == 1 else f'{notes} notes'} and link to them"
    )
    leads = [
        Lead(f"{index.path} has more standing instructions than can load; the last ones have to move out")
    ]
    return Findings(
        (*proposals, Proposal("move", summary, edits=tuple(moves))),
        tuple(leads if rank == overflow.STANDING else ()),
    )


def _orphans(
    record: Record, after: Mapping[str, Note], changed: set[str], linked: set[str], taken: set[str]
) -> Iterator[Proposal]:
    paths = [path for path in unreachable(after, record.index) if path in record.notes and path not in linked]
    notes = [record.notes[path] for path in paths if after[path].claims]
    if not notes:
        return
    # A note that is being corrected or disputed may be wrong in its title and description too.
    lines = "".join(
        pointer(note.path, note.path)
        if note.path in changed
        else pointer(title(note), note.path, hint(note.front_matter.get("description", "")))
        for note in notes
    )
    heading = _OTHERS[language_of(after[record.index].text[:2000])]
    named = notes[0].path if len(notes) == 1 else f"{len(notes)} notes"
    summary = f"Link {named}, which no session would find, from {record.index}"
    edits = []
    if len(notes) > _LISTED:
        path = overflow.free_path(heading, taken)
        edits.append(append(path, f"# {heading}\n\n{lines}"))
        lines = pointer(heading, path)
        summary += f"; they do not fit the briefing, and are listed in {path}"
    yield Proposal("link", summary, edits=(*_listed(record, lines, heading), *edits))


def _listed(record: Record, lines: str, heading: str) -> list[Edit]:
    """At the end of the index if that is a list of links, or else under a heading."""
    index = record.notes.get(record.index)
    last = index.claims[-1] if index and index.claims else None
    headed = index and "\n## " in index.text and last and last.heading != heading
    if index and last and (headed or last.shape != "bullet" or not find_links(last.text)):
        return [append(record.index, f"\n## {heading}\n{lines}")]
    return [Edit(record.index, last.end + 1, last.end, lines) if last else append(record.index, lines)]


def _lifted(record: Record, after: Mapping[str, Note]) -> Iterator[Proposal]:
    """Of the few best-supported rules, those that the index does not state."""
    rules = [
        Target(path, claim)
        for path, note in after.items()
        if path != record.index and not note.is_instruction_file
        for claim in note.claims
        if claim.status == "confirmed" and claim.kind in ("rule", "trap", "preference") and claim.evidence
    ]
    rules.sort(
        key=lambda rule: (-len({each.session for each in rule.claim.evidence}), rule.path, rule.claim.start)
    )
    stated = [words(line) for line in after[record.index].lines] if rules else []
    for rule in rules[:_LIFTED]:
        claim, language = rule.claim, language_of(rule.claim.text)
        meant = words(hint(claim.text))
        unchanged = rule.path in record.notes and claim in record.notes[rule.path].claims
        if unchanged and not any(len(meant & line) >= 0.5 * len(meant) for line in stated):
            condition = f" ({label('condition', language)}: {claim.condition})" if claim.condition else ""
            line = pointer(claim.heading or title(after[rule.path]), rule.path, hint(claim.text) + condition)
            summary = f"State the confirmed rule “{clip(claim.text, 70)}” in {record.index}"
            yield Proposal("link", summary, (rule,), edits=tuple(index_edits(record, line, language)))
