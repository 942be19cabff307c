"""What a check finds about one claim, and the testimony that checks share."""

from dataclasses import dataclass, field, replace
from typing import Literal

from dreamwell.dream.proposal import Evidence, Target
from dreamwell.dream.record import Record, Trace, cite
from dreamwell.dream.rules.audit.speech import Sentence, own_sentences
from dreamwell.sessions.events import Event
from dreamwell.text import clip

RulingKind = Literal["used", "affirmed", "doubted", "disputed", "corrected", "ended"]
"""`used`: the record fits it, which is too little to confirm it. `doubted` is only a lead."""
_NO_MESSAGE = Event(0, "message", "user", "")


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
    session = trace.session
    started = session.started or 0.0
    return Said((event.time or started, started, event.line), cite(session.id, event, quote), sentence)


def typed(record: Record) -> list[Said]:
    """Each sentence that a person typed as their own and did not take back, oldest first."""
    found = []
    for trace in record.traces:
        if trace.statements:
            for position, sentence in record.kept(trace, list[tuple[int, Sentence]], _sentences):
                event = trace.statements[position]
                found.append(said(trace, event, sentence.text, replace(sentence, event=event)))
    return sorted(found, key=lambda sentence: sentence.when)


def _sentences(trace: Trace) -> list[tuple[int, Sentence]]:
    """A session's sentences, each with the position of its message, which is too long to keep with each."""
    positions = {id(event): position for position, event in enumerate(trace.statements)}
    return [
        (positions[id(sentence.event)], replace(sentence, event=_NO_MESSAGE))
        for sentence in own_sentences(trace.statements)
    ]


def quoting(source: Said) -> str:
    """Who said what, for a summary."""
    speaker = "the user said" if source.evidence.origin == "user" else "a tool reported"
    return f"{speaker} “{clip(source.text, 90)}”"
