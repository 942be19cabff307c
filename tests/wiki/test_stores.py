import json
import shutil
import subprocess

import pytest

from dreamwell.errors import BadInput
from dreamwell.notes.links import find_links
from dreamwell.notes.store import scan
from dreamwell.recall.hook_read import walk
from dreamwell.wiki.check import check_wiki
from tests.hook.loop import run_hook
from tests.transcripts import Claude
from tests.wiki.stores import NEW, OLD, Mapper

NOTE = """# Baking

- Rye rests overnight.
- Salt is weighed twice.

## R-001 Light the oven early
- Rule: light the oven before the dough is shaped
- Evidence: aaaaaaaa:1 "lit at 4", aaaaaaaa:2 "never said"
- Status: confirmed

## R-002 Damp cellar
- Hypothesis: the cellar is too damp for flour
"""


def test_statements_are_dated_cited_and_replaced(bakery, run):
    built = bakery.build(Mapper())
    pages = bakery.pages()
    assert set(pages) == {
        "index.md",
        "log.md",
        "open.md",
        "topics/oven.md",
        "topics/flour.md",
        "topics/van.md",
    }
    assert f"\nStore: {bakery.store.id}\n" in pages["log.md"]
    holds, _, replaced = pages["topics/oven.md"].partition("## No longer holds")
    assert "- The oven is now lit at 5. (bbbbbbbb:1, as of 2026-04-02, user)" in holds
    assert "Held until 2026-04-02. (aaaaaaaa:1, as of 2026-03-01, user; replaced by bbbbbbbb:1," in replaced
    assert "(aaaaaaaa:2, as of 2026-03-01, assistant)" in pages["topics/flour.md"]
    assert "driver" in pages["open.md"]
    evidence = {(own.session, own.origin) for change in built.dream.changes for own in change.evidence}
    assert evidence == {(OLD, "user"), (OLD, "assistant"), (NEW, "user"), (NEW, "assistant")}
    assert "now lit at 5" in run("show", "bbbbbbbb:1")
    assert run("wiki", "check", bakery.out, "--json")["quotes"] == 5


def test_only_what_was_said_and_concluded_is_read(bakery):
    session = Claude().user("Mend the till.").assistant("Let me look at the ledger.")
    session.read("/shop/till.py", "Till: fetched words").read("/shop/MEMORY.md", "Till: recalled words")
    session.shell("make", "Till: printed words").tool("ExitPlanMode", {"plan": "Replace the drawer."})
    fork = session.assistant("Till: The drawer was jammed.").fork().user("Thanks a lot.")
    bakery.add(session, fork)
    bakery.build(model := Mapper())
    read = model.shown("writer")
    assert [read.count(words) for words in ("Mend the till", "Replace the drawer", "was jammed")] == [1, 1, 1]
    assert "Thanks a lot" in read
    assert not any(words in read for words in ("Let me look", "fetched words", "recalled words", "printed"))


def test_an_invented_number_is_refused(bakery):
    statement = {"first": 1, "last": 1, "subject": "Oven", "text": "The oven is lit at 9."}
    pages = [{"document": number, "statements": [statement]} for number in (1, 2)]
    built = bakery.build(Mapper(writer=lambda prompt: {"pages": pages}))
    assert len(built.dream.refused) == 2
    assert "lit at" not in bakery.text


def test_later_builds_read_only_what_is_new(bakery):
    bakery.build(Mapper())
    assert not bakery.build(idle := Mapper()).dream.changes
    assert not idle.asked
    bakery.add(bakery.old.user("Yeast: Yeast is kept cold."), Claude().user("Oven: The oven door sticks."))
    assert "only --model can add: 2" in bakery.build().dream.remarks[0]
    assert "Quillon" in bakery.text
    bakery.build(model := Mapper())
    assert "kept cold" in model.shown("writer")
    assert "lit at" not in model.shown("writer")
    assert not any("Quillon" in prompt for _, prompt in model.asked)
    assert all(words in bakery.text for words in ("kept cold", "door sticks", "Quillon", "Held until"))


def test_a_moved_wiki_goes_on_for_nothing(bakery):
    bakery.build(Mapper())
    pages = bakery.pages()
    bakery.out = bakery.out.rename(bakery.root / "moved")
    bakery.build(idle := Mapper())
    assert (idle.asked, bakery.pages()) == ([], pages)


def test_the_pages_outlive_the_saved_work(bakery, run):
    bakery.build(Mapper())
    oven = bakery.pages()["topics/oven.md"]
    run("forget", "--everything", "--memory", bakery.out, "--yes")
    bakery.build()
    assert bakery.pages()["topics/oven.md"] == oven


def test_a_short_id_grows_when_another_session_shares_it(bakery):
    bakery.build(Mapper())
    bakery.add(Claude("aaaaaaaa-1111-4000-8000-000000000003", "2026-05-01").user("Good morning."))
    assert check_wiki(bakery.database, bakery.out).is_sound
    bakery.build()
    assert "(aaaaaaaa-0:2, " in bakery.pages()["topics/flour.md"]


def test_no_fact_is_lost_to_a_careless_model(bakery):
    def merging(prompt):
        wrong = {"text": "The oven is lit at 4 and at 5.", "cites": [1, 2]}
        return {"merged": [{"topic": 1, "description": "", "statements": [wrong]}]}

    model = Mapper(
        organiser=lambda prompt: {"filed": []}, topic=merging, checker=lambda prompt: {"wrong": [1]}
    )
    bakery.build(model)
    page = bakery.pages()["topics/other-subjects.md"]
    assert "at 4 and at 5" not in page
    assert all(words in page for words in ("because of the rye", "Quillon", "now lit at 5", "driver"))


@pytest.mark.parametrize(("subjects", "facts", "lists"), [(60, 120, False), (260, 1, True)])
def test_every_page_fits_one_read_and_can_be_reached(bakery, subjects, facts, lists):
    session = Claude()
    for number in range(subjects):
        session.user(f"Subject{number}: The shelf {number} holds tins, trays, baskets, cloths and scrapers.")
    for number in range(facts):
        session.user(f"Loaf: Recipe {number} takes {'flour and water and salt and time, ' * 4}and no more.")
    bakery.add(session.shell("cat ledger", "row\n" * 200_000))
    bakery.build(Mapper(), share=1)
    pages = bakery.pages()
    assert max(map(len, pages.values())) <= 8000
    assert bakery.text.count("- Recipe ") == facts
    linked = {link.target for link in find_links(pages["index.md"])}
    assert (linked != pages.keys() - {"index.md"}) == lists
    assert check_wiki(bakery.database, bakery.out).is_sound


def test_a_long_session_is_read_whole_in_large_tasks(bakery):
    session = Claude()
    for number in range(60):
        session.user(f"Batch {number}. " + "The dough was turned and left. " * 130)
    bakery.add(session)
    bakery.build(model := Mapper())
    sizes = [len(prompt) for role, prompt in model.asked if role == "writer"]
    assert len(sizes) == 4
    assert max(sizes) <= 80_000
    assert all(f"Batch {number}." in model.shown("writer") for number in range(60))


def test_without_a_model_the_claims_have_their_dates_and_evidence(bakery, run):
    (bakery.notes / "my notes.md").write_text(NOTE)
    (bakery.notes / "index.md").write_text("- [Baking](my%20notes.md) — how we bake\n")
    assert "A model finds far more" in run("wiki", "build", "--out", bakery.out, "--memory", bakery.notes)
    pages = bakery.pages()
    assert set(pages) == {"index.md", "log.md", "open.md", "topics/baking.md"}
    assert (
        "(my notes.md:6, as of 2026-03-01; aaaaaaaa:1, as of 2026-03-01, user)" in pages["topics/baking.md"]
    )
    assert "too damp" in pages["open.md"]
    assert "> 7  - Rule: light the oven" in run("show", "my notes.md:6")
    run("wiki", "check", bakery.out)
    (bakery.notes / "my notes.md").write_text(NOTE.replace("Rye rests overnight", "Buns are glazed"))
    assert "not at line 3 of my notes.md" in run("wiki", "check", bakery.out, status=1)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("aaaaaaaa:2", "cccccccc:2", "cccccccc is gone"),
        ("aaaaaaaa:2", "aaaaaaaa:9", "aaaaaaaa:9 is nothing that the assistant said"),
        ("assistant)", "user)", "nothing that the user said"),
        ("as of 2026-03-01", "as of 2026-03-05", "is of 2026-03-01"),
        ("- Flour comes", "- 77 sacks of flour come", "`77` is not in"),
    ],
)
def test_check_finds_a_citation_that_does_not_hold(bakery, run, old, new, fault):
    bakery.build(Mapper())
    (bakery.out / "topics/flour.md").write_text(bakery.pages()["topics/flour.md"].replace(old, new))
    assert fault in run("wiki", "check", bakery.out, status=1)


def test_an_edited_topic_stays_and_its_next_version_waits(bakery):
    bakery.build(Mapper())
    edited = bakery.pages()["topics/oven.md"] + "\nMind the step.\n"
    (bakery.out / "topics/oven.md").write_text(edited)
    bakery.add(Claude().user("Oven: The oven door sticks."))
    changes = bakery.build(Mapper()).dream.changes
    assert bakery.pages()["topics/oven.md"] == edited
    assert ["door sticks" in change.after for change in changes if change.decision == "open"] == [True]


def test_a_waiting_build_keeps_to_the_events_that_it_began_with(bakery, run):
    command = ("wiki", "build", "--out", bakery.out, "--store", bakery.store.id, "--model", "agent", "--json")
    model = Mapper()
    for _ in range(4):
        assert run(*command)["status"] == "waiting"
        task = json.loads(run("task", "next"))
        run("task", "answer", task["id"], input=json.dumps(model(task["prompt"], task["schema"])))
        bakery.add(bakery.new.assistant("I answered a task."))
    assert run(*command)["status"] == "completed"
    assert [role for role, _ in model.asked] == ["writer", "organiser", "topic", "checker"]


def test_pages_inside_the_notes_folder_are_no_notes(bakery):
    (bakery.notes / "baking.md").write_text(NOTE)
    bakery.out = bakery.notes / "map"
    bakery.build(Mapper())
    assert (
        list(scan(bakery.database, bakery.store).notes) == list(walk(str(bakery.notes))[1]) == ["baking.md"]
    )
    assert not bakery.build(Mapper()).dream.changes


def test_a_wiki_needs_a_folder_of_its_own(bakery, farm, run):
    farm.out = bakery.root / "of-leases"
    farm.build()
    for out in (bakery.notes, bakery.root, farm.out):
        with pytest.raises(BadInput, match="folder"):
            bakery.out = out
            bakery.build()
    bakery.out = farm.out = bakery.root / "wiki"
    bakery.build()
    with pytest.raises(BadInput, match="wiki of a store"):
        farm.build()
    assert "itself a wiki" in run(
        "wiki", "build", "--out", bakery.root / "x", "--memory", bakery.out, status=1
    )
    assert "not both" in run("wiki", "build", farm.sources, "--out", "x", "--store", "notes", status=2)


def test_the_briefing_names_the_index_while_it_is_there(tmp_path, run, monkeypatch):
    project = tmp_path.resolve()
    subprocess.run(["git", "init", "-q", project], check=True)

    def briefings():
        event = {"hook_event_name": "SessionStart", "session_id": "live", "cwd": str(project)}
        return [run_hook(json.dumps(event).encode()).stdout.decode(), run("brief")]

    monkeypatch.chdir(project)
    run("init", "notes")
    (project / "notes" / "baking.md").write_text(NOTE)
    run("wiki", "build", "--out", "wiki")
    assert [text.count(str(project / "wiki" / "index.md")) for text in briefings()] == [1, 1]
    shutil.rmtree(project / "wiki")
    assert ["index is" in text for text in briefings()] == [False, False]
