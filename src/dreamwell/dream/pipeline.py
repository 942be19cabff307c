"""The order of a dream's passes. Read `run_passes` from top to bottom."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath

from dreamwell.database.connection import Database
from dreamwell.dream.carry_over import bookmarks_of, carried
from dreamwell.dream.changes import ChangeList, key_of
from dreamwell.dream.cues.proof import prove
from dreamwell.dream.edits import touched
from dreamwell.dream.everywhere import with_reach
from dreamwell.dream.gate.check import without_secrets
from dreamwell.dream.journal import decided_changes, without_dismissed
from dreamwell.dream.loading import with_listings
from dreamwell.dream.model.outcome import ModelOutcome
from dreamwell.dream.peers import read_peers
from dreamwell.dream.proposal import (
    STRUCTURAL,
    Evidence,
    Findings,
    Lead,
    Proposal,
    Target,
    Verdict,
)
from dreamwell.dream.record import Record
from dreamwell.dream.report import Dream, LessonRecord, Refused, Runner
from dreamwell.dream.rules import references, skills
from dreamwell.dream.rules.audit import proposals as audit
from dreamwell.dream.rules.instructions import proposals as instructions
from dreamwell.dream.rules.tidy import index as tidy_index
from dreamwell.dream.rules.tidy import proposals as tidy
from dreamwell.dream.rules.track.exposure import consequences
from dreamwell.dream.rules.track.freshness import already_due
from dreamwell.dream.rules.track.standing import StandingReport, TrackRecord, assess_standing, track
from dreamwell.dream.rules.traps import proposals as traps
from dreamwell.dream.verdicts import audit_of, standing_verdicts, verdicts_from
from dreamwell.notes.catalog import get_store
from dreamwell.notes.index import loaded_lines
from dreamwell.recall.cues.lessons import broken_cues
from dreamwell.recall.scores import save_scores, scores_of
from dreamwell.redaction import find_secrets, redact
from dreamwell.text import clip, count

RULE_PASSES = (traps, instructions, audit, references, tidy, skills)
"""Each is a module with `propose(record) -> Findings`."""
_LEADS = 100


def run_passes(
    database: Database, record: Record, dream: Dream, runner: Runner, *, dry_run: bool = False
) -> tuple[Dream, dict[str, int]]:
    """Run every pass over the record. Returns the report, and the bookmarks to set once it is stored.

    No note is written. Apart from a model's saved answers, the only write is that of the claims' scores,
    at the end.
    """
    # What earlier dreams left.
    earlier_scores = scores_of(database, dream.store)
    record = replace(record, due=already_due(record, earlier_scores, dream.inputs.depends))
    undecided, outdated = carried(database, record, dream)
    read = bookmarks_of(database, dream.store, dream.options.focus)

    # Rules propose. The track record comes last, since it leaves alone the claims that the others change.
    tracked = track(database, record, dream, apply_rules(record, runner))
    rules = tracked.findings
    runner.on_traces(record.traces)

    # A model proposes, if there is one.
    model = ModelOutcome(Findings(proposals=tuple(undecided)))
    if dream.options.model:
        from dreamwell.dream.model.run import run_model

        dream, model = run_model(database, record, dream, runner, rules, undecided, read, dry_run=dry_run)
        if dream.status == "waiting":
            return dream, {}

    # The gate decides, and then the index is brought into line with what it let through.
    changes = _decide(database, record, dream, rules, model)
    index = tidy_index.propose(record, changes.edits)
    changes.offer(index.proposals)

    # The report.
    standing = assess_standing(record, dream, tracked, earlier_scores, model.findings.proposals)
    report = _report(
        record,
        dream,
        changes,
        tracked=tracked,
        model=model,
        index=index,
        standing=standing,
        outdated=outdated,
        verdicts=_verdicts(database, record, dream, tracked.findings, changes),
    )
    report = replace(
        without_dismissed(database, report),
        lessons=_without_secrets(record, tracked.repeats.records(tracked.shown, model.repeats)),
        unread=record.unread_size(read | model.bookmarks),
    )

    # A dream that is to be resumed must find the same claims due, or its saved answers would not fit.
    if report.status == "completed" and not dry_run:
        save_scores(database, dream.store, standing.scores)
    return report, model.bookmarks


def apply_rules(record: Record, runner: Runner) -> Findings:
    """Return what all of `RULE_PASSES` find."""
    proposals: list[Proposal] = []
    leads: list[Lead] = []
    verdicts: list[Verdict] = []
    for done, rule_pass in enumerate(RULE_PASSES):
        runner.progress("rules", done, len(RULE_PASSES))
        found = rule_pass.propose(record)
        proposals += found.proposals
        leads += found.leads
        verdicts += found.verdicts
    return Findings(proposals=tuple(proposals), leads=tuple(leads), verdicts=tuple(verdicts))


def _decide(
    database: Database, record: Record, dream: Dream, rules: Findings, model: ModelOutcome
) -> ChangeList:
    """Replay the cues, and put the proposals through the gate: meaning first, and the model's first."""
    decided = decided_changes(database, dream.store, "accepted")
    decided += decided_changes(database, dream.store, "rejected")
    changes = ChangeList(record, [entry.change for entry in decided], dream.options.max_new_notes)
    by_rules = [proposal for proposal in rules.proposals if proposal.action not in STRUCTURAL]
    replaced = set(chain.from_iterable(proposal.replaces for proposal in model.findings.proposals))
    # What the model has said better will be left out, and its cues must not count against the others.
    by_rules = [replace(found, cues=()) if key_of(found) in replaced else found for found in by_rules]
    proved, dropped = prove(record, [*model.findings.proposals, *by_rules])
    changes.left_out += dropped
    proved, known = with_reach(proved, read_peers(database, get_store(database, dream.store)))
    for proposal, reason in known:
        changes.leave_out(proposal, reason)
    proved = with_listings(record, proved)
    changes.offer([proposal for proposal in proved if proposal.by_model], ranked=True)
    changes.offer([proposal for proposal in proved if not proposal.by_model])
    if model.regroupings:
        from dreamwell.dream.model import regroup

        changes.offer(regroup.propose(record, model.regroupings, changes.edits))

    rearranged: set[str] = set()
    for change in changes.changes:
        if change.action == "move":
            rearranged |= touched(change.edits)
    structural = []
    for proposal in rules.proposals:
        if proposal.action not in STRUCTURAL:
            continue
        if rearranged & touched(proposal.edits):
            changes.leave_out(proposal, "in notes that another change rearranges")
        else:
            structural.append(proposal)
    changes.offer(structural)
    return changes


def _report(
    record: Record,
    dream: Dream,
    changes: ChangeList,
    *,
    tracked: TrackRecord,
    model: ModelOutcome,
    index: Findings,
    standing: StandingReport,
    outdated: Sequence[Refused],
    verdicts: Sequence[Verdict],
) -> Dream:
    """Return the dream with all that the passes came to, free of secrets."""
    urgent_leads = [*consequences(record, tracked.shown, changes.changes), *standing.leads]
    leads = [Lead(proposal.text, proposal.evidence) for proposal in changes.held]
    leads += [*model.findings.leads, *tracked.findings.leads, *index.leads]
    left_out = _redacted(record, [*outdated, *tracked.left_out, *model.left_out, *changes.left_out])
    remarks = [*dream.remarks, *standing.remarks, *_remarks(record, changes, len(leads), left_out)]
    wrong_lines = [_wrong_line(target, proposal) for target, proposal in changes.reported.items()]
    return replace(
        dream,
        status="completed" if dream.status == "running" else dream.status,
        changes=changes.changes,
        leads=(
            *_best_leads(record, wrong_lines),
            *_best_leads(record, urgent_leads),
            *_best_leads(record, leads),
        ),
        held=tuple(proposal for proposal in changes.held if proposal.by_model),
        refused=_redacted(record, [*model.refused, *changes.refused]),
        left_out=left_out,
        verdicts=tuple(_without_secrets_in(record, verdict) for verdict in verdicts),
        audit=audit_of(record, verdicts),
        standings=standing.standings,
        remarks=tuple(redact(remark, record.secret_patterns) for remark in remarks),
    )


def _wrong_line(target: Target, proposal: Proposal) -> Lead:
    """Return the lead that reports a line of an instruction file, for its owner to mend."""
    place = f"{'/'.join(PurePath(target.path).parts[-2:])}:{target.claim.start}"
    why = proposal.summary.partition("”: ")[2] if proposal.summary.startswith("Dispute “") else ""
    if proposal.action == "correct":
        why = f"it should say “{proposal.text}”"
    why = why or proposal.counterexample or proposal.summary
    summary = f"{place} “{clip(target.claim.text, 70)}” looks wrong: {why}"
    return Lead(summary, proposal.evidence, is_wrong_line=True)


def _verdicts(
    database: Database, record: Record, dream: Dream, rules: Findings, changes: ChangeList
) -> tuple[Verdict, ...]:
    """Return what the record says of each claim, by this dream and the earlier ones."""
    # What rules hold against a claim is only a doubt if the gate turned it away.
    summaries = {refused.summary for refused in changes.refused}
    unproven: set[tuple[str, int]] = set()
    for proposal in rules.proposals:
        if proposal.evidence and redact(proposal.summary, record.secret_patterns) in summaries:
            unproven.update((target.path, target.claim.start) for target in proposal.targets)
    by_rules = []
    for verdict in rules.verdicts:
        is_unproven = verdict.result == "contradicted" and (verdict.path, verdict.line) in unproven
        by_rules.append(replace(verdict, result="doubted") if is_unproven else verdict)

    passed: list[Verdict] = []
    for target, proposal in changes.reported.items():
        passed += verdicts_from(proposal, proposal.evidence, [target])
    for change in changes.changes:
        passed += verdicts_from(change.proposal, change.evidence, change.proposal.targets)
    return standing_verdicts(database, record, dream, by_rules, passed)


def _without_secrets_in(record: Record, verdict: Verdict) -> Verdict:
    named = tuple(redact(name, record.secret_patterns) for name in verdict.named)
    return replace(verdict, evidence=_quotes(record, verdict.evidence), named=named)


def _best_leads(record: Record, leads: Sequence[Lead]) -> list[Lead]:
    """Return the distinct leads that most sessions stand behind, free of secrets."""
    distinct = {lead.summary: lead for lead in reversed(leads)}
    ranked = sorted(distinct.values(), key=lambda lead: -len({cited.session for cited in lead.evidence}))
    return [
        replace(
            lead,
            summary=redact(lead.summary, record.secret_patterns),
            evidence=_quotes(record, lead.evidence),
        )
        for lead in ranked[:_LEADS]
    ]


def _without_secrets(record: Record, lessons: Sequence[LessonRecord]) -> tuple[LessonRecord, ...]:
    return tuple(replace(lesson, title=redact(lesson.title, record.secret_patterns)) for lesson in lessons)


def _quotes(record: Record, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    return tuple(without_secrets(cited, record.secret_patterns) for cited in evidence)


def _redacted(record: Record, refusals: Sequence[Refused]) -> tuple[Refused, ...]:
    patterns = record.secret_patterns
    return tuple(
        Refused(redact(refusal.summary, patterns), redact(refusal.reason, patterns)) for refusal in refusals
    )


def _remarks(record: Record, changes: ChangeList, leads: int, left_out: Sequence[Refused]) -> list[str]:
    """Return a sentence for each thing that the reader of the changes would not otherwise learn."""
    remarks = []
    for path, note in record.notes.items():
        if kinds := find_secrets(note.text, record.secret_patterns):
            remarks.append(
                f"{path} holds what looks like a secret ({kinds[0]}). "
                "`dreamwell forget` erases it everywhere."
            )
        if not note.is_instruction_file:
            remarks += [
                f"The cue at {path}:{line} cannot be read: {why}." for line, why in broken_cues(note.text)
            ]
    index = record.notes.get(record.index)
    if index and (loaded := loaded_lines(index.text)) < len(index.lines):
        remarks.append(
            f"Lines {loaded + 1}-{len(index.lines)} of {index.path} are past the limit, and never load."
        )
    if record.repository:
        remarks += record.repository.checkout.remarks
    if changes.held:
        remarks.append(
            f"Leads until there is room: {count(len(changes.held), 'weaker note')}. See --max-new-notes."
        )
    if leads > _LEADS:
        remarks.append(f"Only the best {_LEADS} of {leads} leads are kept.")
    if left_out:
        reasons = Counter(proposal.reason for proposal in left_out).most_common()
        listed = "; ".join(f"{number:,} {reason}" for reason, number in reasons)
        remarks.append(f"Left out: {listed}.")
    return remarks
