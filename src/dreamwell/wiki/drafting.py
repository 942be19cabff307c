"""Starting a build's draft from the wiki as it stands, and filling it by rules or with a model."""

from collections.abc import Mapping
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream import lifecycle
from dreamwell.dream.journal import decided_changes
from dreamwell.dream.model.run import asker_for
from dreamwell.dream.report import Dream, Runner
from dreamwell.notes.note import Note
from dreamwell.settings import Settings, load_settings
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.backends import backend
from dreamwell.wiki import fitting, rounds, tuning
from dreamwell.wiki.catalog import wikis_of
from dreamwell.wiki.draft import MOST_PAGES, Draft
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.request import BuildRequest
from dreamwell.wiki.saved import save_pages, saved_pages
from dreamwell.wiki.sources import AnySources
from dreamwell.wiki.writers import PART, STORE_PART


def open_draft(
    database: Database, store_id: str, request: BuildRequest, sources: AnySources, notes: Mapping[str, Note]
) -> Draft:
    """Return a draft of the wiki whose pages are `notes`, with the request's focus and size in its log."""
    log = read_log(notes[LOG].text.replace("\r\n", "\n") if LOG in notes else "")
    log = replace(
        log,
        sources=sources.base,
        focus=log.focus if request.focus is None else request.focus,
        share=request.share or log.share,
    )
    rejected = {decided.change.key for decided in decided_changes(database, store_id, "rejected")}
    saved = saved_pages(database, store_id, log.saved)
    # A store's wiki that was moved or copied has its work saved under its old place.
    for other in wikis_of(database, log.store) if log.store and not saved else ():
        saved = saved or saved_pages(database, other.id, log.saved)
    draft = Draft(sources, notes, log, rejected, saved)
    if draft.read_by_model and not draft.saved and log.share != draft.last_log.share:
        draft.remarks.append(
            "This host has nothing of the model's but the pages, so a larger size adds nothing to them. "
            "To have the sources read again, build in a new folder."
        )
    return draft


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
        _finish(database, dream, draft, whole_folder=True)
        if draft.log.store:
            draft.remarks += _without_a_model(draft)
        return dream, draft

    settings = load_settings(database.home)
    asker = asker_for(database, dream, runner, model, settings)
    part = _characters_a_task(request.model or "", settings, STORE_PART if draft.log.store else PART)
    dream, filled = lifecycle.ask_model(dream, asker, lambda: _ask(draft, request, asker, part, trials))
    if filled is None:
        return dream, None
    _finish(database, dream, filled, whole_folder=False)
    filled.remarks += dream.remarks
    if dream.status != "partial" and rounds.unread(filled):
        filled.remarks.append(
            "Documents are left for the model to read. The same command runs another round."
        )
    return dream, filled


def _without_a_model(draft: Draft) -> list[str]:
    """Return what the owner of a store's wiki should know if no model was at work."""
    if not draft.topics:
        return [
            "Without a model, the wiki has only the notes' claims. A model finds far more in the sessions: "
            "decisions and their reasons, people, and what is open. Add --model, such as `--model agent`."
        ]
    unread = len(rounds.unread(draft))
    return [f"New or changed sessions and notes that only --model can add: {unread:,}."] if unread else []


def _finish(database: Database, dream: Dream, draft: Draft, *, whole_folder: bool) -> None:
    """Choose the draft's pages, and save what a model wrote for them.

    After a model, rules only keep up the pages that the wiki had: none is left quoting what its source no
    longer says, nor lost for want of an answer.
    """
    if fitting.is_settled(draft):
        fitting.keep_pages(draft)
        return
    for_rules = [source for source in (*draft.stale, *draft.before) if source in draft.sources.documents]
    if whole_folder and not draft.log.store:
        for_rules += draft.matching(MOST_PAGES)
    fitting.choose_pages(draft, for_rules)
    save_pages(database, dream.store, draft.all_written)


def _ask(
    draft: Draft, request: BuildRequest, asker: Asker, part: int, trials: list[tuning.TuningTrial]
) -> Draft:
    """Run the model's rounds and return the draft. With questions, tune the focus and then run one round."""
    round_count = request.rounds
    if request.questions:
        questions = tuning.read_questions(request.questions)
        focus = tuning.tune(draft.sources, draft.log, questions, asker, part, request.rounds, trials)
        log = replace(draft.log, focus=focus)
        draft = Draft(draft.sources, draft.record.notes, log, draft.rejected, draft.saved)
        round_count = 1
    rounds.run_rounds(draft, asker, part, round_count)
    return draft


def _characters_a_task(model: str, settings: Settings, most: int) -> int:
    context = backend(model, settings).settings.context_tokens
    return min(most, max(2000, 2 * context - 6000)) if context else most
