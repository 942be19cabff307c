"""Running the model's part of one dream, and saying how far it got."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream.carry_over import note_mark
from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.model.advice import Advice
from dreamwell.dream.model.analysts import analyst_task
from dreamwell.dream.model.forecast import forecast
from dreamwell.dream.model.session import Waiting
from dreamwell.dream.model.steps import consult, plan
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


def advise(
    database: Database,
    record: Record,
    dream: Dream,
    runner: Runner,
    rules: Findings,
    carried: Sequence[Proposal],
    read: Mapping[str, int],
    *,
    dry_run: bool,
) -> tuple[Dream, Advice | None]:
    """The dream comes back still `running` if nothing went wrong."""
    settings, options = load_settings(database.home), dream.options
    model = runner.function or options.model or ""
    # What a dream wrote is no news to the next one.
    dreamt = {
        each.hash
        for each in history(database, get_store(database, dream.store))
        if each.author.startswith("dream ")
    }
    fresh = {
        path
        for path, note in record.notes.items()
        if note_mark(note.hash) not in read and note.hash not in dreamt
    }
    # The model is told what rules have found, and must not be told what the gate turns away.
    passed = [each.proposal for each in check(record, rules.proposals) if isinstance(each, Passed)]
    rules = replace(rules, proposals=tuple(passed))
    runner.progress("digest", 0, 0)
    batches = plan(record, rules, read, fresh, settings, options.model or "")
    if dry_run:
        tasks = [analyst_task(record, options.focus, batch, rules) for batch in batches]
        return replace(
            dream,
            usage=forecast(
                [estimate([task], model, settings).input_tokens for task in tasks], model, settings
            ),
        ), None
    asker = asker_for(database, dream, runner, model, settings)
    try:
        advice = consult(record, asker, options.focus, batches, rules, carried, shelve=bool(fresh))
    except Waiting:
        return replace(dream, status="waiting", usage=asker.usage), None
    except KeyboardInterrupt:
        return replace(dream, status="canceled", usage=asker.usage), None
    remarks = [f"Not done: {problem}" for problem in asker.problems]
    if left := len(record.sessions) - len(advice.read):
        remarks.append(f"{left} of {len(record.sessions)} sessions are left for a model to read.")
    return replace(
        dream, status="partial" if asker.problems else "running", usage=asker.usage, remarks=tuple(remarks)
    ), advice


def asker_for(database: Database, dream: Dream, runner: Runner, model: Model, settings: Settings) -> Asker:
    """The dream's one asker, which the runner is told of."""
    strong = None if runner.function or model == AGENT else settings.organiser_model
    budget = dream.options.budget
    asker = Asker(
        database, dream.store, dream.id, model, strong, budget, settings, runner.progress, runner.hand_over
    )
    runner.on_asker(asker)
    return asker
