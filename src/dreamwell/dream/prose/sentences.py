"""Cutting prose into sentences, and telling those that state something from those that ask or suppose.

Every piece is a verbatim slice, so it can be quoted. Pieces are short, which also bounds the time
that any pattern can spend on one.
"""

import re
import string
from collections.abc import Callable, Iterator
from functools import lru_cache

from dreamwell.markdown import mask, unfenced_lines
from dreamwell.sentences import split_sentences

LONGEST = 400

_SPACED = {ord(mark): " " for mark in string.punctuation if mark not in "'_-"} | {ord("’"): "'"}


def cue(phrases: str) -> Callable[[str], bool]:
    """Return a test for any of these comma-separated phrases, outside code. A pattern is far slower."""
    listed = [phrase.strip() for phrase in phrases.split(",")]
    single = frozenset(phrase for phrase in listed if phrase.isascii() and " " not in phrase)
    longer = [f" {phrase} " for phrase in listed if phrase.isascii() and " " in phrase]
    unspaced = [phrase for phrase in listed if not phrase.isascii()]

    def holds(text: str) -> bool:
        plain, held = _plain(text)
        others = longer if text.isascii() else longer + unspaced
        return not single.isdisjoint(held) or any(map(plain.__contains__, others))

    return holds


@lru_cache(maxsize=4)
def _plain(text: str) -> tuple[str, list[str]]:
    """Return a sentence's prose in lower case, and its words. Cached, as several cues ask in a row."""
    plain = f" {mask(text).lower().translate(_SPACED)} "
    return plain, plain.split()


def pattern(text: str) -> re.Pattern[str]:
    """Compile a pattern for wording: laid out freely, in any case, and with either apostrophe."""
    return re.compile(text.replace("'", "['’]"), re.IGNORECASE | re.VERBOSE)


QUOTATION = re.compile(r'(?<![\w"])"(?=\S)[^"]{1,1000}+"|“[^“”]{1,1000}+”|「[^「」]{1,1000}+」')
_MARKER = re.compile(r"\s*(?:[-*+•]\s+|\d{1,3}[.)]\s+)?")
_QUESTION = re.compile(
    r"""\W*(?:(?:ok(?:ay)?|so|also|and|but|wait|then)\W+)*
        (?:(?:can|could|would|should|shall|will|do|does|did|is|are|was|isn't|doesn't|has|have)
           \s+(?:you|we|i|it|there|this|that|the|they|our|my)\b
          |(?:why|how|what|where|which|who)
           \s+(?:is|are|do|does|did|can|should|would|to|not|about|if)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKING = re.compile(r"[?？吗呢]\W*$|是不是|是否|要不要|能不能|能否|可不可以|为什么|怎么")
_SUPPOSED = cue(
    "if, unless, whether, suppose, supposing, imagine, assume, assuming, pretend, maybe, perhaps, probably,"
    " might, could, would, wish, hope, guess, wonder, wondering, consider, considering, thought, not sure,"
    " hypothetically, someday, for example, says, saying, said, claims,"
    " 如果, 假如, 假设, 要是, 也许, 可能, 或许, 希望, 考虑, 好像, 以为, 听说"
)
_NEGATIVE = re.compile(
    r"\b(?:not|no|never|cannot|dont|avoid|stopped|without)\b|n['’]t\b|不|没|(?<![分区识特级类])别|禁止|勿",
    re.IGNORECASE,
)
is_for_once = cue(
    "this time, this once, this one, this session, this run, this pr, this commit, this task, this change,"
    " just once, just for this, one-off, for now, for the moment, today, tonight, temporarily,"
    " 这次, 本次, 这一次, 这回, 仅此, 暂时, 今天"
)
_MAY_END = cue("this branch, temporary, until, yet, 临时, 先不, 先别")


def sentences(text: str) -> Iterator[str]:
    """Yield the writer's own sentences: fenced code, quoted lines and overlong runs are left out."""
    for line in unfenced_lines(text):
        if line.strip() and not line.lstrip().startswith(">"):
            marker = _MARKER.match(line)
            pieces = split_sentences(line[marker.end() if marker else 0 :], cut_if_doubtful=False)
            yield from (piece for piece in pieces if len(piece) <= LONGEST)


def split(text: str, joint: re.Pattern[str]) -> list[str]:
    """Return the pieces between joints. A joint inside a code span is none."""
    pieces, start = [], 0
    for match in joint.finditer(mask(text)):
        pieces.append(text[start : match.start()].strip())
        start = match.end()
    pieces.append(text[start:].strip())
    return [piece for piece in pieces if piece]


def unquoted(text: str) -> str:
    """Return `text` without the phrases that it quotes. A quoted name or value stays."""

    def kept(found: re.Match[str]) -> str:
        is_phrase = found[0].count(" ") > 2 or (not found[0][1:-1].isascii() and len(found[0]) > 10)
        return "“”" if is_phrase and text.count("`", 0, found.start()) % 2 == 0 else found[0]

    return QUOTATION.sub(kept, text) if '"' in text or not text.isascii() else text


def asks(sentence: str) -> bool:
    """Whether it is a question, with or without its mark."""
    return bool(_QUESTION.match(sentence) or _ASKING.search(mask(sentence)))


def supposes(sentence: str) -> bool:
    """Whether it is a wish, a guess, a hypothesis or hearsay."""
    return _SUPPOSED(sentence)


def is_negative(sentence: str) -> bool:
    return bool(_NEGATIVE.search(mask(sentence)))


def is_one_off(sentence: str) -> bool:
    """Whether it says that it is for once, or may well be. The gate refuses only the first."""
    return is_for_once(sentence) or _MAY_END(sentence)


def find_whole(part: str, text: str) -> re.Match[str] | None:
    """Find `part` as a word or value of its own: 80 is not in 8080 or 1.80, nor npm in pnpm."""
    if part.casefold() not in text.casefold():
        return None
    around = rf"(?<![A-Za-z0-9_-])(?<!\d\.){re.escape(part)}(?![A-Za-z0-9_-]|\.[A-Za-z0-9])"
    return re.search(around, text, re.IGNORECASE)
