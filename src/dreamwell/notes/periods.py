"""When a fact holds. Its dates are a year, a month or a day, written `2026`, `2026-01` or `2026-01-31`.

Dates in that form sort as text. The hook shares this module, so it imports only the standard library.
"""

import re


def date_in(value: str) -> str:
    """Return the date that is the whole of a field's value, or ""."""
    # Most claims have no date, and compiling the pattern would slow the hook.
    if not value:
        return ""
    found = re.fullmatch(
        r"[\s*_`]*([0-9]{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12][0-9]|3[01]))?)?)[\s*_`.。]*", value
    )
    return found[1] if found else ""


def has_begun(since: str, day: str) -> bool:
    """Return whether `day` is in or after the period `since`. With no such date, it always is."""
    return since <= day


def has_ended(until: str, day: str, *, was_replaced: bool = False) -> bool:
    """Return whether a fact that holds `until` a date is over on `day`.

    It holds through the whole of that year, month or day, unless another fact took its place then.
    """
    if was_replaced:
        return until <= day
    return bool(until) and day[: len(until)] > until
