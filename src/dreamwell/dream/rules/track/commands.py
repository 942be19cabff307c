"""A command that a note names, and whether a session's step is that command."""

import re
from itertools import takewhile

from dreamwell.sessions.shell import Step

Command = tuple[str, ...]
"""The program, then words that a step must have, in any order."""

_PLACEHOLDER = re.compile(r"<[^<>]{1,40}>|\{[\w -]{1,40}\}|\[[^\[\]]{1,40}\]|\.\.\.|…")
_PROGRAM = re.compile(r"[\w.][\w./-]*")


def command_of(text: str) -> Command:
    """Return the words of a command, without placeholders and redirections. Empty if it names no program."""
    first_of_pipe = text.partition(" | ")[0]
    words = [word.strip("'\"") for word in _PLACEHOLDER.sub(" ", first_of_pipe).split()]
    settings = list(takewhile(lambda word: "=" in word, words))
    rest = [word for word in words[len(settings) :] if word and ">" not in word]
    if not rest or not _PROGRAM.fullmatch(rest[0]):
        return ()
    return (*rest, *settings)


def runs(step: Step, command: Command) -> bool:
    """Return whether the step runs this program with all of these words."""
    return step.words[0] == command[0] and all(word in step.words or word in step.env for word in command[1:])
