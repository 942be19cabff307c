"""Running the model's part of one dream, and saying how far it got."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream.carry_over import note_mark
from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.journal import decided_changes
from dreamwell.dream.lifecycle import ask_model
from dreamwell.dream.model.batches import checkout_mark
from dreamwell.dream.model.forecast import forecast, person_forecast
from dreamwell.dream.model.outcome import ModelOutcome
from dreamwell.dream.model.person import facts
from dreamwell.dream.model.person.steps import run_person_steps
from dreamwell.dream.model.readers import reading_tasks
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.model.steps import plan, run_steps
from dreamwell.dream.proposal import Findings, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Dream, Runner
from dreamwell.notes.catalog import get_store
from dreamwell.notes.history import history
from dreamwell.settings import Settings, load_settings
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.backends import AGENT
from dreamwell.tasks.prices import estimate
from dreamwell.tasks.task import Model
from dreamwell.text import count


def run_model(
    database: Database,
    record: Record,
    dream: Dream,
    runner: Runner,
    rules: Findings,
    carried: Sequence[Proposal],
    read: Mapping[str, int],
    *,
    dry_run: bool,
) -> tuple[Dream, ModelOutcome]:
    """Have the model read what is new. Returns the dream with its status and usage, and what was found.

    The dream is still `running` if nothing went wrong. A dry run only estimates the usage. Where the model
    did not get to the end, its findings are those that were `carried` over from the last dream.
    """
    settings, options = load_settings(database.home), dream.options
    model = runner.function or options.model or ""
    nothing_new = ModelOutcome(Findings(proposals=tuple(carried)))
    fresh = _unseen_notes(database, record, dream, read)
    # The model is told what rules have found, and must not be told what the gate turns away.
    decisions = check(record, rules.proposals)
    passed = tuple(decision.proposal for decision in decisions if isinstance(decision, Passed))
    rules = replace(rules, proposals=passed)
    runner.progress("digest", 0, 0)
    batches = plan(record, rules, read, fresh, settings, options.model or "")
    if dry_run and record.is_about_person:
        readers = [
            (estimate([task], model, settings).input_tokens, task.output_tokens)
            for task in facts.reading_tasks(record, options.focus, batches)
        ]
        return replace(dream, usage=person_forecast(readers, model, settings)), nothing_new
    if dry_run:
        tasks = reading_tasks(record, options.focus, batches, rules)
        tokens = [estimate([task], model, settings).input_tokens for task in tasks]
        return replace(dream, usage=forecast(tokens, model, settings)), nothing_new

    asker = asker_for(database, dream, runner, model, settings)
    session = ModelSession(record, asker, options.focus)
    declined = [
        entry for entry in decided_changes(database, dream.store, "rejected") if entry.time < dream.created
    ]
    rejected = list(dict.fromkeys(entry.change.proposal.text or entry.change.summary for entry in declined))

    def steps() -> ModelOutcome:
        if record.is_about_person:
            return run_person_steps(session, batches, rules, carried)
        return run_steps(session, batches, rules, carried, rejected=rejected, may_regroup=bool(fresh))

    dream, outcome = ask_model(dream, asker, steps)
    if outcome is None:
        return dream, nothing_new

    if outcome.withheld:
        remark = (
            f"Withheld: {count(outcome.withheld, 'new fact')} that the model did not compare with the rest. "
            "The next dream reads those sessions again."
        )
        dream = replace(dream, remarks=(*dream.remarks, remark))
    if left := len(record.sessions) - len(outcome.bookmarks):
        remark = f"{left} of {len(record.sessions)} sessions are left for a model to read."
        dream = replace(dream, remarks=(*dream.remarks, remark))
    if dream.status == "partial":
        return dream, outcome
    seen_notes = {note_mark(note.hash): 1 for note in record.notes.values()}
    if record.repository:
        seen_notes[checkout_mark(record)] = 1
    return dream, replace(outcome, bookmarks=outcome.bookmarks | seen_notes)


def asker_for(database: Database, dream: Dream, runner: Runner, model: Model, settings: Settings) -> Asker:
    """Return the dream's one asker, and tell the runner of it."""
    strong = None if runner.function or model == AGENT else settings.organiser_model
    budget = dream.options.budget
    asker = Asker(
        database, dream.store, dream.id, model, strong, budget, settings, runner.progress, runner.hand_over
    )
    runner.on_asker(asker)
    return asker


def _unseen_notes(database: Database, record: Record, dream: Dream, read: Mapping[str, int]) -> set[str]:
    """Return the paths of the notes that no model has seen. What a dream wrote is no news to the next."""
    versions = history(database, get_store(database, dream.store))
    written_by_dreams = {version.hash for version in versions if version.author.startswith("dream ")}
    return {
        path
        for path, note in record.notes.items()
        if note_mark(note.hash) not in read and note.hash not in written_by_dreams
    }
