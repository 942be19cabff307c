"""A history replayed in time order, learning only from the sessions that had ended by then.

It measures coverage, not obedience: whether a trap's trigger would have matched a call, and not whether
the agent would have listened. Every trap counts as accepted.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Any

from msgspec import structs

from dreamwell.database.connection import Database
from dreamwell.dream.attempts import Attempt
from dreamwell.dream.cues.replay import ReplayedDelivery, lessons_of, replay_lessons
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.track.trials import is_foreseen
from dreamwell.dream.rules.traps import phrasing
from dreamwell.dream.rules.traps.failures import find_failures
from dreamwell.dream.rules.traps.mining import Trap, mine
from dreamwell.dream.rules.traps.steps import working
from dreamwell.notes.note import Note
from dreamwell.progress import Progress, silent
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.triggers import SHELL, bare, explains, signature

_SESSIONS = 16
"""An error is judged by its latest sessions, which keeps a replay linear in their number."""
_PASSES = 300
_AFTER = 40
"""The calls after a failure among which its fix can be."""
_PATIENCE = 1.3
"""An error is judged again once the number of its sessions has grown by this factor."""


@dataclass(frozen=True)
class Counts:
    failures: int = 0
    """This and the next three count once per session and error."""
    repeats: int = 0
    """Failures whose error an independent session had met before."""
    forewarned: int = 0
    """Repeats whose call a trap's trigger matched before it ran."""
    explained: int = 0
    """Repeats whose error a trap knew, so that its fix could be given afterwards."""
    passing_calls: int = 0
    """Shell calls."""
    false_warnings: int = 0
    """Passing shell calls that a trigger matched."""
    other_false_warnings: int = 0
    """The same for other tools."""


@dataclass(frozen=True)
class Point:
    session: str
    started: float | None
    counts: Counts


@dataclass(frozen=True)
class Backtest:
    total: Counts
    series: tuple[Point, ...]
    """Each session's own counts, oldest first."""
    traps: dict[str, Counts]
    """By title, those that matched anything, the most useful first."""
    deliveries: tuple[ReplayedDelivery, ...] = ()
    """What the cues in the notes would have delivered, had they stood from the start."""


Learner = Callable[[Trace, Iterable[Trap]], Sequence[Trap]]
"""Given a session that has ended and the traps that warned wrongly in it, all the traps now known."""


def backtest(
    database: Database,
    store: str,
    sessions: Iterable[str] | None = None,
    progress: Progress = silent,
    *,
    notes: Mapping[str, Note] | None = None,
) -> Backtest:
    """Replay these sessions of a store, or all of them, and with them the cues in `notes`."""
    wanted = None if sessions is None else set(sessions)
    chosen = [session for session in list_sessions(database, store) if wanted is None or session.id in wanted]
    record = Record(notes or {}, chosen, partial(read_events, database, store))
    deliveries = tuple(replay_lessons(record, lessons_of(record)))
    return replace(replay(record.traces, progress=progress), deliveries=deliveries)


def replay(traces: Sequence[Trace], learn: Learner | None = None, progress: Progress = silent) -> Backtest:
    learn = learn or _Past().learn
    # Hindsight says which calls failed. It is used for the marking, and never for the learning.
    errors = {id(failure.attempt): list(failure.errors) for failure in find_failures(traces)}
    met: dict[str, set[str]] = defaultdict(set)
    counted: set[tuple[int, str]] = set()
    by_session: list[Counter[str]] = [Counter() for _ in traces]
    by_trap: dict[str, Counter[str]] = defaultdict(Counter)
    doubted: dict[int, list[Trap]] = defaultdict(list)
    known: Sequence[Trap] = ()
    for number, attempt in _timeline(traces):
        trace, counts = traces[number], by_session[number]
        found: dict[str, Trap | None] = {}
        if attempt is None:
            known = learn(trace, doubted.pop(number, ()))
            progress("replay", number + 1, len(traces))
        elif keys := errors.get(id(attempt)):
            is_new = (number, keys[0]) not in counted
            counted.add((number, keys[0]))
            counts["failures"] += is_new
            if is_new and any(family != trace.session.family for family in met[keys[0]]):
                counts["repeats"] += 1
                found["forewarned"] = _warning(known, attempt)
                found["explained"] = next((t for t in known if explains(t.trigger, attempt.tool, keys)), None)
            for key in keys:
                met[key].add(trace.session.family)
        elif attempt.passed:
            counts["passing_calls"] += attempt.tool == SHELL
            if wrong := _warning(known, attempt):
                found["false_warnings" if attempt.tool == SHELL else "other_false_warnings"] = wrong
                doubted[number].append(wrong)
        for name, trap in found.items():
            if trap:
                counts[name] += 1
                by_trap[phrasing.title(trap, "en")][name] += 1
    ranked = sorted(by_trap, key=lambda title: (-by_trap[title]["forewarned"], -by_trap[title]["explained"]))
    return Backtest(
        Counts(**sum(by_session, Counter())),
        tuple(
            Point(trace.session.id, trace.session.started, Counts(**counts))
            for trace, counts in zip(traces, by_session, strict=True)
        ),
        {title: Counts(**by_trap[title]) for title in ranked},
    )


def backtest_data(result: Backtest) -> dict[str, Any]:
    """In the shape that `--json` promises."""
    of_a_trap = ("forewarned", "explained", "false_warnings", "other_false_warnings")
    return {
        **asdict(result.total),
        "sessions": len(result.series),
        "traps": [
            {"title": title, **{name: getattr(counts, name) for name in of_a_trap}}
            for title, counts in result.traps.items()
        ],
        "series": [
            {"session": point.session, "started": point.started, **asdict(point.counts)}
            for point in result.series
        ],
        "deliveries": [
            {
                "path": found.delivery.lesson.path,
                "line": found.delivery.lesson.line,
                "session": found.session,
                "at": found.line,
                "moment": found.delivery.moment,
            }
            for found in result.deliveries
        ],
    }


def _timeline(traces: Sequence[Trace]) -> Iterator[tuple[int, Attempt | None]]:
    """Each call, and `None` where a session ends. Sessions overlap; those without times follow each other."""
    moments: list[tuple[float, int, Attempt | None]] = []
    for number, trace in enumerate(traces):
        time = trace.session.started or 0.0
        for attempt in trace.attempts:
            if attempt.call.act in ("shell", "other"):
                time = max(time, attempt.call.time or 0.0)
                moments.append((time, number, attempt))
        moments.append((max(time, trace.session.ended or 0.0), number, None))
    return ((number, attempt) for _, number, attempt in sorted(moments, key=lambda moment: moment[:2]))


def _warning(known: Sequence[Trap], attempt: Attempt) -> Trap | None:
    return next((trap for trap in known if is_foreseen(trap.trigger, attempt)), None)


class _Past:
    """Mines again only the errors of which a session brings news, and only the calls that bear on them.

    An error is judged once two sessions have met it. A dream can be quicker, and learn from one failure
    and a later session that used its fix.
    """

    def __init__(self) -> None:
        self._key = cache(lambda line: signature(bare(line)))
        self._traces: list[Trace] = []
        self._printed: dict[str, dict[int, list[int]]] = defaultdict(dict)
        self._passes: dict[str, deque[tuple[int, int]]] = defaultdict(partial(deque, maxlen=_PASSES))
        self._families: dict[str, set[str]] = defaultdict(set)
        self._noise: set[str] = set()
        self._judged: dict[str, int] = {}
        self._known: dict[str, Trap] = {}

    def learn(self, ended: Trace, doubted: Iterable[Trap]) -> Sequence[Trap]:
        due = self._note(ended) | {key for trap in doubted for key in trap.trigger.errors}
        if due:
            self._judged |= {key: len(self._families[key]) for key in due}
            self._known = {key: trap for key, trap in self._known.items() if key not in due}
            for trap in mine(self._excerpts(due)).traps:
                self._known |= {key: trap for key in trap.trigger.errors if key in due}
        return list(self._known.values())

    def _note(self, trace: Trace) -> set[str]:
        """File a session's calls away. Returns the errors that are to be judged."""
        number = len(self._traces)
        self._traces.append(trace)
        failing: set[str] = set()
        for position, attempt in enumerate(trace.attempts):
            if attempt.call.act not in ("shell", "other"):
                continue
            keys = list(dict.fromkeys(map(self._key, attempt.errors)))
            for key in keys:
                self._printed[key].setdefault(number, []).append(position)
            if attempt.passed and not attempt.can_hide_failure:
                self._noise.update(keys)
            else:
                first = next((key for key in keys if key not in self._noise), None)
                if first and (attempt.failed or first in self._families):
                    failing.add(first)
            if attempt.passed:
                for program in _programs(attempt):
                    self._passes[program].append((number, position))
        for key in failing:
            self._families[key].add(trace.session.family)
        # One more failure teaches nothing about a trap that is foreseen already.
        news = failing - self._noise - {key for key, trap in self._known.items() if trap.trigger.features}
        return {key for key in news if len(self._families[key]) > self._judged.get(key, 1) * _PATIENCE}

    def _excerpts(self, due: set[str]) -> list[Trace]:
        """The calls that print these errors, what followed them, and the passes of the same programs."""
        printing = {
            (number, position)
            for key in due
            for number, positions in islice(reversed(self._printed[key].items()), _SESSIONS)
            for position in positions
        }
        kept = set(printing)
        programs: set[str] = set()
        for number, position in printing:
            attempts = self._traces[number].attempts
            programs |= _programs(attempts[position])
            after = range(position, min(position + _AFTER, len(attempts)))
            kept.update((number, later) for later in after if not attempts[later].failed)
        for program in programs:
            kept.update(self._passes[program])
        excerpts: dict[int, list[Attempt]] = defaultdict(list)
        for number, position in sorted(kept):
            attempt = self._traces[number].attempts[position]
            if attempt.errors:
                # Reading error lines is most of the cost of mining, and the noise is known already.
                lines = attempt.errors if (number, position) in printing else ()
                errors = tuple(line for line in lines if self._key(line) not in self._noise)
                attempt = structs.replace(attempt, errors=errors)
            excerpts[number].append(attempt)
        return [replace(self._traces[number], attempts=tuple(own)) for number, own in excerpts.items()]


def _programs(attempt: Attempt) -> set[str]:
    return {step.words[0] for step in working(attempt.steps)} or {attempt.tool}
