"""The links in a note: the notes that they lead to, which are dead, and how to point one elsewhere."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from dreamwell.markdown import mask
from dreamwell.notes.blocks import parse_blocks, walk

_LINK = re.compile(
    r"""
    (?<!\\)\[\[(?P<page>[^\[\]|]++)(?:\|(?P<alias>[^\[\]]*+))?\]\](?!\()
    | (?<![\\!])\[(?!!\[)(?P<text>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]
      \((?P<target><[^<>]*+>[^()]*+|(?:[^()]|\([^()]*+\))*+)\)
    | ^[ ]{0,3}\[(?!\^)(?P<name>[^\[\]]++)\]:\s*+(?P<defined>[^\s./]*+[./]\S++)(?=\s*+$|\s++["'(])
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Link:
    line: int
    text: str
    target: str
    """As written, with any `#section`."""
    wiki: bool
    raw: str
    """The whole link, as it stands in its line."""

    @property
    def file(self) -> str:
        """The file that it names, without the section and without percent signs for its characters."""
        return unquote(_written_file(self))


def find_links(text: str) -> tuple[Link, ...]:
    """Markdown and [[wiki]] links, outside code, comments and front matter. Images are not links."""
    if "](" not in text and "[[" not in text and "]:" not in text:
        return ()
    lines = text.split("\n")
    return tuple(
        link
        for block in walk(parse_blocks(text))
        if block.type in ("paragraph", "heading", "tr")
        for number in range(block.start, block.end + 1)
        if "[" in lines[number - 1]
        for link in _links(lines[number - 1], number)
    )


def is_local(link: Link) -> bool:
    """Whether it names a file, and not a web address or a section of its own note."""
    if link.wiki:
        return bool(_written_file(link))
    return bool(_written_file(link)) and not re.match(r"[A-Za-z][A-Za-z0-9+-]++:|//|www\.", link.target)


def resolve(link: Link, from_path: str, paths: Collection[str]) -> str | None:
    """Which of `paths` a link in the note at `from_path` leads to."""
    if not is_local(link):
        return None
    name = _written_file(link).replace("\\", "/")
    folder = posixpath.dirname(from_path)
    if link.wiki:
        return _page(name, folder, paths)
    for written in (unquote(name), name):
        path = posixpath.normpath(posixpath.join(folder, written))
        for candidate in (path, path.lstrip("/"), f"{path}.md"):
            if candidate in paths:
                return candidate
    return None


def find_dead_links(text: str, from_path: str, paths: Collection[str]) -> list[Link]:
    """Return the links in the note at `from_path` that name a file, and lead to none of `paths`."""
    return [link for link in find_links(text) if is_local(link) and not resolve(link, from_path, paths)]


def linked_path(link: Link, from_path: str) -> str:
    """Return the path that a link in the note at `from_path` spells out, whether or not a file is there."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(from_path), link.file.replace("\\", "/")))


def address(from_path: str, to_path: str) -> str:
    """Return the target with which a Markdown link in the note at `from_path` leads to `to_path`."""
    relative = posixpath.relpath(f"/{to_path}", posixpath.dirname(f"/{from_path}"))
    return re.sub(r"[ ()#%<>|:`\[\]]", lambda character: quote(character[0]), relative)


def repointed(link: Link, from_path: str, to_path: str, *, is_same_note: bool = True) -> str:
    """Return the link as it would be written to lead to `to_path`.

    If that is the same note under a new name, the link keeps its section, and words that spelled out the old
    name spell out the new one. If another note takes its place, the section goes and the words stay.
    """
    old = link.target.partition("#")[0] if is_same_note else link.target
    if link.wiki:
        page = to_path.removesuffix(".md")
        if is_same_note or "|" in link.raw:
            return link.raw.replace(old, page, 1)
        return f"[[{page}|{link.text}]]"
    new = address(from_path, to_path)
    before, _, after = link.raw.rpartition(old)
    if is_same_note and link.text.strip("`") == old:
        before = before.replace(old, new)
    return before + new + after


def _page(name: str, folder: str, paths: Collection[str]) -> str | None:
    """A wiki link names a page wherever it is, in any case. The nearest one wins."""
    file = name if name.lower().endswith(".md") else f"{name}.md"
    for candidate in (posixpath.normpath(posixpath.join(folder, file)), file, name):
        if candidate in paths:
            return candidate
    ending = f"/{file.casefold()}"
    found = [path for path in paths if f"/{path.casefold()}".endswith(ending)]
    return min(found, key=lambda path: (posixpath.dirname(path) != folder, len(path), path), default=None)


def _written_file(link: Link) -> str:
    return link.target.partition("#")[0].strip()


def _links(line: str, number: int) -> Iterator[Link]:
    for found in _LINK.finditer(mask(line)):
        part = {name: line[slice(*found.span(name))] for name, value in found.groupdict().items() if value}
        raw = line[found.start() : found.end()]
        if "page" in part:
            # In a table, the bar before an alias is escaped.
            page = part["page"].removesuffix("\\").strip()
            yield Link(number, part.get("alias", page), page, True, raw)
        elif "name" in part:
            yield Link(number, part["name"], _destination(part["defined"]), False, raw)
        else:
            yield Link(number, part.get("text", ""), _destination(part.get("target", "")), False, raw)


def _destination(written: str) -> str:
    written = written.strip()
    if written.startswith("<"):
        return written[1:].partition(">")[0]
    return re.split(r"""\s["']""", written, maxsplit=1)[0].strip()
