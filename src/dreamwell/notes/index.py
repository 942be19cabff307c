"""A store's index: the note that an agent loads into every session, up to a limit."""

from collections.abc import Iterable

MAX_LINES = 200
MAX_CHARACTERS = 25_000
PROFILE = "profile.md"
"""In a store about a person, the note with the few facts that every reply needs."""
_NAMES = ("MEMORY.md", "index.md", "_index.md")


def find_index(paths: Iterable[str]) -> str | None:
    """The index among these paths. Its usual spelling wins over one in another case."""
    present = set(paths)
    exact = next((name for name in _NAMES if name in present), None)
    others = (path for name in _NAMES for path in sorted(present) if path.lower() == name.lower())
    return exact or next(others, None)


def loaded_lines(text: str) -> int:
    """How many of an index's lines load whole."""
    if len(text) > MAX_CHARACTERS:
        return min(text.count("\n", 0, MAX_CHARACTERS + 1), MAX_LINES)
    return min(text.count("\n") + bool(text.rpartition("\n")[2]), MAX_LINES)
