"""One writer for each document. It chooses sentences by number, so a quote cannot be mistyped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Refused
from dreamwell.redaction import find_secrets
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.task import Task
from dreamwell.text import clip, squeeze
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.extraction import relevance
from dreamwell.wiki.pages import KEY, PagePassage, SourcePage
from dreamwell.wiki.prompting import make_task
from dreamwell.wiki.reading import date_of, sentences

PART = 70_000
"""Characters of a document in one task."""

_MOST_PARTS = 12


class Choice(msgspec.Struct):
    first: int
    last: int
    subject: str
    point: str
    key: bool


class WriterAnswer(msgspec.Struct):
    summary: str
    date: str
    passages: list[Choice]


def write_pages(draft: Draft, asker: Asker, texts: Mapping[str, str], part: int) -> dict[str, SourcePage]:
    """Return a page, perhaps without passages, for each document that was answered in full."""
    room = max(1, min(30, 60 * draft.budget // (sum(map(len, texts.values())) or 1)))
    split = {source: sentences(text) for source, text in texts.items()}
    parts = [(source, span) for source in texts for span in _parts(draft, source, split[source], part)]
    tasks = [_writer_task(draft, source, split[source], span, room) for source, span in parts]
    answers: dict[str, list[tuple[range, WriterAnswer | None]]] = {source: [] for source in texts}
    for (source, span), answer in zip(parts, asker.ask_all(tasks), strict=True):
        answers[source].append((span, answer))
    return {
        source: _page(draft, source, split[source], [(span, notes) for span, notes in own if notes])
        for source, own in answers.items()
        if all(notes for _, notes in own)
    }


def _writer_task(
    draft: Draft, source: str, found: Sequence[PagePassage], span: range, room: int
) -> Task[WriterAnswer]:
    """Return the task that shows the sentences in `span`, numbered as in the whole document."""
    label = f"{source}, sentences {span.start + 1}-{span.stop} of {len(found)}"
    numbered = "\n".join(f"{at + 1}| {squeeze(found[at].quote)}" for at in span)
    return make_task("writer", draft.log.focus, {label: numbered}, WriterAnswer, room=room)


def _parts(draft: Draft, source: str, found: Sequence[PagePassage], size: int) -> list[range]:
    """Split the sentences into even parts. A very long document keeps its first and most relevant."""
    lengths = [len(squeeze(sentence.quote)) + 6 for sentence in found]
    even = sum(lengths) / (sum(lengths) // size + 1)
    parts, start, filled = [], 0, 0
    for end, length in enumerate(lengths, 1):
        filled += length
        if filled >= even or end == len(lengths):
            parts.append(range(start, end))
            start, filled = end, 0
    most = _MOST_PARTS * PART // size
    if len(parts) <= most:
        return parts
    draft.remarks.append(f"{source} is very long: the model read {most} of its {len(parts)} parts.")
    scores = relevance([sentence.quote for sentence in found], draft.log.focus)
    best = sorted(parts, key=lambda span: (span.start > 0, -max(scores[span.start : span.stop])))[:most]
    return sorted(best, key=lambda span: span.start)


def _page(
    draft: Draft, source: str, found: Sequence[PagePassage], answers: Sequence[tuple[range, WriterAnswer]]
) -> SourcePage:
    """Return the page that the writers' answers describe.

    Words of theirs that the gate refuses are left out, and the quote stands without them.
    """
    chosen = list(_passages(draft, source, found, answers))
    summary = clip(next((notes.summary for _, notes in answers if notes.summary.strip()), ""), 300)
    good = _admitted_words(draft, source, chosen, summary)
    passages = [
        replace(
            passage,
            subject=passage.subject if passage.subject in good else "Passage",
            point=passage.point if passage.point in good else "",
        )
        for passage in chosen
    ]
    page = draft.blank_page(source, passages)
    date = _date_given(source + (draft.sources.text(source) or ""), [notes for _, notes in answers])
    return replace(page, date=date or page.date, summary=summary if summary in good else "", by_model=True)


def _admitted_words(draft: Draft, source: str, passages: Sequence[PagePassage], summary: str) -> set[str]:
    """Return those of the subjects, the points and the summary that pass the gate."""
    if not passages:
        return set()
    said = [(passage.subject, passage) for passage in passages]
    said += [(passage.point, passage) for passage in passages]
    said.append((summary, passages[0]))
    cited = {text: [Evidence(source, passage.line, passage.quote)] for text, passage in said if text}
    passed = draft.admitted(list(cited.items()))
    return {text for text, is_good in zip(cited, passed, strict=True) if is_good}


def _date_given(document: str, answers: Sequence[WriterAnswer]) -> str:
    """Return the first real date that a writer gave, if the document has its year."""
    for answer in answers:
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", answer.date):
            continue
        date = date_of("", answer.date)
        if date and date[:4] in document:
            return date
    return ""


def _passages(
    draft: Draft, source: str, found: Sequence[PagePassage], answers: Sequence[tuple[range, WriterAnswer]]
) -> Iterator[PagePassage]:
    """Yield the runs of sentences that the writers chose, refusing unseen ones and any with a secret."""
    taken: set[int] = set()
    for span, notes in answers:
        for choice in sorted(notes.passages, key=lambda choice: not choice.key):
            if not span.start < choice.first <= choice.last <= span.stop:
                reason = f"{source} was not shown with sentences {choice.first}-{choice.last}"
                draft.refused.append(Refused(clip(choice.point, 120), reason))
                continue
            if taken.issuperset(run := range(choice.first - 1, choice.last)):
                continue
            first, last = found[run.start], found[run[-1]]
            quote = (draft.sources.text(source) or "")[first.start : last.start + len(last.quote)]
            if secrets := find_secrets(squeeze(quote), draft.sources.patterns):
                draft.refused.append(
                    Refused(f"{source}:{first.line}", f"its text holds a secret ({secrets[0]})")
                )
                continue
            taken.update(run)
            yield PagePassage(
                line=first.line,
                quote=quote,
                subject=clip(choice.subject, 60),
                point=clip(choice.point, 240),
                worth=KEY if choice.key else KEY - 1,
                start=first.start,
            )
