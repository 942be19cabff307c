"""Which proposed cues are switched on. Each is replayed over the user's own history first."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dreamwell.dream.cues.firings import Firing, Firings, Places, find_firings
from dreamwell.dream.proposal import Evidence, Proposal, ProposedCue
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.errors import BadInput
from dreamwell.recall.cues.grammar import Cue, parse_cue, valid_cues
from dreamwell.sessions.ids import main_id
from dreamwell.text import count

_SHORTLY = 60
"""How far before it is needed a reminder may come, in steps. A call and its result are two."""
_STOP_REACH = 12
"""The same for a stop, which is wrongful unless trouble follows."""
_WRONGFUL_STOPS = 0.1
_SHARE_OF_CALLS = 0.2
_SHARE_OF_PROMPTS = 0.15
_ENOUGH_SESSIONS = 4
"""In fewer, firing in most of them says nothing."""
_REMINDERS = 3
"""How many lessons a typical session is given."""


@dataclass(frozen=True)
class CueTrial:
    """How one cue fared."""

    cue: ProposedCue
    fault: str = ""
    """Why it cannot be switched on, if it cannot."""
    fired_in: frozenset[str] = frozenset()
    softer: "CueTrial | None" = None
    """For a stop with a fault, the same cue as a reminder."""

    @property
    def standing(self) -> "CueTrial | None":
        """The form in which it can be switched on."""
        if not self.fault:
            return self
        return self.softer.standing if self.softer else None


def prove(record: Record, proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[Refused]]:
    """Return the proposals with only the cues that stand, each with its figures, and why the others went.

    A proposal that was nothing but cues is left out if none stands.
    """
    trials = try_cues(record, proposals)
    standing = [[trial.standing for trial in own if trial.standing] for own in trials]
    crowding = _crowding(record, standing)
    proved, dropped = [], []
    for proposal, own, kept in zip(proposals, trials, standing, strict=True):
        for trial in own:
            name = f"The cue {trial.cue.text}, for “{proposal.title or proposal.summary}”"
            if trial.standing in crowding:
                dropped.append(Refused(name, "with one reminder too many for a typical session"))
            elif trial.fault:
                outcome = (
                    "with a stop made a reminder" if trial.standing else "with a cue that failed its replay"
                )
                dropped.append(Refused(f"{name}: {trial.fault}", outcome))
        cues = tuple({trial.cue.text: trial.cue for trial in kept if trial not in crowding}.values())
        if cues or proposal.action != "cue":
            proved.append(replace(proposal, cues=cues))
    return proved, dropped


def try_cues(record: Record, proposals: Sequence[Proposal]) -> list[list[CueTrial]]:
    """Replay the cues of each proposal, and return how they fared."""
    if not any(proposal.cues for proposal in proposals):
        return [[] for _ in proposals]
    cued = [
        _with_own_evidence(record, proposal) if proposal.cues else Proposal("add", "")
        for proposal in proposals
    ]
    texts = []
    for proposal in cued:
        texts += _known_errors(proposal)
        for cue in valid_cues(tuple(proposed.text for proposed in proposal.cues)):
            texts += [str(cue), str(_as_reminder(cue))]
    firings = find_firings(record, texts, cued)
    return [_try_all(firings, proposal, needs) for proposal, needs in zip(cued, firings.needs, strict=True)]


def _with_own_evidence(record: Record, proposal: Proposal) -> Proposal:
    """Add the citations of the claim that is to get cues. It was needed there too."""
    evidence = list(proposal.evidence)
    for target in proposal.targets:
        for citation in target.claim.evidence:
            evidence += [
                Evidence(session, citation.line, "") for session in record.named(citation.session)[:1]
            ]
    return replace(proposal, evidence=tuple(evidence))


def _known_errors(proposal: Proposal) -> list[str]:
    """Return the `on error` cues that the claim which is to get cues has already."""
    written = tuple(cue for target in proposal.targets for cue in target.claim.cues)
    return [str(cue) for cue in valid_cues(written) if cue.moment == "on error"]


def _add_failures(needs: Places, firings: Firings, on_error: str) -> None:
    for session, fired in firings.by_cue[on_error].items():
        needs[session] = sorted({*needs.get(session, ()), *(firing.call_position for firing in fired)})


def _try_all(firings: Firings, proposal: Proposal, cited: Places) -> list[CueTrial]:
    """Try one proposal's cues. Those on errors go first, and find the failures that it did not cite."""
    needs = {session: list(positions) for session, positions in cited.items()}
    for known in _known_errors(proposal):
        _add_failures(needs, firings, known)
    trials: dict[str, CueTrial] = {}
    for proposed in sorted(proposal.cues, key=lambda cue: not cue.text.lower().startswith("on error")):
        try:
            cue = parse_cue(proposed.text)
        except BadInput as error:
            trials[proposed.text] = CueTrial(proposed, fault=f"it cannot be read: {error}")
            continue
        trial = _try(firings, cue, cited if cue.moment == "on error" else needs)
        if cue.moment == "before" and trial.fault:
            trial = replace(trial, softer=_try(firings, _as_reminder(cue), needs))
        if cue.moment == "on error" and not trial.fault:
            _add_failures(needs, firings, str(cue))
        trials[proposed.text] = trial
    return [trials[proposed.text] for proposed in proposal.cues]


def _try(firings: Firings, cue: Cue, needs: Places) -> CueTrial:
    by_session = firings.by_cue[str(cue)]
    in_time, stopped, passed, wrongful = set(), 0, 0, 0
    for session, fired in by_session.items():
        needed, prompts = needs.get(session, []), firings.prompts[session]
        # A lesson that comes between two failures has come too late.
        first_need = needed if cue.moment == "on error" else needed[:1]
        if any(_is_in_time(firing, first_need, prompts, _SHORTLY) for firing in fired):
            in_time.add(main_id(session))
        # Only the first is stopped.
        if stop := next((firing for firing in fired if firing.moment == "before"), None):
            stopped += 1
            passed += stop.has_passed
            wrongful += not _is_in_time(stop, needed, prompts, _STOP_REACH)
    fired_in = frozenset(map(main_id, by_session))
    figures = ProposedCue(str(cue), sessions=len(fired_in), in_time=len(in_time), stopped_passing=passed)
    if not fired_in:
        fault = "it never fires"
    elif not in_time:
        fault = f"it fires in {count(len(fired_in), 'session')}, but never in time"
    elif wrongful > _WRONGFUL_STOPS * stopped:
        fault = f"nothing went wrong after {wrongful} of its {count(stopped, 'stop')}"
    else:
        fault = _too_wide(firings, cue, figures, needs)
    return CueTrial(figures, fault, fired_in)


def _is_in_time(firing: Firing, needed: list[int], prompts: list[int], reach: int) -> bool:
    """Return whether the lesson would have come shortly before it was needed.

    What a person says next counts however long the agent worked. An error's cue is in time at the error.
    """
    if firing.moment == "on error":
        return any(abs(firing.call_position - position) <= reach for position in needed)
    first = firing.position if firing.moment == "before" else firing.position + 1
    next_prompt = next((position for position in prompts if position > firing.position), None)
    return any(first <= position <= firing.position + reach or position == next_prompt for position in needed)


def _too_wide(firings: Firings, cue: Cue, figures: ProposedCue, needs: Places) -> str:
    """Return how a cue fires far more often than its lesson is needed, or "" if it does not."""
    sessions = len(set(map(main_id, firings.prompts)))
    if sessions >= _ENOUGH_SESSIONS and figures.sessions > max(sessions / 2, 2 * figures.in_time):
        spread = f"in {figures.sessions} of {sessions} sessions, and in time in {figures.in_time}"
        return f"it fires too widely: {spread}"
    places: set[tuple[str, int]] = set()
    for session, fired in firings.by_cue[str(cue)].items():
        places.update((session, firing.call_position) for firing in fired)
    if cue.moment == "on prompt":
        noun, total, share = "prompts", sum(map(len, firings.prompts.values())), _SHARE_OF_PROMPTS
    else:
        noun, total, share = "calls", firings.calls, _SHARE_OF_CALLS
    if len(places) > max(share * total, 3 * sum(map(len, needs.values()))):
        return f"it fires too widely: on {len(places)} of {total} {noun}"
    return ""


def _crowding(record: Record, standing: Sequence[Sequence[CueTrial]]) -> list[CueTrial]:
    """Return the cues to do without, the least often in time first, until a typical session gets few."""
    sessions = {main_id(session.id) for session in record.sessions}
    crowding: list[CueTrial] = []
    while len(sessions) >= _ENOUGH_SESSIONS:
        reminders: Counter[str] = Counter()
        idle = []
        for trials in standing:
            kept = [trial for trial in trials if trial not in crowding]
            reminders.update(frozenset().union(*(trial.fired_in for trial in kept)))
            idle += [
                trial for trial in kept if trial.cue.sessions > trial.cue.in_time and not _is_on_error(trial)
            ]
        if not idle or statistics.median(reminders[session] for session in sessions) <= _REMINDERS:
            break
        crowding.append(max(idle, key=lambda trial: trial.cue.sessions / trial.cue.in_time))
    return crowding


def _is_on_error(trial: CueTrial) -> bool:
    return parse_cue(trial.cue.text).moment == "on error"


def _as_reminder(cue: Cue) -> Cue:
    return cue._replace(moment="after") if cue.moment == "before" else cue
