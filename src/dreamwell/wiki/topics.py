"""Topics without a model: the focus, and names that titles and links share. No topic is better than junk."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dreamwell.markdown import outside_code_spans
from dreamwell.notes.paths import slug
from dreamwell.search.tokens import STOP_WORDS
from dreamwell.text import clip
from dreamwell.wiki.candidates import quoting, with_leads
from dreamwell.wiki.extraction import Worths
from dreamwell.wiki.markdown import size_of
from dreamwell.wiki.pages import Page, topic_path
from dreamwell.wiki.source import Passage, Source

_FEWEST_SOURCES = 4
_MOST_SOURCES = 8
_MOST_TOPICS = 12
_OF_EACH_SOURCE = 6
_NEAR_THE_BEST = 0.4
_ALIKE = 0.6
_TELLING = range(60, 400)
"""The length of a sentence that says something of a name, and is still quick to read."""

_Ranked = Sequence[tuple[Source, Worths]]


def focus_topic(ranked: _Ranked, focus: str, base: str, room: int) -> Page | None:
    """Return a page of the passages that best match the focus, if several sources have such."""
    best_first = sorted(
        (-worth, number, place)
        for number, (_, worths) in enumerate(ranked)
        for place, worth in worths.items()
    )
    title = clip(focus, 80)
    description = "The passages that best match the focus."
    blank = Page(topic_path(title), title, base, description=description, answers_focus=True)
    page, chosen = blank, dict[int, list[int]]()
    for negated, number, place in best_first[:200]:
        if len(chosen.get(number, ())) >= _OF_EACH_SOURCE or negated > _NEAR_THE_BEST * best_first[0][0]:
            continue
        wider = chosen | {number: [*chosen.get(number, ()), place]}
        trial = _gathered(blank, [(*ranked[number], places) for number, places in wider.items()])
        if size_of([trial.text]) <= room:
            page, chosen = trial, wider
    return page if len(chosen) > 1 else None


def named_topics(ranked: _Ranked, base: str, room: int) -> list[Page]:
    """Return a page for each name that several sources have in their titles or links, and speak of."""
    titled, linking = _holders([source for source, _ in ranked])
    most = max(_FEWEST_SOURCES, len(ranked) // 3)
    topics: list[Page] = []
    for name in sorted(titled, key=lambda name: (-len(titled[name] | linking[name]), name)):
        holders = [*sorted(titled[name]), *sorted(linking[name] - titled[name])]
        if not _FEWEST_SOURCES <= len(holders) <= most or len(topics) == _MOST_TOPICS:
            continue
        page = _named_page(name, [ranked[number] for number in holders], base)
        if page is None or any(_is_alike(page, other) for other in topics):
            continue
        if (size := size_of([page.text])) <= room:
            topics.append(page)
            room -= size
    return topics


def _holders(sources: Sequence[Source]) -> tuple[Mapping[str, set[int]], Mapping[str, set[int]]]:
    """Return for each name the sources whose titles have it, and those that link to it by that name.

    A name is a whole title, or the last two words of several: those are what an English title is about.
    """
    titles = [_words(source.title) for source in sources]
    names = {" ".join(words) for words in titles if 0 < len(words) <= 4}
    endings = Counter(" ".join(words[-2:]) for words in set(titles) if len(words) > 2)
    names.update(ending for ending, count in endings.items() if count >= _FEWEST_SOURCES)
    names = {name for name in names if _is_name(name)}
    titled, linking = defaultdict(set), defaultdict(set)
    for number, source in enumerate(sources):
        for name in names.intersection(_runs(titles[number])):
            titled[name].add(number)
        for passage in source.passages:
            for name in names.intersection(" ".join(_words(words)) for words in passage.links):
                linking[name].add(number)
    return titled, linking


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _runs(words: Sequence[str]) -> Iterator[str]:
    for length in range(1, 5):
        for start in range(len(words) - length + 1):
            yield " ".join(words[start : start + length])


def _is_name(name: str) -> bool:
    words = name.split()
    return not STOP_WORDS.intersection((words[0], words[-1])) and not any(map(str.isdigit, words))


def _named_page(name: str, holders: _Ranked, base: str) -> Page | None:
    """Return what each source best says of a name, or None if too few of them use it in a sentence."""
    words = r"[\W_]{1,2}".join(map(re.escape, name.split()))
    wanted = re.compile(rf"(?<![\w-]){words}(?![\w-])", re.IGNORECASE)
    homes = [source for source, _ in holders if slug(source.title) == slug(name)]
    found: dict[str, tuple[Source, Worths, list[int]]] = {}
    for source, worths in holders:
        places = [place for place in worths if _tells_of(name, wanted, source.passages[place])]
        if places and slug(source.title) != slug(name):
            best = max(places, key=worths.__getitem__)
            found.setdefault(source.passages[best].quote.strip(), (source, worths, [best]))
    if len(found) < _FEWEST_SOURCES or len(homes) > 1:
        return None
    title = homes[0].title if homes else Counter(wanted.findall(" ".join(found))).most_common(1)[0][0]
    description = f"What other documents say of {title}."
    blank = Page(topic_path(title), title, base, description=description, subjects=(name,))
    return _gathered(blank, list(found.values())[:_MOST_SOURCES])


def _tells_of(name: str, wanted: re.Pattern[str], passage: Passage) -> bool:
    """Whether a passage opens a paragraph, uses the name, and does more than point to it."""
    if passage.is_code or passage.continues or "\n" in passage.quote or len(passage.quote) not in _TELLING:
        return False
    # One word may be meant in its everyday sense, unless it is a link.
    if " " not in name and not any(_words(words) == (name,) for words in passage.links):
        return False
    prose = "".join(outside_code_spans(passage.quote))
    for words in passage.links:
        prose = prose.replace(words, "")
    is_pointer = len(prose) < _TELLING.start or (bool(passage.links) and "see" in _words(prose))
    return not is_pointer and bool(wanted.search(passage.quote))


def _is_alike(one: Page, other: Page) -> bool:
    own, others = set(one.cited), set(other.cited)
    return one.path == other.path or len(own & others) >= _ALIKE * len(own | others)


def _gathered(blank: Page, chosen: Sequence[tuple[Source, Worths, list[int]]]) -> Page:
    statements = []
    for source, worths, places in chosen:
        statements += quoting(source, with_leads(source, places, worths), is_on_own_page=False)
    return replace(blank, statements=tuple(statements))
