"""A store's topics without a model: its notes' claims by subject, each with its date and its evidence."""

import posixpath
from dataclasses import replace

from dreamwell.notes.claims import Claim
from dreamwell.recall.timing import today
from dreamwell.text import clip
from dreamwell.wiki.note_reading import words_of
from dreamwell.wiki.pages import OPEN, REPLACED, Page, topic_path
from dreamwell.wiki.source import Passage, Source
from dreamwell.wiki.statements import KEY, Statement, cite
from dreamwell.wiki.store_sources import StoreSources

_FEWEST_CLAIMS = 4
"""A shorter note shares a page with those of its type or folder."""
_MOST_EVIDENCE = 3
_LONGEST = 1200


def claim_topics(sources: StoreSources) -> list[Page]:
    """Return a topic for each long note, and one for each type or folder of short ones."""
    topics: dict[str, Page] = {}
    for path, note in sources.notes.items():
        source = sources.read(path)
        if not (source and source.passages):
            continue
        is_short = len(source.passages) < _FEWEST_CLAIMS
        group = note.front_matter.get("type") or posixpath.basename(posixpath.dirname(path)) or "notes"
        title = clip(group.capitalize(), 60) if is_short else source.title
        claims = {claim.start: claim for claim in sources.claims_of(path)}
        statements = []
        for passage in source.passages:
            claim = claims[source.line_at(passage.start)]
            heading = "" if claim.shape == "entry" or claim.heading == title else clip(claim.heading, 60)
            section = source.title if is_short else heading
            statements.append(_statement(sources, source, passage, claim, section))
        blank = Page(topic_path(title), title, sources.base, "" if is_short else source.description)
        topic = topics.get(blank.path, blank)
        topics[topic.path] = replace(topic, statements=(*topic.statements, *statements))
    return list(topics.values())


def _statement(
    sources: StoreSources, note: Source, passage: Passage, claim: Claim, section: str
) -> Statement:
    words, heading = clip(words_of(claim), _LONGEST), section
    if claim.status == "retired" or (claim.until and not today().shows("", claim.until, is_retired=False)):
        held = f"Held until {claim.until}." if claim.until else "No source says until when it held."
        words, heading = f"{words} {held}", REPLACED
    elif claim.kind == "hypothesis" or claim.status == "disputed":
        words, heading = f"{'Disputed' if claim.status == 'disputed' else 'Hypothesis'}: {words}", OPEN
    elif claim.status == "unconfirmed":
        words = f"Unconfirmed: {words}"
    citations = (cite(note, [passage], note.date), *sources.evidence_of(claim)[:_MOST_EVIDENCE])
    worth = KEY if len(citations) > 1 or claim.kind or claim.status else KEY - 1
    return Statement(citations, words, heading=heading, section=section, worth=worth)
