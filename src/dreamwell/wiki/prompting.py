"""Making a task from the wiki's prompts."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TypeVar

from dreamwell.tasks.prompts import fence, render
from dreamwell.tasks.task import Answer, Task
from dreamwell.wiki.log import Log

Item = TypeVar("Item")

_SHARED = 0.6
"""Of what a task can hold. Several items share less than one may fill, since each adds to the answer."""
_NO_FOCUS = (
    "None was given. Keep what a newcomer most needs: what each document is, and what it decides or finds."
)
_NO_FOCUS_IN_A_STORE = "None was given. Keep whatever someone who takes the work over might ask about."


def make_task(
    role: str, log: Log, sections: Mapping[str, str], answer: type[Answer], **values: object
) -> Task[Answer]:
    """Return a task with the instructions of `role`, filled in from `values`, that shows `sections`.

    The log gives the focus, and tells whether the wiki is a store's.
    """
    prompts = files("dreamwell.wiki") / "prompts"
    focus = log.focus or _NO_FOCUS
    if log.store:
        prompts, focus = prompts / "store", log.focus or _NO_FOCUS_IN_A_STORE
    parts = [render(prompts / "wiki.md", focus=focus), render(prompts / f"{role}.md", **values)]
    prompt = "\n\n".join(fence(label, text) for label, text in sections.items())
    return Task(role, "\n\n".join(parts), prompt, answer, strong=role in ("organiser", "reflection"))


def batches(
    items: Sequence[Item], sizes: Sequence[int], part: int, most: int = 12, share: float = _SHARED
) -> list[list[Item]]:
    """Return the items in order, in groups of at most `most` that can share a task of `part` characters."""
    groups: list[list[Item]] = []
    filled = 0
    for item, size in zip(items, sizes, strict=True):
        if not groups or filled + size > share * part or len(groups[-1]) >= most:
            groups.append([])
            filled = 0
        groups[-1].append(item)
        filled += size
    return groups
