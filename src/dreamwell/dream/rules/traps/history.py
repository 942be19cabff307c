"""A record's calls in time order, for asking how a call of some shape has fared."""

from collections.abc import Sequence
from functools import cached_property

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Trace
from dreamwell.dream.rules.traps.failures import find_failures
from dreamwell.dream.rules.traps.responses import find_response
from dreamwell.triggers import Trigger, call_features, foresees


class CallHistory:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = {trace.session.id: trace for trace in traces}
        self.failures = find_failures(traces)
        self.failed = {id(failure.attempt) for failure in self.failures}
        self.responses = {failure: find_response(failure, self.failed) for failure in self.failures}
        self._order = {id: number for number, id in enumerate(self.traces)}
        self._matches: dict[Trigger, list[Attempt]] = {}

    def matching(self, tool: str, features: tuple[str, ...]) -> list[Attempt]:
        """The calls with these features that ran to their end."""
        trigger = Trigger(tool, features)
        if trigger not in self._matches:
            # Most calls are ruled out by a word, without parsing them.
            calls = self._settled
            for word in _required_words(features):
                calls = [attempt for attempt in calls if word in attempt.call.text]
            self._matches[trigger] = [
                attempt
                for attempt in calls
                if foresees(trigger, attempt.tool, call_features(attempt.tool, attempt.call.text))
            ]
        return self._matches[trigger]

    def place(self, attempt: Attempt) -> tuple[float, int, int]:
        """Return a key that sorts calls by time."""
        return attempt.call.time or 0, self._order[attempt.session], attempt.call.line

    @cached_property
    def _settled(self) -> list[Attempt]:
        return [
            attempt
            for trace in self.traces.values()
            for attempt in trace.attempts
            if attempt.call.act in ("shell", "other") and (attempt.passed or id(attempt) in self.failed)
        ]


def _required_words(features: Sequence[str]) -> list[str]:
    words = []
    for feature in features:
        if not feature.startswith("!"):
            words += feature.partition(":")[2].split()
    return words
