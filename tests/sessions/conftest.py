import json

import pytest

from dreamwell.notes.catalog import create_store
from dreamwell.sessions.archive import read_events
from dreamwell.sessions.importing import import_paths


@pytest.fixture
def store(database):
    return create_store(database, "shop")


@pytest.fixture
def load(database, store):
    return lambda *paths: import_paths(database, paths, store)


@pytest.fixture
def events(database, store, load, tmp_path):
    """Import a file, a builder's transcript, a list of lines or a document, and give its events."""

    def events(source):
        path = tmp_path / "made.jsonl"
        if hasattr(source, "write"):
            path = source.write(tmp_path)
        elif isinstance(source, list):
            path.write_text("".join(json.dumps(record) + "\n" for record in source))
        elif isinstance(source, dict):
            path.write_text(json.dumps(source, indent=1))
        else:
            path = source
        return read_events(database, store.id, load(path).sessions[0].id)

    return events
