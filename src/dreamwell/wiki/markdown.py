"""Writing pages in which a source's words stay words, and knowing later whether a person has edited one."""

import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote as percent_encode

from dreamwell.markdown import as_code, find_code_spans, front_matter_length, headings, mask
from dreamwell.notes.paths import slug
from dreamwell.text import squeeze

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SPECIAL = re.compile(r"[\\\[\]<>|`*]|^[#+=~_-]")
_ESCAPED = re.compile(r"\\([\\\[\]<>|`*#+=~_-])")
_MARKUP = re.compile(r"\]\(|\[\[|\]:|<[A-Za-z/!?]|%%|^ *+(?:[#>]|```|~~~)", re.MULTILINE)
_LIVE = ("html_inline", "link_open", "image")
_EMPHASIS = re.compile(r"(`[^`]++`)|(?<![\w*])(\*\*?|__?)(?=\S)([^*_]++)\2(?![\w*])")
_SEAL = re.compile(r"^seal: (.*)\n", re.MULTILINE)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def size_of(texts: Iterable[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def inert(text: str) -> str:
    """On one line, and unable to make a link, a tag, a heading or a table cell."""
    return _SPECIAL.sub(r"\\\g<0>", squeeze(text))


def inert_with_code(text: str) -> str:
    """As `inert`, but with code spans as they are, so that a command stays readable. Not for tables."""
    return _outside_code(squeeze(text), lambda words: _SPECIAL.sub(r"\\\g<0>", words.replace("`", "'")))


def unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def unescaped_with_code(text: str) -> str:
    return _outside_code(text, unescaped)


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for start, end, _ in find_code_spans(text):
        pieces += [change(text[position:start]), text[start:end]]
        position = end
    return "".join(pieces) + change(text[position:])


def blockquote(text: str) -> str:
    """Escapes would change the words, so a quote that would make a link or a tag is shown as code."""
    lines = text.split("\n")
    shown = "\n".join(f"> {line}" for line in lines)
    if not _is_live(text, shown):
        return shown
    return f"> {as_code(text)}" if len(lines) == 1 else fenced(text)


def _is_live(text: str, shown: str) -> bool:
    """Whether a quote holds markup other than emphasis, lists, tables and code spans."""
    if not _MARKUP.search(text):
        return False
    if _MARKUP.search(mask(text)):
        return True
    # All of it seems to be in code spans, but a backslash or a table's cells can undo those.
    tokens = _parser().parse(shown)
    return any(child.type in _LIVE for token in tokens for child in token.children or ())


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


def fenced(code: str, language: str = "") -> str:
    """Return a block of code that nothing in it can close."""
    bar = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    block = f"{bar}{language}\n{code}\n{bar}"
    # A line that starts with `>` would be taken for a quote of its own. Markdown takes the space off again.
    return " " + block.replace("\n", "\n ") if "\n>" in block else block


def without_emphasis(text: str) -> str:
    return _EMPHASIS.sub(lambda found: found[1] or found[3], text)


def without_marks(quote: str) -> str:
    """From its first word, if it opens as a heading or a blockquote does."""
    return re.sub(r"^\s*+[#>]++ ++(?=\S)", "", quote)


def quoted(line: str) -> str:
    """The words of a blockquote's line, out of the code span that `blockquote` may have put them in."""
    text = line.strip().removeprefix(">").removeprefix(" ")
    for start, end, code in find_code_spans(text):
        if (start, end) == (0, len(text)) and (_MARKUP.search(code) or "`" in code):
            return code
    return text


def address(origin: str, target: str) -> str:
    return encoded(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{origin}")))


def encoded(path: str) -> str:
    """Return a path as a link's target."""
    return re.sub(r"[^\w./-]", lambda found: percent_encode(found[0]), path)


def link(origin: str, target: str, title: str) -> str:
    return f"[{link_words(title)}]({address(origin, target)})"


def link_words(title: str) -> str:
    """Return a title for a link, without the brackets and backticks that simple readers pair wrongly."""
    return inert(title.translate(str.maketrans("[]", "()", "`")))


def sealed(fields: Mapping[str, object], blocks: Iterable[str]) -> str:
    """A page with front matter, in which `seal` is a hash of all the rest."""
    head = "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items() if value
    )
    body = "\n\n".join(filter(None, blocks)) + "\n"
    seal = digest(f"---\n{head}---\n{body}")
    return f'---\n{head}seal: "{seal}"\n---\n{body}'


def is_untouched(text: str) -> bool:
    """Whether the page is just as a build wrote it."""
    return seal_of(text) == digest(_SEAL.sub("", text, 1))


def resealed(text: str) -> str:
    """Return a page with the seal that fits its present text."""
    seal = digest(_SEAL.sub("", text.replace("\r\n", "\n"), 1))
    return re.sub(r"(?m)^seal: [^\r\n]*", f'seal: "{seal}"', text, count=1)


def opened(text: str) -> tuple[dict[str, Any], str]:
    """A page's front matter and its body. An editor may have taken the quotation marks off a value."""
    lines = text.split("\n")
    length = front_matter_length(lines)
    if length < 2 or not lines[0] == lines[length - 1] == "---":
        return {}, text
    fields: dict[str, Any] = {}
    for line in lines[1 : length - 1]:
        key, _, value = line.partition(": ")
        fields[key] = value.strip(" '")
        if value.startswith(('"', "[")):
            with suppress(ValueError, RecursionError):
                fields[key] = json.loads(value)
    return fields, "\n".join(lines[length:])


def heading_of(path: str, text: str) -> str:
    """Return a page's title, or the name of its file if it has none."""
    for _, level, title in headings(text):
        if level == 1:
            return unescaped(title)
    return posixpath.splitext(posixpath.basename(path))[0]


def seal_of(text: str) -> str:
    found = _SEAL.search(text)
    return found[1].strip("\"'") if found else ""


def name_for(source: str) -> str:
    """How the name of a document's page starts."""
    return slug(posixpath.splitext(posixpath.basename(source))[0])
