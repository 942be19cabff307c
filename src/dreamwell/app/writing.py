"""Changing a store's notes, for every door. Every change is a version, and the hook's files follow it.

Secrets are refused in what a model writes through the memory tools (`write_checked_text`, `remember_claim`).
Any other note is kept byte for byte. In an untrusted store, tools also answer to `check_agents_edit`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from dreamwell.app.hook_files import refreshing
from dreamwell.database.connection import Database
from dreamwell.dream.proposal import Proposal
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes import history
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Kind, Status
from dreamwell.notes.note import Note
from dreamwell.notes.untrusted import check_nothing_confirmed, check_open_to_agents, check_written_by
from dreamwell.notes.versions import Version
from dreamwell.redaction import find_new_secrets, find_secrets
from dreamwell.settings import load_settings

if TYPE_CHECKING:
    from dreamwell.dream.remember import Remembered
    from dreamwell.dream.report import Dream
    from dreamwell.dream.sources import Sources


def write_note(
    database: Database, store: Store, path: str, data: bytes, *, expected: str | None, author: str
) -> Version:
    """Write a note that has the hash `expected`, or a new one if that is None. Else raises `Conflict`."""
    with refreshing(database, store):
        return notes.write(database, store, path, data, expected, author)


def write_checked_text(
    database: Database,
    store: Store,
    path: str,
    text: str,
    *,
    expected: str | None,
    author: str,
    untrusted: bool = False,
) -> Version:
    """Write a model's text as a note, in the encoding that the note has. Empty text deletes it.

    `untrusted` is for a store that is briefed beside an untrusted one. Raises `BadInput` if the text would
    add a secret, or a file that is not Markdown, and `Conflict` as `write_note` does.
    """
    old = notes.read(database, store, path)
    patterns = load_settings(database.home).redact
    if old is None:
        if not path.endswith(".md"):
            raise BadInput("a note's name ends in .md")
        if secrets := find_secrets(path, patterns):
            raise BadInput(f"the path holds a secret ({secrets[0]}); choose another")
    if secrets := find_new_secrets(old.text if old else "", text, patterns):
        raise BadInput(f"the text holds a secret ({secrets[0]}); say where it is kept instead")
    data = old.decoded.encode(text) if old else text.encode()
    if untrusted or store.untrusted:
        check_agents_edit(database, store, path, old, data, author=author)
    if not text:
        return delete_note(database, store, path, expected=expected, author=author)
    return write_note(database, store, path, data, expected=expected, author=author)


def check_agents_edit(
    database: Database, store: Store, path: str, old: Note | None, data: bytes, *, author: str
) -> None:
    """Raise `BadInput` unless an agent that the public talks to may put `data` in place of `old`.

    Empty `data` stands for removing the note from this path.
    """
    check_open_to_agents(path)
    check_nothing_confirmed(old, Note(path, data))
    if old:
        check_written_by(database, store, old, author)


def delete_note(database: Database, store: Store, path: str, *, expected: str | None, author: str) -> Version:
    """Delete a note that has the hash `expected`. Raises `Conflict` otherwise. History keeps the note."""
    with refreshing(database, store):
        return notes.delete(database, store, path, expected, author)


def delete_notes(database: Database, store: Store, hashes: Mapping[str, str | None], *, author: str) -> None:
    """Delete the notes at these paths, as `delete_note` does. It stops at the first that fails."""
    with refreshing(database, store):
        for path, expected in hashes.items():
            notes.delete(database, store, path, expected, author)


def rename_note(
    database: Database,
    store: Store,
    path: str,
    new_path: str,
    *,
    expected: str | None,
    author: str,
    data: bytes | None = None,
) -> Version:
    """Move a note that has the hash `expected` to a free path, keeping its id. `data` replaces its text."""
    with refreshing(database, store):
        return notes.rename(database, store, path, new_path, expected, author, data=data)


def rename_notes(
    database: Database,
    store: Store,
    hashes: Mapping[str, str | None],
    new_paths: Mapping[str, str],
    *,
    author: str,
) -> None:
    """Move the notes at these paths, as `rename_note` does. It stops at the first that fails."""
    with refreshing(database, store):
        for path, expected in hashes.items():
            notes.rename(database, store, path, new_paths[path], expected, author)


def restore_version(database: Database, store: Store, version_id: str, *, author: str) -> Version:
    """Make a note what it was at that version, and return the new version."""
    with refreshing(database, store):
        return history.restore(database, store, version_id, author)


def erase_version(database: Database, store: Store, version_id: str, *, author: str) -> Version:
    """Erase an old version's content for good, with what dreams made of it. Returns what is left of it."""
    from dreamwell.dream.forgetting import forget_version

    with refreshing(database, store):
        return forget_version(database, store, version_id, author)


def record_outside_edits(database: Database, store: Store) -> None:
    """Make versions of the edits that were made by hand in the store's folder. The hook sees them itself."""
    notes.catch_up(database, store)


def adopt_text_files(database: Database, store: Store, *, author: str) -> None:
    """Make notes of the text files in the store's folder that a scan passes over for not being Markdown."""
    if store.folder is None:
        return
    paths = {file.relative_to(store.folder).as_posix() for file in store.folder.rglob("*")}
    with refreshing(database, store):
        known = {version.path for version in notes.list_notes(database, store)}
        for path in sorted(paths - known):
            # What cannot be a note, such as a link or a hidden file, is left alone.
            with suppress(DreamwellError):
                note = notes.read(database, store, path)
                if note and note.text:
                    notes.write(database, store, path, note.data, note.hash, author)


def remember_claim(
    database: Database,
    store: Store,
    text: str,
    *,
    kind: Kind,
    status: Status,
    condition: str,
    quotes: Sequence[str],
    corrects: str,
    author: str,
    gather: "Callable[[], Sources] | None",
    since: str = "",
    until: str = "",
    asked_as: Sequence[str] = (),
    topic: str = "",
) -> "Remembered":
    """Add one claim, or replace the one that `corrects` names. Only its quotes can confirm it.

    `gather` imports the running session, in which the quotes may be. Raises `BadInput` for a secret, for a
    date that does not follow from the quotes, and for a correction that the gate refuses.
    """
    from dreamwell.dream.remember import await_quotes, remember

    if quotes and gather:
        store = await_quotes(database, gather, quotes)
    if kind == "hypothesis":
        status = "unconfirmed"
    claim = Proposal(action="add", summary=text, text=text, kind=kind, status=status, condition=condition)
    claim = replace(claim, since=since.strip(), until=until.strip(), asked_as=tuple(asked_as), topic=topic)
    with refreshing(database, store):
        return remember(database, store, claim, quotes, author, corrects=corrects)


def promote_claims(database: Database, store: Store, names: Sequence[str]) -> "Dream":
    """Propose claims for the store's shared store, as a dream over that store whose changes await review.

    A name is an id such as `R-007`, `PATH:LINE`, or a note's path.
    """
    from dreamwell.dream.promotion import promote

    # The first promotion makes the shared store, which then is a layer of this one.
    with refreshing(database, store):
        return promote(database, store, names)
