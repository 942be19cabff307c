"""What a text is about: the words that carry its meaning, and the environment of which it speaks."""

import re
from functools import cache, lru_cache

from dreamwell.search.tokens import terms

_SCOPE = re.compile(
    r"\b(?:staging|prod(?:uction)?|preview|sandbox|qa|ci|docker|windows|macos|linux|legacy)\b"
    r"|生产|线上|预发|测试环境"
)
_BRANCH = re.compile(r"(?<!\S)(?:\S+ )?branch\b(?: `\S+| [a-z0-9]*[/-]\S+)?|[!-~]{1,40} ?分支")
_FILLER = """now current actually still always never longer anymore instead please remember note fyi btw
    update ok okay yes state status value number set use run listen live move change switch dev development
    local project repo cannot dont today yesterday see saw notice found observe over"""
_FILLER_UNSPACED = re.compile(
    r"现在|目前|当前|已经|其实|我们|用户的|状态|不再|不要|禁止|总是|[的了是在把都我不没请号已着]"
)
_JOINED = re.compile(r"[-_#]")


@lru_cache(maxsize=256)
def words(text: str) -> frozenset[str]:
    """Return the terms that carry a text's meaning."""
    text = _JOINED.sub(" ", text)
    if text.isascii():
        return frozenset(terms(text)) - _filler()
    # Pairs of characters depend on word order and on the particles between them.
    found = terms(_FILLER_UNSPACED.sub(" ", text))
    return frozenset(term for term in found if len(term) != 2 or term[0] < "\u0e00") - _filler()


def scope_of(text: str) -> frozenset[str]:
    """Return the environments, platforms and branches that the text names."""
    text = text.lower()
    named = _SCOPE.findall(text)
    if "branch" in text or "分支" in text:
        named += _BRANCH.findall(text)
    return frozenset("prod" if term == "product" else term for term in terms(" ".join(named)))


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms(_FILLER))
