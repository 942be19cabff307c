"""Random writes, outside edits, crashes and restores, against a dictionary."""

import itertools
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from dreamwell.database.blobs import content_hash
from dreamwell.errors import Conflict
from dreamwell.notes import disk
from dreamwell.notes.catalog import bind_folder, create_store
from dreamwell.notes.history import restore, version_content
from dreamwell.notes.store import delete, list_notes, rename, scan, write

paths = st.sampled_from(["a.md", "b.md", "主题/c.md"])
contents = st.sampled_from([b"", b"one\n", b"two\r\n", b"\xff\x00"])


class Crash(BaseException):
    pass


@pytest.mark.usefixtures("examined")
def test_a_store_behaves_like_a_dictionary(database, tmp_path, system, unsynced):  # noqa: C901
    numbers = itertools.count()

    class Notes(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tmp_path / str(next(numbers))
            self.folder.mkdir()
            self.store = database, bind_folder(database, create_store(database, "model"), self.folder)
            self.model = {}
            self.acknowledged = {}

        def hash(self, path):
            return content_hash(self.model[path]) if path in self.model else None

        def files(self):
            found = (file for file in self.folder.rglob("*") if file.is_file())
            return {file.relative_to(self.folder).as_posix(): file.read_bytes() for file in found}

        def wrote(self, version, data):
            self.acknowledged[version.id] = version.path, data
            self.model[version.path] = data

        @rule(path=paths, data=contents)
        def write(self, path, data):
            self.wrote(write(*self.store, path, data, self.hash(path), "ann"), data)

        @rule(path=paths, seen=contents)
        def delete(self, path, seen):
            if self.model.get(path) == seen:
                delete(*self.store, path, content_hash(self.model.pop(path)), "ann")
            else:
                with pytest.raises(Conflict):
                    delete(*self.store, path, content_hash(seen), "ann")

        @rule(path=paths, to=paths)
        def rename(self, path, to):
            if path in self.model and to not in self.model:
                self.wrote(rename(*self.store, path, to, self.hash(path), "ann"), self.model.pop(path))

        @rule(path=paths, data=st.none() | contents)
        def edit_outside(self, path, data):
            file = self.folder / path
            file.unlink(missing_ok=True)
            self.model.pop(path, None)
            if data is not None:
                file.parent.mkdir(exist_ok=True)
                self.model[path] = data
                file.write_bytes(data)

        @rule(path=paths, data=contents, step=st.sampled_from(["create", "move", "swap", "place", "sync"]))
        def crash(self, path, data, step):
            real = getattr(disk, step)

            def crashing(*arguments):
                real(*arguments)
                raise Crash

            with pytest.MonkeyPatch.context() as patch, suppress(Crash):
                patch.setattr(disk, step, crashing)
                write(*self.store, path, data, self.hash(path), "ann")
            scan(*self.store)
            assert self.files() in (self.model, {**self.model, path: data})
            self.model = self.files()

        @rule(choice=st.integers(0, 99))
        def restore(self, choice):
            if self.acknowledged:
                id = list(self.acknowledged)[choice % len(self.acknowledged)]
                self.wrote(restore(*self.store, id, "ann"), self.acknowledged[id][1])

        @rule()
        def list_notes(self):
            assert {v.path: v.hash for v in list_notes(*self.store)} == {p: self.hash(p) for p in self.model}

        @invariant()
        def nothing_is_lost_or_left(self):
            assert self.files() == self.model
            for id, (_, data) in self.acknowledged.items():
                assert version_content(*self.store, id) == data

    quick = settings(max_examples=5, stateful_step_count=25, deadline=None, derandomize=True, database=None)
    run_state_machine_as_test(Notes, settings=quick)
