"""A kill or a full disk at every step of an import, a dream, an accept, an undo and a `forget`."""

import errno
import itertools
import os
import shutil
import sqlite3

import pytest

from dreamwell.doctor.checkup import check_everything
from dreamwell.dream.forgetting import forget_text
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.review import accept, undo
from dreamwell.dream.run import dream_over
from dreamwell.dream.sources import named
from dreamwell.errors import DreamwellError
from dreamwell.notes.catalog import create_store, list_stores
from dreamwell.progress import silent
from dreamwell.sessions import intake, transcript
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.sessions.importing import import_paths
from tests.commands import data, run
from tests.dream.test_forgetting import traces
from tests.dream.test_review import furnish, stumble
from tests.notes.test_faults import interrupted, was_killed

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork")


def no_space(name):
    if name == "do_commit":
        raise sqlite3.OperationalError("database or disk is full")
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def ran_out_of_space(database, store, step, operation):
    with interrupted(database, step, no_space, again=True) as calls:
        try:
            operation(database, store)
        except DreamwellError as error:
            assert "full" in str(error) or "space" in str(error)
    return bool(calls)


@pytest.fixture(params=[was_killed, ran_out_of_space])
def each_step(request, database, project, tmp_path_factory):
    """Interrupts an operation at each step in turn, always from the same state, and yields the step."""

    def steps(store, operation):
        folders = {each: tmp_path_factory.mktemp("copy") / "of" for each in (database.home, project.memory)}
        for folder, copy in folders.items():
            shutil.copytree(folder, copy)
        for step in itertools.count():
            if not request.param(database, store, step, operation):
                assert step
                return
            yield step
            assert [each for each in check_everything(database.home) if not each.mended] == []
            database.engine.dispose()
            for folder, copy in folders.items():
                shutil.rmtree(folder)
                shutil.copytree(copy, folder)

    return steps


def test_an_import(database, project, each_step, monkeypatch):
    monkeypatch.setattr(intake, "_COMMIT", 0)
    monkeypatch.setattr(transcript, "_BATCH", 300)
    project.add(stumble(1), stumble(2).user("Thanks."))
    whole, store = create_store(database, "whole"), create_store(database, "cut")

    def imported(database, store):
        import_paths(database, [project.sessions], store)
        return [read_events(database, store.id, each.id) for each in list_sessions(database, store.id)]

    expected = imported(database, whole)
    for _ in each_step(store, imported):
        assert imported(database, store) == expected


def test_a_dream(database, project, each_step):
    before = furnish(project).files()

    def dream(*_):
        return dream_over(
            database, named(database, project.memory, [project.sessions], [], silent), Options(), Runner()
        )

    for _ in each_step(None, dream):
        assert [change.action for change in dream().changes] == ["correct", "add", "link"]
        assert project.files() == before


@pytest.mark.slow
def test_an_accept(database, project, each_step):
    before, id = furnish(project).files(), project.dream()["id"]
    accept(database, id)
    after = project.files()
    undo(database, id)
    for step in each_step(None, lambda *_: accept(database, id)):
        files = project.files()
        assert all(files.get(path) in (before.get(path), after.get(path)) for path in {*before, *files})
        if files not in (before, after):
            assert any(
                f"dreamwell accept {id[4:12]} 1 2 3" in each.remedy
                for each in check_everything(database.home)
            )
        if step % 2:
            assert accept(database, id).done == (1, 2, 3)
            assert project.files() == after
        else:
            assert not undo(database, id).stale
            assert project.files() == before


def test_an_undo(database, project, each_step):
    before, id = furnish(project).files(), project.dream()["id"]
    accept(database, id, [2])
    for _ in each_step(None, lambda *_: undo(database, id)):
        assert not undo(database, id).stale
        assert project.files() == before


def test_forgetting(database, project, home, each_step):
    furnish(project).dream()
    data("search", "port", "--all")
    [store] = list_stores(database)
    for _ in each_step(store, lambda *place: forget_text(*place, "Staging")):
        forget_text(database, store, "Staging")
        assert traces(home, project, "Staging") == []
    assert "All is well" in run("doctor")
