"""The geometry of the two charts: where a change's evidence lies in time, and the backtest."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from dreamwell.dream.backtest import Backtest
from dreamwell.sessions.events import Session

_TICKS = 80
_POINTS = 300
WIDTH, HEIGHT = 1000, 300


@dataclass(frozen=True)
class Timeline:
    """A tick for each session, oldest first, or for each few where there are many."""

    struck: list[bool]
    """For each tick, whether the change cites a session there."""
    sessions: int
    """How many it cites, of `total`."""
    total: int
    first: float | None
    last: float | None


def timeline(sessions: Sequence[Session], cited: Collection[str]) -> Timeline | None:
    """Return where the cited sessions lie among all, or None if there is nothing to show."""
    places = [place for place, session in enumerate(sessions) if session.id in cited]
    if not places or len(sessions) < 2:
        return None
    ticks = min(_TICKS, len(sessions))
    struck = {place * ticks // len(sessions) for place in places}
    return Timeline(
        struck=[tick in struck for tick in range(ticks)],
        sessions=len(places),
        total=len(sessions),
        first=sessions[0].started,
        last=sessions[-1].started,
    )


@dataclass(frozen=True)
class Chart:
    lines: dict[str, str]
    """By the name of each count, the SVG path of its running total."""
    scale: list[int]
    """From the top down, evenly spaced."""


def backtest_chart(result: Backtest) -> Chart:
    """Return the lines and the scale of a backtest's running totals."""
    highest = max(result.total.repeats, result.total.false_warnings, 1)
    step = _scale_step(highest)
    top = math.ceil(highest / step) * step
    lines = {}
    for name in ("repeats", "explained", "forewarned", "false_warnings"):
        totals = list(accumulate(getattr(point.counts, name) for point in result.series))
        lines[name] = _stepped_path(totals, top)
    return Chart(lines, scale=list(range(top, -1, -step)))


def _scale_step(highest: int) -> int:
    """Return the least of 1, 2, 5, 10, 20 and so on that reaches `highest` in five steps."""
    power = 1
    while True:
        for step in (power, 2 * power, 5 * power):
            if 5 * step >= highest:
                return step
        power *= 10


def _stepped_path(totals: list[int], top: int) -> str:
    """Return an SVG path through the totals, or through some of them where there are many."""
    count = len(totals)
    places = sorted({*range(0, count, count // _POINTS + 1), count - 1})
    path = f"M0 {HEIGHT}"
    for place in places:
        x = WIDTH * (place + 0.5) / count
        y = HEIGHT - HEIGHT * totals[place] / top
        path += f"H{x:.1f}V{y:.1f}"
    return f"{path}H{WIDTH}"
