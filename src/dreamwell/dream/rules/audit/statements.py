"""Reading a plain statement as a subject and its value.

"The API runs on port 8080", "API port: 8080" and "We moved the API to port 9090" have one subject. A clause
is read only if the whole of it fits one of a few frames, and every word that the frame does not explain
becomes part of the subject. So "their API", "the API on staging" and "I wish the API" are other subjects,
with no need to know what those words mean.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from dreamwell.dream.prose.sentences import pattern
from dreamwell.search.tokens import terms

ValueKind = Literal["number", "duration", "size", "clock", "path", "address", "code", "name", "word"]

_LONGEST_CLAUSE = 160
_UNITS: dict[str, tuple[ValueKind, float]] = {
    **dict.fromkeys(("ms", "milliseconds", "毫秒"), ("duration", 0.001)),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒"), ("duration", 1)),
    **dict.fromkeys(("min", "mins", "minute", "minutes", "分钟"), ("duration", 60)),
    **dict.fromkeys(("h", "hour", "hours", "小时"), ("duration", 3600)),
    **dict.fromkeys(("day", "days", "天"), ("duration", 86400)),
    **dict.fromkeys(("week", "weeks"), ("duration", 604800)),
    **dict.fromkeys(("kb", "kib"), ("size", 1)),
    **dict.fromkeys(("mb", "mib"), ("size", 1024)),
    **dict.fromkeys(("gb", "gib"), ("size", 1024**2)),
}
_UNIT = "|".join(sorted([*_UNITS, "am", "pm", "%"], key=len, reverse=True))
_NUMBER = rf"[$€£¥v]?\d{{1,12}}(?:[.:,]\d{{1,6}}){{0,3}}(?:\ ?(?:{_UNIT}))?(?![a-z0-9])"
VALUE = rf"(?:`[^`]{{1,100}}`|{_NUMBER}|[a-z0-9@~./_][a-z0-9@~./_:+\#-]{{0,100}})"
"""A pattern for one value: a code span, a number with its unit, a path, a name or a word."""

_SUBJECT = r"(?P<subject>[^,;:：，]{1,60}?)"
_MEASURE = r"(?:(?P<measure>(?!(?:is|are|not|now|on|at|in|to)\ )[a-z]{2,20})\ )??"
_NEW = rf"{_MEASURE}(?P<value>{VALUE})(?:\ (?P<counted>(?!now\b)[a-z]{{1,20}}(?:\ [a-z]{{2,20}}){{0,2}}?))??"
_OLD = rf"(?:(?:on|at|in)\ )?(?:(?:port|version)\ )?(?P<former>{VALUE})"
_NOW = r"now|actually"
_VERB = r"""(?:is|are)(?:\ (?:now|actually|still))?(?:\ (?:running|listening|set|hosted|stored|kept|called))?
    |runs?|running|listens?|listening|uses?|lives?|stays?|defaults?|expires?|requires?|costs?|starts?
    |works?(?=\ at)"""
_CHANGED = r"""(?:changed|moved|switched|migrated|renamed|bumped|(?:up|down)graded|raised|lowered
    |(?:in|de)creased|reduced)"""
_WHEN = r"(?:\ (?:now|recently|today|yesterday|last\ (?:week|month)|this\ (?:week|morning)))?"
_FROM_TO = rf"(?:\ from\ {_OLD})?\ to\ {_NEW}{_WHEN}"
_ZH_NEW = rf"\ ?(?P<value>{VALUE})\ ?(?P<counted>[^\W\da-z了]{{1,4}})?了?"

_STATES = (
    pattern(
        rf"""{_SUBJECT}(?:\ (?:{_NOW}|still))?\ (?P<link>(?:{_VERB})(?:\ (?:on|at|in|to|after|every))?)
            \ {_NEW}(?:\ now)?(?:,?\ (?:not|instead\ of)\ {_OLD}(?:\ any\ ?more)?)?"""
    ),
    pattern(
        rf"""{_SUBJECT}\ ?(?:现在|其实)?(?P<link>用的是|是|为|使用|运行在|监听|跑在){_ZH_NEW}
            (?:[，,]\ ?不是\ ?(?P<former>{VALUE})\ ?了?)?"""
    ),
)
_LABELS = (pattern(rf"{_SUBJECT}(?::\ |：\ ?|\ =\ |\ \|\ ){_NEW}"),)
_CHANGES = (
    pattern(rf"(?:(?:we|i)(?:'ve|\ have)?\ )?(?:just\ )?{_CHANGED}(?:\ {_SUBJECT})??{_FROM_TO}"),
    pattern(rf"{_SUBJECT}(?:\ (?:ha(?:s|ve)(?:\ been)?|was|were|got))?\ {_CHANGED}{_FROM_TO}"),
    # Without 了, it would be a request.
    pattern(
        rf"""(?=.{{0,160}}了)(?:我们?(?:已经)?把)?(?![请把]){_SUBJECT}\ ?(?:现在|已经)?
            (?:从\ ?(?P<former>{VALUE})\ ?)?(?:改[成为到]|换[成到]|升级到|迁移到)了?{_ZH_NEW}"""
    ),
)
_MARKED = pattern(rf"\b(?:{_NOW})\b|现在|其实")
_LOCAL_ADDRESS = pattern(r"(?:at\ |on\ )?`?(?:https?://)?localhost:(\d{2,5})/?`?(?![\w/])")
_QUANTITY = pattern(rf"(?P<sign>[$€£¥]?)v?(?P<amount>[\d.:,]{{1,40}})\ ?(?P<unit>{_UNIT})?")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+[#+]*")
_EMPTY_WORDS = frozenset({"the", "a", "an", "our", "we", "s", "of", "for", "的", "们"})
_THE_USER = {"i": "user", "my": "user"}
_OURSELVES = pattern(r"(?:this|the|our)\ (?:project|repo|repository|codebase|team)|我们|本?项目")
_PROGRAM = frozenset({"server", "servic"})


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    """Verbatim, without backticks."""
    kind: ValueKind
    reading: str
    """What is compared: "30s" and "30 seconds" read alike."""
    sign: str = ""
    """Its currency, or a per cent sign."""

    def is_same_as(self, other: "Value") -> bool:
        """Version 3.11.7 is a 3.11."""
        is_quantity = self.kind in ("number", "duration", "size")
        if is_quantity and (self.kind, self.sign) != (other.kind, other.sign):
            return False
        shorter, longer = sorted((self.reading, other.reading), key=len)
        return shorter == longer or (self.kind == "number" and longer.startswith(f"{shorter}."))


@dataclass(frozen=True, slots=True)
class ValueStatement:
    clause: str
    subject: frozenset[str]
    """The words for the thing and for what is measured of it."""
    link: str
    """The verb with its preposition: "is at", or "changed" for any verb of change."""
    value: Value
    names_measure: bool
    """The word before the value says what it is, as in "port 8080"."""
    announces_change: bool
    former: Value | None
    """The value that it says no longer holds."""
    is_label: bool


@lru_cache(maxsize=1024)
def read_statement(clause: str) -> ValueStatement | None:
    """The clause as a statement about the present, or None if it is anything else."""
    if len(clause) > _LONGEST_CLAUSE:
        return None
    text = " ".join(clause.replace("**", "").split()).strip("| ").rstrip(".。!！")
    text = _LOCAL_ADDRESS.sub(r"on port \1", text).replace(": on port", ": port")
    for frame in (*_CHANGES, *_STATES, *_LABELS):
        if found := frame.fullmatch(text):
            parts = {name: part or "" for name, part in found.groupdict().items()}
            link = "changed" if frame in _CHANGES else _plain_link(parts.get("link", "is"))
            return _statement(clause, parts, link, is_label=frame in _LABELS)
    return None


def read_value(text: str) -> Value:
    is_code = text.startswith("`")
    text = text.strip("`") or text
    if quantity := _QUANTITY.fullmatch(text):
        return _quantity(text, quantity)
    kind: ValueKind = "word"
    if "://" in text or "@" in text[1:]:
        kind = "address"
    elif "/" in text and " " not in text and (is_code or "." in text or text[0] in "/~"):
        kind = "path"
    elif is_code:
        kind = "code"
    elif text[0].isupper() and not text.isupper():
        kind = "name"
    return Value(text, kind, text.casefold().rstrip("/"))


def subject_words(text: str) -> frozenset[str]:
    """Every word of a subject but its articles, stemmed. Unlike in a search, "their" and "not" count."""
    if _OURSELVES.fullmatch(text):
        return frozenset()
    found = set()
    for word in _WORD.findall(text.casefold()):
        if word not in _EMPTY_WORDS:
            stems = terms(word) if word.isalpha() else []
            found.add(_THE_USER.get(word) or (stems[0] if stems else word))
    return frozenset(found)


def shortest_name(subject: frozenset[str]) -> frozenset[str]:
    """What "the API's port" and "the API server's port" have in common."""
    return subject - _PROGRAM if len(subject - _PROGRAM) > 1 else subject


def _statement(clause: str, parts: dict[str, str], link: str, *, is_label: bool) -> ValueStatement | None:
    value = read_value(parts["value"])
    measure, counted = parts.get("measure", ""), parts["counted"]
    if value.kind in ("name", "word") and counted:
        return None
    subject = subject_words(parts["subject"]) | subject_words(f"{measure} {counted}")
    if not subject:
        return None
    former = _former(parts["former"], value) if parts.get("former") else None
    return ValueStatement(
        clause=clause,
        subject=subject,
        link=link,
        value=value,
        names_measure=bool(measure),
        announces_change=link == "changed" or bool(_MARKED.search(clause)),
        former=former,
        is_label=is_label,
    )


def _former(text: str, new: Value) -> Value:
    """In "15 minutes, not 60", the old value is in the unit of the new."""
    quantity = _QUANTITY.fullmatch(new.text)
    if text.isdigit() and quantity:
        text = new.text[: quantity.start("amount")] + text + new.text[quantity.end("amount") :]
    return read_value(text)


def _plain_link(link: str) -> str:
    """One spelling for "is now running on", "runs on" and "run on"."""
    kept = [word for word in link.casefold().split() if word not in ("now", "actually", "still")]
    if kept[0] in ("is", "are", "是", "为", "用的是"):
        kept = kept[1:]
    if kept in ([], ["set", "to"], ["called"]):
        return "is"
    return " ".join((terms(word) or [word])[0] for word in kept)


def _quantity(text: str, found: re.Match[str]) -> Value:
    amount, unit = found["amount"].replace(",", ""), (found["unit"] or "").casefold()
    if ":" in amount or unit in ("am", "pm"):
        return Value(text, "clock", f"{amount.removesuffix(':00').lstrip('0')}{unit}")
    if unit in _UNITS and amount.replace(".", "", 1).isdigit():
        kind, factor = _UNITS[unit]
        return Value(text, kind, f"{float(amount) * factor:g}")
    return Value(text, "number", amount, sign=found["sign"] or unit)
