"""The order of a dream's passes: rules, then a model if there is one, then the index."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dreamwell.database.connection import Database
from dreamwell.dream.carry_over import bookmarks_of, carried, note_mark
from dreamwell.dream.changes import ChangeList
from dreamwell.dream.edits import touched
from dreamwell.dream.gate.check import STRUCTURAL, without_secrets
from dreamwell.dream.journal import decided_changes
from dreamwell.dream.model.advice import Advice
from dreamwell.dream.proposal import Evidence, Findings, Lead, Verdict, VerdictResult
from dreamwell.dream.record import Record
from dreamwell.dream.report import Audit, Change, Dream, Refused, Runner
from dreamwell.dream.rules import skills
from dreamwell.dream.rules.audit import proposals as audit
from dreamwell.dream.rules.instructions import proposals as instructions
from dreamwell.dream.rules.tidy import index as tidy_index
from dreamwell.dream.rules.tidy import proposals as tidy
from dreamwell.dream.rules.track.standing import Standings
from dreamwell.dream.rules.traps import proposals as traps
from dreamwell.notes.index import loaded_lines
from dreamwell.redaction import find_secrets, redact
from dreamwell.text import count

RULE_PASSES = (traps, instructions, audit, tidy, skills)
_LEADS = 100


def run_passes(
    database: Database, record: Record, dream: Dream, runner: Runner, *, dry_run: bool = False
) -> tuple[Dream, dict[str, int]]:
    """The finished report, and the bookmarks to set once it is stored."""
    standings = Standings(database, record, dream)
    record = standings.record
    rules = standings.track(apply_rules(record, runner))
    runner.on_traces(record.traces)
    kept, not_carried = carried(database, record, dream)
    read = bookmarks_of(database, dream.store, dream.options.focus)
    advice = None
    if dream.options.model:
        from dreamwell.dream.model.run import advise

        dream, advice = advise(database, record, dream, runner, rules, kept, read, dry_run=dry_run)
        if dream.status == "waiting":
            return dream, {}
    marks = _bookmarks(record, dream, advice)
    advice = advice or Advice(proposals=tuple(kept))

    changes, index_leads = _list_changes(database, record, dream, rules, advice)
    # A dream that is to be resumed must find the same claims due, or its saved answers would not fit.
    save = not dry_run and dream.status == "running"
    wrong, scores, due = standings.close(changes.changes, rules, advice.proposals, save=save)
    held = [Lead(proposal.text, proposal.evidence) for proposal in changes.held]
    leads = [*held, *advice.leads, *rules.leads, *index_leads]
    left_out = _redacted(record, [*not_carried, *standings.left_out, *advice.left_out, *changes.left_out])
    remarks = [*dream.remarks, *due, *_remarks(record, changes, len(leads)), *_left_out_remark(left_out)]
    verdicts = _verdicts(rules.verdicts, changes.changes)
    supported = sum(verdict.result == "supported" for verdict in verdicts)
    return replace(
        dream,
        status="completed" if dream.status == "running" else dream.status,
        changes=changes.changes,
        leads=(*_best(record, wrong), *_best(record, leads)),
        held=tuple(proposal for proposal in changes.held if proposal.by_model),
        refused=_redacted(record, [*advice.refused, *changes.refused]),
        left_out=left_out,
        verdicts=tuple(replace(verdict, evidence=_quotes(record, verdict.evidence)) for verdict in verdicts),
        audit=Audit(supported, len(verdicts) - supported, len(record.claims) - len(verdicts)),
        unread=record.unread_size({**read, **marks}),
        standings=scores,
        remarks=tuple(redact(remark, record.secret_patterns) for remark in remarks),
    ), marks


def _list_changes(
    database: Database, record: Record, dream: Dream, rules: Findings, advice: Advice
) -> tuple[ChangeList, tuple[Lead, ...]]:
    """Offer what the model said, then what rules found, then the index. Returns the index's leads too."""
    decided = [
        entry.change
        for decision in ("accepted", "rejected")
        for entry in decided_changes(database, dream.store, decision)
    ]
    changes = ChangeList(record, decided, dream.options.max_new_notes)
    changes.offer(advice.proposals, ranked=True)
    changes.offer([proposal for proposal in rules.proposals if proposal.action not in STRUCTURAL])
    if advice.shelves:
        from dreamwell.dream.model import regroup

        changes.offer(regroup.propose(record, advice.shelves, changes.edits))

    shelved = touched(edit for change in changes.changes if change.action == "move" for edit in change.edits)
    structural = []
    for proposal in rules.proposals:
        if proposal.action not in STRUCTURAL:
            continue
        if shelved & touched(proposal.edits):
            changes.leave_out(proposal, "in notes that another change rearranges")
        else:
            structural.append(proposal)
    changes.offer(structural)

    index = tidy_index.propose(record, changes.edits)
    changes.offer(index.proposals)
    return changes, index.leads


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


def _bookmarks(record: Record, dream: Dream, advice: Advice | None) -> dict[str, int]:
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
            result: VerdictResult = "supported" if change.action == "confirm" else "contradicted"
            verdicts[target.path, target.claim.start] = Verdict(
                target.path, target.claim.start, result, change.evidence[:3]
            )
    return tuple(verdicts.values())


def _best(record: Record, leads: Sequence[Lead]) -> tuple[Lead, ...]:
    distinct = {lead.summary: lead for lead in reversed(leads)}
    ranked = sorted(distinct.values(), key=lambda lead: -len({each.session for each in lead.evidence}))
    return tuple(
        replace(
            lead,
            summary=redact(lead.summary, record.secret_patterns),
            evidence=_quotes(record, lead.evidence),
        )
        for lead in ranked[:_LEADS]
    )


def _quotes(record: Record, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    return tuple(without_secrets(cited, record.secret_patterns) for cited in evidence)


def _redacted(record: Record, refusals: Sequence[Refused]) -> tuple[Refused, ...]:
    patterns = record.secret_patterns
    return tuple(
        Refused(redact(refusal.summary, patterns), redact(refusal.reason, patterns)) for refusal in refusals
    )


def _left_out_remark(left_out: Sequence[Refused]) -> list[str]:
    if not left_out:
        return []
    reasons = Counter(proposal.reason for proposal in left_out).most_common()
    return [f"Proposals left out: {'; '.join(f'{number:,} {reason}' for reason, number in reasons)}."]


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
    if leads > _LEADS:
        remarks.append(f"Only the best {_LEADS} of {leads} leads are kept.")
    return remarks
