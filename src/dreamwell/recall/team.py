"""The hook's way to a team's notes: from the checkout's own Markdown, whether or not there is a store.

What is derived from a folder is kept in the home, and made again when a pull or an edit has changed it.
"""
# ruff: noqa: PTH112, PTH118

import os
from typing import TYPE_CHECKING, Any

from dreamwell.errors import BadInput
from dreamwell.home import TEAM_CACHE
from dreamwell.notes.team_file import team_folder
from dreamwell.project import Project
from dreamwell.recall.fitting import Material
from dreamwell.recall.hook_read import LAYOUT, digest, entry_of, load, read_start, stamp, store_file

if TYPE_CHECKING:
    from dreamwell.recall.cues.happening import Happening


class TeamNotes:
    """The folder that one checkout names. `store` is the id of the project's store, if that has it too."""

    def __init__(self, home: str, folder: str, store: str) -> None:
        self._home, self.folder = home, folder
        self._name = digest(folder) + digest(folder[::-1])
        self._settings = os.path.join(home, "settings.toml")
        self._known = store_file(home, store, "known") if store else ""

    def briefing(self) -> tuple[Material, str]:
        """Return the notes' entries, and the guidance that the user's settings ask for."""
        state = [LAYOUT, self.folder, stamp(self._settings), stamp(self._known)]
        cached = load(self._file("briefing"))
        if cached.get("state") != state or self._has_changed(cached["watched"]):
            from dreamwell.recall.team_reading import prepare_briefing

            cached = prepare_briefing(self._file("briefing"), self.folder, self._settings, self._known, state)
        entries = [entry_of(row) for row in cached["entries"]]
        return Material(entries, cached["beyond"], self.folder), cached["guidance"]

    def cues(self, happening: "Happening") -> list[list[Any]]:
        """Return the fields of each `Lesson` that the happening may set off."""
        from dreamwell.recall.cues.table_reading import candidates_in, read_table

        # The table holds the user's patterns for secrets, so other settings need another table.
        path = self._file(f"cues-{digest(stamp(self._settings))}")
        lines = read_table(path)
        if not lines:
            from dreamwell.recall.team_reading import prepare_cues

            lines = prepare_cues(path, self.folder, self._settings, self._known)
        return candidates_in(path, lines, happening)

    def _has_changed(self, watched: dict[str, str]) -> bool:
        return any(stamp(f"{self.folder}/{path}") != seen for path, seen in watched.items())

    def _file(self, kind: str) -> str:
        return store_file(self._home, TEAM_CACHE, f"{self._name}-{kind}")


def native_index(agent: str, project: Project, root: str, memory: str) -> str:
    """Return what the agent loads by itself of the index in `memory`, Claude Code's folder for `root`.

    A team's notes often begin as a copy of those, and a briefing need not say them again.
    """
    from dreamwell.recall.loaded import loads_memory

    if not loads_memory(agent, project, root):
        return ""
    from dreamwell.notes.index import MAX_CHARACTERS, loaded_lines

    text = read_start(os.path.join(memory, "MEMORY.md"), 4 * MAX_CHARACTERS + 4).decode(errors="replace")
    return "\n".join(text.split("\n")[: loaded_lines(text)])


def with_team(
    home: str, project: Project, prepared: dict[str, Any]
) -> tuple[dict[str, Any], TeamNotes | None]:
    """Return what was prepared for a project, with the checkout's notes in the place of the store's.

    The first is empty if the hook is to say nothing, as it is when `.dreamwell.toml` may not be followed.
    """
    try:
        folder = team_folder(project)
    except BadInput:
        return {}, None
    has_folder = os.path.isdir(folder)
    if not prepared:
        return ({"layers": []}, TeamNotes(home, folder, "")) if has_folder else ({}, None)
    (_, store), *others = prepared["layers"]
    if not has_folder:
        # On a branch from before the notes, the store's folder is gone too, or has become a link.
        last = prepared.get("folder", "")
        is_gone = prepared.get("is_team") and not (os.path.isdir(last) and os.path.realpath(last) == last)
        return prepared | {"layers": others} if is_gone else prepared, None
    if prepared.get("is_team") or prepared.get("folder") == folder:
        return prepared | {"layers": others}, TeamNotes(home, folder, store)
    # No command has run since the file arrived, so the store still has the user's earlier notes.
    return prepared | {"layers": [["own", store], *others]}, TeamNotes(home, folder, "")
