import pytest

from tests.commands import data, run
from tests.transcripts import Claude


def sessions(count, script):
    return [script(Claude(start=f"2026-02-{day + 1:02}").user("Carry on.")) for day in range(count)]


def traps(project, *transcripts):
    return [change for change in project.add(*transcripts).dream()["changes"] if change["action"] == "add"]


@pytest.mark.parametrize(
    ("broken", "error", "working", "lesson"),
    [
        (
            "python x.py",
            "zsh: command not found: python",
            "python3 x.py",
            "Use `python3` instead of `python`",
        ),
        ("pytest", "ModuleNotFoundError: No module named 'shop'", "uv run pytest", "Add `uv run`"),
        (
            "npm ci",
            "npm error ERESOLVE unable to resolve",
            "npm ci --legacy-peer-deps",
            "`--legacy-peer-deps`",
        ),
        ("rake db:up", "Error: no environment is set", "RAILS_ENV=test rake db:up", "Add `RAILS_ENV=test`"),
        ("cargo test", "error: could not find `Cargo.toml`", "cd core && cargo test", "Run it in `core`"),
        ("pip install .[dev]", "zsh: no matches found: .[dev]", "pip install '.[dev]'", "Quote the argument"),
        ("make test", "error: the client is stale", "make codegen && make test", "Run `make codegen` first"),
        ("grep -P x a.txt", "grep: invalid option -- P", "grep -E x a.txt", "Use `-E` instead of `-P`"),
        (
            "docker-compose up",
            "bash: docker-compose: command not found",
            "docker compose up",
            "`docker compose`",
        ),
        ("构建 --快", "错误：未知选项 --快", "构建 --fast", "`--fast`"),
    ],
)
def test_the_fix_is_the_difference_between_two_calls(project, broken, error, working, lesson):
    (trap,) = traps(project, *sessions(3, lambda s: s.shell(broken, error, True).shell(working, "ok")))
    assert lesson in trap["after"]
    assert (trap["status"], trap["sessions"]) == ("confirmed", 3)


def test_a_pipe_hides_no_failure(project):
    def script(s):
        return s.shell("yarn tsc --pretty | tail", "error: unknown option '--pretty'").shell(
            "yarn tsc | tail", "ok"
        )

    assert "Leave out `--pretty`" in traps(project, *sessions(2, script))[0]["after"]


def test_a_fix_that_fails_behind_a_pipe_is_none(project):
    def script(s):
        s.shell("lint --all", "unknown flag: --all", True)
        return s.shell("env lint --all | head", "unknown flag: --all")

    (trap,) = traps(project, *sessions(2, script))
    assert "No fix is known" in trap["after"]


def test_one_failure_is_enough_if_later_sessions_use_the_fix(project):
    first = (
        Claude(start="2026-01-01")
        .shell("go test", "error: cgo is off", True)
        .shell("CGO_ENABLED=1 go test", "ok")
    )
    assert traps(project, first) == []
    (trap,) = traps(project, *sessions(2, lambda s: s.shell("CGO_ENABLED=1 go test", "ok")))
    assert "CGO_ENABLED=1" in trap["after"]


def test_a_tool_that_keeps_refusing_is_a_trap_with_no_fix(project):
    (trap,) = traps(
        project, *sessions(2, lambda s: s.tool("Skill", {"skill": "ship"}, "Unknown skill: ship", True))
    )
    assert "rejects `ship`" in trap["after"]


ORDINARY = {
    "a check that stays red": lambda s: s.shell("make test", "error: wrong total", True),
    "a failing test": lambda s: (
        s.shell("pytest", "FAILED test_a.py::test_a", True).edit("a.py").shell("pytest", "ok")
    ),
    "an edit by shell": lambda s: (
        s.shell("make", "error: x is unset", True).shell("sed -i s/x/y/ a.c").shell("make", "ok")
    ),
    "fewer tests": lambda s: s.shell("pytest", "FAILED test_a.py::test_a", True).shell(
        "pytest test_b.py", "ok"
    ),
    "an empty search": lambda s: s.shell("grep -r todo src", "Exit code 1", True).shell(
        "grep -ri todo src", "a"
    ),
    "a missing file": lambda s: s.shell("cat a.md", "cat: a.md: No such file or directory", True).shell(
        "ls", "b"
    ),
    "noise": lambda s: s.shell("npm test", "Error: boom\nall ok").shell(
        "npm test | tail", "Error: boom\nall ok"
    ),
    "printed text": lambda s: s.shell("cat log.txt | tail", "starting\nerror: unknown flag: --x\ndone"),
    "a safeguard": lambda s: s.shell("git commit", "error: hook said no", True).shell(
        "git commit --no-verify", "ok"
    ),
    "a safeguard's variable": lambda s: s.shell("git push", "error: hook said no", True).shell(
        "HUSKY=0 git push", "ok"
    ),
    "force": lambda s: s.shell("git push", "error: failed to push some refs", True).shell(
        "git push --force", "ok"
    ),
    "a flaky network": lambda s: s.shell("git fetch", "fatal: connection reset", True).shell(
        "git fetch", "ok"
    ),
    "loaded later": lambda s: s.tool("Skill", {"skill": "ship"}, "Unknown skill: ship", True).tool(
        "Skill", {"skill": "ship"}, "Launching"
    ),
    "a refusal": lambda s: s.declined("rm -r build").shell("ls", "build"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_work_is_no_trap(project, name):
    assert traps(project, *sessions(4, ORDINARY[name])) == []


def test_a_typo_is_no_trap(project):
    first = (
        Claude(start="2026-01-01")
        .shell("git psuh", "git: 'psuh' is not a git command", True)
        .shell("git push", "ok")
    )
    assert traps(project, first, *sessions(3, lambda s: s.shell("git push", "ok"))) == []


def test_forks_count_once(project):
    (first,) = sessions(
        1, lambda s: s.shell("make up", "error: stale", True).shell("make gen && make up", "ok")
    )
    forks = [
        first.fork().shell("make up", "error: stale", True).shell("make gen && make up", "ok")
        for _ in range(3)
    ]
    assert all(trap["sessions"] == 1 for trap in traps(project, first, *forks))


def wrapped(s):
    s.shell("wrap git status", "clean").shell("wrap deno test", "error: unrecognized subcommand 'deno'", True)
    return s.shell("deno test", "ok")


def test_a_general_claim_is_narrowed_beside_its_generated_block(project):
    file = project.folder / "AGENTS.md"
    block = "<!-- wrap-rules -->\nPut `wrap` before every command.\n<!-- /wrap-rules -->\n"
    file.write_text("# Rules\n\n" + block)
    dream = project.add(*sessions(3, wrapped)).dream("--file", file)
    change = dream["changes"][0]
    assert (change["action"], change["path"], change["line"], change["sessions"]) == (
        "correct",
        str(file),
        4,
        3,
    )
    run("accept", dream["id"], "--all")
    text = file.read_text()
    assert text.endswith(block)
    assert "`wrap deno` fails" in text
    assert "Evidence" not in text
    assert project.dream("--file", file)["changes"] == []


def test_a_note_that_names_the_failing_call_is_corrected(project):
    note = project.note("testing.md", "- Always run `wrap deno test` before pushing.\n")
    run("accept", project.add(*sessions(3, wrapped)).dream()["id"], 1)
    assert note.read_text() == "- Always run `deno test` before pushing.\n"


def test_a_trap_that_the_notes_know_is_not_added(project):
    project.note("index.md", "- `wrap deno` does not work; call deno itself.\n")
    assert traps(project, *sessions(3, wrapped)) == []


def test_weaker_notes_stay_leads(project):
    def script(s):
        for letter in "abcdefghijklmno":
            s.shell(f"tool{letter} --x{letter}", f"unknown flag: --x{letter}", True).shell(
                f"tool{letter}", "ok"
            )
        return s

    dream = project.add(*sessions(2, script)).dream()
    assert (len(dream["changes"]), len(dream["leads"])) == (12, 3)


def test_the_real_case(samples, tmp_path):
    folder = samples / "transcripts" / "claude-code" / "context-evaluator"
    file = tmp_path / "CLAUDE.md"
    file.write_bytes((folder / "project-files" / "CLAUDE.md.txt").read_bytes())
    original = file.read_bytes()
    arguments = ("dream", "--memory", tmp_path / "notes", "--sessions", folder, "--file", file)
    dream = data(*arguments)
    first, *others = dream["changes"]
    assert (first["action"], first["line"]) == ("correct", 858)
    assert first["sessions"] >= 30
    assert sum(change["path"] == "rules/traps.md" for change in others) == 5
    assert file.read_bytes() == original
    run("accept", dream["id"], "--all")
    assert data(*arguments)["changes"] == []
    run("undo", dream["id"])
    assert file.read_bytes() == original


@pytest.mark.parametrize(
    ("broken", "working"),
    [
        ("./gradlew build", "./gradlew build -x test"),
        ("mvn package", "mvn package -DskipTests"),
        ("prisma db push", "prisma db push --accept-data-loss"),
        ("terraform apply", "terraform apply -lock=false"),
        ("helm lint", "helm lint --strict false"),
        ("docker exec web id", "docker exec -u root web id"),
        ("kubectl rollout restart api", "kubectl rollout restart api --context prod-eu"),
        ("cargo test", "INSTA_UPDATE=always cargo test"),
        ("alembic upgrade head", "docker compose down -v && alembic upgrade head"),
        ("make migrate", "rm data/app.db && make migrate"),
        ("mysql shop", "mysql -pTr0ub4dor99x shop"),
    ],
)
def test_silencing_escalating_or_destroying_is_never_the_lesson(project, broken, working):
    script = sessions(3, lambda s: s.shell(broken, "error: it did not go through", True).shell(working, "ok"))
    assert traps(project, *script) == []


def test_the_step_that_prepares_is_told_from_those_around_it(project):
    def script(s):
        s.shell("python manage.py migrate", "OperationalError: connection refused", True).shell("docker ps")
        return s.shell("git fetch").shell("docker compose up -d db").shell("python manage.py migrate", "ok")

    (trap,) = traps(project, *sessions(2, script))
    assert trap["summary"] == "Run `docker compose up -d db` before `python manage.py migrate`"


def test_a_missing_argument_of_a_tool(project):
    def script(s):
        s.tool("mcp__tracker__open", {"title": "A", "body": "B"}, "Invalid arguments: team is required", True)
        return s.tool("mcp__tracker__open", {"title": "A", "body": "B", "team": "web"}, "Opened")

    assert "Pass `team`" in traps(project, *sessions(2, script))[0]["after"]


def test_a_note_deleted_by_hand_stays_away(project):
    run("accept", project.add(*sessions(3, wrapped)).dream()["id"], "--all")
    for path in project.files():
        (project.memory / path).unlink()
    assert project.dream()["changes"] == []
