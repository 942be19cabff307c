"""What a text names, and how a path is told from other words."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["path", "argument", "link", "import", "tree", "script", "make", "just"]
TASK_KINDS = ("script", "make", "just")

_PATH = re.compile(r"[\w.@+\[\]()-]++(?:/[\w.@+$\[\]()-]++)*+/?")
_POSITION = re.compile(r"(?<=\w)(?::\d++(?:[-:,]\d++){0,20}+|::?[A-Za-z_][\w:.()]{0,200}+|#[\w-]++)$")
_VARIABLE_PART = re.compile(r"[*?<{…]|\.\.\.")
_EXTENSION = re.compile(r"[^/]\.(?:[a-z][a-z0-9]{0,6}|[A-Z])$")


@dataclass(frozen=True)
class Reference:
    kind: Kind
    """An `argument` is a word of a command; a `script` is one of a `package.json`."""
    line: int
    column: int
    """Where `written` starts in its line, counted from 0."""
    written: str
    target: str
    """The path or the task's name. For an entry of a tree, the path from the tree's top."""
    command: str = ""
    """For a task, the words that run it."""
    folders: tuple[str, ...] = ()
    """Where the commands before it went with `cd`. For an entry of a tree, the name of the tree's top."""
    package: str = ""
    """For a script, the package of a workspace that the command selects."""
    block: int = 0
    """The first line of the code block or tree that holds it, or 0 in prose."""
    is_certain: bool = True
    """False if the words could as well mean something else, so that only history can show a fault."""


def path_in(word: str) -> tuple[str, bool]:
    """Return the relative path with which a word begins, or "", and whether that is all that it names.

    A line number or a symbol after the path is dropped. Of a pattern, the folders before it are kept.
    """
    word = _POSITION.sub("", word)
    variable = _VARIABLE_PART.search(word)
    if variable:
        word = word[: word.rfind("/", 0, variable.start()) + 1]
    is_path = _PATH.fullmatch(word) and word.strip("./") and word[0] not in "-@" and "()" not in word
    return (word, not variable) if is_path else ("", False)


def has_extension(path: str) -> bool:
    return bool(_EXTENSION.search(path))


def has_form_of_path(word: str) -> bool:
    """Whether a word has a slash, an extension or a leading dot, and so is more than a name."""
    return "/" in word or word.startswith(".") or has_extension(word)
