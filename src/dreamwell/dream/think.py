"""The order of a dream's passes: rules, then a model if there is one, then the index."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dreamwell.database.connection import Database
from dreamwell.dream.carry import bookmarks_of, carried, note_mark
from dreamwell.dream.changes import ChangeList
from dreamwell.dream.edits import touched
from dreamwell.dream.gate import STRUCTURAL
from dreamwell.dream.journal import decided_changes
from dreamwell.dream.passes import audit, briefing, corrections, skills, tidy, traps
from dreamwell.dream.proposal import Findings, Lead, Result, Verdict
from dreamwell.dream.record import Record
from dreamwell.dream.report import Audit, Change, Dream, Runner
from dreamwell.dream.track.standing import Standings
from dreamwell.notes.index import loaded_lines
from dreamwell.redaction import find_secrets, redact
from dreamwell.text import count

if TYPE_CHECKING:
    from dreamwell.dream.model.consult import Advice

RULE_PASSES = (traps, corrections, audit, tidy, skills)
_LEADS = 100


def think(
    database: Database, record: Record, dream: Dream, runner: Runner, *, dry_run: bool = False
) -> tuple[Dream, dict[str, int]]:
    """The finished report, and the bookmarks to set once it is stored."""
    standings = Standings(database, record, dream)
    record = standings.record
    rules = standings.track(apply_rules(record, runner))
    runner.on_traces(record.traces)
    kept = list(carried(database, record, dream))
    read = bookmarks_of(database, dream.store, dream.options.focus)
    advice = None
    if dream.options.model:
        from dreamwell.dream.model.advise import advise

        dream, advice = advise(database, record, dream, runner, rules, kept, read, dry_run=dry_run)
        if dream.status == "waiting":
            return dream, {}
    decided = [
        each.change
        for decision in ("accepted", "rejected")
        for each in decided_changes(database, dream.store, decision)
    ]
    changes = ChangeList(record, decided, dream.options.max_new_notes)
    changes.offer(advice.proposals if advice else kept, ranked=True)
    changes.offer([each for each in rules.proposals if each.action not in STRUCTURAL])
    if advice and advice.shelves:
        from dreamwell.dream.passes import shelving

        changes.offer(shelving.propose(record, advice.shelves, changes.edits))
    shelved = touched(edit for change in changes.changes if change.action == "move" for edit in change.edits)
    changes.offer(
        [each for each in rules.proposals if each.action in STRUCTURAL and not shelved & touched(each.edits)]
    )
    last = briefing.propose(record, changes.edits)
    changes.offer(last.proposals)
    marks = _bookmarks(record, dream, advice)
    # A dream that is to be resumed must find the same claims due, or its saved answers would not fit.
    save = not dry_run and dream.status == "running"
    wrong, scores, due = standings.close(
        changes.changes, rules, advice.proposals if advice else (), save=save
    )
    held = [Lead(each.text, each.evidence) for each in changes.held]
    leads = [*held, *(advice.leads if advice else ()), *rules.leads, *last.leads]
    verdicts = _verdicts(rules.verdicts, changes.changes)
    supported = sum(verdict.result == "supported" for verdict in verdicts)
    return replace(
        dream,
        status="completed" if dream.status == "running" else dream.status,
        changes=changes.changes,
        leads=(*_best(record, wrong), *_best(record, leads)),
        held=tuple(each for each in changes.held if each.by_model),
        refused=(*(advice.refused if advice else ()), *changes.refused),
        verdicts=verdicts,
        audit=Audit(supported, len(verdicts) - supported, len(record.claims) - len(verdicts)),
        unread=record.unread_size({**read, **marks}),
        standings=scores,
        remarks=(*dream.remarks, *due, *_remarks(record, changes, len(leads))),
    ), marks


def apply_rules(record: Record, runner: Runner) -> Findings:
    found = []
    for done, rule_pass in enumerate(RULE_PASSES):
        runner.progress("rules", done, len(RULE_PASSES))
        found.append(rule_pass.propose(record))
    return Findings(
        tuple(each for part in found for each in part.proposals),
        tuple(each for part in found for each in part.leads),
        tuple(each for part in found for each in part.verdicts),
    )


def _bookmarks(record: Record, dream: Dream, advice: "Advice | None") -> dict[str, int]:
    if advice is None:
        return {}
    marks = {id: dream.inputs.sessions[id] for id in advice.read}
    if dream.status == "running":
        marks |= {note_mark(note.hash): 1 for note in record.notes.values()}
    return marks


def _verdicts(found: Sequence[Verdict], changes: Sequence[Change]) -> tuple[Verdict, ...]:
    """One for each claim that the record speaks of. A contradiction outweighs support."""
    verdicts = {
        (each.path, each.line): each for each in sorted(found, key=lambda each: each.result == "contradicted")
    }
    for change in (change for change in changes if change.evidence):
        for target in change.proposal.targets if change.action not in STRUCTURAL else ():
            result: Result = "supported" if change.action == "confirm" else "contradicted"
            verdicts[target.path, target.claim.start] = Verdict(
                target.path, target.claim.start, result, change.evidence[:3]
            )
    return tuple(verdicts.values())


def _best(record: Record, leads: Sequence[Lead]) -> tuple[Lead, ...]:
    distinct = {lead.summary: lead for lead in reversed(leads)}
    ranked = sorted(distinct.values(), key=lambda lead: -len({each.session for each in lead.evidence}))
    return tuple(
        replace(lead, summary=redact(lead.summary, record.secret_patterns)) for lead in ranked[:_LEADS]
    )


def _remarks(record: Record, changes: ChangeList, leads: int) -> list[str]:
    remarks = [
        f"{path} holds what looks like a secret ({kinds[0]}). `dreamwell forget` erases it everywhere."
        for path, note in record.notes.items()
        if (kinds := find_secrets(note.text, record.secret_patterns))
    ]
    if (index := record.notes.get(record.index)) and (loaded := loaded_lines(index.text)) < len(index.lines):
        remarks.append(
            f"Lines {loaded + 1}-{len(index.lines)} of {index.path} are past the limit, and never load."
        )
    if changes.held:
        remarks.append(
            f"Leads until there is room: {count(len(changes.held), 'weaker note')}. See --max-new-notes."
        )
    if changes.rejected_before:
        remarks.append(
            f"{changes.rejected_before} left out: rejected or deleted before, with no new evidence since."
        )
    if leads > _LEADS:
        remarks.append(f"Only the best {_LEADS} of {leads} leads are kept.")
    return remarks
