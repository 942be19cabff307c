"""Telling a store's wiki on the disk. The hook shares this, so it imports only the standard library."""
# ruff: noqa: PTH113, PTH118, PTH123

import os
from collections.abc import Iterable

_HEAD = 4096


def is_store_wiki(folder: str) -> bool:
    """Whether a folder holds the wiki of a store. Its pages retell the record, so they are never notes."""
    log = os.path.join(folder, "log.md")
    # Opening a named pipe would wait for ever.
    if not os.path.isfile(log):
        return False
    try:
        with open(log, "rb") as file:
            lines = file.read(_HEAD).replace(b"\0", b"").translate(None, b"\"'").splitlines()
    except OSError:
        return False
    return any(line.startswith(b"sources: store:") for line in lines)


def wiki_lines(folders: Iterable[str]) -> list[str]:
    """Return the briefing's line on the first of these wikis that is still there, or no line."""
    for folder in folders:
        index = os.path.join(folder, "index.md")
        if os.path.isfile(index) and is_store_wiki(folder):
            return [f"A wiki maps this memory by topic. Its index is {index}"]
    return []
