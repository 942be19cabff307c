"""What an evaluation is to measure, and how far each of its runs has come."""

from dataclasses import dataclass, field
from typing import Literal

from dreamwell.evaluation.questions import ExamQuestion
from dreamwell.tasks.task import Usage
from dreamwell.wiki import tuning

QUERIES = 15
TaskKind = Literal["no memory", "memory", "memory with dreams", "search", "wiki", "search and wiki"]


@dataclass(frozen=True)
class Arm:
    kind: TaskKind
    guidance: str = ""
    """A name of ours, or the user's own words."""

    @property
    def remembers(self) -> bool:
        return self.kind in ("memory", "memory with dreams")


@dataclass(frozen=True)
class EvaluationPlan:
    """With `wiki`, the wiki's task. Otherwise the database's, which is generated if it has no `questions`."""

    model: str
    arms: tuple[Arm, ...]
    """The others are compared with the first."""
    count: int
    runs: int = 3
    seed: int = 0
    dream_every: int = 5
    dream_model: str | None = None
    questions: tuple[ExamQuestion, ...] = ()
    wiki: str = ""
    documents: str = ""
    """The wiki's folder of them. There is none if it maps a store."""
    wiki_questions: tuple[tuning.TuningQuestion, ...] = ()
    version: str = ""
    """Of the user's files: once they change, it is another evaluation."""


@dataclass(frozen=True)
class EvaluationStep:
    reasoning: str
    action: str
    text: str
    result: str
    failed: bool


@dataclass
class Episode:
    """One question, which is all that a context ever holds."""

    steps: list[EvaluationStep] = field(default_factory=list)
    answer: str | None = None
    """Empty if the model gave none that could be used."""
    right: float = 0
    """0 or 1 for a database; for a wiki, the share of the required facts."""
    score: float = 0
    ended: float = 0
    usage: Usage = field(default_factory=Usage)
    """With that of any dream that followed."""


@dataclass
class Run:
    """One arm's pass through the questions."""

    arm: int
    number: int
    done: list[Episode] = field(default_factory=list)
    current: Episode = field(default_factory=Episode)
    notes: dict[str, str] = field(default_factory=dict)
    dreamt: int = 0
    """The questions that dreams have read."""
    dream: str = ""
    """The one under way."""
    changes: int = 0


@dataclass
class EvaluationState:
    plan: EvaluationPlan
    runs: list[Run]
    budget: float | None = None
    plot: str = ""
    stops: int = 0
    """Each stop starts a new job, in which a model that was given up on gets its chances again."""


def memory_arms(guidances: tuple[str, ...], dreams: bool = True) -> tuple[Arm, ...]:
    """Return one arm without memory, and for each guidance one with it, and one with dreams too."""
    kinds: list[TaskKind] = ["memory", "memory with dreams"] if dreams else ["memory"]
    return Arm("no memory"), *(Arm(kind, guidance) for guidance in dict.fromkeys(guidances) for kind in kinds)


WIKI_ARMS = (Arm("search"), Arm("wiki"), Arm("search and wiki"))
