"""Paths from a repository's root, written with slashes. The root itself is the empty string."""

import posixpath
from collections.abc import Iterable
from functools import cached_property


def joined(folder: str, written: str) -> str | None:
    """Return the path that `written` names from `folder`, or None if that lies outside the repository."""
    path = posixpath.normpath(posixpath.join(folder, written))
    if path == ".." or path.startswith(("../", "/")):
        return None
    return "" if path == "." else path


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def upwards(folder: str) -> list[str]:
    """Return a folder and each one above it, the root last."""
    folders = [folder]
    while folder:
        folder = parent(folder)
        folders.append(folder)
    return folders


def is_below(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


class PathSet:
    """Files and the folders that hold them, to be looked up whole or by how they end."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = frozenset(files)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    @cached_property
    def folders(self) -> frozenset[str]:
        found: set[str] = set()
        for folder in {parent(file) for file in self.files}:
            found.update(upwards(folder))
        return frozenset(found)

    @cached_property
    def names_in(self) -> dict[str, list[str]]:
        """For each folder, the names in it. Those of folders end in a slash."""
        names: dict[str, list[str]] = {}
        for file in self.files:
            names.setdefault(parent(file), []).append(name_of(file))
        for folder in self.folders - {""}:
            names.setdefault(parent(folder), []).append(f"{name_of(folder)}/")
        return names

    def ending_in(self, ending: str) -> list[str]:
        """Return the files and folders whose last names are those of `ending`, in order."""
        namesakes = self._by_name.get(name_of(ending), [])
        return sorted(path for path in namesakes if path == ending or path.endswith(f"/{ending}"))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.files | self.folders:
            by_name.setdefault(name_of(path), []).append(path)
        return by_name
