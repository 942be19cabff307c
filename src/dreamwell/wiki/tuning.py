"""`wiki tune`: build, score, reflect on the misses, and keep a new focus only if it does better unseen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import msgspec

from dreamwell.documents.files import reason
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.redaction import redact
from dreamwell.search.ranking import Ranking
from dreamwell.search.tokens import terms
from dreamwell.tasks.asker import Asker
from dreamwell.text import clip, squeeze, unspaced
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.fitting import choose_pages
from dreamwell.wiki.log import Log
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.pages import Page
from dreamwell.wiki.prompting import make_task
from dreamwell.wiki.rounds import write_round
from dreamwell.wiki.sources import AnySources

_PAGES_READ = 5
_REWORDED = 0.9
_SHOWN = 40


class TuningQuestion(msgspec.Struct, frozen=True):
    question: str
    facts: Annotated[tuple[Annotated[str, msgspec.Meta(pattern=r"\w")], ...], msgspec.Meta(min_length=1)]
    sources: tuple[str, ...] = ()
    """The documents whose pages count. Without them, the pages that the question finds."""


class Reflection(msgspec.Struct):
    diagnosis: str
    focus: str


@dataclass(frozen=True)
class TuningScore:
    found: int
    facts: int


@dataclass(frozen=True)
class TuningTrial:
    focus: str
    seen: TuningScore
    unseen: TuningScore
    """On the questions that the model is never shown."""
    kept: bool = True
    diagnosis: str = ""


def read_questions(file: Path) -> list[TuningQuestion]:
    """Read questions from a JSON list, or from an object a line. Raises `BadInput` if that fails."""
    try:
        text = decode(file.read_bytes()).text.strip()
        if text.startswith("["):
            questions = msgspec.json.decode(text, type=list[TuningQuestion])
        else:
            questions = msgspec.json.Decoder(TuningQuestion).decode_lines(text)
    except (OSError, BadInput, msgspec.DecodeError) as error:
        raise BadInput(f'cannot read {file} as lines of {{"question", "facts"}}: {reason(error)}') from error
    if len({asked.question for asked in questions}) < 2:
        raise BadInput(f"{file} needs two different questions at least, because half are kept from the model")
    return questions


def tune(
    sources: AnySources,
    log: Log,
    questions: Sequence[TuningQuestion],
    asker: Asker,
    part: int,
    rounds: int,
    trials: list[TuningTrial],
) -> str:
    """Return the best focus. Each trial goes in `trials` as it ends, the owner's own focus first."""
    if unknown := sorted({path for asked in questions for path in asked.sources} - sources.documents.keys()):
        raise BadInput(f"a question names {unknown[0]}, which is not a document in {sources.name}")
    shown = set(sorted({asked.question for asked in questions}, key=digest)[::2])
    seen = [asked for asked in questions if asked.question in shown]
    unseen = [asked for asked in questions if asked.question not in shown]

    def attempt(focus: str) -> tuple[TuningTrial, list[Page]]:
        draft = Draft(sources, {}, Log(sources=log.sources, focus=focus, share=log.share))
        write_round(draft, asker, part)
        choose_pages(draft, for_rules=())
        pages = draft.pages
        return TuningTrial(focus, score(seen, pages), score(unseen, pages)), pages

    best, pages = attempt(log.focus)
    if not asker.problems:
        trials.append(best)
    for _ in range(rounds):
        if asker.problems or best.seen.found == best.seen.facts:
            break
        sections = _lessons(seen, pages) | {
            "tried before, and no better": "\n\n".join(tried.focus for tried in trials if not tried.kept)
        }
        (answer,) = asker.ask_all(
            [make_task("reflection", replace(log, focus=best.focus), sections, Reflection)]
        )
        if answer is None:
            break
        trial, built = attempt(redact(clip(answer.focus, 2000), sources.patterns))
        if asker.problems:
            break
        trials.append(
            replace(trial, kept=trial.unseen.found > best.unseen.found, diagnosis=squeeze(answer.diagnosis))
        )
        if trials[-1].kept:
            best, pages = trial, built
    return best.focus


def score(questions: Sequence[TuningQuestion], pages: Sequence[Page]) -> TuningScore:
    """Count the questions' facts, and those of them that the pages hold."""
    results = _results(questions, pages)
    return TuningScore(sum(found for _, _, found in results), len(results))


def _results(questions: Sequence[TuningQuestion], pages: Sequence[Page]) -> list[tuple[str, str, bool]]:
    """Return each question with each of its facts, and whether the pages that count hold that fact."""
    ranking = Ranking(page.text for page in pages)
    results = []
    for asked in questions:
        if asked.sources:
            read = [page for page in pages if page.source in asked.sources]
        else:
            read = [pages[at] for at, _ in ranking.top(asked.question, _PAGES_READ)]
        for fact in asked.facts:
            results.append((asked.question, fact, any(holds(_passages(page), fact) for page in read)))
    return results


def holds(passages: Sequence[str], fact: str) -> bool:
    """Whether these have a fact word for word, or one of them has its numbers and nearly all its words."""
    if unspaced(fact.casefold()) in unspaced("".join(passages).casefold()):
        return True
    wanted, numbers = set(terms(fact)), set(re.findall(r"\d+", fact))
    return any(
        len(wanted.intersection(terms(text))) >= _REWORDED * len(wanted) > 0
        and numbers <= set(re.findall(r"\d+", text))
        for text in passages
    )


def _passages(page: Page) -> list[str]:
    said = [" ".join([own.words, *(quote.words for quote in own.quotes)]) for own in page.statements]
    return [page.description, *said]


def _lessons(questions: Sequence[TuningQuestion], pages: Sequence[Page]) -> dict[str, str]:
    """Return what the model reflects on: a sample of the facts that were missed, and of those found."""
    results = _results(questions, pages)

    def listed(wanted: bool, most: int) -> str:
        lines = [
            f"Q: {clip(asked, 300)}\nFact: {clip(fact, 800)}"
            for asked, fact, found in results
            if found == wanted
        ]
        return "\n\n".join(lines[:: len(lines) // (most + 1) + 1])

    return {
        "facts that the wiki lacked": listed(False, _SHOWN),
        "facts that it had": listed(True, _SHOWN // 4),
    }
