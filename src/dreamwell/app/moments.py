"""The dates that callers give, such as `at`, `since` and `until`. Every door has them read here."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo

from dreamwell.errors import BadInput
from dreamwell.recall.timing import Day
from dreamwell.text import clip

When = date | datetime | str

# A year, a month or a day. Any other form is left to `fromisoformat`.
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{1,2})(?:-([0-9]{1,2}))?)?")


@dataclass(frozen=True)
class Moment:
    """An instant, or a whole day, month or year."""

    start: float
    end: float
    """In seconds since 1970, both inclusive."""
    day: Day
    """Its last day, in the zone that it was given in."""


def read_moment(value: When, name: str, *, zone: tzinfo | None = UTC) -> Moment:
    """Return the moment that the argument `name` stands for. Raises `BadInput` if it is none.

    One that names no zone is taken to be in `zone`, where None means this machine's.
    """
    try:
        first, last = _bounds(value)
        start, end = (bound.replace(tzinfo=bound.tzinfo or zone).timestamp() for bound in (first, last))
    except (ValueError, OverflowError, OSError) as error:
        given = clip(repr(value), 60)
        raise BadInput(
            f"`{name}` must be a date such as 2026-01-31 or 2026-01-31T09:30, not {given}"
        ) from error
    return Moment(start, end, Day(last.date().isoformat(), is_chosen=True))


def _bounds(value: object) -> tuple[datetime, datetime]:
    """Return the first and last instant of a value. Raises `ValueError` if it is no date."""
    if isinstance(value, datetime):
        return value, value
    if isinstance(value, date):
        return datetime.combine(value, time.min), datetime.combine(value, time.max)
    if not isinstance(value, str):
        raise ValueError("no date")
    text = value.strip()
    if period := _PERIOD.fullmatch(text):
        year, month, day = period.groups()
        first = date(int(year), int(month or 1), int(day or 1))
        last_month = int(month or 12)
        last = date(int(year), last_month, int(day or monthrange(int(year), last_month)[1]))
        return _bounds(first)[0], _bounds(last)[1]
    has_time = len(text) > len("2026-01-31")
    return _bounds(datetime.fromisoformat(text.upper()) if has_time else date.fromisoformat(text))
