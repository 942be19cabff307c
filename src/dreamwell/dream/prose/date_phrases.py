"""Where a text names a time, in English or Chinese. `dates` works out which days a phrase means.

Libraries that search prose for dates take "we" for Wednesday and "may" for a month, and are slow to import.
Most claims name no time, so these patterns come first.
"""

import re
from dataclasses import dataclass
from typing import Literal

from dreamwell.dream.prose.numbers import UNDER_A_HUNDRED
from dreamwell.dream.prose.sentences import pattern
from dreamwell.markdown import mask

Form = Literal["calendar", "numbers", "weekday", "season", "near", "distance"]

_SHORT_MONTH = r"jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
_PLAIN_MONTH = r"january|february|july|september|october|november|december"
"""The names that are no verb, and seldom a person's."""
_MONTH_NAME = rf"{_PLAIN_MONTH}|march|april|may|june|august"
_MONTH = rf"(?P<month>{_MONTH_NAME}|{_SHORT_MONTH})\b"
_YEAR = r"(?<![\d.])(?P<year>(?:19|20)\d\d)(?!\d|s\b|\.\d)"
_ORDINAL = r"(?:st|nd|rd|th)"
_DAY = rf"(?P<day>[0-3]?\d){_ORDINAL}?\b(?![:.]\d)"
_OTHER_DAY = rf"(?P<other_day>[0-3]?\d){_ORDINAL}?\b(?![:.]\d)"
_TO = r"(?:\ ?[-–]\ ?|\ (?:to|and)\ )"
_WHICH = r"(?<!\bthe\ )\b(?P<which>last|next|this\ past|this\ coming|this)"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SEASON = r"(?P<season>spring|summer|autumn|fall|winter)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|half\ an?|(?:a\ )?(?:couple(?:\ of)?|few)|several|some|an?|{UNDER_A_HUNDRED})"
_LENGTH = rf"""(?<!\d\.)\b{_COUNT}(?P<half>\ and\ a\ half|\.5)?[\ -]
    (?P<unit>day|night|week|fortnight|month|year|decade)s?\b(?P<half_>\ and\ a\ half)?"""
_ZH_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
_ZH_SHORT_YEAR = r"""(?<![\d.了有过满近快约十])(?!两三|三四|四五|五六|六七|七八)
    (?P<short_year>\d\d|[〇零一二五六七八九][〇零一二三四五六七八九])年"""
_ZH_YEAR = r"(?P<year>(?:19|20)\d\d|[一二][九〇零][〇零一二三四五六七八九]{2})\ ?年"
_ZH_WEEK = r"(?:周|星期|礼拜)"
_ZH_WHICH = r"(?<![早晚马加以])(?P<which>上上|下下|上|下|这|本)个?"
_ZH_LENGTH = rf"""(?P<count>{_ZH_NUMBER}|[半几俩仨])\ ?(?P<half>个半)?
    (?P<unit>天|个?{_ZH_WEEK}|个多?月|(?<=[半俩仨])月|年)(?:多|(?P<half_>半))?"""
_UNITS = {"week": "week|fortnight|周|星期|礼拜", "month": "month|月", "year": "year|年", "decade": "decade"}


@dataclass(frozen=True)
class _Shape:
    form: Form
    pattern: re.Pattern[str]
    is_certain: bool
    is_relative: bool


@dataclass(frozen=True)
class DatePhrase:
    text: str
    start: int
    form: Form
    parts: dict[str, str]
    """Its pattern's groups, in lower case."""
    is_certain: bool
    """It can hardly be anything but a time. "April" may be a person, and "2019" a number."""
    is_relative: bool
    """What it means depends on the day on which it is read."""
    anchor: "DatePhrase | None" = None
    """In a compound, the time that it lies in or counts from."""
    is_ahead: bool = False
    """Its clause is in the future tense."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def unit(self) -> str:
        """What it names or counts: a day, week, month, season, year or decade."""
        if self.form in ("weekday", "numbers") or "day" in self.parts:
            return "day"
        if self.form == "calendar":
            return "month" if "month" in self.parts else "year"
        if self.form == "season":
            return "season"
        words = self.parts.get("unit", self.text.lower())
        return next((unit for unit, spellings in _UNITS.items() if re.search(spellings, words)), "day")


def _certain(form: Form, text: str, *, is_relative: bool = False) -> _Shape:
    return _Shape(form, pattern(text), is_certain=True, is_relative=is_relative)


def _possible(form: Form, text: str) -> _Shape:
    return _Shape(form, pattern(text), is_certain=False, is_relative=False)


# The most exact first: what one takes, the next does not see.
_SHAPES = (
    _certain("calendar", rf"{_YEAR}[-/](?P<month>1[0-2]|0?[1-9])(?:[-/](?P<day>[0-3]?\d))?(?!\d)"),
    _certain("numbers", r"(?<![\d./])(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>(?:19|20)\d\d)(?!\d)"),
    _certain("calendar", rf"(?<![\d:.])\b(?:{_OTHER_DAY}{_TO})?{_DAY}\ (?:of\ )?{_MONTH}(?:,?\ {_YEAR})?"),
    _certain("calendar", rf"\b{_MONTH}\.?\ (?:the\ )?{_DAY}(?:{_TO}{_OTHER_DAY})?(?:,?\ {_YEAR})?"),
    _certain("calendar", rf"\b{_MONTH}[.,]?\ (?:of\ )?{_YEAR}"),
    _certain("calendar", rf"{_WHICH}\ (?!(?-i:may)\b)(?P<month>{_MONTH_NAME})\b", is_relative=True),
    _certain(
        "calendar",
        rf"\b(?:in|since|until|till|during|early|mid|late|every|(?:end|start)\ of)[\ -]{_MONTH}(?!'s)",
    ),
    _certain("calendar", rf"\b(?P<month>{_PLAIN_MONTH})\b|(?<=[a-z]\ )(?P<month_>(?-i:March))\b"),
    _possible("calendar", rf"\b(?:from|to|by|for|before|after|around|of|and|is|was)\ {_MONTH}(?!'s)"),
    _possible("calendar", rf"^(?P<month>{_MONTH_NAME})\W{{0,3}}$"),
    _certain(
        "calendar",
        rf"(?:{_ZH_YEAR}\ ?)?(?P<month>{_ZH_NUMBER})\ ?月(?:\ ?(?P<day>{_ZH_NUMBER})\ ?[日号])?",
    ),
    _certain("calendar", _ZH_YEAR),
    _certain("calendar", rf"\b(?:in|since|until|during|spring|summer|autumn|fall|winter)\ {_YEAR}"),
    _possible("calendar", _YEAR),
    _possible("calendar", r"(?<=\ )'(?P<short_year>\d\d)\b(?!')"),
    # Before these words, or at the end of a clause, "19年" is a length of time.
    _possible("calendar", rf"{_ZH_SHORT_YEAR}(?=[\w\0])(?![前后了多半来以之左内间]|的?(?:时间|经验|历史))"),
    _possible("calendar", rf"(?<=[是于在从]){_ZH_SHORT_YEAR}(?![前后以之内])"),
    _certain(
        "near",
        r"\bthe\ (?P<unit>night|week|month|year)\ (?P<which>before\ last|after\ next)\b(?!\ \w+day)",
        is_relative=True,
    ),
    _certain(
        "weekday",
        rf"\bthe\ (?P<weekday>{_WEEKDAY}|weekend)\ (?P<which>before\ last|after\ next)\b",
        is_relative=True,
    ),
    _certain(
        "weekday",
        rf"{_WHICH}\ (?P<weekday>{_WEEKDAY}|weekend|mon|tues?|wed|thur?s?|fri|sat|sun)\b",
        is_relative=True,
    ),
    _certain("weekday", rf"{_ZH_WHICH}{_ZH_WEEK}(?P<weekday>[一二三四五六日天末])", is_relative=True),
    _possible("weekday", rf"\b(?P<weekday>{_WEEKDAY}|weekend)\b"),
    _certain("season", rf"{_WHICH}\ {_SEASON}", is_relative=True),
    _certain("season", rf"\bthe\ {_SEASON}\ (?P<which>before\ last|after\ next)\b", is_relative=True),
    _certain(
        "distance", rf"{_LENGTH}\ (?P<way>ago|back(?!\ (?:to|in|at|home)\b)|from\ now)\b", is_relative=True
    ),
    _certain("distance", rf"{_ZH_LENGTH}[以之]?(?P<way>前)", is_relative=True),
    _possible("distance", rf"\b(?P<way>in)\ {_LENGTH}"),
    _possible("distance", rf"(?P<way>再过){_ZH_LENGTH}"),
    _possible("distance", _LENGTH),
    _possible("weekday", rf"(?<![一两几每]){_ZH_WEEK}(?P<weekday>[一二三四五六日天末])"),
    _possible("distance", rf"{_ZH_LENGTH}(?:[以之]?(?P<way>后))?"),
    _certain(
        "near",
        rf"""\b(?:the\ )?day\ (?:before\ yesterday|after\ tomorrow)\b
           | \b(?:yesterday|today|tonight|tomorrow|tmrw?)\b
           | {_WHICH}\ (?:night|morning|afternoon|evening|week|month|year)\b(?!\ of\b)
           | (?<![以之目提然如])(?:大?[前后]天|[昨今明][天晚早]|大?[前后]年|[去今明]年(?![级轻龄]))""",
        is_relative=True,
    ),
    _certain("near", rf"{_ZH_WHICH}(?:{_ZH_WEEK}|月)", is_relative=True),
    _possible("near", r"\b(?P<edge>end|start|beginning|middle)\ of\ (?:the\ )?(?P<unit>week|month|year)\b"),
    _possible("near", r"(?<![\0年月每])(?P<unit>[年月])(?P<edge>[底末初中])"),
    _possible("season", rf"\b{_SEASON}|(?P<season_>[春夏秋冬])[天季]"),
    _possible("calendar", rf"\b(?P<day>[0-3]?\d){_ORDINAL}\b|(?P<day_>{_ZH_NUMBER})\ ?[日号]"),
    _possible("numbers", r"(?<![\d/])(?P<one>\d\d?)/(?P<other>\d\d?)(?![\d/])"),
)


def find_date_phrases(text: str) -> list[DatePhrase]:
    """Return the phrases of `text` that may name a time, in their order. Code spans hold none."""
    rest = mask(text)
    found = []
    for shape in _SHAPES:
        for match in shape.pattern.finditer(rest):
            # A group's name can stand only once in a pattern, so its second has an underscore.
            parts = {name.rstrip("_"): part.lower() for name, part in match.groupdict().items() if part}
            found.append(
                DatePhrase(
                    text=match[0],
                    start=match.start(),
                    form=shape.form,
                    parts=parts,
                    is_certain=shape.is_certain,
                    is_relative=shape.is_relative,
                )
            )
        rest = shape.pattern.sub(lambda match: "\0" * len(match[0]), rest)
    return sorted(found, key=lambda phrase: phrase.start)
