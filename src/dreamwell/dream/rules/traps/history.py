"""A record's calls in time order, for asking how a call of some shape has fared."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.traps.failures import FailedCall, find_failures
from dreamwell.dream.rules.traps.responses import Response, find_response
from dreamwell.triggers import Trigger, call_features, foresees


class CallHistory:
    def __init__(self, traces: Sequence[Trace], record: Record | None = None) -> None:
        self.traces = {trace.session.id: trace for trace in traces}
        self.failures = find_failures(traces)
        self.failed = {id(failure.attempt) for failure in self.failures}
        self.responses = self._responses(record)
        self._record = record
        self._order = {id: number for number, id in enumerate(self.traces)}
        self._matches: dict[Trigger, list[Attempt]] = {}

    def matching(self, tool: str, features: tuple[str, ...]) -> list[Attempt]:
        """The calls with these features that ran to their end."""
        trigger = Trigger(tool, features)
        if trigger not in self._matches:
            if self._record:
                found = self._record.kept_of_all(list[int], _matching, trigger)
            else:
                found = [(trace, _matching(trace, trigger)) for trace in self.traces.values()]
            calls = [trace.attempts[position] for trace, positions in found for position in positions]
            self._matches[trigger] = [call for call in calls if call.passed or id(call) in self.failed]
        return self._matches[trigger]

    def place(self, attempt: Attempt) -> tuple[float, int, int]:
        """Return a key that sorts calls by time."""
        return attempt.call.time or 0, self._order[attempt.session], attempt.call.line

    def _responses(self, record: Record | None) -> dict[FailedCall, Response]:
        if record is None:
            return {failure: find_response(failure, self.failed) for failure in self.failures}
        responses: dict[FailedCall, Response] = {}
        for _, own in groupby(self.failures, key=lambda failure: id(failure.trace)):
            failures = list(own)
            responses.update(zip(failures, _kept_responses(record, failures), strict=True))
        return responses


def _matching(trace: Trace, trigger: Trigger) -> list[int]:
    """Return the positions of the session's calls that have the trigger's features."""
    words, found = _required_words(trigger.features), []
    # Most calls are ruled out by a word, without parsing them.
    longest = max(words, key=len, default="")
    for position, attempt in enumerate(trace.attempts):
        text = attempt.call.text
        if longest not in text or attempt.call.act not in ("shell", "other"):
            continue
        if all(word in text for word in words) and foresees(
            trigger, attempt.tool, call_features(attempt.tool, text)
        ):
            found.append(position)
    return found


def _kept_responses(record: Record, failures: list[FailedCall]) -> list[Response]:
    """Return the responses to one session's failures. Attempts are told by identity, so kept by position."""
    trace = failures[0].trace

    def respond(trace: Trace, _: object) -> list[tuple[Response, list[list[int]]]]:
        failed = {id(failure.attempt) for failure in failures}
        positions = {id(attempt): position for position, attempt in enumerate(trace.attempts)}
        found = []
        for failure in failures:
            response = find_response(failure, failed)
            shown_at = [[positions[id(attempt)] for attempt in fix.shown_by] for fix in response.fixes]
            fixes = tuple(replace(fix, shown_by=()) for fix in response.fixes)
            found.append((Response(response.kind, fixes), shown_at))
        return found

    # Other sessions have a say in which calls failed, with which errors, and which steps are suspected.
    given = [(failure.position, failure.errors, failure.suspects) for failure in failures]
    responses = []
    for response, shown_at in record.kept(trace, list[tuple[Response, list[list[int]]]], respond, given):
        fixes = [
            replace(fix, shown_by=tuple(trace.attempts[position] for position in positions))
            for fix, positions in zip(response.fixes, shown_at, strict=True)
        ]
        responses.append(Response(response.kind, tuple(fixes)))
    return responses


def _required_words(features: Sequence[str]) -> list[str]:
    words = []
    for feature in features:
        if not feature.startswith("!"):
            words += feature.partition(":")[2].split()
    return words
