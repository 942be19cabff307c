"""The track record: a rule is a prediction, and later sessions prove it right or wrong.

It is counted afresh from the record in every dream, so reading a session twice adds nothing. Being shown
a claim, or repeating it, proves nothing: only what a call did does.

Only sessions that began after a rule existed add to its score or confirm it. An earlier one can still show
that the rule is wrong, if it came after the rule's own evidence.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import PurePath

from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target
from dreamwell.dream.prose.history import is_history
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.record import Record, cite
from dreamwell.dream.rules.track.exposure import ShownClaims
from dreamwell.dream.rules.track.lessons import Accepted, TrackedRule, find_rules, witnesses_of
from dreamwell.dream.rules.track.trials import Calls, Trial
from dreamwell.markdown import as_code
from dreamwell.notes.labels import language_of
from dreamwell.recall.scores import Score
from dreamwell.sessions.diagnostics import Weight, weigh
from dreamwell.sessions.events import Session
from dreamwell.text import clip, squeeze
from dreamwell.triggers import bare, signature

_QUOTE = 200
_CITED = 20
_ERROR_LENGTH = 110
_LOADED_BY_AGENT = {"claude-code": ("MEMORY.md", "CLAUDE.md"), "codex": ("AGENTS.md",)}
"""These agents load these files by themselves, and may leave no sign of it in the transcript."""


def assess(
    record: Record,
    accepted: Sequence[Accepted],
    shown: ShownClaims,
    others: Findings,
    known_since: Callable[[Target], float],
) -> tuple[Findings, dict[Target, Score]]:
    """Return what follows for the claims of which `others` say nothing, and each rule's score."""
    rules = list(find_rules(record, accepted))
    if not rules:
        return Findings(), {}
    taken: set[Target] = set()
    for proposal in others.proposals:
        if proposal.evidence:
            taken.update(proposal.targets)
    doubted = {
        (verdict.path, verdict.line)
        for verdict in others.verdicts
        if verdict.result == "contradicted" and not verdict.is_partial
    }
    calls = Calls(record.traces, [rule.prediction for rule in rules])
    scores: dict[Target, Score] = {}
    proposals, leads = [], []
    for rule in rules:
        first = rule.targets[0]
        # Each of these lists has one list of trials for each session.
        every = list(calls.trials(rule.prediction))
        later = [trials for trials in every if trials[0].trace.session.id in rule.later]
        witnesses = witnesses_of(record, rule, shown, known_since(first))
        counted = [trials for trials in later if trials[0].trace.session.id in witnesses]
        score = _score(rule, counted, witnesses, shown, checked=_last_borne_out(later))
        scores |= dict.fromkeys(rule.targets, score)
        if first in taken or (first.path, first.claim.start) in doubted or not later:
            continue
        if is_history(record.notes[first.path], first.claim):
            continue
        has_failed = any(trial.error for trial in chain(*every))
        finding = (
            _retirement(rule, later, has_failed)
            or _dispute(rule, later)
            or _confirmation(rule, later, counted)
        )
        if isinstance(finding, Proposal):
            proposals.append(finding)
        elif finding:
            leads.append(finding)
    return Findings(proposals=tuple(proposals), leads=tuple(leads)), scores


def _score(
    rule: TrackedRule,
    sessions: list[list[Trial]],
    witnesses: Mapping[str, Session],
    shown: ShownClaims,
    checked: float | None,
) -> Score:
    """Count each independent session once, by the worst that came of the rule in it."""
    by_family: dict[str, list[Trial]] = defaultdict(list)
    ignoring = set()
    for trials in sessions:
        family = trials[0].trace.session.family
        outcomes = by_family[family]
        if any(trial.result == "strayed" and _was_shown(rule, trial, shown) for trial in trials):
            ignoring.add(family)
        # A session that fell into the trap and found its own way out did not follow the claim.
        fell_in = trials[0].result == "strayed" and trials[0].error
        if not fell_in and (last := _outcome(trials)):
            outcomes.append(last)
    worked = failed = 0
    for family, outcomes in by_family.items():
        if family in ignoring or not outcomes:
            continue
        if any(trial.result == "failed" for trial in outcomes):
            failed += 1
        else:
            worked += 1
    unused = len({session.family for session in witnesses.values()}) - len(by_family)
    return Score(worked=worked, failed=failed, ignored=len(ignoring), unused=unused, checked=checked)


def _last_borne_out(sessions: list[list[Trial]]) -> float | None:
    """Return when following the rule last worked, or not following it last brought its error."""
    times = []
    for trial in chain(*sessions):
        if trial.result == "worked" or (trial.result == "strayed" and trial.is_telling):
            times.append(trial.attempt.result.time)
    return max(filter(None, times), default=None)


def _outcome(trials: list[Trial]) -> Trial | None:
    """Return how following the claim ended in one session. An ordinary failure does not undo a pass."""
    followed = [trial for trial in trials if trial.result in ("worked", "failed")]
    telling = [trial for trial in followed if trial.result == "worked" or trial.is_telling]
    return next(reversed(telling or followed), None)


def _was_shown(rule: TrackedRule, trial: Trial, shown: ShownClaims) -> bool:
    """Return whether the session had the rule before it made this call."""
    session = trial.trace.session
    for target in rule.targets:
        met = shown.get(target, {}).get(session.id)
        if met and met.line < trial.attempt.call.line:
            return True
    names = _LOADED_BY_AGENT.get(session.format, ())
    is_later = rule.origin is not None and (session.started or 0) > rule.origin.time
    return is_later and any(PurePath(target.path).name in names for target in rule.targets)


def _independent(trials: Iterable[Trial]) -> list[Trial]:
    """Return one trial for each independent session, newest first."""
    by_family = {trial.trace.session.family: trial for trial in trials}
    return list(reversed(by_family.values()))


def _retirement(rule: TrackedRule, sessions: list[list[Trial]], has_failed: bool) -> Proposal | Lead | None:
    """Return the retirement of a claim that a call fails, if that call passes now. Free prose gets a lead."""
    if not rule.prediction.always_fails:
        return None
    claim = rule.claim
    passes: list[Trial] = []
    for trials in sessions:
        strayed = [trial for trial in trials if trial.result == "strayed"]
        if any(trial.attempt.failed or trial.error for trial in strayed):
            passes = []
        else:
            passes += [trial for trial in strayed if not trial.attempt.can_hide_failure]
    passes = _independent(passes)
    # Without a date for the failure, one pass may well be older than the note.
    needed = 1 if rule.origin or claim.evidence or has_failed else 2
    if len(passes) < needed:
        return None
    evidence = tuple(map(_cite_call, passes[:_CITED]))
    why = f"{as_code(clip(evidence[0].quote, 60))} passes now"
    if not (rule.origin or claim.kind in ("trap", "failure")) or claim.generated:
        return Lead(f"{_name(rule)} may be out of date: {why}", evidence)
    summary = f"Retire {_name(rule)}: {why}"
    return Proposal("retire", summary, targets=_editable(rule), reason="no longer fails", evidence=evidence)


def _dispute(rule: TrackedRule, sessions: list[list[Trial]]) -> Proposal | None:
    """Return a dispute, if following the claim has failed since it last worked."""
    claim = rule.claim
    has_worked = False
    failures: list[Trial] = []
    for outcome in filter(None, map(_outcome, sessions)):
        if outcome.result == "worked":
            has_worked, failures = True, []
        elif outcome.error:
            failures.append(outcome)
    failures = _independent(failures)
    if not failures or claim.status == "disputed" or claim.generated or claim.shape == "row":
        return None
    latest, is_rule = failures[0], bool(rule.origin or claim.kind or claim.status)
    # Another machine has other programs. A rule that a dream wrote was learned on this one.
    if not rule.origin and weigh(latest.error) == Weight.REJECTION and holds_elsewhere(claim):
        return None
    alike = [trial for trial in failures if signature(trial.error) == signature(latest.error)]
    if latest.is_telling:
        is_sure = len(alike) > 1 or (is_rule and not has_worked)
    else:
        is_sure = len(alike) > 1 and is_rule and rule.prediction.promises
    if not is_sure:
        return None

    error = squeeze(bare(latest.error)).replace("`", "'")
    if len(error) > _ERROR_LENGTH:
        error = error[:_ERROR_LENGTH].rpartition(" ")[0]
    why = f"it was followed, and failed with “{error}”"
    return Proposal(
        "dispute",
        f"Dispute {_name(rule)}: {why}",
        targets=_editable(rule),
        status="disputed",
        counterexample=f"照做后仍然失败：“{error}”" if language_of(claim.text) == "zh" else why,
        evidence=tuple(map(_cite_error, alike[:_CITED])),
    )


def _confirmation(
    rule: TrackedRule, sessions: list[list[Trial]], counted: list[list[Trial]]
) -> Proposal | None:
    """Return a confirmation, if the claim promised a pass and got it.

    A pass cannot show that an instruction is wanted.
    """
    claim = rule.claim
    is_open = claim.status == "unconfirmed" or (claim.kind == "hypothesis" and not claim.status)
    if not is_open or not rule.prediction.promises:
        return None
    if claim.kind in ("preference", "failure") or claim.generated:
        return None
    for trial in chain(*sessions):
        # If it also passes without, the remedy was not the cause.
        passed_without = trial.result == "strayed" and not trial.attempt.failed and not trial.error
        if trial.result == "failed" or passed_without:
            return None
    worked = _independent(trial for trial in chain(*counted) if trial.result == "worked")
    needed = 1 if claim.kind == "hypothesis" else 2
    if len(worked) < needed:
        return None
    summary = f"Confirm {_name(rule)}: it was followed, and worked"
    evidence = tuple(map(_cite_call, worked[:_CITED]))
    return Proposal("confirm", summary, targets=rule.targets[:1], status="confirmed", evidence=evidence)


def _editable(rule: TrackedRule) -> tuple[Target, ...]:
    return tuple(target for target in rule.targets if not target.claim.generated)


def _cite_call(trial: Trial) -> Evidence:
    attempt = trial.attempt
    return cite(attempt.session, attempt.call, attempt.call.text.strip().partition("\n")[0][:_QUOTE])


def _cite_error(trial: Trial) -> Evidence:
    return cite(trial.attempt.session, trial.attempt.result, trial.error[:_QUOTE])


def _name(rule: TrackedRule) -> str:
    claim = rule.claim
    return f"“{clip(claim.heading if claim.shape == 'entry' else claim.text, 70)}”"
