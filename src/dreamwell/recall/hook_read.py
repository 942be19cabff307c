"""The small files from which the hook works, and how it reads them.

They are derived, and notes can be edited by hand at any time. So whatever came from a file that has
changed since is checked against that file before it is used.
"""
# ruff: noqa: PTH103, PTH113, PTH114, PTH116, PTH118, PTH120, PTH123

import json
import os
from binascii import crc32
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dreamwell.atomic import replace_file
from dreamwell.home import prepared_folder
from dreamwell.notes.labels import FIELDS, item_label
from dreamwell.notes.wiki_folders import is_store_wiki
from dreamwell.project import may_share, origin_of
from dreamwell.recall.entries import BriefingEntry, index_entries
from dreamwell.recall.fitting import Material

FORMAT = 1
LAYOUT = 3
"""Raise it when the same notes would give other entries. Older files are read until they are renewed."""
_MAX_NOTE_BYTES = 8 * 1024 * 1024
_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
WATCHED_FILES = 200
"""With more notes than this, only their folders are looked at for news, and the notes that are to be told."""


def digest(text: str) -> str:
    """Short and quick, and no proof: whoever finds a thing by it checks that it is the right one."""
    return f"{crc32(text.encode(errors='replace')):08x}"


def lesson_key(words: str) -> str:
    """Return what a claim is known by in the hook's records, which hold none of its text."""
    return digest(" ".join(words.split())[:200])


def store_file(home: str, store: str, name: str) -> str:
    return os.path.join(prepared_folder(home, store), name)


def key_file(home: str, key: str) -> str:
    """It maps a project's key, and any other with the same digest, to a store."""
    return store_file(home, "keys", digest(key))


def save(path: str, data: str) -> None:
    """Write one of the hook's files whole, and make its folder if need be."""
    make_folder(os.path.dirname(path))
    replace_file(path, data.encode(errors="replace"), sync=False)


def make_folder(folder: str) -> None:
    """Make a folder and any that are missing above it, each its owner's alone."""
    if not stamp(folder) and folder != (parent := os.path.dirname(folder)):
        make_folder(parent)
        os.makedirs(folder, 0o700, exist_ok=True)


def load(path: str) -> dict[str, Any]:
    """Empty if it is missing or damaged. The next refresh writes it again."""
    try:
        with open(path, "rb") as file:
            found = json.loads(file.readline())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) and found.get("format") == FORMAT else {}


def stamp(path: str) -> str:
    """Return a text that changes whenever the file does, or "" if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def walk(top: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the stamps of the folders, and those of the notes, by their paths below `top`.

    A link counts as a note that cannot be read, and is never followed.
    """
    folders: dict[str, str] = {}
    notes = {}
    waiting = [""]
    while waiting:
        folder = waiting.pop(0)
        folders[folder] = stamp(os.path.join(top, folder))
        with suppress(OSError), os.scandir(os.path.join(top, folder)) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name == "node_modules":
                    continue
                if not entry.name.isprintable() and _has_control_character(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if not is_store_wiki(entry.path):
                        waiting.append(f"{folder}{entry.name}/")
                elif entry.name.lower().endswith(_MARKDOWN) or entry.is_dir():
                    notes[folder + entry.name] = stamp(entry.path)
    return folders, notes


def _has_control_character(name: str) -> bool:
    from unicodedata import category

    return any(category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") for character in name)


def project_of(home: str, keys: Sequence[str]) -> dict[str, Any]:
    """The layers and the preface of the project with these keys. Empty if it has no store that it may use."""
    for key in keys:
        store = load(key_file(home, key)).get(key)
        if not store:
            continue
        head = load(store_file(home, store, "project"))
        if "keys" in head:
            if key in head["keys"] and may_share(keys, head["keys"], head["root"], head["created"]):
                return head
        elif origin_of(keys) in ("", key):
            # An older version wrote these files, and they do not say whose store it is.
            return head
    return {}


class HookFiles:
    """The notes of one folder as they are now."""

    def __init__(self, folder: str, patterns: list[str]) -> None:
        self.folder, self._patterns = folder, patterns
        self._texts: dict[str, str] = {}

    def changed(self, path: str, seen: list[str]) -> bool:
        """`seen` is the file's stamp and encoding when the entries were made."""
        return bool(self.folder) and stamp(os.path.join(self.folder, path)) != seen[0]

    def text(self, path: str, seen: list[str]) -> str:
        """Empty if it cannot be read, so that nothing in it is served."""
        if path not in self._texts:
            self._texts[path] = _read_note(os.path.join(self.folder, path), seen[1])
        return self._texts[path]

    def clean(self, text: str) -> str:
        from dreamwell.redaction import redact

        return redact(text, self._patterns)

    def still_says(self, entry: BriefingEntry, seen: list[str]) -> bool:
        """Return whether the lines that an entry was made from stand in its note, with nothing added."""
        if not self.changed(entry.path, seen):
            return True
        text = self.text(entry.path, seen)
        if entry.section in ("profile", "note"):
            return digest(text) == entry.source
        start = text.find(entry.source)
        end = start + len(entry.source)
        added, _, following = text[end : end + 200].partition("\n")
        # What was added at its end, such as a status, may take the claim back.
        has_new_field = item_label(following.lstrip("\n").partition("\n")[0])[0] in FIELDS
        is_extended = added.strip() or following.startswith((" ", "\t")) or has_new_field
        return bool(text) and start >= 0 and not (entry.source and is_extended)


def material_of(prepared: dict[str, Any], layer: str, is_loaded: bool, cache: str) -> Material:
    """Return a store's prepared entries, without those that its notes no longer bear out.

    `is_loaded` says that the agent loads this store's index by itself. `cache` is the file in which to keep
    what was made of an index that has been edited since.
    """
    files = HookFiles(prepared["folder"], prepared["redact"])
    seen, index = prepared["seen"], prepared["index"]
    entries, beyond = [entry_of(row) for row in prepared["entries"]], prepared["beyond"]
    loaded = prepared["loaded_lines"]
    if files.changed(index, seen[index]):
        edited = _edited_index(files, prepared, entries, cache)
        entries = [entry for entry in entries if not entry.line] + [
            entry_of(row) for row in edited["entries"]
        ]
        beyond["index"], loaded = edited["beyond"], edited["loaded_lines"]
    lines = {entry.text for entry in entries if entry.line}
    stale = [
        entry
        for entry in entries
        if not entry.line
        and not (files.still_says(entry, seen[entry.path]) and (not entry.echo or entry.echo in lines))
    ]
    gone, echoes = set(stale), {entry.echo for entry in stale}
    entries = [entry for entry in entries if entry not in gone and entry.text not in echoes]
    beyond["edited"] = len(stale)
    return Material(entries, beyond, files.folder, layer, loaded if is_loaded else 0)


def _edited_index(
    files: HookFiles, prepared: dict[str, Any], entries: list[BriefingEntry], cache: str
) -> dict[str, Any]:
    """Return the index as it is now. Redacting new lines is slow, so it is done once for each edit."""
    index = prepared["index"]
    version = [stamp(os.path.join(files.folder, index)), prepared.get("state")]
    if (kept := load(cache)).get("version") == version:
        return kept
    from contextlib import suppress

    from dreamwell.notes.index import loaded_lines

    text = files.text(index, prepared["seen"][index])
    listed, beyond = index_entries(text, index)
    known = {entry.source or entry.text: entry for entry in entries if entry.line}
    rows = []
    for entry in listed:
        # A line that was there before keeps the dates and doubts of the claim that it repeats.
        same = known.get(entry.text) or entry._replace(text=files.clean(entry.text))
        rows.append(list(same._replace(line=entry.line, heading=entry.heading)))
    edited = {"format": FORMAT, "version": version, "entries": rows, "beyond": beyond}
    edited["loaded_lines"] = loaded_lines(text)
    with suppress(OSError):
        save(cache, json.dumps(edited))
    return edited


def entry_of(row: list[Any]) -> BriefingEntry:
    """Return an entry that has been through JSON."""
    row[3] = tuple(row[3])
    return BriefingEntry(*row)


def read_start(path: str, size: int) -> bytes:
    """Return a file's first `size` bytes, or none if it cannot be read."""
    # Opening a named pipe would wait for ever.
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""


def _read_note(path: str, known_encoding: str) -> str:
    """Return a note's text if it is in UTF-8 or in the encoding that it last had, and "" otherwise.

    Nothing is guessed here: `encoding.decode` found `known_encoding`, and would double the hook's time.
    """
    if os.path.islink(path):
        return ""
    data = read_start(path, _MAX_NOTE_BYTES + 1)
    if len(data) > _MAX_NOTE_BYTES:
        return ""
    if known_encoding == "utf-16" and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        known_encoding = "utf-8"  # Without a mark, nearly any bytes would pass for UTF-16.
    for encoding in ("utf-8", known_encoding):
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except ValueError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n") if "\r" in text else text
    return ""
