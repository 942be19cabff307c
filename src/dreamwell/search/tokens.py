"""Text to search terms, the same for an index, a query and a pass that compares two sentences.

Python rewrites only what tantivy cannot split (identifiers, scripts without spaces), and tantivy does
the rest.
"""

import re
import string
import unicodedata
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from dreamwell.search.folding import for_analyzer
from dreamwell.text import encodable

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
# The class of each UTF-8 byte: a small letter or digit, a capital, a joint, or the start of such a script.
_SHAPE = (
    dict.fromkeys(string.ascii_lowercase + string.digits, "a")
    | dict.fromkeys(string.ascii_uppercase, "A")
    | dict.fromkeys("_.-", "_")
    | dict.fromkeys(map(chr, (0xE0, *range(0xE3, 0xF1))), "*")
)
_SHAPES = "".join(_SHAPE.get(chr(byte), " ") for byte in range(256)).encode()
# From a seam in an identifier to its end. They are two because the engine skips quickly to one known byte.
_SEAMS = (re.compile(rb"A(?:(?<=aA)|(?<=AA)aa)[^ ]*+"), re.compile(rb"_(?<=[aA]_)_?[aA][^ ]*+"))
# Makes a space of each ASCII character that no term reaches across.
_GAPS = bytes(byte if byte > 127 or chr(byte) in _SHAPE else ord(" ") for byte in range(256))
_MOST_WORDS = 200_000
_JOINT = re.compile(r"[_.-]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def terms(text: str) -> list[str]:
    """Return lower-case stems without accents or stop words. Repeats are kept; the order means nothing.

    An identifier counts whole and in parts, so `due_at` meets `dueAt` and `due`. Chinese, Japanese,
    Korean and Thai count as single characters and as pairs.
    """
    return analyzer().analyze(spread(text))


class Vocabulary(dict[bytes, str]):
    """For the terms of many texts. It works out those of each word once, since most words recur."""

    def terms_of(self, text: str) -> str:
        """Return what `terms` would, with spaces between."""
        try:
            data = text.encode()
        except UnicodeEncodeError:
            return self.terms_of(encodable(text))
        return " ".join(map(self.__getitem__, data.translate(_GAPS).split()))

    def __missing__(self, word: bytes) -> str:
        text = word.decode()
        is_plain = word.isalnum() and (word[1:].islower() or word.isdigit())
        found = " ".join(analyzer().analyze(text if is_plain else spread(text)))
        if len(self) >= _MOST_WORDS:
            self.clear()
        if len(word) < _LONGEST_TERM:
            self[word] = found
        return found


def spread(text: str) -> str:
    """Return `text` as `analyzer` needs it, with every term set apart."""
    text = unicodedata.normalize("NFKC", text)
    try:
        data = text.encode()
    except UnicodeEncodeError:
        # Half a surrogate pair, which JSON allows, cannot be handed to tantivy.
        return spread(encodable(text))
    shape = data.translate(_SHAPES)
    if b"*" in shape:
        pieces = re.split(_UNSPACED, text)
        pieces[1::2] = map(_characters_and_pairs, pieces[1::2])
        text = " ".join(pieces)
        shape = shape.replace(b"*", b" ")
    forms = [text]
    seam_by_end = {}
    for pattern in _SEAMS:
        for match in pattern.finditer(shape):
            seam_by_end[match.end()] = match.start()
    for end, seam in seam_by_end.items():
        start = shape.rfind(b" ", 0, seam) + 1
        if end - start < _LONGEST_TERM:
            forms.append(_other_forms(data[start:end]))
    return for_analyzer(" ".join(forms))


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
def _other_forms(identifier: bytes) -> str:
    """Return an identifier's other spellings: joined into one word, and cut at its capitals."""
    parts = _JOINT.split(identifier.decode().strip("_.-"))
    forms = ["".join(parts)] if len(parts) > 1 else []
    for part in parts:
        if len(humps := _HUMP.split(part)) > 1:
            forms += humps
    return " ".join(forms)
