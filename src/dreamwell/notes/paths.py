"""What a note may be called."""

import re
import unicodedata
from collections.abc import Container

from dreamwell.errors import BadInput

MAX_PATH_BYTES = 1024
MAX_DEPTH = 20
_SLUG_CHARACTERS = 48
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(?:\.|$)", re.IGNORECASE)


def check_path(path: str) -> str:
    """`path`, if it is a relative POSIX path that stays inside a store. Raises `BadInput` otherwise."""
    if problem := _problem(path):
        raise BadInput(f"{path[:200]!r} cannot be a note's path: {problem}")
    return path


def _problem(path: str) -> str:
    if not path:
        return "it is empty"
    if len(path.encode(errors="replace")) > MAX_PATH_BYTES:
        return f"it is longer than {MAX_PATH_BYTES} bytes"
    if not path.isprintable() and any(
        unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") for c in path
    ):
        return "it holds a control character, or bytes that are not text"
    if re.match(r"/|[A-Za-z]:[/\\]", path):
        return "it must be relative to the store"
    if "\\" in path:
        return "folders are separated by /"
    names = path.split("/")
    if {"", ".", ".."}.intersection(names):
        return "no part of it may be empty, . or .."
    return f"it is more than {MAX_DEPTH} levels deep" if len(names) > MAX_DEPTH else ""


def fits_windows(name: str) -> bool:
    """Whether Windows takes `name` as that of an ordinary file."""
    return not (_DEVICE.match(name) or re.search(r'[<>:"|?*]|[. ]$', name))


def slug(title: str) -> str:
    """A file name for `title`, without a suffix, that every system accepts. Any script is kept."""
    plain = unicodedata.normalize("NFKC", title).lower().replace("'", "").replace("’", "")
    name = "-".join("".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in plain).split())
    if len(name) > _SLUG_CHARACTERS:
        name = name[: _SLUG_CHARACTERS + 1]
        name = name.rpartition("-")[0] if "-" in name[_SLUG_CHARACTERS // 2 :] else name[:-1]
    if not name:
        return "note"
    return name if fits_windows(name) else f"{name}-note"


def free_path(stem: str, taken: Container[str], ending: str = ".md") -> str:
    """Return `stem` with its ending, numbered if need be. `taken` holds the paths in use, case-folded."""
    path, copy = f"{stem}{ending}", 1
    while path.casefold() in taken:
        copy += 1
        path = f"{stem}-{copy}{ending}"
    return path
