"""Filing a store's subjects under topics. Topics are its only pages, so no subject may be left out.

The organiser sees only the subjects that have no topic yet, so a later build pays for the new ones alone.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec

from dreamwell.tasks.asker import Asker
from dreamwell.text import clip
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.pages import Page, topic_path
from dreamwell.wiki.prompting import batches, make_task
from dreamwell.wiki.statements import Statement
from dreamwell.wiki.verifying import checked

_REST = "Other subjects"
_TRIES = 2
_STATEMENTS_A_PAGE = 24
_TOPICS_IN_THE_INDEX = 55
"""So many fit with their descriptions. It is an aim, and no limit."""
_EXAMPLE = range(70, 200)


class Filed(msgspec.Struct):
    title: str
    subjects: list[int]
    answers_focus: bool = False


class Filing(msgspec.Struct):
    filed: list[Filed]


def file_subjects(draft: Draft, asker: Asker, part: int) -> None:
    """Put each subject that has no topic under one, old or new."""
    said: dict[str, list[Statement]] = defaultdict(list)
    for page in draft.written.values():
        for statement in page.statements:
            said[statement.heading.casefold()].append(statement)
    aim = min(2 + sum(map(len, said.values())) // _STATEMENTS_A_PAGE, _TOPICS_IN_THE_INDEX)
    for _ in range(_TRIES):
        subjects = _unfiled(draft, said)
        length = min(max(int(0.8 * part) // (len(subjects) + 1) - 40, _EXAMPLE.start), _EXAMPLE.stop)
        lines = {own: f"{own} ({len(said[own])}): {clip(said[own][0].words, length)}" for own in subjects}
        sizes = [len(line) + 6 for line in lines.values()]
        # In turn, since each task must see the topics that the one before has made.
        for group in batches(subjects, sizes, int(0.85 * part), most=len(subjects), share=1):
            sections = {
                "topics so far": "\n".join(_listed(topic, said) for topic in draft.topics)[: part // 7],
                "subjects": "\n".join(f"{number}| {lines[own]}" for number, own in enumerate(group, 1)),
            }
            (answer,) = asker.ask_all([make_task("organiser", draft.log, sections, Filing, aim=aim)])
            if answer is None:
                return
            for filed in answer.filed:
                named = {group[number - 1] for number in filed.subjects if 0 < number <= len(group)}
                _file(draft, filed, [own for own in _unfiled(draft, said) if own in named], said)
    _file(draft, Filed(_REST, []), _unfiled(draft, said), said)


def _unfiled(draft: Draft, said: Mapping[str, Sequence[Statement]]) -> list[str]:
    return sorted(set(said).difference(*(topic.subjects for topic in draft.topics)))


def _listed(topic: Page, said: Mapping[str, Sequence[Statement]]) -> str:
    statements = sum(len(said.get(subject, ())) for subject in topic.subjects)
    return f"{topic.title} ({statements}): {clip(', '.join(topic.subjects), 120)}"


def _file(
    draft: Draft, filed: Filed, subjects: Sequence[str], said: Mapping[str, Sequence[Statement]]
) -> None:
    """Add subjects to the topic with this title, which is made if there is none."""
    if not subjects:
        return
    title = clip(filed.title.replace("`", ""), 60)
    topics = {topic.path: topic for topic in draft.topics}
    if topic_path(title) not in topics:
        sources = draft.read(own.citations[0].source for subject in subjects for own in said[subject])
        title = checked(draft, title, sources) or said[subjects[0]][0].heading or _REST
    path = topic_path(title)
    topic = topics.get(path) or Page(path, title, draft.sources.base, by_model=True)
    topics[path] = replace(
        topic,
        subjects=(*topic.subjects, *subjects),
        answers_focus=topic.answers_focus or (filed.answers_focus and bool(draft.log.focus)),
    )
    draft.topics = list(topics.values())
