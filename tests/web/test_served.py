"""The same pages under `dreamwell serve`, where a key's rights hold on every one."""

import re

import pytest

from dreamwell.notes.catalog import get_store
from dreamwell.notes.history import history
from dreamwell.recall.layers import set_shared
from dreamwell.server import keys
from dreamwell.server.audit import list_acts
from dreamwell.server.store_records import archive_served
from tests.commands import Project, data
from tests.server.sites import Site, until
from tests.transcripts import Claude
from tests.web import stores

PAGES = (
    "home",
    "dream",
    "notes",
    "history",
    "briefing",
    "map",
    "backtest",
    "search?q=port",
    "source?id=talk",
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("served")) as site:
        site.serve()
        yield site


@pytest.fixture
def new_store(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DREAMWELL_HOME", str(server.home))

    def make(name, *flags):
        project = Project(tmp_path / name)
        project.note("MEMORY.md", f"- The dev server listens on port 8080.\n- Ask {name} about the port.\n")
        session = Claude("talk").user(f"I am {name}, and the port has moved.")
        return stores.dream_of(project.add(session.user("The dev server listens on port 9090 now.")), *flags)

    return make


def send(server, key, path, **form):
    return server.send(
        "POST" if form else "GET", f"/review{path}", key, data=form or None, follow_redirects=True
    )


def test_a_key_sees_its_own_stores_and_no_trace_of_others(server, new_store):
    own, other = new_store("marigold"), new_store("juniper")
    key = server.key({own.store: ["review"], other.store: ["upload"]})
    for path in (own.path, *map(own.page, PAGES), "/", "/search?q=port"):
        response = send(server, key, path)
        assert response.status_code == 200, path
        assert "juniper" not in response.text and other.store not in response.text
        assert send(server, "", path).status_code == send(server, "wrong", path).status_code == 401
    assert "marigold" in send(server, key, "/search?q=port").text
    assert "juniper" in send(server, None, "/search?q=juniper").text.partition('class="quotes"')[2]
    (version,) = history(server.database, get_store(server.database, other.store))
    for path in (other.path, *map(other.page, PAGES), own.page(f"history?version={version.id}")):
        assert send(server, key, path).status_code == 404, path
    assert "juniper" not in send(server, key, own.page(f"notes?store={other.store}")).text
    assert send(server, key, f"/search?q=port&store={other.store}").status_code == 404
    assert send(server, key, other.path, action="accept").status_code == 404
    assert b"8080" in other.files()["MEMORY.md"]
    set_shared(server.database, *(get_store(server.database, each.store) for each in (own, other)))
    assert send(server, key, own.page("briefing")).status_code == 403


def test_deciding_takes_review_and_restoring_takes_write(server, new_store):
    dream = new_store("marigold")
    reader, reviewer, writer = (server.key({dream.store: [right]}) for right in ("read", "review", "write"))
    assert 'value="accept"' not in send(server, reader, dream.path).text
    for key in (reader, writer):
        assert send(server, key, dream.path, action="accept").status_code == 403
    assert b"8080" in dream.files()["MEMORY.md"]
    assert send(server, reviewer, dream.path, action="accept").status_code == 200
    new, old = history(server.database, get_store(server.database, dream.store))
    assert new.author.endswith(server.key_id(reviewer))
    for key, status, port in ((reviewer, 403, b"9090"), (writer, 200, b"8080")):
        assert send(server, key, dream.page("history"), version=old.id).status_code == status
        assert port in dream.files()["MEMORY.md"]
    act = (server.key_id(reviewer), "page_accept", dream.store)
    until(
        lambda: act in [(each.key, each.action, each.store) for each in list_acts(server.database, limit=50)]
    )
    archive_served(server.database, dream.store)
    assert send(server, reviewer, dream.path, action="undo").status_code == 403


def test_a_rejection_on_the_page_of_an_older_dream_holds_in_the_api(server, new_store):
    older = new_store("marigold")
    Claude("later").user("Hello.").write(older.folder.parent / "sessions")
    newer = data("dream", "--memory", older.folder, "--sessions", older.folder.parent / "sessions")["id"]
    key = server.key({older.store: ["review"]})
    assert [review["dream_id"] for review in server.get("/v1/reviews", key)["data"]] == [newer] != [older.id]
    send(server, key, older.path, action="reject", change=1)
    assert server.get("/v1/reviews", key)["data"] == []
    assert server.post(f"/v1/dreams/{newer}/accept", key, numbers="all")["done"] == []
    assert b"8080" in older.files()["MEMORY.md"]


def test_instruction_files_are_for_admin_keys(server, new_store, tmp_path):
    file = tmp_path / "CLAUDE.md"
    file.write_text("- The dev server listens on port 8080.\n")
    dream = new_store("marigold", "--file", file)
    key = server.key({dream.store: ["review", "write"]})
    assert send(server, key, dream.page(f"notes?path={file}")).status_code == 404
    assert "For an admin key to decide" in send(server, key, dream.path).text
    assert send(server, key, dream.path, action="accept").status_code == 403
    assert "8080" in file.read_text()
    assert send(server, None, dream.path, action="accept").status_code == 200
    assert "9090" in file.read_text()


def test_the_home_page_tells_only_an_admin_key_of_the_hosts_folders(server, new_store):
    dream = new_store("marigold")
    key = server.key({dream.store: ["review"]})
    send(server, key, dream.path, action="accept")
    assert str(dream.folder) in send(server, None, dream.page("home")).text
    assert str(dream.folder) not in send(server, key, dream.page("home")).text


def test_a_browser_signs_in_reviews_and_loses_access_with_its_key(server, new_store, page, expect, findings):
    dream = new_store("marigold")
    key = server.key({dream.store: ["review"]})
    page.goto(f"{server.url}/review{dream.path}")
    assert findings() == []
    page.get_by_label("Key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not a key")
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    page.wait_for_url(f"**{dream.path}")
    assert page.evaluate("document.cookie") == ""
    page.keyboard.press("a")
    expect(page.locator("#change-1 .verdict")).to_have_text("Accepted")
    assert b"9090" in dream.files()["MEMORY.md"]
    keys.revoke(server.database, keys.key_of(server.database, key))
    page.goto(f"{server.url}/review")
    expect(page.locator("h1")).to_have_text(re.compile("Sign in"))
    page.get_by_label("Key").fill(server.admin)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text(re.compile("Sign in"))
