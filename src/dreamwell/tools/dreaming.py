"""The tools by which an agent is a dream's model. No tool accepts a dream: that is a person's step."""

from typing import TYPE_CHECKING, Annotated, Any

from dreamwell.errors import BadInput, NotFound
from dreamwell.tasks.schemas import to_json
from dreamwell.text import clip, count
from dreamwell.tools.base import Tool, about, paged
from dreamwell.tools.base import ToolContext as Toolbox

if TYPE_CHECKING:
    from dreamwell.app.jobs import Handout, OpenTask
    from dreamwell.dream.report import Dream
    from dreamwell.notes.catalog import Store

_MOST_SUBAGENTS = 16
_LISTED = 30


class DreamTool(Tool, frozen=True):
    """Start a dream with you as its model, or go on with the one that is waiting. A dream checks the notes
    against earlier sessions and proposes changes for the user to review. It takes many tokens, so do it
    only when asked. Returns a task, for memory_dream_answer, or the report."""

    name = "memory_dream"
    right = "dream"

    focus: Annotated[str, about("What a new dream is to concentrate on.", max_length=4096)] = ""
    subagents: Annotated[
        int, about("Take up to this many tasks as ids alone, to give to subagents.", ge=0, le=_MOST_SUBAGENTS)
    ] = 0
    task: Annotated[str, about("Read the task with this id, and take no other.")] = ""
    offset: Annotated[int, about("Where to go on from in that task.", ge=0)] = 0

    def run(self, box: Toolbox) -> str:
        from dreamwell.app import jobs

        store = _store_to_dream_over(box)
        if not self.task:
            step = jobs.dream_with_agent(
                box.database, store, focus=self.focus, gather=box.gather, count=self.subagents or 1
            )
            return _reply(box, step, for_subagents=self.subagents > 0)
        task = jobs.find_dream_task(box.database, store, self.task)
        if task is None:
            raise NotFound(f"task {self.task} has been answered; memory_dream gives the next one")
        return _task_text(box, task, self.offset)


class AnswerTool(Tool, frozen=True):
    """Answer a task from memory_dream. Returns the next task, or the report once there is none."""

    name = "memory_dream_answer"
    right = "dream"

    task: Annotated[str, about("The task's id.")]
    answer: Annotated[Any, about("JSON that fits the task's schema.", extra_json_schema={"type": "string"})]
    take_next: Annotated[bool, about("False for a subagent that was given this one task.")] = True

    def run(self, box: Toolbox) -> str:
        from dreamwell.app import jobs

        store = _store_to_dream_over(box)
        text = self.answer if isinstance(self.answer, str) else to_json(self.answer)
        saved = jobs.answer_dream_task(box.database, store, self.task, text)
        if not self.take_next:
            return f"Saved. {count(saved.still_open, 'task')} still open."
        return _reply(box, jobs.tasks_or_result(box.database, saved.job))


def _store_to_dream_over(box: Toolbox) -> "Store":
    """Return the project's store. Raises `BadInput` if the public could steer this agent's answers."""
    store = box.writable("project")
    if store.untrusted:
        raise BadInput("in an untrusted store, only its owner starts a dream, with `dreamwell dream`")
    return store


def _reply(box: Toolbox, step: "Handout | Dream", *, for_subagents: bool = False) -> str:
    from dreamwell.app.jobs import Handout

    if not isinstance(step, Handout):
        return _report_text(step)
    if not step.tasks:
        ids = ", ".join(step.taken[:_MOST_SUBAGENTS])
        return (
            f"The rest are taken: {count(len(step.taken), 'task')} ({ids}). "
            "Call memory_dream again when they are answered. If nobody is at work on one, memory_dream "
            "with its id as `task` reads it."
        )
    if for_subagents:
        return (
            f"Tasks for subagents, one each: {', '.join(task.id for task in step.tasks)}\n"
            "Each reads its task with memory_dream(task=ID), and answers with memory_dream_answer and "
            "take_next=false. When they have finished, make this call again."
        )
    return _task_text(box, step.tasks[0], offset=0)


def _task_text(box: Toolbox, task: "OpenTask", offset: int) -> str:
    from dreamwell.app.jobs import open_tasks

    still_open = open_tasks(box.database, task.job)
    head = f"Task {task.id} ({still_open} open). Answer it from its own text alone."
    body = f"{task.prompt}\n\nGive memory_dream_answer JSON that fits this schema:\n{to_json(task.schema)}"
    text = paged(body, offset)
    if text != body[offset:]:
        # The page ends with a hint in brackets on how to get the rest, which needs the task too.
        text = f"{text.removesuffix(']')} and task={task.id}, to memory_dream]"
    return f"{head}\n\n{text}"


def _report_text(dream: "Dream") -> str:
    from dreamwell.dream.journal import short_id

    id = short_id(dream.id)
    lines = [
        f"Dream {id} is {dream.status}. Sessions read: {len(dream.inputs.sessions)}. "
        f"Changes: {len(dream.changes)}. Refused: {len(dream.refused)}. Skipped: {len(dream.inputs.skipped)}."
    ]
    for change in dream.changes[:_LISTED]:
        lines.append(f"{change.number}. {change.action}: {clip(change.summary, 200)}")
    lines.extend(dream.remarks)
    if dream.changes:
        lines.append(f"Nothing has changed yet. Tell the user to run `dreamwell review {id}`; they decide.")
    return "\n".join(lines)
