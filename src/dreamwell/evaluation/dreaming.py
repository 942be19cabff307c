"""A run's notes as a real store, and real dreams over them. Every change is accepted, with no review."""

from pathlib import Path
from typing import Any

from dreamwell.database.connection import Database
from dreamwell.dream.report import Dream, Options, Runner
from dreamwell.dream.review import accept
from dreamwell.dream.run import dream_over, resume
from dreamwell.dream.sources import Sources, folder_store
from dreamwell.evaluation.database_task import DatabaseTask, verdict
from dreamwell.evaluation.plan import Episode, EvaluationPlan, Run
from dreamwell.evaluation.questions import ExamQuestion
from dreamwell.notes import store as stored
from dreamwell.notes.catalog import Store
from dreamwell.sessions.importing import add_messages


def is_due(plan: EvaluationPlan, run: Run) -> bool:
    """Whether the run is to dream before its next question."""
    dreams = plan.arms[run.arm].kind == "memory with dreams"
    return dreams and run.dreamt + plan.dream_every <= len(run.done) < plan.count


def notes_folder(home: Path, run: Run) -> Path:
    return home / "notes" / f"arm-{run.arm + 1}-run-{run.number + 1}"


def save_notes(database: Database, run: Run) -> Store:
    """Make the run's folder hold exactly its notes, and return that folder's store."""
    folder = notes_folder(database.home, run)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    store = folder_store(database, folder)
    old = stored.scan(database, store).notes
    for path in old.keys() - run.notes.keys():
        stored.delete(database, store, path, old[path].hash, "agent")
    for path, text in run.notes.items():
        if path not in old or old[path].text != text:
            stored.write(
                database, store, path, text.encode(), old[path].hash if path in old else None, "agent"
            )
    return store


def dream(database: Database, task: DatabaseTask, run: Run, options: Options, runner: Runner) -> Dream:
    """Start the run's next dream, or go on with it."""
    if run.dream:
        return resume(database, run.dream, runner, options.budget)
    store = save_notes(database, run)
    for number, episode in list(enumerate(run.done))[run.dreamt :]:
        add_messages(database, store, _messages(task.question(run, number), episode), f"q{number + 1:03}")
    return dream_over(database, Sources(store), options, runner)


def wake(database: Database, run: Run, dream: Dream) -> None:
    """Accept all of the dream's changes, and give the run the notes that result."""
    accept(database, dream.id)
    store = folder_store(database, notes_folder(database.home, run))
    run.notes = {path: note.text for path, note in stored.scan(database, store).notes.items()}
    run.dreamt, run.changes = len(run.done), run.changes + len(dream.changes)


def _messages(question: ExamQuestion, episode: Episode) -> list[dict[str, Any]]:
    """Return one question's episode as a chat transcript."""
    messages: list[dict[str, Any]] = [{"role": "user", "content": question.text}]
    for number, step in enumerate(episode.steps):
        call = {"id": number, "function": {"name": "sql", "arguments": {"query": step.text}}}
        messages += [
            {"role": "assistant", "content": step.reasoning, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": number, "content": step.result, "is_error": step.failed},
        ]
    messages += [
        {"role": "assistant", "content": episode.answer},
        {"role": "user", "content": verdict(question, episode.right)},
    ]
    return [message | {"timestamp": episode.ended} for message in messages]
