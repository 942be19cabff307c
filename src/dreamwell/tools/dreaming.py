"""The tools by which an agent is a dream's model. No tool accepts a dream: that is a person's step."""

from typing import Annotated, Any

from sqlalchemy import select

from dreamwell.database.schema.tasks import calls, jobs, queue
from dreamwell.dream import report, run
from dreamwell.dream.hook_files import refresh
from dreamwell.dream.journal import list_dreams, load_dream, short_id
from dreamwell.dream.sources import Sources
from dreamwell.errors import NotFound
from dreamwell.redaction import redact
from dreamwell.settings import load_settings
from dreamwell.tasks.agent import answer_task, next_task, open_tasks
from dreamwell.tasks.backends import AGENT
from dreamwell.tasks.schemas import to_json
from dreamwell.text import clip
from dreamwell.tools.toolbox import Tool, Toolbox, about, paged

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
        box.writable("project")
        if self.task:
            return _task(box, self.task, self.offset)
        settings = load_settings(box.database.home)
        focus = redact(self.focus, settings.redact)
        last = next(iter(list_dreams(box.database, box.project.id, 1)), None)
        if last and last.status in ("waiting", "running"):
            dream = load_dream(box.database, last.id)
            # Resuming a dream that has any other model would spend the user's money.
            if dream.options.model == AGENT and focus in ("", dream.options.focus):
                return _go_on(box, dream.id)
        options = report.Options(AGENT, focus, None, settings.max_new_notes)
        sources = box.gather() if box.gather else Sources(box.project)
        dream = run.dream_over(box.database, sources, options, report.Runner())
        return _go_on(box, dream.id) if dream.status == "waiting" else _report(box, dream)


class AnswerTool(Tool, frozen=True):
    """Answer a task from memory_dream. Returns the next task, or the report once there is none."""

    name = "memory_dream_answer"
    right = "dream"

    task: Annotated[str, about("The task's id.")]
    answer: Annotated[Any, about("JSON that fits the task's schema.", extra_json_schema={"type": "string"})]

    def run(self, box: Toolbox) -> str:
        box.writable("project")
        _own(box, self.task)
        text = self.answer if isinstance(self.answer, str) else to_json(self.answer)
        return _go_on(box, answer_task(box.database, self.task, text))


def _go_on(box: Toolbox, id: str) -> str:
    while not (tasks := next_task(box.database, id)):
        dream = run.resume(box.database, id, report.Runner())
        if dream.status != "waiting" or not open_tasks(box.database, id):
            return _report(box, dream)
    return _task(box, tasks[0].id, 0)


def _own(box: Toolbox, id: str) -> Any:
    """Another store's task, or one that is no dream's, is as good as absent."""
    query = select(calls.c.job, queue.c.prompt, queue.c.schema).select_from(calls.join(jobs).outerjoin(queue))
    with box.database.read() as connection:
        row = connection.execute(query.where(calls.c.id == id, jobs.c.store == box.project.id)).first()
    if row is None or row.job not in {entry.id for entry in list_dreams(box.database, box.project.id)}:
        raise NotFound(f"there is no task {id}; memory_dream gives the next one")
    return row


def _task(box: Toolbox, id: str, offset: int) -> str:
    row = _own(box, id)
    if row.prompt is None:
        raise NotFound(f"task {id} has been answered; memory_dream gives the next one")
    head = f"Task {id} ({open_tasks(box.database, row.job)} open). Answer it from its own text alone."
    body = f"{row.prompt}\n\nGive memory_dream_answer JSON that fits this schema:\n{row.schema}"
    text = paged(body, offset)
    if text != body[offset:]:
        text = f"{text[:-1]} and task={id}, to memory_dream]"
    return f"{head}\n\n{text}"


def _report(box: Toolbox, dream: report.Dream) -> str:
    refresh(box.database, box.project)
    id, changes = short_id(dream.id), dream.changes
    lines = [
        f"Dream {id} is {dream.status}. Sessions read: {len(dream.inputs.sessions)}. "
        f"Changes: {len(changes)}. Refused: {len(dream.refused)}. Skipped: {len(dream.inputs.skipped)}.",
        *(f"{each.number}. {each.action}: {clip(each.summary, 200)}" for each in changes[:_LISTED]),
        *dream.remarks,
    ]
    if changes:
        lines.append(f"Nothing has changed yet. Tell the user to run `dreamwell review {id}`; they decide.")
    return "\n".join(lines)
