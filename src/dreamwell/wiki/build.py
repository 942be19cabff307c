"""`wiki build`: a dream whose store is the wiki's folder, and whose evidence is in documents.

A finished build accepts its own changes, but for those to a page that a person has edited. To resume is to
run again over the folders as they now are; answers that were saved cost nothing.
"""

import os
import secrets
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy import select

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.wiki import wiki_builds, wikis
from dreamwell.dream.journal import PREFIX, decided_changes, list_dreams, load_dream, save_dream, short_id
from dreamwell.dream.model.run import asker_for
from dreamwell.dream.model.session import Waiting
from dreamwell.dream.proposal import Lead
from dreamwell.dream.report import Dream, Inputs, Options, Runner
from dreamwell.dream.review import accept
from dreamwell.dream.sources import folder_store
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.store import scan
from dreamwell.redaction import redact
from dreamwell.search.index import locked
from dreamwell.settings import load_settings
from dreamwell.tasks.agent import cancel_tasks
from dreamwell.tasks.backends import backend
from dreamwell.text import squeeze
from dreamwell.wiki import rounds, tuning
from dreamwell.wiki.assembly import Assembly
from dreamwell.wiki.draft import MOST_PAGES, Draft
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.markdown import seal_of, size_of
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.writers import PART


@dataclass(frozen=True)
class BuildRequest:
    sources: Path
    out: Path
    focus: str | None = None
    """This and `share` stay as the wiki has them if they are None."""
    share: float | None = None
    model: str | None = None
    budget: float | None = None
    rounds: int = 1
    """Of building, or with `questions`, of tuning."""
    questions: Path | None = None
    review: bool = False
    """Whether to leave every change for a person to accept."""


@dataclass
class Figures:
    """Of the wiki as it stands with the dream's changes. Sizes are in bytes."""

    documents: int = 0
    source_size: int = 0
    budget: int = 0
    pages: int = 0
    size: int = 0
    covered: int = 0
    """Documents that have a page."""
    round: int = 0
    focus: str = ""
    open: tuple[str, ...] = ()
    trials: list[tuning.TuningTrial] = field(default_factory=list)


@dataclass(frozen=True)
class Build:
    dream: Dream
    figures: Figures


def build(database: Database, request: BuildRequest, runner: Runner) -> Build:
    """Build a wiki or bring it up to date. If the same build is waiting for an agent, it goes on."""
    request = _checked(database, request)
    store = folder_store(database, request.out)
    options = Options(request.model, request.focus or "", request.budget)
    dream = Dream(PREFIX + secrets.token_hex(12), store.id, "running", time.time(), options, Inputs())
    for last in list_dreams(database, store.id, limit=1):
        earlier = load_dream(database, last.id) if last.status == "waiting" else None
        if earlier and request_of(database, earlier) == request:
            dream = earlier
        elif earlier:
            cancel_tasks(database, earlier.id)
            save_dream(database, replace(earlier, status="canceled"))
    return _carry_out(database, store, dream, request, runner)


def resume(database: Database, dream: Dream, runner: Runner, budget: float | None = None) -> Build:
    if not (request := request_of(database, dream)):
        raise BadInput(f"dream {short_id(dream.id)} cannot be resumed; build the wiki again instead")
    if any(change.decision != "open" for change in dream.changes):
        raise BadInput(
            f"some changes of dream {short_id(dream.id)} have been decided; build the wiki again instead"
        )
    dream = dream if budget is None else replace(dream, options=replace(dream.options, budget=budget))
    return _carry_out(database, get_store(database, dream.store), dream, request, runner)


def request_of(database: Database, dream: Dream) -> BuildRequest | None:
    """What was asked for, if this dream is a wiki's build."""
    with database.read() as connection:
        row = connection.execute(select(wiki_builds).where(wiki_builds.c.dream == dream.id)).first()
    if row is None or not dream.output:
        return None
    options, questions = dream.options, Path(row.questions) if row.questions else None
    focus = None if row.keeps_focus else options.focus
    return BuildRequest(
        Path(row.sources),
        Path(dream.output),
        focus,
        row.share,
        options.model,
        options.budget,
        row.rounds,
        questions,
        row.review,
    )


def _checked(database: Database, request: BuildRequest) -> BuildRequest:
    sources, out = request.sources.resolve(), request.out.resolve()
    if request.share is not None and not 0 < request.share <= 1:
        raise BadInput(f"the size is a share of the sources, above 0 and at most 1, not {request.share}")
    if not sources.is_dir():
        raise BadInput(f"there is no folder {request.sources}")
    if sources.is_relative_to(out):
        raise BadInput(f"the wiki needs a folder of its own, and {out} holds the sources")
    found = [
        path
        for path in out.rglob("*")
        if path.is_file() and "/." not in f"/{path.relative_to(out).as_posix()}"
    ]
    if found and not any(
        seal_of(path.read_bytes()[:20_000].decode(errors="replace")) for path in found if path.suffix == ".md"
    ):
        raise BadInput(f"{out} is neither empty nor a wiki that Dreamwell built")
    if request.questions:
        tuning.read_questions(request.questions)
    focus = request.focus and redact(squeeze(request.focus), load_settings(database.home).redact)
    return replace(
        request,
        sources=sources,
        out=out,
        focus=focus,
        questions=request.questions and request.questions.resolve(),
    )


def _carry_out(
    database: Database, store: Store, dream: Dream, request: BuildRequest, runner: Runner
) -> Build:
    # Builds of one wiki take turns, so that the second goes on from the first.
    with locked(database.home / "wikis" / store.id):
        sources = WikiSources(database, request.sources, request.out, runner.progress)
        if not sources.documents:
            reasons = "".join(f"\nSkipped {each.path}: {each.reason}" for each in sources.skipped[:10])
            raise BadInput(f"found no document in {request.sources}{reasons}")
        found = scan(database, store)
        inputs = Inputs({path: note.hash for path, note in found.notes.items()}, {}, found.skipped)
        dream = Dream(dream.id, store.id, "running", dream.created, dream.options, inputs, str(request.out))
        _register(database, dream, request)
        log = read_log(found.notes[LOG].text.replace("\r\n", "\n") if LOG in found.notes else "")
        log = replace(
            log,
            sources=_relative(request.sources, request.out),
            focus=log.focus if request.focus is None else request.focus,
            share=request.share or log.share,
        )
        rejected = {each.change.key for each in decided_changes(database, store.id, "rejected")}
        draft = Draft(sources, found.notes, log, rejected)
        figures = Figures(len(sources.documents), sources.size, draft.budget)
        try:
            dream, draft = _think(database, dream, draft, request, runner, figures)
            if dream.status in ("running", "partial"):
                dream = _assemble(dream, draft, request, figures)
        except Exception as error:
            save_dream(database, replace(dream, status="failed", remarks=(str(error),)))
            raise
        dream = replace(dream, inputs=replace(inputs, skipped=(*sources.skipped, *found.skipped)))
        save_dream(database, dream)
        if dream.status == "completed" and not request.review:
            dream = _apply(database, dream, draft)
    return Build(dream, figures)


def _think(
    database: Database, dream: Dream, draft: Draft, request: BuildRequest, runner: Runner, figures: Figures
) -> tuple[Dream, Draft]:
    model = runner.function or request.model
    if not model:
        runner.progress("Choosing passages", 0, 0)
        due = (
            []
            if draft.state == draft.log.state
            else dict.fromkeys([*draft.stale, *draft.matching(MOST_PAGES)])
        )
        draft.extract(
            [each for each in due if draft.is_due(each) and draft.version(each) not in draft.log.passed]
        )
        return dream, draft
    settings = load_settings(database.home)
    asker = asker_for(database, dream, runner, model, settings)
    context = backend(request.model or "", settings).settings.context_tokens
    part = min(PART, max(2000, 2 * context - 6000)) if context else PART
    try:
        if request.questions:
            questions = tuning.read_questions(request.questions)
            focus = tuning.tune(
                draft.sources, draft.log, questions, asker, part, request.rounds, figures.trials
            )
            draft = Draft(draft.sources, draft.record.notes, replace(draft.log, focus=focus), draft.rejected)
        for _ in range(1 if request.questions else request.rounds):
            if not rounds.run_round(draft, asker, part) or asker.problems:
                break
    except Waiting:
        return replace(dream, status="waiting", usage=asker.usage), draft
    except KeyboardInterrupt:
        return replace(dream, status="canceled", usage=asker.usage), draft
    # A page is never left quoting what its source no longer says, nor lost for want of an answer.
    draft.extract(draft.stale)
    draft.remarks += [f"Not done: {problem}" for problem in asker.problems]
    if rounds.unread(draft) and not asker.problems:
        draft.remarks.append("Documents are left for the model to read. The same command runs another round.")
    return replace(dream, status="partial" if asker.problems else "running", usage=asker.usage), draft


def _assemble(dream: Dream, draft: Draft, request: BuildRequest, figures: Figures) -> Dream:
    wiki = Assembly(draft, request.out)
    figures.pages, figures.size, figures.covered = (
        len(wiki.texts),
        size_of(wiki.texts.values()),
        len(draft.pages),
    )
    figures.round, figures.focus, figures.open = draft.log.round, draft.log.focus, draft.log.open
    remarks = list(draft.remarks)
    if not draft.pages and draft.sources.documents:
        remarks.append("No document has a page: nothing matches the focus, or --size leaves no room.")
    if not draft.log.share and figures.source_size / 5 < figures.size <= draft.budget:
        remarks.append("No wiki fits in a fifth of so little. Reading the sources is as quick.")
    if figures.size > draft.budget:
        remarks.append(
            "The wiki is over its budget: its index, its log and the pages that people edited take more."
        )
    remarks += [
        f"{page.path} has been edited, so it stays, though {source} is gone."
        for source, page in draft.before.items()
        if page.path in draft.theirs and source not in draft.sources.documents
    ]
    return replace(
        dream,
        status="completed" if dream.status == "running" else dream.status,
        changes=wiki.changes,
        leads=tuple(map(Lead, draft.log.open)),
        refused=tuple(
            replace(each, summary=redact(each.summary, draft.sources.patterns)) for each in draft.refused
        ),
        remarks=tuple(dict.fromkeys(remarks)),
    )


def _apply(database: Database, dream: Dream, draft: Draft) -> Dream:
    own = [
        change.number
        for change in dream.changes
        if change.path not in draft.theirs or change.action == "link"
    ]
    raced = sorted({each.path for each in accept(database, dream.id, own).stale})
    if raced:
        remarks = (f"{path} was edited during the build, and was left alone." for path in raced)
        save_dream(database, replace(dream, status="partial", remarks=(*dream.remarks, *remarks)))
    return load_dream(database, dream.id)


def _register(database: Database, dream: Dream, request: BuildRequest) -> None:
    save_dream(database, dream)
    sources = {"sources": str(request.sources)}
    with database.write() as connection:
        wiki = upsert(connection, wikis).values(store=dream.store, **sources)
        connection.execute(wiki.on_conflict_do_update(index_elements=["store"], set_=sources))
        row = upsert(connection, wiki_builds).values(
            dream=dream.id,
            store=dream.store,
            keeps_focus=request.focus is None,
            share=request.share,
            rounds=request.rounds,
            questions=request.questions and str(request.questions),
            review=request.review,
            **sources,
        )
        connection.execute(row.on_conflict_do_nothing())


def _relative(folder: Path, start: Path) -> str:
    """So that the two can move together. On Windows there is no way from one drive to another."""
    return Path(os.path.relpath(folder, start)).as_posix() if folder.anchor == start.anchor else str(folder)
