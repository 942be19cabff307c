"""Whole numbers that are written in words, in English or Chinese."""

import re

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: number for number, word in enumerate(_SMALL, 1)}
_VALUES |= {word: 10 * number for number, word in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "十": 10, "百": 100, "千": 1000, "万": 10_000}
_ZH_DIGITS = str.maketrans("〇零一二两俩三仨四五六七八九", "00122233456789")

UNDER_A_HUNDRED = rf"(?:(?:{'|'.join(_TENS)})(?:[\ -](?:{'|'.join(_SMALL[:9])}))?|{'|'.join(_SMALL)})\b"
_SCALED = rf"(?:{UNDER_A_HUNDRED}\ )?(?:dozen|hundred|thousand)\b"
_ENGLISH = rf"\b(?:(?:{_SCALED}(?:\ and)?\ ){{0,2}}(?:{_SCALED}|{UNDER_A_HUNDRED}))"
_CHINESE = "[一二两俩三仨四五六七八九十][零一二两三四五六七八九十百千万]{0,9}"
_ANY = re.compile(rf"{_ENGLISH}|{_CHINESE}|\d{{1,9}}", re.IGNORECASE)
# Chinese numerals are part of many words, so only one before a measure word surely counts something.
_COUNTING = re.compile(
    rf"{_ENGLISH}|(?<![周期拜第]){_CHINESE}(?=[个只岁次口条辆套位名间本台年天元块斤])", re.IGNORECASE
)
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
_TWO = re.compile(r"\b(?:both|twins?|twice|pair|couple|fortnight)\b|双|一对", re.IGNORECASE)


def number_of(text: str) -> int:
    """Return a number that is written in digits or in words, or 0 if it is none."""
    total = last = 0
    for word in re.findall(r"\d+|[a-z]+|[十百千万]", text.lower().translate(_ZH_DIGITS)):
        scale = _SCALES.get(word)
        if scale is None:
            last += int(word) if word.isdecimal() else _VALUES.get(word, 0)
        elif total < scale:
            total, last = (total + last or 1) * scale, 0
        else:
            total, last = total + (last or 1) * scale, 0
    return total + last


def numbers_in(text: str) -> set[int]:
    """Return every number that a text gives, however it is written."""
    found = {number_of(words) for words in _ANY.findall(_THOUSANDS_MARK.sub("", text))}
    return found | {2} if _TWO.search(text) else found


def counts_in_words(text: str) -> dict[str, int]:
    """Return the numbers that a text spells out, by their words. "One" is too often no count."""
    found = {words: number_of(words) for words in _COUNTING.findall(text)}
    return {words: number for words, number in found.items() if number > 1}
