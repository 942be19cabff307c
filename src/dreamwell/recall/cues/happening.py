"""One thing that happens in a session, as the hook is told of it and as the archive has it."""

from typing import Literal, NamedTuple

_END_LENGTH = 12_000
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Happening(NamedTuple):
    kind: Literal["prompt", "call", "result"]
    text: str
    """The prompt, the shell line, or the arguments of another tool."""
    tool: str = ""
    """`triggers.SHELL`, or the tool's name."""
    paths: tuple[str, ...] = ()
    """The files that the call edits, from the project's root."""
    error: str = ""
    """A result's output, if it failed or may have."""
    failed: bool = False
    """The result is known to be a failure."""
    branch: str = ""


def may_hide_failure(command: str) -> bool:
    """Return whether a shell line can pass although a part of it failed, as a pipe or a list can."""
    return any(mark in command for mark in "|;\n")


def ends_of(text: str) -> str:
    """Return the part of a text that cues look at: all of a short one, and the two ends of a long one."""
    if len(text) <= 2 * _END_LENGTH:
        return text
    return f"{text[:_END_LENGTH]} {text[-_END_LENGTH:]}"


def patched_files(patch: str) -> list[str]:
    """Return the files that one of Codex's patches names."""
    return [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATCHED)]


def from_root(path: str, directory: str, roots: list[str]) -> str:
    """Return a file's path from the first of `roots` that holds it, or "" if none does.

    A relative path is taken from `directory`. A worktree inside the project counts as a root too.
    """
    import posixpath

    path = path.replace("\\", "/")
    if not (path.startswith("/") or path[1:2] == ":"):
        path = posixpath.join(directory.replace("\\", "/"), path)
    path = posixpath.normpath(path)
    if not directory and not posixpath.isabs(path):
        return path
    for root in roots:
        prefix = root.replace("\\", "/").rstrip("/") + "/"
        if root and path.startswith(prefix):
            inside = path.removeprefix(prefix)
            for nest in (".claude/worktrees/", ".worktrees/"):
                if inside.startswith(nest):
                    return inside.removeprefix(nest).partition("/")[2]
            return inside
    return ""
