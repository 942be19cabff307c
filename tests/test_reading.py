"""The rules of searching and reading that every door shares."""

import re

import pytest
from starlette.testclient import TestClient

from dreamwell import Memory, Tools
from dreamwell.app.reading import versions_of
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import find_store
from dreamwell.server.app import create_app
from dreamwell.server.keys import add_key
from tests.commands import data, run
from tests.transcripts import Chat, Claude


@pytest.fixture
def company():
    company = Memory("company")
    company.write("policy.md", "Refunds take ten days.\n")
    company.add_session(Chat().user("Refunds for Mallory are blocked.").messages, "private")
    return company


@pytest.fixture
def team(company):
    team = Memory("team", shared=company)
    team.write("desk.md", "Ada handles refunds.\n")
    return team


def store_of(database, memory):
    return find_store(database, [f"name:{memory.name}"])


def test_the_command_finds_shared_notes_and_says_whose_they_are(team):
    said = run("search", "refunds", "--store", "team")
    assert "policy.md:1  company" in said and "desk.md:1  unconfirmed" in said
    assert "Mallory" not in said


def test_a_key_searches_only_the_layers_that_it_may_read(database, company, team):
    own, shared = store_of(database, team).id, store_of(database, company).id
    narrow = add_key(database, "narrow", {own: ["read"]})
    wide = add_key(database, "wide", {own: ["read"], shared: ["read"]})
    with TestClient(create_app(database)) as client:
        for key, expected in ((narrow, ["desk.md"]), (wide, ["desk.md", "policy.md"])):
            client.headers["x-api-key"] = key
            hits = client.post(f"/v1/memory_stores/{own}/search", json={"query": "refunds"}).json()["hits"]
            assert sorted(hit["source"] for hit in hits) == expected
            page = client.get(f"/review/stores/{own}/search?q=refunds").text
            assert sorted(re.findall(r'class="cite">([^:<]+)', page)) == expected


def test_repeated_events_do_not_crowd_out_a_note():
    memory = Memory("shop")
    memory.write(
        "disk.md", "Clear the build cache first when you are told of a quota, as it is usually that.\n"
    )
    for day in range(12):
        memory.add_session(Chat().user("disk quota exceeded").messages, f"day-{day}")

    def search(limit):
        return data("search", "disk quota exceeded", "--store", "shop", "--limit", limit)["hits"]

    assert [hit["kind"] for hit in search(5)] == ["sessions", "sessions", "sessions", "sessions", "notes"]
    assert [hit["kind"] for hit in search(1)] == ["sessions"]
    reply = Tools(memory).call("memory_search", {"query": "disk quota exceeded", "limit": 3})
    assert re.findall(r"^\[(\w+)\]", reply, re.MULTILINE) == ["project", "sessions", "sessions"]


def test_every_event_on_a_cited_line_is_read(tmp_path):
    calls = []
    for number in range(6):
        calls.append(
            {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": f"job{number}"}}
        )
    session = Claude("busy").user("Run them all.").record("assistant", calls)
    memory = Memory("shop")
    run("import", session.write(tmp_path), "--store", "shop")
    expected = [f"job{number}" for number in range(6)]
    reply = Tools(memory).call("memory_read", {"path": "busy:2", "place": "sessions"})
    assert re.findall(r"job\d", reply) == expected
    assert re.findall(r"job\d", run("show", "busy:2", "--context", 0)) == expected


def test_hidden_instruction_files_do_not_shorten_a_page_of_history(database, tmp_path):
    memory = Memory("shop")
    for name in ("a.md", "b.md", "c.md"):
        memory.write(name, "text")
    store = store_of(database, memory)
    instructions = tmp_path / "CLAUDE.md"
    for text in ("one", "and two", "and then three"):
        instructions.write_text(text)
        notes.scan(database, store, [instructions])
    versions = versions_of(database, store, None, limit=2, with_instruction_files=False)
    assert [version.path for version in versions] == ["c.md", "b.md"]
    assert versions_of(database, store, None, limit=1)[0].path == str(instructions)
