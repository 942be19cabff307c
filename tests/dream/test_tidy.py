import pytest

from benchmarks.folders import measure
from dreamwell.dream.gate import check
from dreamwell.dream.proposal import Edit, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.notes.note import Note
from tests.dream.rule_passes import run


def dream(notes):
    outcome = run(Record({path: Note(path, text.encode()) for path, text in notes.items()}, [], lambda _: []))
    assert outcome.refused == []
    assert run(outcome.accepting()).changes == ()
    return outcome


def tidied(notes):
    return {path: note.text for path, note in dream(notes).accepting().notes.items()}


def test_a_duplicate_is_kept_once():
    rule = "- Run the migrations before seeding.\n"
    notes = {"a.md": f"# Data\n{rule}- Seeds are small.\n", "b.md": f"# Set-up\n- Ask Ada.\n{rule.lower()}"}
    assert tidied(notes) == {"a.md": notes["a.md"], "b.md": "# Set-up\n- Ask Ada.\n"}


def test_a_note_that_only_repeats_another_goes_with_its_index_line():
    front = "---\nname: {}\ndescription: Do not restart the server\n---\n\n"
    notes = {
        "MEMORY.md": "- [One](one.md)\n- [Server](restart.md) — do not restart without asking\n",
        "one.md": front.format("one") + "Do not restart the server without asking the user first.\n",
        "restart.md": front.format("two") + "Do not restart the server without asking.\n",
    }
    assert tidied(notes) == {"MEMORY.md": "- [One](one.md)\n", "one.md": notes["one.md"]}


@pytest.mark.parametrize(
    "text",
    [
        "## v2\n### Changes\n- The header gained a length field.\n"
        "## v3\n### Changes\n- The header gained a length field.\n",
        "## Staging\n- Deploys need a second reviewer.\n## Production\n- Deploys need a second reviewer.\n",
        "- Run the linter before the tests.\n- Run the tests before the linter.\n",
        "1. Restart the worker pool.\n2. Wait.\n3. Restart the worker pool.\n",
        "## Build\n- Needs a running Docker daemon.\n## Tests\n- Needs a running Docker daemon.\n",
        "## Redis\n- Timeout: 30 seconds\n## Postgres\n- Timeout: 30 seconds\n",
    ],
)
def test_the_same_words_in_another_place_are_no_duplicate(text):
    assert dream({"notes.md": text}).changes == ()


def test_an_instruction_file_keeps_its_structure():
    assert dream({"/project/CLAUDE.md": "- Run the migrations before seeding.\n" * 2}).changes == ()


@pytest.mark.parametrize("moved", ["topics/deploy-steps.md", "deploy_steps.md", "deploy-steps-prod.md"])
def test_a_dead_link_is_repointed(moved):
    after = tidied({"MEMORY.md": "- [Deploying](deploy-steps.md#order) — how\r\n", moved: "Ship it.\n"})
    assert after["MEMORY.md"] == f"- [Deploying]({moved}#order) — how\r\n"


def test_a_dead_link_with_no_clear_heir_is_a_lead():
    outcome = dream({"MEMORY.md": "- [Two](api-v2.md)\n- [Three](api-v3.md)\n", "api-v3.md": "New.\n"})
    assert outcome.changes == ()
    assert "api-v2.md" in outcome.leads[0].summary


def test_passing_state_is_retired_and_rules_about_it_are_not():
    lasting = "- Never push from the current branch without asking.\n- Releases are cut from main.\n"
    passing = "- Currently on branch fix/login\n- There are 3 uncommitted files\n- 当前在 dev 分支\n"
    assert tidied({"notes.md": passing + lasting}) == {"notes.md": lasting}


def test_published_folders_lose_nothing_and_end_within_the_limit(samples):
    results = [measure(folder) for folder in (samples / "memory-folders").iterdir() if folder.is_dir()]
    assert all(each.loads and not (each.lost or each.again or each.report["refused"]) for each in results)
    assert sorted(len(each.report["changes"]) for each in results)[-2] <= 1


SHARED = "- Parcels go to the side entrance.\n"
CUSTOMERS = {
    "north.md": f"# Northwind\n{SHARED}- Pays late.\n",
    "c.md": f"# Contoso\n{SHARED}- Pays early.\n",
}


@pytest.mark.parametrize(
    "notes",
    [
        CUSTOMERS,
        {"northwind.md": f"{SHARED}- Pays late.\n", "contoso.md": f"{SHARED}- Pays early.\n"},
        {"notes.md": "".join(f"#{text}" for text in CUSTOMERS.values())},
    ],
)
def test_the_same_words_about_two_subjects_are_no_duplicate(notes):
    assert dream(notes).changes == ()


def test_a_claim_that_names_its_subject_is_a_duplicate_anywhere():
    line = "- Northwind takes parcels at the side entrance.\n"
    notes = {
        "northwind.md": f"# Northwind\n{line}- Pays late.\n",
        "tips.md": f"# Tips\n{line}- Ring first.\n",
    }
    assert "".join(tidied(notes).values()).count(line) == 1


def test_an_instruction_for_everything_is_kept_where_it_is_general():
    rule = "- Always ring before a delivery.\n"
    notes = {
        "a.md": f"# Northwind\n{rule}- Pays late.\n- Has a dog.\n",
        "b.md": f"# Rules\n{rule}- Be brief.\n",
    }
    assert tidied(notes) == notes | {"a.md": notes["a.md"].replace(rule, "")}


def test_the_gate_refuses_a_merge_across_subjects():
    notes = {path: Note(path, text.encode()) for path, text in CUSTOMERS.items()}
    kept = Target("north.md", notes["north.md"].claims[0])
    merge = Proposal("merge", "Keep it once", (kept,), edits=(Edit("c.md", 2, 2, ""),))
    (refused,) = check(Record(notes, [], lambda _: []), [merge])
    assert "about something else" in refused.reason
