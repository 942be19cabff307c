"""Claims that a person repeats word for word, or denies word for word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dreamwell.dream.prose.sentences import pattern
from dreamwell.dream.prose.subjects import scope_of
from dreamwell.dream.rules.audit.claimed import Clause
from dreamwell.dream.rules.audit.ruling import Ruling, RulingKind, Said, quoting

_NEGATION = pattern(
    r"""\ (?:do(?:es)?(?:n't|\ not)|dont|doesnt|no\ longer|not)(?=\ ) | n't(?=\ )
      | (?<=.)不再?(?=.)"""
)
"""Never at the start, where it would make an order: "Don't run the tests" steers one task."""
_FOR_GOOD = pattern(r"\ any\ ?more\b|\ no\ longer\b|不再|了$")
_PASSING = pattern(r"\b(?:is|are)(?:n't|\ not)\ \w{2,20}ing\b")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")
_SHORTEST = 3

_Wording = tuple[str, ...]


def check(clauses: Sequence[Clause], typed: Sequence[Said]) -> Iterator[Ruling]:
    by_wording: dict[_Wording, list[Clause]] = defaultdict(list)
    for clause in clauses:
        wording = _wording(clause.text)
        if len(wording) >= _SHORTEST:
            by_wording[wording].append(clause)
    if not by_wording:
        return
    latest: dict[Clause, Ruling] = {}
    for source in typed:
        text = source.sentence.main_clause if source.sentence else source.text
        for clause in by_wording.get(_wording(text), ()):
            if finding := _finding(clause, text, source):
                latest[clause] = Ruling(clause.target, finding, (source,), quoting(source), clause.text)
    yield from latest.values()


def _finding(clause: Clause, text: str, source: Said) -> RulingKind | None:
    if bool(_NEGATION.search(clause.text)) == bool(_NEGATION.search(text)):
        return None if source.is_reserved else "affirmed"
    # "The worker is not running" reports a fault, and "the export works" that one is mended for now.
    is_plain = _NEGATION.search(text) and not _PASSING.search(text)
    if source.is_reserved or not is_plain or clause.scope - scope_of(text):
        return "doubted"
    return "disputed"


def _wording(text: str) -> _Wording:
    """The words in order, without a negation, and without the -s that "does not" takes off a verb."""
    text = text.replace("**", "").rstrip(".。!！ ")
    text = _FOR_GOOD.sub("", _NEGATION.sub("", text, count=1)).casefold()
    return tuple(word.removesuffix("s").removesuffix("e") for word in _WORD.findall(text))
