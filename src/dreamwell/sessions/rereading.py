"""Merging a new reading of a whole transcript with what the archive holds of it.

A record's new events take the place of its old ones only if they hold all of the old text. So every
citation still finds its words at its line, a rewritten file loses nothing, and no erased text comes back.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from dreamwell.sessions.erasure import ERASED
from dreamwell.sessions.events import Event
from dreamwell.text import unspaced

_Place = tuple[int, float | None, str]
_REMOVED = (ERASED, "[redacted")


def key(event: Event) -> bytes:
    """Return what tells an event from others when a file is read again, perhaps with its lines shifted."""
    text = event.call if event.uid and event.kind == "result" else event.text
    return hashlib.sha256(f"{event.kind} {event.uid or event.time} {text}".encode()).digest()[:12]


def take(keys: Counter[bytes], key: bytes) -> bool:
    """Use up one of the counted keys. Returns whether there was one."""
    found = keys[key] > 0
    if found:
        keys[key] -= 1
    return found


def common_start(old: Sequence[object], new: Sequence[object]) -> int:
    """Return how many items the two lists begin with alike."""
    for number, (before, after) in enumerate(zip(old, new, strict=False)):
        if before != after:
            return number
    return min(len(old), len(new))


def without_offsets(events: list[Event]) -> list[Event]:
    """Return the events as they compare. One that was archived without its offset from UTC is the same."""
    return [replace(event, utc_offset=0) if event.utc_offset else event for event in events]


def merge(old: list[Event], new: list[Event], clean: Callable[[list[Event]], list[Event]]) -> list[Event]:
    """Return the events that the session should hold now. `clean` redacts as `new` was redacted."""
    if without_offsets(old) == without_offsets(new[: len(old)]):
        return new
    new = _keep_rewinds(old, new)
    old_at, new_at = _by_place(old), _by_place(new)
    replaced, sealed = set(), set()
    for place in old_at.keys() & new_at.keys():
        before, after = old_at[place], new_at[place]
        if before == after or _holds_text(after, before) or _holds_text(after, clean(before)):
            replaced.add(place)
        elif any(map(_has_removal, before)):
            # The new reading cuts the text differently, and might show what was removed from it.
            sealed.add(place)

    kept = [event for event in old if _place(event) not in replaced]
    kept_keys = [key(event) for event in clean(kept)]
    unmatched = Counter(kept_keys)
    wanted = [event for event in new if not take(unmatched, key(event)) and _place(event) not in sealed]

    origins = {key(event): event.origin for event in new}
    relabelled = []
    for event, event_key in zip(kept, kept_keys, strict=True):
        if _place(event) in sealed:
            relabelled.append(_like_its_record(event, new_at[_place(event)]))
        elif event.kind == "message":
            relabelled.append(replace(event, origin=origins.get(event_key, event.origin)))
        else:
            relabelled.append(event)
    return _in_order(old, relabelled, wanted, new)


def _has_removal(event: Event) -> bool:
    return any(marker in event.text for marker in _REMOVED)


def _place(event: Event) -> _Place:
    """Return the record that an event was read from."""
    return event.line, event.time, event.uid.rpartition(".")[0]


def _by_place(events: list[Event]) -> dict[_Place, list[Event]]:
    places = defaultdict(list)
    for event in events:
        places[_place(event)].append(event)
    return places


def _holds_text(new: list[Event], old: list[Event]) -> bool:
    text = "".join(unspaced(event.text) for event in new)
    return all(unspaced(event.text) in text for event in old)


def _keep_rewinds(old: list[Event], new: list[Event]) -> list[Event]:
    """Carry the archive's rewinds over to `new`, if it is a copy that ends too early to know of them."""
    last = old[-1]
    if any(_place(event) == _place(last) or key(event) == key(last) for event in reversed(new)):
        return new
    recalled = {key(event) for event in old if event.origin == "recalled"}
    return [replace(event, origin="recalled") if key(event) in recalled else event for event in new]


def _like_its_record(event: Event, reading: list[Event]) -> Event:
    """Return an old event that has to stay, claiming no more than the new reading of its record does."""
    if any((other.kind, other.origin) == (event.kind, event.origin) for other in reading):
        return event
    origin = reading[0].origin
    if reading[0].kind == event.kind:
        return replace(event, origin=origin)
    return Event(
        line=event.line,
        kind="message",
        origin=origin,
        text=event.text,
        time=event.time,
        branch=event.branch,
        uid=event.uid,
        utc_offset=event.utc_offset,
    )


def _in_order(old: list[Event], kept: list[Event], wanted: list[Event], new: list[Event]) -> list[Event]:
    """Put each kept event where it stood among the old, and the wanted ones around them in file order."""
    position = {_place(event): number for number, event in enumerate(new)}
    position_by_key = {key(event): number for number, event in enumerate(new)}
    rank: dict[_Place, int] = {}
    reached = -1
    for event in old:
        found = position.get(_place(event), position_by_key.get(key(event), reached))
        reached = rank[_place(event)] = max(reached, found)
    ranked = [(rank[_place(event)], _place(event) not in position, event) for event in kept]
    ranked += [(position[_place(event)], False, event) for event in wanted]
    return [event for _, _, event in sorted(ranked, key=lambda entry: entry[:2])]
