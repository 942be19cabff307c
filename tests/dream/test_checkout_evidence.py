"""A dream holds the notes against the repository, and a model can ask about it."""

import json
import re
from pathlib import Path

import pytest

from tests.commands import data, run
from tests.dream.test_model import NOTHING, Script, finding
from tests.hook.loop import git, repository
from tests.transcripts import Claude

AGENTS = """\
# Shop

- The till is in `src/till.py`.
- Prices are worked out in `src/prices.py`.
- Dates are formatted with `moment`.

```
shop/
└── src/
    └── till.py
```
"""


class Shop:
    """A repository in which one file has been renamed, one removed, and one dependency replaced."""

    def __init__(self, root):
        self.root = repository(root)
        self.write("src/till.py", "def ring():\n    return 'ding'\n")
        self.write("src/prices.py", "RATE = 20\n")
        self.write("package.json", json.dumps({"dependencies": {"moment": "2"}}, indent=1))
        self.write(".gitignore", ".env\n")
        self.write(".env", "COLOUR=heliotrope\n")
        self.write("AGENTS.md", AGENTS)
        self.commit()
        git(self.root, "mv", "src/till.py", "src/register.py")
        git(self.root, "rm", "-q", "src/prices.py")
        self.write("package.json", json.dumps({"dependencies": {"luxon": "3"}}, indent=1))
        self.commit()

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-m", "Work")

    def fail_twice(self, directory):
        for day in ("2026-01-05", "2026-01-06"):
            session = Claude(start=day, cwd=directory).user(f"Ship the build of {day}")
            session.shell("./ship --fast", "Exit code 2\nship: unknown option --fast", True)
            session.shell("./ship", "shipped")
            session.write(Path.home() / ".claude" / "projects" / re.sub(r"\W", "-", str(self.root)))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path / "shop")
    monkeypatch.chdir(shop.root)
    return shop


def dream_with(script):
    dream = data("dream", "--model", "agent")
    while dream["status"] == "waiting":
        while task := json.loads(run("task", "next")):
            run("task", "answer", task["id"], input=json.dumps(script(task["prompt"], task["schema"])))
        dream = data("resume", dream["id"])
    return dream


def test_a_rename_is_corrected_with_its_commit_and_what_is_gone_is_reported(shop):
    dream = data("dream")
    assert [(change["action"], change["line"]) for change in dream["changes"]] == [
        ("correct", 3),
        ("correct", 7),
    ]
    (cited,) = dream["changes"][0]["evidence"]
    assert cited["origin"] == "checkout"
    assert re.fullmatch(r"src/till.py was renamed to src/register.py in [0-9a-f]{10}", cited["quote"])
    assert dream["claims"]["contradicted"] == 3
    assert re.search(r"AGENTS.md:4: `src/prices.py` was removed in \w+", run("dream"))
    run("review", "--html", shop.root.parent / "report.html")

    run("accept", "--all")
    assert shop.read("AGENTS.md") == AGENTS.replace("till.py", "register.py")
    assert data("dream")["changes"] == []
    run("undo")
    assert shop.read("AGENTS.md") == AGENTS


def test_a_change_to_the_checkout_alone_is_news(shop):
    shop.write("AGENTS.md", "- The till is in `src/register.py`.\n")
    assert data("dream")["changes"] == []
    git(shop.root, "mv", "src/register.py", "src/counter.py")
    shop.commit()
    assert [change["after"] for change in data("dream")["changes"]] == [
        "- The till is in `src/counter.py`.\n"
    ]


def test_a_removed_dependency_is_corrected_from_the_manifest(shop):
    correction = finding(
        "Dates are formatted with `luxon`.",
        ("checkout:package.json:0", "package.json does not mention “moment”."),
        ("checkout:package.json:3", '"luxon": "3"'),
        action="correct",
        claims=["shop/AGENTS.md:5"],
    )
    script = Script(
        checkout=lambda prompt: NOTHING | {"requests": ["checkout:package.json has moment"]},
        more=lambda prompt: {"findings": [correction]},
    )
    script.findings = [correction]
    dream = dream_with(script)
    assert '"luxon": "3"' in script.prompts("checkout")[0]
    assert "package.json does not mention “moment”" in script.prompts("more")[0]
    change = next(change for change in dream["changes"] if change["line"] == 5)
    assert change["after"] == "- Dates are formatted with `luxon`.\n"
    assert [cited["origin"] for cited in change["evidence"]] == ["checkout", "content"]
    again = data("dream", "--model", "agent")
    assert again["usage"]["calls"] == 0 and change["after"] in [other["after"] for other in again["changes"]]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (
            finding(
                "Dates use `moment`.", ("checkout:package.json:0", "package.json does not mention “luxon”.")
            ),
            "does not say",
        ),
        (
            finding("The project uses `luxon`.", ("checkout:package.json:3", "luxon"), status="unconfirmed"),
            "shows that anyway",
        ),
        (finding("The colour is set.", ("checkout:.env:1", "heliotrope")), "does not say"),
    ],
)
def test_the_gate_looks_for_itself_and_takes_no_lesson_from_the_checkout(shop, bad, reason):
    dream = dream_with(Script(checkout=lambda prompt: NOTHING | {"findings": [bad]}))
    assert reason in dream["refused"][0]["reason"]


def test_a_model_is_shown_nothing_ignored_untracked_outside_or_secret(shop, tmp_path):
    (tmp_path / "outside.txt").write_text("heliotrope\n")
    (shop.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    shop.write("keys.py", f'TOKEN = "ghp_{"a1B2" * 9}"\n')
    shop.commit()
    shop.write("draft.txt", "heliotrope\n")
    requests = [f"checkout:{path}" for path in (".env", "../outside.txt", "link.txt", "draft.txt", "keys.py")]
    script = Script(checkout=lambda prompt: NOTHING | {"requests": requests})
    dream_with(script)
    shown = "\n".join(prompt for _, prompt in script.asked)
    assert "checkout:keys.py:1 content: TOKEN" in shown
    assert "heliotrope" not in shown and "a1B2" not in shown


def test_a_slash_command_that_orders_the_failing_call_is_mended_at_the_source(shop):
    command = "Ship it:\n\n```sh\nmake build\n./ship --fast\n```\n"
    shop.write("AGENTS.md", "# Shop\n")
    shop.write(".claude/commands/ship.md", command)
    shop.fail_twice(shop.root)
    run("accept", data("dream")["id"], "--all")
    assert shop.read(".claude/commands/ship.md") == command.replace(" --fast", "")


def test_one_projects_failure_changes_no_file_that_is_about_more_or_other_places(shop):
    line = "- Ship with `./ship --fast`.\n"
    own = Path.home() / ".claude" / "CLAUDE.md"
    own.parent.mkdir(exist_ok=True)
    own.write_text(line)
    for path in ("AGENTS.md", "web/CLAUDE.md"):
        shop.write(path, line)
    shop.fail_twice(shop.root)
    dream = data("dream")
    assert [change["path"] for change in dream["changes"] if change["action"] == "correct"] == [
        str(shop.root / "AGENTS.md")
    ]
    assert any("CLAUDE.md:1" in lead["summary"] for lead in dream["leads"])


def test_a_rename_is_stale_on_a_branch_that_lacks_it(shop):
    data("dream")
    git(shop.root, "checkout", "-q", "HEAD~1")
    outcome = data("accept", "--all", code=1)
    assert [stale["path"] for stale in outcome["stale"]] == [str(shop.root / "src" / "till.py")] * 2
    assert shop.read("AGENTS.md") == AGENTS


def test_accept_takes_the_dream_over_this_worktree(shop, tmp_path, monkeypatch):
    other = tmp_path / "other"
    git(shop.root, "worktree", "add", "-q", str(other))
    for directory in (shop.root, other):
        monkeypatch.chdir(directory)
        data("dream")
    monkeypatch.chdir(shop.root)
    run("accept", "--all")
    assert "register.py" in shop.read("AGENTS.md")
    assert (other / "AGENTS.md").read_text() == AGENTS


def test_status_remembers_the_lines_that_no_change_mends(shop):
    data("dream")
    run("accept", "--all")
    assert "1 wrong line to mend by hand" in run("status")


def test_a_wrong_line_is_said_once_and_status_counts_it(shop):
    assert run("dream").count("was removed in") == 1
    run("accept", "--all")
    status = run("status")
    assert "1 wrong line to mend" in status and "nothing to review" not in status


def test_a_dry_run_gives_no_id_to_use(shop):
    report = run("dream", "--dry-run")
    assert report.startswith("Dry run over shop") and "`src/prices.py` was removed" in report
    assert "dismiss" not in report and "review" not in report
