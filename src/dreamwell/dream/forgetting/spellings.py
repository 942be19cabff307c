"""Where a text stands in other capitals, or with other gaps between its words."""

import re
from collections.abc import Callable, Iterable, Iterator

from dreamwell.database.connection import Database
from dreamwell.notes.erasure import FORGOTTEN, Content
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.sessions.erasure import ERASED, free_texts
from dreamwell.sessions.scrubbing import all_events
from dreamwell.spans import readings

_GAP = r"[\s_.-]"


def other_spellings(
    database: Database, store_id: str, contents: Iterable[Content], text: str, erase: Callable[[str], str]
) -> dict[str, str]:
    """Each spelling of the text that `erase` would leave in a store, with one place that has it."""
    words = [re.escape(word) for word in re.split(_GAP, text) if word]
    if not words:
        return {}
    pattern = re.compile(f"{_GAP}{{1,20}}+".join(words), re.IGNORECASE)
    found: dict[str, str] = {}
    for place, held in _texts(database, store_id, contents):
        if not any(map(pattern.search, readings(held))):
            continue
        left = erase(held).replace(FORGOTTEN, "\0").replace(ERASED, "\0")
        for reading in readings(left):
            for spelling in pattern.findall(reading):
                found.setdefault(spelling, pattern.sub("…", erase(place)))
    return found


def _texts(database: Database, store_id: str, contents: Iterable[Content]) -> Iterator[tuple[str, str]]:
    for content in contents:
        yield content.path, content.path
        yield content.path, content.text
    short = short_ids(session.id for session in list_sessions(database, store_id))
    for session, event in all_events(database, store_id):
        yield f"{short.get(session, session)}:{event.line}", "\0".join(free_texts(event))
