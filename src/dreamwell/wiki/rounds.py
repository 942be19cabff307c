"""A round with a model: explore, write, merge subjects into topics, write those, and verify them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Literal

import msgspec

from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Refused
from dreamwell.redaction import redact
from dreamwell.tasks.asker import Asker
from dreamwell.text import clip
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.markdown import inert, link
from dreamwell.wiki.prompting import make_task
from dreamwell.wiki.topics import Cited, Topic, version_of
from dreamwell.wiki.writers import write_pages

ROUND_DOCUMENTS = 60
_ROUND_CHARACTERS = 6_000_000
_FOUND_BY_A_SEARCH = 10
_BYTES_A_TOPIC = 15_000
_HEADINGS = {"holds": "What the sources hold", "differs": "Where they differ", "next": "Read next"}


class Grouping(msgspec.Struct):
    title: str
    subjects: list[str]


class WikiOutline(msgspec.Struct):
    topics: list[Grouping]
    open: list[str]


class WikiStatement(msgspec.Struct):
    section: Literal["holds", "differs", "next"]
    text: str
    passages: list[int]


class Statements(msgspec.Struct):
    statements: list[WikiStatement]


class StatementVerdict(msgspec.Struct):
    wrong: list[int]


_Said = list[tuple[WikiStatement, list[Cited]]]
"""Statements, each with the passages that it rests on."""


def run_round(draft: Draft, asker: Asker, part: int) -> bool:
    """Run a round, and return whether there was anything to do. A task shows `part` characters at most."""
    wrote = write_round(draft, asker, part)
    pages = list(draft.pages.values())
    if not wrote and all(topic.version == version_of(topic.cited(pages)) for topic in draft.topics):
        return False
    draft.log = replace(draft.log, round=draft.log.round + 1)
    _organise(draft, asker, part)
    _write_topics(draft, asker, part)
    return True


def write_round(draft: Draft, asker: Asker, part: int) -> bool:
    """Write a round's source pages, and return whether any document was left to read."""
    texts = draft.read(unread(draft)[:ROUND_DOCUMENTS], _ROUND_CHARACTERS)
    written = write_pages(draft, asker, texts, part)
    draft.pages = {source: page for source, page in draft.pages.items() if source not in written}
    # Each goes in the log first, so that the log's room is set aside, and leaves it if it gets a page.
    passed = draft.log.passed
    draft.log = replace(draft.log, passed=(*passed, *map(draft.version, written)))
    draft.place([page for page in written.values() if page.passages])
    dropped = [draft.version(source) for source in written if source not in draft.pages]
    draft.log = replace(draft.log, passed=(*passed, *dropped))
    return bool(texts)


def unread(draft: Draft) -> list[str]:
    """Return what a model reads next: changed documents, then by turns the focus's and each search's."""
    done = {page.version for page in draft.pages.values() if page.by_model or page.path in draft.theirs}
    done.update(draft.log.passed, draft.rejected)
    sources, depth = draft.sources, len(done) + ROUND_DOCUMENTS
    searches = [sources.find(item, _FOUND_BY_A_SEARCH) for item in draft.log.open]
    turns = chain.from_iterable(zip_longest(draft.matching(depth), *searches))
    found = dict.fromkeys([*draft.stale, *filter(None, turns)])
    return [source for source in found if draft.version(source) not in done]


def _organise(draft: Draft, asker: Asker, part: int) -> None:
    """Have the model merge the passages' subjects into topics, and name what the next round should seek."""
    filed: dict[str, dict[str, str]] = defaultdict(dict)
    for source, page in sorted(draft.pages.items()):
        for passage in page.passages:
            if passage.subject:
                filed[passage.subject.casefold()].setdefault(source, passage.point)
    if not (filed or unread(draft)) or len(draft.sources.documents) < 2:
        return
    most = max(2, min(40, draft.budget // _BYTES_A_TOPIC))
    sections = _organiser_sections(draft, filed, part)
    (outline,) = asker.ask_all([make_task("organiser", draft.log.focus, sections, WikiOutline, most=most)])
    if outline is None:
        return
    draft.topics = _topics_of(draft, outline.topics[:most], set(filed))
    searches = (redact(clip(item, 100), draft.sources.patterns) for item in outline.open[:5])
    draft.log = replace(draft.log, open=tuple(filter(None, searches)))


def _organiser_sections(draft: Draft, filed: dict[str, dict[str, str]], part: int) -> dict[str, str]:
    """Return what the organiser is shown. `filed` has, for each subject, one point from each source."""
    lines = []
    for subject, points in sorted(filed.items(), key=lambda item: (-len(item[1]), item[0])):
        examples = filter(None, list(points.values())[:2])
        lines.append(f"{subject} ({len(points)}): {' / '.join(examples)}")
    read = sum(page.by_model for page in draft.pages.values()) + len(draft.log.passed)
    return {
        "subjects": "\n".join(lines)[:part],
        "topics so far": "\n".join(f"{topic.title}: {', '.join(topic.subjects)}" for topic in draft.topics),
        f"open, with {read} of {len(draft.sources.documents)} documents read": "\n".join(draft.log.open),
    }


def _topics_of(draft: Draft, groupings: Sequence[Grouping], filed: set[str]) -> list[Topic]:
    """Return a topic for each grouping that has passages and passes the gate. A known one keeps its prose."""
    known = {topic.path: topic for topic in draft.topics}
    topics: dict[str, Topic] = {}
    for grouping in groupings:
        subjects = tuple(sorted({subject.casefold() for subject in grouping.subjects} & filed))
        topic = Topic(clip(grouping.title, 80), subjects)
        cited = topic.cited(list(draft.pages.values()))
        if not cited or topic.path in draft.theirs:
            continue
        if draft.admitted([(topic.title, _evidence(cited))])[0]:
            topics.setdefault(topic.path, replace(known.get(topic.path, topic), subjects=subjects))
    return list(topics.values())


def _write_topics(draft: Draft, asker: Asker, part: int) -> None:
    """Have the model write the prose of each topic whose passages have changed."""
    pages = list(draft.pages.values())
    due = []
    for topic in draft.topics:
        cited = topic.cited(pages)
        if topic.version != version_of(cited):
            due.append((topic, cited))
    tasks = [
        make_task("topic", draft.log.focus, {topic.title: _numbered(cited, part)}, Statements, most=6)
        for topic, cited in due
    ]
    written = {}
    for (topic, cited), answer in zip(due, asker.ask_all(tasks), strict=True):
        if answer:
            written[topic] = _admitted(draft, answer.statements[:6], cited)
    verified = _verified(draft, asker, written, part)
    for place, topic in enumerate(draft.topics):
        if topic in verified:
            prose = _prose(topic, verified[topic])
            draft.topics[place] = replace(topic, prose=prose, version=version_of(topic.cited(pages)))


def _verified(draft: Draft, asker: Asker, written: dict[Topic, _Said], part: int) -> dict[Topic, _Said]:
    """Return the statements that a checker upholds. A topic that could not be checked is left out."""
    verified = {topic: said for topic, said in written.items() if not said}
    doubted = {topic: said for topic, said in written.items() if said}
    checks = [
        make_task("checker", draft.log.focus, {"statements": _with_quotes(said, part)}, StatementVerdict)
        for said in doubted.values()
    ]
    for (topic, said), verdict in zip(doubted.items(), asker.ask_all(checks), strict=True):
        if verdict is None:
            continue
        verified[topic] = [pair for number, pair in enumerate(said, 1) if number not in verdict.wrong]
        for statement, cited in said:
            if (statement, cited) not in verified[topic]:
                reason = "the checker found that its quotes do not bear it out"
                draft.refused.append(Refused(clip(statement.text, 120), reason))
    return verified


def _admitted(draft: Draft, statements: Sequence[WikiStatement], cited: Sequence[Cited]) -> _Said:
    """Return the statements that pass the gate, each with the passages whose numbers it gave."""
    said = []
    for statement in statements:
        numbers = dict.fromkeys(statement.passages[:6])
        said.append((statement, [cited[number - 1] for number in numbers if 0 < number <= len(cited)]))
    passed = draft.admitted([(statement.text, _evidence(own)) for statement, own in said])
    return [pair for pair, is_good in zip(said, passed, strict=True) if is_good]


def _evidence(cited: Sequence[Cited]) -> list[Evidence]:
    return [Evidence(page.source, passage.line, passage.quote) for page, passage in cited]


def _quote(cited: Cited, length: int) -> str:
    page, passage = cited
    return f"{page.title} ({page.date or 'undated'}): {clip(passage.quote, max(length, 200))}"


def _numbered(cited: Sequence[Cited], part: int) -> str:
    """Return the passages as numbered lines, in at most `part` characters."""
    lines = [f"{number}| {_quote(passage, part // len(cited))}" for number, passage in enumerate(cited, 1)]
    return "\n".join(lines)[:part]


def _with_quotes(said: _Said, part: int) -> str:
    """Return the statements numbered, each above its quotes."""
    length = part // sum(len(cited) for _, cited in said)
    blocks = []
    for number, (statement, cited) in enumerate(said, 1):
        quotes = [f"  {_quote(passage, length)}" for passage in cited]
        blocks.append("\n".join([f"{number}| {statement.text}", *quotes]))
    return "\n\n".join(blocks)


def _prose(topic: Topic, said: _Said) -> str:
    """Return the statements as Markdown lists under their sections' headings."""
    blocks = []
    for section, heading in _HEADINGS.items():
        lines = [
            _bullet(topic, statement, cited) for statement, cited in said if statement.section == section
        ]
        if lines:
            blocks += [f"## {heading}", "\n".join(lines)]
    return "\n\n".join(blocks)


def _bullet(topic: Topic, statement: WikiStatement, cited: Sequence[Cited]) -> str:
    links = [link(topic.path, page.path, f"{clip(page.title, 20)}:{passage.line}") for page, passage in cited]
    return f"- {inert(clip(statement.text, 500))} ({', '.join(links)})"
