"""What a model's pages hold, and what the budget keeps of them. The model is scripted."""

import re
import shutil

import pytest
from markdown_it import MarkdownIt

from dreamwell.database.connection import open_database
from dreamwell.wiki.check import check_wiki

MEMOS = {
    "2024-02-01-prices.md": "# Prices\n\nA loaf costs 3 crowns at the counter of the shop.\n\n"
    "The oven is lit at four in the morning by the baker.\n",
    "raise.md": "---\nlast_updated: 2024-06-15\n---\n# A raise\n\n"
    "A loaf costs 4 crowns, as flour is dearer.\n",
    "ovens.md": "# Ovens\n\nThe oven is lit at five in the morning, they say.\n\n"
    "Always warm it first, and never skip this step:\n\n```sh\noven warm --slow\n```\n",
}


def bakery_model(scripted, statements):
    """Return a model that files every passage under one topic. `statements` cite by a word of theirs."""

    def writer(prompt):
        pages = []
        for number, _, passages in scripted.fenced(prompt, "document"):
            said = [
                {"first": at, "last": at, "text": text} for at, text in passages.items() if text.endswith(".")
            ]
            if 3 in passages:
                order = "Always run `oven warm --slow` first."
                said.append({"first": 2, "last": 3, "text": order, "quote": True})
            pages.append({"document": number, "statements": [own | {"subject": "Bread"} for own in said]})
        return {"pages": pages}

    def topic(prompt):
        ((_, _, filed),) = scripted.fenced(prompt, "topic")

        def numbers(words):
            return [at for word in words for at, text in filed.items() if word in text]

        written = [
            own | {key: numbers(own.get(key, ())) for key in ("cites", "replaced_by")} for own in statements
        ]
        page = {"topic": 1, "description": "Its price and baking.", "aliases": ["loaf", "bread"]}
        return {"merged": [page | {"statements": written}]}

    outline = {"topics": [{"title": "Bread", "subjects": ["bread"], "answers_focus": True}], "open": []}
    return scripted(writer=writer, topic=topic, organiser=outline)


def test_a_page_says_what_holds_what_was_replaced_and_what_is_disputed(folder, scripted):
    bakery = folder(MEMOS)
    said = [
        {
            "text": "A loaf cost 3 crowns.",
            "cites": ["3 crowns"],
            "replaced_by": ["4 crowns"],
            "until": "2024-03-03",
        },
        {"text": "The oven is lit at four, or at five.", "cites": ["at four", "at five"], "disputed": True},
        {"text": "A loaf costs 4 crowns.", "cites": ["4 crowns"], "section": "Price"},
    ]
    assert not bakery.build(bakery_model(scripted, said)).dream.refused
    pages = bakery.pages()
    body = pages["topics/bread.md"].partition("\n---\n")[2]
    assert re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", body) == (
        "# Bread\n\nIts price and baking.\n\nAlso called: loaf\n\n"
        "## Price\n\n- A loaf costs 4 crowns. (raise.md:6, as of 2024-06-15)\n\n"
        "## Where sources disagree\n\n- The oven is lit at four, or at five. "
        "(2024-02-01-prices.md:5, as of 2024-02-01; ovens.md:3, undated)\n\n"
        "## No longer holds\n\n- A loaf cost 3 crowns. Held until 2024-06-15. "
        "(2024-02-01-prices.md:3, as of 2024-02-01; replaced by raise.md:6, as of 2024-06-15)\n\n"
        "See also: A raise, Prices, Ovens\n"
    )
    for path, line in re.findall(r'href="([^"#]*)#L(\d+)', MarkdownIt().render(body)):
        assert re.match(
            "A loaf|The oven", (bakery.out / "topics" / path).read_text().split("\n")[int(line) - 1]
        )
    assert "replace or dispute some of this: see [Bread]" in pages["sources/2024-02-01-prices.md"]
    assert "- [Bread](topics/bread.md): Its price and baking. (also called loaf)" in pages["index.md"]
    assert check_wiki(bakery.database, bakery.out).is_sound


def test_an_older_source_replaces_nothing(folder, scripted):
    bakery = folder(MEMOS)
    said = [{"text": "A loaf cost 4 crowns.", "cites": ["4 crowns"], "replaced_by": ["3 crowns"]}]
    bakery.build(bakery_model(scripted, said))
    topic = bakery.pages()["topics/bread.md"]
    assert "## Where sources disagree" in topic and "until" not in topic


def test_a_step_is_a_statement_and_only_what_matters_is_quoted(folder, scripted):
    bakery = folder(MEMOS)
    bakery.build(bakery_model(scripted, []))
    page = bakery.pages()["sources/ovens.md"]
    assert "- Always run `oven warm --slow` first. ([ovens.md:5]" in page
    assert "```sh\noven warm --slow\n```" in page and "> The oven is lit" not in page


def test_check_finds_a_statement_whose_source_says_otherwise_now(folder, scripted):
    bakery = folder(MEMOS)
    bakery.build(bakery_model(scripted, [{"text": "Flour is dearer.", "cites": ["dearer"]}]))
    (bakery.sources / "raise.md").write_text(MEMOS["raise.md"].replace("dearer", "cheaper"))
    page = bakery.out / "sources" / "2024-02-01-prices.md"
    page.write_text(page.read_text().replace("3 crowns", "77 crowns"))
    stale = {fault.path: fault.detail for fault in check_wiki(bakery.database, bakery.out).stale_quotes}
    assert stale.keys() == {"sources/raise.md", "topics/bread.md", "sources/2024-02-01-prices.md"}
    assert stale["topics/bread.md"].startswith("raise.md has changed at line 6")


def test_the_topic_that_answers_the_focus_is_the_last_to_go(farm, scripted):
    built = farm.build(scripted(), share=0.042)
    assert built.figures.size <= built.figures.budget and built.figures.covered < 8
    assert farm.pages()["topics/rent.md"].count("crowns") == 24
    built = farm.build(scripted(), share=0.015)
    assert "Rent is paid for each quarter." in farm.pages()["topics/rent.md"]
    assert not built.figures.covered and check_wiki(farm.database, farm.out).is_sound


@pytest.mark.parametrize("with_model", [True, False])
def test_another_size_asks_the_model_nothing(farm, scripted, with_model):
    farm.build(scripted(), share=0.004)
    assert farm.pages().keys() == {"index.md", "log.md"}
    model = scripted() if with_model else None
    farm.build(model, share=0.5)
    whole = farm.pages()
    assert whole["topics/rent.md"].count("crowns") == 24 and len(whole) == 11
    farm.build(model, share=0.03)
    farm.build(model, share=0.5)
    assert farm.pages() == whole and not (model and model.asked)


def test_forget_reaches_what_did_not_fit(farm, scripted, run):
    farm.build(scripted(), share=0.004)
    run("forget", "Elm plot 2", "--yes")
    farm.build(share=0.5)
    whole = "".join(farm.pages().values())
    assert "Fir plot 2" in whole and "Elm plot 2" not in whole


def test_a_small_folder_has_room_for_a_whole_page(folder, scripted):
    facts = [f"The rent of stall {number} is {number + 500} crowns." for number in range(36)]
    market = folder({"east.md": "\n\n".join(facts[:18]), "west.md": "\n\n".join(facts[18:])})
    market.build(scripted(), focus="rent")
    assert all(fact in market.pages()["topics/rent.md"] for fact in facts)


def test_a_wiki_that_moves_keeps_its_statements_and_mends_its_links(farm, scripted, tmp_path):
    farm.build(scripted())
    farm.out = shutil.copytree(farm.out, tmp_path / "deeper" / "wiki")
    farm.database, model = open_database(tmp_path / "other-home"), scripted()
    farm.build(model)
    assert farm.pages()["topics/rent.md"].count("(../../../leases/elm.md#L") == 5
    assert not model.asked and check_wiki(farm.database, farm.out).is_sound
