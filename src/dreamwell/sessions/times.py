"""Times and dates as people and programs spell them. One that names no zone is taken as UTC.

`dateutil` reads whatever is not ISO 8601 or a number, and is imported only then.
"""

import re
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

_LONGEST = 80
_YEAR_3000 = 32_503_680_000
_PLAIN_MARKS = str.maketrans({"年": "/", "月": "/", "日": " ", "：": ":", "_": " ", "(": " ", ")": " "})
# dateutil reads `GMT+8` as POSIX does, as eight hours behind. Programs that write it mean ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-])", re.IGNORECASE)


def parse_time(value: object) -> float:
    """Return seconds since 1970. Raises `ValueError` for what is no time, or could mean two."""
    return parse_time_and_offset(value)[0]


def parse_time_and_offset(value: object) -> tuple[float, int]:
    """Return what `parse_time` does, and the minutes by which the time's zone is ahead of UTC, or 0."""
    utc_offset = 0
    if isinstance(value, str):
        seconds, utc_offset = _text_time(value[:_LONGEST].strip())
    elif isinstance(value, int | float) and not isinstance(value, bool):
        seconds = _number_seconds(value)
    else:
        raise ValueError("no time")
    if not 0 <= seconds < _YEAR_3000:
        raise ValueError("no time in this age")
    return seconds, utc_offset


def local_time(seconds: float, utc_offset: int) -> datetime:
    """Return a time as it stood on a clock that is so many minutes ahead of UTC."""
    return datetime.fromtimestamp(seconds, timezone(timedelta(minutes=utc_offset)))


def local_day(seconds: float | None, utc_offset: int) -> str | None:
    """Return the day of `local_time`, as in `2026-01-31`, or None if there is no time."""
    return None if seconds is None else local_time(seconds, utc_offset).date().isoformat()


def _number_seconds(number: float) -> float:
    if not 0 <= number < 1e20:
        raise ValueError("no time")
    seconds = float(number)
    while seconds > 1e11:  # Milliseconds, or finer.
        seconds /= 1000
    return seconds


def _text_time(text: str) -> tuple[float, int]:
    if len(text) > len("20260131") and text.replace(".", "", 1).isdigit():
        return _number_seconds(float(text)), 0
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_date(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return moment.timestamp(), int((moment.utcoffset() or timedelta()) / timedelta(minutes=1))


def _parse_date(text: str) -> datetime:
    """Read a date, with or without a time. Raises `ValueError` unless it can mean only one day."""
    from dateutil.parser import parse

    text = _ZONE_BEFORE_OFFSET.sub("", text.translate(_PLAIN_MARKS))
    # Nobody writes the day between a leading year and the month.
    day_may_be_first = not text[:4].isdigit()
    try:
        # Two readings that differ in all that dateutil would assume: the order, and any missing part.
        moment = parse(text, default=datetime(2000, 1, 1), tzinfos=_offset)
        other = parse(text, default=datetime(2004, 3, 20), tzinfos=_offset, dayfirst=day_may_be_first)
    except ArithmeticError as error:
        raise ValueError("no time") from error
    if moment != other or str(moment.year) not in text:
        raise ValueError("it could mean more than one day")
    if moment.utcoffset() and ":" not in text:
        raise ValueError("in `09-05-30`, the minutes could be a zone")
    return moment


def _offset(zone: str | None, seconds: int | None) -> int:
    """Return a zone's offset for dateutil. Other names than UTC are refused: `CST` is in two countries."""
    if zone not in (None, "UTC", "GMT"):
        raise ValueError("a zone that could be several")
    return seconds or 0


@cache
def month_numbers() -> dict[str, int]:
    """Return the number of each English name of a month, whole or shortened, in lower case."""
    from dateutil.parser import parserinfo

    numbers = {}
    for number, names in enumerate(parserinfo.MONTHS, 1):
        for name in names:
            numbers[name.lower()] = number
    return numbers


def month_pattern() -> str:
    """Return a regular expression for the name of a month in lower case, as the group `month`."""
    return rf"(?P<month>{'|'.join(month_numbers())})\b\.?"
