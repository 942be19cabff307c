"""A source's one-line description by rules, where its front matter gives none."""

from dreamwell.search.tokens import terms
from dreamwell.text import clip
from dreamwell.wiki.boilerplate import Boilerplate
from dreamwell.wiki.markdown import without_emphasis
from dreamwell.wiki.source import Passage, Source

_OPENING = 6
_LONGEST = 240
_SHORTEST = 25


def description_of(source: Source, boilerplate: Boilerplate) -> str:
    """Return the opening sentence that speaks of the title, or else the headings, or else the first sentence.

    A text without structure gets none, since its first line is too often a stamp.
    """
    if source.description or not source.has_structure:
        return source.description
    useless = boilerplate.margins(source) | boilerplate.repeats(source)
    passages = [passage for place, passage in enumerate(source.passages) if place not in useless]
    opening = [passage.quote for passage in passages[:_OPENING] if _opens_paragraph(passage)]
    about = set(terms(source.title))
    on_title = [sentence for sentence in opening if about.intersection(terms(sentence))]
    headings = dict.fromkeys(passage.heading.partition(" › ")[0] for passage in passages if passage.heading)
    if not on_title and len(headings) > 2:
        return clip("; ".join(headings), _LONGEST // 2)
    return as_description(next(iter([*on_title, *opening]), ""))


def as_description(sentence: str) -> str:
    """Return a sentence without emphasis or a closing colon, and not too long."""
    return clip(without_emphasis(sentence).rstrip(" :："), _LONGEST)


def _opens_paragraph(passage: Passage) -> bool:
    is_prose = not (passage.is_code or passage.label or "\n" in passage.quote)
    return is_prose and not passage.continues and len(passage.quote) >= _SHORTEST
