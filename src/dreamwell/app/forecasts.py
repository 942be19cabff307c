"""What a model would cost, to read what a dream by rules has left."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream.carry_over import bookmarks_of
from dreamwell.dream.inputs import open_record
from dreamwell.dream.model.forecast import rough_forecast
from dreamwell.dream.proposal import Findings
from dreamwell.dream.report import Dream, Runner
from dreamwell.notes.catalog import get_store
from dreamwell.settings import load_settings
from dreamwell.tasks.task import Usage


def likely_usages(database: Database, dream: Dream, models: Sequence[str]) -> list[Usage]:
    """Return an estimate for each model, and call none.

    Coding sessions are read as a digest, whose size is guessed. Chats are read whole, and in smaller parts,
    so they get the estimate of a dry run.
    """
    store = get_store(database, dream.store)
    record = None if store.root else open_record(database, store, dream)
    if record is None or not record.is_about_person:
        settings = load_settings(database.home)
        return [rough_forecast(dream.unread, model, settings) for model in models]
    from dreamwell.dream.model.run import run_model

    read = bookmarks_of(database, store.id, dream.options.focus)
    usages = []
    for model in models:
        with_model = replace(dream, options=replace(dream.options, model=model))
        estimated, _ = run_model(database, record, with_model, Runner(), Findings(), (), read, dry_run=True)
        usages.append(estimated.usage)
    return usages
