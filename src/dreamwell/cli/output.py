"""Writing to a terminal. Users' text goes through `plain`, and is never read as markup."""

import io
import json
import os
import re
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

from dreamwell.progress import Progress

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 0.5
_LOG_SECONDS = 5
_IS_WINDOWS = sys.platform == "win32"


def prepare_streams() -> None:
    """Make printing safe for any text.

    On Windows a pipe gets UTF-8, which agents expect, since a code page has no room for most languages.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if _has_unknown_reader(stream) else None, errors="replace")


def _has_unknown_reader(stream: TextIO) -> bool:
    """Whether this is a pipe or a file on Windows, and the user has not said which encoding is wanted."""
    is_chosen = os.environ.get("PYTHONIOENCODING") or os.environ.get("PYTHONUTF8") == "1"
    return _IS_WINDOWS and not is_chosen and not stream.isatty()


def plain(text: str) -> str:
    """Without anything that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.secho(plain(text), err=err, color=None if _wants_colour() else False, **style)


def print_json(value: object) -> None:
    """On one line, and in ASCII where the stream could not carry the text or its reader might misread it."""
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    text = json.dumps(value, ensure_ascii=not is_utf8 or _has_unknown_reader(sys.stdout), default=str)
    click.echo(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def near(path: str | Path) -> str:
    """A path as short as it can be written from here."""
    path = Path(path)
    for base, prefix in ((Path.cwd(), Path()), (Path.home(), Path("~"))):
        if path.is_absolute() and path.is_relative_to(base):
            return str(prefix / path.relative_to(base))
    return str(path)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _wants_colour() -> bool:
    return not os.environ.get("NO_COLOR")


@contextmanager
def progress() -> Iterator[Progress]:
    """On standard error, once work has proved long: one line that is redrawn, or a log now and then."""
    live = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_SECONDS if live else _LOG_SECONDS)
    width = 0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal due, width
        if time.monotonic() < due and not (live and width and done in (0, total)):
            return
        due = time.monotonic() + (0.1 if live else _LOG_SECONDS)
        filled = 20 * done // total if total else 0
        line = plain(
            f"{stage} {'#' * filled}{'.' * (20 - filled)} {done:,}/{total:,}"
            if total
            else f"{stage} {done or '...'}"
        )
        click.echo(f"\r{line:<{width}}" if live else line, nl=not live, err=True)
        width = len(line)

    try:
        yield report
    finally:
        if live and width:
            click.echo(f"\r{'':<{width}}\r", nl=False, err=True)


def moment(seconds: float | None) -> str:
    """In local time."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)) if seconds else ""


def shell_path(path: Path) -> str:
    """Write a path for a shell: shortened if it needs no quotes, inside which `~` is not expanded."""
    short = near(path)
    rest = short.removeprefix("~")
    if shlex.quote(rest) == rest:
        return short
    return shlex.quote(str(path))
