"""Sorting notes between a project and the store that it used to share.

A note or a claim goes with the sessions that it names. Notes from before the repository was made stay with
the earlier store. Whatever is taken out of a note is first added to the other store, and stays in history.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store, bind_folder, store_of_folder
from dreamwell.notes.history import history, version_content
from dreamwell.notes.index import find_index
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.moving import copy_notes, copy_store
from dreamwell.notes.note import Note
from dreamwell.project import Project, made_at
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.discovery import memory_folder
from dreamwell.sessions.ownership import has_used
from dreamwell.sessions.projects import holds_others_notes, own_folder

_Lines = dict[str, set[int]]
"""For each note, some of its line numbers."""


@dataclass
class Sorted:
    taken: list[str] = field(default_factory=list)
    """The notes that went to the project, whole or in part."""
    returned: list[str] = field(default_factory=list)
    """Those that were taken out of the project's folder."""
    unsure: dict[str, list[str]] = field(default_factory=dict)
    """For each folder, the notes that stayed in it though nothing shows whose they are."""


def sort_notes(database: Database, project: Project, former: Store, store: Store) -> Sorted:
    """Move notes between the two stores, whose sessions have been parted already."""
    memory = memory_folder(project)
    is_reused = holds_others_notes(database, project, store, memory)
    if is_reused and not store_of_folder(database, memory):
        copy_store(database, store, memory)
        store = bind_folder(database, store, memory)
    # The two began as one folder if the project took that folder along.
    began_as_one = former.folder is None
    if began_as_one:
        copy_store(database, former, own_folder(database, former))
        former = bind_folder(database, former, own_folder(database, former))
    outcome = Sorted()
    is_ours, is_theirs = _session_test(database, store), _session_test(database, former)

    here = notes.scan(database, store).notes
    theirs = _lines_by_evidence(here, is_theirs)
    if is_reused:
        for path, numbers in _older_lines(database, project, former, memory, here).items():
            theirs.setdefault(path, set()).update(numbers)
    outcome.returned = _move_lines(database, store, former, here, theirs)

    there = notes.scan(database, former).notes
    ours = _lines_by_evidence(there, is_ours)
    if is_reused and began_as_one:
        here = notes.scan(database, store).notes
        for path in there.keys() & here.keys():
            ours.setdefault(path, set()).update(_lines_among(there[path], set(here[path].lines)))
    outcome.taken = _move_lines(database, former, store, there, ours)

    if not is_reused and has_used(database, project, former):
        mixed, is_own = (store, is_ours) if began_as_one else (former, is_theirs)
        if unsure := _unexplained(notes.scan(database, mixed).notes, is_own):
            outcome.unsure[str(mixed.folder)] = unsure
    return outcome


def _session_test(database: Database, store: Store) -> Callable[[str], bool]:
    """A test of whether a cited id names one of the store's sessions."""
    ids = [session.id for session in list_sessions(database, store.id)]

    def is_held(cited: str) -> bool:
        return bool(cited) and any(id.startswith(cited.partition("/")[0]) for id in ids)

    return is_held


def _lines_by_evidence(found: Mapping[str, Note], is_held: Callable[[str], bool]) -> _Lines:
    """The notes that such a session wrote, and the claims that cite only such sessions."""
    lines: _Lines = {}
    for path, note in found.items():
        cited = [claim for claim in note.claims if claim.evidence]
        held = [claim for claim in cited if all(is_held(citation.session) for citation in claim.evidence)]
        is_author = is_held(note.front_matter.get("originSessionId", ""))
        if (is_author and held == cited) or (held and len(held) == len(note.claims)):
            lines[path] = set(range(1, len(note.lines) + 1))
        elif held:
            lines[path] = {number for claim in held for number in range(claim.start, claim.end + 1)}
    return lines


def _older_lines(
    database: Database, project: Project, former: Store, folder: Path, found: Mapping[str, Note]
) -> _Lines:
    """What the folder held before the project's repository came to its path."""
    made = made_at(project.keys)
    is_stranger = not has_used(database, project, former)
    lines: _Lines = {}
    for path, note in found.items():
        file = folder / path
        if file.is_file() and file.stat().st_mtime < made:
            lines[path] = set(range(1, len(note.lines) + 1))
            continue
        for version in history(database, former, path):
            data = version_content(database, former, version.id)
            if data is not None and (is_stranger or version.created < made):
                lines[path] = _lines_among(note, set(Note(path, data).lines))
                break
    return lines


def _lines_among(note: Note, lines: set[str]) -> set[int]:
    """The whole note if it has no other lines than these, or else its claims that have no others."""
    if lines.issuperset(note.lines):
        return set(range(1, len(note.lines) + 1))
    numbers: set[int] = set()
    for claim in note.claims:
        if lines.issuperset(note.lines[claim.start - 1 : claim.end]):
            numbers.update(range(claim.start, claim.end + 1))
    return numbers


def _move_lines(
    database: Database, source: Store, target: Store, found: Mapping[str, Note], lines: _Lines
) -> list[str]:
    """Move lines to the other store, with the index's lines about them. Returns the notes that changed."""
    lines = {path: numbers for path, numbers in lines.items() if numbers}
    index = find_index(found)
    if index and (listed := _index_lines(found[index], found, lines)):
        lines[index] = lines.get(index, set()) | listed
    if not lines or target.folder is None:
        return []
    present = notes.scan(database, target).notes
    missing = {}
    for path, numbers in lines.items():
        part = _only(found[path], numbers)
        if path not in present or not set(present[path].lines).issuperset(Note(path, part).lines):
            missing[path] = part
    copy_notes(missing, target.folder)
    notes.catch_up(database, target)
    for path, numbers in lines.items():
        note = found[path]
        rest = set(range(1, len(note.lines) + 1)) - numbers
        if rest:
            notes.write(database, source, path, _only(note, rest), note.hash, "doctor")
        else:
            notes.delete(database, source, path, note.hash, "doctor")
    return list(lines)


def _index_lines(index: Note, found: Mapping[str, Note], lines: _Lines) -> set[int]:
    """The index's lines that lead only to notes which go whole, or that repeat a claim which goes."""
    goes: dict[int, bool] = {}
    for link in find_links(index.text):
        path = resolve(link, index.path, found) or ""
        is_going = False
        if path in lines:
            note = found[path]
            claims = [claim for claim in note.claims if claim.start in lines[path] and claim.text]
            is_repeated = any(claim.text in index.lines[link.line - 1] for claim in claims)
            is_going = is_repeated or len(lines[path]) == len(note.lines)
        goes[link.line] = goes.get(link.line, True) and is_going
    return {number for number, is_going in goes.items() if is_going}


def _only(note: Note, numbers: set[int]) -> bytes:
    if len(numbers) == len(note.lines):
        return note.data
    return note.decoded.encode("".join(note.lines[number - 1] for number in sorted(numbers)))


def _unexplained(found: Mapping[str, Note], is_own: Callable[[str], bool]) -> list[str]:
    """The notes with a claim that no evidence ties to their store. An index's links are no claims."""
    explained = _lines_by_evidence(found, is_own)
    index = find_index(found)
    paths = []
    for path, note in found.items():
        known = explained.get(path, set())
        if path == index:
            known = known | {link.line for link in find_links(note.text)}
        if any(claim.start not in known for claim in note.claims):
            paths.append(path)
    return paths
