"""Ordinary input that is easy to misread."""

from dreamwell.notes.catalog import create_store
from dreamwell.notes.paths import fits_windows
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.importing import import_paths
from tests.commands import data, run
from tests.transcripts import Claude


def test_a_fork_comes_after_its_parent(database, project):
    parent, store = Claude("f" * 8).user("Hello."), create_store(database, "shop")
    project.add(parent, parent.fork("a" * 8).user("Go on."))
    import_paths(database, [project.sessions], store)
    assert [each.id for each in list_sessions(database, store.id)] == ["f" * 8, "a" * 8]


def test_a_failure_behind_a_pipe_is_searched(project):
    session = Claude().shell("make up | tail", "make: *** No rule to make target 'up'.")
    project.add(session.shell("make down | tail", "make: done").shell("cat log | tail", "error: make broke"))
    run("import", project.sessions, "--memory", project.memory)
    assert [hit["line"] for hit in data("search", "make", "--failures", "--all")["hits"]] == [2]


def test_a_no_break_space_in_a_command_is_a_space(project):
    project.note("MEMORY.md", "- Use `make\xa0up\xa0-z` to start it.\n")
    project.add(Claude().shell("make up -z", "unknown flag: -z", True).shell("make up", "ok"))
    assert {"correct", "dispute"} & {change["action"] for change in project.dream()["changes"]}


def test_names_that_windows_refuses_become_no_file_names(project):
    project.note("MEMORY.md", "# CON\n\n- [a:b](odd.md) — odd\n")
    project.note("odd.md", "# a:b\n\n- It is odd.\n")
    project.add(Claude().user("From now on, always write a:b and CON/aux in the title."))
    run("accept", project.dream()["id"], "--all")
    assert len(project.files()) == 3
    assert all(map(fits_windows, project.files()))
    assert data("doctor") == {"ok": True, "findings": []}
