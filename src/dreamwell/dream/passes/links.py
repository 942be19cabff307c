"""Links that lead nowhere, and notes that no link leads to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from urllib.parse import quote, unquote

from dreamwell.dream.proposal import Edit, Lead, Proposal
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.record import Record
from dreamwell.notes.links import Link, find_links, is_local, resolve
from dreamwell.notes.note import Note
from dreamwell.notes.paths import slug
from dreamwell.text import squeeze

_FILE = re.compile(r"(?<![\w./-])[\w./-]++")
_HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
_CANDIDATES = 50


def mend(record: Record) -> Iterator[Proposal | Lead]:
    """Repoint each dead link that can mean only one note. Other dead links in the index are leads."""
    notes = {path: note for path, note in record.notes.items() if not note.is_instruction_file}
    dead: dict[tuple[str, int], list[Link]] = defaultdict(list)
    for path, note in notes.items():
        for link in find_links(note.text):
            if _names_a_note(link, path) and not resolve(link, path, notes):
                dead[path, link.line].append(link)
    by_term: dict[str, list[str]] = defaultdict(list)
    for path, note in notes.items() if dead else ():
        for term in words(f"{_stem(path)} {title(note)}"):
            by_term[term].append(path)
    for (path, number), links in dead.items():
        line, mended = notes[path].lines[number - 1], []
        for link in links:
            sought = words(f"{_stem(link.target)} {link.text}")
            near = {each for term in sought for each in by_term.get(term, [])[:_CANDIDATES]} - {
                path,
                record.index,
            }
            if meant := _meant(link, [notes[each] for each in sorted(near)]):
                # A wiki link may go by the name in a note's front matter.
                if not (link.wiki and notes[meant].front_matter.get("name") == link.target):
                    line = line.replace(link.raw, _repointed(link, path, meant))
                    mended.append(f"{link.target} to {meant}")
            elif path == record.index and not link.wiki:
                yield Lead(f"{path}:{number} links to {link.target}, and there is no such note")
        if mended:
            edit = Edit(path, number, number, line.rstrip("\r\n") + "\n")
            yield Proposal("link", f"Repoint the dead link from {', '.join(mended)}", edits=(edit,))


def _names_a_note(link: Link, path: str) -> bool:
    file = link.target.partition("#")[0]
    inside = not posixpath.normpath(posixpath.join(posixpath.dirname(path), file)).startswith(("../", "/"))
    return is_local(link) and (link.wiki or (file.lower().endswith(".md") and inside))


def _meant(link: Link, notes: list[Note]) -> str | None:
    name = slug(_stem(link.target))
    parts = words(name)
    # Notes whose names differ by a number are a series, and one of them is missing.
    alike = [note for note in notes if re.findall(r"\d+", _stem(note.path)) == re.findall(r"\d+", name)]
    for found in (
        [note for note in notes if name in (slug(_stem(note.path)), slug(note.front_matter.get("name", "")))],
        [note for note in alike if slug(link.text) == slug(title(note))],
        [note for note in alike if not link.wiki and parts and parts <= words(_stem(note.path))],
        [
            note
            for note in alike
            if not link.wiki and SequenceMatcher(None, name, slug(_stem(note.path))).ratio() > 0.9
        ],
    ):
        if found:
            return found[0].path if len(found) == 1 else None
    return None


def _repointed(link: Link, path: str, meant: str) -> str:
    old = link.target.partition("#")[0]
    new = (
        meant.removesuffix(".md")
        if link.wiki
        else _address(posixpath.relpath(meant, posixpath.dirname(path) or "."))
    )
    before, _, after = link.raw.rpartition(old) if not link.wiki else link.raw.partition(old)
    return (before.replace(old, new) if link.text.strip("`") == old else before) + new + after


def unreachable(notes: Mapping[str, Note], index: str) -> list[str]:
    """The notes to which nothing leads from the index, by link or by name."""
    paths = [path for path, note in notes.items() if not note.is_instruction_file]
    named: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        for name in {posixpath.basename(path), posixpath.dirname(path) + "/"} - {"/"}:
            named[name].append(path)
    reached, waiting = {index}, [index]
    while waiting:
        note = notes[waiting.pop()]
        found = {resolve(link, note.path, notes) for link in find_links(note.text)}
        for word in _FILE.findall(note.text) if ".md" in note.text or note.path == index else ():
            found.update(named.pop(word if word.endswith("/") else posixpath.basename(word.rstrip(".")), ()))
        new = [path for path in found - reached if path]
        reached.update(new)
        waiting += new
    # README.md and its like are about the folder, and are no notes.
    return [
        path for path in sorted(paths) if path not in reached and not re.fullmatch("[A-Z]{5,}", _stem(path))
    ]


def title(note: Note) -> str:
    heading = _HEADING.search(note.text[:2000])
    return squeeze(note.front_matter.get("name") or (heading[1] if heading else _stem(note.path)))


def pointer(name: str, path: str, hint: str = "") -> str:
    """A line for the index."""
    name = name.replace("[", "(").replace("]", ")")
    return f"- [{name}]({_address(path)}){' — ' if hint else ''}{hint}\n"


def _address(path: str) -> str:
    return re.sub(r"[ ()#%<>]", lambda character: quote(character[0]), path)


def _stem(path: str) -> str:
    return posixpath.basename(unquote(path.partition("#")[0]).replace("\\", "/")).removesuffix(".md")
