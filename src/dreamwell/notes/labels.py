"""The labels of a claim's fields, kind and status, in each language that is read and written.

The hook shares this module, so it imports only the standard library.
"""

import re
from typing import Literal

from dreamwell.markdown import list_marker, outside_code_spans
from dreamwell.notes.periods import date_in

Language = Literal["en", "zh"]

# For each name: the English label, the Chinese label, then spellings that are only read.
FIELDS = {
    "evidence": ("Evidence", "依据", "证据", "依據", "證據"),
    "counterexample": ("Counterexample", "反例", "counter-example", "counter example", "counterexamples"),
    "condition": ("Condition", "条件", "conditions", "适用条件", "條件"),
    "cue": ("Cue", "提示时机", "提示時機"),
    "status": ("Status", "状态", "狀態"),
    "depends": ("Depends on", "依赖", "depends-on", "依赖于", "依賴"),
    "since": ("Since", "起"),
    "until": ("Until", "止"),
    "asked": ("Asked as", "问法", "問法"),
}
KINDS = {
    "fact": ("Fact", "事实", "事實"),
    "preference": ("Preference", "偏好"),
    "failure": ("Failure", "失败", "失敗"),
    "hypothesis": ("Hypothesis", "假设", "假設"),
    "rule": ("Rule", "规则", "規則"),
    "trap": ("Trap", "陷阱", "坑"),
}
STATUSES = {
    "unconfirmed": ("unconfirmed", "未确认", "unverified", "待确认", "未验证", "待验证", "未確認"),
    "confirmed": ("confirmed", "已确认", "verified", "已验证", "已確認", "已驗證"),
    "disputed": ("disputed", "有争议", "存疑", "有爭議"),
    "retired": ("retired", "已废弃", "已失效", "已过时", "已作废", "已退役", "已廢棄"),
}
_LABELS = {**FIELDS, **KINDS, **STATUSES}
_NAMES = {spelling.lower(): name for name, known in {**FIELDS, **KINDS}.items() for spelling in known}


def label(name: str, language: Language) -> str:
    """How a field, kind or status is written, without a colon."""
    return _LABELS[name][language == "zh"]


def language_of(text: str) -> Language:
    """The language of the prose. Code does not count, and Chinese prose is full of English terms."""
    prose = " ".join(outside_code_spans("".join(text.split("```")[::2])))
    characters = len(re.findall("[\u3400-\u9fff]", prose))
    if len(re.findall("[\u3040-\u30ff]", prose)) * 5 > characters:
        return "en"  # Japanese shares the characters, but its readers would not expect Chinese labels.
    words = len(re.findall(r"[A-Za-z][A-Za-z0-9_./-]*", prose))
    return "zh" if characters > words * 0.7 else "en"


def split_label(text: str) -> tuple[str, str]:
    """The field or kind that `text` is labelled with ("" for none), and the words after the label."""
    found = re.match(r"([*_]{0,3})([^*_:：\n]{1,24})([*_]{0,3})\s?[:：]", text)
    name = _NAMES.get(" ".join(found[2].lower().split())) if found else None
    if not found or not name:
        return "", text
    rest = text[found.end() :]
    if found[1] and not found[3]:
        rest = rest.replace(found[1], "", 1)
    # "Status: shipped" is somebody's note about their work, not a claim's field.
    if name == "status" and not status_in(rest):
        return "", text
    # So is "Since: version 2".
    if name in ("since", "until") and not date_in(rest):
        return "", text
    return name, rest.strip()


def item_label(line: str) -> tuple[str, str]:
    """Return the label and the value of a `- Label: value` line, or two empty strings for any other line.

    The label is given by its name in `FIELDS` or `KINDS`, however it was spelled.
    """
    marker = list_marker(line)
    name, value = split_label(line[len(marker) :]) if marker else ("", "")
    return (name, value) if name else ("", "")


def status_in(value: str) -> str:
    """The status with which a field's value begins, or ""."""
    if not value:
        return ""
    words = re.sub(r"^[\W_]+", "", value).lower()
    return next((name for name, known in STATUSES.items() if words.startswith(known)), "")
