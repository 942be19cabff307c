"""Notes whose file names hold what is erased: their new names, and the links that must follow them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from dreamwell.dream.forgetting.erasers import Eraser
from dreamwell.notes.erasure import Content
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.paths import slug
from dreamwell.spans import Span, find_copies, splice

_NAME = "forgotten"
_HEADING = re.compile(r"^#{1,6} (?:R-\d++ )?(.+)", re.MULTILINE)
_CODE = re.compile(r"`([^`]++)`")


def new_names(
    eraser: Eraser, contents: Sequence[Content], drafts: Iterable[tuple[str, str]]
) -> dict[str, str]:
    """The new path of each note whose name holds a named text, or was made from words that hold one.

    `drafts` has the paths and texts that dreams proposed. No new path is one that another note has or had.
    """
    if not eraser.texts:
        return {}
    wanted: dict[str, PurePosixPath] = {}
    for path, text in [*((content.path, content.text) for content in contents), *drafts]:
        if path not in wanted and not is_absolute(path):
            new_path = _new_path(eraser, path, text)
            if new_path != path:
                wanted[path] = PurePosixPath(new_path)
    owners: dict[str, set[str]] = defaultdict(set)
    for content in contents:
        owners[content.path.casefold()].add(content.note)
    names = {}
    for path, base in sorted(wanted.items()):
        # An erasure that was cut short may have given the note its new name already.
        own = owners[path.casefold()] - {""}
        free, number = base, 1
        while (taken := owners[str(free).casefold()]) and taken.isdisjoint(own):
            number += 1
            free = base.with_stem(f"{base.stem}-{number}")
        taken.add("")
        names[path] = str(free)
    return names


def references(text: str, names: Mapping[str, str]) -> Iterator[Span]:
    """Where a text names a renamed note: by its path, in a `[[link]]`, or as `name:` in front matter."""
    for old, new in names.items():
        old_parts, new_parts = old.split("/"), new.split("/")
        # A link from a note nearby leaves out the folders that the two share.
        for skipped in range(min(len(old_parts), len(new_parts))):
            old_tail, new_tail = "/".join(old_parts[skipped:]), "/".join(new_parts[skipped:])
            if old_tail != new_tail and old_tail in text:
                pattern = rf"(?:(?<![\w./-])|(?<=\./)){re.escape(old_tail)}(?![\w/-])"
                for found in re.finditer(pattern, text):
                    yield Span(found.start(), found.end(), new_tail)
        for old_name, new_name in zip(_names_in(old), _names_in(new), strict=False):
            if old_name != new_name and old_name in text:
                name = re.escape(old_name)
                pattern = rf"(?<=\[\[){name}(?=[\]|#])|(?<=^name: ){name}(?=\r?$)|(?<=\[){name}(?=\]\()"
                for found in re.finditer(pattern, text, re.MULTILINE):
                    yield Span(found.start(), found.end(), new_name)


def _names_in(path: str) -> tuple[str, ...]:
    return PurePosixPath(path).with_suffix("").parts


def _new_path(eraser: Eraser, path: str, text: str) -> str:
    path = splice(path, find_copies(path, eraser.texts, _NAME))
    if not eraser.find(text):
        return path
    names = [_new_name(eraser, name, text) for name in _names_in(path)]
    return "/".join(names) + PurePosixPath(path).suffix


def _new_name(eraser: Eraser, name: str, text: str) -> str:
    """`name` is that of a file or folder, and `text` is in it and holds something that is erased."""
    for title in _titles(text):
        spans = eraser.find(title)
        if not spans or not re.fullmatch(rf"{re.escape(slug(title))}(?:-\d+)?", name):
            continue
        # A long title gives only its first words to the name.
        if slug(title[: min(spans).start]) != slug(title):
            return slug(splice(title, spans))
    for named in map(slug, eraser.texts):
        # One word alone may be in a name for any reason.
        if "-" in named:
            name = f"-{name}-".replace(f"-{named}-", f"-{_NAME}-")[1:-1]
    return name


def _titles(text: str) -> Iterator[str]:
    """What a dream may have named a file after."""
    for heading in _HEADING.finditer(text):
        yield heading[1]
        yield from _CODE.findall(heading[1])
