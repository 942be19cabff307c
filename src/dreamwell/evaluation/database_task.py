"""The database task: questions one after another, with nothing but notes to carry what was learned."""

from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec

from dreamwell.evaluation import sandbox
from dreamwell.evaluation.generated import generate
from dreamwell.evaluation.plan import QUERIES, EvaluationPlan, Run
from dreamwell.evaluation.questions import ExamQuestion, is_right
from dreamwell.notes.paths import slug
from dreamwell.recall.guidance import guidance
from dreamwell.tasks.prompts import fence, render

PROMPTS = files("dreamwell.evaluation") / "prompts"
_SHOWN = 40_000


class DatabaseMove(msgspec.Struct, kw_only=True):
    reasoning: str = ""
    action: Literal["query", "answer"]
    text: Annotated[str, msgspec.Meta(description="The SQL, or the answer.")]


class Written(msgspec.Struct):
    path: Annotated[str, msgspec.Meta(description="Such as schema.md.")]
    text: Annotated[str, msgspec.Meta(description="All of it, in Markdown. Empty deletes the note.")]


class NotesAnswer(msgspec.Struct):
    notes: list[Written]


class DatabaseTask:
    move = DatabaseMove

    def __init__(self, plan: EvaluationPlan, folder: Path) -> None:
        self._plan = plan
        # Every arm of a run meets the same task, so that arms can be compared run by run.
        self._questions = [
            plan.questions or generate(folder, plan.seed + run, plan.count) for run in range(plan.runs)
        ]

    def question(self, run: Run, number: int | None = None) -> ExamQuestion:
        return self._questions[run.number][len(run.done) if number is None else number]

    def instructions(self, run: Run) -> str:
        rules = render(PROMPTS / "database.md", queries=QUERIES, rows=sandbox.ROWS)
        return f"{rules}\n\n{self.on_memory(run, 'memory')}" if self._plan.arms[run.arm].remembers else rules

    def on_memory(self, run: Run, prompt: Literal["memory", "notes"]) -> str:
        given = self._plan.arms[run.arm].guidance
        text = guidance(given) if given in ("minimal", "explicit") else given
        return render(PROMPTS / f"{prompt}.md", size=f"{_SHOWN:,}", guidance=text)

    def opening(self, run: Run) -> list[str]:
        parts, room = [], _SHOWN
        for path, text in sorted(run.notes.items()):
            label = f"note {path} (cut short)" if len(text) > room else f"note {path}"
            parts.append(fence(label, text[:room].rstrip()))
            room = max(0, room - len(text))
        if self._plan.arms[run.arm].remembers and not parts:
            parts.append("You have no notes yet.")
        return [*parts, fence("question", self.question(run).text)]

    def look(self, run: Run, action: str, text: str) -> str:
        return sandbox.result_text(Path(self.question(run).database), text)

    def judge(self, run: Run, answer: str) -> tuple[float, float]:
        right = float(is_right(answer, self.question(run).answer))
        return right, right * (1 - len(run.current.steps) / QUERIES)


def verdict(question: ExamQuestion, right: float) -> str:
    return f"That is {'right' if right else 'wrong'}. The right answer is: {question.answer}"


def write_notes(run: Run, written: NotesAnswer) -> None:
    """Put the model's notes in the run. A new one gets a plain name, so that its path leads nowhere."""
    for note in written.notes:
        path = note.path if note.path in run.notes else f"{slug(PurePosixPath(note.path).stem)}.md"
        if text := note.text.replace("\0", " ").strip():
            run.notes[path] = f"{text[:_SHOWN]}\n"
        else:
            run.notes.pop(path, None)
