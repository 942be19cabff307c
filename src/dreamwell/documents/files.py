"""Which files of a folder are its documents: not hidden, not ignored, and not reached by a link."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.progress import Skipped
from dreamwell.text import encodable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

LARGEST = 100_000_000

# A later file overrules an earlier one, and a deeper folder's files overrule those above.
_IGNORE_FILES = (".gitignore", ".ignore", ".dreamwellignore")

_Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]


def walk(folder: Path, home: Path, skipped: list[Skipped]) -> Iterator[tuple[str, int, int]]:
    """Yield each file's relative path, size and time of last change in nanoseconds. Adds to `skipped`."""
    own = str(home.resolve())
    pending: list[tuple[str, _Rules]] = [("", ())]
    while pending:
        prefix, rules = pending.pop()
        try:
            with os.scandir(folder / prefix) as listing:
                entries = {entry.name: entry for entry in listing}
            rules += tuple((prefix, _rules(entries[name])) for name in _IGNORE_FILES if name in entries)
        except (OSError, BadInput) as error:
            if not prefix:
                raise BadInput(f"cannot read the folder {folder}: {reason(error)}") from error
            skipped.append(Skipped(encodable(prefix), reason(error)))
            continue
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            path = f"{prefix}{name}/" if is_folder else prefix + name
            if name[0] == "." or (rules and _ignored(path, rules)):
                continue
            try:
                if not is_folder:
                    yield _file(path, entry)
                elif entry.path != own:
                    pending.append((path, rules))
            except (OSError, BadInput) as error:
                skipped.append(Skipped(encodable(path), reason(error)))


def reason(error: Exception) -> str:
    """Return what went wrong, without the number and the path that an `OSError` adds."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)


def _file(path: str, entry: os.DirEntry[str]) -> tuple[str, int, int]:
    if not entry.is_file(follow_symlinks=False):
        raise BadInput("a link, which is not followed" if entry.is_symlink() else "not a regular file")
    if not path.isascii() and encodable(path) != path:
        raise BadInput("its name is not valid Unicode")
    status = entry.stat()
    if status.st_size > LARGEST:
        raise BadInput(f"larger than {LARGEST // 1_000_000} MB")
    # Copying tools can set the first time back, but not the second.
    return path, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)


def _rules(entry: os.DirEntry[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(decode(Path(entry).read_bytes()).text.splitlines())
    except (OSError, BadInput, ValueError) as error:
        # Going on without it would index what the user meant to keep out.
        raise BadInput(f"{entry.name} cannot be used: {reason(error)}") from error


def _ignored(path: str, rules: _Rules) -> bool:
    for prefix, spec in reversed(rules):
        if (verdict := spec.check_file(path[len(prefix) :]).include) is not None:
            return verdict
    return False
