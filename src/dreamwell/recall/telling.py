"""What the hook says at one moment: the lessons whose cues are met, and the known traps."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dreamwell.notes.periods import has_ended
from dreamwell.recall.cues.happening import Happening
from dreamwell.recall.hook_read import lesson_key
from dreamwell.recall.marks import MOST_AT_ONCE, Marks
from dreamwell.recall.timing import today


class Told(NamedTuple):
    text: str
    keys: list[str]
    """Of the lessons in it. With none, there is nothing to say."""


def tell(happening: Happening, cued: list[list[Any]], trap_files: list[str], marks: Marks) -> Told:
    """Return what to say. `cued` are the fields of each `Lesson` that may be due."""
    lines: dict[str, str] = {}
    is_about_error = False
    if cued:
        from dreamwell.recall.cues.delivery import deliver
        from dreamwell.recall.cues.lessons import Lesson

        lessons = [Lesson(*fields) for fields in cued]
        date = today().date
        lessons = [lesson for lesson in lessons if not has_ended(lesson.until, date)]
        deliveries = deliver(happening, lessons, marks)
        lines = {found.lesson.key: found.lesson.text for found in deliveries}
        is_about_error = bool(deliveries) and all(found.moment == "on error" for found in deliveries)
    for key, text, is_told_once in _known_traps(happening, trap_files):
        # A stop is used up even if there is no room for its reason, so that repeating the call runs it.
        if happening.kind == "call" and not marks.add_own(f"stopped-{key}"):
            continue
        if key in lines or len(lines) == MOST_AT_ONCE:
            continue
        is_news = marks.add_own(f"told-{key}") is not False
        if is_news or not is_told_once or happening.kind == "call":
            is_about_error = is_about_error or not lines
            lines[key] = text

    if happening.kind == "call":
        parts = [
            "Stopped once, because of an earlier lesson:",
            *lines.values(),
            "To run it anyway, repeat it.",
        ]
    else:
        parts = ["This failure is known:" if is_about_error else "An earlier lesson applies here:"]
        parts += lines.values()
    return Told("\n".join(parts), list(lines))


def _known_traps(happening: Happening, files: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Yield each trap's key and text, and whether it has cues. One without is told whenever it strikes."""
    for file in files:
        from dreamwell.recall.known_traps import explaining, foreseeing

        if happening.kind == "call":
            traps = foreseeing(file, happening.tool, happening.text, happening.branch)
        else:
            traps = explaining(file, happening.tool, happening.error, happening.branch)
        for trap in traps:
            if trap.entry.is_current(today()):
                yield lesson_key(trap.entry.words), trap.entry.text, trap.has_cues
