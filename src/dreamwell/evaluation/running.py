"""Carrying an evaluation out. All runs move in step, and can stop anywhere and go on from there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from dreamwell.atomic import replace_file
from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import open_database
from dreamwell.dream.lifecycle import not_done
from dreamwell.dream.report import Options, Runner
from dreamwell.errors import BadInput, Conflict
from dreamwell.evaluation import dreaming, homes
from dreamwell.evaluation.budget import Budget
from dreamwell.evaluation.database_task import DatabaseTask, NotesAnswer, verdict, write_notes
from dreamwell.evaluation.plan import QUERIES, Episode, EvaluationPlan, EvaluationState, EvaluationStep, Run
from dreamwell.evaluation.plot import svg
from dreamwell.evaluation.report import EvaluationStatus, Report, summarise
from dreamwell.evaluation.searched import Documents, SessionsAndNotes, StoreSearch
from dreamwell.evaluation.wiki_task import WikiTask
from dreamwell.notes.catalog import open_store
from dreamwell.progress import Progress, silent
from dreamwell.redaction import redact
from dreamwell.settings import load_settings, settings_file
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.prompts import fence
from dreamwell.tasks.task import Function, Task, Unanswered
from dreamwell.wiki.catalog import mapped_store
from dreamwell.wiki.log import log_in

_ID_SALT = "0.1.0"
"""It is part of every id, so changing it would make the same command start afresh."""


def evaluate(
    home: Path,
    plan: EvaluationPlan,
    *,
    budget: float | None = None,
    plot: Path | None = None,
    progress: Progress = silent,
    function: Function | None = None,
    search: StoreSearch | None = None,
) -> Report:
    """Carry out a plan and return the report. Raises `Conflict` if another process is at it.

    The same plan is the same evaluation: it goes on where it stopped, and pays for nothing twice.
    A store's wiki takes `search`.
    """
    id = homes.PREFIX + content_hash(msgspec.json.encode([_ID_SALT, plan]))[:10]
    folder = homes.folder_of(home, id)
    with _locked(home, folder):
        if (folder / homes.STATE).exists():
            state = _load(folder)
        else:
            runs = [Run(arm, number) for number in range(plan.runs) for arm in range(len(plan.arms))]
            state = EvaluationState(plan, runs)
        if plot:
            state.plot = str(plot.absolute())
        return _Evaluation(folder, state, budget, progress, function, search).carry_out()


def resume(
    home: Path,
    id: str,
    budget: float | None = None,
    progress: Progress = silent,
    search: StoreSearch | None = None,
) -> Report:
    """Go on with the evaluation that has this id. A `budget` replaces the one that it had."""
    folder = homes.find_folder(home, id)
    with _locked(home, folder):
        return _Evaluation(folder, _load(folder), budget, progress, None, search).carry_out()


@contextmanager
def _locked(home: Path, folder: Path) -> Iterator[None]:
    """Make the evaluation's folder, hold its lock, and copy the user's settings there."""
    load_settings(home)
    for directory in (home, folder.parent, folder):
        directory.mkdir(parents=True, exist_ok=True, mode=0o700)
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
        search: StoreSearch | None,
    ) -> None:
        self.folder, self.state, self.plan = folder, state, state.plan
        self.progress, self.function = progress, function
        if budget is not None:
            state.budget = budget
        self.database = database = homes.open_home(folder)
        self.settings = load_settings(folder)
        plan = self.plan
        self.task = WikiTask(plan, self._searched(search)) if plan.wiki else DatabaseTask(plan, folder)
        self.store_id = open_store(database, ["questions"], "questions").id
        self.job_id = f"questions-{state.stops}"
        self.asker = Asker(database, self.store_id, self.job_id, function or plan.model)
        self.budget = Budget(database, self.settings, state.budget)
        self.problems: list[str] = []

    def _searched(self, search: StoreSearch | None) -> Documents | SessionsAndNotes:
        """Return what the wiki maps. A store is in the user's own database, and is only read."""
        wiki = Path(self.plan.wiki)
        if self.plan.documents:
            return Documents(self.database, Path(self.plan.documents), wiki, self.progress)
        if search is None:
            raise TypeError("the evaluation of a store's wiki takes `search`")
        own = open_database(self.folder.parent.parent)
        return SessionsAndNotes(own, mapped_store(own, wiki, log_in(wiki).store), search)

    def carry_out(self) -> Report:
        """Go on until every run is over or cannot go on, and return the report."""
        self._save()
        try:
            status = self._play()
        except KeyboardInterrupt:
            # What is in memory may be half of a move.
            status, self.state = "canceled", _load(self.folder)
        if status == "partial":
            self.state.stops += 1
        self._save()
        homes.set_waiting(self.folder, status == "waiting")
        if status != "waiting":
            self._save_notes()
        if isinstance(self.task, WikiTask):
            self.problems += [f"skipped {file.path}: {file.reason}" for file in self.task.searched.skipped]
        report = summarise(self.state, self.folder, status, self.budget.spent(), self.problems)
        if report.plot:
            Path(report.plot).write_text(svg(report), encoding="utf-8")
        return report

    def _play(self) -> EvaluationStatus:
        """Dream or move, saving after each step, until there is a problem or no run can go on."""
        runs, count = self.state.runs, self.plan.count
        held_up: list[Run] = []
        self.budget.allow(self.store_id, self.job_id)
        while not self.problems:
            live = [run for run in runs if len(run.done) < count and not any(run is held for held in held_up)]
            if not live:
                return "waiting" if held_up else "completed"
            self.progress("questions", sum(len(run.done) for run in runs), count * len(runs))
            dreamer = next((run for run in live if dreaming.is_due(self.plan, run)), None)
            if dreamer is None:
                held_up += self._move(live)
            elif not self._dream(dreamer):
                held_up.append(dreamer)
            self._save()
        return "partial"

    def _move(self, runs: list[Run]) -> list[Run]:
        """Ask one task for each run, and apply the answers. Returns the runs whose answer has not come."""
        tasks = [self._next_task(run) for run in runs]
        answers = self.asker.ask(tasks)
        # Useless replies cost a question, unless nothing else comes: that is a fault in the set-up.
        model_works = any(run.done or run.current.steps or run.current.answer for run in self.state.runs)
        held_up = []
        for run, task, answer in zip(runs, tasks, answers, strict=True):
            if isinstance(answer, Unanswered) and not (model_works and answer.cause == "bad_replies"):
                held_up.append(run)
                if not answer.waiting:
                    self.problems.append(answer.reason)
                continue
            run.current.usage += self.asker.usage_of(task)
            self._apply(run, answer)
        return held_up

    def _next_task(self, run: Run) -> Task[Any]:
        """Return the run's next task. It holds the notes and this question's steps, and nothing else."""
        episode, parts = run.current, self.task.opening(run)
        for number, step in enumerate(episode.steps, 1):
            if step.reasoning:
                parts.append(fence("your reasoning", step.reasoning))
            parts.append(fence(f"{step.action} {number}", step.text))
            parts.append(fence("error" if step.failed else "result", step.result))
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
        """Take the run one step further: a look, then the answer, and with a memory, the notes."""
        episode = run.current
        if episode.answer is None:
            action = "" if isinstance(reply, Unanswered) else reply.action
            if action not in ("", "answer") and len(episode.steps) < QUERIES:
                episode.steps.append(self._look(run, reply))
                return
            episode.answer = answer = reply.text.strip() if action == "answer" else ""
            episode.right, episode.score = self.task.judge(run, answer) if answer else (0, 0)
            if self.plan.arms[run.arm].remembers:
                return
        elif isinstance(reply, NotesAnswer):
            write_notes(run, reply)
        episode.ended = time.time()
        run.done, run.current = [*run.done, episode], Episode()

    def _look(self, run: Run, move: Any) -> EvaluationStep:
        """Make the query or search that the model asked for. A bad one gives a step that has failed."""
        try:
            result, failed = self.task.look(run, move.action, move.text), False
        except BadInput as error:
            result, failed = str(error), True
        return EvaluationStep(move.reasoning, move.action, move.text, result, failed)

    def _dream(self, run: Run) -> bool:
        """Start the run's dream or go on with it. Returns whether the run can go on to its next question."""
        assert isinstance(self.task, DatabaseTask)
        model = self.plan.dream_model
        options = Options(
            model=model, budget=self.budget.left_for(run.dream), max_new_notes=self.settings.max_new_notes
        )
        askers: list[Asker] = []
        runner = Runner(function=self.function if model == self.plan.model else None, on_asker=askers.append)
        dream = dreaming.dream(self.database, self.task, run, options, runner)
        run.dream = dream.id
        self._save()
        self.budget.allow(self.store_id, self.job_id)
        if dream.status == "canceled":
            raise KeyboardInterrupt
        if dream.status == "waiting":
            return False
        run.done[-1].usage += dream.usage
        run.dream = ""
        # Useless replies are part of how well a model dreams. Any other failure would spoil the measure.
        stops = [failure for asker in askers for failure in asker.failures if failure.cause != "bad_replies"]
        for stop in stops:
            self.problems.append("a dream stopped. " + redact(not_done(stop.reason), self.settings.redact))
        if stops:
            return False
        dreaming.wake(self.database, run, dream)
        return True

    def _save_notes(self) -> None:
        """Write each run's notes to its folder, unless a dream is at work on them."""
        for run in self.state.runs:
            if self.plan.arms[run.arm].remembers and not run.dream:
                dreaming.save_notes(self.database, run)

    def _save(self) -> None:
        replace_file(self.folder / homes.STATE, msgspec.json.encode(self.state))
