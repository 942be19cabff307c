"""Text to search terms, the same for an index, a query and a pass that compares two sentences.

Python rewrites only what tantivy cannot split (identifiers, scripts without spaces). The work that
touches every word runs in tantivy, and on its own threads when indexing.
"""

import re
import unicodedata
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being between both
    but by can could couldn d did didn do does doesn doing don during each for from had hadn has hasn have
    haven having he her here hers herself him himself his how i if in into is isn it its itself just ll m me
    more most my myself no nor not of on once only or other our ours ourselves own re s same shall she should
    shouldn so some such t than that the their theirs them themselves then there these they this those through
    to too until ve very was wasn we were weren what when where which while who whom whose why will with would
    wouldn you your yours yourself yourselves""".split()  # noqa: SIM905
)

_LONGEST_TERM = 80
# Thai, kana, Han and Hangul.
_UNSPACED = (
    "([\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af]+)"
)
_IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9])[A-Za-z0-9][a-z0-9]*+(?=[A-Z]|[_.-]{1,2}[A-Za-z0-9])"
    r"[A-Za-z0-9]*+(?:[_.-]{1,2}[A-Za-z0-9]++)*+"
)
_JOINT = re.compile(r"[_.-]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def terms(text: str) -> list[str]:
    """Lower-case stems without stop words. Repeats are kept; the order means nothing.

    An identifier counts whole and in parts, so `due_at` meets `dueAt` and `due`. Chinese, Japanese,
    Korean and Thai count as single characters and as pairs.
    """
    return analyzer().analyze(spread(text))


def spread(text: str) -> str:
    """`text` as `analyzer` needs it, with every term set apart."""
    if not text.isascii():
        # Half a surrogate pair, which JSON allows, cannot be handed to tantivy.
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
        pieces = re.split(_UNSPACED, text)
        pieces[1::2] = map(_characters_and_pairs, pieces[1::2])
        text = " ".join(pieces)
    found = _IDENTIFIER.findall(text)
    return " ".join([text, *(_other_forms(word) for word in found if len(word) < _LONGEST_TERM)])


@cache
def analyzer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (
        Filter.remove_long(_LONGEST_TERM),
        Filter.lowercase(),
        Filter.custom_stopword(list(STOP_WORDS)),
        Filter.ascii_fold(),
        Filter.stemmer("english"),
    ):
        builder = builder.filter(step)
    return builder.build()


def _characters_and_pairs(run: str) -> str:
    return " ".join([*run, *map(str.__add__, run, run[1:])])


@lru_cache(maxsize=20_000)
def _other_forms(identifier: str) -> str:
    parts = _JOINT.split(identifier)
    forms = ["".join(parts)] if len(parts) > 1 else []
    for part in parts:
        if len(humps := _HUMP.split(part)) > 1:
            forms += humps
    return " ".join(forms)
