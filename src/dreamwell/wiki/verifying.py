"""Holding a model's words to the passages that they cite, before they go on a page.

A statement may give an order, since it only reports what its source says and ends in that source. That is
all that sets it apart from a claim in a note. The gate then looks up each page's quotes and supports.
"""

import re
from collections.abc import Sequence

from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.report import Refused
from dreamwell.redaction import find_secrets
from dreamwell.search.tokens import terms
from dreamwell.text import clip
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.source import Source

_NUMBER = re.compile(r"[\d.]++")
_NAMING_NUMBER = 3
_MOST_ALIASES = 6
_NAME = 60


def is_borne_out(draft: Draft, words: str, support: str, sources: Sequence[Source]) -> bool:
    """Whether a statement may stand on `support`, the passages that it cites. If not, it is refused.

    Its numbers must be in those passages, and its commands, paths and identifiers in their sources. A
    conversation says once which version or ticket it is about, so there a long number is an identifier.
    """
    own = set(terms(words))
    if own and own.isdisjoint(terms(support)):
        return _refuse(draft, words, "it has no word in common with the passages that it cites")
    numbers = [literal for literal in literals(words) if _NUMBER.fullmatch(literal)]
    if draft.log.store:
        numbers = [number for number in numbers if len(number) < _NAMING_NUMBER]
    if absent := missing(numbers, [support]):
        return _refuse(draft, words, f"not in the passages that it cites: {_listed(absent)}")
    return bool(checked(draft, words, sources))


def checked(draft: Draft, words: str, sources: Sequence[Source]) -> str:
    """Return a title or a description, or nothing if it has a secret, or a literal that the sources lack."""
    if secrets := find_secrets(words, draft.sources.patterns):
        _refuse(draft, words, f"its text holds a secret ({secrets[0]})")
        return ""
    wanted = literals(words)
    known = (
        f"{source.name} {source.title} {source.description} {source.date}\n{source.text}"
        for source in sources
    )
    if wanted and (absent := missing(wanted, known)):
        _refuse(draft, words, f"not in its sources: {_listed(absent)}")
        return ""
    return words


def checked_aliases(
    draft: Draft, aliases: Sequence[str], title: str, sources: Sequence[Source]
) -> tuple[str, ...]:
    """Return a page's other names, each once, without its title and those that are refused."""
    names = {title.casefold(): ""}
    for alias in aliases[:_MOST_ALIASES]:
        name = clip(alias.replace(";", ","), _NAME)
        if name.casefold() not in names:
            names[name.casefold()] = checked(draft, name, sources).replace("`", "")
    return tuple(filter(None, names.values()))


def _refuse(draft: Draft, words: str, reason: str) -> bool:
    draft.refused.append(Refused(clip(words, 120), reason))
    return False


def _listed(absent: Sequence[str]) -> str:
    return ", ".join(f"`{literal}`" for literal in absent[:5])
