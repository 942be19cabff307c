"""Holding the paths that one document names against the checkout.

People write a path from the document's folder, from the root, or by its last names alone. So a path is
only called dead if no reading of it leads anywhere, and git or the folders around it show what was meant.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from dreamwell.checkout.history import Departure
from dreamwell.checkout.paths import is_below, joined, name_of, parent, upwards
from dreamwell.checkout.reference import Reference, has_extension
from dreamwell.checkout.repository import Checkout
from dreamwell.checkout.verdict import PRESENT, UNKNOWN, Verdict

_ROW_START = re.compile(r"[-*+|] ++\**+`")
_ROWS_OF_A_LISTING = 3
_TYPESCRIPT_SOURCES = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}


def starting_folders(reference: Reference, folder: str) -> list[str]:
    """Return the folders from which a reference in a document in `folder` may be meant, the likeliest first.

    Each `cd` before it may have followed on from the last, or have been meant from the start.
    """
    bases = upwards(folder)
    if not reference.folders:
        return bases
    found = []
    for first in range(len(reference.folders)):
        route = posixpath.join(*reference.folders[first:])
        found += [joined(base, route) for base in bases]
    return [base for base in dict.fromkeys(found) if base is not None]


class Locator:
    """Judges the paths of a document in `folder`."""

    def __init__(self, checkout: Checkout, folder: str, text: str, references: Sequence[Reference]) -> None:
        self._checkout, self._folder, self._text = checkout, folder, text
        self._trees: dict[int, list[Reference]] = {}
        self._row_heads: dict[int, Reference] = {}
        lines = text.split("\n")
        for reference in references:
            if reference.kind == "tree":
                self._trees.setdefault(reference.block, []).append(reference)
            elif _ROW_START.fullmatch(lines[reference.line - 1], 0, reference.column):
                self._row_heads[reference.line] = reference
        self._tops = {block: self._top_of(entries) for block, entries in self._trees.items()}
        # One question to git for the whole document.
        unresolved: list[str] = []
        for reference in references:
            readings = self._readings(reference).values()
            if not any(map(checkout.exists, readings)):
                unresolved += readings
        checkout.ignored(unresolved)

    def judge(self, reference: Reference) -> Verdict:
        checkout = self._checkout
        readings = self._readings(reference)
        if any(map(checkout.exists, readings.values())):
            return PRESENT
        if not readings or checkout.ignored(readings.values()):
            return UNKNOWN
        if any(checkout.is_opaque(path) or checkout.is_empty_folder(path) for path in readings.values()):
            return UNKNOWN
        if reference.kind in ("link", "import", "tree"):
            return self._gone(reference, readings) or self._missing_exactly(reference, readings)
        return self._judge_loosely(reference, readings)

    def _readings(self, reference: Reference) -> dict[str, str]:
        """Return the path that a reference names from each folder that it may be meant from."""
        target = reference.target
        if reference.kind == "tree":
            top = self._tops[reference.block]
            bases = [] if top is None else [top]
        elif reference.kind in ("link", "import"):
            bases = [""] if target.startswith("/") else [self._folder, ""]
            if joined(bases[0], target.lstrip("/")) is None:
                return {}
        else:
            bases = starting_folders(reference, self._folder)
            if reference.folders and not any(map(self._checkout.exists, bases)):
                return {}
            bases += upwards(self._folder)
        paths = {base: joined(base, target.lstrip("/")) for base in bases}
        return {base: path for base, path in paths.items() if path is not None}

    def _judge_loosely(self, reference: Reference, readings: dict[str, str]) -> Verdict:
        """Judge a path that may be shortened."""
        ending = posixpath.normpath(reference.target)
        namesakes = self._checkout.paths.ending_in(ending)
        is_one_name = "/" not in ending
        if any(is_below(path, self._folder) for path in namesakes):
            return (not is_one_name and self._moved_despite_namesake(reference, readings, ending)) or PRESENT
        if is_one_name and namesakes and has_extension(ending):
            return PRESENT
        if self._names_module(readings):
            return PRESENT
        if gone := self._gone(reference, readings):
            is_own = is_below(gone.place, self._folder)
            return gone if is_own or not (namesakes and is_one_name) else PRESENT
        if namesakes or self._names_compiled_file(readings, ending):
            return PRESENT
        verdict = self._gone_by_ending(reference, ending) or self._missing_from_list(reference, readings)
        return verdict or self._missing_nearby(reference, readings)

    def _gone(self, reference: Reference, readings: dict[str, str]) -> Verdict | None:
        for base, path in readings.items():
            if path and path in self._checkout.history.passing:
                return UNKNOWN
            if departure := self._checkout.history.fate(path):
                replacement = _rewritten(reference, base, path, departure.moved_to)
                return Verdict("gone", path, departure, replacement)
        return None

    def _moved_despite_namesake(
        self, reference: Reference, readings: dict[str, str], ending: str
    ) -> Verdict | None:
        """A path that git moved is only a short form of a deeper one if the document knows that folder."""
        namesake, *others = self._checkout.paths.ending_in(ending)
        folder = name_of(namesake.removesuffix(f"/{ending}"))
        if others or re.search(rf"(?<![a-z]){re.escape(folder)}(?![a-z])", self._text):
            return None
        gone = self._gone(reference, readings)
        if not (gone and gone.departure and gone.departure.moved_to):
            return None
        # Where two files could be meant, a person chooses.
        return gone if gone.departure.moved_to == namesake else replace(gone, replacement=None)

    def _names_compiled_file(self, readings: dict[str, str], ending: str) -> bool:
        """Whether it is a TypeScript file as an import writes it, by the name that it has once compiled."""
        for path in [*readings.values(), ending]:
            stem, extension = posixpath.splitext(path)
            for source in _TYPESCRIPT_SOURCES.get(extension, ()):
                if self._checkout.paths.ending_in(stem + source):
                    return not self._checkout.history.paths.ending_in(path)
        return False

    def _names_module(self, readings: dict[str, str]) -> bool:
        """Whether it is a file without its extension, as an import writes it."""
        for path in readings.values():
            beside = self._checkout.paths.names_in.get(parent(path), [])
            if not has_extension(path) and any(name.startswith(f"{name_of(path)}.") for name in beside):
                return True
        return False

    def _gone_by_ending(self, reference: Reference, ending: str) -> Verdict | None:
        """Judge a short form that fits only what has left the document's own folder."""
        if reference.kind != "path" or ending.startswith("."):
            return None
        if not (reference.is_certain or has_extension(ending)):
            return None
        history = self._checkout.history
        former = [path for path in history.paths.ending_in(ending) if is_below(path, self._folder)]
        if "/" not in ending:
            former = self._likely_meant(former, ending)
        if not former or self._checkout.ignored(former):
            return None
        path = former[0]
        departure = history.fate(path)
        if departure is None:
            return None
        if len(former) > 1:
            return Verdict("gone", path, Departure(departure.commit))
        base = path.removesuffix(ending).rstrip("/")
        return Verdict("gone", path, departure, _rewritten(reference, base, path, departure.moved_to))

    def _likely_meant(self, former: list[str], name: str) -> list[str]:
        """One name is easily a coincidence. Keep the former paths that more than the name speaks for."""
        is_only_one = len(former) == 1 and has_extension(name) and f"/{name}" not in self._text
        if is_only_one and self._checkout.exists(parent(former[0])):
            return former
        return [path for path in former if self._speaks_of(parent(path))]

    def _speaks_of(self, folder: str) -> bool:
        """Whether the document names a folder, or another file in it."""
        if f"{'/'.join(folder.split('/')[-2:])}/" in self._text:
            return True
        if folder not in self._checkout.paths.folders:
            return False
        names = [name for name in self._checkout.listing(folder) if f"`{name}`" in self._text]
        return any(len(self._checkout.paths.ending_in(name.rstrip("/"))) == 1 for name in names)

    def _missing_exactly(self, reference: Reference, readings: dict[str, str]) -> Verdict:
        path = next(iter(readings.values()))
        if reference.kind == "tree" and not self._checkout.exists(parent(path)):
            return UNKNOWN
        return Verdict("missing", path)

    def _missing_from_list(self, reference: Reference, readings: dict[str, str]) -> Verdict | None:
        """A list or table whose other rows begin with paths that are there is a listing of the folder."""
        if self._row_heads.get(reference.line) != reference:
            return None
        others = []
        for step in (-1, 1):
            line = reference.line + step
            while line in self._row_heads:
                others.append(self._row_heads[line].target)
                line += step
        for base, path in readings.items():
            there = [other for other in others if self._checkout.exists(posixpath.join(base, other))]
            is_listing = len(there) >= _ROWS_OF_A_LISTING and len(there) * 4 >= len(others) * 3
            if is_listing and (reference.target.endswith("/") or has_extension(path)):
                return Verdict("missing", path)
        return None

    def _missing_nearby(self, reference: Reference, readings: dict[str, str]) -> Verdict:
        """With no history, a path is missing if it starts in a folder that is there, or is to be run."""
        names = [name for name in reference.target.split("/") if name not in ("", ".", "..")]
        is_file = has_extension(reference.target)
        if len(names) < 2 or not (is_file or reference.target.endswith("/")):
            return UNKNOWN
        for path in readings.values():
            start = upwards(path)[len(names) - 1] if is_file else parent(path)
            if start in self._checkout.paths.folders:
                return Verdict("missing", path)
        if reference.kind == "argument" and reference.target.startswith("./"):
            return Verdict("missing", next(iter(readings.values())))
        return UNKNOWN

    def _top_of(self, entries: list[Reference]) -> str | None:
        """Return the folder that a tree shows: the one where most of it is found, if enough of it is."""
        checkout = self._checkout
        label = "".join(entries[0].folders).strip("/")
        if any(mark in label for mark in "~$<{[*"):
            return None
        bases = upwards(self._folder)
        named = [top for base in bases if label and (top := joined(base, label)) is not None]
        # The top may be called after the repository, and a tree with no top may show any folder.
        tops = [*named, *checkout.paths.ending_in(label), *bases] if label else bases
        targets = [posixpath.normpath(entry.target) for entry in entries]

        def found(top: str) -> int:
            return sum(posixpath.join(top, target) in checkout.paths for target in targets)

        def once_found(top: str) -> int:
            paths = [posixpath.join(top, target) for target in targets]
            return sum(path in checkout.paths or path in checkout.history.paths for path in paths)

        best = max(tops, key=found)
        if found(best) * 2 > len(targets):
            return best
        best = max(tops, key=once_found)
        is_named = best in named and once_found(best) * 3 >= len(targets)
        return best if is_named or once_found(best) * 2 > len(targets) else None


def _rewritten(reference: Reference, base: str, old: str, new: str | None) -> str | None:
    """Return the new path, written the way that the old one was, or None if the line cannot show it."""
    if new is None:
        return None
    written = reference.written
    if reference.kind == "tree":
        base = upwards(old)[len(written.strip("/").split("/"))]
        if not is_below(new, base):
            return None
    is_relative = reference.kind != "path" or written.startswith(("./", "../"))
    path = posixpath.relpath(f"/{new}", f"/{base}") if is_relative or is_below(new, base) else new
    if written.startswith(("./", "/")) and not path.startswith("../"):
        path = written[: written.index("/") + 1] + path
    if written.endswith("/"):
        path += "/"
    if reference.kind == "link":
        return "".join(quote(character) if character in " ()#%?" else character for character in path)
    return path if reference.kind == "path" or " " not in path else None
