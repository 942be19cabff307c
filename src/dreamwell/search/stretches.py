"""A growing session, cut into stretches that are indexed apart, so that a new turn changes only the last.

Where it is cut depends on its length alone. Short stretches give way to a longer one as it grows, so at any
time it has at most three that are not of the longest kind.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from dreamwell.database.connection import Database
from dreamwell.search import index
from dreamwell.search.fields import LOOK_AHEAD, LOOK_BACK, Entry, event_entries
from dreamwell.search.tokens import Vocabulary
from dreamwell.sessions.archive import chunk_hashes, events_between
from dreamwell.sessions.events import Session
from dreamwell.sessions.showing import redact_events

FEWEST_EVENTS = 64
"""A shorter session is as quickly indexed whole."""

_LONGEST, _SHORTER = 4096, (512, 32)


class Stretch(msgspec.Struct, frozen=True):
    """A session's events from position `start` up to `stop`."""

    session: str
    start: int
    stop: int
    digest: int
    """Changes with any event that its entries depend on, and so with an erasure from one."""


def stretches_of(database: Database, session: Session) -> list[Stretch]:
    """Return the stretches that a session has now, in order."""
    with database.read() as connection:
        chunks = chunk_hashes(connection, session.store, session.id)
    starts = [start for start, _ in chunks]
    settled = session.events - LOOK_AHEAD
    cuts = {
        *range(0, settled + 1, _LONGEST),
        *(settled - settled % size for size in _SHORTER),
        session.events,
    }
    stretches = []
    for start, stop in pairwise(sorted(cuts)):
        first = max(bisect_right(starts, start - LOOK_BACK) - 1, 0)
        read = chunks[first : bisect_left(starts, stop + LOOK_AHEAD)]
        stretches.append(Stretch(session.id, start, stop, digest=index.key(repr(read))))
    return stretches


def stretch_entries(
    database: Database, store_id: str, stretch: Stretch, patterns: Sequence[str], vocabulary: Vocabulary
) -> Iterator[Entry]:
    """Yield the entries of a stretch, as they are when its session is indexed whole."""
    first = max(stretch.start - LOOK_BACK, 0)
    with database.read() as connection:
        events = events_between(connection, store_id, stretch.session, first, stretch.stop + LOOK_AHEAD)
    if patterns:
        events = redact_events(events, patterns)
    only = range(stretch.start, stretch.stop)
    return event_entries(stretch.session, events, vocabulary, first=first, only=only)
