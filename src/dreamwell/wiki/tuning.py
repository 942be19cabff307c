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
from dreamwell.wiki.log import Log
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.pages import SourcePage
from dreamwell.wiki.prompting import make_task
from dreamwell.wiki.rounds import write_round
from dreamwell.wiki.sources import WikiSources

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
    """A JSON list, or an object a line."""
    try:
        text = decode(file.read_bytes()).text.strip()
        if text.startswith("["):
            questions = msgspec.json.decode(text, type=list[TuningQuestion])
        else:
            questions = msgspec.json.Decoder(TuningQuestion).decode_lines(text)
    except (OSError, BadInput, msgspec.DecodeError) as error:
        raise BadInput(f'cannot read {file} as lines of {{"question", "facts"}}: {reason(error)}') from error
    if len({each.question for each in questions}) < 2:
        raise BadInput(f"{file} needs two different questions at least, because half are kept from the model")
    return questions


def tune(
    sources: WikiSources,
    log: Log,
    questions: Sequence[TuningQuestion],
    asker: Asker,
    part: int,
    rounds: int,
    trials: list[TuningTrial],
) -> str:
    """The best focus. Each trial goes in `trials` as it ends, the owner's own focus first."""
    if unknown := sorted({path for each in questions for path in each.sources} - sources.documents.keys()):
        raise BadInput(f"a question names {unknown[0]}, which is not a document in {sources.corpus.folder}")
    shown = set(sorted({each.question for each in questions}, key=digest)[::2])
    seen, unseen = (
        [each for each in questions if (each.question in shown) == side] for side in (True, False)
    )

    def attempt(focus: str) -> tuple[TuningTrial, list[SourcePage]]:
        draft = Draft(sources, {}, Log(log.sources, focus, log.share))
        write_round(draft, asker, part)
        pages = list(draft.pages.values())
        return TuningTrial(focus, score(seen, pages), score(unseen, pages)), pages

    best, pages = attempt(log.focus)
    trials += [] if asker.problems else [best]
    for _ in range(rounds):
        if asker.problems or best.seen.found == best.seen.facts:
            break
        sections = _lessons(seen, pages) | {
            "tried before, and no better": "\n\n".join(each.focus for each in trials if not each.kept)
        }
        (answer,) = asker.ask_all([make_task("reflection", best.focus, sections, Reflection)])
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


def score(questions: Sequence[TuningQuestion], pages: Sequence[SourcePage]) -> TuningScore:
    results = _results(questions, pages)
    return TuningScore(sum(found for _, _, found in results), len(results))


def _results(questions: Sequence[TuningQuestion], pages: Sequence[SourcePage]) -> list[tuple[str, str, bool]]:
    ranking = Ranking(page.text for page in pages)
    results = []
    for each in questions:
        named = [page for page in pages if page.source in each.sources]
        read = named if each.sources else [pages[at] for at, _ in ranking.top(each.question, _PAGES_READ)]
        results += [(each.question, fact, any(_holds(page, fact) for page in read)) for fact in each.facts]
    return results


def _holds(page: SourcePage, fact: str) -> bool:
    """Word for word, or with its numbers and nearly all of its words in one passage."""
    if unspaced(fact.casefold()) in "".join("".join(each.quote for each in page.passages).casefold().split()):
        return True
    wanted, numbers = set(terms(fact)), set(re.findall(r"\d+", fact))
    return any(
        len(wanted.intersection(terms(text))) >= _REWORDED * len(wanted) > 0
        and numbers <= set(re.findall(r"\d+", text))
        for text in (page.summary, *(f"{each.point} {each.quote}" for each in page.passages))
    )


def _lessons(questions: Sequence[TuningQuestion], pages: Sequence[SourcePage]) -> dict[str, str]:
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
