"""Finding a project's transcripts, memory folder and instruction files on this machine."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from dreamwell.checkout.repository import Checkout
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.instruction_files import claude_folder, of_repository, of_user
from dreamwell.progress import Skipped
from dreamwell.project import Project, identify, worktrees
from dreamwell.sessions import places
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.readers import cline, cline_cli
from dreamwell.sessions.storage.opening import scattered

_MANAGED_SETTINGS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "win32": "C:/Program Files/ClaudeCode/managed-settings.json",
}.get(sys.platform, "/etc/claude-code/managed-settings.json")
_LONGEST_SLUG = 200
_STRING = rb'"%s" ?: ?("(?:[^"\\]++|\\.)*+")'
_CWD, _REMOTE = re.compile(_STRING % b"cwd"), re.compile(_STRING % b"repository_url")


@dataclass(frozen=True)
class Found:
    transcripts: tuple[Path, ...]
    """Claude Code's subagents are not listed: importing a session brings them."""
    memory: Path
    """Claude Code's memory folder for the project, which need not exist yet."""
    instruction_files: tuple[Path, ...]
    """The project's first, then those of its parent folders and the user's own."""
    looked_in: tuple[Path, ...]
    skipped: tuple[Skipped, ...] = ()
    """Databases that could not be read, and instruction files and imports that were not followed."""


def discover(project: Project, earlier_roots: Iterable[str] = ()) -> Found:
    """Find what ran in the project's worktrees and subfolders, or where it was before it was renamed.

    A path may have held another repository before; `sessions.ownership` tells their transcripts apart.
    """
    checkouts = [*worktrees(project), *earlier_roots]

    directories: set[str] = set()

    @cache
    def belongs(directory: str, remote: str) -> bool:
        if not directory:
            return False
        directories.add(directory)
        if not Path(directory).exists() and any(Path(directory).is_relative_to(top) for top in checkouts):
            return True
        return is_same_project(project, identify(directory, remote))

    slugs = tuple(_slug(checkout)[:_LONGEST_SLUG] for checkout in checkouts)
    transcripts: list[Path] = []
    for folder in _list(_claude() / "projects"):
        files = _list(folder, ".jsonl")
        # Slugs are lossy, so a likely folder's files are each asked. Of any other, one speaks for all.
        likely = folder.name.startswith(slugs) or folder.name == _folder_name(project)
        if likely or belongs(*_first_place(files)):
            transcripts += [file for file in files if belongs(*place_of(file))]
    unreadable: list[Skipped] = []
    transcripts += [file for file in places.transcripts(unreadable) if belongs(*place_of(file))]
    transcripts += places.gemini_transcripts(checkouts, lambda directory: belongs(directory, ""))
    transcripts += places.cursor_transcripts(checkouts, known={file.name for file in transcripts})
    instruction_files, skipped = _instruction_files(project, sorted(directories))
    return Found(
        transcripts=tuple(dict.fromkeys(transcripts)),
        memory=memory_folder(project),
        instruction_files=instruction_files,
        skipped=(*unreadable, *skipped),
        looked_in=(_claude() / "projects", *places.folders()),
    )


def _instruction_files(
    project: Project, directories: list[str]
) -> tuple[tuple[Path, ...], tuple[Skipped, ...]]:
    """Return all that agents load here, and what was passed over. Sessions began in `directories`."""
    top = Path(project.checkout or project.root)
    # A folder that is no repository may be a whole home, which is not searched.
    listed = Checkout(top).paths.files if (top / ".git").exists() else ()
    inside = [directory for directory in directories if Path(directory).is_relative_to(top)]
    own, users = of_repository(str(top), listed, inside), of_user(str(top))
    files = [*map(Path, own.files), *map(Path, users.files), *_second_memory(project)]
    skipped = [Skipped(path, reason) for path, reason in own.skipped + users.skipped]
    return tuple(dict.fromkeys(files)), tuple(skipped)


def _second_memory(project: Project) -> list[Path]:
    """Return the notes that Claude Code keeps in a subfolder, where it misses the project's settings."""
    folder = _memory_by_settings(project, Path(_MANAGED_SETTINGS), _claude() / "settings.json")
    if folder.resolve() == memory_folder(project).resolve():
        return []
    return [file.resolve() for file in _list(folder, ".md")]


def is_same_project(one: Project, other: Project) -> bool:
    return not set(one.keys).isdisjoint(other.keys)


def discover_projects() -> list[Project]:
    """Return every project that an agent on this machine has a transcript of, by name."""
    # Slugs are lossy, so one folder can hold the sessions of two projects.
    starts: list[tuple[str, str]] = []
    for folder in _list(_claude() / "projects"):
        starts += map(place_of, _list(folder, ".jsonl"))
    starts += map(place_of, places.transcripts([]))
    found = [identify(*place) for place in dict.fromkeys(starts) if place[0]]
    projects: list[Project] = []
    seen: set[str] = set()
    for project in sorted(found, key=lambda project: (not Path(project.root).is_dir(), len(project.root))):
        if seen.isdisjoint(project.keys):
            projects.append(identify(project.root) if Path(project.root).is_dir() else project)
        seen.update(project.keys)
    return sorted(projects)


def _claude() -> Path:
    return Path(claude_folder())


def _list(folder: Path, endings: str | tuple[str, ...] = "") -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.endswith(endings)]  # noqa: PTH208
    except OSError:
        return []


def place_of(file: Path) -> tuple[str, str]:
    """Return the directory that a transcript began in, and its repository's address if it gives one."""
    if file.name == cline.FILE_NAME:
        return cline.directory_of(file), ""
    if file.name.endswith(cline_cli.ENDING):
        return str(cline_cli.description_of(file).get("cwd") or ""), ""
    with suppress(BadInput, ValueError, OSError):
        if session := scattered(file):
            return session.directory, ""
        for line in islice(TranscriptFile(file.name, file).lines(), 200):
            if directory := _CWD.search(line):
                remote = _REMOTE.search(line) if b"session_meta" in line[:200] else None
                return msgspec.json.decode(directory[1]), msgspec.json.decode(remote[1]) if remote else ""
    return "", ""


def _first_place(files: Iterable[Path]) -> tuple[str, str]:
    return next((place for place in map(place_of, files) if place[0]), ("", ""))


def _slug(directory: str) -> str:
    """Return Claude Code's name for a directory's folder. Like JavaScript, it counts UTF-16 units."""
    units = memoryview(directory.encode("utf-16-le", "surrogatepass")).cast("H")
    slug = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(slug) <= _LONGEST_SLUG:
        return slug
    number = 0
    for unit in units:
        number = (number * 31 + unit + 2**31) % 2**32 - 2**31
    number, digits = abs(number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_LONGEST_SLUG]}-{digits or 0}"


def default_memory_folder(root: str) -> Path:
    """Return Claude Code's memory folder for a project at this path, if no setting names another."""
    return _claude() / "projects" / _slug(root) / "memory"


def _folder_name(project: Project) -> str:
    """Claude Code only takes a chosen name together with a chosen folder for its settings."""
    chosen = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    return chosen or _slug(project.root)


def memory_folder(project: Project) -> Path:
    """Return the project's memory folder, as Claude Code's settings name it or else by default."""
    own = Path(project.checkout or project.root) / ".claude"
    projects = (own / "settings.local.json", own / "settings.json")
    return _memory_by_settings(project, Path(_MANAGED_SETTINGS), *projects, _claude() / "settings.json")


def _memory_by_settings(project: Project, *files: Path) -> Path:
    """Return the memory folder that the first of these settings names, or else the default."""
    for settings in files:
        # Claude Code passes over settings that it cannot read, too.
        with suppress(OSError, BadInput, ValueError, AttributeError):
            chosen = msgspec.json.decode(decode(settings.read_bytes()).text).get("autoMemoryDirectory")
            if isinstance(chosen, str) and (chosen.startswith(("~/", "~\\")) or Path(chosen).is_absolute()):
                return Path(chosen).expanduser()
    return _claude() / "projects" / _folder_name(project) / "memory"
