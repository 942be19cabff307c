"""The briefing and the hook read a field in every way that the notes do."""

import pytest

from dreamwell.notes.claims import parse_claims
from dreamwell.notes.labels import FIELDS, STATUSES
from dreamwell.recall.entries import BriefingEntry, index_entries
from dreamwell.recall.hook_read import HookFiles

LAYOUTS = [
    "- Use the fax.\n  - {label}: {value}\n",
    "* Use the fax.\n\t+ **{label}：** {value}\n",
    "1. Use the fax.\n   1. __{label}__: `{value}` since May\n",
    "Use the fax.\n\n- *{label}*: {value}\n",
    "## R-001 Orders\n- Rule: Use the fax.\n- Owner: Ada\n- {label}: {value}\n",
    "## Orders\n- {label}: {value}\n- Rule: Use the fax.\n",
]


def shown(text):
    return [entry.text for entry in index_entries(text, "MEMORY.md")[0]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_retired_claim_is_left_out_however_it_is_spelled(layout):
    for label in (*FIELDS["status"], "STATUS"):
        for value in (*STATUSES["retired"], "Retired"):
            text = layout.format(label=label, value=value) + "\n## Other\n- Ring first.\n"
            assert parse_claims(text)[0].status == "retired"
            assert shown(text) == ["- Ring first."]


def test_a_retired_claim_takes_neither_its_parent_nor_its_neighbour_along():
    text = "- Orders\n  - Use the fax.\n    - Status: Retired\n  - Ring first.\n"
    assert shown(text) == ["- Orders\n  - Ring first."]


def test_the_last_status_counts():
    text = "- Use the fax.\n  - Status: retired\n  - Status: verified"
    assert shown(text) == [text]


@pytest.mark.parametrize("label", [*FIELDS["condition"], "**CONDITION**"])
def test_a_condition_is_read_however_it_is_spelled(label):
    [entry], _ = index_entries(f"- Use the fax.\n  - {label}: on branch `old`\n", "MEMORY.md")
    assert entry.branches == ("old",)


def test_a_race_condition_is_no_condition():
    [entry], _ = index_entries("- Mind the race condition: first seen on branch `old`\n", "MEMORY.md")
    assert entry.branches == ()


@pytest.mark.parametrize(
    ("added", "still_says"),
    [("* **status**: Retired\n", False), ("\n- 狀態：已廢棄\n", False), ("- Status page is down.\n", True)],
)
def test_the_hook_notices_a_field_that_was_added_by_hand(tmp_path, added, still_says):
    (tmp_path / "a.md").write_text(f"Rule: use the fax.\n{added}", encoding="utf-8")
    entry = BriefingEntry("confirmed", "- use the fax.", "a.md", source="Rule: use the fax.")
    assert HookFiles(str(tmp_path), []).still_says(entry, ["changed", "utf-8"]) == still_says
