"""A cue is proved over the history before it is switched on, and followed afterwards."""

import pytest

from dreamwell.app.unattended import dream_nightly
from tests.commands import data, run
from tests.dream.cued_project import STALE, TRAP, CuedProject, trap
from tests.dream.test_model import finding
from tests.transcripts import Claude

EDITING, STOP, ERROR = "after editing `schema/**`", "before `make test`", "on error `older than the schema`"
WISH = "Commit on a branch, never on main."
ON_MAIN = "before `git commit` on branch `main`"


@pytest.fixture
def empty(database, tmp_path, monkeypatch):
    project = CuedProject(database, tmp_path)
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def shop(empty):
    return empty.trapped("one").trapped("two")


def cues_of(dream):
    return [cue["text"] for change in dream["changes"] for cue in change["cues"]]


def printed(dream, *flags):
    return " ".join(run("review", dream["id"], *flags).split())


def scolded(project, name):
    """The person's words are on line 4."""
    project.add(project.session(name).shell("git commit -m x", "1 file changed").user(f"No. {WISH}"))
    return f"{name}:4", WISH


def test_a_proved_cue_shows_its_figures_and_reaches_the_hook(shop):
    shop.add(shop.session("calm").edit(shop.root / "schema/a.sql"))
    dream = shop.learn(trap(EDITING, STOP, ERROR))
    (change,) = dream["changes"]
    figures = {
        cue["text"]: (cue["sessions"], cue["in_time"], cue["stopped_passing"]) for cue in change["cues"]
    }
    assert figures == {EDITING: (3, 2, 0), STOP: (2, 2, 0), ERROR: (2, 2, 0)}
    report = printed(dream)
    assert "fired in 3 sessions, 2 of them just before" in report and "stopped 0 calls that passed" in report
    assert not shop.hook("PreToolUse", "make test") and not shop.script.prompts("mending")
    shop.accept(dream)
    assert TRAP in shop.hook("PreToolUse", "make test")["permissionDecisionReason"]
    assert TRAP not in run("brief", "--agent", "codex")


def test_a_cue_that_fails_its_replay_is_dropped_with_the_reason_and_the_lesson_stays_loaded(shop):
    for number in range(4):
        shop.untroubled(f"calm{number}")
    faults = {"after `git status`": "too widely", "after `make codegen`": "never in time"}
    faults |= {"after `cargo build`": "never fires", "whenever it rains": "cannot be read"}
    dream = shop.learn(trap(*faults))
    assert cues_of(dream) == []
    for cue, fault in faults.items():
        assert any(cue in left["summary"] and fault in left["summary"] for left in dream["left_out"])
    shop.accept(dream)
    assert "Cue" not in shop.text() and TRAP in run("brief", "--agent", "codex")


def test_a_stop_of_calls_that_passed_becomes_a_reminder(empty):
    cited = [scolded(empty, name) for name in ("one", "two")]
    empty.untroubled("calm", "git commit -m y")
    dream = empty.learn(finding(WISH, *cited, kind="rule") | {"cues": [ON_MAIN]})
    assert cues_of(dream) == [ON_MAIN.replace("before", "after")]


def test_a_failure_that_the_model_did_not_cite_is_no_wrongful_stop(shop):
    assert STOP in cues_of(shop.trapped("three").learn(trap(STOP, ERROR)))


@pytest.mark.parametrize(("mended", "kept"), [(EDITING, [EDITING]), ("after `cargo build`", [])])
def test_the_model_has_one_chance_to_mend_a_cue(shop, mended, kept):
    answer = {"lessons": [{"number": 1, "cues": [mended]}]}
    dream = shop.learn(trap("after `make codegen`"), mending=lambda prompt: answer)
    (prompt,) = shop.script.prompts("mending")
    assert "never in time" in prompt and "editing schema/a.sql" in prompt
    assert cues_of(dream) == kept


def test_a_reviewer_takes_the_lesson_and_leaves_its_stop_for_good(shop):
    shop.accept(shop.learn(trap(STOP, ERROR)), "--no-stops")
    assert not shop.hook("PreToolUse", "make test")
    assert TRAP in shop.hook("PostToolUse", "make test")["additionalContext"]
    assert shop.learn()["changes"] == []


def test_the_safe_policy_takes_the_lesson_and_leaves_its_stop(shop, database):
    assert STOP in cues_of(shop.learn(trap(STOP, ERROR)))
    dream_nightly(database, str(shop.root), model=None, budget=None, policy="safe")
    assert TRAP in shop.text() and not shop.hook("PreToolUse", "make test")


def test_backtest_lists_the_deliveries_of_hand_written_cues(project):
    project.note("client.md", f"# Client\n\n- {TRAP}\n  - Cue: {EDITING}\n  - Cue: {STOP}\n")
    session = Claude("one").user("Go").edit("/home/ada/shop/schema/a.sql").edit("/home/ada/shop/schema/b.sql")
    project.add(session.shell("make test", STALE, error=True).shell("make test"), Claude("two").user("Hi"))
    found = data("backtest", "--memory", project.memory, "--sessions", project.sessions)["deliveries"]
    place = {"path": "client.md", "line": 3, "session": "one"}
    assert found == [place | {"at": 3, "moment": "after"}, place | {"at": 6, "moment": "before"}]


def test_did_it_help_counts_before_delivered_and_since(shop):
    shop.accept(shop.learn(trap(STOP, ERROR)))
    for session in ("a", "b", "b", "c"):
        shop.hook("PreToolUse", "make test", session)
    dream = shop.from_now_on().trapped("three").untroubled("four").dream()
    (lesson,) = dream["lessons"]
    counts = [lesson[name] for name in ("before", "delivered", "stopped", "since", "sessions_since")]
    assert counts == [2, 3, 3, 1, 2]
    assert "delivered 3 times" in printed(dream) and "repeated in 1 of the 2 sessions" in printed(dream)


@pytest.mark.parametrize("opening", ["", "PreToolUse:Bash hook error: "])
def test_a_stop_that_the_agent_heeded_is_no_repeat(shop, opening):
    shop.accept(shop.learn(trap(STOP, ERROR)))
    reason = shop.hook("PreToolUse", "make test")["permissionDecisionReason"]
    session = shop.from_now_on().session("three").shell("make test", opening + reason, error=True)
    dream = shop.add(session.shell("make codegen").shell("make test", "ok")).dream()
    assert ([lesson["since"] for lesson in dream["lessons"]], dream["changes"]) == ([0], [])


def test_a_reminder_that_did_not_keep_the_trap_away_gets_a_stop(shop):
    first = shop.learn(trap(ERROR))
    shop.accept(first)
    (lesson,) = shop.from_now_on().trapped("three").trapped("four").dream()["lessons"]
    cited = [(f"{name}:7", STALE) for name in ("three", "four")]
    repeat = finding("", *cited, action="repeat", claims=[f"{lesson['path']}:{lesson['line']}"], kind="trap")
    plan = {"entries": [repeat | {"cues": [STOP], "merges": []}], "goal": None, "next_step": None}
    dream = shop.learn(organiser=lambda prompt: plan)
    assert cues_of(dream) == [STOP], dream["left_out"]
    shop.accept(dream)
    assert shop.hook("PreToolUse", "make test") and shop.learn()["changes"] == []


def repeated(project, place):
    """Write the wish there, and dream over two sessions in which it had to be said again."""
    file = (project.root if place == "CLAUDE.md" else project.memory) / place
    file.write_bytes(f"# Work\r\n\r\n- {WISH}\r\n".encode())
    cited = [scolded(project.from_now_on(), name) for name in ("one", "two")]
    claim = "shop/CLAUDE.md:3" if place == "CLAUDE.md" else f"{place}:3"
    repeat = finding("", *cited, action="repeat", claims=[claim], kind="preference")
    entry = repeat | {"cues": [ON_MAIN], "merges": []}
    plan = {"entries": [entry], "goal": None, "next_step": None}
    return project.learn(repeat, organiser=lambda prompt: plan)


@pytest.mark.parametrize("place", ["wishes.md", "MEMORY.md", "CLAUDE.md"])
def test_a_loaded_lesson_that_is_still_repeated_gets_a_stop(empty, place):
    dream = repeated(empty, place)
    before = empty.files()
    assert cues_of(dream) == [ON_MAIN]
    assert [lesson["since"] for lesson in dream["lessons"]] == [2]
    empty.accept(dream)
    assert WISH in empty.hook("PreToolUse", "git commit -m x")["permissionDecisionReason"]
    assert WISH.encode() in empty.files()[place] and empty.learn()["changes"] == []
    run("undo", dream["id"])
    assert empty.files() == before and not empty.hook("PreToolUse", "git commit -m x", "later")


def test_a_line_of_an_instruction_file_and_its_cued_copy_are_one_lesson(empty):
    empty.accept(repeated(empty, "CLAUDE.md"))
    assert [lesson["since"] for lesson in empty.dream()["lessons"]] == [2]


def test_a_cue_accepted_from_an_earlier_dream_is_not_offered_again(empty):
    first = repeated(empty, "CLAUDE.md")
    empty.dream()
    empty.accept(first)
    assert empty.dream()["changes"] == []


def test_rules_propose_cues_too(empty):
    for name in ("one", "two"):
        session = empty.session(name).shell("./ship --fast", "ship: unknown option --fast", error=True)
        empty.add(session.shell("./ship --quick", "shipped"))
    dream = empty.dream()
    assert cues_of(dream)
    empty.accept(dream)
    assert "--quick" in empty.hook("PreToolUse", "./ship --fast")["permissionDecisionReason"]
    assert empty.dream()["changes"] == []


def test_accept_then_dream_gives_nothing_and_undo_is_exact(shop):
    (shop.memory / "MEMORY.md").write_bytes(b"\xef\xbb\xbf# Memory\r\n\r\n- The shop sells tea.")
    before = shop.files()
    dream = shop.learn(trap(EDITING, STOP, ERROR))
    shop.accept(dream)
    assert shop.dream()["changes"] == shop.learn()["changes"] == []
    run("undo", dream["id"])
    assert shop.files() == before and not shop.hook("PreToolUse", "make test")


@pytest.mark.parametrize("cues", [[], [ON_MAIN]], ids=["loaded", "cued"])
@pytest.mark.parametrize(
    ("action", "text"), [("correct", "Commit straight to main."), ("retire", "superseded")]
)
def test_a_wish_that_is_taken_back_is_told_no_more(empty, cues, action, text):
    cited = [scolded(empty, name) for name in ("one", "two")]
    dream = empty.learn(finding(WISH, *cited, kind="preference") | {"cues": cues})
    empty.accept(dream)
    before, (change,) = empty.files(), dream["changes"]
    assert WISH[:-1] in run("brief", "--agent", "codex") and cues_of(dream) == cues
    empty.from_now_on().add(empty.session("three", "Commit straight to main, with no branch."))
    (line,) = [at for at, words in enumerate(change["after"].splitlines()) if words.startswith("## ")] or [0]
    claim = f"{change['path']}:{change['line'] + line}"
    said = finding(
        text, ("three:1", "Commit straight to main"), action=action, claims=[claim], kind="preference"
    )
    later = empty.learn(said)
    assert [change["action"] for change in later["changes"]] == [action], later["refused"]
    empty.accept(later)
    assert WISH[:-1] not in run("brief", "--agent", "codex")
    assert empty.hook("PreToolUse", "git commit -m x") == {}
    assert empty.learn()["changes"] == []
    run("undo", later["id"])
    assert empty.files() == before


def test_the_prompt_that_asks_for_a_job_is_in_time_for_its_procedure(empty):
    evidence = []
    for name in ("one", "two"):
        empty.add(empty.session(name, f"Ship translation {name}.").shell("make catalogs", "compiled"))
        evidence += [(f"{name}:1", f"Ship translation {name}."), (f"{name}:3", "compiled")]
    steps = finding("To ship a translation, run `make catalogs`.", *evidence, kind="rule")
    dream = empty.learn(steps | {"cues": ["on prompt `translation`"]})
    assert cues_of(dream) == ["on prompt `translation`"]
