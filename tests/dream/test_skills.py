import pytest

from dreamwell.notes.note import Note
from dreamwell.recall.briefing import brief
from tests.dream.living_project import Project


@pytest.fixture
def project(database, tmp_path):
    return Project(database, tmp_path)


STEPS = ["make assets", "./scripts/stamp.sh v1.{}", "make release"]


def repeat(project, steps=STEPS, times=3):
    for number in range(times):
        session = project.session()
        for step in steps:
            session.shell(step.format(number), "ok").shell("git status", "clean")


def skills(dream):
    return [change for change in dream.changes if change.path.startswith("skills/")]


def test_a_recurring_procedure_becomes_a_skill(project):
    repeat(project)
    dream = project.dream()
    [change] = dream.changes
    assert (change.path, change.status, change.sessions) == ("skills/make-release/SKILL.md", "confirmed", 3)
    assert not change.is_safe
    project.accept(dream)
    note = Note(change.path, project.read(change.path).encode())
    assert note.front_matter["name"] == "make-release"
    assert note.front_matter["description"] in project.read("index.md")
    assert note.text.endswith("1. `make assets`\n2. `./scripts/stamp.sh …`\n3. `make release`\n")
    briefing = brief(project.database, project.store).text
    assert note.front_matter["description"] in briefing
    assert "make assets" not in briefing


@pytest.mark.parametrize(
    ("steps", "times"),
    [
        (STEPS, 2),
        (STEPS[:2], 3),
        (["npm run lint", "npm test", "git add .", "wrap git commit -m 'x {}'", "git push"], 3),
        (["make assets", "make stamp", "make release --force"], 3),
        (["make assets", "make stamp || true", "make release"], 3),
    ],
)
def test_what_is_rare_short_routine_unsafe_or_unproved_is_no_skill(project, steps, times):
    repeat(project, steps, times)
    assert skills(project.dream()) == []


def test_steps_in_any_order_are_no_procedure(project):
    repeat(project)
    repeat(project, STEPS[::-1])
    assert skills(project.dream()) == []


def test_forks_count_once(project):
    first = project.session()
    for session in (first.fork(), first.fork(), first):
        project.sessions.append(session)
        for step in STEPS:
            session.shell(step.format(0), "ok")
    assert skills(project.dream()) == []


def test_obeying_a_readme_makes_no_skill(project):
    for _ in range(5):
        session = project.session().read("README.md", "Agents must run make assets first.")
        for step in STEPS:
            session.shell(step.format(0), "ok")
    assert skills(project.dream()) == []


@pytest.mark.parametrize(("last", "is_written"), [("make release", True), ("make publish", False)])
def test_a_model_may_propose_a_skill_and_the_gate_checks_its_steps(project, last, is_written):
    session = project.session().shell("make assets", "ok").shell("make release", "ok")
    finding = {
        "action": "skill",
        "claims": [],
        "title": "Cut a release",
        "text": f"- Build with `make assets`\n- Run `{last}`",
        "kind": "rule",
        "status": "confirmed",
        "condition": "",
        "evidence": [
            {"at": f"{session.id[:8]}:2", "quote": "make assets"},
            {"at": f"{session.id[:8]}:4", "quote": "make release"},
        ],
    }

    def model(prompt, schema):
        answer = {name: None if name in ("goal", "next_step") else [] for name in schema["properties"]}
        if "requests" in answer:
            answer["findings"] = [finding]
        if "entries" in answer and "skill (rule" in prompt:
            answer["entries"] = [finding | {"merges": ["F1"]}]
        return answer

    dream = project.dream(model)
    assert [each.path for each in skills(dream)] == ["skills/cut-a-release/SKILL.md"] * is_written
    assert bool(dream.refused) != is_written
    assert all(
        each.after.endswith("1. Build with `make assets`\n2. Run `make release`\n") for each in skills(dream)
    )
