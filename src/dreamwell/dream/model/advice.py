"""What a model's part in a dream comes to. A dream by rules alone imports no more of `model` than this."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dreamwell.dream.proposal import Lead, Proposal
from dreamwell.dream.report import Refused

if TYPE_CHECKING:
    from dreamwell.dream.model.regroup import Shelves


@dataclass(frozen=True)
class Advice:
    proposals: tuple[Proposal, ...] = ()
    shelves: "tuple[Shelves, ...]" = ()
    leads: tuple[Lead, ...] = ()
    refused: tuple[Refused, ...] = ()
    read: frozenset[str] = frozenset()
    """The sessions that need not be read again."""
    left_out: tuple[Refused, ...] = ()
