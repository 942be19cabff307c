"""The days that a phrase can mean, given the day on which it was said.

People use "next Friday" and "last summer" in more ways than one, so a phrase has several readings.
`dateparser` reads what counts from the day of saying. It is imported only then.
"""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from dreamwell.dream.prose.date_phrases import DatePhrase

YEAR, MONTH, DAY = len("2026"), len("2026-01"), len("2026-01-31")
"""How exact a date is, as the length of its written form."""
_ANY_YEAR = 4
"""Stands for the year of a date that has none. It is a leap year."""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = {"mon": 0, "tue": 1, "wed": 2, "thu": 3, "fri": 4, "sat": 5, "sun": 6}
_WEEKDAYS |= {"一": 0, "二": 1, "三": 2, "四": 3, "五": 4, "六": 5, "日": 6, "天": 6}
_ZH_DIGITS = str.maketrans("〇零一二两三四五六七八九", "001223456789")
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASON_STARTS |= {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_STEPS = {"last": -1, "this past": -1, "next": 1, "this coming": 1, "上": -1, "下": 1, "上上": -2, "下下": 2}
_VAGUE = re.compile(r"couple|few|several|some|几")
_RESPELLED = {
    "the day before yesterday": "2 days ago",
    "day before yesterday": "2 days ago",
    "the day after tomorrow": "in 2 days",
    "day after tomorrow": "in 2 days",
    "前年": "2年前",
    "后年": "2年后",
}
"""What `dateparser` does not read, in words that it does."""


@dataclass(frozen=True)
class Period:
    """Some days, and how exactly a date among them may be given: "last month" names no day."""

    first: date
    last: date
    finest: int = DAY

    def __str__(self) -> str:
        return " to ".join(dict.fromkeys(day.isoformat()[: self.finest] for day in (self.first, self.last)))

    def allows(self, named: "Period") -> bool:
        """Whether `named` is one of its dates, or a month or year that holds one."""
        if named.finest > self.finest:
            return False
        if named.first.year != _ANY_YEAR:
            return named.first <= self.last and self.first <= named.last
        years = range(self.first.year, self.last.year + 1)
        day = named.first.day if named.finest == DAY else 0
        dated = [period for year in years for period in _calendar(year, named.first.month, day)]
        return any(period.first <= self.last and self.first <= period.last for period in dated)


def period_of(written: str) -> Period | None:
    """Return the period of a year, month or day written as in `2026-01`, or None if there is no such date."""
    if not re.fullmatch(r"[12][0-9]{3}(?:-(?!00)[0-9]{2}){0,2}", written):
        return None
    return next(_calendar(*map(int, written.split("-"))), None)


def named_by(phrase: DatePhrase) -> list[Period]:
    """Return what a phrase names by itself: nothing unless it has a month or a year."""
    return list(_on_the_calendar(phrase, None, ()))


def readings(phrases: Sequence[DatePhrase], said: date | None) -> list[tuple[DatePhrase, Period]]:
    """Return each period that a text's phrases can mean. Without `said`, only the calendar's dates count.

    A phrase can lean on another: "next year, in March", "on Friday, for two weeks".
    """
    found: list[tuple[DatePhrase, Period]] = []
    for phrase in sorted(phrases, key=_leaning):
        others = [period for other, period in found if _leaning(other) < _leaning(phrase)]
        if phrase.form in ("calendar", "numbers"):
            periods = list(_on_the_calendar(phrase, said, others))
        else:
            periods = list(_counted_from(said, phrase, others)) if said else []
        found += [(phrase, period) for period in dict.fromkeys(periods)]
    return found


def _leaning(phrase: DatePhrase) -> int:
    """Return a rank, by which each phrase comes after those that it may lean on."""
    if phrase.form == "distance":
        return 0 if phrase.is_relative else 3
    if phrase.form in ("near", "weekday") or "year" in phrase.parts:
        return 0
    return 2 if phrase.parts.keys() == {"day"} else 1


def _on_the_calendar(phrase: DatePhrase, said: date | None, others: Sequence[Period]) -> Iterator[Period]:
    parts = phrase.parts
    if phrase.form == "numbers":
        one, other = int(parts["one"]), int(parts["other"])
        dates = [(one, other), (other, one)] if one and other else []
    elif parts.keys() == {"day"}:
        yield from _days_of_month(_number(parts["day"]), said, others)
        return
    else:
        month = parts.get("month", "0")
        number = _MONTHS.index(month[:3]) + 1 if month[:3] in _MONTHS else _number(month)
        days = [_number(parts[name]) for name in ("day", "other_day") if name in parts] or [0]
        dates = [(number, day) for day in days] if number or "month" not in parts else []
    for month_number, day in dates:
        if "year" in parts or said is None:
            yield from _calendar(_number(parts.get("year", str(_ANY_YEAR))), month_number, day)
            continue
        years = range(said.year - 1, said.year + 2)
        each_year = [period for year in years for period in _calendar(year, month_number, day)]
        yield from _nearest(each_year, said, parts.get("which", ""))
        for year in _years_among(others):
            yield from _calendar(year, month_number, day)


def _days_of_month(day: int, said: date | None, others: Sequence[Period]) -> Iterator[Period]:
    """Yield what "the 20th" can mean: that day of last, this or next month, or of one that is named."""
    if said is None or not day:
        return
    start = said.replace(day=1)
    months = [start - timedelta(days=1), start, start + timedelta(days=31)]
    for month in [*months, *(other.first for other in others if other.finest != YEAR)]:
        yield from _calendar(month.year, month.month, day)


def _counted_from(said: date, phrase: DatePhrase, others: Sequence[Period]) -> Iterator[Period]:
    which = phrase.parts.get("which", "")
    if phrase.form == "weekday":
        yield from _weekdays(phrase.parts["weekday"], which, said)
    elif phrase.form == "season":
        yield from _seasons(phrase.parts["season"], which, said, others)
    elif phrase.form == "near":
        yield from _near(phrase.text.lower(), which, said)
    else:
        starts = [said, *(other.first for other in others if other.first == other.last)]
        for start in dict.fromkeys(starts):
            yield from _distances(phrase.parts, start)


def _near(words: str, which: str, said: date) -> Iterator[Period]:
    """Yield the day, week, month or year of a phrase such as "tomorrow" or "last month"."""
    if which:
        unit = _unit(words)
        steps = _STEPS.get(which, 0)
        words = f"in {steps} {unit}s" if steps > 0 else f"{-steps} {unit}s ago"
    else:
        unit = "year" if "年" in words else "day"
        words = _RESPELLED.get(words) or re.sub("[晚早]", "天", words).replace("tonight", "today")
    day = _read(words, said)
    if day is None:
        return
    if unit == "week":
        # To some people a week begins on Sunday.
        monday = day - timedelta(days=day.weekday())
        yield Period(monday - timedelta(days=1), monday + timedelta(days=6))
    elif unit == "day":
        yield Period(day, day)
    else:
        yield from _calendar(day.year, day.month if unit == "month" else 0)


def _distances(parts: dict[str, str], start: date) -> Iterator[Period]:
    """Yield where "three weeks" leads from a day, back or on, unless the phrase says which."""
    count, unit = parts["count"], _unit(parts["unit"])
    counts = [count if count.isascii() else str(_number(count))]
    finest = DAY
    if _VAGUE.search(count):
        counts = ["2", "3" if "couple" in count else "6"]
        finest = {"month": MONTH, "year": YEAR}.get(unit, DAY)
    elif count.startswith(("half", "半")):
        counts, unit = (["6"], "month") if unit == "year" else (["2"], "week")
    way = parts.get("way", "")
    frames = []
    if way in ("", "ago", "前"):
        frames.append("{} {}s ago")
    if way not in ("ago", "前"):
        frames.append("in {} {}s")
    for frame in frames:
        days = [day for number in counts if (day := _read(frame.format(number, unit), start))]
        if not days:
            continue
        # Nobody counts weeks to the day, and a stay of five days may end on the fifth.
        slack = timedelta(days=3 if unit == "week" else int(unit == "day" and not way))
        yield Period(min(days) - slack, max(days) + slack, finest)


def _weekdays(name: str, which: str, said: date) -> Iterator[Period]:
    is_weekend = name in ("weekend", "末")
    number = _WEEKDAYS["sat" if is_weekend else name[:3]]
    in_this_week = said + timedelta(days=number - said.weekday())
    by_week = {}
    for weeks in range(-2, 3):
        day = in_this_week + timedelta(weeks=weeks)
        by_week[weeks] = Period(day, day + timedelta(days=is_weekend))
    yield by_week[_STEPS.get(which, 0)]
    if which.isascii():
        yield from _nearest(list(by_week.values()), said, which)


def _seasons(name: str, which: str, said: date, others: Sequence[Period]) -> Iterator[Period]:
    """Yield the months of a season, in the northern hemisphere."""

    def season_of(year: int) -> Period:
        first = date(year, _SEASON_STARTS[name], 1)
        return Period(first, first + timedelta(days=88), MONTH)

    yield from map(season_of, _years_among(others))
    yield from _nearest([season_of(year) for year in range(said.year - 2, said.year + 2)], said, which)
    yield season_of(said.year + _STEPS.get(which, 0))


def _nearest(periods: Sequence[Period], said: date, which: str) -> list[Period]:
    """Return those of a recurring period's turns that "last", "next" or no such word can mean."""
    before = [period for period in periods if period.last < said][-1:]
    after = [period for period in periods if period.first > said][:1]
    steps = _STEPS.get(which, 0)
    if steps:
        return before if steps < 0 else after
    return [period for period in periods if period.first <= said <= period.last] + before + after


def _years_among(periods: Sequence[Period]) -> list[int]:
    return [period.first.year for period in periods if period.finest == YEAR]


def _calendar(year: int, month: int = 0, day: int = 0) -> Iterator[Period]:
    """Yield a year, a month or a day, if the calendar has it."""
    with suppress(ValueError):
        if day:
            yield Period(date(year, month, day), date(year, month, day))
        elif month:
            yield Period(date(year, month, 1), date(year, month, monthrange(year, month)[1]), MONTH)
        else:
            yield Period(date(year, 1, 1), date(year, 12, 31), YEAR)


def _unit(words: str) -> str:
    names = {"week": "week|周|星期|礼拜", "month": "month|月", "year": "year|年", "decade": "decade"}
    return next((unit for unit, spellings in names.items() if re.search(spellings, words)), "day")


def _number(text: str) -> int:
    """Return a number that is written in digits or in Chinese, or 0 if it is none."""
    tens, ten, ones = text.translate(_ZH_DIGITS).partition("十")
    try:
        return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)
    except ValueError:
        return 0


@lru_cache(maxsize=1024)
def _read(words: str, said: date) -> date | None:
    """Return the day that words such as "yesterday" or "twelve weeks ago" lead to."""
    from dateparser import parse

    base = datetime(said.year, said.month, said.day, 12)
    moment = parse(words, languages=["en", "zh"], settings={"RELATIVE_BASE": base, "TIMEZONE": "UTC"})
    # Arithmetic near the calendar's ends would overflow.
    return moment.date() if moment and 1000 < moment.year < 3000 else None
