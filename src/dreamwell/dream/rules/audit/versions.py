"""Claims that give a program another version than it reports.

That is only a lead: what one machine has installed need not be what the project uses.
"""

import re
from collections.abc import Iterator, Sequence

from dreamwell.dream.record import Record
from dreamwell.dream.rules.audit.claimed import Clause
from dreamwell.dream.rules.audit.ruling import Ruling, Said, said
from dreamwell.dream.rules.audit.statements import read_value, subject_words
from dreamwell.markdown import as_code

_ASKS = (("--version",), ("version",), ("-version",), ("-V",))
_VERSION = re.compile(r"(?<![\d.])\d++(?:\.\d++)++")


def check(record: Record, clauses: Sequence[Clause]) -> Iterator[Ruling]:
    if not clauses:
        return
    for program, (version, source) in _installed(record).items():
        subjects = {subject_words(program), subject_words(f"{program} version")}
        for clause in clauses:
            claimed = clause.statement
            if not claimed or claimed.subject not in subjects or claimed.value.kind != "number":
                continue
            if not claimed.value.is_same_as(read_value(version)) and not clause.scope:
                yield Ruling(clause.target, "doubted", (source,), f"{as_code(program)} reports {version}")


def _installed(record: Record) -> dict[str, tuple[str, Said]]:
    latest = {}
    for trace in record.traces:
        for attempt in trace.attempts:
            if len(attempt.steps) == 1 and attempt.steps[0].words[1:] in _ASKS and attempt.passed:
                line = attempt.result.text.strip().partition("\n")[0][:200]
                if found := _VERSION.search(line):
                    program = attempt.steps[0].words[0].lower().rstrip("0123456789.")
                    latest[program] = found[0], said(trace, attempt.result, line)
    return latest
