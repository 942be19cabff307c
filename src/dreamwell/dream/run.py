"""Starting and resuming a dream. It reads fixed inputs and changes none of them."""

from dataclasses import replace
from pathlib import Path

import msgspec

from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.dream import lifecycle
from dreamwell.dream.inputs import open_record, original_notes
from dreamwell.dream.journal import (
    JournalEntry,
    decided_changes,
    list_dreams,
    load_dream,
    save_dream,
    short_id,
)
from dreamwell.dream.output import check_out, write_output
from dreamwell.dream.peers import read_peers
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
    """Dream over these sources and return the report. Raises `NothingToRead` if a search found none.

    A dry run calls no model and stores no dream, and its `usage` is the estimate.
    """
    sources = replace(sources, files=(*sources.files, *_files_with_lessons(database, sources.store)))
    dream, notes = begin(database, sources, options, out)
    if not (dream.inputs.sessions or notes) and sources.looked_in:
        places = "".join(f"\n  {path}" for path in sources.looked_in)
        skipped = "".join(f"\nSkipped {file.path}: {file.reason}" for file in dream.inputs.skipped[:10])
        raise NothingToRead(f"found neither sessions nor notes. Looked in:{places}{skipped}")
    if not dry_run:
        return run(database, sources.store, dream, notes, runner)

    from dreamwell.dream.pipeline import run_passes

    record = open_record(database, sources.store, dream, notes)
    report, _ = run_passes(database, record, dream, runner, dry_run=True)
    return replace(report, output=None)


def _files_with_lessons(database: Database, store: Store) -> list[Path]:
    """Return the files into which lessons were accepted. They are read wherever they are."""
    files: list[Path] = []
    for decided in decided_changes(database, store.id, "accepted"):
        if not decided.change.is_in_notes:
            files += map(Path, decided.change.files_written)
    return [file for file in dict.fromkeys(files) if file.is_file()]


def begin(
    database: Database, sources: Sources, options: Options, out: Path | None = None
) -> tuple[Dream, dict[str, Note]]:
    """Fix what a dream will read. Returns the dream, which is not stored yet, and its notes."""
    store = sources.store
    # With no files to import, this only reads again what an older version archived.
    import_paths(database, [], store)
    found = scan(database, store, sources.files)
    sessions = {}
    for session in list_sessions(database, store.id):
        if sources.sessions is None or session.id in sources.sessions:
            sessions[session.id] = session.events
    wider = {*sources.wider_files, *(file.resolve() for file in sources.wider_files)}
    inputs = Inputs(
        notes={path: note.hash for path, note in found.notes.items()},
        sessions=sessions,
        skipped=(*sources.skipped, *found.skipped),
        depends=file_states(store, found.notes),
        wider_files=tuple(path for path in found.notes if Path(path) in wider),
    )
    if sources.checkout and found.notes and not store.untrusted:
        from dreamwell.dream.repository import state_of

        inputs = replace(inputs, checkout=str(sources.checkout), checkout_state=state_of(sources.checkout))
    focus = redact(options.focus, load_settings(database.home).redact)
    options = replace(options, focus=focus, default_index=default_index(store))
    output = str(check_out(store, out)) if out else None
    return lifecycle.new_dream(store.id, options, inputs, output), found.notes


def run(database: Database, store: Store, dream: Dream, notes: dict[str, Note], runner: Runner) -> Dream:
    """Carry a dream out and store it. With nothing new since the last one, that one is the answer."""
    fingerprint = _fingerprint(database, store, dream)
    twin = None if runner.function else _last_if_same(database, dream, fingerprint)
    if twin and twin.status == "waiting" and not dream.output:
        return resume(database, twin.id, runner)
    if not twin or twin.status != "completed" or dream.options.model:
        return _run_passes(database, store, dream, notes, runner, fingerprint)

    report = load_dream(database, twin.id)
    if dream.output or not _has_output_in_home(database, report):
        report = _with_output(database, store, replace(report, output=dream.output), notes)
        save_dream(database, report, fingerprint)
    return report


def resume(
    database: Database, id: str, runner: Runner, budget: float | None = None, *, folder: bool = True
) -> Dream:
    """Go on with a dream that is waiting, partial, canceled or was killed. Saved answers cost nothing.

    Without `folder`, the new store is not written to this host's disk.
    """
    dream = load_dream(database, id)
    if dream.status == "completed":
        return dream
    dream = lifecycle.reopen(dream, budget=budget, instead="start a new dream")
    if lifecycle.is_build(database, dream.id):
        raise BadInput(f"dream {short_id(dream.id)} builds a wiki; go on with `dreamwell resume`")
    store = get_store(database, dream.store)
    notes = original_notes(database, dream)
    fingerprint = _fingerprint(database, store, dream)
    return _run_passes(database, store, dream, notes, runner, fingerprint, folder=folder)


def _run_passes(
    database: Database,
    store: Store,
    dream: Dream,
    notes: dict[str, Note],
    runner: Runner,
    fingerprint: str,
    *,
    folder: bool = True,
) -> Dream:
    """Run the passes, write the new store, store the report, and only then mark what the model has read."""
    # The passes take longer to import than a dream with nothing new takes in all.
    from dreamwell.dream.carry_over import set_bookmarks, unmark_left_behind
    from dreamwell.dream.pipeline import run_passes
    from dreamwell.dream.yields import kept_yields

    bookmarks: dict[str, int] = {}

    def work() -> Dream:
        with (
            watched(database.home, store.id, dream.id, runner.progress) as progress,
            kept_yields(database, store.id) as yields,
        ):
            record = replace(open_record(database, store, dream, notes), yields=yields)
            report, read = run_passes(database, record, dream, replace(runner, progress=progress))
        bookmarks.update(read)
        if folder and report.status != "waiting":
            return _with_output(database, store, report, notes)
        return report

    unmark_left_behind(database, dream)
    report = lifecycle.carry_out(
        database, dream, work, fingerprint=fingerprint, resumable=bool(dream.options.model)
    )
    set_bookmarks(database, store.id, dream.options.focus, bookmarks)
    return report


def _with_output(database: Database, store: Store, dream: Dream, notes: dict[str, Note]) -> Dream:
    """Write the dream's new store, and return the dream with that folder as its output."""
    return replace(dream, output=str(write_output(database, store, dream, notes)))


def _has_output_in_home(database: Database, dream: Dream) -> bool:
    if not dream.output:
        return False
    output = Path(dream.output)
    return output.is_relative_to(database.home) and output.is_dir()


def _last_if_same(database: Database, dream: Dream, fingerprint: str) -> JournalEntry | None:
    """Return the store's last dream, if it had the same inputs and nobody has decided any of its changes."""
    for last in list_dreams(database, dream.store, limit=1):
        if last.fingerprint == fingerprint and not last.decided and last.id != dream.id:
            return last
    return None


def _fingerprint(database: Database, store: Store, dream: Dream) -> str:
    """Return a hash of all that the result of a dream by rules depends on."""
    sessions = list_sessions(database, store.id)
    revisions = [session.revision for session in sessions if session.id in dream.inputs.sessions]
    decided = [(entry.id, entry.decided) for entry in list_dreams(database, store.id) if entry.decided]
    state = [store.untrusted, store.erasures, load_settings(database.home).redact]
    state += read_peers(database, store).state
    return content_hash(
        msgspec.json.encode([__version__, dream.inputs, dream.options, revisions, decided, state])
    )
