"""Finding a project's transcripts, memory folder and instruction files on this machine."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.project import Project, identify, worktrees
from dreamwell.sessions.files import TranscriptFile

_INSTRUCTIONS = (
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
)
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
    looked_in: tuple[Path, ...]


def discover(project: Project, earlier_roots: Iterable[str] = ()) -> Found:
    """Find what ran in the project's worktrees and subfolders, or where it was before it was renamed.

    A path may have held another repository before; `sessions.ownership` tells their transcripts apart.
    """
    checkouts = [*worktrees(project), *earlier_roots]

    @cache
    def belongs(directory: str, remote: str) -> bool:
        if not directory:
            return False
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
    transcripts += [file for file in _other_transcripts() if belongs(*place_of(file))]
    for checkout in checkouts:
        for folder in _gemini_folders(checkout):
            transcripts += _list(folder, (".json", ".jsonl"))
    return Found(
        transcripts=tuple(dict.fromkeys(transcripts)),
        memory=memory_folder(project),
        instruction_files=_instruction_files(Path(project.checkout or project.root)),
        looked_in=(_claude() / "projects", *_other_folders(), Path.home() / ".gemini" / "tmp"),
    )


def _instruction_files(top: Path) -> tuple[Path, ...]:
    files = [top / name for name in _INSTRUCTIONS]
    files += sorted(top.glob(".claude/rules/**/*.md"))
    return tuple(dict.fromkeys(file.resolve() for file in files if file.is_file()))


def is_same_project(one: Project, other: Project) -> bool:
    return not set(one.keys).isdisjoint(other.keys)


def discover_projects() -> list[Project]:
    """Return every project that an agent on this machine has a transcript of, by name."""
    # Slugs are lossy, so one folder can hold the sessions of two projects.
    places: list[tuple[str, str]] = []
    for folder in _list(_claude() / "projects"):
        places += map(place_of, _list(folder, ".jsonl"))
    places += map(place_of, _other_transcripts())
    found = [identify(*place) for place in dict.fromkeys(places) if place[0]]
    projects: list[Project] = []
    seen: set[str] = set()
    for project in sorted(found, key=lambda project: (not Path(project.root).is_dir(), len(project.root))):
        if seen.isdisjoint(project.keys):
            projects.append(identify(project.root) if Path(project.root).is_dir() else project)
        seen.update(project.keys)
    return sorted(projects)


def _claude() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def _other_folders() -> tuple[Path, ...]:
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return codex / "sessions", codex / "archived_sessions", Path.home() / ".pi" / "agent" / "sessions"


def _other_transcripts() -> Iterator[Path]:
    for root in _other_folders():
        for folder, _, names in sorted(os.walk(root)):
            for name in sorted(names):
                if name.endswith((".jsonl", ".jsonl.zst", ".jsonl.gz")):
                    yield Path(folder, name)


def _gemini_folders(checkout: str) -> Iterator[Path]:
    import hashlib

    root = Path.home() / ".gemini" / "tmp"
    yield root / hashlib.sha256(os.fsencode(checkout)).hexdigest() / "chats"
    for marker in root.glob("*/.project_root"):
        with suppress(OSError):
            if marker.read_bytes().strip() == os.fsencode(checkout):
                yield marker.parent / "chats"


def _list(folder: Path, endings: str | tuple[str, ...] = "") -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.endswith(endings)]  # noqa: PTH208
    except OSError:
        return []


def place_of(file: Path) -> tuple[str, str]:
    """Return the directory that a transcript began in, and its repository's address if it gives one."""
    with suppress(BadInput, ValueError):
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
    return os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or _slug(project.root)


def memory_folder(project: Project) -> Path:
    """Return the project's memory folder, as Claude Code's settings name it or else by default."""
    own = Path(project.checkout or project.root) / ".claude"
    for settings in (own / "settings.local.json", own / "settings.json", _claude() / "settings.json"):
        # Claude Code passes over settings that it cannot read, too.
        with suppress(OSError, BadInput, ValueError, AttributeError):
            chosen = msgspec.json.decode(decode(settings.read_bytes()).text).get("autoMemoryDirectory")
            if isinstance(chosen, str) and (chosen.startswith(("~/", "~\\")) or Path(chosen).is_absolute()):
                return Path(chosen).expanduser()
    return _claude() / "projects" / _folder_name(project) / "memory"
