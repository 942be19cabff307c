"""The edits that correct, dispute, confirm or retire a claim where it stands.

Other people read an instruction file, so a line there is mended or removed, and never marked.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from dreamwell.dream.gate.check import Passed
from dreamwell.dream.proposal import Edit, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.writing.entries import evidence_text, field, plain_words
from dreamwell.dream.writing.signposts import with_signposts
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Claim
from dreamwell.notes.labels import label, language_of
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.text import clip, squeeze

_MARKER = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?")
_LINKED = re.compile(r"(?:\[[^\]\n]*\]\([^)\n]*\)|\[\[[^\]\n]*\]\])[ \t]*[—–:：-]*[ \t]*")
_REMARKS = {"en": ("Exception", "Correction", "Disputed"), "zh": ("例外", "更正", "有争议")}
_CELL = re.compile(r"(?<!\\)\|")
_TOKEN = re.compile(r"[A-Za-z0-9_]+(?:[./-][A-Za-z0-9_]+)*|\s+|.")


def revise(record: Record, passed: Passed) -> tuple[Edit, ...]:
    """Return the edits that revise a claim, and whatever repeats it on the way to its note.

    Raises `BadInput` where the claim's place has no room for the change.
    """
    proposal = passed.proposal
    if proposal.action == "retire":
        return tuple(with_signposts(record, proposal, list(_retire(record, proposal.targets))))
    targets = list(dict.fromkeys(proposal.targets))
    if proposal.narrows:
        # One exception in a note is enough, however often the note repeats the claim.
        firsts: dict[str, Target] = {}
        for target in targets:
            firsts.setdefault(target.path, target)
        targets = list(firsts.values())
    if proposal.action == "correct" and not proposal.narrows:
        targets = _without_mended_pointers(record, proposal, targets)
    edits = [_revised(record, passed, target) for target in targets]
    if proposal.action == "correct" and not proposal.narrows:
        edits = with_signposts(record, proposal, _said_once(proposal, edits))
    if proposal.action == "confirm":
        edits += _unmarked(record, proposal.targets[0].claim)
    return tuple(edits)


def _said_once(proposal: Proposal, edits: list[Edit]) -> list[Edit]:
    """Where several claims of one note would become the same sentence, keep only the first."""
    paths, kept = set(), []
    for edit in edits:
        is_whole = squeeze(edit.text[len(_marker(edit.text)) :]) == squeeze(proposal.text)
        is_second = is_whole and edit.path in paths and edit.start <= edit.end
        kept.append(replace(edit, text="") if is_second else edit)
        if squeeze(proposal.text) in edit.text:
            paths.add(edit.path)
    return kept


def can_only_be_reported(record: Record, passed: Passed, target: Target) -> bool:
    """Return whether this is a wrong line of an instruction file, which no edit of ours is to put right."""
    proposal, claim = passed.proposal, target.claim
    if not target.is_in_instruction_file or proposal.edits:
        return False
    if target.path in record.wider_files:
        return proposal.action in ("correct", "dispute", "retire")
    if proposal.action not in ("correct", "dispute"):
        return False
    if proposal.action == "dispute":
        return True
    if proposal.narrows or not (claim.generated or claim.shape in ("code", "row")):
        return False
    note = record.notes[target.path]
    return not (_corrected_row(passed, note, claim) or _corrected_code(proposal, note, claim))


def _without_mended_pointers(record: Record, proposal: Proposal, targets: list[Target]) -> list[Target]:
    """Leave out an index line that is mended as a signpost, so that the rest of its words stay."""
    mended = {edit.start for edit in with_signposts(record, proposal, []) if edit.path == record.index}
    first, *repeats = targets
    return [
        first,
        *(target for target in repeats if target.path != record.index or target.claim.start not in mended),
    ]


def _revised(record: Record, passed: Passed, target: Target) -> Edit:
    note, claim = record.notes[target.path], target.claim
    if mended := _corrected_row(passed, note, claim) or _corrected_code(passed.proposal, note, claim):
        return mended
    if claim.generated or passed.proposal.narrows or claim.shape in ("code", "row"):
        return _beside(passed, note, claim)
    if note.is_instruction_file:
        return _mended(passed.proposal, note, claim)
    return _in_place(record, passed, note, claim)


def _corrected_row(passed: Passed, note: Note, claim: Claim) -> Edit | None:
    """A row has no room for fields, so it is edited only if its cells are all that changes."""
    proposal = passed.proposal
    needs_status = proposal.status != "confirmed" and not note.is_instruction_file
    if claim.shape != "row" or proposal.action != "correct" or needs_status:
        return None
    if claim.generated or proposal.narrows or proposal.condition or proposal.counterexample:
        return None
    cells = _CELL.split(_ended(note.lines[claim.start - 1]))
    old, new = (_CELL.split(text.strip().strip("|")) for text in (claim.text, proposal.text))
    first = int(not cells[0].strip(" \t>"))
    if len(old) != len(new) or [cell.strip() for cell in cells[first:][: len(old)]] != [*map(str.strip, old)]:
        return None
    for at, (was, now) in enumerate(zip(old, new, strict=True), first):
        if was.strip() != now.strip():
            cells[at] = cells[at].replace(was.strip(), squeeze(now), 1)
    return Edit(note.path, claim.start, claim.start, "|".join(cells))


def _corrected_code(proposal: Proposal, note: Note, claim: Claim) -> Edit | None:
    """Mend a block of code in an instruction file, if a word or two, or one line, is all that changes."""
    if claim.shape != "code" or proposal.action != "correct" or not note.is_instruction_file:
        return None
    if claim.generated or proposal.narrows or proposal.condition or proposal.counterexample:
        return None
    written = "".join(map(_ended, note.lines[claim.text_start - 1 : claim.text_end]))
    mended = _swapped(claim.text, proposal.text, written)
    if mended is None or squeeze(mended) != squeeze(proposal.text):
        mended = _with_line_replaced(claim, proposal.text, written)
    if mended is None:
        return None
    return Edit(note.path, claim.text_start, claim.text_end, mended)


def _with_line_replaced(claim: Claim, new: str, written: str) -> str | None:
    """Return a block of code with its one line that `new`, the whole block, words differently."""
    lines, words = [squeeze(line) for line in claim.text.split("\n")], squeeze(new)
    found = []
    for at, line in enumerate(lines):
        before, after = squeeze(" ".join(lines[:at])), squeeze(" ".join(lines[at + 1 :]))
        middle = words.removeprefix(before).removesuffix(after).strip()
        is_alike = SequenceMatcher(None, line, middle).ratio() >= 0.6
        if line and line in written and is_alike and squeeze(f"{before} {middle} {after}") == words:
            found.append(written.replace(line, middle, 1))
    return found[0] if len(found) == 1 else None


def _mended(proposal: Proposal, note: Note, claim: Claim) -> Edit:
    """Correct or confirm a line of an instruction file. It gets no field, and loses a mark of doubt."""
    lines = {number: _ended(note.lines[number - 1]) for number in range(claim.start, claim.end + 1)}
    first = proposal.targets[0].claim
    if proposal.action == "correct":
        _reword(lines, claim, first.text, plain_words(proposal), is_repeat=claim != first)
    if claim.status in ("disputed", "unconfirmed"):
        marks = ("status", "counterexample") if claim.status == "disputed" else ("status",)
        lines.update({number: "" for name, number in claim.fields if name in marks})
    return Edit(note.path, claim.start, claim.end, "".join(lines.values()))


def _unmarked(record: Record, claim: Claim) -> Iterator[Edit]:
    """Yield the edits that take the "unconfirmed" mark off a claim's line in the index."""
    index = record.notes.get(record.index)
    if index is None:
        return
    mark = f" ({label('unconfirmed', language_of(claim.text))})"
    for number, line in enumerate(index.lines, 1):
        if line.rstrip().endswith(mark) and squeeze(claim.text)[:150] in line:
            yield Edit(record.index, number, number, line.rstrip().removesuffix(mark) + "\n")


def _in_place(record: Record, passed: Passed, note: Note, claim: Claim) -> Edit:
    proposal = passed.proposal
    lines = {number: _ended(note.lines[number - 1]) for number in range(claim.start, claim.end + 1)}
    is_repeat = claim != proposal.targets[0].claim
    values: dict[str, str] = {}
    language = language_of(claim.text)
    if proposal.action == "correct":
        _reword(lines, claim, proposal.targets[0].claim.text, proposal.text, is_repeat)
        if not is_repeat:
            values = {"condition": proposal.condition, "counterexample": proposal.counterexample}
    status = {"dispute": "disputed", "confirm": "confirmed"}.get(proposal.action, proposal.status)
    # Free prose that is now right stays free prose: its evidence is in the report and in history.
    if claim.fields or status != "confirmed" or proposal.action == "confirm":
        if proposal.action == "dispute" and not is_repeat:
            values["counterexample"] = proposal.counterexample or proposal.text
        # A quote that is not in its session stays, for its writer to mend.
        if not is_repeat and not proposal.is_misquoted:
            values["evidence"] = evidence_text(record, passed, language)
        values["status"] = label(status, language)
    if proposal.action == "correct" and not is_repeat:
        values = {"since": proposal.since, "until": proposal.until, **values}
    placed = dict(claim.fields)
    if proposal.action == "confirm":
        # What bore the claim out before still does, so the new evidence gets a line of its own.
        placed.pop("evidence", None)
    added = ""
    for name, value in values.items():
        if value and name in placed:
            lines[placed[name]] = field(name, value, language, _indent(lines[placed[name]]))
        elif value:
            added += field(name, value, language, field_indent(note, claim))
    if proposal.action == "correct" and claim.kind == "preference":
        # The wish may now be the opposite, so the old one's cues go with it.
        lines.update({number: "" for name, number in claim.fields if name == "cue"})
    lines[claim.end] += added
    return Edit(note.path, claim.start, claim.end, "".join(lines.values()))


def closed(record: Record, target: Target, until: str) -> Edit:
    """Return the edit that marks a claim as replaced from that date on. Its words and evidence stay.

    With no date, it never came to hold, and loses any end that it had.
    """
    note, claim = record.notes[target.path], target.claim
    lines = {number: _ended(note.lines[number - 1]) for number in range(claim.start, claim.end + 1)}
    language, placed = language_of(claim.text), dict(claim.fields)
    values = {"until": min(claim.until or until, until), "status": label("retired", language)}
    for name, value in values.items():
        if name in placed:
            indent = _indent(lines[placed[name]])
            lines[placed[name]] = field(name, value, language, indent) if value else ""
    for name, value in values.items():
        if value and name not in placed:
            line = field(name, value, language, field_indent(note, claim))
            lines[_end_of_field(claim, "since") if name == "until" else claim.end] += line
    return Edit(note.path, claim.start, claim.end, "".join(lines.values()))


def _end_of_field(claim: Claim, name: str) -> int:
    """Return the last line of a claim's field, or of its words if it has no such field."""
    start = dict(claim.fields).get(name, claim.text_end)
    return min((number - 1 for _, number in claim.fields if number > start), default=claim.end)


def _reword(lines: dict[int, str], claim: Claim, old: str, new: str, is_repeat: bool) -> None:
    span = range(claim.text_start, claim.text_end + 1)
    written = "".join(lines[number] for number in span)
    carried = _carry(old, new, written)
    if carried is None or not (is_repeat or squeeze(_carry(old, new, old) or "") == squeeze(new)):
        first = lines[claim.text_start]
        at = first.find(claim.text.split("\n")[0].strip()[:20])
        opening = first[:at] if at >= 0 else _marker(first)
        if (link := _LINKED.match(claim.text)) and not _LINKED.match(new):
            opening += link[0]
        carried = f"{opening}{squeeze(new)}\n"
    lines.update(dict.fromkeys(span, ""))
    lines[claim.text_start] = carried


def _carry(old: str, new: str, text: str) -> str | None:
    """`text` with the words changed that differ between `old` and `new`, if those are few and it has them."""
    if old in text:
        return text.replace(old, squeeze(new), 1)
    return _swapped(old, new, text)


def _swapped(old: str, new: str, text: str) -> str | None:
    before, after = _TOKEN.findall(squeeze(old)), _TOKEN.findall(squeeze(new))
    steps = [
        step
        for step in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if step[0] != "equal"
    ]
    if not 1 <= len(steps) <= 2 or any(step[0] != "replace" for step in steps):
        return None
    swaps = {"".join(before[i:j]): "".join(after[k:m]) for _, i, j, k, m in steps}
    # A link's target is a file's name, whatever it says.
    pattern = r"\]\([^)\n]*\)|\[\[[^\]\n]*\]\]|" + "|".join(
        rf"(?<![A-Za-z0-9]){re.escape(words)}(?![A-Za-z0-9])" for words in swaps
    )
    changed = re.sub(pattern, lambda match: swaps.get(match[0], match[0]), text)
    return changed if changed != text else None


def _beside(passed: Passed, note: Note, claim: Claim) -> Edit:
    proposal = passed.proposal
    if proposal.action == "confirm":
        raise BadInput("the claim has no status to change")
    language = language_of(claim.text)
    exception, correction, disputed = _REMARKS[language]
    if proposal.action == "dispute":
        opening = disputed
    elif proposal.narrows:
        opening = exception
    else:
        opening = correction
    text = squeeze(proposal.text or proposal.counterexample) or proposal.summary
    if proposal.action == "dispute" and not (proposal.text or proposal.counterexample):
        text = "the sessions contradict this." if language == "en" else "与会话记录不符。"
    lead_in = opening if note.is_instruction_file else f"**{opening}**"
    if claim.generated:
        # The tool that owns the block will write it again, and the remark has to outlive that.
        subject = clip((claim.heading or claim.text).replace("*", ""), 60)
        where = f" ({subject}, below)" if language == "en" else f"（下文“{subject}”）"
        return Edit(note.path, claim.generated[0], claim.generated[0] - 1, f"{lead_in}{where}: {text}\n\n")
    if claim.shape in ("bullet", "entry"):
        remark = f"{field_indent(note, claim)}- {opening}: {text}\n"
        return Edit(note.path, claim.end + 1, claim.end, remark)
    end = claim.end
    # A remark on a row goes below its whole table.
    while claim.shape == "row" and end < len(note.lines) and "|" in note.lines[end]:
        end += 1
    return Edit(note.path, end + 1, end, f"\n{lead_in}: {text}\n")


def _retire(record: Record, targets: tuple[Target, ...]) -> Iterator[Edit]:
    emptied = set()
    for path in dict.fromkeys(target.path for target in targets):
        note = record.notes[path]
        claims = {target.claim for target in targets if target.path == path}
        if any(claim.generated for claim in claims):
            raise BadInput("the claim is inside a tool-generated block")
        if claims == set(note.claims) and path != record.index and not note.is_instruction_file:
            emptied.add(path)
            yield Edit(path, 1, len(note.lines), "")
            continue
        for claim in sorted(claims, key=lambda claim: claim.start):
            spaced = (
                claim.shape in ("entry", "paragraph")
                and claim.start > 1
                and not note.lines[claim.start - 2].strip()
            )
            yield Edit(path, claim.start - spaced, claim.end, "")
    index = record.notes.get(record.index)
    if index is None or not emptied:
        return
    for claim in index.claims:
        linked = {resolve(link, record.index, record.notes) for link in find_links(claim.text)}
        if linked and linked <= emptied and Target(record.index, claim) not in targets:
            yield Edit(record.index, claim.start, claim.end, "")


def field_indent(note: Note, claim: Claim) -> str:
    """Return the indent at which a field of this claim stands."""
    if claim.fields:
        return _indent(note.lines[claim.fields[-1][1] - 1])
    return " " * len(_marker(note.lines[claim.start - 1])) if claim.shape == "bullet" else ""


def _marker(line: str) -> str:
    match = _MARKER.match(line)
    return match[0] if match else ""


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _ended(line: str) -> str:
    return line if line.endswith("\n") else line + "\n"
