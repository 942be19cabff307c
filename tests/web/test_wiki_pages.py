"""A wiki's pages in a browser: what they read like, what their citations open, and where a search lands."""

import html
import re

import pytest

from dreamwell.dream.journal import load_dream
from dreamwell.notes.catalog import store_of_folder
from dreamwell.web.wikis import as_read
from dreamwell.wiki.markdown import sealed
from dreamwell.wiki.reading import read_source
from dreamwell.wiki.statements import Citation, Statement
from tests.commands import Project, data
from tests.server.sites import Site
from tests.transcripts import Claude
from tests.web import stores

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
COMMENTS = "".join(f"{{/* remark {number} */}}\n\n" for number in range(70))
OVENS = f"""---
title: Ovens
description: Heat.
---
import Tabs from '@theme/Tabs';

{COMMENTS}The [deck oven](https://example.com/deck) is lit at four in the morning,
and it takes an hour to come up to heat.

## Warming

Run `oven warm` before the first batch of the day:

```sh
oven warm
```

<script>alert(1)</script> <img src=x onerror=alert(2)> token={SECRET}

{COMMENTS}"""
PRICES = f"# Prices\n\n{COMMENTS}A loaf costs 4 crowns at the counter of the shop.\n\n{COMMENTS}"
FILLER = "".join(f"- Shelf {number} holds tins.\n" for number in range(120))


def line_of(text, words):
    return next(number for number, line in enumerate(text.split("\n"), 1) if words in line)


def build(folder, documents, *flags):
    for name, text in documents.items():
        (folder / "docs").mkdir(exist_ok=True)
        (folder / "docs" / name).write_text(text, encoding="utf-8")
    return data("wiki", "build", folder / "docs", "--out", folder / "wiki", *flags)["id"]


def bakery(database, folder):
    """Return a built wiki, with a topic whose statement has two citations."""
    documents = {"ovens.mdx": OVENS, "price list.mdx": PRICES}
    id = build(folder, documents)
    citations = []
    for name, words in (("price list.mdx", "A loaf costs"), ("ovens.mdx", "is lit at four")):
        line = line_of(documents[name], words)
        fingerprint = read_source(name, documents[name]).fingerprint(line, line)
        citations.append(Citation(name, line, line, "2024-06-15", fingerprint))
    statement = Statement(tuple(citations), "Bread is sold from five.").text("topics/bread.md", "../docs")
    (folder / "wiki/topics").mkdir(exist_ok=True)
    (folder / "wiki/topics/bread.md").write_text(
        sealed({"subjects": ["bread"]}, ["# Bread", FILLER + statement])
    )
    return stores.Dreamt(id, load_dream(database, id).store, folder / "wiki")


def wiki_over_a_store(database, folder):
    """Return a store, and a wiki whose page cites one of its sessions and two of its notes."""
    project = Project(folder / "shop")
    project.note("MEMORY.md", f"{FILLER}- Flour comes on Mondays.\n{FILLER}")
    project.note("old (gas) ovens.md", "- The oven is gas.\n")
    session = Claude("3f8a21c0-0000-4000-8000-000000000000")
    for number in range(1, 80):
        session.user("We bake rye on Fridays." if number == 40 else f"Step {number}.")
    shop = stores.dream_of(project.add(session))
    pages = Project(folder / "map")
    pages.note("log.md", sealed({}, ["# Log", f"Store: {shop.store}"]))
    statements = [
        "- Rye is weekly (localhost:8080). (3f8a21c0:40, as of 2026-01-05, user)\n> We bake rye on Fridays.",
        "- Flour and gas. (MEMORY.md:121; old %28gas%29 ovens.md:1, undated; 0badc0de:3, as of 2026-01-01)",
    ]
    pages.note("index.md", sealed({}, ["# Week", *statements]))
    return shop, stores.dream_of(pages.add(Claude().user("Hello")))


@pytest.fixture
def wiki(database, tmp_path):
    return bakery(database, tmp_path)


def highlighted(page):
    return [int(number) for number in page.locator("#source .row.found .at").all_inner_texts()]


def close_sheet(page, expect):
    page.keyboard.press("Escape")
    expect(page.locator("#sheet")).to_be_hidden()


def test_each_quote_opens_its_own_lines(wiki, site, page, expect):
    page.goto(site + wiki.page("notes?path=sources/ovens.md"))
    assert not re.search(r"Line \d|seal|\.\./|Source\b", page.locator(".prose").inner_text())
    page.locator("blockquote", has_text="deck oven").click()
    expect(page.locator("#sheet .row.found").first).to_be_in_viewport()
    assert highlighted(page) == [line_of(OVENS, "deck oven"), line_of(OVENS, "an hour")]
    shown = page.locator("#sheet").inner_text()
    assert "<script>alert(1)</script>" in shown and "token=" in shown and SECRET not in shown
    assert page.locator("#sheet :is(script, img, .warning)").count() == 0
    close_sheet(page, expect)
    page.locator("figure:has(pre) a").click()
    expect(page.locator("#sheet mark")).to_be_in_viewport()
    assert highlighted(page) == [line_of(OVENS, "```sh") + 1]


def test_selecting_a_quote_opens_nothing(wiki, site, page):
    page.goto(site + wiki.page("notes?path=sources/ovens.md"))
    box = page.locator("blockquote").first.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 10)
    page.mouse.up()
    assert "deck oven" in page.evaluate("getSelection().toString()")
    assert page.evaluate("document.activeElement.tagName") != "A"


def test_each_citation_opens_its_source_and_there_is_a_way_back(wiki, site, page, expect):
    page.goto(site + wiki.page("notes?path=topics/bread.md"))
    price, oven = line_of(PRICES, "A loaf"), line_of(OVENS, "is lit")
    statement = page.locator(".prose li").last
    assert statement.inner_text() == (
        f"Bread is sold from five. (price list.mdx:{price}, as of 2024-06-15; "
        f"ovens.mdx:{oven}, as of 2024-06-15)"
    )
    for link, line in zip(statement.locator("a").all(), (price, oven), strict=True):
        link.click()
        expect(page.locator("#sheet .row.found")).to_be_in_viewport()
        assert highlighted(page) == [line] and page.locator("#sheet .warning").count() == 0
        close_sheet(page, expect)
        expect(statement).to_be_in_viewport()
    page.goto(statement.locator("a").first.evaluate("(link) => link.href"))
    expect(page.locator(".row.found")).to_be_in_viewport()
    page.get_by_role("link", name="earlier lines").click()
    page.get_by_role("link", name="Back to the page").click()
    expect(page.locator("#found")).to_contain_text("Bread is sold")
    expect(page.locator("#found")).to_be_in_viewport()


def test_a_source_that_has_changed_or_gone_says_so(wiki, tmp_path, site, page, expect):
    def opens_with(link, warning):
        link.click()
        expect(page.locator("#sheet .warning")).to_contain_text(warning)
        expect(page.locator("#sheet .warning")).to_be_in_viewport()
        lines = highlighted(page)
        close_sheet(page, expect)
        return lines

    ovens, prices = tmp_path / "docs/ovens.mdx", tmp_path / "docs/price list.mdx"
    page.goto(site + wiki.page("notes?path=sources/ovens.md"))
    quote = page.locator("blockquote", has_text="deck oven")
    ovens.write_text(OVENS.replace(COMMENTS, "", 1))
    assert opens_with(quote, "have moved") == [7, 8]
    ovens.write_text(OVENS.replace("at four", "at six"))
    opens_with(quote, "no longer has the quoted words")
    page.goto(site + wiki.page("notes?path=topics/bread.md"))
    opens_with(page.get_by_role("link", name="ovens.mdx:"), "has changed here")
    prices.unlink()
    opens_with(page.get_by_role("link", name="price list.mdx:"), "no longer in docs")


def test_a_transcript_among_the_documents_opens_as_it_was_quoted(database, tmp_path, site, page, expect):
    talk = Claude().user("Hello there.").user('We call the rye "black gold", and bake it on Fridays.')
    build(tmp_path, {"talk.jsonl": talk.text()}, "--focus", "rye")
    store = store_of_folder(database, tmp_path / "wiki")
    page.goto(f"{site}/stores/{store.id}/notes?path=sources/talk.md")
    page.locator("blockquote", has_text="black gold").click()
    expect(page.locator("#sheet .row.found").last).to_contain_text('"black gold"')
    assert page.locator("#sheet .warning").count() == 0


def test_a_wiki_over_a_store_opens_its_sessions_and_notes(database, tmp_path, site, page, expect):
    shop, wiki = wiki_over_a_store(database, tmp_path)
    page.goto(site + wiki.page("notes"))
    assert page.locator(".top nav a").all_inner_texts() == ["Dream", "Wiki", "Map"]
    names = ["3f8a21c0:40", "MEMORY.md:121", "old (gas) ovens.md:1", "0badc0de:3"]
    assert page.locator("a.citation").all_inner_texts() == names
    page.locator("blockquote").click()
    expect(page.locator("#sheet #cited mark")).to_have_text("We bake rye on Fridays.")
    expect(page.locator("#sheet mark")).to_be_in_viewport()
    close_sheet(page, expect)
    page.get_by_role("link", name=names[1]).click()
    expect(page.locator("#sheet .row.found")).to_contain_text("Flour comes on Mondays")
    expect(page.locator("#sheet .row.found")).to_be_in_viewport()
    assert page.locator("#sheet .warning").count() == 0
    close_sheet(page, expect)
    page.get_by_role("link", name=names[2]).click()
    expect(page.locator("#sheet .row.found")).to_contain_text("The oven is gas")
    close_sheet(page, expect)
    (shop.folder / "MEMORY.md").write_text(FILLER * 2)
    (shop.folder / "old (gas) ovens.md").unlink()
    for name, warning in ((names[1], "has changed here"), (names[2], "no longer in")):
        page.get_by_role("link", name=name).click()
        expect(page.locator("#sheet .warning")).to_contain_text(warning)
        close_sheet(page, expect)
    page.get_by_role("link", name=names[3]).click()
    expect(page.locator("#toast")).to_contain_text("no session 0badc0de")


def test_a_hit_lands_on_its_passage_in_a_wiki_page_and_a_document(wiki, site, page, expect):
    page.goto(site + wiki.page("search?q=bread+sold"))
    hit = page.locator(".hits", has_text="Wiki pages").locator(".quote", has_text="is sold")
    assert hit.locator(".words").inner_text().startswith("Bread is sold from five. (price list.mdx:")
    assert not re.search(r'["\[\]]|unconfirmed', hit.inner_text())
    hit.click()
    expect(page.locator(".found")).to_contain_text("Bread is sold from five.")
    expect(page.locator("mark#found")).to_be_in_viewport()
    page.goto(site + wiki.page("search?q=warming"))
    assert not re.search(r"Line \d", page.locator(".hits", has_text="Wiki pages").inner_text())
    page.goto(site + wiki.page("search?q=counter&in=documents"))
    page.locator(".quote").first.click()
    expect(page.locator("#sheet mark", has_text="counter")).to_be_in_viewport()
    assert page.locator("#sheet .warning").count() == 0


def test_a_hit_lands_on_its_passage_in_a_note_and_a_session(tmp_path, site, page, expect):
    project = Project(tmp_path / "shop")
    code = "".join(f"knead --batch {number}\n" for number in range(150))
    note = project.note(
        "MEMORY.md",
        f"{FILLER}- Keep the **starter** cold.\n\n```sh\n{code}proof --overnight\n```\n\n"
        f"| Flour | Bin |\n|---|---|\n| spelt | 3 |\n\n{FILLER}",
    )
    session = Claude().shell("make", "".join(f"Step {number}.\n" for number in range(300)) + "No saffron.")
    shop = stores.dream_of(project.add(session))
    for word in ("starter", "overnight", "spelt"):
        page.goto(site + shop.page(f"search?q={word}&in=notes"))
        page.locator(".quote").first.click()
        expect(page.locator("mark#found")).to_have_text(word)
        expect(page.locator("mark#found")).to_be_in_viewport()
    note.write_text(FILLER)
    page.reload()
    expect(page.locator(".warning")).to_contain_text("has changed since the search")
    page.goto(site + shop.page("search?q=saffron"))
    page.locator(".quote").first.click()
    expect(page.locator("#sheet mark", has_text="saffron")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("excerpt", "shown"),
    [
        ("- Rye. ([a.md:3](../a.md#L3…", "Rye. (a.md:3…"),
        ('…"92a6"), undated)', "…, undated)"),
        (r"- See \[Ovens\](ovens.md).", "See [Ovens](ovens.md)."),
        ('From [a.md:3](../a.md#L3 "92a6"), undated:', ""),
    ],
)
def test_a_hit_in_a_page_has_no_markup_wherever_it_is_cut(excerpt, shown):
    assert as_read(excerpt) == shown


def test_only_a_key_that_may_read_a_source_opens_it(tmp_path, monkeypatch):
    (tmp_path / "served").mkdir()
    with Site(tmp_path / "served") as server:
        server.serve()
        monkeypatch.setenv("DREAMWELL_HOME", str(server.home))
        over_documents = bakery(server.database, tmp_path)
        shop, over_store = wiki_over_a_store(server.database, tmp_path)
        (tmp_path / "private.md").write_text("Not a source.")
        reader = server.key({over_documents.store: ["read"], over_store.store: ["read"]})
        of_both = server.key({over_store.store: ["read"], shop.store: ["read"]})

        def links(key, path):
            response = server.send("GET", f"/review{path}", key)
            assert response.status_code == 200 and 'class="citation"' in response.text
            return [html.unescape(found) for found in re.findall('data-sheet href="(.*?)"', response.text)]

        topic, index = over_documents.page("notes?path=topics/bread.md"), over_store.page("notes")
        assert links(reader, topic) == links(reader, index) == []
        document, (session, _, note, *_) = links(None, topic)[0], links(of_both, index)
        for address, key, refusal in ((document, None, 403), (session, of_both, 404), (note, of_both, 404)):
            assert server.send("GET", address, key).status_code == 200
            assert server.send("GET", address, reader).status_code == refusal
        for address in (
            document.replace("price+list.mdx", "../private.md"),
            note.replace("MEMORY.md", "../../private.md"),
            note.replace("MEMORY.md", str(tmp_path / "private.md")),
        ):
            response = server.send("GET", address, None)
            assert response.status_code in (400, 404) and "Not a source" not in response.text


@pytest.mark.slow
def test_a_wiki_is_accessible_and_fits_a_phone(wiki, site, page, expect, findings):
    for scheme, width in (("light", 1280), ("dark", 360)):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(site + wiki.page("notes?path=sources/ovens.md&line=12&q=oven"))
        assert findings() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.locator("figcaption a").first.click()
        expect(page.locator("#sheet .row.found").first).to_be_in_viewport()
        assert findings() == []
        # Loading the same address again would bring the open source back.
        page.goto("about:blank")
