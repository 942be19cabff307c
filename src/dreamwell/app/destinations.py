"""Where a lesson will be written if it is accepted, or where it was. Nothing here writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath
from typing import Literal

from dreamwell.database.connection import Database
from dreamwell.dream.peers import can_share
from dreamwell.dream.placing import agent_files
from dreamwell.dream.report import Change, Dream
from dreamwell.notes.catalog import get_store
from dreamwell.notes.index import find_index

PlaceKind = Literal["note", "index", "instruction file", "skill", "every project"]


@dataclass(frozen=True)
class Place:
    kind: PlaceKind
    path: str = ""
    """A note's path, a file's from the top of its project, or nothing for the shared store."""


class Destinations:
    """Finds the places of one dream's changes. `host_files` is as for `reviewing.accept`."""

    def __init__(self, database: Database, dream: Dream, *, host_files: bool) -> None:
        self._database, self._host_files = database, host_files
        self._store = get_store(database, dream.store)
        self._index = find_index(dream.inputs.notes) or dream.options.default_index

    def of(self, change: Change) -> list[Place]:
        """Return the places that get a change's words, its own note first."""
        is_written = change.decision in ("accepted", "accepting")
        if change.is_for_every_project and (is_written or self._may_share):
            return [Place("every project")]
        places = self._in_notes(change) if change.is_in_notes else []
        files = [Path(path) for path in change.files_written]
        if change.proposal.is_skill and not is_written:
            name = PurePosixPath(change.path).parent.name
            files = [folder / name / agent_files.SKILL for folder in self._skill_folders]
            files = [file for file in files if not file.exists()]
        for file in files:
            kind: PlaceKind = "skill" if file.name == agent_files.SKILL else "instruction file"
            places.append(Place(kind, self._shown(file)))
        return places

    def _in_notes(self, change: Change) -> list[Place]:
        paths = [edit.path for edit in change.edits if edit.text]
        if change.proposal.closes:
            # The note of the fact that it closes gets a date, and none of its words.
            paths = [edit.path for edit in change.edits if edit.text and edit.start > edit.end]
        places = []
        for path in dict.fromkeys(paths):
            if PurePath(path).is_absolute():
                places.append(Place("instruction file", self._shown(Path(path))))
            else:
                places.append(Place("index" if path == self._index else "note", path))
        return places

    def _shown(self, file: Path) -> str:
        if self._host_files and self._checkout and file.is_relative_to(self._checkout):
            return file.relative_to(self._checkout).as_posix()
        return file.name

    @cached_property
    def _may_share(self) -> bool:
        return self._host_files and can_share(self._database, self._store)

    @cached_property
    def _checkout(self) -> Path | None:
        return agent_files.checkout_in_use(self._store)

    @cached_property
    def _skill_folders(self) -> list[Path]:
        if not (self._host_files and self._checkout):
            return []
        return agent_files.skill_folders(self._database, self._store, self._checkout)
