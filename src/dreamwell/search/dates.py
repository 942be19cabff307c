"""The days, months and years that a query names, in English or Chinese. All are taken as UTC."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

from dreamwell.sessions.times import month_numbers, month_pattern

DAY = 86_400.0

_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19[7-9]|20[0-9])[0-9])(?![0-9])"
_DAYS_AGO = {
    r"\btoday\b|今天": (0, 0),
    r"\byesterday\b|昨天": (1, 1),
    r"\bthis week\b|本周|这周": (6, 0),
    r"\blast week\b(?! of| before)|上周": (13, 1),
    r"\blast month\b(?! of| before)|上个月": (61, 1),
}


@dataclass(frozen=True)
class Period:
    start: float
    end: float


def periods(query: str, years: range, now: float) -> list[Period]:
    """Return the periods that `query` names. A date without a year stands for one in each of `years`."""
    rest = query.lower()
    found: list[Period] = []
    for pattern in _date_patterns():
        for match in re.finditer(pattern, rest):
            found += _periods_of(match.groupdict(), years)
        rest = re.sub(pattern, " ", rest)
    if not found:
        midnight = now - now % DAY
        for pattern, (first, last) in _DAYS_AGO.items():
            if re.search(pattern, rest):
                found.append(Period(start=midnight - first * DAY, end=midnight - (last - 1) * DAY))
    return list(dict.fromkeys(found))


def without_dates(query: str) -> str:
    """Return `query` in lower case, with a space in place of each date."""
    rest = query.lower()
    for pattern in (*_date_patterns(), *_DAYS_AGO):
        rest = re.sub(pattern, " ", rest)
    return rest


@cache
def _date_patterns() -> tuple[str, ...]:
    """Return the forms of a date, the most exact first: what one takes, the next does not see."""
    month = month_pattern()
    return (
        rf"(?<![0-9]){_YEAR}[-/](?P<month>[01]?[0-9])(?:[-/](?P<day>[0-3]?[0-9]))?(?![0-9])",
        rf"(?:{_YEAR} ?年 ?)?(?P<month>[01]?[0-9]) ?月(?: ?(?P<day>[0-3]?[0-9]) ?[日号])?",
        rf"\b{_DAY} (?:of )?{month}(?:,? ?{_YEAR})?",
        rf"\b{month} {_DAY}(?:,? ?{_YEAR})?",
        rf"\b{month},? (?:of )?{_YEAR}",
        # Alone, "may" and "march" are verbs, and 2048 is a size.
        rf"\b(?:in|of|during|last|early|late|mid)[ -]{month}",
        rf"\b(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}",
        rf"{_YEAR} ?年",
    )


def _periods_of(parts: dict[str, str | None], years: range) -> Iterator[Period]:
    """Yield the day, month or year that a date's parts name, once for each year that it may be in."""
    month, day = parts.get("month"), parts.get("day")
    month_number = 1
    if month:
        month_number = month_numbers().get(month) or int(month)
    if named_year := parts.get("year"):
        years = range(int(named_year), int(named_year) + 1)
    for year in years:
        try:
            start = datetime(year, month_number, int(day or 1), tzinfo=UTC)
        except ValueError:
            continue
        if day:
            end = start + timedelta(days=1)
        elif month:
            end = (start + timedelta(days=31)).replace(day=1)
        else:
            end = start.replace(year=year + 1)
        yield Period(start=start.timestamp(), end=end.timestamp())
