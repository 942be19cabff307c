"""`wiki build`: a dream whose store is the wiki's folder, and whose evidence is in documents or a store.

A finished build accepts its own changes, but for those to a page that a person has edited. To resume is to
run again over the folders as they now are; answers that were saved cost nothing.
"""

from dataclasses import dataclass, field, replace

from dreamwell.database.connection import Database
from dreamwell.dream import lifecycle
from dreamwell.dream.journal import list_dreams, load_dream, save_dream, short_id
from dreamwell.dream.proposal import Lead
from dreamwell.dream.report import Dream, Inputs, Options, Runner
from dreamwell.dream.review import accept
from dreamwell.dream.sources import folder_store
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.store import scan
from dreamwell.redaction import redact
from dreamwell.search.index import locked
from dreamwell.tasks.agent import cancel_tasks
from dreamwell.wiki.assembly import Assembly
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.drafting import fill, open_draft
from dreamwell.wiki.log import log_in
from dreamwell.wiki.markdown import size_of
from dreamwell.wiki.request import BuildRequest, checked, request_of, save_request
from dreamwell.wiki.sources import AnySources, WikiSources
from dreamwell.wiki.store_sources import StoreSources
from dreamwell.wiki.tuning import TuningTrial

__all__ = ["Build", "BuildRequest", "Figures", "build", "resume"]

_BUILD_AGAIN = "build the wiki again"


@dataclass
class Figures:
    """Of the wiki as it stands with the dream's changes. Sizes are in bytes."""

    documents: int = 0
    source_size: int = 0
    budget: int = 0
    pages: int = 0
    size: int = 0
    covered: int = 0
    """Documents that have a page. Of a store's sessions and notes, those that a model has read."""
    store: str = ""
    """The id of the store that it maps, if it maps one."""
    sessions: int = 0
    """How many of the `documents` are a store's sessions."""
    round: int = 0
    focus: str = ""
    open: tuple[str, ...] = ()
    trials: list[TuningTrial] = field(default_factory=list)


@dataclass(frozen=True)
class Build:
    dream: Dream
    figures: Figures


def build(database: Database, request: BuildRequest, runner: Runner) -> Build:
    """Build a wiki or bring it up to date. If the same build is waiting for an agent, it goes on."""
    request = checked(database, request)
    store = folder_store(database, request.out)
    waiting = _waiting_build(database, store)
    if waiting and request_of(database, waiting) == request:
        return _run(database, store, lifecycle.reopen(waiting, instead=_BUILD_AGAIN), request, runner)
    if waiting:
        cancel_tasks(database, waiting.id)
        save_dream(database, replace(waiting, status="canceled"))
    options = Options(model=request.model, focus=request.focus or "", budget=request.budget)
    dream = lifecycle.new_dream(store.id, options, Inputs(), output=str(request.out))
    return _run(database, store, dream, request, runner)


def resume(database: Database, dream: Dream, runner: Runner, budget: float | None = None) -> Build:
    """Go on with an unfinished build. Raises `BadInput` if it is none, or some of it has been decided."""
    request = request_of(database, dream)
    if request is None:
        raise BadInput(f"dream {short_id(dream.id)} cannot be resumed; {_BUILD_AGAIN} instead")
    dream = lifecycle.reopen(dream, budget=budget, instead=_BUILD_AGAIN)
    return _run(database, get_store(database, dream.store), dream, request, runner)


def _waiting_build(database: Database, store: Store) -> Dream | None:
    """Return the store's last dream, if it is waiting for an agent."""
    for last in list_dreams(database, store.id, limit=1):
        if last.status == "waiting":
            return load_dream(database, last.id)
    return None


def _run(database: Database, store: Store, dream: Dream, request: BuildRequest, runner: Runner) -> Build:
    """Read the sources, draft the pages, store the report, and accept the changes unless told not to."""
    # Builds of one wiki take turns, so that the second goes on from the first.
    with locked(database.home / "wikis" / store.id):
        sources = _open_sources(database, dream, request, runner)
        found = scan(database, store)
        inputs = Inputs(notes={path: note.hash for path, note in found.notes.items()}, skipped=found.skipped)
        if isinstance(sources, StoreSources):
            inputs = replace(inputs, sessions=sources.counts)
        dream = replace(dream, inputs=inputs)
        draft = open_draft(database, store.id, request, sources, found.notes)
        figures = Figures(documents=len(sources.documents), source_size=sources.size, budget=draft.budget)
        figures.store, figures.sessions = draft.log.store, len(inputs.sessions)

        def work() -> Dream:
            save_request(database, dream, request)
            report, filled = fill(database, dream, draft, request, runner, figures.trials)
            if filled:
                report = _assemble(report, filled, request, figures)
            # Only now is it known which documents could not be read.
            return replace(report, inputs=replace(inputs, skipped=(*sources.skipped, *found.skipped)))

        report = lifecycle.carry_out(database, dream, work)
        if report.status == "completed" and not request.review:
            report = _accept_own_changes(database, report, draft)
    return Build(report, figures)


def _open_sources(database: Database, dream: Dream, request: BuildRequest, runner: Runner) -> AnySources:
    """Return what the wiki maps. Raises `BadInput` if that is nothing."""
    if isinstance(request.sources, Store):
        # The session of an agent that answers the tasks grows, so a build keeps to what it began with.
        mapped = StoreSources(database, request.sources, dream.inputs.sessions or None, runner.progress)
        if not (mapped.documents or log_in(request.out).store):
            raise BadInput(f"{mapped.name} has no sessions and no notes yet")
        return mapped
    sources = WikiSources(database, request.sources, request.out, runner.progress)
    if not sources.documents:
        reasons = "".join(f"\nSkipped {file.path}: {file.reason}" for file in sources.skipped[:10])
        raise BadInput(f"found no document in {request.sources}{reasons}")
    return sources


def _assemble(dream: Dream, draft: Draft, request: BuildRequest, figures: Figures) -> Dream:
    """Return the dream with the changes that turn the wiki into the draft, and fill in `figures`."""
    wiki = Assembly(draft, request.out)
    figures.pages = len(wiki.texts)
    figures.size = size_of(wiki.texts.values())
    figures.covered = draft.covered
    figures.round, figures.focus, figures.open = draft.log.round, draft.log.focus, draft.log.open
    patterns = draft.sources.patterns
    return replace(
        dream,
        changes=wiki.changes,
        leads=tuple(map(Lead, draft.log.open)),
        refused=tuple(
            replace(refusal, summary=redact(refusal.summary, patterns)) for refusal in draft.refused
        ),
        remarks=tuple(dict.fromkeys([*draft.remarks, *_remarks(draft, figures)])),
    )


def _remarks(draft: Draft, figures: Figures) -> list[str]:
    """Return a sentence for each thing about the finished wiki that might surprise its owner."""
    remarks = []
    if not (draft.covered or draft.log.store):
        remarks.append(
            "No document has a page: none has prose that bears on the focus, or --size leaves no room."
        )
    if not (draft.log.share or draft.log.store) and figures.source_size / 5 < figures.size <= draft.budget:
        remarks.append("No wiki fits in a fifth of so little. Reading the sources is as quick.")
    if figures.size > draft.budget:
        remarks.append(
            "The wiki is over its budget: its index, its log and the pages that people edited take more."
        )
    for source, page in draft.before.items():
        if page.path in draft.theirs and source not in draft.sources.documents:
            remarks.append(f"{page.path} has been edited, so it stays, though {source} is gone.")
    return remarks


def _accept_own_changes(database: Database, dream: Dream, draft: Draft) -> Dream:
    """Accept link repairs, and the changes to pages that no person has edited. Returns the stored dream."""
    numbers = [
        change.number
        for change in dream.changes
        if change.path not in draft.theirs or change.action == "link"
    ]
    raced = sorted({change.path for change in accept(database, dream.id, numbers).stale})
    if raced:
        remarks = (f"{path} was edited during the build, and was left alone." for path in raced)
        save_dream(database, replace(dream, status="partial", remarks=(*dream.remarks, *remarks)))
    return load_dream(database, dream.id)
