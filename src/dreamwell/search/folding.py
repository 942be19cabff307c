"""Making the spellings of a word alike, whatever their case and accents.

Only marks that writers often leave out are dropped: those of Latin, Greek and Cyrillic, and the points
of Arabic and Hebrew. In Hindi, Thai, Japanese and the like a mark makes another letter, and stays.
"""

import re
import unicodedata
from functools import cache

_OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"  # accents
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed"  # Arabic ones
    "\u00ad\ufe00-\ufe0f]"  # the soft hyphen and variation selectors, which are not seen at all
)
# Unicode takes these apart, but their readers do not: мой and мои are two words.
_LETTERS_OF_THEIR_OWN = "йїў"
# And it does not take these apart. The last four are the Arabic and Persian forms of three letters.
_PLAIN_SPELLINGS = {
    "ı": "i",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "ð": "d",
    "\u0671": "\u0627",
    "\u0649": "\u064a",
    "\u06cc": "\u064a",
    "\u06a9": "\u0643",
}
_STROKED = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH ")
# Chinese, Japanese, Korean and the common symbols have nothing to fold.
_FOLDABLE = re.compile("[\u00ad\u00c0-\u1fff\u20d0-\u20ff\u2c00-\u2dff\ua640-\uabff\ufe00-\ufe2f]")
_YI_LETTERS = 0xA000


def fold(text: str) -> str:
    """Return `text` in small letters without accents, for comparing: `İptal Straße` is `iptal strasse`."""
    return without_accents(text).casefold()


def without_accents(text: str) -> str:
    """Return `text` in plain letters of ordinary width. Capitals stay capitals."""
    if text.isascii():
        return text
    return _FOLDABLE.sub(lambda letter: _plain(letter[0]), unicodedata.normalize("NFKC", text))


def for_analyzer(text: str) -> str:
    """Do to `text`, which is in NFKC, that part of the folding which tantivy's analyzer does not do."""
    if text.isascii():
        return text
    return _FOLDABLE.sub(lambda letter: _for_analyzer(letter[0]), text)


@cache
def _plain(letter: str) -> str:
    if letter.lower() in _LETTERS_OF_THEIR_OWN:
        return letter
    bare = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFD", letter))
    small = unicodedata.normalize("NFC", bare).casefold()
    if len(small) == 1 and (stroked := _STROKED.match(unicodedata.name(small, ""))):
        small = stroked[1].lower()
    small = _PLAIN_SPELLINGS.get(small, small)
    return small.upper() if letter.isupper() else small


@cache
def _for_analyzer(letter: str) -> str:
    # The analyzer folds these itself, after it has dropped stop words. So `thé` and `mẹ` can be found.
    if letter != "İ" and (
        "\u00c0" <= letter <= "\u017f" or "\u1ea0" <= letter <= "\u1ef9" or letter in "ơƠưƯșȘțȚ"
    ):
        return letter
    # It also cuts a word at many a mark, such as a Thai tone, so a letter of the Yi script stands in.
    return "".join(
        chr(_YI_LETTERS + ord(part) % 1024) if unicodedata.category(part).startswith("M") else part
        for part in _plain(letter)
    )
