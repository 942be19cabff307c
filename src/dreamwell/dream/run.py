"""Starting, resuming and cancelling a dream. It reads fixed inputs and changes none of them."""

import secrets
import time
from dataclasses import replace
from pathlib import Path

import msgspec
from sqlalchemy import select

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.database.schema.wiki import wiki_builds
from dreamwell.dream.inputs import open_record, original_notes
from dreamwell.dream.journal import PREFIX, list_dreams, load_dream, save_dream, short_id
from dreamwell.dream.output import check_out, write_output
from dreamwell.dream.progress_file import watched
from dreamwell.dream.report import Dream, Inputs, Options, Runner
from dreamwell.dream.rules.track.depends import file_states
from dreamwell.dream.sources import NothingToRead, Sources
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, get_store
from dreamwell.notes.note import Note
from dreamwell.notes.store import scan
from dreamwell.redaction import redact
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.importing import import_paths
from dreamwell.sessions.projects import default_index
from dreamwell.settings import load_settings
from dreamwell.version import __version__


def dream_over(
    database: Database,
    sources: Sources,
    options: Options,
    runner: Runner,
    *,
    out: Path | None = None,
    dry_run: bool = False,
) -> Dream:
    """A dry run calls no model and stores no dream, and its `usage` is the estimate."""
    dream, notes = begin(database, sources, options, out)
    if not (dream.inputs.sessions or notes) and sources.looked_in:
        places = "".join(f"\n  {path}" for path in sources.looked_in)
        skipped = "".join(f"\nSkipped {each.path}: {each.reason}" for each in dream.inputs.skipped[:10])
        raise NothingToRead(f"found neither sessions nor notes. Looked in:{places}{skipped}")
    if not dry_run:
        return run(database, sources.store, dream, notes, runner)
    from dreamwell.dream.pipeline import run_passes

    return replace(
        run_passes(database, open_record(database, sources.store, dream, notes), dream, runner, dry_run=True)[
            0
        ],
        output=None,
    )


def begin(
    database: Database, sources: Sources, options: Options, out: Path | None = None
) -> tuple[Dream, dict[str, Note]]:
    """Fix what a dream will read."""
    store = sources.store
    # With no files to import, this only reads again what an older version archived.
    import_paths(database, [], store)
    found = scan(database, store, sources.files)
    chosen = [
        each
        for each in list_sessions(database, store.id)
        if sources.sessions is None or each.id in sources.sessions
    ]
    hashes = {path: note.hash for path, note in found.notes.items()}
    inputs = Inputs(hashes, {each.id: each.events for each in chosen}, (*sources.skipped, *found.skipped))
    inputs = replace(inputs, depends=file_states(store, found.notes))
    focus = redact(options.focus, load_settings(database.home).redact)
    options = replace(options, focus=focus, default_index=default_index(store))
    output = str(check_out(store, out)) if out else None
    return Dream(
        PREFIX + secrets.token_hex(12), store.id, "running", time.time(), options, inputs, output
    ), found.notes


def run(database: Database, store: Store, dream: Dream, notes: dict[str, Note], runner: Runner) -> Dream:
    """Carry a dream out and store it. With nothing new since the last one, that one is the answer."""
    fingerprint = _fingerprint(database, store, dream)
    last = next(iter(list_dreams(database, store.id, limit=1)), None)
    if (
        last
        and last.fingerprint == fingerprint
        and not last.decided
        and not runner.function
        and last.id != dream.id
    ):
        if last.status == "waiting" and not dream.output:
            return resume(database, last.id, runner)
        if last.status == "completed" and not dream.options.model:
            same = load_dream(database, last.id)
            if (
                not dream.output
                and same.output
                and Path(same.output).is_relative_to(database.home)
                and Path(same.output).is_dir()
            ):
                return same
            return _finish(database, store, replace(same, output=dream.output), notes, fingerprint)
    return _carry_out(database, store, dream, notes, runner, fingerprint)


def resume(
    database: Database, id: str, runner: Runner, budget: float | None = None, *, folder: bool = True
) -> Dream:
    """Go on with a dream that is waiting, partial, canceled or was killed. Saved answers cost nothing.

    Without `folder`, the new store is not written to this host's disk.
    """
    dream = load_dream(database, id)
    if dream.status == "completed":
        return dream
    if any(change.decision != "open" for change in dream.changes):
        raise BadInput(
            f"some changes of dream {short_id(dream.id)} have been decided; start a new dream instead"
        )
    with database.read() as connection:
        if connection.scalar(select(wiki_builds.c.dream).where(wiki_builds.c.dream == dream.id)):
            raise BadInput(f"dream {short_id(dream.id)} builds a wiki; go on with `dreamwell resume`")
    store = get_store(database, dream.store)
    options = dream.options if budget is None else replace(dream.options, budget=budget)
    dream = Dream(dream.id, store.id, "running", dream.created, options, dream.inputs, dream.output)
    notes = original_notes(database, dream)
    return _carry_out(database, store, dream, notes, runner, _fingerprint(database, store, dream), folder)


def _carry_out(
    database: Database,
    store: Store,
    dream: Dream,
    notes: dict[str, Note],
    runner: Runner,
    fingerprint: str,
    folder: bool = True,
) -> Dream:
    # The passes take longer to import than a dream with nothing new takes in all.
    from dreamwell.dream.carry_over import set_bookmarks, unmark_left_behind
    from dreamwell.dream.pipeline import run_passes

    unmark_left_behind(database, dream)
    if dream.options.model:
        save_dream(database, dream, fingerprint)
    try:
        with watched(database.home, store.id, dream.id, runner.progress) as progress:
            record = open_record(database, store, dream, notes)
            dream, read = run_passes(database, record, dream, replace(runner, progress=progress))
    except Exception as error:
        if dream.options.model:
            save_dream(database, replace(dream, status="failed", remarks=(str(error),)))
        raise
    if dream.status == "waiting":
        save_dream(database, dream, fingerprint)
        return dream
    if folder:
        dream = _finish(database, store, dream, notes, fingerprint)
    else:
        save_dream(database, dream, fingerprint)
    set_bookmarks(database, store.id, dream.options.focus, read)
    return dream


def _finish(
    database: Database, store: Store, dream: Dream, notes: dict[str, Note], fingerprint: str
) -> Dream:
    dream = replace(dream, output=str(write_output(database, store, dream, notes)))
    save_dream(database, dream, fingerprint)
    return dream


def _fingerprint(database: Database, store: Store, dream: Dream) -> str:
    revisions = [
        each.revision for each in list_sessions(database, store.id) if each.id in dream.inputs.sessions
    ]
    decided = [(each.id, each.decided) for each in list_dreams(database, store.id) if each.decided]
    state = [store.untrusted, store.erasures, load_settings(database.home).redact]
    return content_hash(
        msgspec.json.encode([__version__, dream.inputs, dream.options, revisions, decided, state])
    )
