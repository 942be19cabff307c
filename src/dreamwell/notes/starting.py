"""The first notes of an empty store."""

from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store, is_committed
from dreamwell.notes.store import list_notes, write

_NOTES = {
    "global.md": "# What always holds\n",
    "rules/verified.md": "# Verified rules\n",
    "rules/traps.md": "# Traps\n",
}


def start(database: Database, store: Store, index: str) -> list[str]:
    """Returns the notes made: none if the store has any, and the index alone if each lesson gets a file."""
    if list_notes(database, store):
        return []
    notes = {} if index == "MEMORY.md" or is_committed(database, store) else _NOTES
    links = "".join(f"- [{text[2:-1]}]({path})\n" for path, text in notes.items())
    notes = {index: f"# Memory\n\n{links}", **notes}
    for path, text in notes.items():
        write(database, store, path, text.encode(), None, "init")
    if store.folder and links:
        (store.folder / "topics").mkdir(exist_ok=True)
    return list(notes)


def is_untouched(database: Database, store: Store) -> bool:
    """Whether the store has no notes but those that `start` made, as it made them."""
    return all(version.author == "init" for version in list_notes(database, store))
