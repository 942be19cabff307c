"""The days that a phrase can mean, given the day on which it was said.

People use "next Friday" and "last summer" in more ways than one, so a phrase has several readings.
`dateparser` reads what counts from the day of saying. It is imported only then.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

from dreamwell.dream.prose.date_phrases import DatePhrase
from dreamwell.dream.prose.numbers import number_of
from dreamwell.dream.prose.periods import ANY_YEAR, DAY, MONTH, YEAR, Period, on_calendar

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = {"mon": 0, "tue": 1, "wed": 2, "thu": 3, "fri": 4, "sat": 5, "sun": 6}
_WEEKDAYS |= {"一": 0, "二": 1, "三": 2, "四": 3, "五": 4, "六": 5, "日": 6, "天": 6}
_WEEKDAY_NAME = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|(?:s|nes|rs|ur)?days?)?\b|(?:周|星期|礼拜)([一二三四五六日天、]+)"
)
_NTH = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}
_THIRDS = dict.fromkeys(("start", "beginning", "early", "初", "上旬"), 0)
_THIRDS |= dict.fromkeys(("middle", "mid", "中", "中旬"), 1)
_THIRDS |= dict.fromkeys(("end", "late", "底", "末", "下旬"), 2)
_HALVES = {"decade": (10, "year"), "year": (12, "month"), "month": (4, "week"), "week": (7, "day")}
"""For a unit, the smaller one in which half of it is counted, and how many of those it has."""
_YEARS_AHEAD = 10
"""A year of two digits lies no further ahead than this."""
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASON_STARTS |= {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_STEPS = {"last": -1, "this past": -1, "next": 1, "this coming": 1, "上": -1, "下": 1, "上上": -2, "下下": 2}
_STEPS |= {"before last": -2, "after next": 2}
_VAGUE = re.compile(r"couple|few|several|some|几")
_RESPELLED = {
    "the day before yesterday": "2 days ago",
    "day before yesterday": "2 days ago",
    "the day after tomorrow": "in 2 days",
    "day after tomorrow": "in 2 days",
    "前年": "2年前",
    "后年": "2年后",
    "大前年": "3年前",
    "大后年": "3年后",
    "tonight": "today",
    "tmr": "tomorrow",
    "tmrw": "tomorrow",
}
"""What `dateparser` does not read, in words that it does."""


def named_by(phrase: DatePhrase) -> list[Period]:
    """Return what a phrase names by itself: nothing unless it has a month or a year."""
    if phrase.parts.keys().isdisjoint(("month", "year", "one")):
        return []
    return list(_on_the_calendar(phrase, None, ()))


def weekdays_in(text: str) -> set[int]:
    """Return the days of the week that a text names, with 0 for Monday."""
    names: list[str] = []
    for english, chinese in _WEEKDAY_NAME.findall(text.lower()):
        names += [english] if english else chinese.replace("、", "")
    return {_WEEKDAYS[name] for name in names}


def readings(phrases: Sequence[DatePhrase], said: date | None) -> list[tuple[DatePhrase, Period]]:
    """Return each period that a text's phrases can mean. Without `said`, only the calendar's dates count.

    A phrase can lean on another: "next year, in March", "on Friday, for two weeks".
    """
    found: list[tuple[DatePhrase, Period]] = []
    for phrase in sorted(phrases, key=_leaning):
        others = [period for other, period in found if _leaning(other) < _leaning(phrase)]
        # "From March next year until May" names its year once.
        for other, _ in found:
            if other.anchor and other.anchor.unit == "year":
                others += _periods(other.anchor, said, ())
        found += [(phrase, period) for period in dict.fromkeys(_periods(phrase, said, others))]
    return found


def _leaning(phrase: DatePhrase) -> int:
    """Return a rank, by which each phrase comes after those that it may lean on."""
    if phrase.anchor or phrase.form in ("near", "weekday") or phrase.parts.keys() & {"year", "short_year"}:
        return 0
    if phrase.form == "distance":
        return 0 if phrase.is_relative else 3
    return 2 if phrase.parts.keys() == {"day"} else 1


def _periods(phrase: DatePhrase, said: date | None, others: Sequence[Period]) -> list[Period]:
    """Return the readings of one phrase. `others` are those of the phrases that it may lean on."""
    if phrase.anchor and phrase.form == "distance":
        periods = list(_away_from(phrase, phrase.anchor, said))
    elif phrase.anchor:
        periods = []
        for whole in _periods(phrase.anchor, said, ()):
            periods += _within(phrase, whole)
    elif phrase.form in ("calendar", "numbers"):
        periods = list(_on_the_calendar(phrase, said, others))
    else:
        periods = list(_counted_from(said, phrase, others)) if said else []
    if said and phrase.is_ahead and phrase.form != "distance":
        periods = [period for period in periods if period.last >= said] or periods
    if "edge" in phrase.parts:
        return [part for period in periods for part in _edge(period, phrase.parts["edge"])]
    return periods


def _within(part: DatePhrase, whole: Period) -> Iterator[Period]:
    """Yield a day, a month or a season in the week, month or year that `whole` lies in."""
    middle = whole.first + (whole.last - whole.first) / 2
    if part.form == "season":
        yield _season(part.parts["season"], middle.year)
    elif "month" in part.parts:
        for month, day in _months_and_days(part):
            yield from on_calendar(middle.year, month, day)
    elif part.form == "calendar":
        yield from on_calendar(middle.year, middle.month, number_of(part.parts["day"]))
    elif "nth" in part.parts:
        days = next(on_calendar(middle.year, middle.month)).days
        weeks = [_weekday(part.parts["weekday"], day) for day in days]
        turns = [turn for turn in dict.fromkeys(weeks) if turn.first.month == middle.month]
        yield turns[_NTH[part.parts["nth"]]]
    else:
        yield _weekday(part.parts["weekday"], middle)


def _away_from(length: DatePhrase, anchor: DatePhrase, said: date | None) -> Iterator[Period]:
    """Yield where a length of time leads from another phrase's day."""
    for start in _periods(anchor, said, ()):
        # "A week from Friday" counts from the one to come.
        is_gone = said is not None and start.last < said and not anchor.is_relative
        if start.first.year == ANY_YEAR or (is_gone and length.parts["way"] == "from"):
            continue
        yield from _distances(length, start.first)


def _edge(whole: Period, edge: str) -> Iterator[Period]:
    """Yield the start, middle or end of a week, month or year. Only its very first or last day is exact."""
    third, length = _THIRDS[edge], (whole.last - whole.first) / 3
    finest = DAY if whole.finest == DAY else MONTH
    first = whole.first + length * third + timedelta(days=2 if third else 0)
    yield Period(first, min(whole.first + length * (third + 1), whole.last), finest)
    if third != 1:
        day = whole.last if third else whole.first
        yield Period(day, day)


def _months_and_days(phrase: DatePhrase) -> list[tuple[int, int]]:
    """Return each month and day that a phrase of the calendar can name, with 0 for what it leaves out."""
    parts = phrase.parts
    if phrase.form == "numbers":
        one, other = int(parts["one"]), int(parts["other"])
        return [(one, other), (other, one)] if one and other else []
    month = parts.get("month", "0")
    number = _MONTHS.index(month[:3]) + 1 if month[:3] in _MONTHS else number_of(month)
    days = [number_of(parts[name]) for name in ("day", "other_day") if name in parts] or [0]
    return [(number, day) for day in days] if number or "month" not in parts else []


def _on_the_calendar(phrase: DatePhrase, said: date | None, others: Sequence[Period]) -> Iterator[Period]:
    parts = phrase.parts
    if parts.keys() == {"day"}:
        yield from _days_of_month(number_of(parts["day"]), said, others)
        return
    if "short_year" in parts:
        if said:
            latest = said.year + _YEARS_AHEAD
            yield from on_calendar(latest - (latest - number_of(parts["short_year"])) % 100)
        return
    for month_number, day in _months_and_days(phrase):
        if "year" in parts or said is None:
            yield from on_calendar(number_of(parts.get("year", str(ANY_YEAR))), month_number, day)
            continue
        years = range(said.year - 1, said.year + 2)
        each_year = [period for year in years for period in on_calendar(year, month_number, day)]
        yield from _nearest(each_year, said, parts.get("which", ""))
        for year in _years_among(others):
            yield from on_calendar(year, month_number, day)


def _days_of_month(day: int, said: date | None, others: Sequence[Period]) -> Iterator[Period]:
    """Yield what "the 20th" can mean: that day of last, this or next month, or of one that is named."""
    if said is None or not day:
        return
    start = said.replace(day=1)
    months = [start - timedelta(days=1), start, start + timedelta(days=31)]
    for month in [*months, *(other.first for other in others if other.finest != YEAR)]:
        yield from on_calendar(month.year, month.month, day)


def _counted_from(said: date, phrase: DatePhrase, others: Sequence[Period]) -> Iterator[Period]:
    which = phrase.parts.get("which", "")
    if phrase.form == "weekday":
        yield from _weekdays(phrase.parts["weekday"], which, said)
    elif phrase.form == "season":
        yield from _seasons(phrase.parts["season"], which, said, others)
    elif phrase.form == "near":
        yield from _near(phrase, said)
    else:
        starts = [said, *(other.first for other in others if other.first == other.last)]
        for start in dict.fromkeys(starts):
            yield from _distances(phrase, start)


def _near(phrase: DatePhrase, said: date) -> Iterator[Period]:
    """Yield the day, week, month or year of a phrase such as "tomorrow" or "last month"."""
    words, unit = phrase.text.lower(), phrase.unit
    if phrase.parts.keys() & {"which", "unit"}:
        steps = _STEPS.get(phrase.parts.get("which", ""), 0)
        words = f"in {steps} {unit}s" if steps > 0 else f"{-steps} {unit}s ago"
    else:
        words = _RESPELLED.get(words) or re.sub("[晚早]", "天", words)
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
        yield from on_calendar(day.year, day.month if unit == "month" else 0)


def _distances(phrase: DatePhrase, start: date) -> Iterator[Period]:
    """Yield where "three weeks" leads from a day, back or on, unless the phrase says which."""
    counts, unit = _counts(phrase)
    is_vague = len(counts) > 1
    finest = {"month": MONTH, "year": YEAR}.get(unit, DAY) if is_vague else DAY
    way = phrase.parts.get("way", "")
    is_back = way in ("ago", "back", "before", "前")
    frames = []
    if is_back or not way:
        frames.append("{} {}s ago")
    if not is_back:
        frames.append("in {} {}s")
    # Nobody counts weeks to the day unless they name one, and a stay of five days may end on the fifth.
    slack = timedelta(days=3 if unit == "week" and not phrase.anchor else int(unit == "day" and not way))
    for frame in frames:
        if days := [day for number in counts if (day := _read(frame.format(number, unit), start))]:
            yield Period(min(days) - slack, max(days) + slack, finest)


def _counts(phrase: DatePhrase) -> tuple[list[int], str]:
    """Return how many of which unit a length of time is. A vague one has its least and its most."""
    count, unit = phrase.parts["count"], phrase.unit
    if _VAGUE.search(count):
        return [2, 3 if "couple" in count else 6], unit
    number: float = 0.5 if count.startswith(("half", "半")) else number_of(count) or 1
    if "half" in phrase.parts:
        number += 0.5
    if phrase.parts["unit"] == "fortnight":
        number *= 2
    if number % 1 and unit in _HALVES:
        size, unit = _HALVES[unit]
        number *= size
    return [int(number)], unit


def _weekday(name: str, day: date) -> Period:
    """Return the day of that name, or the weekend, in the week of `day`."""
    is_weekend = name in ("weekend", "末")
    first = day + timedelta(days=_WEEKDAYS["sat" if is_weekend else name[:3]] - day.weekday())
    return Period(first, first + timedelta(days=is_weekend))


def _weekdays(name: str, which: str, said: date) -> Iterator[Period]:
    by_week = {weeks: _weekday(name, said + timedelta(weeks=weeks)) for weeks in range(-2, 3)}
    yield by_week[_STEPS.get(which, 0)]
    if which.isascii():
        yield from _nearest(list(by_week.values()), said, which)


def _season(name: str, year: int) -> Period:
    """Return the months of a season, in the northern hemisphere."""
    first = date(year, _SEASON_STARTS[name], 1)
    return Period(first, first + timedelta(days=88), MONTH)


def _seasons(name: str, which: str, said: date, others: Sequence[Period]) -> Iterator[Period]:
    for year in _years_among(others):
        yield _season(name, year)
    yield from _nearest([_season(name, year) for year in range(said.year - 3, said.year + 3)], said, which)
    yield _season(name, said.year + _STEPS.get(which, 0))


def _nearest(periods: Sequence[Period], said: date, which: str) -> list[Period]:
    """Return those of a recurring period's turns that "last", "next" or no such word can mean."""
    steps = _STEPS.get(which, 0)
    before = [period for period in reversed(periods) if period.last < said]
    after = [period for period in periods if period.first > said]
    if steps:
        return (before if steps < 0 else after)[abs(steps) - 1 : abs(steps)]
    return [period for period in periods if period.first <= said <= period.last] + before[:1] + after[:1]


def _years_among(periods: Sequence[Period]) -> list[int]:
    return [period.first.year for period in periods if period.finest == YEAR]


@lru_cache(maxsize=1024)
def _read(words: str, said: date) -> date | None:
    """Return the day that words such as "yesterday" or "twelve weeks ago" lead to."""
    from dateparser import parse

    base = datetime(said.year, said.month, said.day, 12)
    moment = parse(words, languages=["en", "zh"], settings={"RELATIVE_BASE": base, "TIMEZONE": "UTC"})
    # Arithmetic near the calendar's ends would overflow.
    return moment.date() if moment and 1000 < moment.year < 3000 else None
