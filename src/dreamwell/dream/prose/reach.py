"""How far a wish says that it reaches, and whether two wishes are the same words."""

import re

from dreamwell.dream.prose.sentences import pattern, unquoted
from dreamwell.markdown import mask

_PROJECT = r"(?:project|repo|repository|codebase)"
_PROJECTS = r"(?:projects|repos|repositories|codebases)"
_EVERY = rf"""(?:in|for|across|on)\ (?:(?:every|any)\ {_PROJECT}|all\ (?:(?:of\ )?my\ )?{_PROJECTS})
    (?:\ (?:of\ mine|(?:that\ )?(?:i|we|you)\ work\ (?:on|in)))?"""
_EVERY_ZH = r"(?:在|对)?我?的?(?:所有|每个|任何)的?(?:项目|仓库)[里中]?"
_FOR_GOOD = r"(?:from\ now\ on|going\ forward|in\ (?:the\ )?future)"
OPENING_MARK = pattern(
    rf"""(?:{_FOR_GOOD},?\ )?{_EVERY}(?:,?\ {_FOR_GOOD})?(?:[,:]\ |\ (?=always|never|please))
       | (?:以后|今后)?，?{_EVERY_ZH}[，：]?(?=都|一律|不要|别|必须|请|永远)"""
)
_CLOSING_MARK = pattern(rf"(?<!\bnot)(?<!\bjust),?\ {_EVERY}(?:,?\ {_FOR_GOOD})?[.!]?$")
_HERE = pattern(
    r"\b(?:here|(?:this|our)\ (?:repo|repository|project|codebase|team))\b|(?:这个|本)(?:项目|仓库)"
)
_FRAMING = pattern(rf"\b(?:{_FOR_GOOD}|please|always|the|an?)\b|以后|今后|请|都")


def says_everywhere(wish: str) -> bool:
    """Return whether a sentence opens or ends with a plain mark such as "in every project"."""
    prose = mask(unquoted(wish))
    return bool(OPENING_MARK.match(prose) or _CLOSING_MARK.search(prose)) and not says_here(wish)


def says_here(wish: str) -> bool:
    """Return whether it binds itself to the project in which it was said."""
    return bool(_HERE.search(mask(wish)))


def gist(wish: str) -> str:
    """Return a wish's words in their order, without case, punctuation and the marks of how long it holds."""
    opening = OPENING_MARK.match(wish)
    bare = _CLOSING_MARK.sub("", wish[opening.end() :] if opening else wish)
    tokens = re.findall(r"[^\s,;:!`，；：。！]+", _FRAMING.sub(" ", bare).casefold())
    return " ".join(token.rstrip(".") for token in tokens).strip()
