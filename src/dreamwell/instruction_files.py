"""Which files the agents load as instructions, and what those files import.

The hook shares this module, so it keeps to the standard library and compiles no pattern until it is used.
Paths are absolute unless a function says otherwise.
"""
# ruff: noqa: PTH111, PTH113, PTH118, PTH119, PTH120, PTH123

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dreamwell.markdown import front_matter_length, mask, unfenced_lines

_CLAUDE_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CODEX_NAMES = ("AGENTS.override.md", "AGENTS.md")
_OTHER_NAMES = ("GEMINI.md", ".cursorrules", ".github/copilot-instructions.md")
_RULES = {".claude/rules": (".md",), ".cursor/rules": (".mdc", ".md"), ".github/instructions": (".md",)}
_ON_DEMAND: dict[str, tuple[str, ...]] = {
    ".claude/skills": ("/SKILL.md",),
    ".agents/skills": ("/SKILL.md",),
    ".codex/skills": ("/SKILL.md",),
    ".cursor/skills": ("/SKILL.md",),
    ".github/skills": ("/SKILL.md",),
    ".claude/commands": (".md",),
    ".claude/agents": (".md",),
    ".claude/agent-memory": (".md",),
    ".cursor/commands": (".md",),
    ".github/prompts": (".prompt.md",),
}
"""Folders, and how the paths of the files that count in them end."""
_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".txt")
_NOT_OUR_OWN = frozenset(["node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"])
"""Folders whose instruction files speak of other projects."""
_HOPS = 4
_MAX_BYTES = 200_000


class Instructions(NamedTuple):
    files: list[str]
    """Each once, by its real path."""
    skipped: list[tuple[str, str]]
    """What was not read or not followed, and why."""


def claude_folder() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def codex_folder() -> str:
    return os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex")


def is_on_demand(path: str) -> bool:
    """Whether a file is a skill, a command or a subagent's, which is only loaded when it is called for."""
    return _lies_in(path.replace("\\", "/"), _ON_DEMAND)


def of_repository(top: str, listed: Iterable[str] = (), directories: Iterable[str] = ()) -> Instructions:
    """Return the instruction files inside a repository, with what they import from inside it.

    They are looked for at the top, on the way down to `directories`, and among the `listed` files, which
    are given from the top. A listing leaves out what git ignores, so the folders are looked into as well.
    """
    top = os.path.realpath(top)
    fallbacks = _codex_fallbacks()
    folders = [top]
    for directory in directories:
        folders += _way_down(top, os.path.realpath(directory))
    names = (*_CLAUDE_NAMES, *_CODEX_NAMES, *_OTHER_NAMES, *fallbacks)
    endings = tuple(f"/{name}" for name in names)
    kinds = _RULES | _ON_DEMAND
    nested = []
    for path in sorted(path for path in listed if path.endswith((*_PROSE, *endings))):
        if not _NOT_OUR_OWN.isdisjoint(path.split("/")):
            continue
        if _lies_in(path, kinds):
            nested.append(os.path.join(top, path))
        elif ending := max((end for end in endings if path.endswith(end)), key=len, default=""):
            folders.append(os.path.normpath(os.path.join(top, path.removesuffix(ending))))
    files = []
    for folder in dict.fromkeys(folders):
        own = _existing(folder, (*_CLAUDE_NAMES, *_CODEX_NAMES, *_OTHER_NAMES))
        files += [*own, *_codex_file(folder, fallbacks), *_in_folders(folder, kinds)]
    return with_imports([*files, *nested], inside=top)


def of_user(top: str) -> Instructions:
    """Return the files outside a repository that are loaded in it: the user's own, and its parents'.

    The skill that Dreamwell installs is left out.
    """
    claude, codex = claude_folder(), codex_folder()
    files = _existing(claude, ["CLAUDE.md"]) + _codex_file(codex, ())
    files += _existing(os.path.expanduser("~/.gemini"), ["GEMINI.md"])
    files += _in_folders(claude, {"rules": (".md",)})
    for folder in _way_down("", os.path.realpath(top))[:-1]:
        files += _existing(folder, _CLAUDE_NAMES)
    files += _in_folders(claude, {"skills": ("/SKILL.md",), "commands": (".md",)})
    for folder in (codex, os.path.expanduser("~/.agents")):
        files += _in_folders(folder, {"skills": ("/SKILL.md",)})
    own_skills = [os.path.join(folder, "skills", "dream", "SKILL.md") for folder in (claude, codex)]
    return with_imports(file for file in files if file not in own_skills)


def loaded_by_claude(top: str, directory: str) -> list[str]:
    """Return the files that Claude Code has loaded when a session starts in `directory`."""
    claude, top = claude_folder(), os.path.realpath(top)
    users = _existing(claude, ["CLAUDE.md"])
    rules = _in_folders(claude, {"rules": (".md",)})
    files = []
    way = _way_down("", os.path.realpath(directory))
    for folder in way:
        files += [file for file in _existing(folder, _CLAUDE_NAMES) if file not in users]
        rules += _in_folders(folder, {".claude/rules": (".md",)})
    if not files:
        for folder in _way_down(top, way[-1]):
            files += _existing(folder, ["AGENTS.md"])
    files += [file for file in rules if not _is_for_some_paths(file)]
    # What a project imports from outside itself is only loaded if the user has agreed, which is not known.
    own = with_imports([file for file in files if _is_inside(file, top)], inside=top)
    others = with_imports([*users, *(file for file in files if not _is_inside(file, top))])
    return list(dict.fromkeys(others.files + own.files))


def loaded_by_codex(top: str, directory: str) -> tuple[list[str], list[str]]:
    """Return the user's file and the project's files that Codex has loaded when it starts in `directory`."""
    fallbacks = _codex_fallbacks()
    files = []
    for folder in _way_down(os.path.realpath(top), os.path.realpath(directory)):
        files += _codex_file(folder, fallbacks)
    return _codex_file(codex_folder(), ()), files


def imports_in(line: str) -> Iterator[tuple[int, str]]:
    """Yield the column and the path of each `@path` in a line of prose, outside its code spans."""
    if "@" not in line:
        return
    for found in re.finditer(r"(?<!\S)@((?:\\ |[\w./~+-])++)", mask(line)):
        if path := found[1].rstrip("."):
            yield found.start(1), path


def with_imports(files: Iterable[str], inside: str = "") -> Instructions:
    """Return the files and the prose that they import, up to four hops away. None lies outside `inside`."""
    found = Instructions([], [])
    # Each file comes with those that led to it. The list grows as it is read, so the shortest way is first.
    waiting: list[tuple[str, tuple[str, ...]]] = [(file, ()) for file in dict.fromkeys(files)]
    imported_by: dict[str, list[str]] = {}
    for written, importers in waiting:
        file = os.path.realpath(written)
        if inside and not _is_inside(file, inside):
            what = f"its import of {written}" if importers else "it is a link that"
            found.skipped.append((importers[-1] if importers else written, f"{what} leaves the repository"))
        elif not os.path.isfile(file):
            continue
        elif file in imported_by:
            if importers and _leads_to(imported_by, file, importers[-1]):
                found.skipped.append((importers[-1], f"its import of {os.path.basename(file)} makes a loop"))
        elif len(importers) > _HOPS:
            found.skipped.append((file, f"it is more than {_HOPS} imports away, so no agent loads it"))
        elif file != os.path.normpath(written) and inside and not _may_be_instructions(file):
            found.skipped.append((written, "it is a link to a file that is not prose"))
        else:
            found.files.append(file)
            imports = _imports_of(file)
            imported_by[file] = [os.path.realpath(path) for path in imports]
            waiting += [(path, (*importers, file)) for path in imports]
    return found


def read_instructions(file: str, size: int = _MAX_BYTES) -> str:
    """Return the start of a file in UTF-8, which is how the agents read it, or "" if it cannot be read."""
    # Opening a named pipe would wait for ever.
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as stream:
            return stream.read(size).decode(errors="replace").removeprefix("\ufeff")
    except OSError:
        return ""


def _may_be_instructions(file: str) -> bool:
    return file.endswith((*_PROSE, "rules"))


def _leads_to(imported_by: dict[str, list[str]], start: str, goal: str) -> bool:
    reached = [start]
    for file in reached:
        reached += [path for path in imported_by.get(file, []) if path not in reached]
    return goal in reached


def _imports_of(file: str) -> list[str]:
    text = read_instructions(file)
    if "@" not in text:
        return []
    paths = []
    for line in unfenced_lines(re.sub(r"(?ms)^[ \t]*+<!--.*?(?:-->|\Z)", "", text)):
        for _, written in imports_in(line):
            if written.endswith(_PROSE):
                path = os.path.expanduser(written.replace("\\ ", " "))
                paths.append(os.path.normpath(os.path.join(os.path.dirname(file), path)))
    return list(dict.fromkeys(paths))


def _is_for_some_paths(file: str) -> bool:
    """Whether a rule is only loaded once the agent works on certain files."""
    lines = read_instructions(file).split("\n")
    return any(line.startswith("paths:") for line in lines[: front_matter_length(lines)])


def _codex_file(folder: str, fallbacks: Iterable[str]) -> list[str]:
    """Return the one file that Codex takes from a folder, if there is one."""
    files = _existing(folder, (*_CODEX_NAMES, *fallbacks))
    return [file for file in files if read_instructions(file, 4096).strip()][:1]


def _codex_fallbacks() -> list[str]:
    """Return the other names under which the user has told Codex to look for instructions."""
    key = "project_doc_fallback_filenames"
    text = read_instructions(os.path.join(codex_folder(), "config.toml"))
    if key not in text:
        return []
    import tomllib

    try:
        names = tomllib.loads(text).get(key)
    except ValueError:
        return []
    return [name for name in names if name and isinstance(name, str)] if isinstance(names, list) else []


def _existing(folder: str, names: Iterable[str]) -> list[str]:
    paths = [os.path.normpath(os.path.join(folder, name)) for name in names]
    return [path for path in paths if os.path.isfile(path)]


def _in_folders(top: str, kinds: dict[str, tuple[str, ...]]) -> list[str]:
    """Return the files below each of these folders whose paths end as it says. Hidden ones are left out."""
    files = []
    for name, endings in kinds.items():
        start = os.path.normpath(os.path.join(top, name))
        for folder, folders, names in os.walk(start, followlinks=True):
            # Skills are often links to folders. Deeper links are not followed: they could form a circle.
            is_too_deep = folder != start and os.path.islink(folder)  # noqa: PTH114
            kept = [child for child in folders if not child.startswith(".") and child != "node_modules"]
            folders[:] = [] if is_too_deep else sorted(kept)
            files += [os.path.join(folder, file) for file in sorted(names) if f"/{file}".endswith(endings)]
    return files


def _lies_in(path: str, kinds: dict[str, tuple[str, ...]]) -> bool:
    return any(f"/{folder}/" in f"/{path}" and path.endswith(endings) for folder, endings in kinds.items())


def _is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def _way_down(top: str, directory: str) -> list[str]:
    """Return the folders from `top`, or from the file system's root, down to a directory inside it."""
    if top and not _is_inside(directory, top):
        return [top]
    way = [directory]
    while way[-1] != top and os.path.dirname(way[-1]) != way[-1]:
        way.append(os.path.dirname(way[-1]))
    return way[::-1]
