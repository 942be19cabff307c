"""A year, a month or some days of the calendar."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

YEAR, MONTH, DAY = len("2026"), len("2026-01"), len("2026-01-31")
"""How exact a date is, as the length of its written form."""
ANY_YEAR = 4
"""Stands for the year of a date that has none. It is a leap year."""


@dataclass(frozen=True)
class Period:
    """Some days, and how exactly a date among them may be given: "last month" names no day."""

    first: date
    last: date
    finest: int = DAY

    def __str__(self) -> str:
        return " to ".join(dict.fromkeys(day.isoformat()[: self.finest] for day in (self.first, self.last)))

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(days=step) for step in range((self.last - self.first).days + 1)]

    def allows(self, named: "Period") -> bool:
        """Whether `named` is one of its dates, or a month or year that holds one."""
        if named.finest > self.finest:
            return False
        if named.first.year != ANY_YEAR:
            return named.first <= self.last and self.first <= named.last
        years = range(self.first.year, self.last.year + 1)
        day = named.first.day if named.finest == DAY else 0
        dated = [period for year in years for period in on_calendar(year, named.first.month, day)]
        return any(period.first <= self.last and self.first <= period.last for period in dated)


def period_of(written: str) -> Period | None:
    """Return the period of a year, month or day written as in `2026-01`, or None if there is no such date."""
    if not re.fullmatch(r"[12][0-9]{3}(?:-(?!00)[0-9]{2}){0,2}", written):
        return None
    return next(on_calendar(*map(int, written.split("-"))), None)


def on_calendar(year: int, month: int = 0, day: int = 0) -> Iterator[Period]:
    """Yield a year, a month or a day, if the calendar has it."""
    with suppress(ValueError):
        if day:
            yield Period(date(year, month, day), date(year, month, day))
        elif month:
            yield Period(date(year, month, 1), date(year, month, monthrange(year, month)[1]), MONTH)
        else:
            yield Period(date(year, 1, 1), date(year, 12, 31), YEAR)
