"""What a build was asked for: checking it, and storing it so that the build can be resumed."""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import select

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.wiki import wiki_builds, wikis
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, get_store, store_of_folder
from dreamwell.redaction import redact
from dreamwell.sessions.archive import list_sessions
from dreamwell.settings import load_settings
from dreamwell.text import squeeze
from dreamwell.wiki.catalog import STORE
from dreamwell.wiki.coverage import wiki_stores
from dreamwell.wiki.log import log_in
from dreamwell.wiki.markdown import seal_of
from dreamwell.wiki.tuning import read_questions


@dataclass(frozen=True)
class BuildRequest:
    sources: Path | Store
    """A folder of documents, or a store, whose sessions and notes are then mapped."""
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


def checked(database: Database, request: BuildRequest) -> BuildRequest:
    """Return the request with absolute paths and a redacted focus. Raises `BadInput` if it cannot be met."""
    sources, out = request.sources, request.out.resolve()
    if request.share is not None and not 0 < request.share <= 1:
        raise BadInput(f"the size is a share of the sources, above 0 and at most 1, not {request.share}")
    if isinstance(sources, Store):
        _check_store(database, sources, out)
    else:
        sources = sources.resolve()
        _check_folder(sources, out)
    if not _is_empty_or_wiki(out):
        raise BadInput(f"{out} is neither empty nor a wiki that Dreamwell built")
    if request.questions:
        read_questions(request.questions)
        request = replace(request, questions=request.questions.resolve())
    focus = request.focus and redact(squeeze(request.focus), load_settings(database.home).redact)
    return replace(request, sources=sources, out=out, focus=focus)


def _check_folder(sources: Path, out: Path) -> None:
    if not sources.is_dir():
        raise BadInput(f"there is no folder {sources}")
    if sources.is_relative_to(out):
        raise BadInput(f"the wiki needs a folder of its own, and {out} holds the sources")
    if log_in(out).store:
        raise BadInput(f"{out} is the wiki of a store; give this one another folder")


def _check_store(database: Database, store: Store, out: Path) -> None:
    if store.id in wiki_stores(database):
        raise BadInput(
            f"{store.name} is itself a wiki; run this in its project, or name a store with --store"
        )
    if store.folder and store.folder.is_relative_to(out):
        raise BadInput(f"the wiki needs a folder of its own, and {out} holds the notes")
    log = log_in(out)
    if log.sources and log.store != store.id:
        mapped = f"the store {log.store}" if log.store else "a folder of documents"
        raise BadInput(f"{out} is the wiki of {mapped}; give this one another folder")
    holder = store_of_folder(database, out)
    if (
        holder
        and holder.id not in wiki_stores(database)
        and (holder.root or list_sessions(database, holder.id))
    ):
        raise BadInput(f"the wiki needs a folder of its own, and {out} is for the notes of {holder.name}")


def save_request(database: Database, dream: Dream, request: BuildRequest) -> None:
    """Record that a stored dream is a build, and that its store is a wiki of these sources."""
    sources = STORE + request.sources.id if isinstance(request.sources, Store) else str(request.sources)
    with database.write() as connection:
        wiki = upsert(connection, wikis).values(store=dream.store, sources=sources)
        connection.execute(wiki.on_conflict_do_update(index_elements=["store"], set_={"sources": sources}))
        row = upsert(connection, wiki_builds).values(
            dream=dream.id,
            store=dream.store,
            sources=sources,
            keeps_focus=request.focus is None,
            share=request.share,
            rounds=request.rounds,
            questions=request.questions and str(request.questions),
            review=request.review,
        )
        connection.execute(row.on_conflict_do_nothing())


def request_of(database: Database, dream: Dream) -> BuildRequest | None:
    """Return what was asked for, or None if this dream is no wiki's build."""
    with database.read() as connection:
        row = connection.execute(select(wiki_builds).where(wiki_builds.c.dream == dream.id)).first()
    if row is None or not dream.output:
        return None
    is_store = row.sources.startswith(STORE)
    return BuildRequest(
        sources=get_store(database, row.sources.removeprefix(STORE)) if is_store else Path(row.sources),
        out=Path(dream.output),
        focus=None if row.keeps_focus else dream.options.focus,
        share=row.share,
        model=dream.options.model,
        budget=dream.options.budget,
        rounds=row.rounds,
        questions=Path(row.questions) if row.questions else None,
        review=row.review,
    )


def _is_empty_or_wiki(folder: Path) -> bool:
    """Whether the folder has only hidden files, or else a page with our seal."""
    is_empty = True
    for path in folder.rglob("*"):
        if not path.is_file() or any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        if path.suffix == ".md" and seal_of(path.read_bytes()[:20_000].decode(errors="replace")):
            return True
        is_empty = False
    return is_empty
