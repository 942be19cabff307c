"""The tools by which an agent is a dream's model. No tool accepts a dream: that is a person's step."""

from typing import Annotated, Any

from dreamwell.app import jobs
from dreamwell.app.jobs import OpenTask
from dreamwell.dream.journal import short_id
from dreamwell.dream.report import Dream
from dreamwell.errors import NotFound
from dreamwell.tasks.schemas import to_json
from dreamwell.text import clip
from dreamwell.tools.base import Tool, about, paged
from dreamwell.tools.base import ToolContext as Toolbox

_LISTED = 30


class DreamTool(Tool, frozen=True):
    """Start a dream with you as its model, or go on with the one that is waiting. A dream checks the notes
    against earlier sessions and proposes changes for the user to review. It takes many tokens, so do it
    only when asked. Returns a task, for memory_dream_answer, or the report."""

    name = "memory_dream"
    right = "dream"

    focus: Annotated[str, about("What a new dream is to concentrate on.", max_length=4096)] = ""
    task: Annotated[str, about("With `offset`: the long task that you are reading.")] = ""
    offset: Annotated[int, about("Where to go on from in that task.", ge=0)] = 0

    def run(self, box: Toolbox) -> str:
        store = box.writable("project")
        if not self.task:
            return _reply(
                box, jobs.dream_with_agent(box.database, store, focus=self.focus, gather=box.gather)
            )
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

    def run(self, box: Toolbox) -> str:
        store = box.writable("project")
        text = self.answer if isinstance(self.answer, str) else to_json(self.answer)
        return _reply(box, jobs.answer_dream_task(box.database, store, self.task, text))


def _reply(box: Toolbox, step: OpenTask | Dream) -> str:
    if isinstance(step, Dream):
        return _report_text(step)
    return _task_text(box, step, offset=0)


def _task_text(box: Toolbox, task: OpenTask, offset: int) -> str:
    still_open = jobs.open_tasks(box.database, task.job)
    head = f"Task {task.id} ({still_open} open). Answer it from its own text alone."
    body = f"{task.prompt}\n\nGive memory_dream_answer JSON that fits this schema:\n{to_json(task.schema)}"
    text = paged(body, offset)
    if text != body[offset:]:
        # The page ends with a hint in brackets on how to get the rest, which needs the task too.
        text = f"{text.removesuffix(']')} and task={task.id}, to memory_dream]"
    return f"{head}\n\n{text}"


def _report_text(dream: Dream) -> str:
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
