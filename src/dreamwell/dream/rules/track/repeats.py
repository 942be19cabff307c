"""Did it help? For each lesson: how often it was repeated before, delivered, and repeated since.

These are counts of what was observed. Nothing here says that a lesson was the cause of anything.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.database.connection import Database
from dreamwell.dream.carry_over import last_dream
from dreamwell.dream.cues.firings import find_firings, struck_calls
from dreamwell.dream.proposal import Evidence, Proposal, Target
from dreamwell.dream.record import Record, cite
from dreamwell.dream.report import Dream, LessonRecord
from dreamwell.dream.rules.track.ages import Ages
from dreamwell.dream.rules.track.exposure import ShownClaims
from dreamwell.dream.rules.track.lessons import Accepted
from dreamwell.dream.rules.traps.cues import cues_for, stop_until_prepared
from dreamwell.recall.cues.grammar import valid_cues
from dreamwell.recall.hook_read import lesson_key
from dreamwell.recall.marks import read_deliveries
from dreamwell.sessions.ids import main_id
from dreamwell.text import clip, count, squeeze


@dataclass(frozen=True)
class Learned:
    """A claim that a dream added or that has cues, and the sessions that began after it stood."""

    target: Target
    origin: Accepted | None
    later: frozenset[str]


class Repeats:
    """Follows the lessons of one dream's notes through the sessions."""

    def __init__(
        self, database: Database, record: Record, dream: Dream, accepted: Sequence[Accepted]
    ) -> None:
        self._database, self._record, self._dream = database, record, dream
        self._ages = Ages(database, dream)
        self._origins: dict[str, Accepted] = {}
        for entry in accepted:
            proposal = entry.change.proposal
            if proposal.action == "add" and not proposal.role:
                self._origins[squeeze(proposal.title if proposal.is_skill else proposal.text)] = entry
            if proposal.is_skill and not entry.change.is_in_notes:
                # With no fields below it, its title is no claim, so its first step stands for it.
                self._origins[proposal.text.partition("\n")[0].removeprefix("1. ")] = entry
        self._lessons = [
            self._learned(target)
            for target in record.claims
            if target.path != record.index
            and (target.claim.cues or squeeze(target.claim.text) in self._origins)
        ]

    def proposals(self) -> Iterator[Proposal]:
        """Yield the cues that a trap lacks, a stop among them, if it has struck since it was accepted."""
        for lesson in self._lessons:
            claim = lesson.target.claim
            proposal = lesson.origin.change.proposal if lesson.origin else None
            if not (proposal and proposal.trigger) or claim.status in ("retired", "disputed"):
                continue
            evidence = self._strikes(lesson)
            present = {cue.moment for cue in valid_cues(claim.cues)}
            wanted = (*cues_for(proposal.trigger), *stop_until_prepared(proposal.expectation))
            cues = tuple(cue for cue in wanted if cue.moment not in present)
            if evidence and cues:
                sessions = count(len({cited.session for cited in evidence}), "session")
                yield Proposal(
                    action="cue",
                    summary=f"Still met in {sessions} since it was accepted: {claim.heading or claim.text}",
                    targets=(lesson.target,),
                    kind="trap",
                    evidence=evidence,
                    trigger=proposal.trigger,
                    cues=cues,
                )

    def records(self, shown: ShownClaims, by_model: Sequence[Proposal]) -> tuple[LessonRecord, ...]:
        """Return each lesson's record, the most repeated first. `by_model` are the repeats a model saw."""
        record, last = self._record, last_dream(self._database, self._dream)
        known = {lesson.key: set(lesson.repeated_in) for lesson in last.lessons} if last else {}
        lessons = {lesson.target: lesson for lesson in self._lessons}
        for proposal in by_model:
            target = proposal.targets[0]
            lessons.setdefault(target, self._learned(target))
            known.setdefault(lesson_key(target.claim.text), set()).update(
                cited.session for cited in proposal.evidence
            )
        for target in record.claims:
            if known and target not in lessons and lesson_key(target.claim.text) in known:
                lessons[target] = self._learned(target)

        deliveries = read_deliveries(str(self._database.home), self._dream.store)
        delivered = Counter(key for _, key, _ in deliveries)
        stopped = Counter(key for _, key, is_stop in deliveries if is_stop)
        erred = self._sessions_with_errors(list(lessons))
        records = []
        for target, lesson in lessons.items():
            key = lesson_key(target.claim.text)
            met = known.get(key, set()) | erred[target] | {cited.session for cited in self._strikes(lesson)}
            records.append(
                LessonRecord(
                    key=key,
                    path=target.path,
                    line=target.claim.start,
                    title=clip(
                        target.claim.heading if target.claim.shape == "entry" else target.claim.text, 80
                    ),
                    before=lesson.origin.change.sessions if lesson.origin else None,
                    delivered=delivered[key],
                    stopped=stopped[key],
                    shown=len(shown.get(target, ())),
                    sessions_since=len(set(map(main_id, lesson.later))),
                    repeated_in=tuple(sorted(met & lesson.later)),
                )
            )
        records.sort(key=lambda row: (-row.since, -row.delivered, -row.shown))
        # A loaded line and the note that holds its cues are one lesson.
        distinct: dict[str, LessonRecord] = {}
        for row in records:
            distinct.setdefault(row.key, row)
        return tuple(distinct.values())

    def _learned(self, target: Target) -> Learned:
        origin = self._origins.get(squeeze(target.claim.text))
        since = origin.time if origin else self._ages.known_since(target)
        later = set()
        for session in self._record.sessions:
            # Of a session with no dates, all that is known is whether the lesson's dream had read it.
            is_after = session.started >= since if session.started else origin is not None
            if is_after and not (origin and session.id in origin.read):
                later.add(session.id)
        return Learned(target, origin, frozenset(later))

    def _strikes(self, lesson: Learned) -> tuple[Evidence, ...]:
        """Cite the error of a trap that rules found, once for each later session that met it."""
        trigger = lesson.origin.change.proposal.trigger if lesson.origin else None
        if trigger is None:
            return ()
        evidence = []
        for trace in self._record.traces:
            struck = struck_calls(trigger, trace) if trace.session.id in lesson.later else []
            for attempt in trace.attempts:
                if struck and attempt.call.call == struck[0]:
                    evidence.append(cite(trace.session.id, attempt.result, attempt.errors[0][:200]))
        return tuple(evidence)

    def _sessions_with_errors(self, targets: Sequence[Target]) -> dict[Target, set[str]]:
        """Return, for each claim, the sessions in which one of its `on error` cues was met."""
        cues = {
            target: [str(cue) for cue in valid_cues(target.claim.cues) if cue.moment == "on error"]
            for target in targets
        }
        texts = [text for own in cues.values() for text in own]
        by_cue = find_firings(self._record, texts).by_cue if texts else {}
        return {target: {session for text in own for session in by_cue[text]} for target, own in cues.items()}
