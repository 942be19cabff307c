import pytest

from dreamwell.hook import respond
from tests.test_project_stores import checkout, work  # noqa: F401 - a fixture


def test_a_transcript_goes_to_the_repository_that_was_at_its_path(checkout):  # noqa: F811
    old = checkout("job", "north")
    work(old, "walrus")
    queued = old.memory.parent / f"{old.session('heron').id}.jsonl"
    respond({"hook_event_name": "SessionEnd", "transcript_path": str(queued)}, [])
    old.remove()
    new = checkout("job", "south")
    new.run("import", new.memory.parent)
    known = new.knows()
    assert "walrus" not in known
    assert "heron" not in known
    assert "heron" in checkout("north", "north").knows()


def test_a_forgotten_text_stays_out_of_a_store_that_is_split_off(checkout):  # noqa: F811
    stays, leaves = checkout("one", "template"), checkout("two", "template")
    work(stays, "heron")
    work(leaves, "walrus")
    leaves.run("forget", "walrus", "--yes")
    leaves.set_origin("client")
    leaves.session("walrus and otter")
    known = leaves.knows()
    assert "otter" in known
    assert "walrus" not in known


@pytest.mark.parametrize("earlier", [[], ["init"], ["dream"]])
def test_init_brings_the_agents_notes_whatever_ran_before(checkout, earlier):  # noqa: F811
    project = checkout("shop", "shop")
    if earlier == ["init"]:
        project.run("init")
    project.note("keys.md", "- The spare key is with Odile.\n")
    if earlier == ["dream"]:
        project.run("dream")
    assert "Copied" in project.run("init", "notes")
    assert "Odile" in (project.root / "notes" / "keys.md").read_text()

    project.run("forget", "Odile", "--yes")
    for folder in (project.memory, project.root / "notes"):
        assert (folder / "keys.md").read_text() == "- The spare key is with [forgotten].\n"
