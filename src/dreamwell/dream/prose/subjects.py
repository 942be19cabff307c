"""Reading a sentence as a subject and its value, so that two texts can be found to disagree.

"The API runs on port 8080", "API port: 8080" and "we moved the API to port 9090" have one subject.
This knows a few frames of English and Chinese, and nothing of meaning. A clause in no known frame is
all subject, and can only be repeated or negated.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from dreamwell.dream.prose.sentences import asks, cue, is_negative, mask, pattern, sentences, split, supposes
from dreamwell.search.tokens import terms

Shape = Literal["", "number", "code", "name", "word"]

_CLAUSE = re.compile(
    r"[;；，]|,\s|\s[-–—]{1,2}\s|—|\s(?:but|and|while|whereas|because|since|so|after|as of)\s|但是|因为",
    re.IGNORECASE,
)
_FRONTED = re.compile(r"\W*(?:(?:on|in|for|under|with|when|during|inside)\s|在|对于)", re.IGNORECASE)
_ASIDE = pattern(
    r"""\s\([^()]*\) | （[^（）]*） | \*\* | ^\[[^\[\]]*\](?!\()
      | \b(?:(?:last|this)\ (?:week|month|year|night|morning)|recently|from\ now\ on|going\ forward)\b"""
)
_LOCAL_ADDRESS = re.compile(r"`?(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d+)/?`?(?![\w/])")
_LABEL = re.compile(r":\s|：|\s=\s|\s\|\s")
_LINK = pattern(
    r"""\b(?:(?P<be>became|is|are|isn't|aren't|remains|stays)
          | (?P<moved>changed|moved|switched|renamed|bumped|(?:up|down)graded|raised|lowered
             |increased|reduced)
          | (?P<has>uses?|using|runs?|running|listens?|listening|lives?|requires?|defaults|expires?
             |points?))\b
      | (?P<moved_>改[成为到]|换[成到]|变[成为]|升级到|迁移?到) | (?P<be_>是|(?<![因作认])为)
      | (?P<has_>使用|运行在|监听|跑在|用(?!户))"""
)
_UNIT = r"""(?:%|\s?(?:ms|s|secs?|seconds?|mins?|minutes?|h|hours?|days?|weeks?|[kmgt]i?b|am|pm)\b
    |\s?(?:秒|分钟|小时|天))"""
_VALUE = re.compile(
    rf"""`(?P<span>[^`]+)`
      | (?<![A-Za-z0-9_./@-])(?:(?P<number>v?\d++(?:[.:,-]\d++)*+{_UNIT}?)(?![A-Za-z0-9_/@-])
          | (?P<exact>[A-Za-z0-9~.+-]*+[/@_][A-Za-z0-9_./@~+-]*[A-Za-z0-9/]
             |https?://[!-~]*[A-Za-z0-9/]))""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = re.compile(r"v?\d[\d.]*")
_FORMER = re.compile(r"\bfrom (?:port |version )?\S+(?= to )|\s(?:instead of|rather than)\s.*|从\s*\S+?\s*$")
_NOT_NOW = cue(
    "was, were, used to, previously, formerly, will, going to, plan to, plans to, planning to, want, wants,"
    " let's, lets, should, try, tomorrow, check, verify, ensure, make sure, confirm,"
    " 以前, 之前, 原来, 曾经, 将会, 打算, 计划, 想, 试试, 确认, 检查"
)
_PASSIVE = re.compile(r"\b(?:was|were) (?=changed|moved|renamed|switched)")
_CHANGED = cue("now, actually, no longer, anymore, these days, instead, correction, 现在, 已经, 不再, 其实")
_LONGEST_CLAUSE = 120
_PADDING = re.compile(
    r"^(?:\W|(?:now|currently|actually|still|also|not|no longer|set|to|an?|the|called|named)\b|现在|已经)*+"
    r"(.*?)(?:[\s.!。！了的|\"”]|\b(?:now|again|any ?more|these days|instead)\b)*+$",
    re.IGNORECASE,
)
_SCOPE = re.compile(
    r"\b(?:staging|prod(?:uction)?|preview|sandbox|qa|ci|docker|windows|macos|linux|legacy)\b"
    r"|生产|线上|预发|测试环境"
)
_ANOTHER = pattern(
    r"""\b(?:(?:my|our|your|the|that|an?|some)\ (?:other|previous|former|old|different)|(?:my|our)\ last
           |another|their|upstream)\b | 别的|其他|另一|他们|隔壁"""
)
_BRANCH = re.compile(r"(?<!\S)(?:\S+ )?branch\b(?: `\S+| [a-z0-9]*[/-]\S+)?|[!-~]{1,40} ?分支")
_PERSON = r"""(?:I|(?:the\ )?(?:user|customer|client))\b
    (?:'ve|'m|\ (?:have|has|am|is|now|just|recently)\b)*"""
_PERSONAL = (
    (pattern(rf"{_PERSON}\ (?:lives?|living|based)\ in\b"), "home is"),
    (pattern(rf"{_PERSON}\ moved\ to\b"), "new home is"),
    (pattern(rf"{_PERSON}\ work(?:s|ing)?\ (?:at|for)\b"), "employer is"),
    (pattern(r"(?:I'm|I\ am|(?:the\ )?(?:user|customer|client)\ is)\b"), "person"),
    (pattern(r"(?:the\ )?(?:user|customer|client)(?:'s|(?=\ uses\b))"), "my"),
)
_FILLER = """now current actually still always never longer anymore instead please remember note fyi btw
    update ok okay yes state status value number set use run listen live move change switch dev development
    local project repo cannot dont today yesterday see saw notice found observe over"""
_FILLER_UNSPACED = re.compile(
    r"现在|目前|当前|已经|其实|我们|用户的|状态|不再|不要|禁止|总是|[的了是在把都我不没请号已着]"
)
_MEASURES = {"port": "port", "version": "version", "端口": "port", "版本": "version"}
_MEASURE = re.compile(r"\b(?:port|version)\b|端口|版本", re.IGNORECASE)
_JOINED = re.compile(r"[-_#]")


@dataclass(frozen=True, slots=True)
class Assertion:
    clause: str
    """Verbatim."""
    subject: frozenset[str]
    value: str
    """Verbatim; empty where the clause has none."""
    shape: Shape
    measure: str
    """`port` or `version`, where the clause says that its number is one."""
    scope: frozenset[str]
    """The environment, platform or branch of which it speaks."""
    negative: bool
    changed: bool
    """It announces a change: "now", "moved to"."""
    sole: bool
    """The subject has one such value at a time: it "is" one thing, but can "use" many."""

    @property
    def numbered(self) -> bool:
        """Whether the subject is one of a series, like "node 3", and so is hard to mistake."""
        return len(self.subject) > 1 and any(term.isdigit() for term in self.subject)

    @property
    def reading(self) -> str:
        """The value, as it is compared."""
        return "".join(self.value.casefold().split()).removeprefix("v" if self.shape == "number" else "")


def assertions(text: str, heading: str = "") -> Iterator[Assertion]:
    """What the text says is so at present. The heading completes a bare label such as "Port: 8080"."""
    for sentence in sentences(text):
        if asks(sentence) or supposes(sentence):
            continue
        setting, changed = "", _CHANGED(sentence)
        for clause in split(sentence, _CLAUSE):
            if _FRONTED.match(clause) and not _LINK.search(clause):
                setting = clause
            elif len(clause) <= _LONGEST_CLAUSE and not _NOT_NOW(_PASSIVE.sub("", clause)):
                yield from filter(None, [_read(clause, heading, setting, changed)])


@lru_cache(maxsize=256)
def words(text: str) -> frozenset[str]:
    """The terms that carry a text's meaning."""
    text = _JOINED.sub(" ", text)
    if text.isascii():
        return frozenset(terms(text)) - _filler()
    # Pairs of characters depend on word order and on the particles between them.
    found = terms(_FILLER_UNSPACED.sub(" ", text))
    return frozenset(term for term in found if len(term) != 2 or term[0] < "\u0e00") - _filler()


def scope_of(text: str) -> frozenset[str]:
    text = text.lower()
    found = _SCOPE.findall(text) + (_BRANCH.findall(text) if "branch" in text or "分支" in text else [])
    return frozenset("prod" if term == "product" else term for each in found for term in terms(each))


def is_about_another(text: str) -> bool:
    """Whether it speaks of another thing of the same name: somebody else's, or an earlier one."""
    return bool(_ANOTHER.search(text))


def _read(clause: str, heading: str, setting: str, changed: bool) -> Assertion | None:
    text = _LOCAL_ADDRESS.sub(r"port \1", _ASIDE.sub("", clause)).strip("| ")
    for frame, plain in _PERSONAL:
        if personal := frame.match(text):
            text = plain + text[personal.end() :]
    scope = scope_of(f"{heading}\n{setting}\n{clause}")
    *labels, text = split(text, _LABEL) or [""]
    # In "test runs are slow", the verb is "are".
    link = min(_LINK.finditer(mask(text)), key=lambda link: "has" in (link.lastgroup or ""), default=None)
    if link:
        left, right, verb = text[: link.start()], text[link.end() :], (link.lastgroup or "").rstrip("_")
    else:
        left, right, verb = (labels.pop(), text, "label") if labels else ("", text, "")
    left, right = _FORMER.sub("", left), _FORMER.sub("", right)
    value, shape, rest = _value(right, verb)
    if is_about_another(f"{setting} {' '.join(labels)} {left} {rest}"):
        scope |= {"another"}
    named = f"{setting} {left} {rest}" if value else f"{setting} {left} {text}"
    if labels and len(words(_MEASURE.sub(" ", named))) < 2:
        named += f" {labels[-1]}"
    measure = _MEASURE.search(named) if shape == "number" else None
    subject = words(_MEASURE.sub(" ", named) if measure else named)
    if not labels and len(subject) < 2 and (verb == "label" or (measure and not subject)):
        subject |= words(heading)
    if not (subject or measure) or (not value and len(subject) < 2):
        return None
    return Assertion(
        clause,
        subject,
        value,
        shape,
        _MEASURES[measure[0].lower()] if measure else "",
        scope,
        negative=is_negative(text),
        changed=changed or verb == "moved",
        sole=verb != "has" or shape == "number",
    )


def _value(text: str, verb: str) -> tuple[str, Shape, str]:
    """The value in what follows the verb, its shape, and the words around it."""
    found = list(_VALUE.finditer(text)) if verb else []
    if len(found) == 1:
        value = found[0][found[0].lastgroup or 0]
        shape: Shape = "number" if found[0]["number"] or _NUMBER.fullmatch(value) else "code"
        return value, shape, f"{text[: found[0].start()]} {text[found[0].end() :]}"
    rest, to, text = text.rpartition(" to ") if verb == "moved" else ("", "", text)
    if verb == "moved" and not to and text.startswith(" ") and " " in text.strip(" 了。"):
        return "", "", ""
    bare = _PADDING.match(text) if verb and not found and len(text) < 60 else None
    value = bare[1] if bare else ""
    if not value or value.count(" ") > 2 or (not value.isascii() and " " not in value and len(value) > 12):
        return "", "", ""
    return value, "name" if value[0].isupper() and verb != "label" else "word", rest


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms(_FILLER))
