import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from dreamwell.cli import main
from tests.dream.living_project import REFUSAL, Project
from tests.transcripts import Chat


@pytest.fixture
def project(database, tmp_path):
    return Project(database, tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


def replayed(path):
    result = run("backtest", "--sessions", path, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def column(data, name):
    return [point[name] for point in data["series"]]


def test_a_trap_warns_only_after_it_could_have_been_learned(project):
    for _ in range(4):
        project.trapped()
    data = replayed(project.save())
    assert [data[name] for name in ("failures", "repeats", "forewarned", "passing_calls")] == [4, 3, 2, 4]
    assert (column(data, "forewarned"), data["false_warnings"]) == ([0, 0, 1, 1], 0)


def test_an_error_counts_once_a_session_and_a_fork_is_no_repeat(project):
    first = project.trapped().shell("forge pack --fast", REFUSAL, error=True)
    assert replayed(project.save())["failures"] == 1
    project.sessions.append(first.fork().shell("forge pack --fast", REFUSAL, error=True))
    assert replayed(project.save())["repeats"] == 0


def test_a_session_that_is_still_running_teaches_nothing(project):
    project.trapped()
    long = project.trapped()
    project.trapped()
    long.at((project.day + timedelta(days=10)).isoformat()).user("One more thing.")
    project.day += timedelta(days=20)
    project.trapped()
    assert column(replayed(project.save()), "forewarned") == [0, 0, 0, 1]


def test_a_trap_that_ends_warns_wrongly_once(project):
    project.trapped()
    project.trapped()
    for _ in range(3):
        project.session().shell("forge pack --fast", "done")
    assert column(replayed(project.save()), "false_warnings") == [0, 0, 1, 0, 0]


def test_other_tools_are_forewarned_too(project):
    for _ in range(3):
        project.session().tool("Skill", {"skill": "ship"}, "Unknown skill: ship", error=True)
    data = replayed(project.save())
    assert (data["forewarned"], data["passing_calls"]) == (1, 0)


def test_sessions_without_times_follow_each_other(tmp_path):
    for number in range(3):
        chat = Chat(start=None).user(f"Task {number}").shell("forge pack --fast", REFUSAL, error=True)
        chat.shell("forge pack", "done").write(tmp_path)
    assert replayed(tmp_path)["forewarned"] == 1


def test_several_paths_may_follow_one_flag(project):
    for _ in range(3):
        project.trapped()
    result = run("backtest", "--sessions", *project.save().iterdir())
    assert "3 sessions" in result.output
    assert "coverage, not obedience" in result.output


def test_no_session_is_an_error_that_says_what_was_skipped(tmp_path):
    (tmp_path / "a.jsonl").write_text("nonsense\n")
    result = run("backtest", "--sessions", tmp_path)
    assert result.exit_code == 1
    assert "a.jsonl" in result.output


def test_only_a_first_dream_ends_with_the_headline(project):
    for _ in range(3):
        project.trapped()
    arguments = ("dream", "--memory", project.folder, "--sessions", project.save(), "--details")
    assert "of 2 repeated failures, notes would have warned of 1 " in run(*arguments).output
    project.trapped()
    project.save()
    assert "Backtest" not in run(*arguments).output


def test_a_real_history_is_forewarned_with_few_false_warnings(samples):
    data = replayed(samples / "transcripts/claude-code/context-evaluator")
    assert data["forewarned"] >= 45
    assert data["false_warnings"] < 0.01 * data["passing_calls"]
