"""Which claims have a track record, and which sessions may speak for or against each."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from dreamwell.dream.proposal import Evidence, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change
from dreamwell.dream.rules.track.exposure import ShownClaims
from dreamwell.dream.rules.track.predictions import Prediction, predict
from dreamwell.dream.writing.layout import hint
from dreamwell.notes.claims import Claim
from dreamwell.sessions.events import Session
from dreamwell.text import squeeze

_FRAME = 200
"""Characters of link and label that a copy of a claim may have around it."""


@dataclass(frozen=True)
class Accepted:
    """A change that someone accepted, and when."""

    change: Change
    time: float
    read: Collection[str]
    """The sessions that its dream had read. What a rule was learned from cannot test it."""


@dataclass(frozen=True)
class TrackedRule:
    """A claim that predicts something."""

    targets: tuple[Target, ...]
    """The claim, then its copies in the index and the instruction files."""
    prediction: Prediction
    origin: Accepted | None
    """The change that wrote it, if a dream did."""
    later: Mapping[str, Session]
    """The sessions after its own evidence, which can refute it."""

    @property
    def claim(self) -> Claim:
        return self.targets[0].claim


def find_rules(record: Record, accepted: Sequence[Accepted]) -> Iterator[TrackedRule]:
    """Yield each claim that predicts something, once for all of its copies."""
    written = {squeeze(entry.change.proposal.text): entry for entry in accepted if entry.change.proposal.text}
    # A dispute or a confirmation rewrites a claim's evidence, which must not restart its record.
    first_forms: dict[str, Claim] = {}
    for entry in reversed(accepted):
        for target in entry.change.proposal.targets:
            first_forms[target.claim.text] = target.claim
    loaded = [target for target in record.claims if record.is_always_loaded(target)]
    sessions = {session.id: session for session in record.sessions}
    copied: set[Target] = set()
    for target in sorted(record.claims, key=lambda target: not _is_labelled(target.claim)):
        claim, text = target.claim, squeeze(target.claim.text)
        if target in copied or claim.status == "retired" or not (text in written or "`" in text):
            continue
        # An exception beside another claim opens with a label.
        origin = written.get(text) or written.get(text.partition(": ")[2])
        prediction = predict(claim, origin.change.proposal if origin else None)
        if prediction is None:
            continue
        copies = _copies(target, loaded)
        copied.update(copies)
        cited = _cited_sessions(record, first_forms.get(claim.text, claim), origin)
        later = _later_sessions(sessions, cited, origin)
        yield TrackedRule(targets=(target, *copies), prediction=prediction, origin=origin, later=later)


def witnesses_of(
    record: Record, rule: TrackedRule, shown: ShownClaims, known_since: float
) -> dict[str, Session]:
    """Return those of the later sessions that began after the rule existed."""
    since = min(known_since, rule.origin.time) if rule.origin else known_since
    met: dict[str, Evidence] = {}
    # A claim is known by its opening words, which the one that it corrected may have had too.
    if not (rule.origin and rule.origin.change.action == "correct"):
        for target in rule.targets:
            met.update(shown.get(target, {}))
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


def ended_errors(accepted: Sequence[Accepted]) -> dict[str, Accepted]:
    """Return the errors of the traps that were retired, each with its retirement."""
    retirements = {}
    for entry in accepted:
        if entry.change.proposal.reason == "no longer fails":
            for target in entry.change.proposal.targets:
                retirements[squeeze(target.claim.text)] = entry
    ended: dict[str, Accepted] = {}
    for entry in accepted:
        proposal = entry.change.proposal
        if proposal.trigger and (retirement := retirements.get(squeeze(proposal.text))):
            ended |= dict.fromkeys(proposal.trigger.errors, retirement)
    return ended


def is_retired(proposal: Proposal, ended: Mapping[str, Accepted]) -> bool:
    """Return whether this would learn a retired trap again, from the failures that came before its end."""
    if proposal.trigger is None:
        return False
    sessions = {cited.session for cited in proposal.evidence}
    return any(error in ended and sessions.issubset(ended[error].read) for error in proposal.trigger.errors)


def _is_labelled(claim: Claim) -> bool:
    return bool(claim.kind or claim.status)


def _copies(target: Target, loaded: Sequence[Target]) -> list[Target]:
    """Return the claims among `loaded` that repeat this one. Only a labelled claim has copies."""
    if not _is_labelled(target.claim):
        return []
    text = squeeze(target.claim.text)
    opening = hint(text).rstrip("… ")
    copies = []
    for other in loaded:
        is_copy = opening in other.claim.text and len(other.claim.text) < len(text) + _FRAME
        if other != target and (is_copy or target.claim.is_titled_by(other.claim.text)):
            copies.append(other)
    return copies


def _cited_sessions(record: Record, claim: Claim, origin: Accepted | None) -> set[str]:
    if origin:
        return {cited.session for cited in origin.change.evidence}
    sessions = set()
    for citation in claim.evidence:
        sessions.update(record.named(citation.session))
    return sessions


def _later_sessions(
    sessions: Mapping[str, Session], cited: set[str], origin: Accepted | None
) -> Mapping[str, Session]:
    """Return the sessions that are independent of the cited ones, and did not begin before them."""
    if not origin and not cited:
        return sessions
    sources = [sessions[session_id] for session_id in cited if session_id in sessions]
    times = [source.started for source in sources]
    read: Collection[str] = ()
    if origin:
        times += [evidence.time for evidence in origin.change.evidence]
        read = origin.read
    since = max(filter(None, times), default=0)
    families = {source.family for source in sources}
    return {
        session.id: session
        for session in sessions.values()
        if session.family not in families and (session.started or since) >= since and session.id not in read
    }
