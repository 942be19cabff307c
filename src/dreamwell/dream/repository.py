"""The checkout as evidence. It is cited as `checkout:PATH:LINE`.

Line 0 is what code itself saw of the path, and has the origin `checkout`. Any other line is the file's own,
and is only `content`. Nothing is run, and nothing outside the repository or ignored by git is shown.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from dreamwell.checkout.problems import Problem, find_problems, judge_references
from dreamwell.checkout.repository import Checkout
from dreamwell.database.blobs import content_hash
from dreamwell.dream.proposal import CHECKOUT, Evidence
from dreamwell.errors import DreamwellError
from dreamwell.notes.note import Note
from dreamwell.redaction import redact
from dreamwell.sessions.events import Origin
from dreamwell.text import clip, holds_quote

MANIFESTS = (
    *("package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "go.mod", "Gemfile"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "composer.json", "Makefile", "justfile"),
)
_NAMES = 150
_LINES = 120
_LINE_LENGTH = 300
_SHORT_COMMIT = 10
_RANGE = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")
_MENTION = re.compile(r"mentions? “([^“”]{1,200}+)”")


def state_of(root: Path) -> str:
    """Return a hash that changes when a file comes or goes, or a manifest is edited."""
    checkout = Checkout(root)
    files = sorted(checkout.paths.files)
    stamps = []
    for path in files:
        if path.rpartition("/")[2] in MANIFESTS and (root / path).exists():
            stamps.append((root / path).stat().st_mtime_ns)
    return content_hash(repr([files, stamps]).encode())


class Repository:
    """One dream's view of its project's checkout."""

    def __init__(
        self, root: Path, notes: Mapping[str, Note], folder: Path | None, patterns: Sequence[str]
    ) -> None:
        self._root, self._notes, self._folder, self._patterns = root, notes, folder, patterns

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self._root)

    @cached_property
    def problems(self) -> dict[str, list[Problem]]:
        """The dead references of each note that is about this repository, by the note's path."""
        from dreamwell.dream.prose.history import lines_of_the_past

        found = {}
        for path, note in self._notes.items():
            if not self.is_about_it(note):
                continue
            file = Path(self._folder or "", path)
            inside = file.relative_to(self._root).as_posix() if file.is_relative_to(self._root) else None
            problems = find_problems(self.checkout, note.text, inside)
            past = lines_of_the_past(note) if problems and not note.is_instruction_file else set()
            found[path] = [problem for problem in problems if problem.line not in past]
        return found

    def is_about_it(self, note: Note) -> bool:
        """The user's own files and those of parent folders are about other repositories too."""
        return not note.is_instruction_file or Path(note.path).is_relative_to(self._root)

    def name_of(self, path: str) -> str:
        """Return a note's path, or an instruction file's from the repository's top."""
        return (
            Path(path).relative_to(self._root).as_posix() if Path(path).is_relative_to(self._root) else path
        )

    def shows(self, text: str) -> bool:
        """Return whether a text names paths or scripts, and all of them are there to be seen."""
        states = [verdict.state for _, verdict in judge_references(self.checkout, text)]
        return bool(states) and all(state == "present" for state in states)

    def look_up(self, cited: Evidence) -> tuple[Origin, str] | None:
        """Return the origin of a quote and the text that holds it, or None if it is not there."""
        path = cited.session.removeprefix(CHECKOUT)
        origin: Origin = "content" if cited.line else "checkout"
        if cited.line:
            text = " ".join(self._lines(path, cited.line, cited.line))
        elif asked := _MENTION.search(cited.quote):
            text = self._mention(path, asked[1])
        else:
            text = "\n".join([self._facts(path), *self._reasons(path)])
        return (origin, f"{path}\n{text}") if holds_quote(text, cited.quote) else None

    def answer(self, request: str) -> str:
        """Return, as lines to cite, what a model asked: `PATH`, `PATH:FIRST-LAST` or `PATH has WORD`."""
        path, _, word = request.strip().partition(" has ")
        if word:
            mention = self._mention(path, word.strip('`“”" '))
            return f"{CHECKOUT}{path}:0 checkout: {mention}"
        first, last = 1, _LINES
        if lines := _RANGE.fullmatch(path):
            path, first = lines[1], max(int(lines[2]), 1)
            last = min(int(lines[3] or first), first + _LINES - 1)
        path = path.rstrip("/") or "."
        shown = [f"{CHECKOUT}{path}:0 checkout: {self._facts(path)}"]
        for number, line in enumerate(self._lines(path, first, last), first):
            if line.strip():
                shown.append(f"{CHECKOUT}{path}:{number} content: {clip(line, _LINE_LENGTH)}")
        return "\n".join(shown)

    def overview(self) -> str:
        """Return the root's listing and its manifests, as lines to cite."""
        paths = [".", *(name for name in MANIFESTS if name in self.checkout.tracked)]
        return "\n".join(map(self.answer, paths))

    def _facts(self, path: str) -> str:
        """Say what there is at a path."""
        checkout = self.checkout
        if path.startswith(("/", "~")) or ".." in path.split("/") or checkout.is_opaque(path):
            return "This lies outside the checkout, and nothing can be told of it."
        if checkout.ignored([path], even_if_tracked=True):
            return "Git ignores this, and nothing can be told of it."
        if path in checkout.paths.files:
            lines = len(self._lines(path, 1, None))
            return (
                f"{path} is a file of {lines} lines." if lines else f"{path} is a file that cannot be shown."
            )
        if checkout.exists(path):
            names = checkout.listing(path)
            rest = f", and {len(names) - _NAMES} more" if len(names) > _NAMES else ""
            return redact(f"{path} is a folder that holds {', '.join(names[:_NAMES])}{rest}.", self._patterns)
        departure = checkout.history.fate(path)
        if departure is None or not departure.commit:
            return f"{path} does not exist."
        change = f"renamed it to {departure.moved_to}" if departure.moved_to else "removed it"
        return f"{path} does not exist: commit {departure.commit[:_SHORT_COMMIT]} {change}."

    def _mention(self, path: str, word: str) -> str:
        """Say whether a tracked file holds a word. Only so can it be shown that something is not there."""
        lines = self._lines(path, 1, None)
        if not lines:
            return self._facts(path)
        numbers = [str(number) for number, line in enumerate(lines, 1) if word.lower() in line.lower()]
        if not numbers:
            return f"{path} does not mention “{word}”."
        return f"{path} mentions “{word}” on line {', '.join(numbers[:10])}."

    def _reasons(self, reference: str) -> list[str]:
        reasons = []
        for problems in self.problems.values():
            reasons += [statement(problem) for problem in problems if problem.reference == reference]
        return reasons

    def _lines(self, path: str, first: int, last: int | None) -> list[str]:
        """Return lines of a tracked file, or none. It is redacted whole, since a secret may span lines."""
        try:
            lines = self.checkout.lines(path)
        except DreamwellError:
            return []
        return redact("\n".join(lines), self._patterns).split("\n")[first - 1 : last]


def statement(problem: Problem) -> str:
    """Return what code saw of a dead reference, in the words by which it is cited."""
    return f"{problem.reference} {problem.reason}"
