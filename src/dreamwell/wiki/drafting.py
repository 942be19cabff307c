"""Starting a build's draft from the wiki as it stands, and filling it by rules or with a model."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream import lifecycle
from dreamwell.dream.journal import decided_changes
from dreamwell.dream.model.run import asker_for
from dreamwell.dream.report import Dream, Runner
from dreamwell.notes.note import Note
from dreamwell.settings import Settings, load_settings
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.backends import backend
from dreamwell.wiki import rounds, tuning
from dreamwell.wiki.draft import MOST_PAGES, Draft
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.request import BuildRequest
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.writers import PART


def open_draft(
    database: Database, store_id: str, request: BuildRequest, sources: WikiSources, notes: Mapping[str, Note]
) -> Draft:
    """Return a draft of the wiki whose pages are `notes`, with the request's focus and size in its log."""
    log = read_log(notes[LOG].text.replace("\r\n", "\n") if LOG in notes else "")
    log = replace(
        log,
        sources=_relative(request.sources, request.out),
        focus=log.focus if request.focus is None else request.focus,
        share=request.share or log.share,
    )
    rejected = {decided.change.key for decided in decided_changes(database, store_id, "rejected")}
    return Draft(sources, notes, log, rejected)


def fill(
    database: Database,
    dream: Dream,
    draft: Draft,
    request: BuildRequest,
    runner: Runner,
    trials: list[tuning.TuningTrial],
) -> tuple[Dream, Draft | None]:
    """Write the pages that are due. Returns the dream with its status and usage, and the finished draft.

    There is no draft if the dream is `waiting` or `canceled`. Each trial of a focus is added to `trials`.
    """
    model = runner.function or request.model
    if not model:
        runner.progress("Choosing passages", 0, 0)
        draft.extract(_due_by_rules(draft))
        return dream, draft

    settings = load_settings(database.home)
    asker = asker_for(database, dream, runner, model, settings)
    part = _characters_a_task(request.model or "", settings)
    dream, filled = lifecycle.ask_model(dream, asker, lambda: _ask(draft, request, asker, part, trials))
    if filled is None:
        return dream, None
    # A page is never left quoting what its source no longer says, nor lost for want of an answer.
    filled.extract(filled.stale)
    filled.remarks += dream.remarks
    if dream.status != "partial" and rounds.unread(filled):
        filled.remarks.append(
            "Documents are left for the model to read. The same command runs another round."
        )
    return dream, filled


def _due_by_rules(draft: Draft) -> list[str]:
    """Return the documents that rules should give a page: none, if nothing has changed since last time."""
    if draft.state == draft.log.state:
        return []
    due = []
    for source in dict.fromkeys([*draft.stale, *draft.matching(MOST_PAGES)]):
        if draft.is_due(source) and draft.version(source) not in draft.log.passed:
            due.append(source)
    return due


def _ask(
    draft: Draft, request: BuildRequest, asker: Asker, part: int, trials: list[tuning.TuningTrial]
) -> Draft:
    """Run the model's rounds and return the draft. With questions, tune the focus and then run one round."""
    round_count = request.rounds
    if request.questions:
        questions = tuning.read_questions(request.questions)
        focus = tuning.tune(draft.sources, draft.log, questions, asker, part, request.rounds, trials)
        draft = Draft(draft.sources, draft.record.notes, replace(draft.log, focus=focus), draft.rejected)
        round_count = 1
    for _ in range(round_count):
        if not rounds.run_round(draft, asker, part) or asker.problems:
            break
    return draft


def _characters_a_task(model: str, settings: Settings) -> int:
    context = backend(model, settings).settings.context_tokens
    return min(PART, max(2000, 2 * context - 6000)) if context else PART


def _relative(folder: Path, start: Path) -> str:
    """Return the way from `start` to `folder`, so that the two can move together."""
    # On Windows there is no way from one drive to another.
    if folder.anchor != start.anchor:
        return str(folder)
    return Path(os.path.relpath(folder, start)).as_posix()
