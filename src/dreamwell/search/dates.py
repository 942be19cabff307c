"""The days, months and years that a query names, in English or Chinese. All are taken as UTC."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

DAY = 86_400.0

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')}|{'|'.join(_NUMBERS)}|sept)\b\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19[7-9]|20[0-9])[0-9])(?![0-9])"
# Most exact first: what one pattern takes, the next does not see.
_PATTERNS = (
    rf"(?<![0-9]){_YEAR}[-/](?P<month>[01]?[0-9])(?:[-/](?P<day>[0-3]?[0-9]))?(?![0-9])",
    rf"(?:{_YEAR} ?年 ?)?(?P<month>[01]?[0-9]) ?月(?: ?(?P<day>[0-3]?[0-9]) ?[日号])?",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    # Alone, "may" and "march" are verbs, and 2048 is a size.
    rf"\b(?:in|of|during|last|early|late|mid)[ -]{_MONTH}",
    rf"\b(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}",
    rf"{_YEAR} ?年",
)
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
    """What `query` names. A date without a year stands for that date in each of `years`."""
    rest = query.lower()
    found: list[Period] = []
    for pattern in _PATTERNS:
        for match in re.finditer(pattern, rest):
            found += _named(match.groupdict(), years)
        rest = re.sub(pattern, " ", rest)
    if not found:
        midnight = now - now % DAY
        for pattern, (first, last) in _DAYS_AGO.items():
            if re.search(pattern, rest):
                found.append(Period(midnight - first * DAY, midnight - (last - 1) * DAY))
    return list(dict.fromkeys(found))


def without_dates(query: str) -> str:
    rest = query.lower()
    for pattern in (*_PATTERNS, *_DAYS_AGO):
        rest = re.sub(pattern, " ", rest)
    return rest


def _named(parts: dict[str, str | None], years: range) -> Iterator[Period]:
    name, day, named_year = parts.get("month"), parts.get("day"), parts.get("year")
    month = (_NUMBERS.get(name[:3]) or int(name)) if name else 1
    for year in [int(named_year)] if named_year else years:
        try:
            start = datetime(year, month, int(day or 1), tzinfo=UTC)
        except ValueError:
            continue
        end = start + timedelta(1) if day else (start + timedelta(31 if name else 366)).replace(day=1)
        yield Period(start.timestamp(), end.timestamp())
