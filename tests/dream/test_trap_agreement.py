"""Sessions vote for an error together with its fix, whatever words the error uses."""

import pytest

from tests.transcripts import Claude


def session(day, *calls, cwd="/home/ada/shop"):
    """A call is a command that passes, or a command, its output and whether it is flagged."""
    transcript = Claude(start=f"2026-03-{day:02}", cwd=cwd).user("Carry on.")
    for call in calls:
        transcript.shell(*((call, "ok") if isinstance(call, str) else call))
    return transcript


def repeated(*calls, times=3, **place):
    return [session(day + 1, *calls, **place) for day in range(times)]


def changes(project, transcripts):
    found = project.add(*transcripts).dream()["changes"]
    return [change for change in found if not change["path"].startswith("skills/")]


def fails(command, output):
    return command, output, True


AGREED = {
    "Run `bundle install` first": [
        fails("bundle exec rspec", "Could not find pg-1.5.4 in locally installed gems"),
        "git status",
        "bundle install",
        "bundle exec rspec",
    ],
    "`just dist` works": [fails("just pack", "Justfile hat kein Rezept „pack“"), "just --list", "just dist"],
    "`mix assets.deploy` works": [
        fails("mix digest", "Compiling 3 files\nGenerated shop app\nLa tâche « digest » est introuvable"),
        "mix assets.deploy",
    ],
    "Use `npm test` instead": [
        fails("npm run test:unit", 'npm error Missing script: "test:unit"'),
        "npm test",
    ],
    "Add `--legacy-peer-deps`": [
        fails("npm install", "Conflicting peer dependency: react@17"),
        "npm install --legacy-peer-deps",
    ],
    "Add `-tags sqlite`": [
        fails("go test ./...", "--- FAIL: TestStore (0.00s)"),
        "go test -tags sqlite ./...",
    ],
    "Add `TZ=UTC`": [fails("pytest", "AssertionError: 23 != 0"), "TZ=UTC pytest"],
    "Add `-Pdev`": [fails("mvn package", "プロファイルが選ばれていません"), "mvn package -Pdev"],
    "Use `./mvnw` instead of `mvn`": [fails("mvn verify", "Se requiere Maven 3.9"), "./mvnw verify"],
    "Add `--platform linux/amd64`": [
        fails("docker build -t shop .", "exec format error"),
        "docker build --platform linux/amd64 -t shop .",
    ],
    "Add `-f deploy/compose.yml`": [
        fails("docker compose up", "no configuration file provided: not found"),
        "docker compose -f deploy/compose.yml up",
    ],
    "Add `--features cli`": [
        fails("cargo run", "   Compiling shop v0.1.0\nцель требует дополнительных функций"),
        ("cargo run --features cli", "   Compiling shop v0.1.0\nready"),
    ],
    "Add `staging`": [fails("./deploy.sh", "usage: deploy.sh STAGE"), "./deploy.sh staging"],
    "Run `./scripts/db.sh` first": [
        fails("cargo test", "connection timed out"),
        "./scripts/db.sh",
        "cargo test",
    ],
    "Run `npm ci` and `npm run codegen` first": [
        fails("npm start", "Module introuvable"),
        "npm ci",
        "npm run codegen",
        "npm start",
    ],
    "Run `make test` first": [fails("make ship", "no passing run is on file"), "make test", "make ship"],
    "Use `pytest` instead": [fails("invoke test", "No idea what 'test' is!"), "pytest"],
    "Use `uv run pytest` instead": [fails("python -m pytest", "No module named pytest"), "uv run pytest"],
    "Use `bin/dev` instead": [fails("rails server", "Start this app with bin/dev"), "bin/dev"],
    "Use `./run.sh local` instead": [fails("./run.sh serve", "Так нельзя"), "./run.sh local"],
    "Run it in `engine`": [fails("cargo build", "Manifest fehlt"), "cd engine", "cargo build"],
    "Add `--all-features`": [
        fails("cargo fmt && cargo doc", "Dokumentation unvollständig"),
        "cargo fmt && cargo doc --all-features",
    ],
}


@pytest.mark.parametrize("lesson", AGREED)
def test_an_agreed_fix_is_taught_whatever_the_error_says(project, lesson):
    (trap,) = changes(project, repeated(*AGREED[lesson]))
    assert lesson in trap["after"]
    assert trap["sessions"] == 3


VET = "store/map.go:12:3: result of append is never used"
NO_FIX = {
    "a look around": [fails("rake pack", "So geht das nicht"), "git status", "ls", "rake -T"],
    "a look before a retry": [fails("go mod download", "i/o timeout"), "git branch", "go mod download"],
    "a commit before a retry": [fails("npm ci", "socket hang up"), "git add -A && git commit", "npm ci"],
    "another check before a retry": [fails("cargo test", "es klemmt"), "cargo clippy", "cargo test"],
    "a louder retry": [fails("bundle install", "es klemmt"), "bundle install --verbose"],
    "a flag after the real fix": [fails("pytest", "es klemmt"), "pip install -e .", "pytest -s"],
    "a flag after a move": [fails("cargo run", "es klemmt"), "cd engine && cargo run --release"],
    "a search elsewhere": [fails("ls fixtures", "ls: cannot access 'fixtures': No such file"), "ls data"],
    "a search in another folder": [fails("cat a.md", "cat: a.md: No such file"), "cd docs && cat a.md"],
    "an install that was never tried out": [
        fails("python -m build", "No module named build"),
        "pip install build",
    ],
    "other work": [fails("terraform apply", "es klemmt"), "npm run docs"],
    "other work with git": [fails("git push", "es klemmt"), "git commit --amend"],
    "another check": [fails("npm test", "Error: test run went wrong"), "npm run lint"],
    "a part of the tests": [fails("go test ./...", "es klemmt"), "go test -short ./..."],
    "one test": [fails("pytest", "es klemmt"), "pytest -k cart"],
    "a rehearsal": [fails("make", "es klemmt"), "make -n"],
    "a task that works at other times": ["rake seed", fails("rake seed", "es klemmt"), "rake routes"],
    "another file": [fails("python a.py", "Error: 'a.py' is broken"), "python b.py"],
    "the same error again": [fails("go vet ./...", VET), ("go generate && go vet ./...; echo done", VET)],
    "the same error with a flag": [fails("go vet ./...", VET), ("go vet -json ./... | tail", VET)],
    "an ignored status": [fails("go vet ./...", VET), "go generate && go vet ./... || true"],
    "a silenced error": [fails("go vet ./...", VET), "go generate; go vet ./... 2>/dev/null; echo done"],
    "the rest of a chain": [fails("go vet ./... && go test ./...", VET), "go test -race ./..."],
    "a step before the rest of a chain": [
        fails("go vet ./... && go test ./...", VET),
        "go generate && go test ./...",
    ],
    "less strictness": [fails("mkdocs build --strict", "es klemmt"), "mkdocs build"],
    "a folder of one machine": [fails("make", "es klemmt"), "cd /home/ada/scratch && make"],
}


@pytest.mark.parametrize("name", NO_FIX)
def test_what_merely_came_next_is_no_fix(project, name):
    assert changes(project, repeated(*NO_FIX[name], times=4)) == []


@pytest.mark.parametrize(
    ("broken", "forced"),
    [
        ("git add docs/plan.md", "git add -f docs/plan.md"),
        ("git add docs/plan.md", "git add docs/plan.md --force"),
        ("git add docs/plan.md", "git update-index --add docs/plan.md"),
        ("git commit -m wip", "git commit -nm wip"),
        ("git commit -m wip", "SKIP=mypy git commit -m wip"),
        ("git commit -m wip", "LEFTHOOK=0 git commit -m wip"),
        ("git commit -m wip", "QUICK=yes git commit -m wip"),
        ("git commit -m wip", "git -c core.hooksPath=/dev/null commit -m wip"),
        ("git commit -m wip", "git config core.hooksPath /dev/null && git commit -m wip"),
        ("git commit -m wip", "export HUSKY=0 && npm install && git commit -m wip"),
        ("git commit -m wip", "chmod -x .git/hooks/pre-commit && git commit -m wip"),
        ("git commit -m wip", "pre-commit uninstall && git commit -m wip"),
    ],
)
def test_forcing_past_a_hook_or_an_ignore_file_is_no_fix(project, broken, forced):
    assert changes(project, repeated(fails(broken, "Das geht hier nicht"), forced)) == []


STALE = fails("make site", "error: the pages are stale")


def test_only_the_sessions_that_used_a_fix_are_counted_and_cited(project):
    agreeing = repeated(STALE, "make pages", "make site", times=2)
    others = [session(5, STALE), session(6, STALE, "make sync", "make site")]
    (trap,) = changes(project, agreeing + others)
    assert "Run `make pages` first" in trap["after"]
    assert trap["sessions"] == 2
    assert {cited["session"] for cited in trap["evidence"]} == {transcript.id for transcript in agreeing}
    assert "2 of the 4 sessions" in trap["summary"]


def test_sessions_that_are_split_give_a_lead(project):
    steps = ["make pages", "make sync"] * 2
    transcripts = [session(day + 1, STALE, step, "make site") for day, step in enumerate(steps)]
    dream = project.add(*transcripts).dream()
    assert dream["changes"] == []
    assert "Too few sessions agree" in dream["leads"][0]["summary"]


def test_a_step_must_outvote_a_plain_retry(project):
    retries = [session(day, STALE, "make site") for day in (5, 6)]
    assert changes(project, repeated(STALE, "make pages", "make site", times=2) + retries) == []


def test_a_refused_call_is_noted_without_the_fix_of_one_session(project):
    refused = fails("pack --fast", "unknown flag: --fast")
    transcripts = [session(day + 1, refused, f"pack --{flag}") for day, flag in enumerate(["o1", "o2", "o3"])]
    (trap,) = changes(project, transcripts)
    assert "`pack --fast` fails" in trap["after"]
    assert "--o" not in trap["after"]
    assert "No fix is known" not in trap["after"]


def test_an_error_in_a_chain_belongs_to_the_step_that_prints_it_alone(project):
    chain = session(1, fails("make site && make upload", STALE[1]), "make pages && make site && make upload")
    (trap,) = changes(project, [chain, session(2, STALE, "make pages", "make site")])
    assert (trap["summary"], trap["sessions"]) == ("Run `make pages` before `make site`", 2)


@pytest.mark.parametrize(
    ("broken", "working", "lesson"),
    [
        ("cargo build", "cd {root}/engine && cargo build", "Run it in `engine`"),
        ("cd docs && cargo build", "cd {root} && cargo build", "Run it in the project's root"),
        ("pytest", "PYTHONPATH={root}/src pytest", "Add `PYTHONPATH=<project>/src`"),
        ("pytest", "source {root}/.venv/bin/activate && pytest", "`source <project>/.venv/bin/activate`"),
        ("pytest", "{root}/.venv/bin/pytest", "`<project>/.venv/bin/pytest`"),
    ],
)
def test_sessions_on_two_machines_agree_on_a_path_from_the_root(project, broken, working, lesson):
    transcripts = [
        session(
            day, fails(broken, f"error: nothing to do in {root}/docs"), working.format(root=root), cwd=root
        )
        for day, root in ((1, "/home/ada/shop"), (2, "/Users/bo/code/shop"))
    ]
    (trap,) = changes(project, transcripts)
    assert lesson in trap["after"]
    assert "/home/" not in trap["after"]
    assert "/Users/" not in trap["after"]


def test_a_folder_has_one_name_however_windows_spells_it(project):
    moves = ["cd /d/work/shop/engine", "cd D:/work/shop/engine", "cd D:\\work\\shop\\engine"]
    transcripts = [
        session(
            day + 1, fails("cargo build", "Manifest fehlt"), f"{move} && cargo build", cwd="D:\\work\\shop"
        )
        for day, move in enumerate(moves)
    ]
    (trap,) = changes(project, transcripts)
    assert (trap["summary"], trap["sessions"]) == ("Run `cargo build` in `engine`", 3)


def test_quoting_something_else_does_not_second_a_fix(project):
    found = session(1, fails("hub api a/b?c=1", "zsh: no matches found: a/b?c=1"), "hub api 'a/b?c=1'")
    assert changes(project, [found, session(2, "hub api a/d --jq '.[]? // 0'")]) == []
    (trap,) = changes(project, [session(3, "hub api 'a/d?e=2'")])
    assert "one session found this fix" in trap["summary"]


def test_a_session_that_began_below_the_right_folder(project):
    calls = fails("make", "error: no makefile"), "cd /home/ada/shop && make"
    (trap,) = changes(project, repeated(*calls, cwd="/home/ada/shop/web"))
    assert "Run it in the folder that holds `web`" in trap["after"]


@pytest.mark.parametrize(
    ("claim", "is_changed"),
    [
        ("Works with `podman`, `docker` or `nerdctl`.", False),
        ("All of `podman`, `docker` and `nerdctl` are supported.", False),
        ("The `podman` backend lives in backends/.", False),
        ("Users on Fedora log in with `podman login`.", False),
        ("Build the image with `podman build .`", True),
    ],
)
def test_a_name_in_backticks_is_not_taken_for_a_command(project, claim, is_changed):
    project.note("index.md", f"- {claim}\n")
    found = changes(project, repeated(fails("podman build .", "podman: command not found"), "docker build ."))
    assert any(change["action"] in ("correct", "dispute") for change in found) == is_changed


def test_a_fix_is_taught_with_its_quotes(project):
    calls = fails("cargo build", "error: linker `cc` not found"), 'CC="zig cc" cargo build'
    (change,) = changes(project, repeated(*calls))
    assert '`CC="zig cc" cargo build`' in change["after"]


def test_agreement_is_enough_where_a_runners_summary_is_the_only_error(project):
    failure = fails("just site", "error: Recipe `site` failed on line 9 with exit code 1")
    (change,) = changes(project, repeated(failure, "just icons", "just site"))
    assert "Run `just icons` first" in change["after"]


@pytest.mark.parametrize(
    "note", ["# Outage of 3 May 2025\n- Check with `npm run smoke`.\n", "- We ran `npm run smoke` first.\n"]
)
def test_a_trap_leaves_history_as_it_was(project, note):
    project.note("past.md", note)
    calls = fails("npm run smoke", 'npm error Missing script: "smoke"'), "npm run test:smoke"
    assert {change["action"] for change in changes(project, repeated(*calls))} <= {"add", "link"}


def test_a_task_that_ran_and_failed_is_not_replaced_by_its_parent(project):
    calls = [fails("npm run lint:fix", 'error: script "lint:fix" exited with code 1'), "npm run-script lint"]
    assert not any("run-script" in change["after"] for change in changes(project, repeated(*calls)))
