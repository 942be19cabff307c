"""Wikis that release 0.1.0 wrote, with rules and with a model. They are never written again."""

import shutil
from pathlib import Path

import pytest

from dreamwell.wiki.check import check_wiki

RELEASED = Path(__file__).parent.parent / "released" / "wiki-0.1.0"


@pytest.fixture
def released(farm, tmp_path):
    def open_wiki(kind):
        root = shutil.copytree(RELEASED, tmp_path / "released")
        farm.sources, farm.out, farm.focus = root / "docs", root / kind, None
        return farm

    return open_wiki


def test_check_finds_their_junk_and_a_build_clears_it(released, run):
    wiki = released("rules")
    data = run("wiki", "check", wiki.out, "--json", status=1)
    assert [fault["path"] for fault in data["markup"]] == [
        f"sources/{name}.md" for name in ("bowls", "cups", "jugs")
    ]
    assert [fault["path"] for fault in data["meaningless_topics"]] == ["topics/tabitem.md"]
    assert data["quotes"] and not (data["stale_quotes"] or data["dead_links"])
    wiki.build()
    whole = "".join(wiki.pages().values())
    assert "fired at 950 degrees" in whole and "TabItem" not in whole and "forum" not in whole
    assert check_wiki(wiki.database, wiki.out).is_sound and not wiki.build().dream.changes


@pytest.mark.parametrize("kind", ["rules", "model"])
def test_a_page_that_its_owner_edited_stays(released, kind):
    wiki = released(kind)
    edited = ["sources/cups.md", *(path for path in wiki.pages() if path.startswith("topics/"))]
    for path in edited:
        wiki.append(path, "\nA remark of my own.\n")
    before = wiki.pages()
    assert not [change for change in wiki.build().dream.changes if change.path in edited]
    (wiki.sources / "cups.mdx").write_text("Cups are fired at a heat of 20 degrees.")
    changes = wiki.build().dream.changes
    assert [change.decision for change in changes if change.path == "sources/cups.md"] == ["open"]
    assert all(wiki.pages()[path] == before[path] for path in edited)


def test_what_a_model_wrote_is_kept_and_no_document_is_read_again(released, scripted):
    wiki = released("model")
    assert check_wiki(wiki.database, wiki.out).is_sound
    wiki.build()
    pages = wiki.pages()
    assert "- Firing takes 900 degrees. ([bowls.mdx:11](../../docs/bowls.mdx#L11" in pages["sources/bowls.md"]
    assert "> Bowls are fired at 900 degrees" in pages["sources/bowls.md"]
    assert "- All are fired in the big kiln. ([bowls.mdx:11]" in pages["topics/heat.md"]
    assert "Firing takes 1000 degrees." in pages["topics/heat.md"]
    assert check_wiki(wiki.database, wiki.out).is_sound
    model = scripted()
    wiki.build(model)
    assert not model.read


def test_check_finds_a_page_of_markup_that_no_build_wrote(farm):
    (farm.out / "topics").mkdir(parents=True)
    (farm.sources / "tabs.mdx").write_text("<TabItem value='a'>\n\nThe rent is due.\n\n</TabItem>\n")
    pages = {
        "index.md": "[a](a.md), [b](topics/tabitem.md) and [c](topics/money.md)",
        "a.md": "import Tabs from '@theme/Tabs';\n\n<Tabs groupId='systems'>Rent.</Tabs>\n",
        "topics/tabitem.md": "# TabItem\n\nSee `tabs.mdx`.",
        "topics/money.md": "# Money matters\n\nSee `tabs.mdx`.",
    }
    for path, text in pages.items():
        (farm.out / path).write_text(text)
    result = check_wiki(farm.database, farm.out, farm.sources)
    assert [fault.path for fault in (*result.markup, *result.meaningless_topics)] == [
        "a.md",
        "topics/tabitem.md",
    ]
