"""What a check finds about one claim, and the testimony that checks share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dreamwell.dream.proposal import Evidence, Target
from dreamwell.dream.record import Record, Trace, cite
from dreamwell.dream.sentences import sentences
from dreamwell.sessions.events import Event

Finding = Literal["used", "affirmed", "doubted", "disputed", "corrected", "ended"]
"""`used`: the record fits it, which is too little to confirm it. `doubted` is only a lead."""

_LONGEST_TYPED = 3_000
"""A longer message is mostly pasted: a log, a plan, a review by somebody else."""


@dataclass(frozen=True, slots=True)
class Said:
    """A piece of the record, with its place in time."""

    when: tuple[float, float, int]
    evidence: Evidence

    @property
    def text(self) -> str:
        return self.evidence.quote


@dataclass(frozen=True)
class Ruling:
    target: Target
    finding: Finding
    said: tuple[Said, ...]
    """The deciding one first."""
    why: str = ""
    clause: str = ""
    """The part of the claim concerned; empty for all of it."""
    old: str = ""
    new: str = ""
    """`corrected`: the value that takes the place of `old` in the clause."""
    subject: frozenset[str] = frozenset()
    """Shared by claims of which only one can be current."""


def said(trace: Trace, event: Event, quote: str) -> Said:
    session = trace.session
    started = session.started or 0.0
    return Said((event.time or started, started, event.line), cite(session.id, event, quote))


def typed(record: Record) -> Iterator[Said]:
    """Each sentence that a person typed. Of a long message, only its ends are taken for their own words."""
    for trace in record.traces:
        for event in trace.statements:
            parts = [event.text]
            if len(event.text) > _LONGEST_TYPED:
                lines = event.text.strip().split("\n")
                parts = list(dict.fromkeys([lines[0], lines[-1]]))
            yield from (said(trace, event, sentence) for part in parts for sentence in sentences(part))
