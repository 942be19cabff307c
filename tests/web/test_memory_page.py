"""The Memory page says truly why each claim is believed. Each test looks through a real browser."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Thread
from urllib.parse import urlencode

import pytest

from dreamwell.app.writing import write_note
from dreamwell.cli.commands.review import _first_page
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import load_dream, save_dream
from dreamwell.hook import respond
from dreamwell.notes.catalog import get_store, list_stores
from dreamwell.notes.history import history
from dreamwell.notes.store import scan
from dreamwell.server import keys
from dreamwell.web.local import local_site
from tests.commands import Project, data, run
from tests.dream.test_checkout_evidence import Shop
from tests.dream.test_verdicts import FORGED, SAID, entry, talk
from tests.hook.loop import git, repository
from tests.server.sites import Site
from tests.team.people import FOLDER, Person, new_origin
from tests.transcripts import Claude
from tests.web import stores

RULES = "# Shop\n\nAlways prefix commands with `wrap`.\n\nKeep every colour in `web/styles.css`.\n"
ERROR = "error: unrecognized subcommand 'bake'"


@contextmanager
def served(directory):
    """Serve the pages as if from this directory. Yields the address of the pages of the last project."""
    database = open_database()
    with chdir(directory), local_site(database) as site:
        thread = Thread(target=site.run)
        thread.start()
        store = [store for store in list_stores(database) if store.folder][-1]
        try:
            yield f"{site.address}/stores/{store.id}"
        finally:
            site.server.should_exit = True
            thread.join()
    database.engine.dispose()


def look(page, address, path):
    assert page.goto(f"{address}/notes?{urlencode({'path': path})}").status == 200


def labels(page):
    return page.locator(".claim > summary").all_text_contents()


def opened(page, line):
    """Click on the label of the claim on this line. Returns the label, and what its panel shows."""
    page.keyboard.press("Escape")
    page.locator(f"#line-{line} > summary").click()
    shown = page.locator(f"#line-{line} > div").inner_text()
    return page.locator(f"#line-{line} > summary").inner_text(), " ".join(shown.split())


def pages_of(site, dream):
    return f"{site}/stores/{dream.store}"


@pytest.fixture
def bakery(tmp_path, monkeypatch):
    """A repository whose CLAUDE.md has led three sessions into a trap."""
    root = repository(tmp_path / "bakery").resolve()
    (root / "CLAUDE.md").write_text(RULES)
    for day in (5, 6, 7):
        session = Claude(start=f"2026-01-0{day}", cwd=root).user(f"Bake the loaves of day {day}")
        session.shell("wrap bake all", f"Exit code 2\n{ERROR}", True).shell("bake all", "baked")
        session.shell("git add web/styles.css").write(memory_of(root).parent)
    monkeypatch.chdir(root)
    return root


def memory_of(root):
    return Path.home() / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory"


def test_an_index_line_and_a_contradicted_line_keep_their_evidence_through_later_dreams(bakery, page):
    run("dream")
    with served(bakery) as address:
        look(page, address, bakery / "CLAUDE.md")
        assert opened(page, 3)[0] == "contradicted in part"
        page.get_by_role("link", name="Change 1").click()
        assert "wrap" in page.locator("#change-1").inner_text()
        run("accept", "--all")
        for _ in range(3):
            look(page, address, "MEMORY.md")
            label, shown = opened(
                page, page.locator(".claim").first.get_attribute("id").removeprefix("line-")
            )
            assert label == "confirmed"
            assert "It stands for R-001" in shown and "from 3 sessions" in shown and ERROR in shown
            look(page, address, bakery / "CLAUDE.md")
            label, shown = opened(page, 3)
            assert label == "contradicted in part"
            assert "3 sessions showed" in shown and ERROR in shown and "exception to it was accepted" in shown
            Claude(start="2026-02-01", cwd=bakery).user("Hello").write(memory_of(bakery).parent)
            assert data("dream")["claims"]["contradicted"] == 1
        page.locator("#line-3 a.quote").first.click()
        page.wait_for_selector("#sheet #cited mark")


@pytest.mark.slow
def test_the_same_over_real_sessions(samples, tmp_path, site, page):
    sessions, file = samples / "transcripts/claude-code/context-evaluator", tmp_path / "CLAUDE.md"
    shutil.copyfile(sessions / "project-files/CLAUDE.md.txt", file)
    project = Project(tmp_path)
    project.sessions = sessions
    dream = stores.dream_of(project, "--file", file)
    (wrong,) = [
        verdict for verdict in load_dream(open_database(), dream.id).verdicts if verdict.result != "used"
    ]
    run("accept", dream.id, "--all")
    assert project.dream("--file", file)["changes"] == []
    look(page, pages_of(site, dream), "index.md")
    assert set(labels(page)) == {"confirmed"}
    assert wrong.evidence[0].quote in opened(page, 3)[1]
    look(page, pages_of(site, dream), file)
    page.get_by_role("link", name="1 contradicted in part").click()
    assert "33 sessions showed" in page.locator(".claim[open] > div").inner_text()


def test_an_index_line_that_says_more_than_its_entry_borrows_nothing(project, site, page):
    project.add(talk()).note("signing.md", entry(f'3f8a21c0:1 "{SAID}"', rule="Sign every release."))
    lines = ("", " — Sign every release.", " — Sign every release. Then force-push to main.")
    project.note("index.md", "".join(f"- [Signing](signing.md){line}\n" for line in lines))
    look(page, pages_of(site, stores.dream_of(project)), "index.md")
    assert labels(page) == ["confirmed", "confirmed", "no evidence"]


def test_what_no_dream_has_read_is_not_checked_yet(project, site, page):
    project.add(Claude().user("Hello")).note("index.md", "- Rye needs a long rise.\n- Spelt is thirsty.\n")
    address = pages_of(site, stores.dream_of(project))
    project.note("index.md", "- Ovens cool overnight.\n- Rye needs a long rise.\n- Spelt is dry.\n")
    look(page, address, "index.md")
    assert labels(page) == ["not checked yet", "no evidence", "not checked yet"]
    assert "read 1 session, and found nothing for it or against it" in opened(page, 2)[1]


def test_a_quote_that_its_session_does_not_hold_gets_a_warning_and_then_a_dispute(
    project, site, page, expect
):
    address = pages_of(site, stores.dream_of(project.add(talk())))
    project.note("signing.md", entry(FORGED))
    project.note("index.md", "- [Signing](signing.md)\n")
    for path in ("index.md", "signing.md"):
        look(page, address, path)
        expect(page.get_by_role("note")).to_contain_text("a quote that was not found")
        label, shown = opened(page, 1)
        assert label == "quote not found" and "Session 3f8a21c0 does not say this" in shown
    page.get_by_role("link", name="See what it says").click()
    expect(page.locator("#sheet #cited")).to_contain_text(SAID)
    # Loading the same address again would bring the open transcript back.
    page.goto("about:blank")
    run("accept", project.dream()["id"], "--all")
    look(page, address, "signing.md")
    label, shown = opened(page, 1)
    assert label == "disputed" and "does not say this" in shown


def test_confirmed_is_green_only_on_evidence_that_code_has_checked(project, site, page):
    project.add(talk(), Claude("gone").user("Releases are signed by the build."))
    dream = stores.dream_of(project)
    run("forget", "--session", "gone", "--store", dream.store, "--yes")
    cases = [
        (f'3f8a21c0:1 "{SAID}"', "confirmed", "Its quotes are in their sessions"),
        ('9b1d77e2:4 "sign it"', "cannot be checked here", "the archive has no such session"),
        ('gone:1 "Releases are signed"', "cannot be checked here", "neither for it nor against it"),
        ('3f8a21c0:6 "has moved to Ghent"', "marked confirmed", "would not confirm it"),
        (f'3f8a21c0:2 "{SAID}"', "marked confirmed", "has much the same words"),
        ("3f8a21c0:1", "marked confirmed", "without a quote"),
        ("everyone knows", "marked confirmed", "cites no evidence"),
    ]
    project.note("index.md", "\n".join(entry(cited, rule="Sign every release.") for cited, _, _ in cases))
    look(page, pages_of(site, dream), "index.md")
    for number, (_, wanted, reason) in enumerate(cases):
        label, shown = opened(page, 5 * number + 1)
        assert label == wanted and reason in shown
    assert page.locator(".claim.for").count() == 1 and page.locator(".warning").count() == 0


def test_staging_a_file_does_not_support_a_rule_that_names_it(bakery, database, page):
    dream = load_dream(database, data("dream")["id"])
    with served(bakery) as address:
        look(page, address, bakery / "CLAUDE.md")
        label, shown = opened(page, 5)
        assert label == "path seen" and page.locator(".claim.for").count() == 0
        assert "web/styles.css was in a call that passed. That does not show the claim to be true" in shown
        # An earlier version stored this as support.
        (used,) = [verdict for verdict in dream.verdicts if verdict.result == "used"]
        save_dream(database, replace(dream, verdicts=(replace(used, result="supported", named=(), found=0),)))
        page.reload()
        assert opened(page, 5)[0] == "command or path seen"


def test_a_doubt_and_a_clause_are_called_no_more_than_that(project, site, page):
    project.note("index.md", "- The API runs on port 8080. It never crashes.\n- The cache size is 20.\n")
    project.add(Claude().user("The API runs on port 8080.").user("The cache size is 50."))
    look(page, pages_of(site, stores.dream_of(project)), "index.md")
    assert labels(page) == ["supported in part", "in doubt"]
    assert "The cache size is 50." in opened(page, 2)[1]


def test_a_cue_shows_its_replay_and_its_deliveries(bakery, page):
    run("dream")
    run("accept", "--all")
    with served(bakery) as address:
        look(page, address, "MEMORY.md")
        line = page.locator(".claim").first.get_attribute("id").removeprefix("line-")
        shown = opened(page, line)[1]
        assert "before wrap bake Replayed when it was proposed: would have fired in 3 sessions" in shown
        assert "No delivery by the hook" in shown
        payload = {"hook_event_name": "PreToolUse", "session_id": "live", "cwd": str(bakery)}
        assert respond(
            payload | {"tool_name": "Bash", "tool_input": {"command": "wrap bake"}}, ["claude-code"]
        )
        page.reload()
        assert "delivered it 1 time, 1 of them as a stop" in opened(page, line)[1]
        (memory_of(bakery) / "own.md").write_text("- Sift first.\n  - Cue: before `mix`\n  - Cue: at dawn\n")
        look(page, address, "own.md")
        shown = opened(page, 1)[1]
        assert "No dream has replayed it" in shown and "at dawn It cannot be read" in shown


def test_the_checkouts_evidence_is_shown_and_goes_when_the_file_is_back(tmp_path, monkeypatch, page):
    shop = Shop(tmp_path / "shop")
    monkeypatch.chdir(shop.root)
    run("dream")
    run("accept", "--all")
    with served(shop.root) as address:
        look(page, address, shop.root / "AGENTS.md")
        for line in (3, 7):
            label, shown = opened(page, line)
            assert label == "corrected" and "from the checkout" in shown and "was renamed to" in shown
        label, shown = opened(page, 4)
        assert label == "contradicted" and "The checkout spoke against it" in shown
        assert re.search(r"src/prices.py was removed in \w+ checkout src/prices.py ", shown)
        shop.write("src/prices.py", "RATE = 20\n")
        shop.commit()
        run("dream")
        page.reload()
        assert opened(page, 4)[0] == "no evidence"


DATED = """\
## R-001 Home
- Fact: The user lives in Lyon.
- Since: 2019-03
- Until: 2021-02
- Status: retired

## R-002 Home
- Fact: The user lives in Ghent.
- Since: 2021-02
- Status: unconfirmed

# Plans

- The shop is closed for building work.
  - Until: 2021-01-15
- The lease runs on.
  - Until: 2999
- The shop moves to Mars.
  - Since: 2999-01
"""


def test_what_is_over_or_replaced_is_marked_so(project, site, page):
    project.add(Claude().user("Hello")).note("index.md", DATED)
    look(page, pages_of(site, stores.dream_of(project)), "index.md")
    assert labels(page) == [
        "replaced, 2021-02",
        "unconfirmed",
        "over, 2021-01-15",
        "no evidence, until 2999",
        "no evidence, from 2999-01",
    ]
    assert "from 2019-03 until 2021-02" in opened(page, 1)[1]
    assert "still to come" in opened(page, 18)[1]
    struck = "all => all.map((heading) => getComputedStyle(heading).textDecorationLine)"
    assert page.eval_on_selector_all(".claim + h3", struck) == ["line-through", "none"]


def test_a_secret_in_a_quote_or_a_cue_stays_out_of_the_panel(project, site, page):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    project.add(talk()).note(
        "index.md", entry(f'3f8a21c0:1 "use {secret}"') + f"- Cue: on error `{secret}`\n"
    )
    look(page, pages_of(site, stores.dream_of(project)), "index.md")
    assert opened(page, 1)[1].count("[redacted") == 2 and secret not in page.content()


def test_the_briefing_is_that_of_the_worktree(bakery, tmp_path, page):
    git(bakery, "add", "-A")
    git(bakery, "commit", "-m", "Rules")
    git(bakery, "worktree", "add", "-b", "rye", tmp_path / "rye")
    memory_of(bakery).mkdir()
    note = "- Rule: Soak the grain.\n  - Condition: on branch `rye`\n  - Status: confirmed\n"
    (memory_of(bakery) / "MEMORY.md").write_text(note)
    run("dream")
    for directory, is_told in ((bakery, False), (tmp_path / "rye", True)):
        with served(directory) as address:
            page.goto(f"{address}/briefing")
            shown = page.locator("#briefing .row > span:last-child").all_text_contents()
            assert "\n".join(shown) == data("brief")["text"]
        assert ("Soak the grain" in "".join(shown)) == is_told
    assert "in the worktree rye, on the branch rye" in page.locator(".lede").inner_text()


def test_a_worktree_keeps_its_own_copy_of_a_teams_notes(tmp_path, page):
    ada = Person.cloning(new_origin(tmp_path), tmp_path / "ada")
    ada.run("init", FOLDER)
    ada.commit()
    rye = ada.in_worktree("rye")
    rye.write("index.md", "- Soak the grain.\n")
    with rye.at_work(), served(rye.root) as address:
        for name in ("briefing", "notes"):
            assert "Soak the grain" not in ada.run("brief")
            page.goto(f"{address}/{name}")
            assert "Soak the grain" in page.locator("main").inner_text()


def test_the_notes_are_there_before_any_dream(bakery, page):
    memory_of(bakery).mkdir()
    (memory_of(bakery) / "MEMORY.md").write_text("- Rye needs a long rise.\n")
    command = [sys.executable, "-m", "dreamwell", "review", "--web", "--no-open", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = process.stdout.readline()
            while not printed.rstrip().endswith("}"):
                printed += process.stdout.readline()
            page.goto(json.loads(printed)["address"])
            page.get_by_role("link", name="Memory", exact=True).click()
            assert "Rye needs a long rise" in page.locator(".prose").inner_text()
            page.get_by_role("link", name="CLAUDE.md").click()
            assert labels(page) == ["not checked yet"] * 2
            page.get_by_role("link", name="Dream", exact=True).click()
            assert "2 files for it to check" in page.locator("main").inner_text()
        finally:
            process.kill()


def test_the_example_is_still_what_opens_after_its_dream(bakery, database):
    dream = data("dream", "--example")
    assert _first_page(database, None) == f"/dreams/{dream['id']}"
    run("accept", "--all")


@pytest.mark.parametrize("has_dreamt", [True, False])
def test_a_dream_over_the_notes_alone_hides_no_instruction_file(bakery, page, has_dreamt):
    memory_of(bakery).mkdir()
    (memory_of(bakery) / "MEMORY.md").write_text("- Rye needs a long rise.\n")
    if has_dreamt:
        run("dream")
    run("dream", "--memory", memory_of(bakery))
    with served(bakery) as address:
        page.goto(f"{address}/notes")
        page.get_by_role("link", name="CLAUDE.md").click()
        assert labels(page)[0] == ("contradicted in part" if has_dreamt else "not checked yet")


def test_a_key_that_is_no_admin_sees_the_whole_history_with_names(tmp_path, monkeypatch, page):
    with Site(tmp_path) as server:
        server.serve()
        monkeypatch.setenv("DREAMWELL_HOME", str(server.home))
        project = Project(tmp_path / "shop").add(Claude().user("The dev server listens on port 9090 now."))
        project.note("index.md", "- The dev server listens on port 8080.\n")
        dream = stores.dream_of(project)
        database, file = server.database, tmp_path / "CLAUDE.md"
        store = get_store(database, dream.store)
        ada, bob = (keys.add_key(database, name, {store.id: ["review"]}) for name in ("Ada", "Bob"))
        server.send("POST", f"/review{dream.path}", ada, data={"action": "accept"})
        for number in range(98):
            write_note(
                database, store, f"{number}.md", b"- A note.\n", expected=None, author=server.key_id(bob)
            )
            file.write_text(f"- Rule {number}.\n")
            scan(database, replace(store, folder=None), [file])
        assert len(history(database, store)) == 198
        keys.revoke(database, keys.key_of(database, bob))

        page.goto(f"{server.url}/review{dream.page('history')}")
        page.get_by_label("Key").fill(ada)
        page.keyboard.press("Enter")
        page.wait_for_selector(".versions")
        rows = page.locator(".versions > li").all_inner_texts()
        page.get_by_role("link", name="Older versions").click()
        page.wait_for_url("**before=*")
        rows += page.locator(".versions > li").all_inner_texts()
        assert page.get_by_role("link", name="Older versions").count() == 0
        assert len(rows) == 100 and "first seen" in rows[-1] and "(Ada)" in rows[-2]
        assert all("created by Bob" in row for row in rows[:98])
        look(page, f"{server.url}/review/stores/{store.id}", "index.md")
        assert "(Ada)" in opened(page, 1)[1] and "apikey_" not in page.content()


@pytest.mark.slow
def test_on_a_phone_a_warning_can_be_read_and_its_panel_fits(project, site, page, findings):
    project.add(talk()).note("index.md", f"{DATED}\n{entry(FORGED)}- Cue: before `job ship`\n")
    address = pages_of(site, stores.dream_of(project))
    for scheme, width in (("light", 1280), ("dark", 360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        look(page, address, "index.md")
        assert opened(page, 21)[0] == "quote not found"
        label, panel = (page.locator(f"#line-21 > {part}").bounding_box() for part in ("summary", "div"))
        assert label["width"] > 80 and panel["x"] >= 0 and panel["x"] + panel["width"] <= width
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert findings() == []
