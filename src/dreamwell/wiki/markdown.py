"""Writing pages in which a source's words stay words, and knowing later whether a person has edited one."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote as percent_encode

from dreamwell.markdown import as_code, find_code_spans, front_matter_length, headings
from dreamwell.notes.paths import slug
from dreamwell.text import squeeze

_SPECIAL = re.compile(r"[\\\[\]<>|`*]|^[#+=~_-]")
_ESCAPED = re.compile(r"\\([\\\[\]<>|`*#+=~_-])")
_MARKUP = re.compile(r"\]\(|\[\[|\]:|<[A-Za-z/!?]|%%|^(?:[#>`]|~~~)")
_SEAL = re.compile(r"^seal: (.*)\n", re.MULTILINE)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def size_of(texts: Iterable[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def inert(text: str) -> str:
    """On one line, and unable to make a link, a tag, a heading or a table cell."""
    return _SPECIAL.sub(r"\\\g<0>", squeeze(text))


def unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def blockquote(text: str) -> str:
    """Escapes would change the words, so a quote that holds markup is shown as code."""
    text = squeeze(text)
    return f"> {as_code(text) if _MARKUP.search(text) else text}"


def without_marks(quote: str) -> str:
    """From its first word, if it opens as a heading or a blockquote does."""
    return re.sub(r"^\s*+[#>]++ ++(?=\S)", "", quote)


def quoted(line: str) -> str:
    """The words of a blockquote's line."""
    text = line.strip().removeprefix(">").strip()
    for start, end, code in find_code_spans(text):
        if (start, end) == (0, len(text)):
            return code
    return text


def address(origin: str, target: str) -> str:
    relative = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{origin}"))
    return re.sub(r"[^\w./-]", lambda found: percent_encode(found[0]), relative)


def link(origin: str, target: str, title: str) -> str:
    return f"[{inert(title)}]({address(origin, target)})"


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
