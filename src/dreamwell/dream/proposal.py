"""What a pass may suggest. It is plain data: the gate checks it, and code writes the Markdown."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from dreamwell.notes.claims import Claim, Kind, Status
from dreamwell.sessions.events import Origin
from dreamwell.sessions.times import local_time
from dreamwell.triggers import Trigger

Action = Literal["add", "correct", "dispute", "confirm", "retire", "cue", "merge", "move", "link"]
VerdictResult = Literal["supported", "contradicted", "doubted", "used"]
"""`used`: a command or a path that the claim names was in a call that passed, which is no support."""
Reason = Literal["superseded", "passing state", "no longer fails"]
Listing = Literal["words", "title", "nothing"]
CHECKOUT = "checkout:"
"""In place of a session's id, it opens the path of evidence from the repository."""
STRUCTURAL = ("merge", "move", "link")
"""The actions that rearrange the notes, and say nothing new."""


def day(time: float, utc_offset: int = 0) -> str:
    """Return the date of a moment, on a clock that is so many minutes ahead of UTC."""
    return local_time(time, utc_offset).date().isoformat()


@dataclass(frozen=True)
class Evidence:
    session: str
    """A session's id, a document's path, or `CHECKOUT` and a path."""
    line: int
    quote: str
    origin: Origin = "assistant"
    """The gate looks this up, with the time, whatever a pass has put here."""
    time: float | None = None
    utc_offset: int = 0
    """In minutes, as its event has it."""

    @property
    def day(self) -> str:
        """The speaker's date, or "" if the event has no time."""
        return "" if self.time is None else day(self.time, self.utc_offset)

    @property
    def is_of_checkout(self) -> bool:
        return self.session.startswith(CHECKOUT)


@dataclass(frozen=True)
class Target:
    """A claim, and the note or instruction file that holds it."""

    path: str
    claim: Claim

    @property
    def is_in_instruction_file(self) -> bool:
        return PurePath(self.path).is_absolute()


@dataclass(frozen=True)
class Edit:
    """Replace lines `start` to `end` of a note, 1-based and inclusive, with `text`.

    Lines are those of the note as the dream found it, so any choice of a dream's changes can be
    applied together. `end == start - 1` inserts before `start`; a start past the last line appends,
    creating the note if need be. A note that is left empty is deleted.
    """

    path: str
    start: int
    end: int
    text: str
    """Whole lines, each ending in a line feed."""
    move_to: str = ""
    """The note to which the replaced lines are appended, as other changes have left them."""
    lead_in: str = ""
    """What goes before the moved lines there, such as a heading."""


@dataclass(frozen=True)
class Expectation:
    """What a lesson says to run and not to run. Later sessions are scored against it.

    Each command is one step of a shell line, and may have `…` for the arguments that vary.
    """

    do: tuple[str, ...] = ()
    """Running any of these follows the lesson."""
    avoid: tuple[str, ...] = ()
    guarded: str = ""
    """The command that will pass once one of `do` has run."""
    errors: tuple[str, ...] = ()
    """The messages that following the lesson keeps away."""
    always_fails: bool = False
    """What it avoids is said to fail, so one pass refutes it. A prohibition is refuted by nothing."""
    promises: bool = False
    """It says that following it works, and not merely that it is to be followed."""


@dataclass(frozen=True)
class ProposedCue:
    """A cue as it is to be written, and once it has been replayed, what it would have done."""

    text: str
    sessions: int = 0
    """Those in which it would have fired."""
    in_time: int = 0
    """Those in which it would have fired shortly before the lesson was needed."""
    stopped_passing: int = 0
    """The calls that it would have stopped, although they passed."""

    @property
    def moment(self) -> str:
        """`before`, `after`, `on error` or `on prompt`."""
        words = self.text.split()
        return " ".join(words[: 2 if words[:1] == ["on"] else 1])


@dataclass(frozen=True)
class Proposal:
    """One suggested change.

    A proposal about meaning (`add`, `correct`, `dispute`, `confirm`, `retire`, `cue`) gives words, and
    `layout` turns them into edits. One about structure (`merge`, `move`, `link`) gives its edits.
    """

    action: Action
    summary: str
    targets: tuple[Target, ...] = ()
    """The claim concerned, then any that repeat it. `add` has none."""
    text: str = ""
    """`add`: the claim. `correct`: the words that replace the claim, without its list marker."""
    narrows: bool = False
    """`correct`: the claim stands, and `text` goes beside it as an exception."""
    title: str = ""
    kind: Kind = "fact"
    status: Status = "unconfirmed"
    condition: str = ""
    counterexample: str = ""
    reason: Reason | None = None
    evidence: tuple[Evidence, ...] = ()
    """The most telling first."""
    edits: tuple[Edit, ...] = ()
    trigger: Trigger | None = None
    """For a trap, how to know it when it comes again."""
    role: Literal["", "goal", "next_step"] = ""
    """`add`: it is this line of the briefing, and no note."""
    is_skill: bool = False
    """`add`: `text` is numbered steps, one a line, and becomes a SKILL.md that `title` describes."""
    by_model: bool = False
    """Rules find their proposals again in every dream; a model's are carried over until someone decides."""
    replaces: tuple[str, ...] = ()
    """The keys of the rules' proposals that this one says better."""
    expectation: Expectation | None = None
    """For a trap that rules worded, what `text` says, as data. Whoever rewrites `text` drops it."""
    cues: tuple[ProposedCue, ...] = ()
    """`add`: the new claim's. `cue`: those that a claim is to get, since it had to be repeated."""
    was_too_general: bool = False
    """`correct`: the claim was not wrong, and `text` says the same for fewer cases."""
    listing: Listing = "words"
    """`add`: what the index, which every session loads, is to say of it. `loading` decides."""
    holds_everywhere: bool = False
    """`add`: it is a wish for every project, which a person's accept puts in the shared store."""
    since: str = ""
    until: str = ""
    """Each a year, a month or a day, as in `2026-01`, or "" where it is not known."""
    asked_as: tuple[str, ...] = ()
    """Other words by which it may be asked for. Like `topic`, they claim nothing."""
    topic: str = ""
    """For a fact about a person, the title of the note that it belongs in."""
    is_standing: bool = False
    """It is one of the few facts about a person that every reply needs."""
    was_wrong: bool = False
    """The claims that it closes were never true, and so end as they begin."""
    earlier: tuple["Proposal", ...] = ()
    """The facts that it replaces and that no note has yet. They are written with it, already closed.

    The `targets` of each are those of this proposal's that it was the first to replace.
    """
    is_misquoted: bool = False
    """`dispute`: the claim's own quotes are not in their sessions, and `evidence` is what stands there."""
    is_about_business: bool = False
    """A model judged that it says what the business owes, allows or charges the person."""

    @property
    def closes(self) -> bool:
        """Whether its targets stay in their notes, closed. A claim without dates is corrected in place."""
        if self.action != "correct" or self.edits or self.narrows or self.was_too_general:
            return False
        claim = self.targets[0].claim if self.targets else None
        if claim is None or claim.generated or claim.shape in ("code", "row"):
            return False
        is_dated = bool(self.since or self.earlier or claim.since or claim.until)
        return is_dated and not any(target.is_in_instruction_file for target in self.targets)

    @property
    def said(self) -> float | None:
        """When the latest of its evidence was given, once the gate has looked that up."""
        return max((cited.time for cited in self.evidence if cited.time is not None), default=None)

    @property
    def said_on(self) -> str:
        """The speaker's date at that time, or "" if it is not known."""
        return max((cited.day for cited in self.evidence), default="")

    @property
    def is_plan(self) -> bool:
        """Whether it was still to begin when it was said."""
        return bool(self.said_on) and self.since > self.said_on

    def may_replace(self, since: str, until: str) -> bool:
        """Whether it can close a fact with these dates. A plan may fall through, so it closes only a plan."""
        return not self.is_plan or since > self.said_on or bool(until and self.until)

    def end_for(self, since: str) -> str:
        """Return the `until` of a fact that it replaces, or "" for a plan that never came to hold."""
        if self.said_on and since > self.said_on:
            return ""
        begins = self.said_on if self.is_plan and self.until else self.since or self.said_on
        is_mistake = self.was_wrong and bool(since)
        return since if is_mistake or since[: len(begins)] > begins else begins

    @property
    def new_words(self) -> tuple[str, ...]:
        """Each of the fields whose text would be written into a note."""
        return self.title, self.text, self.condition, self.counterexample


@dataclass(frozen=True)
class Lead:
    """Something that may be worth a note. It is shown to people and to a model, and never written."""

    summary: str
    evidence: tuple[Evidence, ...] = ()
    is_wrong_line: bool = False
    """It reports a wrong line that no change mends."""

    @property
    def id(self) -> str:
        """What it is dismissed by. It stays the same as the counts in the summary grow."""
        words = re.sub(r"(?<![\d,])\d[\d,]*+ sessions?", "", self.summary)
        return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:8]


@dataclass(frozen=True)
class Verdict:
    """What the record says of one claim. Support is reported, and is no reason to edit free prose."""

    path: str
    line: int
    result: VerdictResult
    evidence: tuple[Evidence, ...]
    is_partial: bool = False
    """The evidence is about one clause of the claim, or shows an exception to it."""
    named: tuple[str, ...] = ()
    """`used`: the claim's commands and paths that were."""
    by_model: bool = False
    sessions: int = 0
    """The independent sessions behind it. A report keeps the quotes of only a few."""
    found: float = field(default=0, compare=False)
    """When the dream began that last found it."""


@dataclass(frozen=True)
class Findings:
    proposals: tuple[Proposal, ...] = ()
    leads: tuple[Lead, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
