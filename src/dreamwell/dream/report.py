"""What a dream found, as it is stored and shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

from dreamwell.dream.proposal import Action, Edit, Evidence, Lead, Proposal, Verdict
from dreamwell.dream.safety import is_link_repair
from dreamwell.notes.claims import Kind, Status
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.recall.scores import Score
from dreamwell.sessions.ids import main_id
from dreamwell.tasks.task import Function, Usage
from dreamwell.text import squeeze

if TYPE_CHECKING:
    from dreamwell.dream.record import Trace
    from dreamwell.tasks.asker import Asker
    from dreamwell.tasks.call import Request
    from dreamwell.tasks.run import TaskOutcome

DreamStatus = Literal["running", "completed", "partial", "waiting", "failed", "canceled"]
Decision = Literal["open", "accepting", "accepted", "rejected"]
Group = Literal["wrong", "changed", "wishes", "traps", "procedures", "facts", "tidying"]
GROUPS: dict[Group, str] = {
    "wrong": "What was wrong",
    "changed": "What has changed",
    "wishes": "How you like to work",
    "traps": "Traps",
    "procedures": "Procedures",
    "facts": "Facts",
    "tidying": "Tidying",
}
"""The groups in which changes are shown, each with its heading."""
_GROUP_OF_KIND: dict[Kind, Group] = {"preference": "wishes", "rule": "procedures", "fact": "facts"}


@dataclass(frozen=True)
class Placement:
    """What accepting a lesson wrote outside its store's notes, with all that it takes to remove it again."""

    store: str
    """The store that has the file's history."""
    path: str
    text: str
    """One sentence, or the whole file."""
    is_whole_file: bool = False
    is_spaced: bool = False
    """A blank line was put before it."""
    frame: str = ""
    """The heading and blank lines that were put above the list or section that it is in."""
    made: tuple[str, ...] = ()
    """The file and then its folders, as far as they were made for lessons."""


@dataclass(frozen=True)
class Change:
    """A proposal that the gate let through."""

    number: int
    action: Action
    path: str
    line: int
    summary: str
    before: str
    after: str
    status: Status | None
    sessions: int
    evidence: tuple[Evidence, ...]
    edits: tuple[Edit, ...]
    proposal: Proposal
    key: str
    """The same for the same suggestion in a later dream."""
    support: tuple[str, ...]
    decision: Decision = "open"
    placements: tuple[Placement, ...] = ()
    is_in_notes: bool = True
    """False once it has been accepted into another place, where `placements` stand for `edits`."""

    @property
    def is_lesson(self) -> bool:
        return self.action == "add" and not self.proposal.role

    @property
    def is_for_every_project(self) -> bool:
        """Whether accepting it writes to the shared store, or did."""
        if self.decision in ("accepted", "accepting") and (self.is_in_notes or self.files_written):
            return False
        return self.proposal.holds_everywhere

    @property
    def files_written(self) -> list[str]:
        """The agents' files that accepting it wrote."""
        return [placement.path for placement in self.placements if PurePath(placement.path).is_absolute()]

    @property
    def group(self) -> Group:
        if self.proposal.closes or self.proposal.earlier:
            return "changed"
        if self.action in ("correct", "dispute", "retire"):
            return "wrong"
        if self.action not in ("add", "cue"):
            return "tidying"
        return _GROUP_OF_KIND.get(self.proposal.kind, "traps")

    @property
    def has_stop(self) -> bool:
        """Whether one of its cues would stop a call."""
        return any(cue.moment == "before" for cue in self.proposal.cues)

    @property
    def is_editable(self) -> bool:
        """Whether a person can reword `proposal.text` before accepting."""
        text = squeeze(self.proposal.text)
        return bool(text) and any(text in edit.text for edit in self.edits)

    @property
    def is_safe(self) -> bool:
        """Whether a policy may accept it unattended.

        It must rest on evidence that the gate has checked, or only repair a link. It never touches an
        instruction file.
        """
        paths = [target.path for target in self.proposal.targets] + [edit.path for edit in self.edits]
        if any(PurePath(path).is_absolute() for path in paths):
            return False
        origins = {cited.origin for cited in self.evidence}
        if self.action == "add":
            is_trap = self.proposal.kind == "trap" and not (self.proposal.role or self.proposal.is_skill)
            return is_trap and self.status == "confirmed" and self.sessions > 1 and "tool" in origins
        if self.action == "confirm" or (self.action == "link" and self.proposal.targets):
            return not origins.isdisjoint(("user", "tool"))
        is_in_one_note = all(edit.path == self.path for edit in self.edits)
        return self.action == "link" and is_in_one_note and is_link_repair(self.before, self.after)


def grouped(changes: Sequence[Change]) -> list[tuple[Group, list[Change]]]:
    """Return the groups that have any of these changes, each with its own in their order."""
    groups = [(group, [change for change in changes if change.group == group]) for group in GROUPS]
    return [(group, own) for group, own in groups if own]


@dataclass(frozen=True)
class Refused:
    """A proposal that became no change, and why."""

    summary: str
    reason: str


@dataclass(frozen=True)
class Audit:
    """How the claims stand against the record."""

    supported: int = 0
    contradicted: int = 0
    without_evidence: int = 0
    used: int = 0
    """Those without evidence that name a command or a path which a session used."""


@dataclass(frozen=True)
class Standing:
    """A claim that came up in later sessions, or is due for a check."""

    note: str
    """Its note's hash, which leaves nothing to erase."""
    line: int
    score: Score


@dataclass(frozen=True)
class LessonRecord:
    """What has been observed of one lesson. It claims no cause."""

    key: str
    path: str
    line: int
    title: str
    before: int | None
    """The sessions that had to learn it before it was accepted. None if no dream added it."""
    delivered: int
    """How often the hook has given it at a cue."""
    stopped: int
    """How many of those stopped a call."""
    shown: int
    """The sessions whose transcripts show that they were given it, by any road."""
    sessions_since: int
    repeated_in: tuple[str, ...]
    """Those of the later sessions in which it had to be said or learned again."""

    @property
    def since(self) -> int:
        """How many sessions repeated it. A subagent counts with the session that started it."""
        return len(set(map(main_id, self.repeated_in)))


@dataclass(frozen=True)
class Inputs:
    """Exactly what a dream read, so that it can be resumed and its changes applied."""

    notes: dict[str, str] = field(default_factory=dict)
    """Each path's hash."""
    sessions: dict[str, int] = field(default_factory=dict)
    """Each session's number of events."""
    skipped: tuple[Skipped, ...] = ()
    depends: dict[str, str] = field(default_factory=dict)
    """For each claim that depends on files, a hash of them."""
    checkout: str = ""
    """The top of the repository that the notes were held against, if any."""
    checkout_state: str = ""
    wider_files: tuple[str, ...] = ()
    """The paths of the instruction files that other projects load too."""


@dataclass(frozen=True)
class Options:
    model: str | None = None
    focus: str = ""
    budget: float | None = None
    max_new_notes: int | None = None
    """With none, a model's notes have no limit, and a dream by rules alone offers `changes.RULE_NOTES`."""
    default_index: str = "index.md"


@dataclass(frozen=True)
class Runner:
    """What belongs to the process that runs a dream, and is not stored with it."""

    progress: Progress = silent
    function: Function | None = None
    """The model, where it is a function of the caller's own."""
    hand_over: "Callable[[Request], TaskOutcome] | None" = None
    """Has a task done by another process."""
    on_asker: "Callable[[Asker], object]" = lambda asker: None
    """Is told who does the asking, so that another thread can cancel it."""
    on_traces: "Callable[[Sequence[Trace]], object]" = lambda traces: None
    """Is given what the rules read, so that a backtest need not read it again."""


@dataclass(frozen=True)
class Dream:
    """A dream's report. Nothing in the store has changed until some of `changes` are accepted."""

    id: str
    store: str
    status: DreamStatus
    created: float
    options: Options
    inputs: Inputs
    output: str | None = None
    """The folder of the new store."""
    changes: tuple[Change, ...] = ()
    """The most valuable first."""
    leads: tuple[Lead, ...] = ()
    held: tuple[Proposal, ...] = ()
    """A model's new notes for which there was no room. They are leads now, and the next dream has them."""
    refused: tuple[Refused, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    audit: Audit = Audit()
    usage: Usage = field(default_factory=Usage)
    unread: int = 0
    """Characters of conversation that no model has read."""
    remarks: tuple[str, ...] = ()
    """What was left out or could not be done, and why."""
    standings: tuple[Standing, ...] = ()
    left_out: tuple[Refused, ...] = ()
    """Proposals with no fault that became no change, such as those that the notes hold already."""
    lessons: tuple[LessonRecord, ...] = ()

    @property
    def track_record(self) -> list[tuple[str, int, Score]]:
        """The path, line and score of each of `standings`."""
        paths = {hash: path for path, hash in self.inputs.notes.items()}
        return [
            (paths[standing.note], standing.line, standing.score)
            for standing in self.standings
            if standing.note in paths
        ]
