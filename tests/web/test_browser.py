"""Reviewing in Chromium, with the files on disk checked after each step."""

from itertools import pairwise
from threading import Event, Thread

import pytest

from dreamwell.dream.report import Options, Runner
from dreamwell.dream.run import dream_over
from dreamwell.dream.sources import named
from dreamwell.progress import silent
from tests.commands import data, run
from tests.transcripts import Claude
from tests.web import stores


def decisions(dream):
    return [change["decision"] for change in data("review", dream.id)["changes"]]


def test_open_the_evidence_accept_reject_and_undo_by_mouse(home, site, page, expect):
    dream = stores.example(home)
    original = dream.files()
    page.goto(site + dream.path)
    first, second = page.locator("#change-1"), page.locator("#change-2")
    expect(first.locator("del mark").first).to_have_text("8080")
    expect(second.locator(".timeline")).to_contain_text("Seen in 3 of 4 sessions")

    first.locator(".quote").first.click()
    expect(page.locator("#sheet #cited mark")).to_have_text("The dev server listens on port 9090 now.")
    expect(page.locator("#sheet #cited .origin")).to_have_text("user")
    assert {"tool", "assistant"} <= set(page.locator("#sheet .origin").all_inner_texts())
    assert page.locator("#sheet .event:has(~ #cited)").count() and page.locator("#cited ~ .event").count()
    page.get_by_role("button", name="Close").click()
    assert dream.files() == original

    first.get_by_role("button", name="Accept", exact=True).click()
    expect(first.locator(".verdict")).to_have_text("Accepted")
    corrected = {path: text.replace(b"8080", b"9090") for path, text in original.items()}
    assert dream.files() == corrected != original

    second.get_by_role("button", name="Reject").click()
    expect(second.locator(".verdict")).to_have_text("Rejected")
    assert dream.files() == corrected
    assert decisions(dream) == ["accepted", "rejected", "open", "open"]

    first.get_by_role("button", name="Undo").click()
    expect(first.locator(".verdict")).to_have_count(0)
    assert dream.files() == original

    page.get_by_role("button", name="Accept the other 3").click()
    expect(page.locator("#tally")).to_contain_text("All decided")
    assert len(dream.files()) == len(original) + 1
    page.get_by_role("button", name="Undo accepted").click()
    expect(page.locator("#tally")).to_contain_text("3 to decide")
    assert dream.files() == original


def test_the_keyboard_alone(home, site, page, expect):
    dream = stores.example(home)
    original = dream.files()
    page.set_viewport_size({"width": 1280, "height": 1400})
    page.goto(site + dream.path)
    press = page.keyboard.press
    press("o")
    expect(page.locator("#sheet #cited")).to_be_in_viewport()
    press("a")
    press("Escape")
    # Typed without waiting: each key must still meet the change that it was meant for.
    page.keyboard.type("aru")
    expect(page.locator("#toast")).to_have_text("Undid change 3.")
    assert decisions(dream) == ["accepted", "open", "open", "open"]
    assert b"9090" in dream.files()["dev-server.md"]

    page.keyboard.type("e")
    press("ControlOrMeta+a")
    page.keyboard.type("Prices are whole cents.")
    press("Control+Enter")
    expect(page.locator("#change-3 .verdict")).to_have_text("Accepted")
    (added,) = (text for path, text in dream.files().items() if path not in original)
    assert b"Prices are whole cents." in added

    # Without the shortcuts: Tab reaches the buttons of the change that has the focus.
    expect(page.locator("#change-2")).to_be_focused()
    press("j")
    expect(page.locator("#change-4")).to_be_focused()
    press("Tab")
    press("Enter")
    expect(page.locator("#change-4 .verdict")).to_have_text("Accepted")
    assert b"(releases.md)" in dream.files()["MEMORY.md"]

    page.keyboard.type("/slots\n")
    expect(page.locator(".hits mark").first).to_be_visible()


def test_it_works_without_javascript_and_restores_a_version(home, site, browser):
    dream = stores.example(home)
    original = dream.files()["dev-server.md"]
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(site + dream.path)
        page.locator("#change-1").get_by_role("button", name="Accept", exact=True).click()
        page.wait_for_url("**#change-1")
        assert b"9090" in dream.files()["dev-server.md"]
        page.goto(site + dream.page("history?path=dev-server.md"))
        with page.expect_navigation():
            page.get_by_role("button", name="Restore").click()
        assert dream.files()["dev-server.md"] == original
        assert page.locator(".versions > li").count() == 3


def test_a_stale_change_and_a_refused_wording_say_so_and_lose_nothing(home, site, page, expect):
    dream = stores.example(home)
    page.goto(site + dream.path)
    with (dream.folder / "dev-server.md").open("a") as note:
        note.write("- Edited by hand.\n")
    edited = dream.files()
    page.keyboard.press("a")
    expect(page.locator("#change-1 .problem")).to_contain_text("dev-server.md has been edited since")
    page.keyboard.type("jje")
    wording = "Use ghp_" + "a1B2c3D4e5F6" * 3
    page.locator("#change-2 textarea").fill(wording)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#change-2 .problem")).to_contain_text("holds a secret")
    expect(page.locator("#change-2 textarea")).to_have_value(wording)
    assert dream.files() == edited


def test_hostile_text_stays_text(tmp_path, site, page):
    dream = stores.hostile(tmp_path)
    run("review", dream.id, "--html", tmp_path / "report.html")
    names = (
        "notes",
        "history?path=MEMORY.md",
        "briefing",
        "map",
        "source?id=hostile",
        "search?q=script+alert",
    )
    addresses = [
        site + dream.path,
        *(site + dream.page(name) for name in names),
        (tmp_path / "report.html").as_uri(),
    ]
    for address in addresses:
        page.goto(address)
        text = page.locator("main").text_content()
        assert "<script>alert(" in text, address
        assert not set(text) & set("\x1b\x07\u202e"), address
        assert page.locator("body :is(script, img, iframe, [onerror])").count() == 0, address
        targets = page.eval_on_selector_all("a", "all => all.map((a) => a.getAttribute('href'))")
        assert all(target.startswith(("/", "#")) for target in targets), address
    page.goto(site + dream.page("notes"))
    shown = page.locator(".prose").inner_text()
    for text in ("[press](javascript:alert(3))", "![pixel](http://127.0.0.1:9/pixel.png)", r"\x1b[31mred"):
        assert text in shown
    assert "[hidden]: http://127.0.0.1:9/definition" in shown and "<!-- a comment -->" in shown


@pytest.mark.slow
def test_axe_finds_nothing_serious_and_a_phone_never_scrolls_sideways(home, tmp_path, site, page, findings):
    dream = stores.example(home)
    run("accept", dream.id, 2)
    run("reject", dream.id, 3)
    run("review", dream.id, "--html", tmp_path / "report.html")
    names = ("notes?path=dev-server.md#line-9", "history?path=MEMORY.md", "briefing", "map", "backtest")
    paths = [*map(dream.page, names), "/search?q=port", "/nowhere", dream.path]
    for address in [(tmp_path / "report.html").as_uri(), *(site + path for path in paths)]:
        page.goto(address)
        for scheme, width in (("light", 1280), ("dark", 360)):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            page.set_viewport_size({"width": width, "height": 800})
            assert findings() == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
    page.keyboard.press("o")
    page.wait_for_selector("#sheet #cited")
    assert findings() == []
    page.evaluate("document.querySelector('#sheet-body').innerHTML = '<button></button>'")
    assert [id for _, id, _ in findings()] == ["button-name"]


def test_no_label_covers_another_on_a_map_of_200_pages(tmp_path, site, page, expect):
    page.goto(site + stores.linked_pages(tmp_path, 200).page("map"))
    # Labels point outwards, so they are closest where they meet the ring.
    dots = page.eval_on_selector_all(
        ".node circle",
        "all => all.map((dot) => dot.getScreenCTM()).map((at) => [at.e, at.f])",
    )
    size = page.eval_on_selector(
        ".node text",
        "(text) => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getCTM().a",
    )
    assert len(dots) == 200 and size >= 11
    assert all(abs(complex(*one) - complex(*other)) >= size for one, other in pairwise(dots))
    page.locator(".node.hub").first.focus()
    links = page.locator(".node.near").count() - 1
    assert links >= 19
    expect(page.locator("#map-caption")).to_contain_text(f"{links} links")


def test_the_page_follows_a_running_dream_to_its_end(database, project, site, page, expect):
    project.note("MEMORY.md", "- The dev server listens on port 8080.\n")
    project.add(Claude().user("The dev server listens on port 9090 now."))
    sources = named(database, project.memory, [project.sessions], [], silent)
    page.goto(site)
    expect(page.locator("h1")).to_have_text("No dream yet.")
    go = Event()
    runner = Runner(lambda stage, done, total: go.wait(60))
    dreaming = Thread(target=dream_over, args=[database, sources, Options(), runner])
    dreaming.start()
    try:
        expect(page.locator(".stage")).to_contain_text("Applying the rules")
    finally:
        go.set()
        dreaming.join()
    expect(page.locator("#change-1")).to_contain_text("9090")
