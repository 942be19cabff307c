import pytest

from dreamwell.notes.catalog import set_untrusted
from tests.dream.living_project import Project


@pytest.fixture
def project(database, tmp_path):
    return Project(database, tmp_path)


CLAIM = "- Start the server with `make serve`.\n  - Depends on: `Makefile`\n"


@pytest.fixture
def depending(project, monkeypatch):
    monkeypatch.chdir(project.root)
    (project.root / "Makefile").write_text("serve:\n")
    project.write("index.md", CLAIM)
    project.session().shell("make serve", "ok")
    project.first = project.dream()
    assert not project.score("make serve").due
    return project


def test_a_changed_file_makes_its_claim_due_with_nothing_else_new(depending):
    assert depending.dream().id == depending.first.id
    (depending.root / "Makefile").write_text("run:\n")
    dream = depending.dream()
    assert dream.changes == ()
    assert "index.md:1 (Makefile has changed)" in dream.remarks[0]
    assert depending.score("make serve").due


def test_it_stays_due_until_a_later_session_bears_it_out(depending):
    depending.session().shell("make serve", "ok")
    (depending.root / "Makefile").write_text("serve: build\n")
    depending.dream()
    depending.session(CLAIM).assistant(CLAIM)
    depending.dream()
    assert depending.score("make serve").due
    depending.session().shell("make serve", "ok")
    depending.dream()
    assert not depending.score("make serve").due


def test_saving_the_same_bytes_is_no_change(depending):
    (depending.root / "Makefile").write_text("serve:\n")
    assert depending.dream().id == depending.first.id


def test_a_missing_file_is_reported(depending):
    (depending.root / "Makefile").unlink()
    assert "Makefile cannot be found" in depending.dream().leads[0].summary


def test_an_untrusted_store_looks_at_no_file(depending):
    set_untrusted(depending.database, depending.store, True)
    assert depending.dream().inputs.depends == {}


def test_what_is_read_often_changes_easily_and_is_old_comes_first(project):
    often, seldom = "The queue listens on port 5672.", "The cache listens on port 6379."
    path, steady = "Fixtures are kept in tests/data/shop.json.", "The mascot is a friendly otter."
    unread, checked = "The proxy listens on port 3128.", "The API runs on port 8080."
    project.write("index.md", "- [Facts](facts.md)\n")
    project.write(
        "facts.md", "".join(f"- {each}\n" for each in (steady, path, seldom, often, unread, checked))
    )
    project.session("\n".join([often, seldom, path, steady, checked]))
    project.session(often)
    assert project.dream().remarks == ()
    project.session(often, days=60).user(checked)
    dream = project.dream()
    assert [line for _, line, score in dream.track_record if score.due] == [4, 3, 2]
    assert dream.changes == ()


def test_a_model_is_shown_due_claims_first(depending):
    prompts = []

    def model(prompt, schema):
        prompts.append(prompt)
        return {name: None if name in ("goal", "next_step") else [] for name in schema["properties"]}

    depending.write("index.md", "- The mascot is an otter.\n" + CLAIM)
    (depending.root / "Makefile").write_text("run:\n")
    assert depending.dream(model).status == "completed"
    assert (
        prompts[0].index("Due for a check") < prompts[0].index("Start the server") < prompts[0].index("otter")
    )
