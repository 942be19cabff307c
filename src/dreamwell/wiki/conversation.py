"""A session as a source: what people said, and what the assistant concluded.

Narration, other agents' messages and tools' output are not read. What was recalled or fetched is not even
in the source's text, so the gate finds no quote from it.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from dreamwell.search.hits import passages as pieces
from dreamwell.sessions.events import CHATTER, Event
from dreamwell.sessions.times import local_day
from dreamwell.text import squeeze
from dreamwell.wiki.source import Passage, Source

SPEAKERS = ("user", "assistant", "tool")
"""The origins that a statement may rest on."""

_NARRATION = 500
"""Characters. A shorter message before more work only says what the assistant is about to do."""
_LONGEST_MESSAGE = 40_000
_PASSAGE = 700
_TO_THE_PERSON = re.compile(
    r"exitplanmode|planmoderespond|attemptcompletion|taskcomplete|finish|ask\w*question|requestuserinput"
)
"""Tools through which an assistant presents a plan or a result, or asks."""
_DATA = re.compile(r"""\s*+(?:<[\w-]++>\s*+[<{]|[{\[]\s*+["{])""")
_RULE = re.compile(r"([^\w\s])\1{4,}")


@dataclass(frozen=True)
class Turn:
    """An event that can be cited."""

    event: Event
    is_read: bool
    """A model is shown it."""


def day_of(moment: float | None, utc_offset: int = 0) -> str:
    """Return the day of a moment, as `2026-01-31`, or nothing if there is none."""
    return local_day(moment or None, utc_offset) or ""


def turns_of(events: Sequence[Event], copied: Container[str], cited: Container[int]) -> list[Turn]:
    """Return the events that can be cited: all that was said, and on the `cited` lines what tools did.

    Those whose ids are in `copied` are read in an earlier session, of which this one is a fork.
    """
    plans = {event.call for event in events if _is_plan_saved(event)}
    turns, goes_on = [], False
    for event in reversed(events):
        is_reply = event.kind == "message" and event.origin == "assistant" and not event.tool
        if event.origin == "user" or _is_addressed_to_person(event, plans):
            turns.append(Turn(event, is_read=event.uid not in copied))
        elif is_reply:
            is_conclusion = not goes_on or len(event.text) > _NARRATION
            is_new_prose = event.uid not in copied and not _DATA.match(event.text)
            turns.append(Turn(event, is_read=is_conclusion and is_new_prose))
        elif event.line in cited and event.origin in SPEAKERS:
            turns.append(Turn(event, is_read=False))
        if event.origin == "user":
            goes_on = False
        elif event.kind == "call" or event.tool == CHATTER:
            goes_on = True
    turns.reverse()
    return sorted(turns, key=lambda turn: turn.event.line)


def _is_plan_saved(event: Event) -> bool:
    """Whether it is the result of writing a plan. Any other edit yields content, or what is recalled."""
    return event.kind == "result" and event.act == "edit" and event.origin == "assistant" and bool(event.call)


def _is_addressed_to_person(event: Event, plans: Container[str]) -> bool:
    if event.kind != "call" or event.origin != "assistant":
        return False
    return event.call in plans or bool(_TO_THE_PERSON.fullmatch(event.tool.replace("_", "").lower()))


def session_source(name: str, label: str, turns: Sequence[Turn], texts: Sequence[str]) -> Source:
    """Return a session as a source whose lines are the transcript's. `texts` are the turns', redacted."""
    parts: list[str] = []
    passages: list[Passage] = []
    line, length = 1, 0
    for turn, text in zip(turns, texts, strict=True):
        event = turn.event
        parts.append("\n" * (event.line - line))
        length, line = length + len(parts[-1]), max(event.line, line)
        day, left = day_of(event.time, event.utc_offset), _LONGEST_MESSAGE if turn.is_read else 0
        for _, piece in pieces(text, _PASSAGE):
            words = squeeze(piece)
            if left > 0:
                quote = _RULE.sub(r"\1\1\1", words)
                passages.append(Passage(length, length + len(words), quote, speaker=event.origin, date=day))
            parts.append(f"{words} ")
            length, left = length + len(words) + 1, left - len(words)
    whole = "".join(parts)
    return Source(
        name=name,
        original=whole,
        text=whole,
        passages=tuple(passages),
        title=f"Session {label}",
        is_date_stated=True,
        label=label,
        events=tuple(turn.event for turn in turns),
    )
