"""Where a step ran, and paths as every checkout of the project knows them."""

import posixpath
import re
from dataclasses import replace

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.record import Trace
from dreamwell.sessions.shell import Step

PROJECT = "<project>"
"""Stands for the project's root in a command."""

_MOVES = ("cd", "pushd", "Set-Location")
_DRIVE = re.compile(r"^([A-Za-z]):(?=/|$)")
_HOME = re.compile(r"(?:/[a-z])?/(?:Users|home)/[^/]+|/root\b")


def root_of(trace: Trace) -> str:
    """Return the folder in which the session began, or "" if the transcript does not say."""
    for attempt in trace.attempts:
        if attempt.call.directory:
            return attempt.call.directory.rstrip("/\\")
    return ""


def is_move(step: Step) -> bool:
    return step.words[0] in _MOVES


def folder_after(step: Step, folder: str, root: str) -> str:
    """Return the shell's folder once this step has run in `folder`."""
    if not is_move(step):
        return folder
    target = step.words[-1] if len(step.words) > 1 else "~"
    if "--show-toplevel" in target:
        return normal(root)
    if home := _HOME.match(normal(root)):
        target = re.sub(r"^(?:~|\$HOME)(?=/|$)", lambda _: home[0], target)
    return normal(posixpath.join(folder, normal(target)))


def folder_of(step: Step, attempt: Attempt, root: str) -> str:
    """Return the folder in which one step of a call ran."""
    folder = normal(attempt.call.directory)
    for earlier in attempt.steps:
        if earlier is step:
            break
        folder = folder_after(earlier, folder, root)
    return folder


def normal(path: str) -> str:
    """Return one spelling for a folder. Windows has three: `D:\\x`, `D:/x` and `/d/x`."""
    path = _DRIVE.sub(lambda drive: "/" + drive[1].lower(), path.replace("\\", "/"))
    return posixpath.normpath(path)


def path_from(base: str, folder: str) -> str | None:
    """Return the path from `base` down to `folder`: "." if they are one, None if it lies elsewhere."""
    base = normal(base)
    if re.search(r"[$~]|(?:^|/)-$", folder.removeprefix(base)):
        return None  # Only the shell knew where that was.
    if folder == base:
        return "."
    if base == ".":
        return None if folder.startswith(("/", "..")) else folder
    return folder.removeprefix(base + "/") if folder.startswith(base + "/") else None


def split_at_root(text: str, root: str) -> list[str]:
    """Return the parts of a text around each mention of the project's root."""
    if normal(root).count("/") < 2:
        return [text]  # A root such as /app is a container's, and the same for everybody.
    spellings = dict.fromkeys((root, root.replace("\\", "/"), normal(root)))
    any_spelling = "|".join(map(re.escape, spellings))
    return re.split(rf"(?<![\w.-])(?:{any_spelling})(?![\w-]|\.\w)", text)


def portable(text: str, root: str) -> str:
    """Return the text with `PROJECT` in place of this machine's path to the project."""
    return PROJECT.join(split_at_root(text, root))


def portable_step(step: Step, root: str) -> Step:
    return replace(
        step,
        words=tuple(portable(word, root) for word in step.words),
        raw=tuple(portable(word, root) for word in step.raw),
        env=tuple(portable(word, root) for word in step.env),
        text=portable(step.text, root),
    )
