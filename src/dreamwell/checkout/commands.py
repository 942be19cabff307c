"""The tasks and paths that a line of shell commands names.

Documents abbreviate and annotate their commands, so this reads words and does not parse.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dreamwell.checkout.reference import Kind, Reference, has_extension, path_in

_TOKEN = re.compile(r"""#.*|&&|\|\||[;|]|(?:"[^"]*+"|'[^']*+'|[^\s;|&])++""")
_MOVES_KEPT = 8
_SEPARATORS = ("&&", "||", ";", "|")
_TASK_NAME = re.compile(r"[A-Za-z_](?:[A-Za-z0-9_:./-]*[A-Za-z0-9])?")
_PREFIXES = ("$", ">", "%", "sudo", "time", "env", "exec")
_INTERPRETERS = ("bash", "sh", "zsh", "source", "python", "python3", "node", "tsx", "ruby", "perl", "pwsh")
_MAKE_OR_REMOVE_FILES = ("mkdir", "touch", "rm", "rmdir", "tee", "echo", "printf", "mv", "ln", "test", "[")
_ACT_ELSEWHERE = ("git", "gh", "docker", "kubectl", "ssh", "scp", "curl", "wget")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_OWN_COMMANDS = re.compile(
    "add|audit|ci|config|create|dedupe|deploy|dlx|exec|i|init|install|link|list|outdated|pack|patch|prune"
    "|publish|rebuild|remove|setup|uninstall|up|update|upgrade|version|why|workspaces?|x"
)
"""What a package manager does by itself, whatever scripts there are."""
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--dir", "--cwd")
_HARMLESS_OPTION = re.compile(r"-[sBkn]|-j\d*|--silent")
_OTHER_MANIFEST = re.compile(r"-[wFfr]$|--(?:workspace|filter|recursive|if-present|file|justfile)")


class _Word(NamedTuple):
    column: int
    text: str


class ShellReader:
    """Reads the lines of one code block, or one code span, and remembers where they went with `cd`."""

    def __init__(self, block: int = 0) -> None:
        self._block = block
        self._folders: tuple[str, ...] = ()
        self._line = 0

    def read(self, text: str, line: int, column: int = 0) -> Iterator[Reference]:
        """Yield the references in `text`, which starts at that column of that line."""
        self._line = line
        words: list[_Word] = []
        for token in _TOKEN.finditer(text):
            if token[0] in _SEPARATORS:
                yield from self._command(words)
                words = []
            elif not token[0].startswith("#"):
                words.append(_Word(column + token.start(), token[0]))
        yield from self._command(words)

    def _command(self, words: list[_Word]) -> Iterator[Reference]:
        while words and (words[0].text in _PREFIXES or re.match(r"\w+=", words[0].text)):
            words = words[1:]
        if not words:
            return
        program = words[0].text.lstrip("(")
        if program in ("cd", "pushd") and len(words) > 1:
            folder = words[1]._replace(text=words[1].text.rstrip(")"))
            # Lines that each begin with the same `cd` are meant to be run one at a time.
            if self._folders[-1:] == (folder.text,) and folder.text != "..":
                self._folders = self._folders[:-1]
            yield from self._path(folder, is_certain=False)
            self._folders = (*self._folders, folder.text)[-_MOVES_KEPT:]
        elif program in (*_PACKAGE_MANAGERS, "make", "just"):
            yield from self._task(program, words[1:])
        elif program not in (*_MAKE_OR_REMOVE_FILES, *_ACT_ELSEWHERE):
            yield from self._arguments(program, words)

    def _arguments(self, program: str, words: list[_Word]) -> Iterator[Reference]:
        if program == "cp":
            words = words[:-1]
        previous = ""
        for position, word in enumerate(words):
            is_output = previous.endswith(">") or previous == "-o" or previous.startswith("--out")
            is_run = position == 0 or previous in _INTERPRETERS
            is_run_file = is_run and has_extension(word.text)
            if not is_output and ("/" in word.text or (is_run_file and position > 0)):
                yield from self._path(word, is_certain=is_run_file)
            previous = word.text

    def _path(self, word: _Word, *, is_certain: bool) -> Iterator[Reference]:
        path, is_whole = path_in(word.text)
        if path:
            yield self._reference("argument", word._replace(text=path), is_certain and is_whole)

    def _task(self, program: str, words: list[_Word]) -> Iterator[Reference]:
        package, words = _selected_package(words) if program == "pnpm" else ("", words)
        if any(_OTHER_MANIFEST.match(word.text) for word in words):
            return
        folders = self._folders
        names: list[_Word] = []
        remaining = iter(words)
        for word in remaining:
            option, _, value = word.text.partition("=")
            if option in _FOLDER_OPTIONS:
                folders += (value or next(remaining, word).text,)
            elif option.startswith("-") and not _HARMLESS_OPTION.fullmatch(option):
                break
            elif not (option.startswith("-") or value or option.isdigit()):
                names.append(word)

        kind: Kind = "make" if program == "make" else "just" if program == "just" else "script"
        said = [program]
        if kind == "script" and names and names[0].text in ("run", "run-script"):
            said.append(names.pop(0).text)
        if not names or not _TASK_NAME.fullmatch(names[0].text):
            return
        name = names[0].text
        if kind == "script" and name == "env":
            # Package managers bring this script with them.
            return
        if kind != "script":
            # With many plain words after it, `make` or `just` may be English.
            is_certain = len(names) <= 2
        elif len(said) == 1 and not _may_be_script(program, name):
            return
        else:
            # All but `npm run` and `pnpm run` also start installed programs, whose names have no colon.
            is_certain = ":" in name or program == "npm" or said == ["pnpm", "run"]
        reference = self._reference(kind, names[0], is_certain)
        if package:
            said.insert(1, f"--filter {package}")
        yield replace(reference, command=" ".join([*said, name]), folders=folders, package=package)

    def _reference(self, kind: Kind, word: _Word, is_certain: bool) -> Reference:
        return Reference(
            kind=kind,
            line=self._line,
            column=word.column,
            written=word.text,
            target=word.text,
            folders=self._folders,
            block=self._block,
            is_certain=is_certain,
        )


def _selected_package(words: list[_Word]) -> tuple[str, list[_Word]]:
    """Return what a leading `--filter` of pnpm selects, or "", and the words after it."""
    if len(words) > 1 and words[0].text in ("--filter", "-F"):
        return words[1].text.strip("'\""), words[2:]
    if words and words[0].text.startswith("--filter="):
        return words[0].text.removeprefix("--filter=").strip("'\""), words[1:]
    return "", words


def _may_be_script(program: str, name: str) -> bool:
    """Whether the word after a package manager, with no `run` between them, can name a script."""
    if program == "npm":
        return name == "test"
    return not _OWN_COMMANDS.fullmatch(name) and not (program == "bun" and name in ("test", "build"))
