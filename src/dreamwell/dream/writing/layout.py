"""Where a new note goes. A dream follows the layout that it finds."""

import json
import re
from dataclasses import replace
from pathlib import PurePosixPath

from dreamwell.dream.edits import END, NEW_INDEX, append
from dreamwell.dream.gate.check import Passed
from dreamwell.dream.proposal import Edit, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.writing.closing import as_successor, closing_edits
from dreamwell.dream.writing.cues import add_cues, can_hold_cues
from dreamwell.dream.writing.entries import cue_lines, entry, evidence_text, fields, hint, title
from dreamwell.dream.writing.person import PersonNotes
from dreamwell.dream.writing.revision import revise
from dreamwell.markdown import code_spans
from dreamwell.notes.claims import Claim
from dreamwell.notes.index import MAX_CHARACTERS, MAX_LINES
from dreamwell.notes.labels import Language, label, language_of
from dreamwell.notes.paths import free_path, slug
from dreamwell.notes.sharing import drawn_id, ids_in
from dreamwell.redaction import find_secrets
from dreamwell.text import squeeze

__all__ = ["DIRECTIONS", "SECTION", "Layout", "hint", "index_edits"]

SECTION = {"en": "## Learned from sessions", "zh": "## 从会话中学到的"}
_SHARED_NOTES = {
    "trap": ("rules/traps.md", {"en": "Traps", "zh": "陷阱"}),
    "rule": ("rules/verified.md", {"en": "Verified rules", "zh": "已验证的规则"}),
    "preference": ("global.md", {"en": "What always holds", "zh": "通用约定"}),
}
DIRECTIONS = {"goal": ("Goal: ", "目标："), "next_step": ("Next step: ", "下一步：")}
_CITED = re.compile(r":\d+(?:, [\d-]{10})?\)$")


class Layout:
    """Turns what the gate passed into edits, giving out ids and file names that no other change has.

    In committed notes, no other clone has them either: each lesson gets a drawn id and a file of its own.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        numbers = [
            int(match[0]) for note in record.written for match in re.finditer(r"(?<=# R-)\d{1,6}\b", note)
        ]
        self._last_id = max(numbers, default=0)
        self._ids = ids_in(record.written)
        self._person_notes = PersonNotes(record)
        self._taken = {path.casefold() for path in (*record.notes, *record.read_only, record.index)}

    def edits(self, passed: Passed) -> tuple[Edit, ...]:
        if passed.proposal.edits:
            return passed.proposal.edits
        if passed.proposal.action == "cue":
            return self._cue(passed)
        if passed.proposal.action != "add" and not passed.proposal.closes:
            return revise(self._record, passed)
        passed = as_successor(self._record, passed)
        edits = closing_edits(self._record, passed.proposal)
        for fact in (*passed.earlier, passed):
            edits += self._add(fact)
        return tuple(dict.fromkeys(edits))

    def _cue(self, passed: Passed) -> tuple[Edit, ...]:
        """Put cues below their claim, or if it has no room for them, in a note that repeats it."""
        proposal = passed.proposal
        text = _as_sentence(proposal.targets[0].claim)
        copies = [target for target in self._record.claims if squeeze(target.claim.text) == text]
        for target in (*proposal.targets, *copies):
            if can_hold_cues(self._record, target):
                new = [cue for cue in proposal.cues if cue.text not in target.claim.cues]
                return (add_cues(self._record, target, new),) if new else ()
        # As a rule, the copy waits for its cue. The claim itself is loaded as before.
        copy = replace(proposal, action="add", text=text, kind="rule", status="confirmed", listing="nothing")
        return self._add(replace(passed, proposal=copy))

    def _add(self, passed: Passed) -> tuple[Edit, ...]:
        proposal = passed.proposal
        language = language_of(proposal.text)
        if proposal.role:
            return _direction(self._record, passed, language)
        if proposal.is_skill:
            return self._skill(passed, language)
        lesson_id = self._new_id(passed, language)
        text = entry(self._record, passed, lesson_id, language)
        suffix = lesson_id.removeprefix("R") if self._record.is_committed else ""
        kind = "" if proposal.kind == "rule" and proposal.status != "confirmed" else proposal.kind
        edits: list[Edit]
        if self._record.is_about_person and proposal.kind in ("fact", "preference") and not suffix:
            return self._about_person(proposal, text, language)
        if self._record.index == "MEMORY.md":
            path = self._new_path("", title(passed), f"{suffix}.md")
            edits = [append(path, _front_matter(path, passed) + text)]
        elif not suffix and kind in _SHARED_NOTES and _SHARED_NOTES[kind][0] not in self._record.read_only:
            path, headings = _SHARED_NOTES[kind]
            edits = [] if path in self._record.notes else [Edit(path, 1, 0, f"# {headings[language]}\n")]
            edits.append(append(path, "\n" + text))
        else:
            path = self._new_path("topics/", title(passed), f"{suffix}.md")
            edits = [append(path, text)]
        if line := _index_line(path, passed, language):
            edits += index_edits(self._record, line, language)
        return tuple(edits)

    def _about_person(self, proposal: Proposal, text: str, language: Language) -> tuple[Edit, ...]:
        """Add an entry to the profile or to its topic's note. The index names the note, and says no fact."""
        path, heading = self._person_notes.place(proposal, language)
        if path in self._record.notes:
            return (append(path, "\n" + text),)
        self._taken.add(path.casefold())
        index = self._record.notes.get(self._record.index)
        edits = [Edit(path, 1, 0, f"# {heading}\n"), append(path, "\n" + text)]
        if index is None or f"]({path})" not in index.text:
            edits += index_edits(self._record, f"- [{heading}]({path})\n", self._record.language)
        return tuple(edits)

    def _new_id(self, passed: Passed, language: Language) -> str:
        if not self._record.is_committed:
            self._last_id += 1
            return f"R-{self._last_id:03}"
        drawn = drawn_id(entry(self._record, passed, "", language), self._ids)
        self._ids.add(drawn)
        return drawn

    def _skill(self, passed: Passed, language: Language) -> tuple[Edit, ...]:
        """The index gets its name and description, and a session opens it for the steps."""
        proposal, about = passed.proposal, title(passed)
        # Agents take only small letters, digits and hyphens for a skill's name.
        words = (re.findall("[a-z0-9]+", text.lower()) for text in (*code_spans(about), about, proposal.text))
        suffix = f"-{self._new_id(passed, language)[-4:]}" if self._record.is_committed else ""
        path = self._new_path("skills/", " ".join(next(filter(None, words), ["skill"])), f"{suffix}/SKILL.md")
        name = PurePosixPath(path).parent.name
        values = {
            "condition": proposal.condition,
            "evidence": evidence_text(self._record, passed, language),
            "status": label(proposal.status, language),
        }
        front = f"---\nname: {name}\ndescription: {json.dumps(about, ensure_ascii=False)}\n---\n"
        labelled = cue_lines(proposal, language) + fields(values, language)
        text = f"{front}\n# {about}\n{labelled}\n{proposal.text}\n"
        if proposal.listing == "nothing":
            return (append(path, text),)
        line = f"- [{name}]({path}) — {hint(about)}\n"
        return (append(path, text), *index_edits(self._record, line, language))

    def _new_path(self, folder: str, name: str, ending: str = ".md") -> str:
        stem = slug(name)
        # Words that are harmless in a title can match a pattern once hyphens join them.
        if find_secrets(f"{stem}{ending}", self._record.secret_patterns):
            stem = "note"
        path = free_path(folder + stem, self._taken, ending)
        self._taken.add(path.casefold())
        return path


def index_edits(record: Record, line: str, language: Language) -> list[Edit]:
    """Put a line in the index, in the part that loads."""
    path = record.index
    note = record.notes.get(path)
    if path in record.read_only:
        return []
    if note is None:
        return [Edit(path, 1, 0, NEW_INDEX), append(path, line)]
    sections = [number for number, text in enumerate(note.lines, 1) if text.startswith("## ")]
    ours = next((number for number in sections if note.lines[number - 1].strip() in SECTION.values()), None)
    if ours is not None:
        end = next((number for number in sections if number > ours), len(note.lines) + 1)
        while not note.lines[end - 2].strip():
            end -= 1
        return [Edit(path, end, end - 1, line)]
    crowded = len(note.lines) > MAX_LINES * 0.8 or len(note.text) > MAX_CHARACTERS * 0.8
    if crowded:
        top = min([*sections[:1], *(target.start for target in note.claims[:1])], default=1)
        if top in sections:
            return [Edit(path, top, top - 1, SECTION[language] + "\n"), Edit(path, top, top - 1, line)]
        return [Edit(path, top, top - 1, line)]
    if sections:
        return [append(path, f"\n{SECTION[language]}\n"), append(path, line)]
    return [Edit(path, END, END - 1, line)]


def _direction(record: Record, passed: Passed, language: Language) -> tuple[Edit, ...]:
    """The goal or the next step, dated, in place of the one that an earlier dream wrote."""
    proposal = passed.proposal
    names = DIRECTIONS[proposal.role]
    cited = proposal.evidence[0]
    when = f", {cited.day}" if cited.time else ""
    line = (
        f"- {names[language == 'zh']}{squeeze(proposal.text)} "
        f"({record.short_ids.get(cited.session, cited.session)}:{cited.line}{when})\n"
    )
    index = record.notes.get(record.index)
    claims = index.claims if index else ()
    for claim in claims:
        if claim.text.startswith(names) and _CITED.search(claim.text):
            return (Edit(record.index, claim.start, claim.end, line),)
    return tuple(index_edits(record, line, language))


def _as_sentence(claim: Claim) -> str:
    """Return a claim's words, to stand alone. A table's row gets its heading."""
    if claim.shape != "row":
        return squeeze(claim.text)
    cells = ", ".join(cell.strip() for cell in claim.text.strip("| ").split("|"))
    return squeeze(f"{claim.heading}: {cells}".removeprefix(": "))


def _index_line(path: str, passed: Passed, language: Language) -> str:
    """Return a lesson's line in the index, which may be none. A wish is said once, as the link's text."""
    proposal = passed.proposal
    if proposal.listing == "nothing" or proposal.until:
        return ""
    marks = ""
    if proposal.condition:
        marks += f" ({label('condition', language)}: {squeeze(proposal.condition)})"
    if proposal.status != "confirmed":
        marks += f" ({label(proposal.status, language)})"
    text, name = hint(proposal.text), title(passed).replace("[", "(").replace("]", ")")
    if proposal.kind == "preference" and "[" not in text and "]" not in text:
        return f"- [{text}]({path}){marks}\n"
    if proposal.listing == "title":
        return f"- [{name}]({path}){marks}\n"
    return f"- [{name}]({path}) — {text}{marks}\n"


def _front_matter(path: str, passed: Passed) -> str:
    kind = "feedback" if passed.proposal.kind == "preference" else "project"
    description = json.dumps(title(passed), ensure_ascii=False)
    return (
        f"---\nname: {PurePosixPath(path).stem}\ndescription: {description}\n"
        f"metadata:\n  type: {kind}\n---\n\n"
    )
