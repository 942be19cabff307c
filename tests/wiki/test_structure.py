"""A site in Markdown and MDX, with no model."""

import re

import pytest

from dreamwell.wiki.check import check_wiki
from dreamwell.wiki.reading import read_source

FOOTER = "Was this page of use to you? Tell us in the [forum][forum].\n\n[forum]: https://example.org/forum\n"
INSTALL = """---
title: Installing Kiln
sidebar_position: 1
---

import Tabs from '@theme/Tabs';
import {
  TabItem,
} from '@theme/TabItem';

export const Box = ({children}) => (

  <div>{children}</div>
);

[![Build](https://example.org/badge.svg)](https://example.org/ci)

<!-- a remark for editors -->

**Contents**

- [Packages](#packages)
- [Checking](#checking)

Kiln is installed from a package, and needs [Python](https://example.org/py_(3)) or <kbd>PyPy</kbd>.

## Packages {/* #packages */}
Pick the command for your system:

<Tabs groupId="os" values={[{label: 'a > b'}]}>
  <TabItem value="linux" label="Linux">

    ```sh title="shell"
    apt install kiln

    kiln setup
    ```

  </TabItem>
  <TabItem value="Windows">
    ```powershell
    winget install kiln
    ```
  </TabItem>
</Tabs>

:::warning Hot surface
Let the kiln cool for an hour before you open its door.
:::

"""
JUNK = (
    "import",
    "TabItem",
    "<Tabs",
    "children",
    "badge",
    "editors",
    ":::",
    "forum",
    "#packages",
    "Contents",
    "kbd",
)


def guide(name, front_matter=""):
    sections = [
        f"## Step {step}\n\nFor {name}, step {step} takes {step + 20} minutes at the lowest heat of all."
        for step in range(30)
    ]
    return f"---\ntitle: {name}\n{front_matter}---\n\n" + "\n\n".join(sections) + f"\n\n{FOOTER}"


@pytest.fixture
def site(folder):
    documents = {
        "start/install.mdx": INSTALL + guide("Drying").partition("\n---\n")[2],
        "start/_category_.json": '{\n  "label": "Start",\n  "position": 1\n}\n',
        "start/a-last.md": guide("Cooling", "sidebar_position: 10\n"),
        "start/firing.md": guide("Firing", "sidebar_position: 2\ndescription: How to fire a pot.\n"),
        "glazes/index.md": guide("Glazes", "weight: 2\n"),
        "about.md": guide("About"),
    }
    return folder(documents)


@pytest.mark.parametrize("focus", ["", "How do I install it?"])
def test_pages_have_the_prose_and_the_commands_and_no_markup(site, focus):
    built = site.build(focus=focus, share=0.5)
    pages = site.pages()
    assert not [word for word in JUNK for path in pages if word in pages[path] and path != "log.md"]
    page = pages["sources/install.md"]
    assert (
        "## Packages\n\nLine 28:\n> Pick the command for your system:\n\n"
        "*Linux:*\n```sh\napt install kiln\n\nkiln setup\n```\n\n"
        "*Windows:*\n```powershell\nwinget install kiln\n```"
    ) in page
    assert "Kiln is installed from a package, and needs Python or PyPy." in page
    for cited in (cited for change in built.dream.changes for cited in change.evidence):
        assert cited.quote in " ".join((site.sources / cited.session).read_text().split())
    assert check_wiki(site.database, site.out).is_sound and not built.dream.refused
    assert not site.build(focus=None).dream.changes


def test_the_install_command_is_among_the_last_things_to_go(site):
    site.build(share=0.15)
    assert "apt install kiln" in site.pages()["sources/install.md"]


def test_the_index_has_descriptions_and_the_folders_in_their_order(site):
    site.build()
    index = site.pages()["index.md"]
    listed = ["Sources", "About", "start", "Installing Kiln", "Firing", "Cooling", "glazes", "Glazes"]
    assert re.findall(r"(?m)^(?:## |- \[)([\w ]+)", index) == listed
    assert "(sources/firing.md): How to fire a pot." in index


def test_a_long_index_leads_to_lists_of_its_folders(folder):
    documents = {
        f"{kind}/{kind}-{number}.md": f"# {kind} {number}\n\nWhat {kind} {number} is for, said at length, "
        f"so that it fills its line.\n\nIt weighs {number} pounds, if it is a {kind}.\n"
        for kind, count in (("pot", 70), ("cup", 30))
        for number in range(count)
    }
    shop = folder(documents)
    (shop.sources / "bulk.json").write_text('{"a": 1},\n' * 50_000)
    shop.build()
    pages = shop.pages()
    assert len(pages["index.md"]) <= 8000 and "What cup 7 is for" in pages["index.md"]
    assert "What pot 7 is for" in pages["contents/pot.md"] and "sources/bulk.md" not in pages
    assert check_wiki(shop.database, shop.out).is_sound and not shop.build().dream.changes


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")]
)
def test_a_file_reads_the_same_however_it_was_saved(site, saved):
    site.build()
    before = site.pages()["sources/install.md"].partition("\n---\n")[2]
    file = site.sources / "start" / "install.mdx"
    file.write_bytes(saved(file.read_text()))
    site.build()
    assert site.pages()["sources/install.md"].partition("\n---\n")[2] == before


def test_a_topic_is_a_title_that_other_documents_link_to(folder):
    documents = {"glaze.md": guide("Glaze"), "heat.md": guide("Heat")}
    for name in ("Bowl", "Cup", "Jug", "Vase", *(f"Tile {letter}" for letter in "abcdefghij")):
        link = "[glaze](glaze.md)" if " " not in name else "clay"
        said = f"A {name} from Marsh Pottery takes two coats of {link}, and then dries overnight in the heat."
        documents[f"{name}.md"] = guide(name).replace("## Step 0", f"{said}\n\n## Step 0")
    shop = folder(documents)
    shop.build(share=1)
    (topic,) = (text for path, text in shop.pages().items() if path.startswith("topics/"))
    assert "# Glaze\n" in topic and topic.count("takes two coats of glaze") == 4
    assert check_wiki(shop.database, shop.out).is_sound


def test_a_clause_that_all_documents_share_is_kept_if_the_focus_asks_for_it(folder):
    clause = "No tenant may sublet the field without the owner's consent in writing."
    leases = folder(
        {f"{name}.md": guide(name).replace("## Step 9", f"{clause}\n\n## Step 9") for name in "WXYZ"}
    )
    leases.build(share=1)
    assert clause not in "".join(leases.pages().values())
    leases.build(focus="sublet")
    assert all(clause in leases.pages()[f"sources/{name}.md"] for name in "wxyz")


def test_part_of_a_long_list_says_so(folder):
    items = "".join(f"- Rule {number} is about the weather on the day.\n" for number in range(40))
    rules = folder({"rules.md": f"# Rules\n\nThese all apply:\n\n- Bring a zither along.\n{items}"})
    rules.build(focus="zither")
    assert "*In part:*\n> These all apply:\n> - Bring a zither along." in rules.pages()["sources/rules.md"]


@pytest.mark.parametrize(
    ("name", "text", "date"),
    [
        ("a.md", "---\nlast_update:\n  date: 2024-05-06\n---\nWords.", "2024-05-06"),
        ("2023-01-02-post.md", "Words.", "2023-01-02"),
        ("a.md", "# T\n\nPosted on 3 March 2021\n\nWords.", "2021-03-03"),
        ("a.md", "# T\n\nSupport ends on 2030-01-01.", ""),
        ("a.md", "# T\n\nName the file `2021-02-28-hello.md`\n\n```\n2020-01-01\n```", ""),
    ],
)
def test_only_structure_states_a_documents_date(name, text, date):
    source = read_source(name, text)
    assert (source.date if source.is_date_stated else "") == date


def test_an_entry_of_a_changelog_has_its_own_date():
    source = read_source(
        "news.md", "# News\n\n## 2.0 (2024-02-03)\n\nFaster.\n\n## 1.0 (2023-01-01)\n\nFirst."
    )
    assert [passage.date for passage in source.passages] == ["2024-02-03", "2023-01-01"]
