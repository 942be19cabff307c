"""Making a task from the wiki's prompts."""

from collections.abc import Mapping
from importlib.resources import files

from dreamwell.tasks.prompts import fence, render
from dreamwell.tasks.task import Answer, Task

_NO_FOCUS = (
    "None was given. Keep what a newcomer most needs: what each document is, and what it decides or finds."
)


def make_task(
    role: str, focus: str, sections: Mapping[str, str], answer: type[Answer], **values: object
) -> Task[Answer]:
    """Return a task with the instructions of `role`, filled in from `values`, that shows `sections`."""
    prompts = files("dreamwell.wiki") / "prompts"
    parts = [render(prompts / "wiki.md", focus=focus or _NO_FOCUS), render(prompts / f"{role}.md", **values)]
    prompt = "\n\n".join(fence(label, text) for label, text in sections.items())
    return Task(role, "\n\n".join(parts), prompt, answer, strong=role in ("organiser", "reflection"))
