"""How the wiki's model passes ask."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from dreamwell.dream.model.session import Waiting
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.prompts import fence, render
from dreamwell.tasks.task import Answer, Task, Unanswered

_NO_FOCUS = (
    "None was given. Keep what a newcomer most needs: what each document is, and what it decides or finds."
)


def task(
    role: str, focus: str, sections: Mapping[str, str], answer: type[Answer], **values: object
) -> Task[Answer]:
    prompts = files("dreamwell.wiki") / "prompts"
    parts = [render(prompts / "wiki.md", focus=focus or _NO_FOCUS), render(prompts / f"{role}.md", **values)]
    prompt = "\n\n".join(fence(label, text) for label, text in sections.items())
    return Task(role, "\n\n".join(parts), prompt, answer, strong=role in ("organiser", "reflection"))


def ask(asker: Asker, tasks: Sequence[Task[Answer]]) -> list[Answer | None]:
    """Raises `Waiting` if an agent owes any of the answers."""
    answers = asker.ask(tasks) if tasks else []
    if any(isinstance(answer, Unanswered) and answer.waiting for answer in answers):
        raise Waiting
    return [None if isinstance(answer, Unanswered) else answer for answer in answers]
