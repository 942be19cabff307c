"""Telling the new turns of a conversation from those that are sent again.

What is sent may be the whole history, a window of it, or only new messages. It may lack turns that the
archive has, such as a reply that was regenerated. Where that cannot be told from a person who says the same
thing again, the turn counts as new: a copy does less harm than a loss.

Here a turn is any event but a `recalled` message. A system prompt may change each time, so it tells nothing.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from dreamwell.sessions.events import SCRIPTED, Event
from dreamwell.sessions.reading import MADE_UP_ID
from dreamwell.sessions.rereading import common_start

TurnKey = tuple[str, str, str]

_SURE_TURNS = 16
"""So many turns alike, in a row, are no accident."""
_LIKELY_TURNS = 4
_ENDS_TRIED = 32


def is_turn(event: Event) -> bool:
    return event.kind != "message" or event.origin != "recalled"


def is_prompt(event: Event) -> bool:
    return event.kind == "message" and (event.origin == "user" or event.tool == SCRIPTED)


def turn_key(event: Event) -> TurnKey:
    """Return what stays the same of an event each time that it is sent."""
    if event.kind == "message":
        return event.kind, event.origin, event.text
    return event.kind, "" if event.call.startswith(MADE_UP_ID) else event.call, event.text


def after_ending(archived: list[Event], sent: list[Event]) -> list[Event] | None:
    """Return the events of `sent` that follow the last turns of `archived`, or None unless that is sure.

    This is the usual case in a long conversation, and needs only the end of each list.
    """
    places = [place for place, event in enumerate(sent) if is_turn(event)]
    keys = [turn_key(sent[place]) for place in places]
    # The others were regenerated, or dropped from the history.
    still_sent = set(keys)
    ending = [event for event in archived if turn_key(event) in still_sent][-_SURE_TURNS:]
    if len(ending) < _SURE_TURNS:
        return None
    wanted = [turn_key(event) for event in ending]
    ends = [end for end in range(_SURE_TURNS, len(keys) + 1) if keys[end - _SURE_TURNS : end] == wanted]
    if len(ends) != 1:
        return None
    again = places[ends[0] - _SURE_TURNS : ends[0]]
    if any(_is_later(sent[place], old) for place, old in zip(again, ending, strict=True)):
        return None
    return _without_old_prompts(archived, sent[again[-1] + 1 :])


def new_events(archived: list[Event], sent: list[Event]) -> list[Event]:
    """Return the events of `sent` that are to be added to a session that holds `archived`."""
    places = [place for place, event in enumerate(sent) if is_turn(event)]
    if not archived or not places:
        return _without_old_prompts(archived, sent)
    old = [event for event in archived if is_turn(event)]
    known = {turn_key(event) for event in old}
    turns = _with_results_restored([sent[place] for place in places], old, known)
    overlap = _best_overlap(old, turns)
    if overlap is None:
        return _without_old_prompts(archived, sent[places[0] :])
    # What was changed or put in among the old turns is kept too.
    changed = [event for event in turns[: overlap.end] if turn_key(event) not in known]
    return changed + _without_old_prompts(archived, sent[places[overlap.end - 1] + 1 :])


def _with_results_restored(turns: list[Event], old: list[Event], known: set[TurnKey]) -> list[Event]:
    """Put back the earlier results that a program has shortened or cleared, to save room in its history."""
    results = {event.call: event for event in old if event.kind == "result"}
    later = [place for place, event in enumerate(turns) if event.kind == "result" or is_prompt(event)]
    restored = list(turns)
    for place in later[:-1]:
        event = turns[place]
        if event.kind == "result" and turn_key(event) not in known:
            restored[place] = results.get(event.call, event)
    return restored


def _without_old_prompts(archived: list[Event], events: list[Event]) -> list[Event]:
    """Return the events, less the system prompts and other recalled texts that are archived already."""
    recalled = {event.text for event in archived if not is_turn(event)}
    return [event for event in events if is_turn(event) or event.text not in recalled]


def _is_later(sent: Event, old: Event) -> bool:
    return sent.time is not None and old.time is not None and sent.time > old.time


@dataclass
class _Overlap:
    """One way in which the turns that were sent may begin with turns of the archive."""

    old: list[Event]
    sent: list[Event]
    pairs: list[tuple[int, int]]
    """The places of each shared turn in `old` and in `sent`, in order."""

    @property
    def end(self) -> int:
        """The place in `sent` at which the new turns begin."""
        return self.pairs[-1][1] + 1

    @cached_property
    def strength(self) -> int:
        """The shared turns, less a point for each break in them, and two for each prompt that is unknown."""
        places = {place for place, _ in self.pairs}
        breaks = sum(place - 1 not in places for place in places) - 1
        prompts = sum(map(is_prompt, self.sent[: self.end]))
        shared_prompts = sum(is_prompt(self.old[place]) for place in places)
        return len(self.pairs) - breaks - 2 * (prompts - shared_prompts)

    @property
    def abandoned(self) -> int:
        """How many turns the archive has after the last shared one."""
        return len(self.old) - 1 - self.pairs[-1][0]

    @cached_property
    def has_later_time(self) -> bool:
        return any(_is_later(self.sent[new], self.old[old]) for old, new in self.pairs)

    @cached_property
    def has_same_time(self) -> bool:
        """Whether a shared turn bears the time that is archived for it."""
        pairs = ((self.sent[new].time, self.old[old].time) for old, new in self.pairs)
        return any(sent is not None and sent == old for sent, old in pairs)

    def is_sent_again(self) -> bool:
        """Whether the shared turns are the archived ones, and not new turns with the same words."""
        if self._is_history():
            return True
        if self.has_later_time or len(self.pairs) < self.end:
            return False
        return self._is_of_last_exchange() or self._is_the_opening() or self._is_dated_back()

    def _is_history(self) -> bool:
        """Whether a whole exchange is shared, and what was sent goes on to another prompt."""
        prompts = [new for _, new in self.pairs if is_prompt(self.sent[new])]
        if not prompts or not any(map(is_prompt, self.sent[prompts[0] + 1 : self.end + 1])):
            return False
        unshared = self.end - len(self.pairs)
        if len(self.pairs) - unshared >= _LIKELY_TURNS or self._ends_unbroken(_SURE_TURNS):
            return True
        goes_on = self.end < len(self.sent)
        return goes_on and self._ends_unbroken(2) and not (unshared and self.abandoned)

    def _ends_unbroken(self, turns: int) -> bool:
        """Whether the last so many shared turns stand in a row in the archive."""
        return len(self.pairs) >= turns and self.pairs[-1][0] - self.pairs[-turns][0] == turns - 1

    def _is_of_last_exchange(self) -> bool:
        """Whether it leads up to the archive's end, or to a reply that is now regenerated."""
        first = self.pairs[0][0]
        shared = {place for place, _ in self.pairs}
        if any(is_prompt(self.old[place]) for place in range(first, len(self.old)) if place not in shared):
            return False
        # A program that sends only new messages begins with a prompt, which may be the last one again.
        begins_like_news = len(self.pairs) == 1 or is_prompt(self.old[first])
        return not self.abandoned or first == 0 or not begins_like_news

    def _is_the_opening(self) -> bool:
        """Whether it is the start of the session, and more than a first prompt that is said again."""
        if self.pairs[-1][0] != len(self.pairs) - 1:
            return False
        return len(self.pairs) > 1 or any(map(is_prompt, self.sent[1:2]))

    def _is_dated_back(self) -> bool:
        """Whether the last shared turn bears its archived time, which the session has since passed."""
        old, new = self.pairs[-1]
        time, latest = self.sent[new].time, self.old[-1].time
        return time is not None and time == self.old[old].time and time < (latest or 0)


def _best_overlap(old: list[Event], sent: list[Event]) -> _Overlap | None:
    """Return the likeliest way in which `sent` begins with archived turns, or None if it does not."""
    old_keys, keys = [turn_key(event) for event in old], [turn_key(event) for event in sent]
    places = defaultdict(list)
    for place, key in enumerate(old_keys):
        places[key].append(place)
    ends = [end for end, key in enumerate(keys, 1) if key in places][-_ENDS_TRIED:]
    overlaps = [_Overlap(old, sent, _pair_backwards(places, keys[:end], len(old))) for end in ends]
    if alike := common_start(old_keys, keys):
        overlaps.append(_Overlap(old, sent, [(place, place) for place in range(alike)]))
    if any(overlap.has_same_time for overlap in overlaps):
        # Some programs stamp the whole history anew each time. This one does not, so its times tell.
        overlaps = [overlap for overlap in overlaps if not overlap.has_later_time]
    overlaps.sort(key=lambda overlap: (min(overlap.abandoned, 3) - overlap.strength, overlap.end))
    return next(filter(_Overlap.is_sent_again, overlaps), None)


def _pair_backwards(
    places: dict[TurnKey, list[int]], keys: list[TurnKey], limit: int
) -> list[tuple[int, int]]:
    """Pair each key, from the last, with its latest place in the archive that keeps them in order."""
    pairs = []
    for number in reversed(range(len(keys))):
        found = places.get(keys[number], [])
        if earlier := bisect_left(found, limit):
            limit = found[earlier - 1]
            pairs.append((limit, number))
    return pairs[::-1]
