"""Pages of a list, and the times by which lists are filtered."""

import base64
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from sqlalchemy import ColumnElement

from dreamwell.errors import BadInput

Item = TypeVar("Item")
_Row = TypeVar("_Row")
Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Name = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z")]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Page(Generic[Item]):
    data: list[Item]
    next_page: str | None


def page_of(
    rows: Sequence[_Row], limit: int, show: Callable[[_Row], Item], place: Callable[[_Row], object]
) -> Page[Item]:
    """`rows` holds one more than `limit` if the list goes on. `place` says where it goes on from."""
    cursor = None
    if len(rows) > limit:
        cursor = base64.urlsafe_b64encode(msgspec.json.encode(place(rows[limit - 1]))).decode().rstrip("=")
    return Page([show(row) for row in rows[:limit]], cursor)


def place_of(cursor: str | None, shape: Any) -> Any:
    if not cursor:
        return None
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=shape)
    except ValueError as error:
        raise BadInput("page: it is not a `next_page` of this list") from error


def moment(seconds: float) -> datetime:
    """Rounded down exactly, so that a time that was shown finds its own row in a filter."""
    top, bottom = seconds.as_integer_ratio()
    return _EPOCH + _TICK * (top * 1_000_000 // bottom)


def moment_or_none(seconds: float | None) -> datetime | None:
    return None if seconds is None else moment(seconds)


def between(
    column: ColumnElement[float], first: datetime | None, last: datetime | None, *, inclusive: bool = True
) -> list[ColumnElement[bool]]:
    return [
        *([column >= _seconds(first, not inclusive)] if first else []),
        *([column < _seconds(last, inclusive)] if last else []),
    ]


def _seconds(time: datetime, ticks: int) -> float:
    """The least number that is shown as this many microseconds after `time`."""
    exact = Fraction((time - _EPOCH) // _TICK + ticks, 1_000_000)
    return float(exact) if float(exact) >= exact else math.nextafter(float(exact), math.inf)
