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


def run_round(draft: Draft, asker: Asker, part: int) -> bool:
    """Whether there was anything to do. `part` is how many characters a task can show."""
    wrote = write_round(draft, asker, part)
    pages = list(draft.pages.values())
    if not wrote and all(topic.version == version_of(topic.cited(pages)) for topic in draft.topics):
        return False
    draft.log = replace(draft.log, round=draft.log.round + 1)
    _organise(draft, asker, part)
    _write_topics(draft, asker, part)
    return True


def write_round(draft: Draft, asker: Asker, part: int) -> bool:
    """The source pages of a round, and whether any document was left to read."""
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
    """What a model reads next: changed documents, then by turns the focus's and each open search's."""
    done = {page.version for page in draft.pages.values() if page.by_model or page.path in draft.theirs}
    done.update(draft.log.passed, draft.rejected)
    sources, depth = draft.sources, len(done) + ROUND_DOCUMENTS
    searches = [sources.find(item, _FOUND_BY_A_SEARCH) for item in draft.log.open]
    turns = chain.from_iterable(zip_longest(draft.matching(depth), *searches))
    found = dict.fromkeys([*draft.stale, *filter(None, turns)])
    return [source for source in found if draft.version(source) not in done]


def _organise(draft: Draft, asker: Asker, part: int) -> None:
    filed: dict[str, dict[str, str]] = defaultdict(dict)
    for source, page in sorted(draft.pages.items()):
        for passage in filter(lambda each: each.subject, page.passages):
            filed[passage.subject.casefold()].setdefault(source, passage.point)
    lines = [
        f"{subject} ({len(points)}): {' / '.join(filter(None, list(points.values())[:2]))}"
        for subject, points in sorted(filed.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    read = sum(page.by_model for page in draft.pages.values()) + len(draft.log.passed)
    sections = {
        "subjects": "\n".join(lines)[:part],
        "topics so far": "\n".join(f"{topic.title}: {', '.join(topic.subjects)}" for topic in draft.topics),
        f"open, with {read} of {len(draft.sources.documents)} documents read": "\n".join(draft.log.open),
    }
    most = max(2, min(40, draft.budget // _BYTES_A_TOPIC))
    tasks = (
        [make_task("organiser", draft.log.focus, sections, WikiOutline, most=most)]
        if len(draft.sources.documents) > 1
        else []
    )
    for plan in filter(None, asker.ask_all(tasks if filed or unread(draft) else [])):
        known = {topic.path: topic for topic in draft.topics}
        topics: dict[str, Topic] = {}
        for each in plan.topics[:most]:
            subjects = tuple(sorted({subject.casefold() for subject in each.subjects} & filed.keys()))
            topic = Topic(clip(each.title, 80), subjects)
            cited = topic.cited(list(draft.pages.values()))
            if (
                cited
                and topic.path not in draft.theirs
                and draft.admitted([(topic.title, _evidence(cited))])[0]
            ):
                topics.setdefault(topic.path, replace(known.get(topic.path, topic), subjects=subjects))
        draft.topics = list(topics.values())
        searches = (redact(clip(item, 100), draft.sources.patterns) for item in plan.open[:5])
        draft.log = replace(draft.log, open=tuple(filter(None, searches)))


def _write_topics(draft: Draft, asker: Asker, part: int) -> None:
    pages, focus = list(draft.pages.values()), draft.log.focus
    due = [
        (topic, cited) for topic in draft.topics if topic.version != version_of(cited := topic.cited(pages))
    ]
    tasks = [
        make_task("topic", focus, {topic.title: _numbered(cited, part)}, Statements, most=6)
        for topic, cited in due
    ]
    written = {
        topic: _admitted(draft, answer.statements[:6], cited)
        for (topic, cited), answer in zip(due, asker.ask_all(tasks), strict=True)
        if answer
    }
    doubted = {topic: said for topic, said in written.items() if said}
    checks = [
        make_task("checker", focus, {"statements": _with_quotes(said, part)}, StatementVerdict)
        for said in doubted.values()
    ]
    for (topic, said), verdict in zip(doubted.items(), asker.ask_all(checks), strict=True):
        if verdict is None:
            del written[topic]
            continue
        written[topic] = [each for number, each in enumerate(said, 1) if number not in verdict.wrong]
        wrong = (each[0].text for each in said if each not in written[topic])
        draft.refused += [
            Refused(clip(text, 120), "the checker found that its quotes do not bear it out") for text in wrong
        ]
    draft.topics = [
        replace(topic, prose=_prose(topic, written[topic]), version=version_of(topic.cited(pages)))
        if topic in written
        else topic
        for topic in draft.topics
    ]


_Said = list[tuple[WikiStatement, list[Cited]]]


def _admitted(draft: Draft, statements: Sequence[WikiStatement], cited: Sequence[Cited]) -> _Said:
    said = [
        (each, [cited[number - 1] for number in dict.fromkeys(each.passages[:6]) if 0 < number <= len(cited)])
        for each in statements
    ]
    passed = draft.admitted([(each.text, _evidence(own)) for each, own in said])
    return [each for each, good in zip(said, passed, strict=True) if good]


def _evidence(cited: Sequence[Cited]) -> list[Evidence]:
    return [Evidence(page.source, each.line, each.quote) for page, each in cited]


def _quote(cited: Cited, length: int) -> str:
    page, each = cited
    return f"{page.title} ({page.date or 'undated'}): {clip(each.quote, max(length, 200))}"


def _numbered(cited: Sequence[Cited], part: int) -> str:
    return "\n".join(f"{number}| {_quote(each, part // len(cited))}" for number, each in enumerate(cited, 1))[
        :part
    ]


def _with_quotes(said: _Said, part: int) -> str:
    length = part // sum(len(own) for _, own in said)
    return "\n\n".join(
        "\n".join([f"{number}| {each.text}", *(f"  {_quote(one, length)}" for one in own)])
        for number, (each, own) in enumerate(said, 1)
    )


def _prose(topic: Topic, said: _Said) -> str:
    blocks = []
    for section, heading in _HEADINGS.items():
        lines = [
            f"- {inert(clip(each.text, 500))} ("
            + ", ".join(
                link(topic.path, page.path, f"{clip(page.title, 20)}:{one.line}") for page, one in own
            )
            + ")"
            for each, own in said
            if each.section == section
        ]
        blocks += [f"## {heading}", "\n".join(lines)] if lines else []
    return "\n\n".join(blocks)
