"""A build with a model: rounds that explore, write source pages and merge their subjects; then the topics."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain, zip_longest

import msgspec

from dreamwell.redaction import redact
from dreamwell.tasks.asker import Asker
from dreamwell.text import clip
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.filing import file_subjects
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.pages import Page, topic_path
from dreamwell.wiki.prompting import make_task
from dreamwell.wiki.topic_writers import write_topics
from dreamwell.wiki.verifying import checked
from dreamwell.wiki.writers import write_pages

ROUND_DOCUMENTS = 60
_ROUND_CHARACTERS = 6_000_000
_FOUND_BY_A_SEARCH = 10
_STATEMENTS_A_TOPIC = 20
_MOST_TOPICS = 40


class Grouping(msgspec.Struct):
    title: str
    subjects: list[str]
    answers_focus: bool = False


class WikiOutline(msgspec.Struct):
    topics: list[Grouping]
    open: list[str]


def run_rounds(draft: Draft, asker: Asker, part: int, most: int) -> None:
    """Run up to `most` rounds, and then write the topics. A task shows `part` characters at most.

    A store is read whole, in one round.
    """
    if draft.log.store:
        _map_store(draft, asker, part)
        return
    for rounds_left in reversed(range(most)):
        if not write_round(draft, asker, part):
            break
        draft.log = replace(draft.log, round=draft.log.round + 1)
        if asker.problems:
            break
        # Between rounds, the organiser only says what to search for, which matters if not all can be read.
        if 0 < rounds_left * ROUND_DOCUMENTS < len(draft.sources.documents) - len(draft.read_by_model):
            _organise(draft, asker, part)
    reading = digest(sorted(draft.read_by_model))
    if reading == draft.log.organised or not draft.read_by_model:
        return
    _organise(draft, asker, part)
    if write_topics(draft, asker, part) and not asker.problems:
        draft.log = replace(draft.log, organised=reading)


def _map_store(draft: Draft, asker: Asker, part: int) -> None:
    if write_round(draft, asker, part):
        draft.log = replace(draft.log, round=draft.log.round + 1)
    file_subjects(draft, asker, part)
    write_topics(draft, asker, part)


def write_round(draft: Draft, asker: Asker, part: int) -> bool:
    """Write a round's source pages, and return whether any document was left to read."""
    if draft.log.store:
        sources = list(filter(None, map(draft.sources.read, unread(draft))))
    else:
        sources = draft.read(unread(draft)[:ROUND_DOCUMENTS], _ROUND_CHARACTERS)
    if not sources:
        return False
    for name, page in write_pages(draft, asker, sources, part).items():
        draft.read_by_model.add(page.version)
        if page.statements or draft.log.store:
            draft.written[name] = page
    return True


def unread(draft: Draft) -> list[str]:
    """Return what a model reads next: changed documents, then by turns the focus's and each search's."""
    if draft.log.store:
        return [name for name in draft.sources.documents if draft.version(name) not in draft.read_by_model]
    depth = len(draft.read_by_model) + len(draft.theirs) + len(draft.rejected) + ROUND_DOCUMENTS
    searches = [draft.sources.find(item, _FOUND_BY_A_SEARCH) for item in draft.log.open]
    turns = chain.from_iterable(zip_longest(draft.matching(depth), *searches))
    found = dict.fromkeys([*draft.stale, *filter(None, turns)])
    return [
        name for name in found if draft.version(name) not in draft.read_by_model and not draft.is_held(name)
    ]


def _organise(draft: Draft, asker: Asker, part: int) -> None:
    """Have the model merge the statements' subjects into topics, and name what the next round should seek."""
    filed: dict[str, dict[str, str]] = defaultdict(dict)
    for name, page in sorted(draft.written.items()):
        for statement in page.statements:
            if statement.heading:
                filed[statement.heading.casefold()].setdefault(name, statement.words)
    if not (filed or unread(draft)) or len(draft.sources.documents) < 2:
        return
    statements = sum(len(page.statements) for page in draft.written.values())
    most = min(max(3, statements // _STATEMENTS_A_TOPIC, len(draft.topics)), _MOST_TOPICS)
    sections = _organiser_sections(draft, filed, part)
    (outline,) = asker.ask_all([make_task("organiser", draft.log, sections, WikiOutline, most=most)])
    if outline is None:
        return
    draft.topics = _topics_of(draft, outline.topics[:most], set(filed))
    searches = (redact(clip(item, 100), draft.sources.patterns) for item in outline.open[:5])
    draft.log = replace(draft.log, open=tuple(filter(None, searches)))


def _organiser_sections(draft: Draft, filed: dict[str, dict[str, str]], part: int) -> dict[str, str]:
    """Return what the organiser is shown. `filed` has, for each subject, one statement from each source."""
    length = min(200, max(40, part // (2 * len(filed) + 1) - 30))
    lines = []
    for subject, said in sorted(filed.items(), key=lambda item: (-len(item[1]), item[0])):
        examples = [clip(words, length) for words in list(said.values())[:2] if words]
        lines.append(f"{subject} ({len(said)}): {' / '.join(examples)}")
    read = f"{len(draft.read_by_model)} of {len(draft.sources.documents)} documents read"
    return {
        "subjects": "\n".join(lines)[:part],
        "topics so far": "\n".join(f"{topic.title}: {', '.join(topic.subjects)}" for topic in draft.topics),
        f"open, with {read}": "\n".join(draft.log.open),
    }


def _topics_of(draft: Draft, groupings: list[Grouping], filed: set[str]) -> list[Page]:
    """Return a topic for each grouping that has statements. A known one keeps what was written for it."""
    known = {topic.path: topic for topic in draft.topics}
    topics: dict[str, Page] = {}
    for grouping in groupings:
        title = clip(grouping.title.replace("`", ""), 80)
        topic = known.get(topic_path(title)) or Page(
            topic_path(title), title, draft.sources.base, by_model=True
        )
        subjects = {subject.casefold() for subject in grouping.subjects} & filed.union(topic.subjects)
        names = [
            name
            for name, page in draft.written.items()
            if any(statement.heading.casefold() in subjects for statement in page.statements)
        ]
        if (
            subjects
            and topic.path not in topics
            and checked(draft, title, draft.read([*names, *topic.cited]))
        ):
            topics[topic.path] = replace(
                topic, subjects=tuple(sorted(subjects)), answers_focus=grouping.answers_focus
            )
    return list(topics.values())
