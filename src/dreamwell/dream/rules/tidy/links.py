"""Links that lead nowhere, and notes that no link leads to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from dreamwell.dream.proposal import Edit, Findings, Lead, Proposal
from dreamwell.dream.record import Record
from dreamwell.markdown import headings
from dreamwell.notes.links import Link, address, find_dead_links, find_links, linked_path, repointed, resolve
from dreamwell.notes.note import Note
from dreamwell.text import squeeze

_FILE = re.compile(r"(?<![\w./-])[\w./-]++")


def mend(record: Record) -> Findings:
    """Repoint each dead link whose note is certain. Other dead links in the index are leads."""
    notes = [note for note in record.notes.values() if not note.is_instruction_file]
    by_name: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        by_name[plain_name(stem(note.path))].append(note)
    proposals = []
    leads = []
    for note in notes:
        repairs: dict[int, list[tuple[Link, str]]] = defaultdict(list)
        for link in find_dead_links(note.text, note.path, record.notes):
            if not _is_surely_missing(record, link, note.path):
                continue
            by_target = by_name.get(plain_name(stem(link.target)), [])
            by_text = by_name.get(plain_name(link.text), [])
            if len(by_target) == 1 and _was_moved(record, link, note, by_target[0]):
                repairs[link.line].append((link, by_target[0].path))
            elif len(by_text) == 1 and _was_renamed(record, link, note, by_text[0]):
                repairs[link.line].append((link, by_text[0].path))
            elif note.path == record.index and not link.wiki:
                leads.append(
                    Lead(f"{note.path}:{link.line} links to {link.target}, which is not in the folder")
                )
        if note.path not in record.read_only:
            proposals += [_repair(note, number, found) for number, found in repairs.items()]
    return Findings(proposals=tuple(proposals), leads=tuple(leads))


def _is_surely_missing(record: Record, link: Link, from_path: str) -> bool:
    """Return whether a dead link names a note in a place that was read, so that no file can be there."""
    path = linked_path(link, from_path)
    names = path.split("/")
    is_outside = link.target.startswith(("/", "~", "$")) or ":" in path
    is_never_read = any(name.startswith(".") or name == "node_modules" for name in names)
    if is_outside or is_never_read or not (link.wiki or path.lower().endswith(".md")):
        return False
    skipped = {unread.casefold() for unread in record.read_only if unread not in record.notes}
    if link.wiki:
        # It names a page wherever that is, so any file or folder that was skipped may hold it.
        return not skipped
    return not any("/".join(names[:depth]).casefold() in skipped for depth in range(1, len(names) + 1))


def _was_moved(record: Record, link: Link, source: Note, namesake: Note) -> bool:
    """Return whether the only note with the name that a dead link gives is the one that it meant.

    That is so if it lies where the link says. One in a folder further down must have no other title than the
    link's text, and no link of its own in `source`.
    """
    if namesake.path == source.path or (link.wiki and namesake.front_matter.get("name") == link.target):
        return False
    linked_folder = posixpath.dirname(linked_path(link, source.path))
    if posixpath.dirname(namesake.path) == linked_folder:
        return True
    if linked_folder and not namesake.path.startswith(f"{linked_folder}/"):
        return False
    has_title = "name" in namesake.front_matter or any(headings(namesake.text))
    if has_title and plain_name(title(namesake)) != plain_name(link.text):
        return False
    return not _links_to(record, source, namesake)


def _was_renamed(record: Record, link: Link, source: Note, note: Note) -> bool:
    """Return whether a dead link's line gives the note's title and its whole description, word for word."""
    description = note.front_matter.get("description", "")
    said = source.lines[link.line - 1].partition(link.raw)[2].strip(" —–-:：\r\n")
    if not description or said.casefold() != description.casefold():
        return False
    if plain_name(link.text) != plain_name(title(note)):
        return False
    is_beside = posixpath.dirname(note.path) == posixpath.dirname(linked_path(link, source.path))
    return is_beside and not _links_to(record, source, note)


def _links_to(record: Record, source: Note, note: Note) -> bool:
    return any(resolve(link, source.path, record.notes) == note.path for link in find_links(source.text))


def _repair(note: Note, number: int, repairs: Sequence[tuple[Link, str]]) -> Proposal:
    """Return the change that points each of these links, all on one line, at its path."""
    line = note.lines[number - 1].rstrip("\r\n") + "\n"
    for link, path in repairs:
        line = line.replace(link.raw, repointed(link, note.path, path))
    described = ", ".join(f"{link.target} to {path}" for link, path in repairs)
    edit = Edit(note.path, number, number, line)
    return Proposal("link", f"Repoint the dead link from {described}", edits=(edit,))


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
        may_name_notes = ".md" in note.text or note.path == index
        words = _FILE.findall(note.text) if may_name_notes else []
        for word in words:
            found.update(named.pop(word if word.endswith("/") else posixpath.basename(word.rstrip(".")), ()))
        new = [path for path in found - reached if path]
        reached.update(new)
        waiting += new
    # README.md and its like are about the folder, and are no notes.
    return [
        path for path in sorted(paths) if path not in reached and not re.fullmatch("[A-Z]{5,}", stem(path))
    ]


def title(note: Note) -> str:
    """Return a note's name from its front matter, or else its first heading, or else its file's name."""
    titles = (heading for _, _, heading in headings(note.text[:2000]))
    return squeeze(note.front_matter.get("name") or next(titles, stem(note.path)))


def pointer(name: str, path: str, hint: str = "") -> str:
    """A line for the index."""
    name = name.replace("[", "(").replace("]", ")")
    return f"- [{name}]({address('', path)}){' — ' if hint else ''}{hint}\n"


def plain_name(name: str) -> str:
    """Return a name in small letters, with a space for each hyphen or underscore. Other signs count."""
    return squeeze(name.casefold().replace("-", " ").replace("_", " "))


def stem(path: str) -> str:
    """Return the file name in a path or a link's target, without `.md`."""
    return posixpath.basename(unquote(path.partition("#")[0]).replace("\\", "/")).removesuffix(".md")
