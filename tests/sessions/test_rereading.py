"""Sessions that an older version archived wrongly are read again."""

import gzip

import pytest
from sqlalchemy import func, update

from dreamwell.database.schema.sessions import session_sources
from dreamwell.dream.carry_over import bookmarks_of, set_bookmarks
from dreamwell.notes.catalog import store_of_folder
from dreamwell.sessions import importer
from dreamwell.sessions.archive import delete_sessions, list_sessions, read_events
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.readers import codex, codex_scripts
from dreamwell.sessions.scrubbing import scrub
from tests.commands import data
from tests.sessions.test_speakers import pi as pi_session
from tests.sessions.test_speakers import said, user
from tests.transcripts import Codex

ERROR = 'error: the "menu" table is older than the schema'


@pytest.fixture
def as_released(database, monkeypatch):
    """Call a function as format 0001's readers would: they knew neither scripts nor wrapping."""

    def start(reading, id, source):
        reading.call(id, "exec", source)

    def as_released(function):
        with monkeypatch.context() as patch:
            patch.setattr(codex_scripts, "start", start)
            patch.setattr(codex, "_event", lambda *_: None)
            patch.setattr("dreamwell.sessions.readers.gateway.unwrap", lambda text: [("user", text)])
            result = function()
        stamp = func.replace(session_sources.c.stamp, importer.READERS_VERSION, "")
        with database.write() as connection:
            connection.execute(update(session_sources).values(stamp=stamp))
        return result

    return as_released


def rollout(day=5):
    session = Codex(start=f"2026-01-0{day}T09:00:00").user("Test it")
    for command, output, code in [("make test", ERROR, 2), ("make codegen", "", 0), ("make test", "ok", 0)]:
        session.script(f"text(await tools.exec_command({{cmd: '{command}'}}))").ran(command, output, code)
        session.printed({"exit_code": code, "output": output})
    return session


def test_the_next_dream_and_search_see_the_new_reading(database, project, as_released):
    project.add(rollout(5), rollout(6), rollout(7))
    before = as_released(project.dream)
    store = store_of_folder(database, project.memory)

    def origins():
        hits = data("search", "older than the schema", "--in", "sessions", "--store", store.id)["hits"]
        return {(hit["line"], hit["origin"]) for hit in hits}

    assert not any("older than the schema" in change["after"] for change in before["changes"])
    assert origins() == {(5, "tool")}
    assert any("older than the schema" in change["after"] for change in project.dream()["changes"])
    assert (4, "tool") in origins() and (5, "tool") not in origins()


def test_a_dream_that_imports_nothing_reads_them_again_too(store, load, as_released, tmp_path):
    as_released(lambda: load(*(rollout(day).write(tmp_path) for day in (5, 6, 7))))
    assert any(
        "older than the schema" in change["after"] for change in data("dream", "--store", store.id)["changes"]
    )


def test_it_happens_once_and_every_text_stays_at_its_line(
    database, store, events, load, as_released, monkeypatch
):
    session = rollout()
    old = as_released(lambda: events(session))
    set_bookmarks(database, store.id, "", {session.id: len(old)})
    assert load().sessions == ()
    new = read_events(database, store.id, session.id)
    assert [event.outcome for event in new if event.kind == "result"] == ["failed", "passed", "passed"]
    assert {(event.line, event.text) for event in old} <= {(event.line, event.text) for event in new}
    assert bookmarks_of(database, store.id, "") == {session.id: 1}
    monkeypatch.setattr(TranscriptFile, "lines", None)
    assert load().new_events == 0


@pytest.mark.parametrize("now", [None, "", "not JSON", rollout().text()])
def test_a_session_stays_if_its_file_is_gone_or_holds_something_else(
    database, store, load, as_released, tmp_path, now
):
    path = rollout().write(tmp_path)
    before = as_released(lambda: load(path)).sessions
    if now is None:
        path.unlink()
    else:
        path.write_text(now)
    assert load().skipped == ()
    assert tuple(list_sessions(database, store.id)) == before


def test_a_file_that_was_moved_and_compressed_is_read_as_if_for_the_first_time(events, as_released, tmp_path):
    session = rollout()
    as_released(lambda: events(session))
    (tmp_path / "moved.gz").write_bytes(gzip.compress(session.text().encode()))
    found = events(tmp_path / "moved.gz")
    assert [event.text for event in found if event.kind == "call"] == [
        "make test",
        "make codegen",
        "make test",
    ]
    assert [event.line for event in found] == sorted(event.line for event in found)


def test_a_forgotten_session_stays_forgotten(database, store, events, load, as_released, tmp_path):
    session = rollout()
    as_released(lambda: events(session))
    delete_sessions(database, store.id, [session.id])
    assert load().sessions == load(tmp_path).sessions == ()
    assert list_sessions(database, store.id) == []


@pytest.mark.parametrize("forgotten", ["menu", r"the \"menu\" table"])
def test_a_forgotten_text_stays_out_of_the_new_events(database, store, events, as_released, forgotten):
    session = rollout()
    as_released(lambda: events(session))
    assert scrub(database, store.id, [forgotten])
    found = events(session)
    assert not any("menu" in event.text for event in found)
    assert [event.outcome for event in found if event.kind == "result"] == ["failed", "passed", "passed"]


def test_a_forgotten_text_stays_out_though_it_is_now_cut_in_two(database, store, events, as_released):
    message = "[Signal Bo 2026-05-01 08:00 UTC] I live at 4 Elm Row."
    session = pi_session(("a", None, user(message)), ("b", "a", user("[Fri 2026-05-01 08:05 UTC] Thanks")))
    as_released(lambda: events(session))
    scrub(database, store.id, [message])
    assert said(events(session)) == ["[erased]", "Thanks"]
