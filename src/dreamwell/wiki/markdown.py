"""Writing pages in which a source's words stay words, and knowing later whether a person has edited one."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote as percent_encode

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


def code(text: str) -> str:
    bar = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{bar} {squeeze(text)} {bar}" if "`" in text else f"`{squeeze(text)}`"


def blockquote(text: str) -> str:
    """Escapes would change the words, so a quote that holds markup is shown as code."""
    text = squeeze(text)
    return f"> {code(text) if _MARKUP.search(text) else text}"


def without_marks(quote: str) -> str:
    """From its first word, if it opens as a heading or a blockquote does."""
    return re.sub(r"^\s*+[#>]++ ++(?=\S)", "", quote)


def quoted(line: str) -> str:
    """The words of a blockquote's line."""
    text = line.strip().removeprefix(">").strip()
    bar = text[: len(text) - len(text.lstrip("`"))]
    inner = text[len(bar) : -len(bar)]
    return inner.strip() if bar and text.endswith(bar) and bar not in inner else text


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
    head, closed, body = text.partition("\n---\n")
    if not (closed and head.startswith("---\n")):
        return {}, text
    fields: dict[str, Any] = {}
    for key, _, value in (line.partition(": ") for line in head.split("\n")[1:]):
        fields[key] = value.strip(" '")
        if value.startswith(('"', "[")):
            with suppress(ValueError, RecursionError):
                fields[key] = json.loads(value)
    return fields, body


def heading_of(path: str, text: str) -> str:
    found = re.search(r"^# (.+)$", text, re.MULTILINE)
    return unescaped(found[1].strip()) if found else posixpath.splitext(posixpath.basename(path))[0]


def seal_of(text: str) -> str:
    found = _SEAL.search(text)
    return found[1].strip("\"'") if found else ""


def name_for(source: str) -> str:
    """How the name of a document's page starts."""
    return slug(posixpath.splitext(posixpath.basename(source))[0])
