"""How the claims stand: the track record and freshness passes, joined to what earlier dreams stored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from dreamwell.database.connection import Database
from dreamwell.dream.changes import COVERED
from dreamwell.dream.journal import decided_changes, load_dream
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.record import Record
from dreamwell.dream.report import Dream, Refused, Standing
from dreamwell.dream.rules.track import freshness
from dreamwell.dream.rules.track import proposals as track_record
from dreamwell.dream.rules.track.ages import Ages
from dreamwell.dream.rules.track.exposure import ShownClaims, find_shown
from dreamwell.dream.rules.track.lessons import Accepted, ended_errors, is_retired
from dreamwell.dream.rules.track.repeats import Repeats
from dreamwell.recall.scores import Score, claim_key

_NAMED = 3
_RETIRED = "retired before, with no new failure since"


@dataclass(frozen=True)
class TrackRecord:
    """What later sessions made of the rules in the notes."""

    findings: Findings
    """The other passes' findings, with those of the track record."""
    left_out: tuple[Refused, ...]
    """The other passes' proposals that it has made needless."""
    scores: Mapping[Target, Score]
    shown: ShownClaims
    repeats: Repeats


@dataclass(frozen=True)
class StandingReport:
    scores: Mapping[str, Score]
    """By `claim_key`, to be stored for the briefing and the next dream."""
    standings: tuple[Standing, ...]
    leads: tuple[Lead, ...]
    remarks: tuple[str, ...]


def track(database: Database, record: Record, dream: Dream, others: Findings) -> TrackRecord:
    """Score each rule in the notes, and join what follows from that to the other passes' findings."""
    accepted = _accepted_changes(database, dream.store)
    shown = find_shown(record)
    found, scores = track_record.assess(record, accepted, shown, others, Ages(database, dream).known_since)
    # A change to a claim covers its copy in the index, which another pass may have found alone.
    copies: set[Target] = set()
    for proposal in found.proposals:
        copies.update(proposal.targets[1:])
    ended = ended_errors(accepted)
    repeats = Repeats(database, record, dream, accepted)
    kept, left_out = [], []
    outlived: set[Evidence] = set()
    for proposal in others.proposals:
        if proposal.targets and proposal.targets[0] in copies:
            left_out.append(Refused(proposal.summary, COVERED))
        elif is_retired(proposal, ended):
            left_out.append(Refused(proposal.summary, _RETIRED))
            outlived.update(proposal.evidence)
        else:
            kept.append(proposal)
    findings = Findings(
        proposals=(*kept, *found.proposals, *repeats.proposals()),
        leads=(*found.leads, *others.leads),
        verdicts=tuple(verdict for verdict in others.verdicts if not _rests_on(verdict, outlived)),
    )
    return TrackRecord(
        findings=findings, left_out=tuple(left_out), scores=scores, shown=shown, repeats=repeats
    )


def assess_standing(
    record: Record,
    dream: Dream,
    tracked: TrackRecord,
    earlier: Mapping[str, Score],
    by_model: Sequence[Proposal],
) -> StandingReport:
    """Add to the track record when each claim was last checked, and say which are due for a check."""
    support = _support(tracked.findings.verdicts, by_model)
    fresh = freshness.assess(record, tracked.scores, earlier, dream.inputs.depends, tracked.shown, support)
    # A claim's copies share one score, and are reported once.
    tried = {id(score): target for target, score in reversed([*tracked.scores.items()]) if score.came_up}
    standings = []
    for target in dict.fromkeys([*fresh.due, *reversed(tried.values())]):
        note, score = record.notes[target.path], fresh.scores[claim_key(target.claim)]
        standings.append(Standing(note=note.hash, line=target.claim.start, score=score))
    return StandingReport(
        scores=fresh.scores, standings=tuple(standings), leads=fresh.leads, remarks=_due_remark(fresh.due)
    )


def _accepted_changes(database: Database, store: str) -> list[Accepted]:
    sessions_read = cache(lambda dream_id: load_dream(database, dream_id).inputs.sessions)
    return [
        Accepted(change=decided.change, time=decided.time, read=sessions_read(decided.dream))
        for decided in decided_changes(database, store, "accepted")
        if decided.change.evidence
    ]


def _rests_on(verdict: Verdict, outlived: set[Evidence]) -> bool:
    """Whether a contradiction goes back to a trap that has been retired."""
    return verdict.result == "contradicted" and not outlived.isdisjoint(verdict.evidence)


def _support(
    verdicts: Sequence[Verdict], by_model: Sequence[Proposal]
) -> dict[tuple[str, int], list[Evidence]]:
    """Return what bears each claim out or shows it to be in use, by its path and line."""
    support: dict[tuple[str, int], list[Evidence]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.result in ("supported", "used"):
            support[verdict.path, verdict.line] += verdict.evidence
    # A model that confirms what is confirmed already changes nothing, but it has checked.
    for proposal in by_model:
        if proposal.action == "confirm":
            for target in proposal.targets:
                support[target.path, target.claim.start] += proposal.evidence
    return support


def _due_remark(due: Mapping[Target, str]) -> tuple[str, ...]:
    if not due:
        return ()
    named = [f"{freshness.place(target)} ({why})" for target, why in due.items()]
    if len(named) > _NAMED:
        named[_NAMED:] = [f"and {len(named) - _NAMED} more"]
    return (f"Due for a check: {'; '.join(named)}.",)
