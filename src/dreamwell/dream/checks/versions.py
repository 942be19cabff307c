"""Claims that give a program another version than it reports.

That is only a lead: what one machine has installed need not be what the project uses.
"""

import re
from collections.abc import Iterator, Sequence

from dreamwell.dream.checks.ruling import Ruling, Said, said
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.literals import as_code
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.prose.subjects import assertions, words
from dreamwell.dream.record import Record

_ASKS = (("--version",), ("version",), ("-version",), ("-V",))
_VERSION = re.compile(r"(?<![\d.])\d++(?:\.\d++)++")
_RANGE = re.compile(r"\d\+|[<>≥^~]|\b(?:least|later|newer|higher|above|minimum)\b|以上|至少", re.IGNORECASE)


def check(record: Record, targets: Sequence[Target]) -> Iterator[Ruling]:
    for program, (version, source) in _installed(record).items() if targets else ():
        for target in targets:
            claim = target.claim
            if program not in claim.text.lower() or claim.shape == "code" or _RANGE.search(claim.text):
                continue
            for each in assertions(claim.text, claim.heading):
                is_version = each.shape == "number" and each.subject == words(program) and not each.negative
                differs = not f"{version}.".startswith(f"{each.reading}.")
                if is_version and differs and each.measure != "port" and not holds_elsewhere(claim):
                    yield Ruling(target, "doubted", (source,), f"{as_code(program)} reports {version}")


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
