"""The track record: a rule is a prediction, and later sessions prove it right or wrong.

It is counted afresh from the record in every dream, so reading a session twice adds nothing. Being shown
a claim, or repeating it, proves nothing: only what a call did does.

Only sessions that began after a rule existed add to its score or confirm it. An earlier one can still show
that the rule is wrong, if it came after the rule's own evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target
from dreamwell.dream.prose.history import is_history
from dreamwell.dream.prose.literals import as_code
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.record import Record, cite
from dreamwell.dream.report import Change
from dreamwell.dream.rules.track.exposure import ShownClaims
from dreamwell.dream.rules.track.predictions import Prediction, predict
from dreamwell.dream.rules.track.trials import Calls, Trial
from dreamwell.dream.writing.layout import hint
from dreamwell.notes.labels import language_of
from dreamwell.recall.scores import Score
from dreamwell.sessions.diagnostics import Weight, weigh
from dreamwell.sessions.events import Session
from dreamwell.text import clip, squeeze
from dreamwell.triggers import bare, signature

_QUOTE = 200
_CITED = 20
_FRAME = 200
"""Characters of link and label that a copy of a claim may have around it."""


@dataclass(frozen=True)
class Accepted:
    change: Change
    time: float
    read: Collection[str]
    """The sessions that its dream had read. What a rule was learned from cannot test it."""


@dataclass(frozen=True)
class _Rule:
    targets: tuple[Target, ...]
    """The claim, then its copies in the index and the instruction files."""
    prediction: Prediction
    origin: Accepted | None
    later: Mapping[str, Session]
    """The sessions after its own evidence, which can refute it."""


def assess(
    record: Record,
    accepted: Sequence[Accepted],
    shown: ShownClaims,
    others: Findings,
    known_since: Callable[[Target], float],
) -> tuple[Findings, dict[Target, Score]]:
    """Each rule's score, and what follows from it for the claims of which `others` say nothing."""
    taken = {target for proposal in others.proposals if proposal.evidence for target in proposal.targets}
    doubted = {
        (verdict.path, verdict.line) for verdict in others.verdicts if verdict.result == "contradicted"
    }
    rules = list(_rules(record, accepted))
    calls = Calls(record.traces if rules else ())
    scores: dict[Target, Score] = {}
    found: list[Proposal | Lead] = []
    for rule in rules:
        first = rule.targets[0]
        every = list(calls.trials(rule.prediction))
        later = [trials for trials in every if trials[0].trace.session.id in rule.later]
        witnesses = _witnesses(record, rule, shown, known_since(first))
        counted = [trials for trials in later if trials[0].trace.session.id in witnesses]
        score = replace(_score(rule, counted, witnesses, shown), checked=_last_borne_out(later))
        scores |= dict.fromkeys(rule.targets, score)
        if first in taken or (first.path, first.claim.start) in doubted or not later:
            continue
        if is_history(record.notes[first.path], first.claim):
            continue
        has_failed = any(trial.error for trials in every for trial in trials)
        finding = (
            _retirement(rule, later, has_failed)
            or _dispute(rule, later)
            or _confirmation(rule, later, counted)
        )
        if finding:
            found.append(finding)
    proposals = tuple(finding for finding in found if isinstance(finding, Proposal))
    return Findings(proposals, tuple(finding for finding in found if isinstance(finding, Lead))), scores


def ended_errors(accepted: Sequence[Accepted]) -> dict[str, Accepted]:
    """Return the errors of the traps that were retired, each with its retirement."""
    retirements = {
        squeeze(target.claim.text): entry
        for entry in accepted
        if entry.change.proposal.reason == "no longer fails"
        for target in entry.change.proposal.targets
    }
    ended: dict[str, Accepted] = {}
    for entry in accepted:
        proposal = entry.change.proposal
        if proposal.trigger and (retirement := retirements.get(squeeze(proposal.text))):
            ended |= dict.fromkeys(proposal.trigger.errors, retirement)
    return ended


def is_retired(proposal: Proposal, ended: Mapping[str, Accepted]) -> bool:
    """Whether this would learn a retired trap again, from the failures that came before its end."""
    if proposal.trigger is None:
        return False
    sessions = {cited.session for cited in proposal.evidence}
    return any(error in ended and sessions.issubset(ended[error].read) for error in proposal.trigger.errors)


def _rules(record: Record, accepted: Sequence[Accepted]) -> Iterator[_Rule]:
    written = {squeeze(each.change.proposal.text): each for each in accepted if each.change.proposal.text}
    # A dispute or a confirmation rewrites a claim's evidence, which must not restart its record.
    original = {
        target.claim.text: target.claim for each in accepted[::-1] for target in each.change.proposal.targets
    }
    loaded = [each for each in record.claims if each.path == record.index or each.is_in_instruction_file]
    everything = {session.id: session for session in record.sessions}
    copied: set[Target] = set()
    for target in sorted(record.claims, key=lambda each: not (each.claim.kind or each.claim.status)):
        claim, text = target.claim, squeeze(target.claim.text)
        if target in copied or claim.status == "retired" or not (text in written or "`" in text):
            continue
        # An exception beside another claim opens with a label.
        origin = written.get(text) or written.get(text.partition(": ")[2])
        if not (prediction := predict(claim, origin.change.proposal if origin else None)):
            continue
        opening = hint(text).rstrip("… ")
        copies = [
            each
            for each in (loaded if claim.kind or claim.status else ())
            if opening in each.claim.text and each != target and len(each.claim.text) < len(text) + _FRAME
        ]
        copied.update(copies)
        cited = {id for each in original.get(claim.text, claim).evidence for id in record.named(each.session)}
        if origin:
            cited = {each.session for each in origin.change.evidence}
        later = _later(everything, cited, origin) if origin or cited else everything
        yield _Rule((target, *copies), prediction, origin, later)


def _later(sessions: Mapping[str, Session], cited: set[str], origin: Accepted | None) -> dict[str, Session]:
    sources = [sessions[id] for id in cited if id in sessions]
    times = [each.started for each in sources] + [
        each.time for each in (origin.change.evidence if origin else ())
    ]
    since = max(filter(None, times), default=0)
    families = {each.family for each in sources}
    return {
        id: each
        for id, each in sessions.items()
        if each.family not in families
        and (each.started or since) >= since
        and not (origin and id in origin.read)
    }


def _witnesses(record: Record, rule: _Rule, shown: ShownClaims, known_since: float) -> dict[str, Session]:
    """Those of the later sessions that began after the rule existed."""
    since = min(known_since, rule.origin.time) if rule.origin else known_since
    met = {id: cited for target in rule.targets for id, cited in shown.get(target, {}).items()}
    if rule.origin and rule.origin.change.action == "correct":
        # A claim is known by its opening words, which the wrong one may have had too.
        met = {}
    # A session that was shown the rule proves that it existed by then.
    since = min([since, *(cited.time for cited in met.values() if cited.time is not None)])
    found = {}
    for trace in record.traces:
        session = trace.session
        if session.id not in rule.later:
            continue
        first_call = trace.attempts[0].call.line if trace.attempts else float("inf")
        began_with_it = session.id in met and met[session.id].line < first_call
        # Of a session with no dates, all that is known is that it came after the rule's dream.
        is_after = session.started >= since if session.started else rule.origin is not None
        if began_with_it or is_after:
            found[session.id] = session
    return found


def _score(
    rule: _Rule, sessions: list[list[Trial]], witnesses: Mapping[str, Session], shown: ShownClaims
) -> Score:
    outcomes: dict[str, set[str]] = defaultdict(set)
    for trials in sessions:
        results = outcomes[trials[0].trace.session.family]
        if any(trial.result == "strayed" and _was_shown(rule, trial, shown) for trial in trials):
            results.add("ignored")
        # A session that fell into the trap and found its own way out did not follow the claim.
        fell_in = trials[0].result == "strayed" and trials[0].error
        if not fell_in and (last := _outcome(trials)):
            results.add(last.result)
    counts = Counter(
        next((name for name in ("ignored", "failed", "worked") if name in results), "")
        for results in outcomes.values()
    )
    unused = len({session.family for session in witnesses.values()}) - len(outcomes)
    return Score(worked=counts["worked"], failed=counts["failed"], ignored=counts["ignored"], unused=unused)


def _last_borne_out(sessions: list[list[Trial]]) -> float | None:
    times = (
        trial.attempt.result.time
        for trials in sessions
        for trial in trials
        if trial.result == "worked" or (trial.result == "strayed" and trial.is_telling)
    )
    return max(filter(None, times), default=None)


def _outcome(trials: list[Trial]) -> Trial | None:
    """How following the claim ended in one session. An ordinary failure does not undo a pass."""
    followed = [each for each in trials if each.result in ("worked", "failed")]
    telling = [each for each in followed if each.result == "worked" or each.is_telling]
    return next(reversed(telling or followed), None)


def _was_shown(rule: _Rule, trial: Trial, shown: ShownClaims) -> bool:
    session = trial.trace.session
    met = (shown.get(target, {}).get(session.id) for target in rule.targets)
    if any(each and each.line < trial.attempt.call.line for each in met):
        return True
    # These agents load these files by themselves, and may leave no sign of it in the transcript.
    names = {"claude-code": ("MEMORY.md", "CLAUDE.md"), "codex": ("AGENTS.md",)}.get(session.format, ())
    is_later = rule.origin is not None and (session.started or 0) > rule.origin.time
    return is_later and any(PurePath(target.path).name in names for target in rule.targets)


def _independent(trials: Sequence[Trial]) -> list[Trial]:
    """One for each independent session, newest first."""
    return list({each.trace.session.family: each for each in trials}.values())[::-1]


def _retirement(rule: _Rule, sessions: list[list[Trial]], has_failed: bool) -> Proposal | Lead | None:
    claim = rule.targets[0].claim
    passes: list[Trial] = []
    for trials in sessions if rule.prediction.always_fails else ():
        strayed = [each for each in trials if each.result == "strayed"]
        if any(each.attempt.failed or each.error for each in strayed):
            passes = []
        else:
            passes += [each for each in strayed if not each.attempt.can_hide_failure]
    # Without a date for the failure, one pass may well be older than the note.
    if len(passes := _independent(passes)) < (1 if rule.origin or claim.evidence or has_failed else 2):
        return None
    evidence = tuple(map(_call, passes[:_CITED]))
    why = f"{as_code(clip(evidence[0].quote, 60))} passes now"
    if not (rule.origin or claim.kind in ("trap", "failure")) or claim.generated:
        return Lead(f"{_name(rule)} may be out of date: {why}", evidence)
    targets = tuple(each for each in rule.targets if not each.claim.generated)
    summary = f"Retire {_name(rule)}: {why}"
    return Proposal("retire", summary, targets, reason="no longer fails", evidence=evidence)


def _dispute(rule: _Rule, sessions: list[list[Trial]]) -> Proposal | None:
    claim = rule.targets[0].claim
    outcomes = [each for each in map(_outcome, sessions) if each]
    worked = max((number for number, each in enumerate(outcomes, 1) if each.result == "worked"), default=0)
    failures = _independent([each for each in outcomes[worked:] if each.error])
    if not failures or claim.status == "disputed" or claim.generated or claim.shape == "row":
        return None
    latest, is_rule = failures[0], bool(rule.origin or claim.kind or claim.status)
    # Another machine has other programs. A rule that a dream wrote was learned on this one.
    if not rule.origin and weigh(latest.error) == Weight.REJECTION and holds_elsewhere(claim):
        return None
    alike = [each for each in failures if signature(each.error) == signature(latest.error)]
    if latest.is_telling:
        is_sure = len(alike) > 1 or (is_rule and not worked)
    else:
        is_sure = len(alike) > 1 and is_rule and rule.prediction.promises
    if not is_sure:
        return None
    error = squeeze(bare(latest.error)).replace("`", "'")
    error = error if len(error) <= 110 else error[:110].rpartition(" ")[0]
    phrase = (
        "照做后仍然失败：“{}”" if language_of(claim.text) == "zh" else "it was followed, and failed with “{}”"
    )
    return Proposal(
        "dispute",
        f"Dispute {_name(rule)}: it was followed, and failed with “{error}”",
        tuple(each for each in rule.targets if not each.claim.generated),
        status="disputed",
        counterexample=phrase.format(error),
        evidence=tuple(
            cite(each.attempt.session, each.attempt.result, each.error[:_QUOTE]) for each in alike[:_CITED]
        ),
    )


def _confirmation(rule: _Rule, sessions: list[list[Trial]], counted: list[list[Trial]]) -> Proposal | None:
    """A pass confirms only a claim that promised one. It cannot show that an instruction is wanted."""
    claim = rule.targets[0].claim
    trials = [each for own in sessions for each in own]
    is_open = claim.status == "unconfirmed" or (claim.kind == "hypothesis" and not claim.status)
    if (
        not (is_open and rule.prediction.promises)
        or claim.kind in ("preference", "failure")
        or claim.generated
    ):
        return None
    # If it also passes without, the remedy was not the cause.
    if any(
        each.result == "failed" or (each.result == "strayed" and not each.attempt.failed and not each.error)
        for each in trials
    ):
        return None
    worked = _independent([trial for own in counted for trial in own if trial.result == "worked"])
    if len(worked) < (1 if claim.kind == "hypothesis" else 2):
        return None
    summary = f"Confirm {_name(rule)}: it was followed, and worked"
    evidence = tuple(map(_call, worked[:_CITED]))
    return Proposal("confirm", summary, rule.targets[:1], status="confirmed", evidence=evidence)


def _call(trial: Trial) -> Evidence:
    attempt = trial.attempt
    return cite(attempt.session, attempt.call, attempt.call.text.strip().partition("\n")[0][:_QUOTE])


def _name(rule: _Rule) -> str:
    claim = rule.targets[0].claim
    return f"“{clip(claim.heading if claim.shape == 'entry' else claim.text, 70)}”"
