"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

DoctorCheck = Literal[
    "settings",
    "database",
    "content",
    "history",
    "writes",
    "projects",
    "folders",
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
