"""Where the agents other than Claude Code keep their sessions on this machine."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from dreamwell.errors import BadInput
from dreamwell.instruction_files import codex_folder
from dreamwell.progress import Skipped
from dreamwell.sessions.readers import cline, cline_cli
from dreamwell.sessions.storage.opening import sessions_in

_LINES = ("**/*.jsonl", "**/*.jsonl.zst", "**/*.jsonl.gz")
_DATABASES = (".db", ".sqlite", ".vscdb")
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


def _folder(variable: str, default: Path) -> Path:
    chosen = os.environ.get(variable, "").strip()
    return Path(os.path.expanduser(chosen)).absolute() if chosen else default  # noqa: PTH111


def _editor_storage(editor: str) -> Path:
    home = Path.home()
    settings = {
        "darwin": home / "Library" / "Application Support",
        "win32": _folder("APPDATA", home / "AppData" / "Roaming"),
    }.get(sys.platform, _folder("XDG_CONFIG_HOME", home / ".config"))
    return settings / editor / "User" / "globalStorage"


def _places() -> dict[Path, tuple[str, ...]]:
    """Return the folders whose sessions name their own directories, each with the patterns of its files."""
    home, codex = Path.home(), Path(codex_folder())
    pi = _folder("PI_CODING_AGENT_DIR", home / ".pi" / "agent")
    qwen = _folder("QWEN_RUNTIME_DIR", _folder("QWEN_HOME", home / ".qwen"))
    opencode = _folder("XDG_DATA_HOME", home / ".local" / "share") / "opencode"
    openclaw = _folder("OPENCLAW_STATE_DIR", _folder("OPENCLAW_HOME", home) / ".openclaw")
    openhands = _folder("OPENHANDS_PERSISTENCE_DIR", home / ".openhands")
    clines = _folder("CLINE_DATA_DIR", _folder("CLINE_DIR", home / ".cline") / "data")
    tasks = f"tasks/*/{cline.FILE_NAME}"
    return {
        codex / "sessions": _LINES,
        codex / "archived_sessions": _LINES,
        pi / "sessions": _LINES,
        _folder("PI_CODING_AGENT_SESSION_DIR", pi / "sessions"): _LINES,
        qwen / "projects": ("*/chats/*.jsonl", "*/subagents/*/*.jsonl"),
        _folder("COPILOT_HOME", home / ".copilot") / "session-state": ("*/events.jsonl", "*.jsonl"),
        opencode: ("opencode*.db", "storage/session/*/*.json"),
        openclaw / "agents": ("*/agent/openclaw-agent.sqlite", "*/sessions/*.jsonl"),
        openhands / "conversations": ("*/events",),
        clines: (f"sessions/*/*{cline_cli.ENDING}", tasks),
        **{_editor_storage(editor) / "saoudrizwan.claude-dev": (tasks,) for editor in _EDITORS},
        _editor_storage("Cursor"): ("state.vscdb",),
    }


def _gemini() -> Path:
    return _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini" / "tmp"


def _cursor() -> Path:
    return Path.home() / ".cursor" / "projects"


def folders() -> list[Path]:
    """Return the folders to name when nothing was found: Codex's, and those of the others that are there."""
    known = [*_places(), _gemini(), _cursor()]
    return [known[0], *filter(os.path.isdir, known[1:])]


def transcripts(skipped: list[Skipped]) -> Iterator[Path]:
    """Yield every session that names its own directory, and add unreadable databases to `skipped`."""
    for folder, patterns in _places().items():
        for path in _matches(folder, *patterns):
            if path.suffix in _DATABASES:
                try:
                    yield from sessions_in(path.resolve())
                except BadInput as error:
                    skipped.append(Skipped(str(path), str(error)))
            elif not path.name.endswith(".trajectory.jsonl"):
                yield path


def gemini_transcripts(checkouts: list[str], belongs: Callable[[str], bool]) -> Iterator[Path]:
    """Yield Gemini CLI's chats, whose folder is named by the hash of their directory or has a marker."""
    projects = [_gemini() / hashlib.sha256(os.fsencode(checkout)).hexdigest() for checkout in checkouts]
    # On Windows the marker is in lower case.
    roots = {os.path.normcase(checkout) for checkout in checkouts}
    for marker in _matches(_gemini(), "*/.project_root"):
        with suppress(OSError, ValueError):
            root = os.fsdecode(marker.read_bytes().strip())
            if os.path.normcase(root) in roots or belongs(root):
                projects.append(marker.parent)
    for project in projects:
        yield from _matches(project / "chats", "**/*.json", "**/*.jsonl")


def cursor_transcripts(checkouts: list[str], known: set[str]) -> Iterator[Path]:
    """Yield the transcripts of Cursor's agent, but for the `known` ids, which its database has in full."""
    # The folder's name drops all other letters, so that it could be any neighbour's.
    for checkout in filter(str.isascii, checkouts):
        name = re.sub("[^a-zA-Z0-9]+", "-", checkout).strip("-")
        for file in _matches(_cursor() / name / "agent-transcripts", "**/*.jsonl"):
            if file.stem not in known:
                yield file


def _matches(folder: Path, *patterns: str) -> list[Path]:
    found: list[Path] = []
    for pattern in patterns:
        with suppress(OSError):
            found += folder.glob(pattern)
    return sorted(found)
