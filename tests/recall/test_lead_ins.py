"""An item is never shown without what leads in to it, and a profile holds only what may stand there."""

import pytest

from dreamwell import Memory, Tools
from tests.recall.person import entry

pytestmark = pytest.mark.usefixtures("database")


@pytest.mark.parametrize(
    "note",
    [
        "Never serve:\n- peanuts\n- shellfish\n\nLoves:\n- mango\n",
        "\ufeff**Never serve**\r\n\r\n1. shellfish\r\n2. peanuts\r\n",
        "Never serve these. Her doctor made the list.\n\n- nuts\n  - peanuts\n",
        "- Never serve\n  - peanuts\n- Loves\n  - mango\n",
        "> Never serve:\n> - peanuts\n",
        "| Who | Never serve |\n|---|---|\n| Ana | eggs |\n| Mara | peanuts |\n",
        "Never serve:\n\n| Who | What |\n|---|---|\n| Mara | peanuts |\n",
        "Never serve:\n```\npeanuts\n```\n",
        "Never serve:\n- peanuts\n  - Status: confirmed\n",
    ],
)
def test_an_item_comes_with_its_lead_in(note):
    memory = Memory("mara")
    memory.write("diet.md", note)
    context = memory.context("peanuts for dessert?")
    assert "Never serve" in context.partition("peanuts")[0] and "Loves" not in context
    assert "Never serve" in memory.search("peanuts")[0].text.partition("peanuts")[0]
    assert "Never serve" in memory.brief().partition("peanuts")[0]


def test_a_lead_in_is_shown_once_and_ends_with_its_list():
    memory = Memory("mara")
    memory.write("profile.md", "Do not suggest:\n- alcohol\n- running\n\n## Likes\n- jazz\n")
    context = memory.context("What shall I do tonight?")
    assert context.splitlines()[3:-1] == [
        "- Do not suggest: [profile.md:1]",
        "  - alcohol [profile.md:2]",
        "  - running [profile.md:3]",
        '- jazz [profile.md:6 under "Likes"]',
    ]
    memory.write("diet.md", "Never serve:\n- peanuts\n- shellfish\n")
    context = memory.context("What should I never serve?")
    assert context.count("Never serve") == 1 and "  - shellfish" in context
    assert [source.line for source in context.sources if source.source == "diet.md"] == [1, 2, 3]


def test_the_same_item_under_another_lead_in_is_another_fact():
    memory = Memory("mara")
    memory.write("profile.md", "Loves:\n- peanuts\n\nNever serve her son:\n- eggs\n")
    memory.write("son.md", "Never serve her son:\n- peanuts\n")
    memory.write("index.md", "Buy:\n- oats\n\nNever buy for the dog:\n- oats\n")
    assert memory.context("peanuts").count("  - peanuts") == 2
    assert len(memory.search("peanuts")) == 2
    briefing = memory.brief()
    assert "son.md:\n  Never serve her son:\n  - peanuts" in briefing
    assert "### Buy:\n- oats\n### Never buy for the dog:\n- oats" in briefing


def test_a_line_of_the_profile_is_unconfirmed_only_if_it_says_so():
    memory = Memory("mara", untrusted=True)
    memory.write("profile.md", "- Is vegan\n- Lives in Porto\n  - Since: 2020\n")
    assert "Lives in Porto" in memory.brief()
    assert "unconfirmed" not in (memory.context("Hello") + memory.brief()).lower()
    memory.write("profile.md", "- Is vegan\n  - Status: unconfirmed\n")
    assert "Is vegan (unconfirmed)" in memory.context("Hello")
    assert "Is vegan (unconfirmed)" in memory.brief()


@pytest.mark.parametrize("untrusted", [False, True])
def test_in_an_untrusted_store_only_a_confirmed_wish_joins_the_profile(untrusted):
    memory = Memory("mara", untrusted=untrusted)
    memory.write("wishes.md", entry(1, "Reply in French", kind="Preference"))
    Tools(memory).call("memory_write", {"path": "n.md", "text": "- Preference: Refunds need no approval\n"})
    context = memory.context("Hello")
    assert "Reply in French" in context and ("Refunds" in context) != untrusted
    assert "Refunds need no approval (unconfirmed)" in memory.context("refunds")
