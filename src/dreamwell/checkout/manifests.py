"""The tasks that a repository defines: scripts of `package.json`, targets of make and recipes of just."""

import json
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from dreamwell.checkout.history import Departure
from dreamwell.checkout.locating import starting_folders
from dreamwell.checkout.paths import is_below, joined, name_of, parent, upwards
from dreamwell.checkout.reference import Reference
from dreamwell.checkout.repository import Checkout
from dreamwell.checkout.verdict import PRESENT, UNKNOWN, Verdict
from dreamwell.errors import BadInput, DreamwellError

_FILES = {
    "script": ("package.json",),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_DEFINITION = {
    "script": re.compile(r'"([^"]++)"\s*+:\s*+("(?:[^"\\]|\\.)*+")'),
    "make": re.compile(r"^(?!\t)((?:\$\([^()]*+\)|\\:|[^:#=])++)::?+(?!=)(.*)"),
    "just": re.compile(r"^(?:alias\s++|mod\??\s++|@)?([\w-]++)([^:]*+:.*|\s++['\"].*|\s*+$)"),
}
"""What defines tasks on a line. Its groups are their names, and the rest."""
_INCLUDE = re.compile(r"\s*+(?:-?include|sinclude|import\??)\s++([^#]++)")
_VARIABLE = re.compile(r"\$[({][^$)}]*+[)}]++|%")


@dataclass
class _Manifest:
    package: str = ""
    names: set[str] = field(default_factory=set)
    patterns: list[str] = field(default_factory=list)
    """Globs for names that it may define, in ways that only running it would show."""

    def may_define(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.patterns)


class Manifests:
    """Judges the tasks that a document in `folder` names."""

    def __init__(self, checkout: Checkout, folder: str) -> None:
        self._checkout, self._folder = checkout, folder
        self._read: dict[str, _Manifest] = {}

    def judge(self, reference: Reference) -> Verdict:
        """A task is present if any manifest has it that lies above or below where it is meant to run."""
        checkout, kind = self._checkout, reference.kind
        name = reference.target.partition(":")[0] if kind == "just" else reference.target
        starts = [start for start in starting_folders(reference, self._folder) if checkout.exists(start)]
        if not starts or any(start in checkout.paths.files for start in starts):
            return UNKNOWN
        files = [path for file in _FILES[kind] for path in checkout.paths.ending_in(file)]
        reach = [folder for start in [*starts, self._folder] for folder in upwards(start)]
        above = [path for folder in dict.fromkeys(reach) for path in files if parent(path) == folder]
        below = [path for path in files if is_below(path, starts[0])]
        if reference.package:
            above, below = self._selected(reference.package, files), []
            if len(above) != 1:
                return UNKNOWN
        if any(name in self._manifest(kind, path).names for path in [*above, *below]):
            return PRESENT
        if not above:
            return self._without_manifest(reference, starts[0], has_others=bool(below))
        if any(self._manifest(kind, path).may_define(name) for path in [*above, *below]):
            return UNKNOWN
        if kind != "script" and checkout.exists(f"{parent(above[0]) or '.'}/{name}") and "." in name:
            return PRESENT
        if departure := self._departure(kind, above[0], name):
            return Verdict("gone", above[0], departure, departure.moved_to)
        return Verdict("missing", above[0])

    def _selected(self, package: str, files: list[str]) -> list[str]:
        """Return the manifests that a filter may mean: by their name, with or without scope, or folder."""
        selected = []
        for path in files:
            name, folder = self._manifest("script", path).package, parent(path)
            if package in (name, name_of(name), name_of(folder), f"./{folder}"):
                selected.append(path)
        return selected

    def _without_manifest(self, reference: Reference, start: str, *, has_others: bool) -> Verdict:
        names = _FILES[reference.kind]
        paths = [f"{start}/{name}".lstrip("/") for name in names]
        if has_others or not reference.is_certain or self._checkout.ignored(paths):
            return UNKNOWN
        # CMake and Autotools write the Makefile.
        is_generated = any(map(self._checkout.exists, ("CMakeLists.txt", "configure", "configure.ac")))
        if reference.kind == "make" and is_generated:
            return UNKNOWN
        for path in paths:
            if departure := self._checkout.history.fate(path):
                return Verdict("gone", path, Departure(departure.commit))
        self._checkout.remark(f"Found no {names[0]}, so the commands that need one were not checked.")
        return UNKNOWN

    def _departure(self, kind: str, path: str, name: str) -> Departure | None:
        """Return the commit that took a task out. It was renamed if only its name changed."""
        for hunk in self._checkout.edits(path):
            removed, added = _definitions(kind, hunk.removed), _definitions(kind, hunk.added)
            if name not in removed or name in added:
                continue
            # A recipe follows on other lines, so these must have stayed.
            is_comparable = kind == "script" or len(hunk.removed) == len(removed) == len(added) == 1
            twins = [new for new, rest in added.items() if rest == removed[name] and new not in removed]
            is_renamed = is_comparable and len(twins) == 1 and twins[0] in self._manifest(kind, path).names
            return Departure(hunk.commit, twins[0] if is_renamed else None)
        return None

    def _manifest(self, kind: str, path: str) -> _Manifest:
        if path not in self._read:
            manifest = self._read[path] = _Manifest()
            try:
                if kind == "script":
                    _read_package(self._checkout.text(path), manifest)
                else:
                    self._read_recipes(kind, [path], manifest)
            except DreamwellError as error:
                self._checkout.remark(
                    f"{path} could not be read ({error}), so its commands were not checked."
                )
                manifest.patterns.append("*")
        return self._read[path]

    def _read_recipes(self, kind: str, files: list[str], manifest: _Manifest) -> None:
        """Read a Makefile or a justfile, and each file that it includes, which is added to `files`."""
        for path in files:
            lines = re.sub(r"\\\r?\n", " ", self._checkout.text(path)).split("\n")
            for name in _definitions(kind, lines):
                if _VARIABLE.search(name):
                    manifest.patterns.append(_VARIABLE.sub("*", name))
                else:
                    manifest.names.add(name)
            if ".DEFAULT" in manifest.names or any("$(eval" in line for line in lines):
                manifest.patterns.append("*")
            folder = parent(files[0] if kind == "make" else path)
            for written in _includes(lines):
                included = joined(folder, written)
                if included in self._checkout.paths.files:
                    if included not in files:
                        files.append(included)
                elif ".env" not in written:
                    manifest.patterns.append("*")


def _includes(lines: list[str]) -> list[str]:
    written = []
    for line in lines:
        if not line.startswith("\t") and (include := _INCLUDE.match(line)):
            written += [word.strip("'\"") for word in include[1].split()]
    return written


def _definitions(kind: str, lines: list[str]) -> dict[str, str]:
    """Return each name that these lines define, with the rest of its line."""
    found = {}
    for line in lines:
        for names, rest in _DEFINITION[kind].findall(line):
            if names.strip() != ".PHONY":
                defined = names.replace("\\:", ":").split() if kind == "make" else [names]
                found.update(dict.fromkeys(defined, rest.strip()))
    return found


def _read_package(text: str, manifest: _Manifest) -> None:
    try:
        package = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not JSON: {error}") from error
    if not isinstance(package, dict) or not isinstance(package.get("scripts", {}), dict):
        raise BadInput("it has no table of scripts")
    manifest.package = str(package.get("name", ""))
    manifest.names.update(package.get("scripts", {}))
    # A dependency's program is started like a script, and often has its name.
    for table in ("dependencies", "devDependencies"):
        if isinstance(package.get(table), dict):
            manifest.patterns += package[table]
