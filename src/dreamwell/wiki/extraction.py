"""Choosing passages without a model: by the focus, or with none, by each source's structure and words."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from operator import mul

from dreamwell.search.ranking import Ranking, rarity
from dreamwell.search.tokens import terms
from dreamwell.wiki.boilerplate import Boilerplate
from dreamwell.wiki.source import Passage, Source

Worths = dict[int, float]
"""What passages are worth, by their places in a source. One that is of no use is not among them."""

_FEEDBACK_SHARE = 0.015
"""Of all passages. With much fewer, one rare word in the focus that means nothing would lead the rest."""
_FEEDBACK_TERMS = 40
_AROUND = (0.2, 0.3, 0.5, 1, 0.5, 0.3, 0.2)
"""A subject runs over several sentences, and only some name it. So each is worth a part of its neighbours."""
_FAINT = 0.02
_WORTH_A_PAGE = 0.2
"""Of a source with headings. It would name its subject, so one that matches only weakly is about another."""
_CLEAR_MATCH = 0.25
_COMMANDS = 300
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "shell-session", "powershell", "cmd")
_BRIEF = 400
_POINTER = 100


def rank_passages(sources: Sequence[Source], focus: str, boilerplate: Boilerplate) -> dict[str, Worths]:
    """Return what each source's useful passages are worth, between 0 and 1."""
    if terms(focus):
        return _by_focus(sources, focus, boilerplate)
    ranked = {}
    for source, typical in zip(sources, _typical(sources), strict=True):
        useless = boilerplate.margins(source) | boilerplate.repeats(source)
        places = [place for place in _quotable(source) if place not in useless]
        if source.has_structure:
            scores = list(map(mul, _prominence(source, useless), (0.7 + 0.3 * score for score in typical)))
            places.sort(key=lambda place: -scores[place])
        else:
            # A program or a file of data has no opening, nor sentences, that tell what it is.
            places = [place for place in places if not source.passages[place].is_code]
            places[1:] = sorted(places[1:], key=lambda place: -typical[place])
        ranked[source.name] = _falling(source, places)
    return ranked


def relevance(quotes: Sequence[str], focus: str) -> list[float]:
    """Score quotes by BM25 against the focus, and as much again against its best matches' common words."""
    ranking = Ranking(quotes)
    best = [quotes[position] for position, _ in ranking.top(focus, int(_FEEDBACK_SHARE * len(quotes)))]
    asked = terms(focus)
    counts = Counter(term for quote in best for term in set(terms(quote)).difference(asked))
    lift = {
        term: count * math.log(count / len(best) * len(quotes) / ranking.holders(term))
        for term, count in counts.items()
        if count > 2
    }
    common = sorted((term for term in lift if lift[term] > 0), key=lambda term: (-lift[term], term))
    scores = [0.0] * len(quotes)
    for weights in (
        dict.fromkeys(asked, 1.0),
        {term: lift[term] ** 0.5 for term in common[:_FEEDBACK_TERMS]},
    ):
        found = ranking.scores(weights)
        top = max(found.values(), default=1)
        for position, score in found.items():
            scores[position] += score / top / 2
    return scores


def _by_focus(sources: Sequence[Source], focus: str, boilerplate: Boilerplate) -> dict[str, Worths]:
    scores = iter(relevance([passage.quote for source in sources for passage in source.passages], focus))
    headings = _heading_matches(sources, focus)
    ranked = {}
    for source in sources:
        own = list(islice(scores, len(source.passages)))
        # What many sources repeat may still be the very thing that was asked for, as in contracts.
        useless = {place for place in boilerplate.repeats(source) if own[place] < _CLEAR_MATCH}
        useless |= boilerplate.margins(source)
        if source.has_structure:
            worths = _in_structure(source, own, headings, useless)
            least = _FAINT if max([*worths, *own], default=0) >= _WORTH_A_PAGE else math.inf
        elif source.passages and source.passages[0].is_code:
            worths, least = own, _CLEAR_MATCH
        else:
            worths, least = _in_context(own), _FAINT
        places = [place for place in _quotable(source) if place not in useless and worths[place] > least]
        ranked[source.name] = {place: worths[place] for place in places}
    return ranked


def _context(source: Source, passage: Passage) -> str:
    return f"{source.title} {passage.heading} {passage.label}"


def _heading_matches(sources: Sequence[Source], focus: str) -> dict[str, float]:
    """Return how well the title, headings and label over each passage match the focus, up to 1."""
    structured = [source for source in sources if source.has_structure]
    listed = list(dict.fromkeys(_context(source, own) for source in structured for own in source.passages))
    found = Ranking(listed).scores(dict.fromkeys(terms(focus), 1.0))
    top = max(found.values(), default=1)
    return {listed[position]: score / top for position, score in found.items()}


def _in_structure(
    source: Source, own: list[float], headings: dict[str, float], useless: set[int]
) -> list[float]:
    """Return passages' worths from their own scores, their leads' and neighbours', and their headings'."""
    scores = []
    for passage, score in zip(source.passages, own, strict=True):
        scores.append(score if passage.lead is None else max(score, own[passage.lead]))
    worths: list[float] = []
    for _, section in groupby(zip(source.passages, scores, strict=True), key=lambda pair: pair[0].heading):
        worths += _in_context([score for _, score in section])
    prominence = _prominence(source, useless)
    for place, passage in enumerate(source.passages):
        named = headings.get(_context(source, passage), 0) ** 2
        matched = worths[place] * (_brevity(passage) if passage.is_code else 1)
        worths[place] = 0.7 * matched + 0.3 * named * min(0.3 + prominence[place], 1.3)
    return worths


def _in_context(scores: list[float]) -> list[float]:
    margin = [0.0] * (len(_AROUND) // 2)
    padded, whole = margin + scores + margin, sum(_AROUND)
    return [sum(map(mul, _AROUND, padded[at : at + len(_AROUND)])) / whole for at in range(len(scores))]


def _quotable(source: Source) -> list[int]:
    """Return the places of the passages that say something, and do not only announce what follows."""
    return [
        place
        for place, passage in enumerate(source.passages)
        if not passage.only_introduces and not (source.has_structure and _dangles(passage))
    ]


def _dangles(passage: Passage) -> bool:
    """Whether it announces a picture or the like, which is not there."""
    return not passage.is_code and "\n" not in passage.quote.strip() and passage.quote.rstrip().endswith(":")


def _prominence(source: Source, useless: set[int]) -> list[float]:
    """Score passages by where they stand: the opening, the first commands, and the start of each section."""
    about = set(terms(source.title))
    first_code = next((passage for passage in source.passages if passage.is_code), None)
    scores = []
    heading, sections, before, commands = None, 0, 0, 0
    for place, passage in enumerate(source.passages):
        if place in useless or passage.only_introduces:
            scores.append(0.0)
            continue
        if passage.heading != heading:
            heading, sections, before = passage.heading, sections + 1, 0
        standing = 1 if sections == 1 else 0.55 if " › " in passage.heading else 0.7
        score = standing / (1 + 0.35 * before) * _brevity(passage)
        if _is_command(passage):
            is_on_title = not about.isdisjoint(terms(f"{passage.heading} {passage.quote}"))
            score = max(score, 1.5 / (1 + 0.3 * commands) if is_on_title else 1.1 / (1 + 0.6 * commands))
            commands += 1
        elif passage is first_code:
            score = max(score, 0.85 * _brevity(passage))
        elif _is_aside(passage):
            scores.append(score / 3)
            continue
        scores.append(score)
        before += 1
    return scores


def _is_command(passage: Passage) -> bool:
    return passage.is_code and len(passage.quote) <= _COMMANDS and passage.language.lower() in _SHELLS


def _is_aside(passage: Passage) -> bool:
    """Whether it is little but a link, as in "See the guide", or a short list that nothing introduces."""
    is_bare_list = passage.quote.startswith("\n") and passage.lead is None and not passage.is_code
    return len(passage.quote) < _POINTER and (bool(passage.links) or is_bare_list)


def _brevity(passage: Passage) -> float:
    return min(1.0, math.sqrt(_BRIEF / (len(passage.quote) or 1)))


def _typical(sources: Sequence[Source]) -> list[list[float]]:
    """Score each source's passages, up to 1, by how many they have of the words that set it apart."""
    held = [[set(terms(passage.quote)) for passage in source.passages] for source in sources]
    counts = [Counter(term for found in own for term in found) for own in held]
    holders = Counter(term for own in counts for term in own)
    rarities = [rarity(number, len(held)) for number in range(len(held) + 1)]
    scores = []
    for own, count in zip(held, counts, strict=True):
        weights = {term: math.log1p(number) * rarities[holders[term]] for term, number in count.items()}
        raw = [math.fsum(map(weights.__getitem__, found)) / math.sqrt(len(found) + 10) for found in own]
        top = max(raw, default=0) or 1
        scores.append([score / top for score in raw])
    return scores


def _falling(source: Source, places: Sequence[int]) -> Worths:
    """Return worths that fall in this order, and more slowly for a longer source, which has more to tell."""
    pace = math.sqrt(sum(len(source.passages[place].quote) for place in places)) or 1
    worths, taken = {}, 0
    for place in places:
        worths[place] = 1 / (1 + taken / pace)
        taken += len(source.passages[place].quote)
    return worths
