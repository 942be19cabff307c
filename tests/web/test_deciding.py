"""In Chromium: reviewing never does what the person did not mean."""

import json

import pytest

from dreamwell.dream.journal import short_id
from tests.commands import data, run
from tests.transcripts import Claude
from tests.web import stores

MINE = "Prices are whole cents."


@pytest.fixture
def dream(home):
    return stores.example(home)


@pytest.fixture
def tab(page, site):
    """Opens an address in another tab."""

    def open_tab(path):
        other = page.context.new_page()
        other.goto(site + path)
        return other

    return open_tab


def decisions(dream_id):
    return [change["decision"] for change in data("review", dream_id)["changes"]]


def written(dream):
    return b"".join(dream.files().values()).decode()


def reword(page, number, text=MINE):
    page.locator(f"#change-{number} .edit summary").click()
    page.locator(f"#change-{number} textarea").fill(text)


def click(page, number, name):
    page.locator(f"#change-{number}").get_by_role("button", name=name).first.click()


def accept_by_button(page):
    click(page, 3, "Accept")


def accept_by_key(page):
    page.locator("#change-3 .number").click()
    page.keyboard.press("a")


def accept_all(page):
    page.get_by_role("button", name="Accept all 4").click()


@pytest.mark.parametrize("accept", [accept_by_button, accept_by_key, accept_all])
def test_every_way_to_accept_writes_the_wording_in_the_editor(dream, site, page, expect, accept):
    page.goto(site + dream.path)
    reword(page, 3)
    accept(page)
    expect(page.locator("#change-3 .verdict")).to_have_text("Accepted")
    assert f"Preference: {MINE}" in written(dream)


def test_a_wording_that_is_set_aside_is_not_written_and_not_lost(dream, site, page, expect):
    page.goto(site + dream.path)
    reword(page, 3)
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.locator("#change-3 .verdict")).to_have_text("Accepted")
    assert MINE not in written(dream)
    click(page, 3, "Undo")
    expect(page.locator("#change-3 .verdict")).to_have_count(0)
    page.keyboard.press("e")
    expect(page.locator("#change-3 textarea")).to_have_value(MINE)


def test_without_javascript_a_wording_is_kept_and_written_too(dream, site, browser, expect):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(site + dream.path)
        reword(page, 3)
        click(page, 2, "Reject")
        expect(page.locator("#change-2 .verdict")).to_have_text("Rejected")
        page.get_by_role("button", name="Accept the other 3").click()
        expect(page.locator("#tally")).to_contain_text("All decided")
    assert f"Preference: {MINE}" in written(dream)
    assert decisions(dream.id) == ["accepted", "rejected", "accepted", "accepted"]


def test_a_wording_for_a_change_that_another_tab_accepted_is_refused_and_kept(dream, site, page, tab, expect):
    page.goto(site + dream.path)
    reword(page, 3)
    other = tab(dream.path)
    click(other, 3, "Accept")
    expect(other.locator("#change-3 .verdict")).to_have_text("Accepted")

    page.keyboard.press("Control+Enter")
    expect(page.locator("#toast")).not_to_be_empty()
    assert "Accepted change" not in page.locator("#toast").inner_text()
    expect(page.locator("#change-3 .problem")).to_contain_text("accepted elsewhere")
    assert MINE not in written(dream)

    click(page, 3, "Undo")
    click(page, 3, "Accept my wording")
    expect(page.locator("#toast")).to_have_text("Accepted change 3.")
    assert MINE in written(dream)


def test_a_refused_draft_and_its_reason_outlast_other_decisions(dream, site, page, expect):
    page.goto(site + dream.path)
    with (dream.folder / "dev-server.md").open("a") as note:
        note.write("- Edited by hand.\n")
    reword(page, 1, "The port is 9191.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#change-1 .problem")).to_contain_text("edited since")
    click(page, 2, "Reject")
    expect(page.locator("#change-2 .verdict")).to_have_text("Rejected")
    assert page.locator("#change-1 textarea").input_value() == "The port is 9191."
    expect(page.locator("#change-1 .problem")).to_be_visible()
    page.reload()
    expect(page.locator("#change-1 textarea")).to_be_visible()
    expect(page.locator("#change-1 textarea")).to_have_value("The port is 9191.")


@pytest.mark.parametrize("key", ["a", "r"])
def test_a_key_decides_nothing_whose_title_is_off_the_screen(dream, site, page, expect, key):
    page.goto(site + dream.path)
    # Only the foot of the first change is left, at the very top.
    page.evaluate("scrollBy(0, document.querySelector('#change-1').getBoundingClientRect().bottom - 70)")
    page.wait_for_function("scrollY > 0")
    page.evaluate("new Promise(requestAnimationFrame)")
    page.keyboard.press(key)
    expect(page.locator("#toast")).not_to_be_empty()
    assert decisions(dream.id)[0] == "open"


def test_a_key_first_shows_the_change_when_none_is_in_view(dream, site, page, expect):
    page.set_viewport_size({"width": 1280, "height": 400})
    page.goto(site + dream.path + "#account")
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("out of view", timeout=5000)
    assert set(decisions(dream.id)) == {"open"}
    expect(page.locator(".current header")).to_be_in_viewport(ratio=1)
    page.keyboard.press("a")
    expect(page.locator(".verdict")).to_have_text("Accepted")


def test_a_key_typed_ahead_decides_nothing_that_was_not_in_view(dream, site, page, expect):
    page.set_viewport_size({"width": 1280, "height": 600})
    page.goto(site + dream.path)
    held = []
    page.route("**/*change=1", lambda route: held.append(route))
    page.keyboard.type("aa")
    expect(page.locator("#toast")).to_have_text("Working…")
    held[0].continue_()
    expect(page.locator("#toast")).to_contain_text("Change 3 was out of view")
    assert decisions(dream.id) == ["accepted", "open", "open", "open"]


def test_a_button_of_an_outdated_tab_does_not_overturn_what_was_decided_since(dream, site, page, expect):
    run("reject", dream.id, 2, 3)
    page.goto(site + dream.path)
    run("accept", dream.id, 2)
    click(page, 2, "Undo")
    expect(page.locator("#change-2 .problem")).to_contain_text("accepted elsewhere")

    # The page offers changes 1 and 4. It has never shown 3 as open.
    run("undo", dream.id, 3)
    run("reject", dream.id, 4)
    page.get_by_role("button", name="Accept the other 2").click()
    expect(page.locator("#toast")).to_contain_text("Accepted 1 change. 1 change decided elsewhere")
    assert decisions(dream.id) == ["accepted", "accepted", "open", "rejected"]


def test_a_rejection_in_a_tab_of_an_older_dream_holds_in_the_newer(project, site, page, tab, expect):
    project.note("MEMORY.md", "- The dev server listens on port 8080.\n")
    older = stores.dream_of(project.add(Claude().user("The dev server listens on port 9090 now.")))
    page.goto(site + older.path)
    newer = stores.dream_of(project.add(Claude().user("From now on, always keep prices in cents.")))
    other = tab(newer.path)
    click(page, 1, "Reject")
    expect(page.locator("#change-1 .verdict")).to_have_text("Rejected")

    other.get_by_role("button", name="Accept all 2").click()
    expect(other.locator("#tally")).to_contain_text("All decided")
    assert decisions(newer.id) == ["rejected", "accepted"]
    assert "9090" not in written(newer)


def test_back_closes_a_transcript_and_stays_in_the_review(dream, site, page, expect):
    page.goto(site + dream.page("map"))
    page.goto(site + dream.path)
    page.locator("#change-1 .quote").first.click()
    expect(page.locator("#sheet #cited")).to_be_visible()
    page.go_back()
    assert page.url == site + dream.path
    expect(page.locator("#sheet")).to_be_hidden()
    page.go_forward()
    expect(page.locator("#sheet #cited")).to_be_visible()

    # Closed by hand, it leaves nothing for Back to step through.
    page.keyboard.press("Escape")
    page.wait_for_function("!history.state")
    page.go_back()
    page.wait_for_url("**/map")


def test_a_merge_shows_the_copy_that_stays_and_says_that_a_file_goes(project, site, page, expect):
    for name in ("vans.md", "vans-copy.md"):
        project.note(name, "# Vans\n\n- The vans leave at six.\n")
    project.note(
        "jars.md",
        "- Jars go on top.\n" + "".join(f"- Shelf {n}.\n" for n in range(9)) + "- Jars go on top.\n",
    )
    page.goto(site + stores.dream_of(project.add(Claude().user("Hello"))).path)
    files, lines = (page.locator(".change", has_text=name) for name in ("vans-copy.md", "jars.md"))
    assert "this file is deleted" in files.inner_text()
    expect(files.locator(".diff", has_text="this copy stays")).to_contain_text("The vans leave at six.")
    expect(lines.locator(".kept")).to_contain_text("Jars go on top.")
    assert "deleted" not in lines.inner_text()


def test_the_waiting_page_says_what_to_do_at_each_step(project, site, page, expect):
    dream = stores.dream_of(project.add(Claude().user("Please keep prices in cents.")), "--model", "agent")
    page.goto(site + dream.path)
    assert "Open Claude Code or Codex" in page.locator("main").inner_text()
    while task := json.loads(run("task", "next")):
        answer = {name: [] for name in task["schema"]["properties"]}
        run("task", "answer", task["id"], input=json.dumps(answer))
    expect(page.locator("h1")).to_have_text("Every task has its answer.")
    expect(page.locator(".command")).to_have_text(f"dreamwell resume {short_id(dream.id)}")


@pytest.mark.parametrize("width", [320, 390])
def test_the_bar_is_one_line_on_a_phone(tmp_path, site, page, width):
    dream = stores.many_changes(tmp_path, 130)
    run("accept", dream.id, *range(1, 12))
    run("reject", dream.id, *range(12, 24))
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(site + dream.path)
    assert page.locator("#tally").bounding_box()["height"] < 30
    assert page.locator("#bar").bounding_box()["height"] < 64
    assert page.evaluate("document.querySelector('#bar').scrollWidth") <= width
