"""Telling the claims that record what happened from those that say how things are.

History stays as it was written, however things have changed since. It is told by where a claim stands:
in a log, an incident report or a changelog, or under a date. In doubt, a claim is taken for history.
"""

from bisect import bisect_left
from functools import lru_cache

from dreamwell.dream.prose.sentences import pattern
from dreamwell.markdown import heading_level, headings, mask
from dreamwell.notes.claims import Claim
from dreamwell.notes.labels import item_label
from dreamwell.notes.note import Note

_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"""
_DATE = pattern(
    rf"""(?<!\d)(?:19|20)\d\d(?:[-_/.](?:[01]\d|\d[-_/.]\d\d?|[wq]\d\d?)|[01]\d[0-3]\d)(?!\d)
      | (?<![\d.])\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d(?!\d) | (?<![\d/])\d\d?/\d\d?/\d\d(?![\d/])
      | \b{_MONTH}\.?[\ -](?:\d\d?(?:st|nd|rd|th)?|\d{{4}})\b | \b\d\d?(?:st|nd|rd|th)?[\ -]{_MONTH}\b
      | \b\d\d?\.?\ (?:de\ )?[^\W\d]{{3,12}}\ (?:de\ )?(?:19|20)\d\d\b | \bq[1-4]\ (?:19|20)\d\d\b
      | \d\ ?[年년]\ ?\d\d?\ ?[月월] | \d\ ?[月월]\ ?\d\d?\ ?[日号일]"""
)
_KIND_OF_RECORD = pattern(
    r"""(?<![a-z])(?:(?:change|work|dev)log|log(?![\ _-](?!of|for|entr)[a-z])|journal
            |diary|history|timeline|incidents?|outages?
            |post-?mortems?|retro(?:spective)?s?|minutes|archived?|release[\ _-]notes)(?![a-z])
      | ^logs/ | 日志|日记|历史|事故|复盘|纪要|更新记录|变更记录"""
)
_NUMBERED_ENTRY = pattern(
    r"""\W*(?:v?\d+\.\d+\.\d+|v\d+\.\d+|(?:19|20)\d\d\W*$
        |(?:day|week|sprint|session|release|version)\ \#?\d|\d\d?:\d\d\b)"""
)
"""A heading or a line that opens with a version, a year, a time or the number of a period."""
_PAST = pattern(
    r"""\b(?:was|were|had|used\ to|previously|formerly|originally)\b | 以前|原来|曾
      | ^\W{0,3}(?:(?:we|i)\ )?(?:[a-z]{2,20}(?<!e)ed|ran)\s"""
)
_LONGEST_CAPTION = 60
_LINES_SEARCHED = 200


def is_history(note: Note, claim: Claim) -> bool:
    """Whether the claim records a moment: it has an end or a date, or stands in a log or under a date."""
    if claim.until or (claim.shape != "code" and _is_dated(claim.text)):
        return True
    if "date" in note.front_matter:
        return True
    titles = [*headings_above(note, claim), note.front_matter.get("name", "")]
    titles.append(note.front_matter.get("type", ""))
    if not note.is_instruction_file:
        titles.append(note.path)
    if any(_is_dated(title) or _KIND_OF_RECORD.search(title) for title in titles):
        return True
    return any(_is_dated(caption) for caption in _captions_above(note, claim))


def speaks_of_the_past(sentence: str) -> bool:
    """Whether it tells what somebody did, or how things were."""
    return bool(_PAST.search(mask(sentence)))


def headings_above(note: Note, claim: Claim) -> tuple[str, ...]:
    """The titles of the sections that hold the claim, outermost first."""
    lines, titles = _outline(note.text)
    return titles[bisect_left(lines, claim.start) - 1]


def _is_dated(text: str) -> bool:
    return bool(_DATE.search(mask(text)) or _NUMBERED_ENTRY.match(text))


def _captions_above(note: Note, claim: Claim) -> list[str]:
    """The list items that hold the claim, and the short paragraph that introduces its list."""
    captions = []
    indent = _indent(note.lines[claim.start - 1])
    first = max(note.claims[0].start, claim.start - _LINES_SEARCHED)
    for number in range(claim.start - 1, first - 1, -1):
        line = note.lines[number - 1].rstrip()
        if not line:
            continue
        if heading_level(line):
            break
        if _indent(line) < indent:
            captions.append(line)
            indent = _indent(line)
        if _indent(line) == 0 and not line.startswith(("- ", "* ", "+ ")):
            if len(line) <= _LONGEST_CAPTION and not line.startswith("|"):
                captions.append(line)
            break
    return captions


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


@lru_cache(maxsize=16)
def _outline(text: str) -> tuple[list[int], list[tuple[str, ...]]]:
    """The line of each heading, and the titles that are in force from there on."""
    lines: list[int] = [0]
    titles: list[tuple[str, ...]] = [()]
    by_level: dict[int, str] = {}
    for number, level, title in headings(text):
        by_level = {outer: above for outer, above in by_level.items() if outer < level}
        by_level[level] = title
        lines.append(number)
        titles.append(tuple(by_level.values()))
    return lines, titles


def lines_of_the_past(note: Note) -> set[int]:
    """Return the lines that a note only records: retired claims, logs, and what a claim quotes."""
    past: set[int] = set()
    for claim in note.claims:
        if claim.status == "retired" or is_history(note, claim):
            past.update(range(claim.start, claim.end + 1))
    for number, line in enumerate(note.lines, 1):
        if item_label(line)[0] in ("evidence", "counterexample", "failure", "trap", "cue"):
            past.add(number)
    return past
