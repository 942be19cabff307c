"""What a model's part in a dream comes to. A dream by rules alone imports no more of `model` than this."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dreamwell.dream.proposal import Findings, Proposal
from dreamwell.dream.report import Refused

if TYPE_CHECKING:
    from dreamwell.dream.model.regroup import Shelves


@dataclass(frozen=True)
class ModelOutcome:
    """A model's findings, with what was dropped on the way and how far it read."""

    findings: Findings
    repeats: tuple[Proposal, ...] = ()
    """For each claim that had to be said or learned again, the evidence of that."""
    regroupings: "tuple[Shelves, ...]" = ()
    """Its plans for gathering many small notes into a few files."""
    refused: tuple[Refused, ...] = ()
    left_out: tuple[Refused, ...] = ()
    withheld: int = 0
    """How many new facts are not offered, because the model did not say which they replace."""
    bookmarks: dict[str, int] = field(default_factory=dict)
    """What need not be read again: sessions, each with its number of events, and versions of notes."""
