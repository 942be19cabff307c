import pytest

from dreamwell.dream import review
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


def skill_leads(dream):
    return [lead for lead in dream.leads if "skill" in lead.summary]


def test_commands_that_recur_are_a_lead_and_no_change(project):
    repeat(project)
    dream = project.dream()
    [lead] = skill_leads(dream)
    assert dream.changes == ()
    assert "3 sessions ran `make assets`, `./scripts/stamp.sh …`, `make release`" in lead.summary
    assert len({cited.session for cited in lead.evidence}) == 3


@pytest.mark.parametrize(
    ("steps", "times"),
    [
        (STEPS, 2),
        (STEPS[:2], 3),
        (["npm run lint", "npm test", "git add .", "wrap git commit -m 'x {}'", "git push"], 3),
        (["make assets", "make stamp || true", "make release"], 3),
    ],
)
def test_what_is_rare_short_routine_or_unproved_is_no_lead(project, steps, times):
    repeat(project, steps, times)
    assert skill_leads(project.dream()) == []


def test_steps_that_a_note_describes_are_no_lead(project):
    repeat(project)
    project.write("release.md", "Run `make assets`, `./scripts/stamp.sh VERSION` and `make release`.\n")
    assert skill_leads(project.dream()) == []


def test_forks_count_once(project):
    first = project.session()
    for session in (first.fork(), first.fork(), first):
        project.sessions.append(session)
        for step in STEPS:
            session.shell(step.format(0), "ok")
    assert skill_leads(project.dream()) == []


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
    if not is_written:
        return
    assert not skills(dream)[0].is_safe
    review.accept(project.database, dream.id, None)
    path = "skills/cut-a-release/SKILL.md"
    note = Note(path, project.read(path).encode())
    assert note.front_matter == {"name": "cut-a-release", "description": "Cut a release"}
    briefing = brief(project.database, project.store).text
    assert "cut-a-release: Cut a release" in briefing
    assert "make assets" not in briefing
    project.write(path, note.text.replace("Status: confirmed", "Status: retired"))
    assert "cut-a-release: Cut a release" not in brief(project.database, project.store).text
