"""The geometry of the two charts: where a change's evidence lies in time, and the backtest."""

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
    sessions: int
    total: int
    first: float | None
    last: float | None


def timeline(sessions: Sequence[Session], cited: Collection[str]) -> Timeline | None:
    places = [place for place, session in enumerate(sessions) if session.id in cited]
    if not places or len(sessions) < 2:
        return None
    ticks = min(_TICKS, len(sessions))
    struck = {place * ticks // len(sessions) for place in places}
    return Timeline(
        [tick in struck for tick in range(ticks)],
        len(places),
        len(sessions),
        sessions[0].started,
        sessions[-1].started,
    )


@dataclass(frozen=True)
class Chart:
    lines: dict[str, str]
    """By the name of each count, the SVG path of its running total."""
    scale: list[int]
    """From the top down, evenly spaced."""


def backtest_chart(result: Backtest) -> Chart:
    highest = max(result.total.repeats, result.total.false_warnings, 1)
    step = next(
        size * 10**power for power in range(12) for size in (1, 2, 5) if 5 * size * 10**power >= highest
    )
    top, count = -(-highest // step) * step, len(result.series)
    lines = {}
    for name in ("repeats", "explained", "forewarned", "false_warnings"):
        totals = list(accumulate(getattr(point.counts, name) for point in result.series))
        places = sorted({*range(0, count, count // _POINTS + 1), count - 1})
        steps = (
            f"H{WIDTH * (at + 0.5) / count:.1f}V{HEIGHT - HEIGHT * totals[at] / top:.1f}" for at in places
        )
        lines[name] = f"M0 {HEIGHT}{''.join(steps)}H{WIDTH}"
    return Chart(lines, list(range(top, -1, -step)))
