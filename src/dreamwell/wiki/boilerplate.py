"""Text that many sources share, such as a banner or a footer, and that so says nothing of any of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import groupby

from dreamwell.wiki.source import Passage, Source

_FEWEST, _ENOUGH = 3, 8
"""Many is a tenth of the sources, but no fewer and no more than these."""
_MARGIN = 1000
"""Characters at either end of a source that can be a banner or a footer."""
_SHORTEST_IN_BODY = 60
"""A shorter passage, such as `Default: false`, repeats by chance."""
_ADDRESS = re.compile(r"(?<![a-z])[a-z]++://\S++")


class Boilerplate:
    def __init__(self, sources: Collection[Source]) -> None:
        # Sources of one title are versions of one document, and count once.
        titles: dict[str, set[str]] = defaultdict(set)
        for source in sources:
            for passage in source.passages:
                titles[_key(passage)].add(source.title)
        many = min(max(len(sources) // 10, _FEWEST), _ENOUGH)
        self._shared = {key for key, holders in titles.items() if len(holders) >= many}

    def margins(self, source: Source) -> set[int]:
        """Return the places of the shared passages with which a source begins or ends."""
        places = range(len(source.passages))
        found = {*self._run(source, places), *self._run(source, reversed(places))}
        # A source that has nothing else is a copy, which is another matter.
        return set() if len(found) == len(places) else found

    def repeats(self, source: Source) -> set[int]:
        """Return the places of all a source's shared passages, but for short ones that stand alone."""
        if not self._shared:
            return set()
        shared = [place for place, own in enumerate(source.passages) if self._is_shared(source, own)]
        found = set()
        for _, group in groupby(enumerate(shared), key=lambda pair: pair[1] - pair[0]):
            run = [place for _, place in group]
            if sum(len(source.passages[place].quote) for place in run) >= _SHORTEST_IN_BODY:
                found.update(run)
        return found

    def _run(self, source: Source, places: Iterable[int]) -> list[int]:
        run, length = [], 0
        for place in places:
            length += len(source.passages[place].quote)
            if length > _MARGIN or not self._is_shared(source, source.passages[place]):
                break
            run.append(place)
        return run

    def _is_shared(self, source: Source, passage: Passage) -> bool:
        if _key(passage) not in self._shared:
            return False
        # Many pages may give the command that installs a thing, and the page on installing still needs it.
        return not passage.is_code or passage is not next(code for code in source.passages if code.is_code)


def _key(passage: Passage) -> str:
    """Return a passage's words, without the addresses in which banners differ."""
    words = passage.quote.strip()
    return _ADDRESS.sub("", words) if "://" in words and not passage.is_code else words
