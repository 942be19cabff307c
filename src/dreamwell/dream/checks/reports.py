"""What the record says is so: each statement of a person or a tool, read as a subject and its value."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.checks.ruling import Said, said
from dreamwell.dream.prose.sentences import cue, is_one_off, pattern, sentences, unquoted
from dreamwell.dream.prose.subjects import Assertion, assertions, is_about_another, words
from dreamwell.dream.record import Record

_LONGEST_REPORT = {"shell": 300, "read": 300, "other": 4_000}
"""Longer output is a listing or a log, and does not speak of the present."""
_LONGEST_ANSWER = 1_000
_STATING = re.compile(r" (?:is|are|now|port|version)\b|[\d是为]: |[是为]|端口|localhost")
_ORDER = re.compile(
    r"(?!.*from now on)(?:(?:please|now|then|just) )*(?:run|use|point)\b|请?用", re.IGNORECASE
)
_FAULT = cue(
    "bug, regression, should be, supposed to, expected, by mistake, accidentally, for some reason, somehow,"
    " which is wrong, 应该是, 不知为何"
)
_OBJECTS = pattern(
    r"""^(?:but\ )?(?:it|that|this)(?:\ should|\ ought|\ must\ be|\ needs\ to\ be
            |(?:'s|\ is)\ (?:wrong|a\ bug|too|supposed|not\ right))
      | ^(?:should\ be|expected)\b | ^(?:please\ )?(?:fix|revert|change|set|put|make)\ (?:it|that|this)\b
      | ^(?:但是?)?(?:应该|这不对|改回)"""
)
_REFERS = pattern(r"^(?:it|they|that\ one)\b | \bthere\b | ^(?:它|那边)")
_GETS = re.compile(r"(?:^|_)(?:get|list|view|show)(?:_|[A-Z])")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Report:
    assertion: Assertion
    said: Said


def reported(record: Record, typed: Sequence[Said]) -> Iterator[Report]:
    for sentence in typed:
        stated = [each for each in assertions(unquoted(sentence.text)) if not _ORDER.match(each.clause)]
        if stated and not (is_one_off(sentence.text.replace("today", "")) or _is_beside_the_point(sentence)):
            yield from (Report(assertion, sentence) for assertion in stated)
    for trace in record.traces:
        for attempt in filter(tells, trace.attempts):
            for plain, quote in _stated(attempt.result.text):
                found = (assertion for assertion in assertions(plain) if assertion.value)
                yield from (Report(assertion, said(trace, attempt.result, quote)) for assertion in found)


def looked_up(record: Record, subjects: set[frozenset[str]]) -> Iterator[Report]:
    """The short answers of tools that were asked for one of these subjects by name.

    They are content, which anyone may have written, so they can dispute a fact and no more.
    """
    for trace in record.traces if subjects else ():
        asked = {}
        for attempt in trace.attempts:
            call, result = attempt.call, attempt.result
            if result.origin == "content" and not (call.target or attempt.steps) and _GETS.search(call.tool):
                named = words(f"{_CAPITAL.sub(' ', call.tool)} {call.text}")
                if own := [each for each in subjects if all(t in named or t.isdigit() for t in each)]:
                    asked[result.call] = own
        for event in record.events(trace.session.id) if asked else ():
            if event.kind == "result" and event.call in asked and len(event.text) <= _LONGEST_ANSWER:
                for plain, quote in _stated(event.text):
                    found = (each for each in assertions(plain) if each.subject in asked[event.call])
                    yield from (Report(each, said(trace, event, quote)) for each in found if each.value)


def _is_beside_the_point(typed: Said) -> bool:
    """A complaint says how things are and should not be. "It" may be another's, named just before."""
    sentence = typed.sentence
    if _FAULT(typed.text) or (sentence and any(map(_OBJECTS.search, sentence.after[:1]))):
        return True
    return bool(sentence and _REFERS.search(typed.text) and is_about_another(sentence.before))


def tells(attempt: Attempt) -> bool:
    result = attempt.result
    ran = result.origin == "tool" and (attempt.passed or attempt.failed)
    # What `echo` prints is the assistant's own word.
    echoed = result.act == "shell" and result.text.strip() in attempt.call.text
    return ran and not echoed and len(result.text) <= _LONGEST_REPORT.get(result.act, 0)


def _stated(output: str) -> list[tuple[str, str]]:
    """Each statement in a tool's output, with its quote. A JSON object is about its first field."""
    if not output.startswith("{"):
        found = sentences(output) if _STATING.search(output) else ()
        return [(each, each) for each in found if _STATING.search(each)]
    try:
        fields = [f"{key}: {value}" for key, value in json.loads(output).items()]
    except (ValueError, RecursionError):
        return []
    return [(f"{fields[0].replace(':', '')} {field}", output[:300]) for field in fields[1:]]
