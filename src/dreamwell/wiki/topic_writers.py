"""One writer for each topic merges the statements filed under it, and a checker reads the result.

A model says which statement replaced which, or that they disagree. Code adds the citations and the dates.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from dreamwell.dream.report import Refused
from dreamwell.tasks.asker import Asker
from dreamwell.text import clip
from dreamwell.wiki.dates import dates_in
from dreamwell.wiki.draft import Draft, unedited
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.pages import DISPUTED, OPEN, REPLACED, Page
from dreamwell.wiki.prompting import batches, make_task
from dreamwell.wiki.statements import KEY, Citation, Statement
from dreamwell.wiki.verifying import checked, checked_aliases, is_borne_out

_MOST_STATEMENTS = 40
_MOST_CITATIONS = 6
_SHOWN_OF_A_QUOTE = 400


class MergedStatement(msgspec.Struct, kw_only=True):
    section: str = ""
    text: str = ""
    cites: list[int]
    disputed: bool = False
    replaced_by: list[int] = []
    until: str = ""
    quote: bool = False
    open: bool = False


class MergedTopic(msgspec.Struct, kw_only=True):
    topic: int
    description: str
    aliases: list[str] = []
    statements: list[MergedStatement]
    dropped: list[int] = []


class TopicAnswer(msgspec.Struct):
    merged: list[MergedTopic]


class StatementVerdict(msgspec.Struct):
    wrong: list[int]


@dataclass(frozen=True)
class _Due:
    topic: Page
    """With the version that it is about to have."""
    filed: list[Statement]
    shown: str
    unshown: list[Statement]


def write_topics(draft: Draft, asker: Asker, part: int) -> bool:
    """Write each topic whose statements have changed, and return whether all were written.

    One that goes unanswered or unchecked stays as it was.
    """
    due = []
    for topic in draft.topics:
        filed = _filed_under(draft, topic)
        version = digest([(statement.words, statement.citations[0].lines) for statement in filed])
        if filed and version != topic.version and not draft.is_held_topic(topic):
            due.append(_due(draft, replace(topic, version=version), filed, part))
    groups = batches(due, [len(item.shown) for item in due], part // 2, share=0.8 if draft.log.store else 0.6)
    tasks = []
    for group in groups:
        sections = {f"topic {number}: {item.topic.title}": item.shown for number, item in enumerate(group, 1)}
        limits = {} if draft.log.store else {"most": _MOST_STATEMENTS}
        task = make_task("topic", draft.log, sections, TopicAnswer, **limits)
        tasks.append(replace(task, output_tokens=max(task.output_tokens, len(task.prompt) // 5)))
    written = []
    for group, answer in zip(groups, asker.ask_all(tasks), strict=True):
        by_number = {merged.topic: merged for merged in answer.merged} if answer else {}
        for number, item in enumerate(group, 1):
            if number in by_number:
                written.append(_topic(draft, item, by_number[number]))
            elif answer:
                draft.remarks.append(f"The model's answer left out the topic {item.topic.title}.")
    upheld = {topic.path: topic for topic in _upheld(draft, asker, written, part)}
    draft.topics = [upheld.get(topic.path, topic) for topic in draft.topics]
    return len(upheld) == len(due)


def _filed_under(draft: Draft, topic: Page) -> list[Statement]:
    """Return the source pages' statements on a topic, oldest first, and its own that they no longer have."""
    filed = draft.filed_under(topic)
    said = (statement for page in draft.written.values() for statement in page.statements)
    known = {citation.lines for statement in said for citation in statement.citations}
    filed += [own for own in topic.statements if any(cited.lines not in known for cited in own.citations)]
    return sorted(filed, key=lambda statement: statement.citations[0].date)


def _due(draft: Draft, topic: Page, filed: list[Statement], part: int) -> _Due:
    """Return a topic with its statements numbered, without the weakest if a task cannot hold them all."""
    lines = {statement: _shown(draft, statement) for statement in filed}
    kept, room = set[Statement](), part
    for statement in sorted(lines, key=lambda statement: -statement.worth):
        room -= len(lines[statement]) + 6
        if room >= 0 or not kept:
            kept.add(statement)
    if len(kept) < len(lines):
        draft.remarks.append(
            f"The writer of {topic.title} was shown {len(kept)} of its {len(lines)} statements."
        )
    filed = [statement for statement in lines if statement in kept]
    shown = "\n".join(f"{at}| {lines[statement]}" for at, statement in enumerate(filed, 1))
    return _Due(topic, filed, shown, unshown=[statement for statement in lines if statement not in kept])


def _shown(draft: Draft, statement: Statement) -> str:
    quote = clip(" ".join(quote.words for quote in statement.quotes), _SHOWN_OF_A_QUOTE)
    shown = f"{_who(draft, statement.citations[0])}: {statement.words}"
    if statement.is_open:
        shown += " [open]"
    return f"{shown} Quote: {quote}" if quote else shown


def _who(draft: Draft, citation: Citation) -> str:
    if draft.log.store:
        return f"{citation.speaker or 'note'} ({citation.date or 'undated'})"
    page = draft.written.get(citation.source)
    return f"{page.title if page else citation.source} ({citation.date or 'undated'})"


def _support(draft: Draft, citation: Citation) -> str:
    source = draft.sources.read(citation.source)
    return citation.support_in(source) if source else ""


def _topic(draft: Draft, due: _Due, merged: MergedTopic) -> Page:
    """Return the topic as written: what holds by section, then what is disputed, then what was replaced."""
    sources = draft.read(citation.source for statement in due.filed for citation in statement.citations)
    sections: dict[str, list[Statement]] = {"": []}
    for statement in (_all_facts if draft.log.store else _best_facts)(draft, due, merged):
        sections.setdefault(statement.heading, []).append(statement)
    order = sorted(sections, key=lambda heading: (heading == REPLACED, heading == DISPUTED))
    return replace(
        due.topic,
        description=checked(draft, clip(merged.description, 200), sources),
        aliases=checked_aliases(draft, merged.aliases, due.topic.title, sources),
        statements=tuple(dict.fromkeys(statement for heading in order for statement in sections[heading])),
    )


def _best_facts(draft: Draft, due: _Due, merged: MergedTopic) -> Iterator[Statement]:
    """Yield the statements of a folder's topic, which are those that its writer wrote."""
    for rank, written in enumerate(merged.statements[:_MOST_STATEMENTS]):
        if statement := _statement(draft, due, written):
            # That sources disagree matters most, since no source's own page shows it.
            worth = KEY if statement.heading == DISPUTED else KEY - 1 - rank / _MOST_STATEMENTS
            yield replace(statement, worth=worth)


def _all_facts(draft: Draft, due: _Due, merged: MergedTopic) -> Iterator[Statement]:
    """Yield the statements of a store's topic. No other page has them, so one goes only if it is dropped."""
    settled = set(_picked(due.filed, merged.dropped))
    for written in merged.statements:
        cited = _picked(due.filed, written.cites)
        section = checked(
            draft, clip(written.section, 60), draft.read(own.citations[0].source for own in cited)
        )
        entries = [written]
        if not written.text.strip():
            entries = [
                msgspec.structs.replace(written, text=own.words, cites=[due.filed.index(own) + 1])
                for own in cited
            ]
        for entry in entries:
            if statement := _statement(draft, due, entry):
                used = _picked(due.filed, entry.cites)
                settled.update(used)
                heading = statement.heading
                if heading not in (DISPUTED, REPLACED):
                    heading = OPEN if written.open else section
                yield replace(
                    statement, heading=heading, section=section, worth=max(own.worth for own in used)
                )
    yield from (unedited(own) for own in (*due.filed, *due.unshown) if own not in settled)


def _statement(draft: Draft, due: _Due, written: MergedStatement) -> Statement | None:
    """Return a merged statement with the citations of those that it names, or None if it is refused."""
    cited, newer = (_picked(due.filed, numbers) for numbers in (written.cites, written.replaced_by))
    words = clip(written.text, 600)
    if not (cited and words):
        draft.refused.append(Refused(clip(words, 120), "it cites no evidence"))
        return None
    if written.quote:
        cited.sort(key=lambda statement: not statement.quotes)
    own = _citations(cited)
    replacing = [citation for citation in _citations(newer) if citation not in own]
    sources = draft.read(citation.source for citation in (*own, *replacing))
    support = " ".join(_shown(draft, statement) for statement in (*cited, *newer))
    support += " ".join(f" {_support(draft, citation)}" for citation in (*own, *replacing))
    is_kept = any(words == statement.words for statement in cited)
    if not (is_kept or is_borne_out(draft, words, support, sources)):
        return None
    quotes = cited[0].quotes if written.quote else ()
    if replacing:
        return _replaced(Statement(own, words, quotes), replacing, written.until, support)
    if written.disputed and len(own) > 1:
        return Statement(own, words, quotes, heading=DISPUTED)
    return Statement(own, words, quotes, heading=checked(draft, clip(written.section, 60), sources))


def _picked(filed: Sequence[Statement], numbers: Sequence[int]) -> list[Statement]:
    return [filed[number - 1] for number in dict.fromkeys(numbers) if 0 < number <= len(filed)]


def _citations(statements: Sequence[Statement]) -> tuple[Citation, ...]:
    """Return the places that the statements cite, each once, with all the words that they rest on there."""
    supports: dict[Citation, list[str]] = {}
    for statement in statements:
        for citation in statement.citations:
            if not citation.replaces:
                supports.setdefault(citation, []).append(citation.support)
    merged = [
        replace(citation, support=" ".join(dict.fromkeys(words)).strip())
        for citation, words in supports.items()
    ]
    return tuple(merged[:_MOST_CITATIONS])


def _replaced(statement: Statement, replacing: Sequence[Citation], until: str, support: str) -> Statement:
    """Return a statement that no longer holds: until a date that its sources state, or else that of the next.

    An older source replaces nothing unless it says when, so then the two only disagree.
    """
    dates = [citation.date for citation in replacing if citation.date]
    last_said = max(citation.date for citation in statement.citations)
    if until not in dates_in(support) or until < last_said:
        until = min((date for date in dates if date >= last_said), default="")
    if dates and not until:
        words = f"{statement.words} An older source says otherwise."
        return replace(statement, words=words, citations=(*statement.citations, *replacing), heading=DISPUTED)
    held = f"Held until {until}." if until else "No source says until when it held."
    citations = (*statement.citations, *(replace(citation, replaces=True) for citation in replacing))
    return replace(statement, words=f"{statement.words} {held}", citations=citations, heading=REPLACED)


def _upheld(draft: Draft, asker: Asker, topics: Sequence[Page], part: int) -> list[Page]:
    """Return the topics without the statements that a checker finds wrong. One not checked is left out."""
    said = [(topic.path, statement) for topic in topics for statement in topic.statements]
    if draft.log.store:
        # A reader's own words need no second reading, nor do those that an earlier build has had read.
        known = {own.words for page in draft.all_written for own in page.statements}
        said = [(path, statement) for path, statement in said if statement.words not in known]
    shown = [(path, statement, _with_supports(draft, statement, part)) for path, statement in said]
    groups = batches(
        shown,
        [len(text) for _, _, text in shown],
        part,
        most=len(shown),
        share=0.9 if draft.log.store else 0.6,
    )
    tasks = []
    for group in groups:
        numbered = "\n\n".join(f"{number}| {text}" for number, (_, _, text) in enumerate(group, 1))
        tasks.append(make_task("checker", draft.log, {"statements": numbered}, StatementVerdict))
    unchecked, wrong = set[str](), set()
    for group, verdict in zip(groups, asker.ask_all(tasks), strict=True):
        if verdict is None:
            unchecked.update(path for path, _, _ in group)
            continue
        for number, (path, statement, _) in enumerate(group, 1):
            if number in verdict.wrong:
                wrong.add((path, statement))
                reason = "the checker found that its passages do not bear it out"
                draft.refused.append(Refused(clip(statement.words, 120), reason))
    return [
        draft.without(topic, [own for own in topic.statements if (topic.path, own) in wrong])
        for topic in topics
        if topic.path not in unchecked
    ]


def _with_supports(draft: Draft, statement: Statement, part: int) -> str:
    """Return a statement above the sources' own words."""
    length = part // (len(statement.citations) + 1)
    lines = [statement.words + (" [Sources disagree.]" if statement.heading == DISPUTED else "")]
    for citation in statement.citations:
        who = ("Replaced by " if citation.replaces else "") + _who(draft, citation)
        source = draft.sources.read(citation.source)
        if source and (heading := source.heading_at(citation.line)):
            who += f", under {heading}"
        lines.append(f"  {who}: {clip(_support(draft, citation), length)}")
    return "\n".join(lines)
