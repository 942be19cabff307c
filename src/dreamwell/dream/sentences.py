"""Cutting prose into sentences, and telling those that state something from those that ask or suppose.

Every piece is a verbatim slice, so it can be quoted. Pieces are short, which also bounds the time
that any pattern can spend on one.
"""

import re
from collections.abc import Iterator

LONGEST = 400

_CODE = re.compile(r"`[^`\n]{1,300}`")
_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+|(?<=[.!?][\"”)])\s+|(?<=[。！？])"
)
_MARKER = re.compile(r"\s*(?:[-*+•]\s+|\d{1,3}[.)]\s+)?")
_QUESTION = re.compile(
    r"""[?？]\W*$ | [吗呢]\W*$ | 是不是|是否|要不要|能不能|能否|可不可以|为什么|怎么
      | ^\W*(?:(?:ok(?:ay)?|so|also|and|but|wait|then)\W+)*
        (?:(?:can|could|would|should|shall|will|do|does|did|is|are|was|isn't|doesn't|has|have)
           \s+(?:you|we|i|it|there|this|that|the|they|our|my)\b
          |(?:why|how|what|where|which|who)\s+(?:is|are|do|does|did|can|should|would|to|not|about|if)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_SUPPOSED = re.compile(
    r"""\b(?:if|unless|whether|suppos\w+|imagine|assum\w+|pretend|maybe|perhaps|probably|might|could|would|wish|hope
         |guess|wonder\w*|consider\w*|thought|not\ sure|hypothetical\w*|someday|for\ example|say(?:s|ing)|said|claims)\b
      | 如果|假如|假设|要是|也许|可能|或许|希望|考虑|好像|以为|听说""",
    re.IGNORECASE | re.VERBOSE,
)
_NEGATIVE = re.compile(
    r"\b(?:not|no|never|cannot|dont|avoid|stopped|without)\b|n['’]t\b|不|没|(?<![分区识特级类])别|禁止|勿",
    re.IGNORECASE,
)
_ONCE = re.compile(
    r"""\b(?:this\ (?:time|once|one|session|run|pr|commit|task|change|branch)|just\ once|for\ now|for\ the\ moment
         |today|tonight|temporar\w+|until|yet)\b
      | 这次|本次|这一次|这回|暂时|临时|今天|先不|先别""",
    re.IGNORECASE | re.VERBOSE,
)


def sentences(text: str) -> Iterator[str]:
    """The writer's own sentences: fenced code, quoted lines and overlong runs are left out."""
    fenced = False
    for line in text.split("\n"):
        start = line.lstrip()
        if start.startswith(("```", "~~~")):
            fenced = not fenced
        elif start and not fenced and not start.startswith(">"):
            marker = _MARKER.match(line)
            pieces = split(line[marker.end() if marker else 0 :], _END)
            yield from (piece for piece in pieces if len(piece) <= LONGEST)


def split(text: str, joint: re.Pattern[str]) -> list[str]:
    """The pieces between joints. A joint inside a code span is none."""
    pieces, at = [], 0
    for found in joint.finditer(mask(text)):
        pieces.append(text[at : found.start()].strip())
        at = found.end()
    return [piece for piece in (*pieces, text[at:].strip()) if piece]


def mask(text: str) -> str:
    """`text` with its code spans blanked out, so that their words are not read as prose."""
    return _CODE.sub(lambda span: f"`{'_' * (len(span[0]) - 2)}`", text) if "`" in text else text


def asks(sentence: str) -> bool:
    return bool(_QUESTION.search(mask(sentence)))


def supposes(sentence: str) -> bool:
    """Whether it is a wish, a guess, a hypothesis or hearsay."""
    return bool(_SUPPOSED.search(mask(sentence)))


def is_negative(sentence: str) -> bool:
    return bool(_NEGATIVE.search(mask(sentence)))


def is_one_off(sentence: str) -> bool:
    return bool(_ONCE.search(mask(sentence)))


def find_whole(part: str, text: str) -> re.Match[str] | None:
    """Where `part` stands as a word or value of its own: 80 is not in 8080 or 1.80, nor npm in pnpm."""
    if part.casefold() not in text.casefold():
        return None
    around = rf"(?<![A-Za-z0-9_-])(?<!\d\.){re.escape(part)}(?![A-Za-z0-9_-]|\.[A-Za-z0-9])"
    return re.search(around, text, re.IGNORECASE)
