"""Asking git to read a repository that may be a stranger's, whose settings must not start a program."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dreamwell.errors import DreamwellError

SAFE_LOG = ("log", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "--no-notes")
"""`git log` without the helpers that settings can name."""

_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.untrackedCache=false",
    "log.follow=false",
    "diff.relative=false",
)
_INHERITED = ("GIT_CONFIG", "GIT_EXEC_PATH")
"""The user's own settings. Git sets other variables for its hooks, which may name another repository."""
_SECONDS = 300


class GitFailed(DreamwellError):
    """Git is not installed, or could not read what it was asked for."""


def ask_git(root: Path, *arguments: str, feed: str = "", as_plain_folder: bool = False) -> str:
    """Return what a reading command prints. With `as_plain_folder`, any repository there is disregarded."""
    program = shutil.which("git")
    if program is None or not Path(program).is_absolute():
        raise GitFailed("git is not installed")
    command = [program, "--no-pager", "--no-optional-locks", f"--work-tree={root}"]
    for setting in _SETTINGS:
        command += ["-c", setting]
    if not as_plain_folder:
        return _run([*command, *arguments], root, feed)
    with _empty_repository() as folder:
        return _run([*command, f"--git-dir={folder}", *arguments], root, feed)


def _run(command: list[str], root: Path, feed: str) -> str:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    # A partial clone would fetch what it lacks, through a program that its settings name.
    environment.update(GIT_NO_LAZY_FETCH="1", GIT_ALLOW_PROTOCOL="none", GIT_FLUSH="0")
    environment["GIT_CEILING_DIRECTORIES"] = str(root.parent)
    try:
        done = subprocess.run(
            command,
            cwd=root,
            env=environment,
            input=feed.encode(errors="replace"),
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"git gave no answer: {type(error).__name__}") from error
    # 1 is how git says that nothing matched.
    if done.returncode not in (0, 1):
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitFailed(said.removeprefix("fatal: ") or f"git ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")


@contextmanager
def _empty_repository() -> Iterator[str]:
    """Yield a scratch git folder, with which git applies the `.gitignore` files of any folder."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "objects").mkdir()
        Path(folder, "refs").mkdir()
        Path(folder, "HEAD").write_bytes(b"ref: refs/heads/main\n")
        yield folder
