"""The parts of a text that must be exact to be of any use: commands, flags, paths, numbers, identifiers.

A command in plain words, outside backticks, looks like any other prose and is not found.
"""

import re
from collections.abc import Iterable

from dreamwell.markdown import find_code_spans, outside_code_spans
from dreamwell.text import squeeze

_LINK_TARGET = re.compile(r"(?<=\])\((?![a-z]+://)[^()\n]{1,500}\)|\[\[[^\[\]\n]{1,500}\]\]")
_LIST_NUMBER = re.compile(r"^[ \t>]*\d+[.)](?=\s)", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z0-9_~$@./:=\\-]+")
_EXACT = re.compile(
    r"""^--?[A-Za-z]          # a flag
      | ^[~.]{0,2}/\w | \w/$ | :// | \w\\\w   # a path or an address
      | [A-Za-z0-9]_[A-Za-z0-9] | ^[a-z]+[A-Z][a-z] | \w\w\.[A-Za-z]{2} | ^\$[A-Za-z] | \w[=@]\w""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_PLACEHOLDER = re.compile(r"\.\.\.|…|<[^<>]{1,40}>|\{[\w -]{1,40}\}")


def literals(text: str) -> set[str]:
    """Code spans whole, and the exact words of the prose around them. Links between notes are left out."""
    found = {code for _, _, code in find_code_spans(text)}
    prose = _LIST_NUMBER.sub("", _LINK_TARGET.sub(" ", " ".join(outside_code_spans(text))))
    for word in _WORD.findall(prose):
        word = word.rstrip(".:-").strip("_")
        found.update([word] if _EXACT.search(word) else _NUMBER.findall(word))
    return found - {""}


def without_link_targets(text: str) -> str:
    return _LINK_TARGET.sub(" ", text)


def missing(wanted: Iterable[str], sources: Iterable[str]) -> list[str]:
    """The literals that no source holds. A placeholder, such as `<file>` or `...`, stands for anything."""
    source = "\n".join(sources).casefold()
    flat = squeeze(source)
    return sorted(literal for literal in wanted if not _held(squeeze(literal.casefold()), flat, source))


def _held(literal: str, flat: str, source: str) -> bool:
    if _holds(flat, literal):
        return True
    pieces = [piece.strip() for piece in _PLACEHOLDER.split(literal) if piece.strip()]
    return all(_holds(flat, piece) or _abridges(piece, source) for piece in pieces)


def _holds(source: str, literal: str) -> bool:
    """Port 80 is not in "8080", nor `rm` in "format"."""
    at = source.find(literal)
    while at >= 0:
        end = at + len(literal)
        if not _runs_on(source[max(at - 1, 0) : at], literal[0]) and not _runs_on(
            source[end : end + 1], literal[-1]
        ):
            return True
        at = source.find(literal, at + 1)
    return False


def _runs_on(neighbour: str, edge: str) -> bool:
    if edge.isdigit():
        return neighbour.isdigit()
    return edge.isascii() and edge.isalpha() and neighbour.isascii() and neighbour.isalpha()


def _abridges(command: str, source: str) -> bool:
    """Whether one line of the source is this command with more arguments in between."""
    words = [word.strip("'\"") for word in command.split()]
    if len(words) < 2:
        return False
    for line in source.split("\n"):
        if words[0] in line:
            rest = (word.strip("'\"") for word in line.split())
            if all(any(found == word or found.startswith(word + "/") for found in rest) for word in words):
                return True
    return False
