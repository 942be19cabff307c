"""Running an evaluation: of memory over a database, or of a wiki against search."""

from dataclasses import dataclass, replace
from pathlib import Path

from dreamwell.app.models import BadModel, choose_model
from dreamwell.app.searching import SearchScope, search_memory
from dreamwell.database.connection import Database, open_database
from dreamwell.evaluation import generated, running
from dreamwell.evaluation.plan import WIKI_ARMS, EvaluationPlan, memory_arms
from dreamwell.evaluation.questions import read_questions
from dreamwell.evaluation.report import Report
from dreamwell.evaluation.sandbox import check_database
from dreamwell.evaluation.wiki_task import documents_of, read_pages
from dreamwell.notes.catalog import Store
from dreamwell.progress import Progress
from dreamwell.search.hits import Hit
from dreamwell.settings import load_settings
from dreamwell.wiki import tuning
from dreamwell.wiki.catalog import mapped_store
from dreamwell.wiki.log import log_in
from dreamwell.wiki.markdown import digest


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest:
    """What to measure. `questions` goes with `database` or `wiki`; without it, both are generated."""

    model: str | None
    dream_model: str | None
    """By default the same as `model`."""
    database: Path | None
    wiki: Path | None
    documents: Path | None
    """The wiki's documents, if it does not know them."""
    questions: Path | None
    guidances: tuple[str, ...]
    runs: int
    limit: int | None
    """The most questions to ask."""
    seed: int
    dream_every: int
    """Questions between dreams. 0 leaves the arm with dreams out."""
    budget: float | None
    plot: Path | None


def run_evaluation(home: Path, request: EvaluationRequest, progress: Progress) -> Report:
    """Run an evaluation, or go on with the same one where it stopped. Raises `BadModel` without a model."""
    plan = _plan(home, request)
    return running.evaluate(
        home, plan, budget=request.budget, plot=request.plot, progress=progress, search=_search_store
    )


def resume_evaluation(home: Path, id: str, budget: float | None, progress: Progress) -> Report:
    """Go on with the evaluation that has this id. A `budget` replaces the one that it had."""
    return running.resume(home, id, budget, progress, _search_store)


def _search_store(database: Database, store: Store, query: str) -> list[Hit]:
    return search_memory(database, SearchScope(stores=[store]), query)


def _plan(home: Path, request: EvaluationRequest) -> EvaluationPlan:
    settings = load_settings(home)
    model = choose_model(settings, request.model)
    if model is None:
        raise BadModel("an evaluation takes a model; give one with --model")
    plan = EvaluationPlan(
        model=model,
        arms=memory_arms(request.guidances or ("minimal",), request.dream_every > 0),
        count=request.limit or generated.COUNT,
        runs=request.runs,
        seed=request.seed,
        dream_every=request.dream_every,
        dream_model=choose_model(settings, request.dream_model or model),
    )
    if request.questions and request.database:
        return _over_database(plan, request.database, request.questions, request.limit)
    if request.questions and request.wiki:
        return _over_wiki(home, plan, request.wiki, request.documents, request.questions, request.limit)
    return plan


def _over_database(plan: EvaluationPlan, database: Path, file: Path, limit: int | None) -> EvaluationPlan:
    check_database(database)
    questions = tuple(read_questions(file, database)[:limit])
    return replace(plan, count=len(questions), questions=questions, version=str(database.stat().st_mtime_ns))


def _over_wiki(
    home: Path, plan: EvaluationPlan, wiki: Path, documents: Path | None, file: Path, limit: int | None
) -> EvaluationPlan:
    pages = read_pages(wiki)
    questions = tuple(tuning.read_questions(file)[:limit])
    folder = ""
    if (store_id := log_in(wiki).store) and not documents:
        mapped_store(open_database(home), wiki, store_id)
    else:
        folder = str((documents or documents_of(wiki, pages)).resolve())
    return replace(
        plan,
        arms=WIKI_ARMS,
        count=len(questions),
        wiki_questions=questions,
        wiki=str(wiki),
        documents=folder,
        version=digest(list(pages.items())),
    )
