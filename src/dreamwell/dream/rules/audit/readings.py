"""Claims that a tool's own short report shows to be true or false.

A report must give the very subject of the claim. A number disputes another number. A word replaces
another only where tools are seen to give both for such a subject, so that they are states of one measure.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.prose.sentences import find_whole, pattern, sentences
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.audit.claimed import Clause
from dreamwell.dream.rules.audit.ruling import Ruling, RulingKind, Said, quoting, said
from dreamwell.dream.rules.audit.statements import (
    ValueStatement,
    read_statement,
    shortest_name,
    subject_words,
)
from dreamwell.dream.rules.audit.values import is_same_measure

_LONGEST_REPORT = {"shell": 300, "read": 300, "other": 4_000}
"""Longer output is a listing or a log, and does not speak of the present."""
_STATE = pattern(r"(?P<subject>[\w\ \#-]{1,40}?)\ is\ (?P<state>(?!not\ )[a-z]{2,20}(?:\ [a-z]{2,20})?)\.?")
_DENIED = re.compile(r"(?:\bnot|n['’]t) (?:be )?(\w+)")


@dataclass(frozen=True)
class _Report:
    text: str
    source: Said
    attempt: Attempt

    def answers(self, subject: frozenset[str]) -> bool:
        """Whether a tool other than the shell was asked about this very one of a series."""
        numbers = subject - _series(subject)
        call = self.attempt.call
        return call.act != "shell" and bool(numbers) and numbers <= subject_words(call.text)


def check(record: Record, clauses: Sequence[Clause]) -> Iterator[Ruling]:
    if not clauses:
        return
    reports = sorted(_reports(record), key=lambda report: report.source.when)
    yield from _check_numbers(clauses, reports)
    yield from _check_states(clauses, reports)


def _reports(record: Record) -> Iterator[_Report]:
    for trace, reports in record.kept_of_all(list[tuple[str, Said, int]], _reports_in):
        for text, source, position in reports:
            yield _Report(text, source, trace.attempts[position])


def _reports_in(trace: Trace) -> list[tuple[str, Said, int]]:
    """Each report that a check can use, with the position of its attempt."""
    found = []
    for position, attempt in enumerate(trace.attempts):
        if not _is_short_report(attempt):
            continue
        for report in _sentences_of(trace, attempt):
            if _STATE.fullmatch(report.text) or _DENIED.search(report.text) or read_statement(report.text):
                found.append((report.text, report.source, position))
    return found


def _is_short_report(attempt: Attempt) -> bool:
    result = attempt.result
    ran = result.origin == "tool" and (attempt.passed or attempt.failed)
    # What `echo` prints is the assistant's own word.
    echoed = result.act == "shell" and result.text.strip() in attempt.call.text
    return ran and not echoed and len(result.text) <= _LONGEST_REPORT.get(result.act, 0)


def _sentences_of(trace: Trace, attempt: Attempt) -> Iterator[_Report]:
    """`{"room": 7, "state": "locked"}` is read as "room 7 is locked"."""
    output = attempt.result.text
    if not output.startswith("{"):
        for sentence in sentences(output):
            yield _Report(sentence, said(trace, attempt.result, sentence), attempt)
        return
    try:
        (kind, name), (_, state) = json.loads(output).items()
    except (ValueError, RecursionError):
        return
    yield _Report(f"{kind} {name} is {state}", said(trace, attempt.result, output[:300]), attempt)


def _check_numbers(clauses: Sequence[Clause], reports: Sequence[_Report]) -> Iterator[Ruling]:
    """Programs print "total: 3" about all manner of things, so a subject takes two words."""
    claimed = [clause for clause in clauses if clause.statement and clause.statement.value.kind != "word"]
    if not claimed:
        return
    latest: dict[frozenset[str], tuple[ValueStatement, _Report]] = {}
    for report in reports:
        statement = read_statement(report.text)
        if statement and len(statement.subject) > 1:
            latest[shortest_name(statement.subject)] = statement, report
    for clause in claimed:
        for subject in clause.subjects & latest.keys():
            statement, report = latest[subject]
            if finding := _number_finding(clause, statement, report):
                yield Ruling(clause.target, finding, (report.source,), quoting(report.source), clause.text)


def _number_finding(clause: Clause, reported: ValueStatement, report: _Report) -> RulingKind | None:
    claimed = clause.statement
    assert claimed is not None
    if claimed.value.is_same_as(reported.value):
        return "affirmed"
    if not is_same_measure(claimed, reported):
        return None
    # The run asked for that value, or says why it did not take the usual one.
    was_asked_for = find_whole(reported.value.text, report.attempt.call.text)
    if was_asked_for or find_whole(claimed.value.text, report.attempt.result.text):
        return None
    return "disputed" if claimed.names_measure or reported.names_measure else "doubted"


def _check_states(clauses: Sequence[Clause], reports: Sequence[_Report]) -> Iterator[Ruling]:
    """For the things of a numbered series, such as "node 3", which are hard to mistake for another."""
    claimed = [(clause, read) for clause in clauses if (read := _read_state(clause.text))]
    if not claimed:
        return
    latest: dict[frozenset[str], tuple[str, _Report]] = {}
    known_states: dict[frozenset[str], set[str]] = defaultdict(set)
    for report in reports:
        if reported := _read_state(report.text):
            subject, state = reported
            latest[subject] = state, report
            known_states[_series(subject)].add(state.casefold())
    denials = [report for report in reports if _DENIED.search(report.text)]
    for clause, (subject, state) in claimed:
        new, last = latest.get(subject, (state, None))
        denial = _later_denial(denials, subject, new, last)
        finding: RulingKind
        if last is None or new.casefold() == state.casefold():
            finding = "disputed" if denial else "affirmed"
            last = denial or last
        elif state.casefold() in known_states[_series(subject)]:
            # The old state is over, but one that has failed since must not be written in its place.
            finding = "ended" if denial else "corrected"
        else:
            finding = "disputed" if last.answers(subject) else "doubted"
        if last:
            why = quoting(last.source)
            yield Ruling(clause.target, finding, (last.source,), why, clause.text, state, new, subject)


def _read_state(text: str) -> tuple[frozenset[str], str] | None:
    found = _STATE.fullmatch(text)
    if found is None:
        return None
    subject = subject_words(found["subject"])
    is_numbered = frozenset() < _series(subject) < subject
    return (subject, found["state"]) if is_numbered else None


def _later_denial(
    denials: Sequence[_Report], subject: frozenset[str], state: str, since: _Report | None
) -> _Report | None:
    """The last answer about the subject that denies this state, as "it will not open" denies "open"."""
    for denial in reversed(denials):
        if since and denial.source.when <= since.source.when:
            return None
        if denial.answers(subject) and state in _DENIED.findall(denial.text):
            return denial
    return None


def _series(subject: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in subject if not word.isdigit())
