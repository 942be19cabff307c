"""Time stamps as transcripts spell them. One that names no zone is taken as UTC."""

import re
from datetime import UTC, datetime

_YEAR_FIRST = re.compile(
    r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T_,]{0,3}(?:\(\w{3}\) )?(\d\d?)[:：](\d\d)(?:[:：](\d\d(?:[.,]\d{1,9})?))?)?"
    r" ?([AaPp][Mm])? ?(?:UTC|GMT|[Zz])? ?([+-]\d\d(?::?\d\d)?)?"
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
    match = _YEAR_FIRST.fullmatch(text)
    if not match:
        from email.utils import parsedate_to_datetime

        if re.search("(?i)[ap]m", text):
            raise ValueError("the parser of mail dates would drop the half of the day")
        return parsedate_to_datetime(text)
    year, month, day, hour, minute, second, half, zone = match.groups("")
    hours = int(hour or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    clock = f"{hours:02}:{minute or '00'}:{second or '00'}"
    return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{clock}{zone}")
