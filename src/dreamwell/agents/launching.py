"""Writing a command so that an agent can start it on this system, and reading such a command back."""

import re
import shlex
import sys
from typing import Any

from dreamwell.recall.fitting import CLAUDE_CODE

IS_WINDOWS = sys.platform == "win32"

_NEEDS_NO_QUOTES = re.compile(r"[\w./:~-]+")
# PowerShell takes the typographic single quotes for plain ones.
_SINGLE_QUOTE = re.compile("['‘’‚‛]")
_CALLED_BY_POWERSHELL = re.compile(r"& '((?:[^']|'')*)'")


def hook_command(agent: str, words: list[str]) -> dict[str, Any]:
    """Return the fields of a hook that say what to run.

    On Windows, Claude Code has one of two shells, so it is told to use none. Codex has no such form, and
    uses PowerShell.
    """
    if not IS_WINDOWS:
        return {"command": shlex.join(words)}
    if agent == CLAUDE_CODE:
        return {"command": words[0], "args": words[1:]}
    return {"command": powershell_line(words)}


def hook_program(handler: dict[str, Any]) -> str:
    """Return the program that a hook starts, whichever form it has."""
    command: str = handler["command"]
    if "args" in handler:
        return command
    if called := _CALLED_BY_POWERSHELL.match(command):
        return re.sub(f"({_SINGLE_QUOTE.pattern})\\1", r"\1", called[1])
    return shlex.split(command)[0]


def fails_in_powershell(handler: dict[str, Any]) -> bool:
    """Whether this is Windows and the hook starts with a quoted path, which PowerShell takes for a string."""
    return IS_WINDOWS and handler["command"].startswith('"')


def shell_line(words: list[str]) -> str:
    """Return the command for a POSIX shell, or on Windows for cmd and Git Bash."""
    if not IS_WINDOWS:
        return shlex.join(words)
    return " ".join(word if _NEEDS_NO_QUOTES.fullmatch(word) else f'"{word}"' for word in _slashed(words))


def powershell_line(words: list[str]) -> str:
    """Return the command for PowerShell. If no word needs quotes, it suits every other shell too."""
    line = " ".join(map(_powershell_word, _slashed(words)))
    return f"& {line}" if line.startswith("'") else line


def _powershell_word(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"


def _slashed(words: list[str]) -> list[str]:
    """Return the words with forward slashes, which no shell takes for an escape."""
    return [word.replace("\\", "/") for word in words]
