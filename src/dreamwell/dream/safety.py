"""Telling a link that was merely repaired from one that says something new."""

import posixpath
import re
from urllib.parse import unquote

from dreamwell.notes.links import Link, find_links


def is_link_repair(before: str, after: str) -> bool:
    """Whether two texts differ only in where links lead, and each still leads to the file that it named."""
    old_lines, new_lines = before.splitlines(), after.splitlines()
    if not old_lines or len(old_lines) != len(new_lines):
        return False
    return all(_is_repaired_line(old, new) for old, new in zip(old_lines, new_lines, strict=True))


def _is_repaired_line(before: str, after: str) -> bool:
    old_links, new_links = find_links(before.lstrip()), find_links(after.lstrip())
    if len(old_links) != len(new_links):
        return False
    for old, new in zip(old_links, new_links, strict=True):
        if old.raw == new.raw:
            continue
        spells_target = new.text.strip("`") == new.target and old.text.strip("`") == old.target
        if not _is_same_file(old, new) or not (old.text == new.text or spells_target):
            return False
        before = before.replace(old.raw, new.raw)
    return before == after


def _is_same_file(old: Link, new: Link) -> bool:
    """Return whether the name is the same but for case and separators.

    The file may have gone up or down its folders, but `alpha/setup.md` and `beta/setup.md` may well be two
    notes.
    """
    (old_folders, old_name), (new_folders, new_name) = _place(old), _place(new)
    shorter, longer = sorted((old_folders, new_folders), key=len)
    return old_name == new_name and longer[: len(shorter)] == shorter


def _place(link: Link) -> tuple[list[str], str]:
    path = unquote(link.target.partition("#")[0]).replace("\\", "/")
    *folders, name = posixpath.normpath(path).casefold().removesuffix(".md").split("/")
    return folders, re.sub("[ _]", "-", name)
