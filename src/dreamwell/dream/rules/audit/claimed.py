"""What the notes say of the present, clause by clause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.history import headings_above, is_history
from dreamwell.dream.prose.sentences import find_whole, sentences, split
from dreamwell.dream.prose.subjects import scope_of
from dreamwell.dream.record import Record
from dreamwell.dream.rules.audit.statements import (
    ValueStatement,
    read_statement,
    shortest_name,
    subject_words,
)

_MOST_SENTENCES = 100
_JOINT = re.compile(r"[;；]|\s[-–—]{1,2}\s|—")
_TAIL = re.compile(r",\s\D{1,200}$|，\D{1,200}$|\s?[(（][^()（）\d]{1,200}[)）]\W{0,2}$")
"""What may follow a value, so long as it holds no second one."""
_REMARK = re.compile(r"\W{0,2}(?:Exception|Correction|Disputed|例外|更正|有争议)\W{0,2}(?: \(|（|:)")
_OWNER = re.compile(r"\w['’]s ")
_SERIAL = re.compile(r"[a-z] #?(\d[\d.]{0,20})")
_NEAR_AT_HAND = frozenset({"dev", "local"})


@dataclass(frozen=True)
class Clause:
    target: Target
    text: str
    """Verbatim."""
    scope: frozenset[str]
    """The environments that its file and headings name."""
    has_owner: bool
    """A heading above it names one case among others: "Acme's stack", "Run 14"."""
    statement: ValueStatement | None

    @property
    def subjects(self) -> set[frozenset[str]]:
        """The ways in which someone may name what it gives a value to."""
        if self.statement is None:
            return set()
        own = self.statement.subject
        found = {own | self.scope, own - _NEAR_AT_HAND | self.scope}
        if self.statement.is_label:
            # "Port: 8080" takes its meaning from the heading.
            found = {subject for subject in found if len(subject) > 1}
            found.add(own | subject_words(self.target.claim.heading) | self.scope)
        return {shortest_name(subject) for subject in found}


def standing_claims(record: Record) -> list[Target]:
    """All claims but the retired ones, and the remarks that dreams wrote beside others."""
    claims = [target for target in record.claims if target.claim.status != "retired"]
    return [target for target in claims if not _REMARK.match(target.claim.text)]


def present_claims(record: Record) -> list[Target]:
    """The standing claims that are not history."""
    claims = standing_claims(record)
    return [target for target in claims if not is_history(record.notes[target.path], target.claim)]


def clauses_of(record: Record, targets: Sequence[Target]) -> list[Clause]:
    """The clauses of these claims, but for code and for claims that hold only under a condition."""
    found = []
    for target in targets:
        claim, note = target.claim, record.notes[target.path]
        if claim.shape == "code" or claim.condition:
            continue
        name = "" if note.is_instruction_file else note.path
        headings = headings_above(note, claim)
        scope = scope_of(" ".join([name, *headings]))
        has_owner = any(_names_one_case(heading, claim.text) for heading in headings)
        for text in _clause_texts(claim.text):
            statement = read_statement(text) or read_statement(_TAIL.sub("", text))
            found.append(Clause(target, text, scope, has_owner, statement))
    return found


def _names_one_case(heading: str, claim: str) -> bool:
    """A number that the claim has too is no serial: the heading only repeats the claim."""
    return bool(_OWNER.search(heading)) or any(
        not find_whole(number, claim) for number in _SERIAL.findall(heading)
    )


def _clause_texts(text: str) -> Iterator[str]:
    for sentence in islice(sentences(text), _MOST_SENTENCES):
        yield from split(sentence, _JOINT)
