"""Lines and notes that repeat another exactly, and in the same place.

The same words under "Version 2" and "Version 3", in the notes on two customers, or twice in a log are two
claims. Whether two wordings mean the same is not for a rule to say, so they are a lead at most.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from dreamwell.dream.proposal import Edit, Findings, Lead, Proposal, Target
from dreamwell.dream.prose.history import headings_above, is_history
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.record import Record
from dreamwell.dream.rules.tidy.links import plain_name, stem, title
from dreamwell.markdown import front_matter_length
from dreamwell.notes.claims import Claim
from dreamwell.notes.links import find_links, repointed, resolve
from dreamwell.notes.note import Note
from dreamwell.text import clip

_MAX_LEADS = 5
_MAX_NAMESAKES = 20
"""More notes than this with one title were made from a template."""
_MIN_CHARACTERS = 9
_CHECKBOX = re.compile(r"\[.\]\s")
_LABEL = re.compile(r"[^:：`]{1,40}(?::\W|：)")


def merge(record: Record) -> Findings:
    """Return a merge for each exact copy, and leads for what only looks like one."""
    notes = [
        note
        for note in record.notes.values()
        if not note.is_instruction_file and note.path not in record.read_only
    ]
    proposals = []
    leads = []
    removed: set[str] = set()
    for kept, other in _namesakes(record, notes):
        proposal = _merge_notes(record, kept, other)
        if proposal:
            proposals.append(proposal)
            removed.add(other.path)
        elif _share_a_claim(kept, other):
            leads.append(Lead(f"{kept.path} and {other.path} have the same title, and partly say the same"))
    for note in notes:
        if note.path not in removed:
            proposals.extend(_merge_lines(record, note))
    return Findings(proposals=tuple(proposals), leads=tuple(leads[:_MAX_LEADS]))


def _namesakes(record: Record, notes: Sequence[Note]) -> Iterator[tuple[Note, Note]]:
    """Yield pairs of notes that have the same title and folder, the likely original first."""
    groups: dict[tuple[str, str], list[Note]] = defaultdict(list)
    for note in notes:
        if note.path != record.index:
            groups[posixpath.dirname(note.path), title(note)].append(note)
    for group in groups.values():
        if not 1 < len(group) <= _MAX_NAMESAKES:
            continue
        group.sort(key=lambda note: (not _is_named_after_its_title(note), len(note.path), note.path))
        for other in group[1:]:
            yield group[0], other


def _is_named_after_its_title(note: Note) -> bool:
    return plain_name(stem(note.path)) == plain_name(title(note))


def _share_a_claim(one: Note, other: Note) -> bool:
    """Return whether both notes make some claim that is not history."""
    current = {claim.text for claim in one.claims if not is_history(one, claim)}
    return any(claim.text in current and not is_history(other, claim) for claim in other.claims)


def _merge_notes(record: Record, kept: Note, copy: Note) -> Proposal | None:
    """Return the change that deletes `copy`, or None unless it is a copy and can go without a trace."""
    if not _is_copy(kept, copy):
        return None
    index_edits = _unlist(record, kept, copy)
    if index_edits is None:
        return None
    return Proposal(
        "merge",
        f"Merge {copy.path} into {kept.path}, which says the same",
        targets=tuple(Target(kept.path, claim) for claim in kept.claims[: len(copy.claims)]),
        edits=(Edit(copy.path, 1, len(copy.lines), ""), *index_edits),
    )


def _is_copy(kept: Note, copy: Note) -> bool:
    """Return whether `copy` is `kept`, or the beginning of it, line for line."""
    # In ada.md and ben.md, both titled "Profile", only the file's name says who is meant.
    is_named_after_kept = plain_name(stem(copy.path)).startswith(plain_name(stem(kept.path)) + " ")
    if not copy.claims or not (is_named_after_kept or _is_named_after_its_title(kept)):
        return False
    if any(is_history(note, claim) for note in (kept, copy) for claim in note.claims[: len(copy.claims)]):
        return False
    if not copy.front_matter.items() <= kept.front_matter.items():
        return False
    copied_lines = _body(copy)
    if _body(kept)[: len(copied_lines)] != copied_lines:
        return False
    copied_claims = [_meaning(copy, claim) for claim in copy.claims]
    return [_meaning(kept, claim) for claim in kept.claims[: len(copied_claims)]] == copied_claims


def _body(note: Note) -> list[str]:
    return [line.rstrip() for line in note.lines[front_matter_length(note.lines) :] if line.strip()]


def _meaning(note: Note, claim: Claim) -> tuple[object, ...]:
    return claim.text, claim.status, claim.condition, claim.since, claim.until, headings_above(note, claim)


def _unlist(record: Record, kept: Note, copy: Note) -> list[Edit] | None:
    """Return the edits that take `copy` out of the index, or None if a mention of it would be left."""
    name = posixpath.basename(copy.path)
    copy_stem = stem(copy.path).casefold()
    edits = []
    for note in record.notes.values():
        if copy_stem not in unquote(note.text).casefold():
            continue
        links = find_links(note.text)
        to_copy = [link for link in links if resolve(link, note.path, record.notes) == copy.path]
        linking_lines = {link.line for link in to_copy}
        naming_lines = {number for number, line in enumerate(note.lines, 1) if name in line}
        if not linking_lines and not naming_lines:
            continue
        if note.path != record.index or note.path in record.read_only or naming_lines - linking_lines:
            return None
        is_kept_listed = any(resolve(link, note.path, record.notes) == kept.path for link in links)
        for link in to_copy:
            line = note.lines[link.line - 1].rstrip("\r\n") + "\n"
            if len(find_links(line.strip())) > 1:
                return None
            says_more = not words(line) <= words(f"{link.target} {kept.text}")
            if is_kept_listed and not says_more:
                text = ""
            else:
                text = line.replace(link.raw, repointed(link, note.path, kept.path))
            edits.append(Edit(note.path, link.line, link.line, text))
    return edits


def _merge_lines(record: Record, note: Note) -> Iterator[Proposal]:
    """Yield a merge for each item that stands more than once in one list, or each link in one table."""
    for run in _runs(note):
        by_source: dict[str, list[Claim]] = defaultdict(list)
        for claim in run:
            source = "\n".join(line.rstrip() for line in note.lines[claim.start - 1 : claim.end])
            by_source[source].append(claim)
        for kept, *copies in by_source.values():
            if not copies or not _is_said_once(record, note, kept):
                continue
            if any(is_history(note, claim) or has_nested_lines(note, claim) for claim in (kept, *copies)):
                continue
            yield Proposal(
                "merge",
                f"Keep “{clip(kept.text, 70)}” once, at {note.path}:{kept.start}",
                targets=(Target(note.path, kept),),
                edits=tuple(Edit(note.path, copy.start, copy.end, "") for copy in copies),
            )


def _runs(note: Note) -> Iterator[list[Claim]]:
    """Yield each unbroken run of outermost bullets or table rows that nothing introduces.

    A blank line, or a bullet that serves as a heading, starts a new place. What a colon introduces may be
    steps, in which the same one can come twice.
    """
    run: list[Claim] = []
    is_introduced = False
    previous = None
    for claim in note.claims:
        opening = note.lines[claim.start - 1]
        if previous is None or claim.start != previous.end + 1:
            yield run
            run = []
            is_introduced = previous is not None and previous.heading == claim.heading and _opens(previous)
        previous = claim
        if _opens(claim):
            is_introduced = True
        is_outermost = claim.shape in ("bullet", "row") and opening[0] in "-*+|"
        if is_outermost and not is_introduced and not claim.generated:
            run.append(claim)
    yield run


def _opens(claim: Claim) -> bool:
    is_all_bold = claim.text.startswith("**") and claim.text.find("**", 2) == len(claim.text) - 2
    return is_all_bold or claim.text.rstrip("*").endswith((":", "："))


def _is_said_once(record: Record, note: Note, claim: Claim) -> bool:
    """Return whether a second such line adds nothing.

    A row, a ticked box or a bare amount may count something, and "Role: admin" belongs to the line above.
    """
    if _CHECKBOX.match(claim.text):
        return False
    if any(claim.text.lstrip("| *").startswith(link.raw) for link in find_links(claim.text)):
        return note.path == record.index or claim.shape != "row"
    if claim.shape == "row" or len(claim.text) < _MIN_CHARACTERS or _LABEL.match(claim.text):
        return False
    has_number = any(character.isdigit() for character in claim.text)
    return not has_number or claim.text.endswith((".", "。", "`"))


def has_nested_lines(note: Note, claim: Claim) -> bool:
    """Return whether the next line with words on it is indented below the claim."""
    following = next((line for line in note.lines[claim.end :] if line.strip()), "")
    return following.startswith((" ", "\t"))
