"""The dates that a text spells out. None is ever guessed, nor taken from a file's time of change."""

import re
from contextlib import suppress
from datetime import date
from functools import cache

from dreamwell.sessions.times import month_numbers, month_pattern
from dreamwell.text import squeeze

_DAY = r"\b(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"


def dates_in(text: str) -> list[str]:
    """Return each whole date in a text, in order, as `2026-01-31`."""
    if not re.search(_YEAR, text):
        return []
    text = squeeze(text).lower()
    matches = [match for form in _forms() for match in form.finditer(text)]
    found = []
    for match in sorted(matches, key=re.Match.start):
        month = month_numbers().get(match["month"]) or int(match["month"])
        with suppress(ValueError):
            found.append(date(int(match["year"]), month, int(match["day"])).isoformat())
    return found


def first_date(text: str) -> str:
    """Return the first whole date in a text, or nothing."""
    return next(iter(dates_in(text)), "")


@cache
def _forms() -> tuple[re.Pattern[str], ...]:
    month = rf"\b{month_pattern()}"
    return (
        re.compile(rf"(?<!\d){_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?!\d)"),
        re.compile(rf"{month} {_DAY},? {_YEAR}"),
        re.compile(rf"{_DAY} (?:day )?(?:of )?{month},? {_YEAR}"),
    )
