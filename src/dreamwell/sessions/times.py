"""Time stamps as transcripts spell them. One that names no zone is taken as UTC."""

import re
from datetime import UTC, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPELLED = (
    r"(?i)(?:[a-z]{3,9},? (?=\d\d? [a-z]|[a-z]))?"
    r"(\d{1,4}|[a-z]{3,9})[-/. 年]{1,2}(\d\d?|[a-z]{3,9})[-/., 月]{1,2}(\d{4}|\d\d?)日?"
    r"(?:[ T_,]{1,3}(?:\(\w{3}\) )?(\d\d?)[:：](\d\d)(?:[:：](\d\d(?:[.,]\d{1,9})?))?)?"
    r" ?([ap]m)? ?(?:UTC|GMT|Z)? ?([+-]\d\d(?::?\d\d)?)?"
)
_LAST = 32_503_680_000


def parse_time(value: object) -> float:
    """Seconds since 1970. Raises `ValueError` for what is no time, or could mean two."""
    if isinstance(value, str):
        value = value[:80].strip()
        if len(value) > 8 and value.replace(".", "", 1).isdigit():
            return parse_time(float(value))
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            moment = _loosely(value)
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e20:
        seconds = float(value)
        while seconds > 1e11:  # Milliseconds, or finer.
            seconds /= 1000
    else:
        raise ValueError("no time")
    if not 0 <= seconds < _LAST:
        raise ValueError("no time in this age")
    return seconds


def _loosely(text: str) -> datetime:
    match = re.fullmatch(_SPELLED, text)
    if not match:
        raise ValueError("no time")
    first, middle, last, hour, minute, second, half, zone = match.groups("")
    hours = int(hour or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    clock = f"{hours:02}:{minute or '00'}:{second or '00'}"
    return datetime.fromisoformat(f"{_date(first, middle, last)}T{clock}{zone}")


def _date(first: str, middle: str, last: str) -> str:
    if len(first) == 4 and first.isdigit():
        year, month, day = first, middle, last
    elif first.isalpha() or (middle.isdigit() and int(middle) > 12):
        month, day, year = first, middle, last
    elif middle.isalpha() or int(first) > 12 or int(first) == int(middle):
        day, month, year = first, middle, last
    else:
        raise ValueError("either number could be the month")
    number = _MONTHS.index(month[:3].lower()) + 1 if month.isalpha() else int(month)
    return f"{year}-{number:02}-{day:0>2}"
