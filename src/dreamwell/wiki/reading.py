"""What plain rules can tell of a document: its sentences, its title, its date and the names in it."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from dreamwell.documents.text import title_of
from dreamwell.markdown import front_matter_length
from dreamwell.search.hits import passages
from dreamwell.search.tokens import STOP_WORDS
from dreamwell.sentences import sentence_ends
from dreamwell.sessions.times import month_numbers, month_pattern
from dreamwell.text import clip, squeeze
from dreamwell.wiki.pages import PagePassage

_BLOCK_BREAK = re.compile(r"\n[ \t]*+\n\s*+|\n(?=[-*#|] |#)")
_SPACE = re.compile(r"\s*+")
_SHORTEST, _LONGEST = 40, 1200
_HEAD = 3000
_TITLE = 100
_DAY = r"\b(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WORD = r"[A-ZÀ-ÖØ-ÞА-Я][^\W\d_]{1,30}+"
_NAME = re.compile(
    rf"(?<![\w-]){_WORD}(?: (?:of )?{_WORD}){{0,3}}(?!\w)|(?<=[《「])[^《「》」\n]{{2,20}}(?=[》」])"
)
_NAMES = 6


def sentences(text: str) -> list[PagePassage]:
    """Return the whole text after any front matter and title, in pieces that end where sentences do."""
    head = text[:_HEAD].split("\n")
    skipped = front_matter_length(head)
    first = next((number for number in range(skipped, len(head) - 1) if head[number].strip()), None)
    if first is not None and head[first].startswith("# ") and len(head[first]) <= _TITLE:
        skipped = first + 1
    line, start = skipped + 1, sum(len(text_line) + 1 for text_line in head[:skipped])
    found = []
    for piece in _pieces(text, start):
        if not piece.isspace():
            blank = piece[: len(piece) - len(piece.lstrip())]
            found.append(PagePassage(line + blank.count("\n"), piece, start=start))
        line, start = line + piece.count("\n"), start + len(piece)
    return found


def _breaks(text: str) -> list[int]:
    """Return each position at which a sentence or a block begins, and the end of the text."""
    breaks = {match.end() for match in _BLOCK_BREAK.finditer(text)}
    for end in sentence_ends(text):
        space = _SPACE.match(text, end)
        following = space.end() if space else end
        # Documents are edited prose, in which a small letter after a dot shows an abbreviation.
        if not (text[end - 1].isascii() and "a" <= text[following : following + 1] <= "z"):
            breaks.add(following)
    return sorted(breaks | {len(text)})


def _pieces(text: str, start: int) -> Iterator[str]:
    """Yield the text from `start` on in sentences, with short ones joined and long ones cut."""
    for end in _breaks(text):
        # A heading or a number stays with what follows it.
        last = text[max(start, end - _TITLE) : end].rstrip().rpartition("\n")[2]
        if (end - start < _SHORTEST or last.startswith("#")) and end < len(text):
            continue
        while start < end:
            piece = text[start : min(end, start + 2 * _LONGEST)]
            if len(piece) > _LONGEST and not piece[:_LONGEST].isspace():
                first = next(passages(piece, _LONGEST))[1]
                piece = piece[: piece.index(first) + len(first)]
            yield piece
            start += len(piece)


def title(path: str, text: str) -> str:
    """Return a document's heading, or else its file's name. A first line is too often a stamp."""
    heading = ""
    if text[:_HEAD].lstrip().startswith(("#", "---")):
        heading = title_of(text)
    file_name = posixpath.splitext(posixpath.basename(path))[0].replace("_", " ")
    return clip(heading or file_name, _TITLE) or "Untitled"


def date_of(path: str, text: str) -> str:
    """Return the first date in a document's opening or else in its path, as `2026-01-31`; or nothing."""
    opening = f"{squeeze(text[:_HEAD])} {path}".lower()
    month = rf"\b{month_pattern()}"
    forms = (
        rf"(?<!\d){_YEAR}[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)(?!\d)",
        rf"{month} {_DAY},? {_YEAR}",
        rf"{_DAY} (?:day )?(?:of )?{month},? {_YEAR}",
    )
    matches: list[re.Match[str]] = []
    for form in forms:
        matches += re.finditer(form, opening)
    for match in sorted(matches, key=re.Match.start):
        month_number = month_numbers().get(match["month"]) or int(match["month"])
        with suppress(ValueError):
            return date(int(match["year"]), month_number, int(match["day"])).isoformat()
    return ""


def names_in(text: str) -> tuple[str, ...]:
    """Return the names that its first pages use most. One word is a name only if never in lower case."""
    text = text[:60_000]
    words = set(re.findall(r"\w+", text))
    counts: Counter[str] = Counter()
    for match in _NAME.finditer(text):
        parts = match[0].split()
        while parts and parts[0].lower() in STOP_WORDS:
            parts.pop(0)
        if not parts or any(part.isupper() and part.lower() in STOP_WORDS for part in parts):
            continue
        if len(parts) == 1:
            is_numbered = text[match.end() + 1 : match.end() + 2].isdigit()
            opens_sentence = text[max(match.start() - 3, 0) : match.start()].strip(" ")[-1:] in ".!?:\n#*->|"
            is_common_word = parts[0].isascii() and parts[0].lower() in words
            if is_numbered or opens_sentence or is_common_word:
                continue
        counts[" ".join(parts)] += len(parts)
    return tuple(name for name, _ in counts.most_common(_NAMES))
