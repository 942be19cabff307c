"""One writer for each document. It chooses sentences by number, so a quote cannot be mistyped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from dreamwell.dream.proposal import Evidence
from dreamwell.dream.report import Refused
from dreamwell.redaction import find_secrets
from dreamwell.tasks.asker import Asker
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
    """A page, perhaps without passages, for each document that was answered in full."""
    room = max(1, min(30, 60 * draft.budget // (sum(map(len, texts.values())) or 1)))
    split = {source: sentences(text) for source, text in texts.items()}
    parts = [(source, span) for source in texts for span in _parts(draft, source, split[source], part)]
    tasks = [
        make_task(
            "writer",
            draft.log.focus,
            {
                f"{source}, sentences {span.start + 1}-{span.stop} of {len(split[source])}": "\n".join(
                    f"{at + 1}| {squeeze(split[source][at].quote)}" for at in span
                )
            },
            WriterAnswer,
            room=room,
        )
        for source, span in parts
    ]
    answers: dict[str, list[tuple[range, WriterAnswer | None]]] = {source: [] for source in texts}
    for (source, span), answer in zip(parts, asker.ask_all(tasks), strict=True):
        answers[source].append((span, answer))
    return {
        source: _page(draft, source, split[source], [(span, notes) for span, notes in own if notes])
        for source, own in answers.items()
        if all(notes for _, notes in own)
    }


def _parts(draft: Draft, source: str, found: Sequence[PagePassage], size: int) -> list[range]:
    """Of equal length. Of a very long document, the first and those that best match the focus."""
    lengths = [len(squeeze(each.quote)) + 6 for each in found]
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
    scores = relevance([each.quote for each in found], draft.log.focus)
    best = sorted(parts, key=lambda span: (span.start > 0, -max(scores[span.start : span.stop])))[:most]
    return sorted(best, key=lambda span: span.start)


def _page(
    draft: Draft, source: str, found: Sequence[PagePassage], answers: Sequence[tuple[range, WriterAnswer]]
) -> SourcePage:
    passages = list(_passages(draft, source, found, answers))
    cited = [[Evidence(source, each.line, each.quote)] for each in passages]
    summary = clip(next((notes.summary for _, notes in answers if notes.summary.strip()), ""), 300)
    # Words that the gate refuses are left out, and the quote stands without them.
    said = [(each.subject, own) for each, own in zip(passages, cited, strict=True)]
    said += [(each.point, own) for each, own in zip(passages, cited, strict=True)]
    said = [(text, own) for text, own in (*said, (summary, cited[0] if cited else [])) if text and own]
    unique = list(dict(said).items())
    good = {text for (text, _), passed in zip(unique, draft.admitted(unique), strict=True) if passed}
    passages = [
        replace(
            each,
            subject=each.subject if each.subject in good else "Passage",
            point=each.point * (each.point in good),
        )
        for each in passages
    ]
    page = draft.blank_page(source, passages)
    dates = (date_of("", notes.date) for _, notes in answers if re.fullmatch(r"\d{4}-\d\d-\d\d", notes.date))
    whole = source + (draft.sources.text(source) or "")
    date = next((each for each in dates if each and each[:4] in whole), page.date)
    return replace(page, date=date, summary=summary * (summary in good), by_model=True)


def _passages(
    draft: Draft, source: str, found: Sequence[PagePassage], answers: Sequence[tuple[range, WriterAnswer]]
) -> Iterator[PagePassage]:
    taken: set[int] = set()
    for span, notes in answers:
        for choice in sorted(notes.passages, key=lambda choice: not choice.key):
            if not span.start < choice.first <= choice.last <= span.stop:
                reason = f"{source} was not shown with sentences {choice.first}-{choice.last}"
                draft.refused.append(Refused(clip(choice.point, 120), reason))
                continue
            if taken.issuperset(run := range(choice.first - 1, choice.last)):
                continue
            first = found[run.start]
            quote = (draft.sources.text(source) or "")[
                first.start : found[run[-1]].start + len(found[run[-1]].quote)
            ]
            if secrets := find_secrets(squeeze(quote), draft.sources.patterns):
                draft.refused.append(
                    Refused(f"{source}:{first.line}", f"its text holds a secret ({secrets[0]})")
                )
                continue
            taken.update(run)
            subject, point = clip(choice.subject, 60), clip(choice.point, 240)
            yield PagePassage(first.line, quote, subject, point, KEY if choice.key else KEY - 1, first.start)
