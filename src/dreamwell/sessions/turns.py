"""Which turns of a session were rewound: their words stay in the file, but the person took them back."""

from bisect import bisect_right
from typing import Literal

from msgspec.structs import replace

from dreamwell.sessions.events import Event

TurnRole = Literal["prompt", "reply", "other"]

_RECENT = 12


def taken_back(event: Event) -> Event:
    """Return an event as of a rewound turn: a person's words become `recalled`, which proves nothing.

    What tools did in that turn really happened, and stays as it is.
    """
    return replace(event, origin="recalled") if event.origin == "user" else event


class Turns:
    """A session's turns as a tree. A turn is a prompt and all that follows it until the next.

    The tree is of turns and not of records, because parallel tool calls branch within a turn.
    Turns are numbered in file order, and turn 0 is whatever came before the first prompt that was read.
    """

    def __init__(self, recent: list[str], *, is_partial: bool) -> None:
        """`recent` is kept up to date with the latest records' ids, so that a later reading can go on.

        `is_partial` says that this reading starts in the middle of the file.
        """
        self.reaches_back = False
        """Whether something may have been rewound that lies before this reading's start."""
        self._recent, self._is_partial = recent, is_partial
        self._turn_of_record = dict.fromkeys(recent, 0)
        self._parents = [0]
        self._current = 0
        self._span_lines, self._span_turns = [0], [0]
        self._prompts: set[str] = set()
        self._is_linked = False

    def follow(self, line: int, id: str, parent: str | None, role: TurnRole) -> None:
        """Add a record. A `parent` of None says that it has none, and an empty one that it is not known.

        A reply belongs to the current turn, even if it comes late and names an older parent.
        """
        if id in self._turn_of_record:
            # Agents sometimes write a stretch of the history again.
            if role == "prompt":
                self._mark_span(line, self._turn_of_record[id])
            return
        self._is_linked |= parent in self._turn_of_record
        turn = self._current if role == "reply" else self._turn_above(parent, role)
        if role == "prompt":
            self._current = turn
            turn = self.begin(line)
            self._prompts.add(id)
        if not id:
            return
        self._turn_of_record[id] = turn
        if turn == self._current:
            self._recent.append(id)
            del self._recent[:-_RECENT]

    def _turn_above(self, parent: str | None, role: TurnRole) -> int:
        if parent is None and role == "prompt":
            self.reaches_back |= self._is_partial
            # The first prompt was replaced, unless this file gives no record a parent.
            return 0 if self._is_linked else self._current
        if not parent:
            return self._current
        if parent not in self._turn_of_record:
            self.reaches_back |= self._is_partial
        return self._turn_of_record.get(parent, self._current)

    def begin(self, line: int) -> int:
        """Start a turn after the current one, and return its number."""
        self._parents.append(self._current)
        self._current = len(self._parents) - 1
        self._mark_span(line, self._current)
        self._recent.clear()
        return self._current

    def _mark_span(self, line: int, turn: int) -> None:
        self._span_lines.append(line)
        self._span_turns.append(turn)

    def roll_back(self, count: int) -> None:
        """Take back the last `count` turns."""
        self.reaches_back |= self._is_partial
        for _ in range(min(count, len(self._parents))):
            self._current = self._parents[self._current]

    def rewind_to(self, id: str) -> None:
        """Take back every turn after that record, and its own if it is a prompt."""
        self.reaches_back |= self._is_partial
        if id in self._turn_of_record:
            turn = self._turn_of_record[id]
            self._current = self._parents[turn] if id in self._prompts else turn

    def rewound(self) -> set[int]:
        """Return the turns that do not lead to the current one."""
        turns = set(range(1, len(self._parents)))
        turn = self._current
        while turn:
            turns.remove(turn)
            turn = self._parents[turn]
        return turns

    def without_rewound_words(self, events: list[Event]) -> list[Event]:
        """Return the events, with those of rewound turns taken back."""
        rewound = self.rewound()
        return [taken_back(event) if self._turn_at(event.line) in rewound else event for event in events]

    def _turn_at(self, line: int) -> int:
        return self._span_turns[bisect_right(self._span_lines, line) - 1]
