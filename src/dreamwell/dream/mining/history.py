"""A record's calls in time order, for asking how a call of some shape has fared."""

from collections.abc import Sequence
from functools import cached_property

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.failures import find_failures
from dreamwell.dream.mining.fixes import find_fix
from dreamwell.dream.record import Trace
from dreamwell.triggers import Trigger, call_features, foresees


class History:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = {trace.session.id: trace for trace in traces}
        self.failures = find_failures(traces)
        self.failed = {id(failure.attempt) for failure in self.failures}
        self.fixes = {failure: find_fix(failure, self.failed) for failure in self.failures}
        self._order = {id: number for number, id in enumerate(self.traces)}
        self._matches: dict[Trigger, list[Attempt]] = {}

    def matching(self, tool: str, features: tuple[str, ...]) -> list[Attempt]:
        """The calls with these features that ran to their end."""
        trigger = Trigger(tool, features)
        if trigger not in self._matches:
            # Most calls are ruled out by a word, without parsing them.
            words = [word for each in features if each[0] != "!" for word in each.partition(":")[2].split()]
            calls = self._settled
            for word in words:
                calls = [attempt for attempt in calls if word in attempt.call.text]
            self._matches[trigger] = [
                each
                for each in calls
                if foresees(trigger, each.tool, call_features(each.tool, each.call.text))
            ]
        return self._matches[trigger]

    def place(self, attempt: Attempt) -> tuple[float, int, int]:
        return attempt.call.time or 0, self._order[attempt.session], attempt.call.line

    @cached_property
    def _settled(self) -> list[Attempt]:
        return [
            attempt
            for trace in self.traces.values()
            for attempt in trace.attempts
            if attempt.call.act in ("shell", "other") and (attempt.passed or id(attempt) in self.failed)
        ]
