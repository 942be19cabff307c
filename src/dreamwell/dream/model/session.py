"""What every step of the model shares: its instructions, how it asks, and what it has had to drop."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Literal

from dreamwell.dream.model.claims import claims_by_id
from dreamwell.dream.model.lookup import Lookup
from dreamwell.dream.proposal import Lead
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.prompts import fence, render
from dreamwell.tasks.task import Answer, Task, Waiting

ModelRole = Literal[
    "analyst",
    "wishes",
    "checkout",
    "more",
    "repair",
    "organiser",
    "mending",
    "shelving",
    "checker",
    "listener",
    "fact_repair",
    "relating",
]
_PROPOSING = {"analyst", "wishes", "checkout", "more", "repair", "organiser"}


class ModelSession:
    """One dream's dealings with its model."""

    def __init__(self, record: Record, asker: Asker, focus: str) -> None:
        self.record, self.focus = record, focus
        self.lookup = Lookup(record)
        self.claims = claims_by_id(record)
        self.refused: list[Refused] = []
        self.left_out: list[Refused] = []
        self.leads: list[Lead] = []
        self._asker = asker

    def task(
        self,
        roles: Sequence[ModelRole],
        sections: dict[str, str],
        answer: type[Answer],
        *,
        strong: bool = False,
        **values: object,
    ) -> Task[Answer]:
        return make_task(self.record, roles, self.focus, sections, answer, strong=strong, **values)

    def ask(self, tasks: Sequence[Task[Answer]]) -> list[Answer | None]:
        """Return each task's answer, or None if it got none. Raises `Waiting` if an agent owes any."""
        return self._asker.ask_all(tasks)


def in_one_round(*steps: Callable[[], object]) -> None:
    """Run steps that do not depend on one another, so that an agent gets all their tasks at once."""
    is_waiting = False
    for step in steps:
        try:
            step()
        except Waiting:
            is_waiting = True
    if is_waiting:
        raise Waiting


def make_task(
    record: Record,
    roles: Sequence[ModelRole],
    focus: str,
    sections: dict[str, str],
    answer: type[Answer],
    *,
    strong: bool = False,
    **values: object,
) -> Task[Answer]:
    """Return a task with the instructions of these roles. It is named after the first."""
    prompt = "\n\n".join(fence(label, text) for label, text in sections.items())
    likely_tokens = 200 if "checker" in roles else min(3000, 500 + len(prompt) // 30)
    instructions = _instructions(record, roles, focus, values)
    return Task(roles[0], instructions, prompt, answer, strong=strong, output_tokens=likely_tokens)


def _instructions(record: Record, roles: Sequence[ModelRole], focus: str, values: dict[str, object]) -> str:
    purpose = "person" if record.is_about_person else "memory"
    names: list[str] = list(roles) if "checker" in roles else [purpose, *roles]
    if roles[0] in ("listener", "fact_repair"):
        names.append("facts")
    elif not _PROPOSING.isdisjoint(roles):
        names += ["findings", "cues"]
    elif "mending" in roles:
        names.append("cues")
    if record.repository and roles[0] in ("analyst", "checkout", "more", "repair"):
        names.append("repository")
    if record.untrusted and "relating" not in roles:
        names.append("untrusted")
    prompts = files("dreamwell.dream.model") / "prompts"
    parts = [render(prompts / f"{name}.md", **(values if name == roles[0] else {})) for name in names]
    if focus and "checker" not in roles:
        parts.append(render(prompts / "focus.md", focus=focus))
    return "\n\n".join(parts)
