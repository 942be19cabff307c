"""In Chromium: what a dream's page and the home page show, held against what is then written."""

import pytest

from dreamwell import Memory
from dreamwell.dream.report import GROUPS
from tests.commands import data, run
from tests.dream.cued_project import CuedProject
from tests.dream.test_person import BATH, LEEDS, YORK, model, move
from tests.web import stores
from tests.web.every_kind import every_kind


@pytest.fixture
def shop(database, tmp_path, monkeypatch):
    project = CuedProject(database, tmp_path)
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def dream(shop, site, page):
    dream = every_kind(shop)
    page.goto(site + dream.path)
    return dream


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_text_contents()]


def accept(card, expect, name="Accept"):
    card.get_by_role("button", name=name, exact=True).click()
    expect(card.locator(".verdict")).to_have_text("Accepted")


def test_changes_stand_in_the_groups_of_the_report_and_a_group_is_accepted_whole(dream, page, expect):
    assert texts(page.locator(".group h2")) == list(GROUPS.values())
    for group in GROUPS:
        numbers = [str(change["number"]) for change in dream.report["changes"] if change["group"] == group]
        assert texts(page.locator(f"#group-{group} .number")) == numbers

    dream.card(page, "tea fact").get_by_role("button", name="Reject").click()
    page.locator("#group-facts").get_by_role("button", name="Accept these 2").click()
    expect(page.locator("#toast")).to_have_text("Accepted the group.")
    assert {change["summary"] for change in dream.decided("accepted")} == {"Market stall", "The rice fact"}
    expect(page.locator("#contents").get_by_role("link", name="Facts all decided")).to_be_visible()
    expect(page.locator("#group-tidying .change").first).to_be_focused()


@pytest.mark.parametrize(("key", "moment"), [("a", "before"), ("n", "after")])
def test_a_cue_has_its_replay_and_its_stop_can_be_left(dream, page, expect, key, moment):
    card = dream.card(page, "Stale client")
    stop, reminder = texts(card.locator(".cue"))
    assert stop.startswith("before make test It would have fired in 2 sessions, 2 of them just before")
    assert "It stops that call" in stop and "stops" not in reminder
    card.locator("h3").click()
    page.keyboard.press(key)
    expect(card.locator(".verdict")).to_have_text("Accepted")
    assert f"Cue: {moment} `make test`" in dream.shop.text()
    assert card.locator(".stop").count() == (moment == "before")


def test_a_group_can_be_accepted_with_no_stops(dream, http):
    http.post(dream.path, params={"group": "traps", "no_stops": 1}, data={"action": "accept"})
    assert [change["group"] for change in dream.decided("accepted")] == ["traps"]
    assert "Cue: after `make test`" in dream.shop.text()
    assert http.post(dream.path, params={"group": "nonsense"}, data={"action": "accept"}).status_code == 400


def test_the_checkout_and_the_dates_of_facts(dream, page, expect):
    renamed = dream.card(page, "till.py")
    expect(renamed.locator(".from-checkout")).to_contain_text("src/till.py was renamed to src/register.py in")
    expect(renamed.locator(".eyebrow")).to_contain_text("instruction file")
    expect(dream.card(page, "Market stall").locator(".period")).to_have_text("until 30 June 2099")
    mill = dream.card(page, "A new mill")
    expect(mill.locator(".period")).to_have_text("since November 2025")
    (closed,) = texts(mill.locator(".closed"))
    assert closed.startswith("Flour comes from Orla Mill.") and "from 2019 until November 2025" in closed
    accept(mill, expect)
    assert "Until: 2025-11" in (dream.shop.memory / "mill.md").read_text(encoding="utf-8")


def test_facts_that_are_written_already_closed_have_their_dates_and_quotes(site, page):
    memory = Memory("user-42")
    move(memory, "leeds", "york", "bath")
    dream = memory.dream(model=model(BATH, LEEDS, YORK, replaced=[("Leeds", "York"), ("York", "Bath")]))
    page.goto(f"{site}/dreams/{dream.id}")
    assert texts(page.locator(".period")) == ["since 1 May 2024"]
    assert sorted(texts(page.locator(".closed small"))) == [
        "Stays in the notes as history: from 2019 until October 2023.",
        "Stays in the notes as history: from October 2023 until 1 May 2024.",
    ]
    assert "moved to York last month" in texts(page.locator(".quote .words"))


def test_a_lesson_is_written_where_its_card_said(dream, page, expect):
    shop = dream.shop
    for words, kinds in (
        ("tea preference", ["note", "index"]),
        ("Stale client", ["note"]),
        ("Cut a release", ["note", "index", "skill"]),
    ):
        card = dream.card(page, words)
        said = [text.split()[1:3] for text in texts(card.locator(".destination"))]
        assert [kind for kind, _ in said] == kinds
        files = {(shop.root if kind == "skill" else shop.memory) / path.rstrip(",") for kind, path in said}
        before = all_files(shop)
        accept(card, expect)
        assert {file for file, text in all_files(shop).items() if before.get(file) != text} == files

    run("accept", dream.report["id"], dream.number("rice preference"), "--to", "AGENTS.md")
    page.reload()
    assert texts(dream.card(page, "rice preference").locator(".destination")) == [
        "the instruction file AGENTS.md"
    ]


def all_files(shop):
    return {file: file.read_bytes() for top in (shop.root, shop.memory) for file in top.rglob("*.md")}


@pytest.mark.parametrize(("button", "is_shared"), [("Accept", True), ("Accept only here", False)])
def test_a_wish_for_every_project_says_so_and_can_stay_here(dream, page, expect, button, is_shared):
    card = dream.card(page, "French commits")
    expect(card.locator(".destination")).to_contain_text("every project’s briefing")
    accept(card, expect, button)
    assert [change["every_project"] for change in dream.decided("accepted")] == [is_shared]
    assert ("French" in dream.shop.text()) != is_shared
    assert ("every project" in texts(card.locator(".destination"))[0]) == is_shared


def test_the_home_page_has_the_status_and_each_lessons_repeats(shop, site, page, expect):
    dream = every_kind(shop, goods=0)
    page.goto(site + dream.path)
    page.get_by_role("link", name="Home").click()
    expect(page.locator("h1")).to_have_text(f"{data('status')['open_changes']} changes to review.")

    shop.accept(dream.report, "--here")
    shop.from_now_on().trapped("three").untroubled("four").untroubled("five")
    shop.hook("PreToolUse", "make test")
    page.reload()
    status = data("status")
    expect(page.locator("h1")).to_have_text("3 sessions to dream over.")
    assert texts(page.locator(".figures dd")) == [
        str(status[name]) for name in ("notes", "sessions", "undreamt")
    ]
    expect(page.locator(".command")).to_contain_text("dreamwell dream")
    expect(page.locator("#setup")).to_contain_text("hooks not installed")

    lessons = shop.dream()["lessons"]
    page.reload()
    assert page.locator(".lessons tbody tr").count() == len(lessons)
    row = texts(page.locator(".lessons.repeated tbody tr > *"))
    assert row == ["Stale client", "2 sessions", "cued 1 time, 1 as a stop", "1 of 3 sessions"]
    expect(page.locator("#lessons")).to_contain_text("This shows no cause")
    page.get_by_role("link", name="Stale client").click()
    expect(page.locator("main")).to_contain_text("older than the schema")


def test_a_store_opens_on_its_dream_until_that_is_decided(home, http):
    dream = stores.example(home)
    assert http.get("/").url.path.endswith(dream.path)
    run("accept", dream.id, "--all")
    assert http.get("/").url.path.endswith(dream.page("home"))


@pytest.mark.slow
def test_axe_finds_nothing_serious_on_any_kind_of_change_or_at_home(dream, site, page, findings):
    def check():
        page.evaluate(
            "document.querySelectorAll('.settled, .folds > *').forEach((fold) => (fold.open = true))"
        )
        for scheme, width in (("light", 1280), ("dark", 320)):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            page.set_viewport_size({"width": width, "height": 800})
            assert findings() == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    run("accept", dream.report["id"], "--group", "facts")
    page.reload()
    check()
    dream.shop.accept(dream.report)
    dream.shop.from_now_on().trapped("three").dream()
    page.get_by_role("link", name="Home").click()
    page.wait_for_selector(".lessons.repeated")
    check()
