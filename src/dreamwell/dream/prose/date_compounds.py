"""Dates that are made of several phrases: "the 3rd of next month", "a week from Friday", "去年年底".

The parts of such a date do not stand for themselves, so they become one phrase, with the other as its anchor.
"""

import re
from dataclasses import replace

from dreamwell.dream.prose.date_phrases import DatePhrase, find_date_phrases
from dreamwell.dream.prose.sentences import pattern
from dreamwell.dream.prose.tense import is_future

_NEARBY = 120
_PART_THEN_WHOLE = pattern(r"\ (?:(?:of|in)\ )?")
_WHOLE_THEN_PART = pattern(r"的?\ ?|,?\ (?:(?:on|in)\ )?(?:the\ )?")
_SENTENCE_ENDS = pattern(r"\ ?(?:[.!?;\n]|$)")
_CLAUSE_END = re.compile(r"[.!?;,\n。！？；，]")
_WAYS = {"from": "from", "after": "after", "before": "before", "on": "from", "": "from"}
_LASTS_OR_RECURS = pattern(r"\b(?:for|once|twice|times|days|nights|hours)\ $")
_NTH = pattern(r"\b(first|second|third|fourth|last)\ $")
_EDGE_BEFORE = pattern(r"\b(?:(end|start|beginning|middle)\ of|(early|late|mid))[\ -]$")
_EDGE_WITHIN = pattern(r"(end|start)\ of\b")
_EDGE_AFTER = pattern(r"的?[年月]?(底|末|初(?![中一二三])|[上中下]旬)")


def find_dates(text: str) -> list[DatePhrase]:
    """Return the phrases of `text` that may name a time, with those that make one date joined."""
    found: list[DatePhrase] = []
    for phrase in find_date_phrases(text):
        phrase = _with_setting(text, phrase)
        while found and (joined := _joined(text, found[-1], phrase)):
            found.pop()
            phrase = joined
        found.append(phrase)
    return found


def _with_setting(text: str, phrase: DatePhrase) -> DatePhrase:
    """Return a phrase with what the words round it add: "the end of", "the first", "I will"."""
    before, parts = text[max(phrase.start - _NEARBY, 0) : phrase.start], dict(phrase.parts)
    edge = _EDGE_BEFORE.search(before) or _EDGE_WITHIN.match(phrase.text)
    edge = edge or _EDGE_AFTER.match(text, phrase.end)
    if edge and phrase.unit in ("month", "year"):
        parts["edge"] = next(filter(None, edge.groups())).lower()
    if phrase.form == "weekday" and (nth := _NTH.search(before)):
        parts["nth"] = nth[1].lower()
    is_ahead = is_future(_CLAUSE_END.split(before)[-1]) and "since" not in phrase.text.lower()
    return replace(phrase, parts=parts, is_ahead=is_ahead)


def _joined(text: str, first: DatePhrase, second: DatePhrase) -> DatePhrase | None:
    """Return the date that two neighbours make together, if they make one."""
    gap = text[first.end : second.start]
    # After a comma, a new clause may begin: "I left last year, in March I came back".
    is_one_clause = "," not in gap or _SENTENCE_ENDS.match(text, second.end)
    if _PART_THEN_WHOLE.fullmatch(gap) and _lies_in(first, second):
        head, anchor = first, second
    elif _WHOLE_THEN_PART.fullmatch(gap) and is_one_clause and _lies_in(second, first):
        head, anchor = second, first
    elif way := _way_between(text, first, second):
        head, anchor = replace(first, parts=first.parts | {"way": way}), second
    else:
        return None
    words = text[first.start : second.end]
    return replace(head, text=words, start=first.start, anchor=anchor, is_certain=True)


def _lies_in(part: DatePhrase, whole: DatePhrase) -> bool:
    """Whether one phrase leaves open just what the other gives: its week, its month or its year."""
    if part.anchor or part.is_relative or not part.parts.keys().isdisjoint(("year", "short_year")):
        return False
    if whole.form == "distance" and "way" not in whole.parts:
        return False
    if part.form == "weekday":
        return whole.unit == ("month" if "nth" in part.parts else "week")
    if part.form == "season" or "month" in part.parts:
        return whole.unit == "year"
    return part.parts.keys() == {"day"} and whole.unit == "month"


def _way_between(text: str, length: DatePhrase, start: DatePhrase) -> str:
    """Return which way a length of time leads from the day that follows it, or "" if it does not."""
    if length.form != "distance" or length.anchor or length.parts.get("way", "in") not in ("in", "ago"):
        return ""
    # A stay "for a week from Friday" still begins on Friday, and "Friday's exam" is still on it.
    is_length = _LASTS_OR_RECURS.search(text[max(length.start - _NEARBY, 0) : length.start])
    if is_length or start.unit != "day" or text.startswith(("'s", "’s"), start.end):
        return ""
    word = text[length.end : start.start].lower().removesuffix("the ").strip(" ")
    if word in ("on", "") and length.unit != "week":
        return ""
    if length.parts.get("way") == "ago":
        return "" if word else "ago"
    return _WAYS.get(word, "")
