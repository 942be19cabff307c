"""Secrets that stand beside a name such as `password`, in settings, code, commands and prose.

Three things decide: what the name means, how surely its place makes the value a literal, and what the
value looks like. The less the first two say, the more the value must look like a secret.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dreamwell.redaction import values
from dreamwell.redaction.names import OTHER_LANGUAGES, STEMS, Meaning, meaning_of
from dreamwell.redaction.scanning import Secret, places

ValuePlace = Literal["literal", "setting", "loose"]
"""`literal`: quoted, or where no code can stand. `setting`: a line of YAML or INI, unless it is one of code.
`loose`: anywhere else, such as in a sentence or among a call's arguments."""

_KINDS = {"password": "password", "secret": "secret", "credential": "token", "possible": "token"}
_SHORTEST = {"password": 4, "secret": 6, "credential": 8, "possible": 12}
_CONTEXT = 80
_JUDGED = 200
"""So many characters of a value are enough to judge it by."""

_QUOTE = r"""(?:\\{0,7}["'`]|&quot;)"""
_GAP = r"(?:\s|\\[nrt])"
_TYPE = r"(?: \??[ ]{0,40}+:[ ]{0,40}+[\w&][\w.\[\]<>|?&' ]{0,40}? | [ ](?:As[ ])?[Ss]tring | \[\d{0,4}\] )"
_BEFORE_QUOTE = r"(?: [bru@] | (?:new[ ]String|String::from|Secret\w{0,8}|\[\]byte)\( | \\?\x22\\?\x22 )?"
_BREAK = r"(?:\r?\n|\\n)"
# From a stem to the start of the value. The group that matches names the form.
_LINK = re.compile(
    rf"""
    (?P<rest>[\w-]{{0,40}}+) (?:{_QUOTE}|\*\*)?+ \]?+
    (?:
        (?P<pair> ,?{_GAP}{{1,40}}+ {_QUOTE}?[Vv]alue{_QUOTE}? [ ]?[:=][ ]? | ,{_QUOTE}[Vv]alue{_QUOTE}:
                | </(?:key|name)>{_GAP}{{0,40}}+<(?:string|value)> )               # name="password" value="x"
      | (?P<element> (?:[ ][\w:]{{1,20}}=\\?"[^"<>\n]{{0,40}}"){{0,3}} > {_GAP}{{0,40}}+ (?:<!\[CDATA\[)? )
      | (?P<block> :[ ][|>][-+]?{_BREAK}[ ]{{1,40}}+ )
      | (?P<typed> {_TYPE} [ ]{{0,40}}+=[ ]{{0,8}}+ (?={_BEFORE_QUOTE}{_QUOTE}) )
      | (?P<assigned> [ \t]{{0,60}}+ (?: :=|=>|\?=|<-|=(?![=~])|:(?!:)|： ) (?:\*\*)? [ \t]{{0,60}}+ )
      | (?P<argument> \((?={_QUOTE}) | (?<=["']),[ ]?(?={_QUOTE}) )
      | (?P<column> [ \t]{{0,60}}+[|│][ \t]{{1,60}}+ | [ ]{{2,60}}+ | [ ]?\t{{1,8}}+ )
      | (?P<said> [ ](?:is|was):?[ ] | [ ]?[是为は][:：]?[ ]? )
      | (?P<space> [ ] )
    )
    (?P<scheme> {_QUOTE}?(?i:bearer|basic|token)[ ](?=[\w+/=.~-]{{8}}) )?
    (?: {_BEFORE_QUOTE}(?P<quote>{_QUOTE}) )?
    (?=[^\s"'`]{{4}}|(?<=["'])[^\n"']{{8}})
    """,
    re.VERBOSE | re.ASCII,
)
_NAME_SO_FAR = re.compile(r"[\w-]{0,60}+", re.ASCII)
# A value without quotes ends at white space, at Chinese or Japanese text, or where the next pair begins.
_BARE = re.compile(
    r"""(?:[^\s\0"'`\\;&,<\u2010-\u27bf\u3000-\u9fff\uac00-\ud7a3\uff00-\uffef]|…|<(?!/)"""
    r"""|[;&,](?![\w .-]{1,30}[=:(]|&|quot;))*+"""
)
_CODE = re.compile(r"[&*!@:]?[\w.:?!>$-]{1,80}+[(\[<{]|[&*!]\w[\w.]*+$")
_LINE_END = re.compile(r"""[ \t]{0,60}+(?:$|\r|\\[nr]|[|│`]|(?<=\s)[#;])|\\?["'](?:$|[,\]}])""", re.MULTILINE)
_CLOSING = re.compile(r"\s{1,60}+[})]")
_IN_SENTENCE = re.compile(r"[^\W\d]{2}[,:]? $")
_CONNECTION = re.compile(r"[?&;]$|\b(?:host|user|dbname|port)=[^\s,]{1,60} $|\s-D[\w.]{0,60}$")
_NEXT_PAIR = re.compile(r"[;& ][A-Za-z_ ]{1,30}=")
_BEARER = re.compile(r"bearer ([\w.~+/=-]{16,}+)")
_SENTENCE_WORDS = {"a", "an", "the", "is", "be", "to", "of", "for", "not", "and", "or", "in", "no", "must"}
_SECRET_WORDS = {"password", "passwd", "pass", "pwd", "pw", "secret", "token", "key", "apikey", "auth"}


class _Candidate(NamedTuple):
    name: str
    before: str
    """The end of what precedes the name on its line."""
    link: re.Match[str]
    value: str
    end: int


def named_secrets(text: str, lower: str) -> Iterator[Secret]:
    """Yield the secrets that a name gives away. `lower` is `ascii_lower(text)`."""
    for stem in STEMS:
        yield from _after_stem(text, stem, places(lower, stem))
    if not text.isascii():
        for word in OTHER_LANGUAGES:
            yield from _after_stem(text, word, places(text, word))
    for match in _BEARER.finditer(lower):
        value = text[match.start(1) : match.end(1)]
        if not values.is_stand_in(value) and values.looks_like_password(value):
            yield Secret(match.start(1), match.end(1), "token")


def _after_stem(text: str, stem: str, starts: Iterator[int]) -> Iterator[Secret]:
    done = 0
    for start in starts:
        link = _LINK.match(text, start + len(stem)) if start >= done else None
        if link is None:
            continue
        name, before = _name_at(text, start, link.end("rest"))
        meaning = OTHER_LANGUAGES.get(stem) or meaning_of(name)
        if name == "pass" and link["quote"] and "user" in before:
            meaning = "password"
        if meaning is None or before.endswith("[redacted "):
            continue
        value = _value_at(text, link, limit=link.end() + _JUDGED)
        if len(value) < _SHORTEST[meaning] and not link["scheme"]:
            continue
        candidate = _Candidate(name, before, link, value, end=link.end() + len(value))
        if _is_secret(candidate, meaning):
            done = link.end() + len(_value_at(text, link, limit=len(text)))
            yield Secret(link.end(), done, _KINDS[meaning])


def _name_at(text: str, stem: int, end: int) -> tuple[str, str]:
    """Return the whole name that holds the stem, and what precedes it on its line."""
    line = text[max(0, stem - _CONTEXT) : stem].rpartition("\n")[2].rpartition("\\n")[2]
    opening = _NAME_SO_FAR.match(line[::-1])
    start = len(line) - (opening.end() if opening else 0)
    return line[start:] + text[stem:end], line[:start]


def _value_at(text: str, link: re.Match[str], limit: int) -> str:
    """Return the value that follows `link`, without its quotes or the punctuation after it."""
    start = link.end()
    if link["quote"]:
        end = text.find(link["quote"], start, limit)
        while end > 0 and text[end - 1] == "\\" and len(link["quote"]) == 1:
            end = text.find(link["quote"], end + 1, limit)
        if end >= 0 and text.find("\n", start, end) < 0:
            return text[start:end]
    bare = _BARE.match(text, start, limit)
    value = bare[0] if bare else ""
    return value if value.endswith("...") else value.rstrip(".,;:)]}>").removesuffix("**")


def _is_secret(candidate: _Candidate, meaning: Meaning) -> bool:
    value, link = candidate.value, candidate.link
    if values.is_stand_in(value) or _repeats_name(candidate):
        return False
    place = _place_of(candidate)
    if values.is_reference(value) and not _is_dotted_password(candidate, meaning, place):
        return False
    if link["scheme"]:
        return values.looks_like_password(value) or (len(value) >= 16 and value.isalpha())
    if place is None or _is_code(candidate, place):
        return False
    if " " in value:
        return place == "literal" and meaning in ("password", "secret") and _is_passphrase(value)
    if meaning == "possible":
        # `KeyError("...")` is given no key.
        return link["argument"] != "(" and values.looks_like_key(value)
    if meaning == "password":
        return place != "loose" or (len(value) >= 6 and values.looks_like_password(value))
    if values.looks_generated(value):
        return True
    if meaning == "secret":
        # In YAML, a short word under `secret` is more often the name of one.
        return (
            place == "literal"
            or (place == "setting" and len(value) >= 10)
            or values.looks_like_password(value)
        )
    # `test-api-key` is a label, not a key.
    is_label = not _SECRET_WORDS.isdisjoint(values.words_of(value))
    return place != "loose" and not is_label and (len(value) >= 12 or values.looks_like_password(value))


def _is_dotted_password(candidate: _Candidate, meaning: Meaning, place: ValuePlace | None) -> bool:
    """Whether `blue.walrus` stands where no code can, and does not name a setting as `db.password` does."""
    value = candidate.value
    is_data = place == "literal" or (
        place == "setting" and candidate.name.isupper() and ":" in candidate.link[0]
    )
    return (
        meaning == "password"
        and is_data
        and "." in value
        and _SECRET_WORDS.isdisjoint(values.words_of(value))
    )


def _place_of(candidate: _Candidate) -> ValuePlace | None:
    """Return how surely the value is a literal, or None if the name and the value only happen to meet."""
    name, before, link, _, end = candidate
    if link["pair"] or link["block"] or link["typed"]:
        return "literal"
    if link["element"]:
        following = link.string[end : end + _CONTEXT].replace("\\n", " ").lstrip()
        is_element = before.endswith(("<", ":", ".")) and following.startswith(("</", "]]>"))
        return "literal" if is_element else None
    if link["argument"]:
        is_setter = name.startswith(("set", "Set", "with", "With", "--")) or "define(" in before[-9:]
        return "literal" if is_setter else "loose"
    if link["said"]:
        return "literal" if link["quote"] not in (None, "`") else "loose"
    if link["space"]:
        return _place_after_space(candidate)
    if link["column"]:
        if not _ends_line(candidate):
            return None
        return "setting" if name.isupper() and "_" in name and link["quote"] != "`" else "loose"
    if link["quote"]:
        return _place_in_quotes(candidate)
    return _place_without_quotes(candidate)


def _ends_line(candidate: _Candidate) -> bool:
    """Whether the value is the last thing in its line or cell, a comment aside."""
    link = candidate.link
    return bool(_LINE_END.match(link.string, candidate.end + len(link["quote"] or "")))


def _place_after_space(candidate: _Candidate) -> ValuePlace | None:
    """A space sets a value in a flag, a Dockerfile, SQL, `.netrc` and Redis's settings."""
    name, before, link, _, end = candidate
    stands_apart = link["quote"] or _ends_line(candidate)
    if name.startswith("--") and not name.startswith(("--no-", "--ask-")):
        return "literal" if stands_apart or link.string.startswith(" -", end) else "loose"
    if not stands_apart:
        return None
    is_sql = name == "PASSWORD" and link["quote"] == "'"
    is_netrc = "machine " in before and " login " in before
    return "literal" if is_sql or is_netrc or before.endswith("ENV ") or name == "requirepass" else "loose"


def _place_in_quotes(candidate: _Candidate) -> ValuePlace | None:
    before, link = candidate.before, candidate.link
    if link["assigned"].strip() != ":":
        return "literal"
    closes_prompt = before.count(link["quote"]) % 2 == 1 and link.start("assigned") == link.end("rest")
    if closes_prompt or before.rstrip("\"'").endswith("? "):
        # As in `input("Password: ")`, or in `hidden ? "password" : "plain"`.
        return None
    return "loose" if link["quote"] == "`" and _IN_SENTENCE.search(before) else "literal"


def _place_without_quotes(candidate: _Candidate) -> ValuePlace | None:
    name, before, link, value, end = candidate
    text, sign = link.string, link["assigned"]
    if sign.startswith(":") and before.endswith("/"):
        # The end of a path, as grep prints it.
        return None
    is_argument = text.startswith((",", ")"), end) and values.is_identifier(value)
    if sign == "=" and not is_argument:
        in_connection_string = _CONNECTION.search(before) or _NEXT_PAIR.match(text, end)
        if name.isupper() or name.startswith("-") or in_connection_string:
            return "literal"
    if (
        not _ends_line(candidate)
        or _CLOSING.match(text, end)
        or before.endswith(("self.", "this.", "(", "$"))
    ):
        return "loose"
    if not name.isupper() and (sign == ":" or _IN_SENTENCE.search(before)):
        return "loose"
    is_statement = sign in (" = ", " := ") and before[-1:].isspace() and values.is_identifier(value)
    return "loose" if is_statement else "setting"


def _is_code(candidate: _Candidate, place: ValuePlace) -> bool:
    """Whether a value without quotes is a call, an index, a type or a variable that holds the secret."""
    value, link = candidate.value, candidate.link
    if link["quote"]:
        return False
    if place == "literal":
        following = link.string[candidate.end : candidate.end + 1]
        return bool(_CODE.match(value)) and (following in tuple(")]\"'") or value.endswith(("(", "[")))
    if _CODE.match(value):
        return True
    if not values.is_identifier(value) or values.looks_generated(value):
        return False
    words = values.words_of(value)
    if value[-2:].isdigit() or (value[0].isupper() and value[-1].isdigit()):
        return False
    return not _SECRET_WORDS.isdisjoint(words) or words[-1:] in (["str"], ["string"], ["type"], ["field"])


def _repeats_name(candidate: _Candidate) -> bool:
    """Whether the value only spells its name again, as in `RESET_PASSWORD = "reset-password"`."""
    words = values.words_of(candidate.value)
    return bool(words) and set(words) <= set(values.words_of(candidate.name))


def _is_passphrase(value: str) -> bool:
    """Whether several words in quotes are a secret, and not a label or a message about one."""
    words = value.split()
    if not _SENTENCE_WORDS.isdisjoint(words) or not _SECRET_WORDS.isdisjoint(values.words_of(value)):
        return False
    if not all(word.rstrip("!").isalnum() for word in words):
        return False
    return (len(words) > 2 and value.islower()) or any(values.looks_like_password(word) for word in words)
