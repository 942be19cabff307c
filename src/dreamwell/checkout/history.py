"""What became of the paths that a repository once had."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dreamwell.checkout.git import SAFE_LOG, GitFailed, ask_git
from dreamwell.checkout.paths import PathSet, is_below, name_of, parent

_OFTEN = 3
_CHANGES = ("--raw", "--no-abbrev", "--diff-filter=DR", "-z")
_EMPTY_FILE = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
"""Git's names for no content, by SHA-1 and by SHA-256."""


@dataclass(frozen=True)
class Departure:
    """How a file, a folder or a script left."""

    commit: str
    """Empty if the change is not committed yet."""
    moved_to: str | None = None
    was_empty: bool = False
    """Git pairs any two empty files as a rename, so it cannot say where this one went."""
    is_split: bool = False
    """Whether it is a folder whose files went to several places."""


class History:
    """Every rename and removal that leads to the working tree."""

    def __init__(self, changes: list[tuple[str, Departure]], present: PathSet) -> None:
        """`changes` has the newest first."""
        self._present = present
        self._last: dict[str, Departure] = {}
        for path, departure in changes:
            self._last.setdefault(path, departure)
        self.paths = PathSet(self._last)
        """All that ever left. Some may have come back."""
        removals = Counter(path for path, departure in changes if not departure.moved_to)
        self.passing = PathSet(path for path, times in removals.items() if times >= _OFTEN)
        """What was removed again and again, and so comes and goes."""

    def fate(self, path: str) -> Departure | None:
        """Return the commit in which a path left, and where it is now after any number of renames."""
        first = self._step(path)
        step, seen = first, {path}
        while first and step and step.moved_to and step.moved_to not in seen:
            if step.moved_to in self._present:
                return Departure(first.commit, step.moved_to)
            seen.add(step.moved_to)
            step = self._step(step.moved_to)
        if first is None:
            return None
        return replace(step or first, moved_to=None)

    def _step(self, path: str) -> Departure | None:
        left = self._last.get(path)
        if left is None:
            return self._step_of_folder(path)
        if left.was_empty:
            folder = self._step_of_folder(parent(path))
            if folder and folder.moved_to and folder.commit == left.commit:
                return Departure(left.commit, f"{folder.moved_to}/{name_of(path)}")
        return left

    def _step_of_folder(self, path: str) -> Departure | None:
        """A folder has moved if most of what it last held went to one place, and nothing to another."""
        if not path or path not in self.paths.folders:
            return None
        inside = [(file, left) for file, left in self._last.items() if is_below(file, path)]
        commit = inside[0][1].commit
        last_to_leave = [
            (file, left) for file, left in inside if left.commit == commit and not left.was_empty
        ]
        places: Counter[str] = Counter()
        for file, left in last_to_leave:
            rest = file.removeprefix(path)
            if left.moved_to and left.moved_to.endswith(rest):
                places[left.moved_to.removesuffix(rest)] += 1
        if not places:
            return Departure(commit)
        place, files = places.most_common(1)[0]
        for _, left in inside:
            if left.moved_to and not (is_below(left.moved_to, place) or is_below(left.moved_to, path)):
                return Departure(commit, is_split=True)
        return Departure(commit, place if files * 2 > len(last_to_leave) else None)


def read_changes(root: Path) -> list[tuple[str, Departure]]:
    """Return the renames and removals, staged ones first and then by age. Raises `GitFailed`."""
    if not ask_git(root, "rev-parse", "--quiet", "--verify", "HEAD"):
        return []
    try:
        return _changes(root, "-M")
    except GitFailed:
        # A partial clone lacks the contents by which a file that was also edited is recognised.
        return _changes(root, "-M100%")


def _changes(root: Path, renames: str) -> list[tuple[str, Departure]]:
    staged = ask_git(root, "diff-index", "--cached", renames, *_CHANGES, "HEAD", "--")
    committed = ask_git(root, *SAFE_LOG, "--format=%H", renames, *_CHANGES, "HEAD", "--")
    return [*_parse(staged), *_parse(committed)]


def _parse(output: str) -> Iterator[tuple[str, Departure]]:
    commit = ""
    fields = iter(output.split("\0"))
    for field in fields:
        word = field.strip()
        if not word.startswith(":"):
            commit = word
            continue
        _, _, content, _, status = word.split()
        path = next(fields)
        moved_to = next(fields) if status.startswith("R") else None
        was_empty = content in _EMPTY_FILE
        yield path, Departure(commit, None if was_empty else moved_to, was_empty=was_empty)


@dataclass(frozen=True)
class Hunk:
    """Lines that one commit took out of a file, and those that it put in their place."""

    commit: str
    removed: list[str]
    added: list[str]


def read_hunks(root: Path, path: str) -> list[Hunk]:
    """Return the edits of one file, the newest first. Raises `GitFailed`."""
    output = ask_git(root, *SAFE_LOG, "--format=commit %H", "-p", "-U0", "HEAD", "--", f":(literal){path}")
    hunks: list[Hunk] = []
    commit, in_hunk = "", False
    for line in output.split("\n"):
        if line.startswith("commit "):
            commit, in_hunk = line.removeprefix("commit "), False
        elif line.startswith("@@"):
            hunks.append(Hunk(commit, removed=[], added=[]))
            in_hunk = True
        elif in_hunk and line.startswith("-"):
            hunks[-1].removed.append(line[1:])
        elif in_hunk and line.startswith("+"):
            hunks[-1].added.append(line[1:])
    return hunks
