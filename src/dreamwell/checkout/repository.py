"""One working tree, read without running or changing anything in it."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from dreamwell.checkout.git import GitFailed, ask_git
from dreamwell.checkout.history import Departure, History, Hunk, read_changes, read_hunks
from dreamwell.checkout.paths import PathSet, joined, parent, upwards
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, NotFound

_MAX_BYTES = 8 * 1024 * 1024
_LISTING = ("ls-files", "-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard")


class Checkout:
    """The files below `root` as they were at first sight. Paths are from the root, with slashes.

    It shows nothing that lies outside the root, or that git ignores.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.remarks: list[str] = []
        """What could not be read, for a report."""
        self.is_repository = (self.root / ".git").exists()
        self._has_git = True
        self._ignored: dict[str, bool] = {}
        self._hunks: dict[str, list[Hunk]] = {}
        by_tag: dict[str, set[str]] = {"?": set(), "R": set()}
        for entry in self._list():
            by_tag.setdefault(entry[0], set()).add(entry[2:].rstrip("/"))
        untracked, self._deleted = by_tag.pop("?"), by_tag.pop("R")
        self.tracked = frozenset(set().union(*by_tag.values()) - self._deleted)
        self.paths = PathSet(self.tracked | untracked)
        """What is present and not ignored, tracked or not."""

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)

    def exists(self, path: str) -> bool:
        """Whether there is such a file or folder. What is ignored or outside does not exist."""
        inside = joined("", path)
        return inside is not None and (not inside or inside in self.paths)

    def is_opaque(self, path: str) -> bool:
        """Whether a path lies in a submodule or behind a symbolic link, where nothing can be told."""
        return any(folder in self.paths.files for folder in upwards(parent(path)))

    def is_empty_folder(self, path: str) -> bool:
        """Whether it is a folder in which git sees nothing, and which is therefore in no listing."""
        is_unlisted = joined("", path) == path and not self.exists(path) and not self.ignored([path])
        return is_unlisted and not self._leads_through_link(path) and os.path.isdir(self.root / path)  # noqa: PTH112

    def listing(self, folder: str = "") -> list[str]:
        """Return the names in a folder, those of folders with a slash. Raises `NotFound`."""
        inside = joined("", folder)
        if inside is None or (inside and inside not in self.paths.folders):
            raise NotFound(f"the checkout has no folder {folder}")
        return sorted(self.paths.names_in.get(inside, []))

    def lines(self, path: str, first: int = 1, last: int | None = None) -> list[str]:
        """Return lines of a tracked file, from 1 and not redacted. Raises `NotFound` or `BadInput`."""
        inside = joined("", path)
        if inside is None or inside not in self.tracked:
            raise NotFound(f"git tracks no file {path}")
        if self.ignored([inside], even_if_tracked=True):
            raise NotFound(f"{path} is a file that git is told to ignore")
        lines = self._read(inside, self.tracked).removesuffix("\n").split("\n")
        return [line.removesuffix("\r") for line in lines[max(first, 1) - 1 : last]]

    def text(self, path: str) -> str:
        """Return a present file's text, tracked or not. Raises `NotFound` or `BadInput`."""
        return self._read(path, self.paths.files)

    def ignored(self, paths: Iterable[str], *, even_if_tracked: bool = False) -> set[str]:
        """Return those of the paths that git would ignore, as a file or as a folder. They need not exist."""
        asked = {path for path in paths if path and joined("", path) == path and not self.is_opaque(path)}
        if not even_if_tracked:
            asked = {path for path in asked if path not in self.paths}
        new = asked - self._ignored.keys()
        if new:
            matched = self._match_ignore_rules(new)
            self._ignored.update({path: path in matched for path in new})
        return {path for path in asked if self._ignored[path]}

    @cached_property
    def history(self) -> History:
        """The renames and removals. Git is asked when this is first needed."""
        changes = [(path, Departure("")) for path in sorted(self._deleted)]
        if self.is_repository:
            try:
                changes += read_changes(self.root)
                if ask_git(self.root, "rev-parse", "--is-shallow-repository").strip() == "true":
                    self.remark("This is a shallow clone, so older renames and removals are not known.")
            except GitFailed as error:
                self.remark(f"The history could not be read ({error}), so renames are not known.")
        return History(changes, self.paths)

    def edits(self, path: str) -> list[Hunk]:
        """Return the committed edits of a tracked file, the newest first, or none if they cannot be read."""
        if path not in self._hunks:
            try:
                self._hunks[path] = read_hunks(self.root, path) if path in self.tracked else []
            except GitFailed:
                self._hunks[path] = []
        return self._hunks[path]

    def _list(self) -> list[str]:
        """Return each file, after a letter that says what git knows of it and a space."""
        if self.is_repository:
            try:
                return ask_git(self.root, *_LISTING).split("\0")[:-1]
            except GitFailed as error:
                self.is_repository = False
                self.remark(f"Git cannot read this repository ({error}), so renames are not known.")
        else:
            self.remark("This folder is no git repository, so renames and removals are not known.")
        try:
            return ask_git(self.root, *_LISTING, as_plain_folder=True).split("\0")[:-1]
        except GitFailed:
            self._has_git = False
            return self._walk()

    def _walk(self) -> list[str]:
        entries = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".git", "node_modules", ".venv")]
            links = [name for name in folders if Path(folder, name).is_symlink()]
            for name in names + links:
                entries.append(f"? {Path(folder, name).relative_to(self.root).as_posix()}")
        return entries

    def _match_ignore_rules(self, paths: set[str]) -> set[str]:
        if not self._has_git:
            return paths if ".gitignore" in self.paths else set()
        # Git refuses the whole question if one path in it leads through a link.
        linked = {path for path in paths if self._leads_through_link(parent(path))}
        # A leading `./` keeps a colon from being read as an option of the path.
        feed = "".join(f"./{path}\0" for path in paths - linked)
        feed += "".join(f"./{path}/\0" for path in paths if self._may_be_folder(path))
        question = ("check-ignore", "--no-index", "--stdin", "-z", "--verbose")
        try:
            answer = ask_git(self.root, *question, feed=feed, as_plain_folder=not self.is_repository)
        except GitFailed as error:
            self.remark(f"Git could not say what it ignores ({error}), so some paths were not checked.")
            return paths
        fields = answer.split("\0")
        matched = set(linked)
        for rule, path in zip(fields[2::4], fields[3::4], strict=False):
            # An empty line that ends in a carriage return is a rule that matches any path with a last slash.
            if rule.strip() and not rule.startswith("!"):
                matched.add(path.removeprefix("./").rstrip("/"))
        return matched

    def _may_be_folder(self, path: str) -> bool:
        return path not in self.paths.files and not self._leads_through_link(path)

    def _leads_through_link(self, path: str) -> bool:
        return any(os.path.islink(self.root / step) for step in upwards(path))  # noqa: PTH114

    def _read(self, path: str, allowed: frozenset[str]) -> str:
        if path not in allowed:
            raise NotFound(f"the checkout has no file {path}")
        file = Path(os.path.realpath(self.root / path))
        if not file.is_relative_to(self.root):
            raise BadInput(f"{path} is a link that leaves the repository")
        target = file.relative_to(self.root).as_posix()
        if target not in allowed or (target != path and self.ignored([target], even_if_tracked=True)):
            raise BadInput(f"{path} is a link to something that is no part of the checkout")
        return read_text(file)


def read_text(file: Path) -> str:
    """Return an ordinary file's text. Raises `BadInput` with the reason if it has none to give."""
    try:
        if not file.is_file():
            raise BadInput("not an ordinary file")
        if file.stat().st_size > _MAX_BYTES:
            raise BadInput(f"larger than {_MAX_BYTES >> 20} MB")
        return decode(file.read_bytes()).text
    except OSError as error:
        raise BadInput(error.strerror or str(error)) from error
