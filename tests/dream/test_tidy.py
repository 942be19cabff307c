import pytest

from benchmarks.folders import measure
from dreamwell.dream.gate.check import check
from dreamwell.dream.proposal import Edit, Findings, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.rules.tidy import proposals as tidy
from dreamwell.notes.note import Note
from tests.dream.rule_passes import run


def record_with(notes, skipped=()):
    parsed = {path: Note(path, text.encode()) for path, text in notes.items()}
    return Record(parsed, [], lambda _: [], read_only=frozenset(skipped))


def dream(notes):
    outcome = run(record_with(notes))
    assert outcome.refused == []
    assert run(outcome.accepting()).changes == ()
    return outcome


def tidied(notes):
    return {path: note.text for path, note in dream(notes).accepting().notes.items()}


RULE = "- Run the migrations before seeding.\n"


@pytest.mark.parametrize("line", [RULE, "- 배포 전에 백업을 확인할 것\n", "* [Seeds](seeds.md): 3 sets\r\n"])
def test_an_item_that_stands_twice_in_one_list_is_kept_once(line):
    other = f"{line[0]} Seeds are small.\n"
    assert tidied({"data.md": f"# Data\n{line}{other}{line}"}) == {"data.md": f"# Data\n{line}{other}"}


def test_a_note_that_the_index_lists_twice_in_a_table_is_listed_once():
    table = "| Note | About |\n|---|---|\n| [A](a.md) | Apples |\n"
    assert tidied({"MEMORY.md": table + "| [A](a.md) | Apples |\n", "a.md": "Red.\n"})["MEMORY.md"] == table


@pytest.mark.parametrize(
    "text",
    [
        "- Shipping is €5 a parcel.\n- Shipping is $5 a parcel.\n",
        "- The core is written in F#.\n- The core is written in F.\n",
        "- The link carries 10 Mb a second.\n- The link carries 10 MB a second.\n",
        "- ✅ Nightly backups\n- ❌ Nightly backups\n",
        f"## v2\n### Changes\n{RULE}## v3\n### Changes\n{RULE}",
        f"## Staging\n{RULE}## Production\n{RULE}",
        f"## Kunde\n- Meier\n{RULE}## Kunde\n- Schulz\n{RULE}",
        f"Meier\n{RULE}\nSchulz\n{RULE}",
        f"- Meier\n{RULE}\n- Schulz\n{RULE}",
        f"- **Meier**\n{RULE}- **Schulz**\n{RULE}",
        f"- Meier\n  {RULE}- Schulz\n  {RULE}",
        f"{RULE}  - on Linux\n{RULE}  - on macOS\n",
        f"{RULE}  - Condition: on Linux\n{RULE}",
        f"To recover:\n{RULE}- Drop the cache.\n{RULE}",
        f"To recover:\n\n{RULE}- Drop the cache.\n{RULE}",
        "1. Restart the worker pool.\n2. Wait.\n3. Restart the worker pool.\n",
        "- Name: Ada\n- Role: administrator\n- Name: Ben\n- Role: administrator\n",
        "- [x] Water the plants.\n- [x] Water the plants.\n",
        "- Bus ticket 2.80\n- Bus ticket 2.80\n",
        "| Item | Price |\n|---|---|\n| Bus ticket | 2.80 |\n| Bus ticket | 2.80 |\n",
        "# 2026-03-02\n- Fed the sourdough.\n- Fed the sourdough.\n",
        "# Changelog\n- Fixed a crash on start.\n- Fixed a crash on start.\n",
    ],
)
def test_lines_that_differ_in_a_sign_or_a_place_or_count_something_all_stay(text):
    assert dream({"notes.md": text}).changes == ()


def test_an_instruction_file_keeps_its_structure():
    assert dream({"/project/CLAUDE.md": RULE * 2}).changes == ()


SEEDING = f"# Seeding\n{RULE}- Seeds are small.\n"


@pytest.mark.parametrize("copy", ["seeding-copy.md", "seeding (1).md", "a.md"])
def test_a_copy_of_a_note_goes_and_names_every_claim_that_is_kept(copy):
    notes = {copy: SEEDING.replace("\n", "\r\n"), "seeding.md": SEEDING + "- Ask Ada.\n"}
    (change,) = dream(notes).changes
    kept = [(target.path, target.claim.start) for target in change.proposal.targets]
    assert kept == [("seeding.md", 2), ("seeding.md", 3)]
    assert tidied(notes) == {"seeding.md": notes["seeding.md"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- [Seeding](seeding.md)\n- [seeding-2](seeding-2.md)\n", "- [Seeding](seeding.md)\n"),
        ("- [Seeding](./seeding-2.md) — read first\n", "- [Seeding](seeding.md) — read first\n"),
    ],
)
def test_the_index_follows_a_merge(before, after):
    notes = {"MEMORY.md": before, "seeding.md": SEEDING, "seeding-2.md": SEEDING}
    assert tidied(notes) == {"MEMORY.md": after, "seeding.md": SEEDING}


@pytest.mark.parametrize(
    "notes",
    [
        {"north.md": f"# Northwind\n{RULE}- Pays late.\n", "c.md": f"# Contoso\n{RULE}"},
        {"northwind.md": RULE, "contoso.md": RULE},
        {"ada.md": f"# Profile\n{RULE}", "ben.md": f"# Profile\n{RULE}"},
        {"shop/seeding.md": SEEDING, "blog/seeding.md": SEEDING},
        {
            "walks.md": "# Walks\n## 3 May\n- To the pier.\n",
            "walks-2.md": "# Walks\n## 3 May\n- To the pier.\n",
        },
        {"seeding.md": SEEDING, "seeding-2026-03-02.md": SEEDING},
        {"seeding.md": SEEDING + "  - Condition: on Linux\n", "seeding-2.md": SEEDING},
        {"seeding.md": SEEDING, "seeding-2.md": f"---\nowner: Ben\n---\n{SEEDING}"},
        {"seeding.md": SEEDING, "seeding-2.md": SEEDING, "tips.md": "Read `seeding-2.md` first.\n"},
    ],
)
def test_a_note_that_may_be_more_than_a_copy_stays(notes):
    assert dream(notes).changes == ()


def test_a_near_copy_is_a_lead():
    outcome = dream({"seeding.md": SEEDING, "seeding-2.md": SEEDING.replace("small", "tiny")})
    assert outcome.changes == ()
    assert "seeding.md and seeding-2.md" in outcome.leads[0].summary


def test_the_gate_refuses_a_merge_across_headings():
    record = record_with({"n.md": f"# Northwind\n{RULE}", "c.md": f"# Contoso\n{RULE}- Pays early.\n"})
    kept = Target("n.md", record.notes["n.md"].claims[0])
    (refused,) = check(record, [Proposal("merge", "Keep it once", (kept,), edits=(Edit("c.md", 2, 2, ""),))])
    assert "about something else" in refused.reason


@pytest.mark.parametrize("moved", ["topics/deploy-steps.md", "Deploy_Steps.md"])
def test_a_dead_link_is_repointed(moved):
    index = "- [Deploying](deploy-steps.md#order) — how\r\n"
    after = tidied({"MEMORY.md": index, moved: "# Deploying\nShip it.\n"})
    assert after["MEMORY.md"] == f"- [Deploying]({moved}#order) — how\r\n"


@pytest.mark.parametrize(("said", "target"), [("how to pack", "packing.md"), ("How to ship", "boxes.md")])
def test_a_renamed_note_is_known_by_its_title_and_description(said, target):
    note = "---\nname: packing\ndescription: How to pack\n---\nUse paper.\n"
    after = tidied({"MEMORY.md": f"- [Packing](boxes.md) — {said}\n", "packing.md": note})
    assert after["MEMORY.md"].startswith(f"- [Packing]({target})")


@pytest.mark.parametrize(
    ("link", "other"),
    [
        ("[API](api-v2.md)", "api-v3.md"),
        ("[API](api.md)", "api-draft.md"),
        ("[API](c++.md)", "c.md"),
        ("[API](shop/api.md)", "blog/api.md"),
        ("[API](docs/api.md)", "api.md"),
        ("[Our own API](api.md)", "vendors/api.md"),
    ],
)
def test_a_dead_link_with_no_certain_heir_is_a_lead(link, other):
    found = tidy.propose(record_with({"MEMORY.md": f"- {link}\n", other: "# API\nIt is new.\n"}))
    assert found.proposals == ()
    assert "not in the folder" in found.leads[0].summary


@pytest.mark.parametrize(
    ("link", "skipped"),
    [
        ("[API](my-api.md)", "my-api.md"),
        ("[[my-api]]", "team"),
        ("[API](team/my-api.md)", "team"),
        ("[API](my-api.txt)", ""),
        ("[API](../my-api.md)", ""),
        ("[API](~/my-api.md)", ""),
        ("[API](C:/my-api.md)", ""),
        ("[API](.private/my-api.md)", ""),
    ],
)
def test_a_file_that_was_not_read_is_not_missing(link, skipped):
    notes = {"MEMORY.md": f"- {link}\n", "my_api.md": "# API\nIt is new.\n"}
    assert tidy.propose(record_with(notes, [skipped] if skipped else [])) == Findings()


@pytest.mark.parametrize(
    "line",
    [
        "Currently on branch fix/cart",
        "**Current branch:** `v2`.",
        "There are 3 uncommitted files",
        "当前在 dev 分支",
    ],
)
def test_a_claim_that_says_only_where_the_checkout_stood_is_retired(line):
    assert tidied({"notes.md": f"- {line}\n- {line}\n{RULE}"}) == {"notes.md": RULE}


@pytest.mark.parametrize(
    "text",
    [
        "- The preview is built on the current branch.\n",
        "- The current branch is protected.\n",
        "- Currently on branch `fix/cart`, which must never be rebased.\n",
        "- The vendored parser is currently on branch `next`.\n",
        "- The daemon writes PID 4711 to its lock file.\n",
        "## Before a release\n- Working tree is clean\n",
        "The kiosk's checkout:\n- Currently on branch `kiosk`\n",
        "- The kiosk\n  - Currently on branch `kiosk`\n",
        "- Currently on branch `kiosk`\n  - Never rebase it.\n",
        "## 2026-03-02\n- Currently on branch `fix/cart`.\n",
        "# Incident\n- There are 3 uncommitted files.\n",
    ],
)
def test_any_other_claim_about_the_checkout_stays(text):
    assert dream({"notes.md": text}).changes == ()


def test_published_folders_lose_nothing_and_end_within_the_limit(samples):
    results = [measure(folder) for folder in (samples / "memory-folders").iterdir() if folder.is_dir()]
    for result in results:
        assert result.loads
        assert not (result.lost or result.again or result.report["refused"])
        assert len(result.report["changes"]) <= 1
