"""Means over runs, and how far they can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import NormalDist, fmean, stdev

_Z = NormalDist().inv_cdf(0.975)
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)
"""Student's t at 97.5%, for the few degrees of freedom at which the series in `_t` is poor."""


@dataclass(frozen=True)
class Interval:
    mean: float
    margin: float | None
    """Half of the 95% interval's width. One value has none."""


def interval(values: Sequence[float]) -> Interval:
    count = len(values)
    return Interval(fmean(values), _t(count - 1) * stdev(values) / count**0.5 if count > 1 else None)


def running_mean(values: Sequence[float]) -> list[float]:
    return [total / count for count, total in enumerate(accumulate(values), 1)]


def _t(freedom: int) -> float:
    if freedom <= len(_T):
        return _T[freedom - 1]
    return _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
