"""Which lessons a happening sets off, given what the session has done and been told so far."""

from collections.abc import Sequence
from typing import NamedTuple

from dreamwell.recall.cues.globs import matches_word
from dreamwell.recall.cues.grammar import CallPattern, Cue, Moment, valid_cues
from dreamwell.recall.cues.happening import Happening, ends_of
from dreamwell.recall.cues.lessons import Lesson
from dreamwell.recall.cues.matching import branch_at, find_call, holds_text
from dreamwell.recall.entries import holds_on
from dreamwell.recall.hook_read import digest
from dreamwell.recall.marks import ASKED, MOST_AT_ONCE, Marks


class Delivery(NamedTuple):
    lesson: Lesson
    moment: Moment
    """`before` is a stop. A `before` cue that does not stop gives its lesson at another moment."""
    cue: Cue


def deliver(happening: Happening, lessons: Sequence[Lesson], marks: Marks) -> list[Delivery]:
    """Return what to tell the agent now, and note in `marks` that it has been told.

    A lesson that finds no room stays untold, and comes at its next moment.
    """
    due = moments_of(happening, lessons, marks)
    # Every stop that is due is used up, so that repeating the call runs it.
    due = [found for found in due if found.moment != "before" or marks.add_own(_stop_mark(found))]
    told: dict[str, Delivery] = {}
    for found in sorted(due, key=lambda found: found.moment != "on error"):
        if len(told) == MOST_AT_ONCE or found.lesson.key in told:
            continue
        is_news = marks.add_own(f"told-{found.lesson.key}") is not False
        if is_news or found.moment == "before":
            told[found.lesson.key] = found
    return list(told.values())


def moments_of(happening: Happening, lessons: Sequence[Lesson], marks: Marks) -> list[Delivery]:
    """Return every cue that the happening meets, whether or not its lesson has been told.

    What later happenings depend on goes in `marks`: what the person asked for, and which calls have run.
    """
    found, ran = [], []
    for lesson in lessons:
        for cue in valid_cues(tuple(lesson.cues)):
            moment = _moment(cue, happening, marks)
            if moment and holds_on(happening.branch, lesson.branches) and _holds(cue, happening, marks):
                found.append(Delivery(lesson, moment, cue))
            if happening.kind == "result" and not happening.failed:
                ran += [call for call in cue.unless_after if find_call(call, happening) is not None]
    for call in ran:
        marks.add(_mark("ran-", call))
    return found


def _moment(cue: Cue, happening: Happening, marks: Marks) -> Moment | None:
    """Return how the happening meets the cue, leaving its conditions aside."""
    if cue.call is None:
        if cue.moment == "on error":
            is_met = holds_text(ends_of(happening.error), cue.text, whole_words=False)
        else:
            is_met = happening.kind == "prompt" and holds_text(happening.text, cue.text, whole_words=True)
        return cue.moment if is_met else None
    if happening.kind == "prompt":
        from dreamwell.recall.cues.asking import is_asked_for

        if cue.moment == "after" or marks.is_subagent or not is_asked_for(cue.call, happening.text):
            return None
        # What a person asks for is not stopped, so the lesson has to come now.
        marks.add(_mark(ASKED, cue.call))
        return "on prompt"
    if find_call(cue.call, happening) is None:
        return None
    if happening.kind == "result":
        return "after"
    return "before" if cue.moment == "before" and not marks.has(_mark(ASKED, cue.call)) else None


def _holds(cue: Cue, happening: Happening, marks: Marks) -> bool:
    """Return whether the cue's conditions are met."""
    if not (cue.branches or cue.unless_after):
        return True
    own_place = find_call(cue.call, happening) if cue.call else None
    branch = branch_at(happening, own_place or 0)
    if cue.branches and not any(matches_word(pattern, branch) for pattern in cue.branches):
        return False
    for call in cue.unless_after:
        if marks.has(_mark("ran-", call)):
            return False
        # In `make codegen && make release`, the first has run by the time of the second.
        place = find_call(call, happening)
        if place is not None and own_place is not None and place < own_place:
            return False
    return True


def _mark(prefix: str, call: CallPattern) -> str:
    return prefix + digest(str(call))


def _stop_mark(found: Delivery) -> str:
    return f"stopped-{found.lesson.key}{digest(str(found.cue))}"
