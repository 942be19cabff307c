"""What a value looks like: a stand-in, a piece of code, a word, or something made to be hard to guess."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]+")
_SHORT_WORD = re.compile(r"[a-z]{4,11}")
_LONGEST_WORD = 20
_PIECE = re.compile(r"[A-Za-z0-9+]+")
_HEX = re.compile(r"[0-9a-f]{12,}|[0-9A-F]{12,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{7}", re.IGNORECASE)
_STAND_IN = re.compile(
    r"""
    # A variable: $DB_PASSWORD, $dbPassword, $Password, $1
      ^\$(?: [A-Z_][A-Z\d_]*+ | (?:[a-z_]|[A-Z][a-z]{2})[A-Za-z_]*+\d? | \d )(?: $ | [-.:;/\[$ ] )
    # A gap in a template
    | \$[{(] | \{\{ | \#\{ | \{[\w.]*+\} | ^%(?: [(sdv] | \w++%$ ) | ^[<{\[(] | ^__\w+__$ | ^@\w++@$
    # The file or address where the secret is kept
    | ^(?: ~ | \.{1,2} | [A-Z]: )[/\\] | ^/(?: [A-Za-z_.][a-z_.-]{1,16} | [a-z\d]{1,8} )(?:/|$) | ://
    | ^[\w.-]++/[\w/-]*+\.[a-z]{2,4}\b | ^id_(?:rsa|ecdsa|ed25519)
    # A mask, a value cut short, or the next flag
    | \*\*\* | \.\.\. | … | •• | ^\W++$ | ^--
    | (?i: redacted | xxxx | ^your | [_-]here$ | placeholder | ^(?:change|replace)[_-]?(?:me|this|it|with) )
    """,
    re.VERBOSE,
)
# What is written where a value could be, to say what it is like or that there is none.
_DESCRIPTION = re.compile(
    r"""
      pass(?:word|wd|phrase)? | pwd? | secret | token | (?:api)?key | value | example | flag | options?
    | argument | none | null | nil | undefined | true | false | empty | blank | unset | default | unknown
    | inherit | required | optional | missing | present | hidden | masked | (?:en|dis)abled | (?:un)?changed
    | (?:in)?valid | (?:in)?correct | wrong | expired | encrypted | generated | configured | rotated | revoked
    | (?:\w{1,12}-)?(?:hashed|encoded) | bcrypt | scrypt | 1password
    | str(?:ing)?!? | text | bytes | bool(?:ean)? | number | integer | object | varchar | buffer
    # An encoding, an algorithm or a type with a size: base64, HMAC-SHA256, Uint8Array
    | (?:hmac-)?(?: base | sha | md | argon | pbkdf | aes | rsa | utf | oauth | u?int | bytes | [her]s | ed )
      -?\d{1,5}(?:id?|url|array)?(?:-\w{1,12}){0,3}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*+")
_CONSTANT = re.compile(r"[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++")
_MEMBER = re.compile(r"[A-Za-z_]\w*+(?:(?:[?!]?\.|::|->)[A-Za-z_#]\w*+)++[!?]?")
_NAMES_A_SECRET = re.compile(r"(?:key|token|secret|password)_?\d?$", re.IGNORECASE)
_COMPOUND_WORD = re.compile(r"[A-Za-z\d]++(?:[-/][a-z]++)++")
_KEY_CHARACTERS = re.compile(r"(?:\d{1,12}:)?[\w+/=.~|%-]{12,}+", re.ASCII)
_SYMBOL_IN_WORD = re.compile(r"[A-Za-z][!@#$%^&*]++[A-Za-z]")


def words_of(name: str) -> list[str]:
    """Return the words and numbers of `dbPassword2` or `DB_PASSWORD_2`, in small letters."""
    return [word.lower() for word in _WORD.findall(name)]


def is_stand_in(value: str) -> bool:
    """Whether it is a variable, a template, a path, a mask, or a word such as `required` or `string`."""
    return bool(_STAND_IN.search(value) or _DESCRIPTION.fullmatch(value))


def is_identifier(value: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(value))


def is_reference(value: str) -> bool:
    """Whether it is written like `DB_PASSWORD` or `settings.database.password`."""
    if not _CONSTANT.fullmatch(value) and not _MEMBER.fullmatch(value):
        return False
    if _NAMES_A_SECRET.search(value):
        return True
    return not value[-1].isdigit() and not looks_generated(value)


def looks_generated(value: str, shortest: int = 10) -> bool:
    """Whether a stretch of at least `shortest` letters and digits in it cannot be read as words."""
    # Base64 has signs among its letters, where hex and the like have them only between their parts.
    has_both_cases = value not in (value.lower(), value.upper())
    for piece in (_BASE64 if has_both_cases else _PIECE).findall(value):
        if len(piece) < shortest or piece.isdigit():
            continue
        words = _WORD.findall(piece)
        if _HEX.fullmatch(piece) or any(_CONSONANTS.search(word) for word in words):
            return True
        readable = sum(len(word) for word in words if _is_readable(word))
        if len(words) > 3 and readable < 0.55 * sum(map(len, words)) and _is_jumbled(piece, words):
            return True
    return False


def _is_readable(word: str) -> bool:
    vowels = sum(letter in "aeiouy" for letter in word.lower())
    return len(word) > 2 and word[1:].islower() and vowels >= len(word) / 5


def _is_jumbled(piece: str, words: list[str]) -> bool:
    """Whether it has far more words than signs between them, which `AES-256-GCM-v2` has not."""
    return len(words) > 2 * len(_PIECE.findall(piece))


def looks_like_key(value: str) -> bool:
    """Whether it is long and generated, with one word at most, such as the `live` of `live_3f9a...`."""
    if not _KEY_CHARACTERS.fullmatch(value):
        return False
    if value.isalpha() and value.islower() and len(value) > _LONGEST_WORD:
        return True
    pieces = _PIECE.findall(value)
    if sum(1 for piece in pieces if _SHORT_WORD.fullmatch(piece)) > 1:
        return False
    if _UUID.fullmatch(value) or looks_generated(value, shortest=12):
        return True
    return any(len(piece) >= 12 and piece.islower() and not piece.isalpha() for piece in pieces)


def looks_like_password(value: str) -> bool:
    """Whether it mixes letters with digits or signs, as ordinary words do not."""
    if looks_generated(value):
        return True
    if _COMPOUND_WORD.fullmatch(value):
        return False
    has_digit = any(character.isdigit() for character in value)
    has_letter = any(character.isalpha() for character in value)
    return (has_digit and has_letter) or bool(_SYMBOL_IN_WORD.search(value))
