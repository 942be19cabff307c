"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

DoctorCheck = Literal[
    "settings",
    "database",
    "content",
    "history",
    "writes",
    "team",
    "projects",
    "folders",
    "cues",
    "dreams",
    "index",
    "hook",
    "leftovers",
    "modes",
]


@dataclass(frozen=True)
class Diagnosis:
    check: DoctorCheck
    problem: str
    remedy: str
    """What was done if it is mended, and else what its owner can do."""
    mended: bool = False


def has_damage(found: Iterable[Diagnosis], check: DoctorCheck) -> bool:
    """Return whether this check found something that it could not mend."""
    return any(diagnosis.check == check and not diagnosis.mended for diagnosis in found)
