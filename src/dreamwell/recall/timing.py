"""Which facts are shown on a day, and how their dates are put. The hook shares this module."""

import time
from typing import NamedTuple

from dreamwell.notes.periods import has_begun, has_ended


class Day(NamedTuple):
    """The day for which memory is read."""

    date: str
    """As in `2026-01-31`."""
    is_chosen: bool = False
    """Someone asked what held on this day. Today's memory also has what is still to come."""

    def shows(self, since: str, until: str, *, is_retired: bool) -> bool:
        """Return whether a fact with these dates is current. A retired one is, until it is replaced."""
        if self.is_chosen and not has_begun(since, self.date):
            return False
        return not has_ended(until, self.date, was_replaced=is_retired)


def today() -> Day:
    """Return this day, by this machine's time zone."""
    return Day(time.strftime("%Y-%m-%d"))


def period_text(since: str | None, until: str | None) -> str:
    """Return when a fact holds, in words that stay true on any day, or "" if that is not known."""
    if since and since == until:
        return f"on {since}" if len(since) == len("2026-01-31") else f"in {since}"
    if since and until:
        return f"from {since} to {until}"
    if since:
        return f"from {since}"
    return f"until {until}" if until else ""
