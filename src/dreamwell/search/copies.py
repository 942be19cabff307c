"""Finding a claim once, and not again in the profile, the index or a session that printed it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dreamwell.notes.index import find_index
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.profile import is_profile
from dreamwell.notes.wording import fact_key
from dreamwell.search.hits import Fact, Hit, Match

_WORD = re.compile(r"\w+")
_LISTED = 80
_TELLING_BYTES = 24
"""Less than this, about five words, stands in two texts by chance."""


class _Original:
    """A claim that was found, and the hit that stands for it."""

    def __init__(self, match: Match) -> None:
        self.hit = match.hit
        self.text = match.text
        self.fact = match.fact
        self.file_name = posixpath.basename(match.hit.source)
        self.is_in_index = bool(find_index([self.file_name]))
        self.words = _words(match.text)
        self.lines = [words for line in match.text.splitlines() if (words := _words(line)).strip()]
        self.shown_as = self

    def take_place_of(self, copy: Hit) -> None:
        """Rank this claim as high as a copy of it that is left out."""
        shown = self.shown_as
        shown.hit = replace(shown.hit, score=max(shown.hit.score, copy.score))


def wording_key(fact: Fact) -> str:
    """Return what two claims share if they have the same words, after the same lead-ins."""
    return "\n".join(map(fact_key, [*(lead_in.text for lead_in in fact.lead_ins), fact.words]))


def is_same_fact(one: Fact, other: Fact) -> bool:
    """Return whether two claims say the same of the same time. One of them may lack the other's `Since`."""
    if (wording_key(one), one.condition, one.until) != (wording_key(other), other.condition, other.until):
        return False
    return one.since == other.since or not (one.since and other.since)


def without_copies(
    claims: Sequence[Match], events: Sequence[Match], withdrawn: Sequence[Match] = ()
) -> tuple[list[Hit], list[Hit]]:
    """Return the claims and the events, less those that only repeat one of the claims.

    `withdrawn` are claims that are not to be found, and so neither are the lines that say them in the index.
    """
    originals = [_Original(claim) for claim in claims]
    in_notes = [original for original in originals if not original.is_in_index]
    _join_repeats(in_notes)
    for line in [original for original in originals if original.is_in_index]:
        is_stale = any(_says(line, claim.fact) for claim in withdrawn if claim.hit.source != line.hit.source)
        if is_stale and not any(_says(line, claim.fact) for claim in in_notes):
            originals.remove(line)
        elif listed := _listed_by(line, in_notes):
            listed.take_place_of(line.hit)
            line.shown_as = listed.shown_as
    kept = []
    for event in events:
        if copied := _copied_by(event, originals):
            copied.take_place_of(event.hit)
        else:
            kept.append(event.hit)
    return [original.hit for original in originals if original.shown_as is original], kept


def _join_repeats(claims: Sequence[_Original]) -> None:
    """Have each fact shown by the one of its claims that says most."""
    shown: defaultdict[tuple[str, str], list[_Original]] = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: -len(claim.text)):
        alike = shown[claim.hit.store, fact_key(claim.fact.words if claim.fact else "")]
        if first := next((other for other in alike if _repeats(claim, other)), None):
            first.take_place_of(claim.hit)
            claim.shown_as = first
        else:
            alike.append(claim)


def _repeats(claim: _Original, other: _Original) -> bool:
    """Return whether two claims are one fact. The same plain words in two notes may be about two people."""
    if not (claim.fact and other.fact and claim.fact.words and is_same_fact(claim.fact, other.fact)):
        return False
    if claim.fact.is_labelled and other.fact.is_labelled:
        return True
    return is_profile(claim.hit.source) != is_profile(other.hit.source)


def _says(line: _Original, fact: Fact | None) -> bool:
    """Return whether a line of an index has a claim's words, or as many of them as such a line holds."""
    if fact is None or line.fact is None or not fact.words:
        return False
    if line.fact.links:
        return _words(fact.words)[:_LISTED] in line.words
    return fact_key(fact.words) == fact_key(line.fact.words)


def _listed_by(line: _Original, claims: Sequence[_Original]) -> _Original | None:
    """Return the claim that a line of an index says again, or else the closest in a note that it links to."""
    claims = [claim for claim in claims if claim.hit.store == line.hit.store]
    for claim in claims:
        if _is_telling(line.words) and line.words in claim.words:
            return claim
        if line.fact and claim.fact and wording_key(line.fact) == wording_key(claim.fact):
            return claim
    paths = {claim.hit.source for claim in claims}
    linked = {resolve(link, line.hit.source, paths) for link in find_links(line.text.strip())}
    own_words = set(line.words.split())
    return max(
        (claim for claim in claims if claim.hit.source in linked),
        key=lambda claim: len(own_words.intersection(claim.words.split())),
        default=None,
    )


def _copied_by(event: Match, claims: Sequence[_Original]) -> _Original | None:
    """Return the claim that an event reads, writes or echoes. What a person typed is never a copy."""
    if not claims or event.hit.origin == "user":
        return None
    words = _words(event.text)
    for claim in claims:
        # Line by line, since tools put numbers and file names between them.
        copied = "".join(line for line in claim.lines if line in words)
        if not _is_telling(copied):
            continue
        if event.hit.origin == "assistant":
            # An agent that quotes a note may go on to say that it is wrong.
            opening = event.text.partition("\n")[0]
            is_file_call = opening.endswith(claim.file_name) or "<<" in opening
            if not is_file_call and 2 * len(copied) < len(words):
                continue
        if claim.file_name in event.text or 2 * len(copied) >= len(claim.words):
            return claim
    return None


def _words(text: str) -> str:
    """Return a text's words alone, each between spaces."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _is_telling(words: str) -> bool:
    return len(words.encode(errors="replace")) >= _TELLING_BYTES
