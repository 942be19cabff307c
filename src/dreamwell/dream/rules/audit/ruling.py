"""What a check finds about one claim, and the testimony that checks share."""

from dataclasses import dataclass, field
from typing import Literal

from dreamwell.dream.proposal import Evidence, Target
from dreamwell.dream.record import Record, Trace, cite
from dreamwell.dream.rules.audit.speech import Sentence, own_sentences
from dreamwell.sessions.events import Event
from dreamwell.text import clip

RulingKind = Literal["used", "affirmed", "doubted", "disputed", "corrected", "ended"]
"""`used`: the record fits it, which is too little to confirm it. `doubted` is only a lead."""
_KeptSentence = tuple[int, str, tuple[str, ...], tuple[str, ...], str]
"""A `Sentence`, with the position of its message in place of the message."""


@dataclass(frozen=True, slots=True)
class Said:
    """A piece of the record, with its place in time."""

    when: tuple[float, float, int]
    evidence: Evidence
    sentence: Sentence | None = field(default=None, compare=False)
    """Where a person typed it."""

    @property
    def text(self) -> str:
        return self.evidence.quote

    @property
    def is_reserved(self) -> bool:
        """Whether the message around it limits it, or objects to it."""
        return self.sentence is not None and self.sentence.is_reserved


@dataclass(frozen=True)
class Ruling:
    target: Target
    finding: RulingKind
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


def said(trace: Trace, event: Event, quote: str, sentence: Sentence | None = None) -> Said:
    return Said(time_of(trace, event), cite(trace.session.id, event, quote), sentence)


def time_of(trace: Trace, event: Event) -> tuple[float, float, int]:
    """A key that sorts events by time."""
    started = trace.session.started or 0.0
    return event.time or started, started, event.line


def typed(record: Record) -> list[Said]:
    """Each sentence that a person typed as their own and did not take back, oldest first."""
    found = []
    for trace, sentences in record.kept_of_all(list[_KeptSentence], _sentences):
        for position, text, before, after, opening in sentences:
            event = trace.statements[position]
            found.append(said(trace, event, text, Sentence(event, text, before, after, opening)))
    return sorted(found, key=lambda sentence: sentence.when)


def _sentences(trace: Trace) -> list[_KeptSentence]:
    positions = {id(event): position for position, event in enumerate(trace.statements)}
    return [
        (positions[id(sentence.event)], sentence.text, sentence.before, sentence.after, sentence.list_opening)
        for sentence in own_sentences(trace.statements)
    ]


def quoting(source: Said) -> str:
    """Who said what, for a summary."""
    speaker = "the user said" if source.evidence.origin == "user" else "a tool reported"
    return f"{speaker} “{clip(source.text, 90)}”"
