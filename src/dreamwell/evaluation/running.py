"""Carrying an evaluation out. All runs move in step, and can stop anywhere and go on from there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from dreamwell.database.blobs import content_hash
from dreamwell.dream.report import Options, Runner
from dreamwell.errors import BadInput, Conflict
from dreamwell.evaluation import dreaming, homes
from dreamwell.evaluation.budget import Budget
from dreamwell.evaluation.database_task import DatabaseTask, NotesAnswer, verdict, write_notes
from dreamwell.evaluation.plan import QUERIES, Episode, EvaluationPlan, EvaluationState, EvaluationStep, Run
from dreamwell.evaluation.plot import svg
from dreamwell.evaluation.report import EvaluationStatus, Report, summarise
from dreamwell.evaluation.wiki_task import WikiTask
from dreamwell.notes.catalog import open_store
from dreamwell.progress import Progress, silent
from dreamwell.settings import load_settings, settings_file
from dreamwell.tasks.prompts import fence
from dreamwell.tasks.task import Function, Task, Unanswered
from dreamwell.version import __version__

_GAVE_UP = "gave up"


def evaluate(
    home: Path,
    plan: EvaluationPlan,
    *,
    budget: float | None = None,
    plot: Path | None = None,
    progress: Progress = silent,
    function: Function | None = None,
) -> Report:
    """The same plan is the same evaluation: it goes on where it stopped, and pays for nothing twice."""
    id = homes.PREFIX + content_hash(msgspec.json.encode([__version__, plan]))[:10]
    folder = homes.folder_of(home, id)
    with _locked(home, folder):
        if (folder / homes.STATE).exists():
            state = _load(folder)
        else:
            state = EvaluationState(
                plan, [Run(arm, n) for n in range(plan.runs) for arm in range(len(plan.arms))]
            )
        state.plot = str(plot.absolute()) if plot else state.plot
        return _Evaluation(folder, state, budget, progress, function).carry_out()


def resume(home: Path, id: str, budget: float | None = None, progress: Progress = silent) -> Report:
    folder = homes.find_folder(home, id)
    with _locked(home, folder):
        return _Evaluation(folder, _load(folder), budget, progress, None).carry_out()


@contextmanager
def _locked(home: Path, folder: Path) -> Iterator[None]:
    """With the user's settings in force there."""
    load_settings(home)
    for each in (home, folder.parent, folder):
        each.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        with FileLock(folder / "lock", timeout=0):
            own = settings_file(home)
            settings_file(folder).write_bytes(own.read_bytes() if own.exists() else b"")
            yield
    except Timeout as error:
        raise Conflict(f"{folder.name} is running in another process") from error


def _load(folder: Path) -> EvaluationState:
    try:
        return msgspec.json.decode((folder / homes.STATE).read_bytes(), type=EvaluationState)
    except msgspec.DecodeError as error:
        raise BadInput(f"{folder / homes.STATE} is damaged ({error}); delete it to start again") from error


class _Evaluation:
    def __init__(
        self,
        folder: Path,
        state: EvaluationState,
        budget: float | None,
        progress: Progress,
        function: Function | None,
    ) -> None:
        self.folder, self.state, self.plan = folder, state, state.plan
        self.progress, self.function = progress, function
        state.budget = state.budget if budget is None else budget
        self.database = database = homes.open_home(folder)
        plan = self.plan
        self.task = WikiTask(plan, database, progress) if plan.wiki else DatabaseTask(plan, folder)
        store = open_store(database, ["questions"], "questions")
        self.books = Budget(database, store.id, f"questions-{state.stops}", function or plan.model)
        self.problems: list[str] = []

    def carry_out(self) -> Report:
        self._save()
        try:
            status = self._play()
        except KeyboardInterrupt:
            # What is in memory may be half of a move.
            status, self.state = "canceled", _load(self.folder)
        self.state.stops += status == "partial"
        self._save()
        homes.set_waiting(self.folder, status == "waiting")
        for run in self.state.runs if status != "waiting" else ():
            if self.plan.arms[run.arm].remembers and not run.dream:
                dreaming.save_notes(self.database, run)
        if isinstance(self.task, WikiTask):
            self.problems += [f"skipped {each.path}: {each.reason}" for each in self.task.sources.skipped]
        report = summarise(self.state, self.folder, status, self.books.total(), self.problems)
        if report.plot:
            Path(report.plot).write_text(svg(report), encoding="utf-8")
        return report

    def _play(self) -> EvaluationStatus:
        runs, count = self.state.runs, self.plan.count
        waiting: list[Run] = []
        self.books.limit(self.state.budget)
        while not self.problems and (
            live := [run for run in runs if len(run.done) < count and not any(run is w for w in waiting)]
        ):
            self.progress("questions", sum(len(run.done) for run in runs), count * len(runs))
            if due := [run for run in live if dreaming.is_due(self.plan, run)]:
                waiting += [] if self._dream(due[0]) else due[:1]
            else:
                waiting += self._move(live)
            self._save()
        return "partial" if self.problems else "waiting" if waiting else "completed"

    def _move(self, runs: list[Run]) -> list[Run]:
        """One task for each run. Returns the runs whose answer has not come."""
        tasks, waiting = [self._next_task(run) for run in runs], []
        answers = self.books.ask(tasks)
        # Useless replies cost a question, unless nothing else comes: that is a fault in the set-up.
        works = any(run.done or run.current.steps or run.current.answer for run in self.state.runs)
        for run, task, answer in zip(runs, tasks, answers, strict=True):
            if isinstance(answer, Unanswered) and not (works and answer.reason.startswith(_GAVE_UP)):
                waiting.append(run)
                self.problems += [] if answer.waiting else [answer.reason]
                continue
            run.current.usage += self.books.usage_of(task)
            self._apply(run, answer)
        return waiting

    def _next_task(self, run: Run) -> Task[Any]:
        """It is made of the notes and this one question's steps: nothing else can carry over."""
        episode, parts = run.current, self.task.opening(run)
        for number, step in enumerate(episode.steps, 1):
            parts += [fence("your reasoning", step.reasoning)] if step.reasoning else []
            parts += [fence(f"{step.action} {number}", step.text)]
            parts += [fence("error" if step.failed else "result", step.result)]
        salt = f"{run.arm} {run.number} {len(run.done)}"
        if episode.answer is not None and isinstance(self.task, DatabaseTask):
            parts += [fence("your answer", episode.answer), verdict(self.task.question(run), episode.right)]
            return Task(
                "notes", self.task.on_memory(run, "notes"), "\n\n".join(parts), NotesAnswer, salt=salt
            )
        left = QUERIES - len(episode.steps)
        parts.append(f"You have {left} of {QUERIES} left." if left else "You have none left: answer now.")
        prompt = "\n\n".join(parts)
        return Task("move", self.task.instructions(run), prompt, self.task.move, salt=salt, output_tokens=300)

    def _apply(self, run: Run, reply: Any) -> None:
        episode = run.current
        if episode.answer is None:
            action = "" if isinstance(reply, Unanswered) else reply.action
            if action not in ("", "answer") and len(episode.steps) < QUERIES:
                try:
                    result, failed = self.task.look(run, action, reply.text), False
                except BadInput as error:
                    result, failed = str(error), True
                episode.steps.append(EvaluationStep(reply.reasoning, action, reply.text, result, failed))
                return
            episode.answer = answer = reply.text.strip() if action == "answer" else ""
            episode.right, episode.score = self.task.judge(run, answer) if answer else (0, 0)
            if self.plan.arms[run.arm].remembers:
                return
        elif isinstance(reply, NotesAnswer):
            write_notes(run, reply)
        episode.ended = time.time()
        run.done, run.current = [*run.done, episode], Episode()

    def _dream(self, run: Run) -> bool:
        """Whether it is over."""
        assert isinstance(self.task, DatabaseTask)
        model, settings = self.plan.dream_model, load_settings(self.folder)
        options = Options(
            model, "", self.books.left_for(run.dream, self.state.budget), settings.max_new_notes
        )
        runner = Runner(function=self.function if model == self.plan.model else None)
        dream = dreaming.dream(self.database, self.task, run, options, runner)
        run.dream = dream.id
        self._save()
        self.books.limit(self.state.budget)
        if dream.status == "canceled":
            raise KeyboardInterrupt
        if dream.status == "waiting":
            return False
        run.done[-1].usage += dream.usage
        run.dream = ""
        if stops := [each for each in dream.remarks if each.startswith("Not done") and _GAVE_UP not in each]:
            self.problems += [f"a dream stopped. {each}" for each in stops]
            return False
        dreaming.wake(self.database, run, dream)
        return True

    def _save(self) -> None:
        part = self.folder / "state.part"
        part.write_bytes(msgspec.json.encode(self.state))
        part.replace(self.folder / homes.STATE)
