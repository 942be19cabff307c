"""Claims that give a subject a value, held against the last thing that a person said of that subject.

Another value corrects the claim only if the person names the old one with it, or announces a change to the
same measure. Any other value is a lead: "the database is down" does not replace "the database is Postgres".
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamwell.dream.prose.subjects import scope_of
from dreamwell.dream.rules.audit.claimed import Clause
from dreamwell.dream.rules.audit.ruling import Ruling, RulingKind, Said, quoting
from dreamwell.dream.rules.audit.statements import ValueStatement, read_statement, shortest_name

_Heard = tuple[ValueStatement, Said]


def check(clauses: Sequence[Clause], typed: Sequence[Said]) -> Iterator[Ruling]:
    by_subject: dict[frozenset[str], list[Clause]] = defaultdict(list)
    for clause in clauses:
        for subject in clause.subjects:
            by_subject[subject].append(clause)
    if not by_subject:
        return
    heard: dict[Clause, list[_Heard]] = defaultdict(list)
    for statement, source in _statements(typed):
        concerned = by_subject.get(shortest_name(statement.subject), [])
        if _may_mean_several(statement, concerned):
            statement = replace(statement, announces_change=False)
        for clause in concerned:
            heard[clause].append((statement, source))
    for clause, history in heard.items():
        if ruling := _rule(clause, history):
            yield ruling


def is_same_measure(claimed: ValueStatement, heard: ValueStatement) -> bool:
    """Whether two values of one subject are of a kind, so that only one of them can hold."""
    old, new = claimed.value, heard.value
    if old.kind == "word" or (old.kind, old.sign) != (new.kind, new.sign):
        return False
    if claimed.names_measure or heard.names_measure:
        return old.kind == "number"
    if old.kind in ("code", "name"):
        return _is_same_role(claimed, heard)
    if heard.link == "is":
        is_reading = new.sign == "%" or (_is_http_error(new.text) and len(old.text) != 3)
        return claimed.link == "is" and len(claimed.subject) > 1 and not is_reading
    return heard.link in (claimed.link, "changed")


def _is_same_role(claimed: ValueStatement, heard: ValueStatement) -> bool:
    """Whether both name what fills a place that holds one thing, such as "the test runner" or a home.

    Of a bare "the database", anything can be said.
    """
    if claimed.value.text[0].isupper() != heard.value.text[0].isupper():
        return False
    if claimed.link in ("live in", "work at"):
        return heard.link == claimed.link
    if claimed.link != "is" or len(claimed.subject) < 2:
        return False
    return heard.link == "is" or (heard.link == "changed" and claimed.value.kind == "code")


def _is_http_error(number: str) -> bool:
    return len(number) == 3 and number[0] in "45"


def _statements(typed: Sequence[Said]) -> Iterator[_Heard]:
    for source in typed:
        sentence = source.sentence
        if sentence is None or not (statement := read_statement(sentence.main_clause)):
            continue
        # After other sentences, "the timeout" is that of whatever they spoke of.
        leans_on_context = bool(sentence.before) and len(statement.subject) < 2
        is_set_elsewhere = bool(scope_of(" ".join(sentence.before)) - statement.subject)
        if source.is_reserved or leans_on_context or is_set_elsewhere:
            statement = replace(statement, announces_change=False, former=None)
        elif sentence.is_correction:
            statement = replace(statement, announces_change=True)
        yield statement, source


def _may_mean_several(statement: ValueStatement, clauses: Sequence[Clause]) -> bool:
    """Claims that give one subject different values under different headings may mean different things."""
    rivals = []
    for clause in clauses:
        if clause.statement and not clause.statement.value.is_same_as(statement.value):
            rivals.append((clause.statement.value.reading, clause.target.claim.heading))
    return len({value for value, _ in rivals}) > 1 and len({heading for _, heading in rivals}) > 1


def _rule(clause: Clause, history: Sequence[_Heard]) -> Ruling | None:
    """Going back from the last word on the subject, for as long as it was the same word."""
    claimed = clause.statement
    assert claimed is not None
    bearing = [(heard, source) for heard, source in history if _finding(claimed, heard)]
    if not bearing:
        return None
    latest = bearing[-1][0].value
    agreeing = []
    for heard, source in reversed(bearing):
        if not heard.value.is_same_as(latest):
            break
        agreeing.append((heard, source))
    agreeing.sort(key=lambda pair: _finding(claimed, pair[0]) != "corrected")
    heard, source = agreeing[0]
    finding = _finding(claimed, heard)
    if finding == "corrected" and clause.has_owner:
        finding = "doubted"
    if finding is None or (finding == "affirmed" and source.is_reserved):
        return None
    return Ruling(
        clause.target,
        finding,
        said=tuple(source for _, source in agreeing),
        why=quoting(source),
        clause=clause.text,
        old=claimed.value.text,
        new=heard.value.text,
        subject=claimed.subject | clause.scope,
    )


def _finding(claimed: ValueStatement, heard: ValueStatement) -> RulingKind | None:
    if claimed.value.is_same_as(heard.value):
        return "affirmed"
    if heard.former:
        return "corrected" if heard.former.is_same_as(claimed.value) else "doubted"
    if is_same_measure(claimed, heard):
        return "corrected" if heard.announces_change else "doubted"
    return "doubted" if heard.announces_change else None
