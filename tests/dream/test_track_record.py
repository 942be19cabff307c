import os
import time
from datetime import timedelta

import pytest

from dreamwell.dream.forgetting import forget_store
from dreamwell.dream.summary import dream_data
from dreamwell.recall.scores import Score, scores_of
from tests.dream.living_project import REFUSAL, Project


@pytest.fixture
def project(database, tmp_path):
    return Project(database, tmp_path)


STALE = "error: unknown field due_at"
TRAP = "forge pack --fast"


@pytest.fixture
def learned(project):
    project.trapped()
    project.trapped()
    project.accept(project.dream())
    return project


def entry(project, kind, text, status="confirmed", more=""):
    project.write("index.md", "# Memory\n\n- [Rules](rules.md)\n")
    project.write("rules.md", f"## R-001 About the build\n- {kind}: {text}\n{more}- Status: {status}\n")


def actions(dream):
    return [change.action for change in dream.changes if change.action != "link"]


def test_later_sessions_are_counted_four_ways(learned):
    assert learned.counts(TRAP) == (0, 0, 0, 0)
    index = learned.read("index.md")
    learned.session(index).shell("forge pack", REFUSAL, error=True)
    learned.session(index).shell("forge pack", "done")
    learned.session().shell("forge pack --out dist", "done")
    learned.trapped(index)
    learned.session(index).shell("make docs", "done")
    dream = learned.dream()
    assert learned.counts(TRAP) == (2, 1, 1, 1)
    [row] = dream_data(dream)["track_record"]
    assert (row["path"], row["worked"], row["ignored"]) == ("rules/traps.md", 2, 1)


def test_a_session_that_was_not_shown_a_rule_did_not_ignore_it(learned):
    learned.trapped()
    late = learned.session().shell(TRAP, REFUSAL, error=True)
    late.read(learned.folder / "rules/traps.md", learned.read("rules/traps.md"))
    learned.dream()
    assert learned.counts(TRAP) == (0, 0, 0, 0)


def test_an_ignored_rule_goes_up_and_an_unused_one_down():
    assert Score(ignored=1).weight > Score(worked=1).weight > Score().weight > Score(unused=5).weight


def test_counts_stay_when_sessions_are_read_again_or_forked(learned):
    followed = learned.session().shell("forge pack", "done")
    learned.dream()
    learned.write("other.md", "The mascot is an otter.\n")
    learned.sessions.append(followed.fork().shell("forge pack", "done"))
    learned.dream()
    assert learned.counts(TRAP) == (1, 0, 0, 0)


def test_memory_does_not_feed_on_itself(learned):
    before = learned.read("rules/traps.md")
    learned.session(before).assistant(before).read(learned.folder / "rules/traps.md", before)
    assert learned.dream().changes == learned.dream().changes == ()
    assert learned.read("rules/traps.md") == before
    assert "seen in 2 sessions" in before
    assert learned.counts(TRAP) == (0, 0, 0, 1)


def test_a_trap_whose_command_passes_is_retired_with_its_index_line(learned):
    learned.session().shell(TRAP, "done")
    dream = learned.dream()
    assert [(each.action, each.proposal.reason) for each in dream.changes] == [("retire", "no longer fails")]
    learned.accept(dream)
    assert not any(TRAP in file.read_text() for file in learned.folder.rglob("*.md"))


def test_a_retired_trap_stays_away_until_it_strikes_again(project):
    for _ in range(4):
        project.session().shell("forge pack", "error: no licence", True).shell("forge pack --offline", "ok")
    project.accept(project.dream())
    for _ in range(3):
        project.session().shell("forge pack", "ok")
    dream = project.dream()
    assert actions(dream) == ["retire"]
    project.accept(dream)
    for _ in range(4):
        project.session().shell("forge pack", "error: no licence", True).shell("forge pack --offline", "ok")
    assert actions(project.dream()) == ["add"]


@pytest.mark.parametrize("command", [f"{TRAP} 2>/dev/null || true", f"{TRAP} --help", f"echo {TRAP}"])
def test_a_doubtful_pass_retires_nothing(learned, command):
    learned.session().shell(command, "done")
    assert actions(learned.dream()) == []


@pytest.mark.parametrize(
    ("text", "more", "expected"),
    [
        ("`make ship` fails; use `make deliver`.", "", ["retire"]),
        ("`make ship` 会失败，改用 `make deliver`。", "", ["retire"]),
        ("Never run `make ship`; it wipes the cache.", "", []),
        ("`make ship` fails when the disk is full.", "", []),
        ("`make ship` fails.", "- Condition: Windows\n", []),
    ],
)
def test_only_a_plain_prediction_of_failure_is_refuted_by_passes(project, text, more, expected):
    entry(project, "Trap", text, more=more)
    project.session().shell("make ship", "ok")
    project.session().shell("make ship", "ok")
    assert actions(project.dream()) == expected


def test_a_rule_that_fails_is_disputed_and_keeps_its_record(project):
    first = project.session().shell("make test", STALE, error=True)
    cited = f'- Evidence: {first.id[:8]}:{first.line} "{STALE}"\n'
    entry(project, "Rule", "run `make codegen` before `make test`", more=cited)
    project.session().shell("make codegen", "ok").shell("make test", STALE, error=True)
    dream = project.dream()
    [change] = [each for each in dream.changes if each.action == "dispute"]
    assert [each.origin for each in change.evidence] == ["tool"]
    project.accept(dream)
    assert "Status: disputed" in project.read("rules.md")
    assert project.counts("make codegen") == (0, 1, 0, 0)


def test_a_trap_whose_fix_stops_working_is_disputed_in_the_index_too(learned):
    for _ in range(2):
        learned.session().shell("forge pack", "error: unknown command 'pack'", error=True)
    dream = learned.dream()
    [change] = [each for each in dream.changes if each.action == "dispute"]
    assert {edit.path for edit in change.edits} == {"rules/traps.md", "index.md"}
    learned.accept(dream)


@pytest.mark.parametrize(("place", "expected"), [("", ["dispute"]), ("on Windows, ", [])])
def test_a_rule_for_another_machine_is_not_refuted_on_this_one(project, place, expected):
    entry(project, "Rule", f"{place}run `choco install jq`")
    project.session().shell("choco install jq", "bash: choco: command not found", error=True)
    assert actions(project.dream()) == expected


def test_failing_tests_are_no_evidence_against_running_them(project):
    entry(project, "Rule", "run `make test` before you push")
    for _ in range(2):
        project.session().shell("make test", "ok")
    for _ in range(2):
        project.session().edit("cart.py").shell("make test", "error: wrong total", error=True)
    project.session().shell("make test", "error: wrong total", error=True)
    project.session().shell("make test", "error: wrong total", error=True)
    assert [each.summary for each in project.dream().changes if each.action == "dispute"] == []
    assert project.counts("make test") == (2, 2, 0, 0)


@pytest.mark.parametrize(
    "text", ["run `make codegen` before `make test`", "先运行 `make codegen` 再运行 `make test`"]
)
def test_a_hypothesis_that_holds_is_confirmed(project, text):
    entry(project, "Hypothesis", text, "unconfirmed")
    project.session().shell("make codegen", "ok").shell("make test", "ok")
    dream = project.dream()
    assert actions(dream) == ["confirm"]
    project.accept(dream)
    assert project.counts("make codegen") == (1, 0, 0, 0)


def test_a_remedy_that_was_not_needed_is_not_confirmed(project):
    entry(project, "Hypothesis", "run `make codegen` before `make test`", "unconfirmed")
    project.session().shell("make codegen && make test", "ok")
    project.session().shell("make test", "ok")
    assert actions(project.dream()) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [("Hypothesis", "`make test` is slow because of the disk"), ("Rule", "always run `make test`")],
)
def test_a_pass_confirms_neither_a_cause_nor_an_instruction(project, kind, text):
    entry(project, kind, text, "unconfirmed")
    for _ in range(3):
        project.session(text).shell("make test", "ok")
    assert actions(project.dream()) == []


def test_free_prose_has_a_record_too(project):
    rule = "Use `pnpm` instead of `npm`."
    project.write("index.md", f"- {rule}\n")
    project.session(rule).shell("npm install", "ok")
    project.session(rule).shell("pnpm install", "ok")
    assert actions(project.dream()) == []
    assert project.counts("pnpm") == (1, 0, 1, 0)


def test_a_wrong_note_names_who_saw_it_and_what_they_wrote(project):
    wrong = "The API runs on port 8080."
    project.write("index.md", f"- {wrong}\n- [Client](client.md)\n- [Early](early.md)\n")
    project.write("client.md", "The client retries twice.\n")
    project.write("early.md", "The mascot is an otter.\n")
    project.session().edit(project.folder / "early.md")
    misled = project.session(wrong).edit(project.folder / "client.md").edit(project.root / "main.py")
    project.session().user("We moved the API to port 9090.")
    [lead] = [each for each in project.dream().leads if "proved wrong" in each.summary]
    assert [(each.session, each.origin) for each in lead.evidence] == [(misled.id, "recalled")]
    assert lead.summary.endswith("afterwards: client.md.")


def test_a_dry_run_stores_no_score_and_forgetting_leaves_none(learned):
    learned.session().shell("forge pack", "done")
    learned.dream(dry_run=True)
    assert learned.counts(TRAP) == (0, 0, 0, 0)
    learned.dream()
    assert scores_of(learned.database, learned.store.id)
    forget_store(learned.database, learned.store)
    assert scores_of(learned.database, learned.store.id) == {}


def test_sessions_from_before_a_rule_was_accepted_do_not_count(project):
    today = project.day
    project.day -= timedelta(30)
    project.trapped()
    project.trapped()
    project.accept(project.dream())
    project.session().shell("forge pack", "done")
    project.session().shell("make docs", "done")
    project.dream()
    assert project.counts(TRAP) == (0, 0, 0, 0)
    project.day = today
    project.session().shell("forge pack", "done")
    project.dream()
    assert project.counts(TRAP) == (1, 0, 0, 0)


def test_a_hypothesis_is_not_confirmed_by_what_came_before_it(project):
    project.day -= timedelta(30)
    project.session().shell("make codegen", "ok").shell("make test", "ok")
    entry(project, "Hypothesis", "run `make codegen` before `make test`", "unconfirmed")
    assert actions(project.dream()) == []
    assert project.counts("make codegen") == (0, 0, 0, 0)


def test_a_rule_is_as_old_as_its_file(project):
    project.write("index.md", "- Run `make lint` often.\n")
    written = time.time() - timedelta(20).total_seconds()
    os.utime(project.folder / "index.md", (written, written))
    project.day -= timedelta(30)
    project.session().shell("make lint", "ok")
    project.session(days=15).shell("make lint", "ok")
    project.dream()
    assert project.counts("make lint") == (1, 0, 0, 0)
