"""Lessons that are accepted into an agent's own files, and skills that are installed."""

import pytest

from dreamwell.app import dreaming, reviewing
from dreamwell.dream.journal import decide, load_dream
from dreamwell.dream.placing.files import Draft
from dreamwell.dream.report import Options, Runner
from dreamwell.errors import BadInput
from tests.commands import data, run
from tests.hook.loop import ERROR, FIX, Shop, git, repository
from tests.transcripts import Claude

WISH = "Never edit files under `vendor/`."
OTHER = "Always write commit messages in French."
SKILL = """---
name: cut-a-release
description: "Cut a release"
---

# Cut a release

1. Build with `make assets`
2. Run `make release`
"""


@pytest.fixture
def shop(database, tmp_path, monkeypatch):
    shop = Shop(database, repository(tmp_path / "shop"))
    monkeypatch.chdir(shop.root)
    return shop


def say(shop, *wishes, day="2026-01-05"):
    for wish in wishes:
        Claude(start=day, cwd=shop.root).user(wish).assistant("Noted.").write(shop.notes.parent)


def wished(shop, *wishes):
    say(shop, *wishes)
    return data("dream")["id"]


def dream_of_skill(shop):
    """Return a dream in which a model has proposed one skill."""
    session = Claude(cwd=shop.root).user("Release it").shell("make assets", "ok").shell("make release", "ok")
    session.write(shop.notes.parent)
    finding = {
        "action": "skill",
        "claims": [],
        "title": "Cut a release",
        "text": "Build with `make assets`\nRun `make release`",
        "kind": "rule",
        "status": "confirmed",
        "condition": "",
        "evidence": [
            {"at": f"{session.id[:8]}:2", "quote": "make assets"},
            {"at": f"{session.id[:8]}:4", "quote": "make release"},
        ],
    }
    return dream_with_finding(shop, finding)


def dream_with_finding(shop, finding):
    def model(prompt, schema):
        if "upheld" in schema["properties"]:
            return {"reason": "The run shows it.", "upheld": True}
        answer = {name: None if name in ("goal", "next_step") else [] for name in schema["properties"]}
        if "requests" in answer:
            answer["findings"] = [finding]
        if "entries" in answer and "F1." in prompt:
            answer["entries"] = [finding | {"merges": ["F1", "F2"]}]
        return answer

    sources = dreaming.gather_sources(shop.database)
    return dreaming.start_dream(shop.database, sources, Options("function"), Runner(function=model)).dream


def files(folder):
    found = [path for path in folder.rglob("*") if ".git" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "- @\n"),
        ("* One\n* Two", "* One\n* Two\n* @"),
        ("- One\n\n- Two\n", "- One\n\n- Two\n\n- @\n"),
        ("1. One\n2. Two\n", "1. One\n2. Two\n3. @\n"),
        ("# Shop\n\nBe brief.\n\nBe kind.\n", "# Shop\n\nBe brief.\n\nBe kind.\n\n@\n"),
        ("---\npaths: a\n---\n", "---\npaths: a\n---\n\n- @\n"),
        ("Platforms:\n\n- Linux\n", "Platforms:\n\n- Linux\n\n@\n"),
        (
            "# Shop\n\n## Conventions\n+ Tabs\n\n## Build\n+ Make\n",
            "# Shop\n\n## Conventions\n+ Tabs\n+ @\n\n## Build\n+ Make\n",
        ),
        (
            "## Rules\n- Tabs\n## Vendor files\n- Pinned\n  - By hash\n## End\n",
            "## Rules\n- Tabs\n## Vendor files\n- Pinned\n  - By hash\n- @\n## End\n",
        ),
        (
            "## Frontend\n### Rules\n- Hooks\n",
            "## Frontend\n### Rules\n- Hooks\n\n## Learned from sessions\n\n- @\n",
        ),
        (
            "## Build\n```\n## Rules\n- x\n```\n",
            "## Build\n```\n## Rules\n- x\n```\n\n## Learned from sessions\n\n- @\n",
        ),
        (
            "## Build\n<!-- BEGIN x -->\n## Rules\n- x\n<!-- END x -->\n",
            "## Build\n<!-- BEGIN x -->\n## Rules\n- x\n<!-- END x -->\n\n## Learned from sessions\n\n- @\n",
        ),
    ],
)
def test_a_lesson_is_written_in_the_style_of_the_file_and_undone(shop, before, after):
    file = shop.root / "CLAUDE.md"
    file.write_text(before)
    dream = wished(shop, WISH)
    assert "Accepted 1 change in CLAUDE.md" in run("accept", dream, 1, "--to", "CLAUDE.md")
    assert file.read_text() == after.replace("@", WISH)
    assert not list(shop.notes.glob("*.md"))
    run("undo", dream)
    assert file.read_text() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_encoding_and_line_ends_are_kept(shop, encoding):
    file, text = shop.root / "AGENTS.md", "## 规范\r\n\r\n- 提交之前请先运行全部测试，并且检查代码格式。"
    file.write_bytes(text.encode(encoding))
    dream = wished(shop, WISH)
    run("accept", dream, 1, "--to", file)
    assert file.read_bytes() == f"{text}\r\n- {WISH}".encode(encoding)
    run("undo", dream)
    assert file.read_bytes() == text.encode(encoding)


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
@pytest.mark.parametrize("name", ["CLAUDE.md", ".cursor/rules/new.mdc", ".claude/skills/style/SKILL.md"])
def test_undoing_in_any_order_leaves_nothing_behind(shop, name, order):
    (shop.root / "CLAUDE.md").write_text("## Build\n\n- Make\n")
    before, dream = files(shop.root), wished(shop, WISH, OTHER)
    for number in (1, 2):
        run("accept", dream, number, "--to", name)
    text = (shop.root / name).read_text()
    assert WISH in text and OTHER in text and text.startswith("---\n") == (name != "CLAUDE.md")
    for number in order:
        run("undo", dream, number)
    assert files(shop.root) == before


def test_a_link_stays_a_link_and_later_edits_stay(shop):
    real, link = shop.root / "CLAUDE.md", shop.root / "AGENTS.md"
    real.write_text("- One\n")
    link.symlink_to("CLAUDE.md")
    dream = wished(shop, WISH)
    run("accept", dream, 1, "--to", link)
    real.write_text(real.read_text().replace("One", "Uno").replace(" under", "\n  under") + "- Two\n")
    run("undo", dream)
    assert link.is_symlink() and real.read_text() == "- Uno\n- Two\n"


@pytest.mark.parametrize("undone", [(1, 2), (2, 1)])
def test_a_lesson_does_not_make_a_correction_of_the_same_file_stale(shop, undone):
    file, before = shop.root / "CLAUDE.md", "- The API runs on port 8080.\n- Tabs\n"
    file.write_text(before)
    dream = wished(shop, "We moved the API to port 9090.", WISH)
    run("accept", dream, 2, "--to", file)
    run("accept", dream, 1)
    assert file.read_text() == f"- The API runs on port 9090.\n- Tabs\n- {WISH}\n"
    for number in undone:
        run("undo", dream, number)
    assert file.read_text() == before


def test_a_lesson_that_its_owner_reworded_is_left_alone(shop):
    dream, file = wished(shop, WISH), shop.root / "AGENTS.md"
    run("accept", dream, 1, "--to", file)
    file.write_text("- Leave `vendor/` alone.\n")
    assert "was left alone" in run("undo", dream)
    assert file.read_text() == "- Leave `vendor/` alone.\n"


def test_a_placed_lesson_is_followed_and_not_proposed_again(shop, home):
    dream, file = shop.hit_trap().dream(), home / ".codex" / "AGENTS.md"
    assert "The cues of change 1 were left out" in run("accept", dream.id, 1, "--to", file)
    assert file.read_text() == f"- {dream.changes[0].proposal.text}\n" and FIX in file.read_text()
    assert data("accept", dream.id, 1, "--to", file)["done"] == [1]
    assert file.read_text().count(FIX) == 1
    say(shop, "Carry on.", day="2099-01-01")
    later = data("dream")
    assert later["changes"] == []
    assert [(row["path"], row["before"], row["sessions_since"]) for row in later["lessons"]] == [
        (str(file), 2, 1)
    ]
    assert data("history", file)["versions"][0]["author"].startswith("dream ")


def test_a_placed_trap_that_still_strikes_gets_its_cues_back(shop):
    file = shop.root / "AGENTS.md"
    run("accept", shop.hit_trap().dream().id, 1, "--to", file)
    written = file.read_text()
    session = Claude(start="2099-01-01", cwd=shop.root).user("Ship it")
    session.shell("./ship --fast", f"Exit code 2\n{ERROR}", True).shell("./ship --quick", "shipped")
    session.write(shop.notes.parent)
    later = data("dream")
    assert [change["action"] for change in later["changes"]] == ["cue"] and later["lessons"][0]["since"] == 1
    run("accept", later["id"], 1)
    assert FIX in shop.hint() and file.read_text() == written


def test_forget_reaches_it(shop, database):
    dream, file = wished(shop, WISH, OTHER), shop.root / "docs" / "rules" / "style.md"
    run("accept", dream, "--group", "wishes", "--to", file)
    run("forget", "vendor/", "--yes")
    assert "vendor/" not in file.read_text() and OTHER in file.read_text()
    for stored in database.home.rglob("*"):
        assert not stored.is_file() or b"vendor/" not in stored.read_bytes(), stored


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("../AGENTS.md", "neither in the project"),
        ("out.md", "leads to"),
        (".git/x.md", "neither in the project"),
        ("setup.py", "not Markdown"),
        ("code.md", "not Markdown"),
        (".", "is a folder"),
        ("setup.py/x.md", "is a file"),
        ("binary.md", "not text"),
        ("generated.md", "no place for it"),
        ("fence.md", "no place for it"),
        ("has.md", "already"),
        ("NOTES/x.md", "among the notes"),
    ],
)
def test_a_wrong_file_changes_nothing(shop, tmp_path, name, reason):
    (shop.root / "setup.py").write_text("pass\n")
    (shop.root / "code.md").symlink_to("setup.py")
    (shop.root / "out.md").symlink_to(tmp_path / "outside.md")
    (shop.root / "binary.md").write_bytes(b"\0\1\2\xff" * 9)
    (shop.root / "generated.md").write_text("<!-- Auto-generated. Do not edit. -->\n\n- One\n")
    (shop.root / "fence.md").write_text("```\nmake\n")
    (shop.root / "has.md").write_text(f"- {WISH}\n")
    dream, before = wished(shop, WISH), files(tmp_path)
    assert reason in run("accept", dream, 1, "--to", name.replace("NOTES", str(shop.notes)), code=1)
    assert files(tmp_path) == before
    assert data("review", dream)["changes"][0]["decision"] == "open"


def test_only_an_open_new_lesson_can_go_into_a_file(shop):
    shop.write("MEMORY.md", "- The API runs on port 8080.\n")
    dream = wished(shop, "We moved the API to port 9090.", WISH)
    assert "change 1 is no new lesson" in run("accept", dream, "--all", "--to", "CLAUDE.md", code=1)
    run("accept", dream, 2)
    assert "undo it first" in run("accept", dream, 2, "--to", "CLAUDE.md", code=1)
    assert files(shop.root) == {}


@pytest.mark.parametrize("was_written", [True, False])
def test_a_killed_accept_can_be_run_again(shop, database, was_written):
    dream, file = wished(shop, WISH), shop.root / "CLAUDE.md"
    run("accept", dream, 1, "--to", file)
    stored = load_dream(database, dream)
    decide(database, stored, stored.changes, "accepting")
    if not was_written:
        file.unlink()
    run("accept", dream, 1, "--to", file)
    assert file.read_text() == f"- {WISH}\n"


def test_an_edit_during_the_write_is_kept(shop, monkeypatch):
    dream, file, write = wished(shop, WISH), shop.root / "CLAUDE.md", Draft.write

    def raced(draft, by):
        file.write_text("- Mine\n")
        write(draft, by)

    monkeypatch.setattr(Draft, "write", raced)
    assert "run the command again" in run("accept", dream, 1, "--to", file, code=1)
    assert file.read_text() == "- Mine\n"
    assert data("review", dream)["changes"][0]["decision"] == "open"


def test_review_asks_for_the_file_until_one_will_do(shop, monkeypatch):
    monkeypatch.setattr("dreamwell.cli.commands.review.is_interactive", lambda: True)
    printed = run("review", wished(shop, WISH), input="t\nsetup.py\nt\n\n")
    assert "not Markdown" in printed and "Accepted 1 change in AGENTS.md" in printed
    assert files(shop.root) == {"AGENTS.md": f"- {WISH}\n".encode()}


def test_a_skill_is_installed_for_each_agent_in_use_and_removed_again(shop, home):
    (home / ".codex").mkdir()
    dream = dream_of_skill(shop)
    printed = run("accept", dream.id, "--all")
    for folder in (".claude", ".agents"):
        assert f"Installed the skill as {folder}/skills/cut-a-release/SKILL.md" in printed
        assert (shop.root / folder / "skills/cut-a-release/SKILL.md").read_text() == SKILL
    run("undo", dream.id)
    assert files(shop.root) == {}


def test_a_skill_goes_into_the_worktree_in_use(shop, tmp_path, monkeypatch):
    git(shop.root, "worktree", "add", tmp_path / "feature")
    dream = dream_of_skill(shop)
    monkeypatch.chdir(tmp_path / "feature")
    run("accept", dream.id, 1)
    assert files(shop.root) == {} and (tmp_path / "feature/.claude/skills/cut-a-release").is_dir()


def test_a_skill_never_replaces_the_users_own_or_follows_a_link_out(shop, tmp_path):
    own = shop.root / ".claude/skills/cut-a-release/SKILL.md"
    own.parent.mkdir(parents=True)
    own.write_text("Mine\n")
    (tmp_path / "outside/skills").mkdir(parents=True)
    (shop.root / ".agents").symlink_to(tmp_path / "outside")
    dream = dream_of_skill(shop)
    printed = run("accept", dream.id, 1)
    assert "you have one of that name" in printed and "a link leads out" in printed
    run("undo", dream.id)
    assert own.read_text() == "Mine\n" and files(tmp_path / "outside") == {"skills": False}


def test_only_a_person_on_the_host_installs_or_removes_a_skill(shop, database):
    dream = dream_of_skill(shop)
    assert reviewing.accept_by_policy(database, dream, "all").done == (1,)
    assert files(shop.root) == {}
    assert "Installed" in run("accept", dream.id, 1)
    with pytest.raises(BadInput, match="undo it on the host"):
        reviewing.undo(database, dream.id, host_files=False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/skills/cut-a-release/SKILL.md", SKILL),
        ("AGENTS.md", "- Cut a release: (1) Build with `make assets`; (2) Run `make release`.\n"),
    ],
)
def test_a_skill_can_go_into_a_file(shop, name, text):
    run("accept", dream_of_skill(shop).id, 1, "--to", name)
    assert (shop.root / name).read_text() == text
    assert [row["path"] for row in data("dream")["lessons"]] == [str(shop.root / name)]


def test_a_wrong_line_of_a_shared_file_is_reported_and_never_marked(shop):
    (shop.root / "CLAUDE.md").write_text("# Shop\n\n- Cache with Redis.\n")
    say(shop, "We no longer use Redis.")
    assert "shop/CLAUDE.md:3 “Cache with Redis.” looks wrong" in run("dream")
    dream = data("dream")
    assert dream["changes"] == [] and dream["claims"]["contradicted"] == 1


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("- Run `make old`.\n", "Run `make new`.", "- Run `make new` (only on macOS).\n"),
        (
            "- Run `make old`.\n  - Status: disputed\n",
            "Run `make new`.",
            "- Run `make new` (only on macOS).\n",
        ),
        ("```\nmake clean\nmake old\n```\n", "make clean\nmake new", "```\nmake clean\nmake new\n```\n"),
        ("```\nmake old\n```\n", "The target is `make new` these days.", None),
        ("<!-- BEGIN x -->\n- Run `make old`.\n<!-- END x -->\n", "Run `make new`.", None),
    ],
)
def test_a_models_correction_of_a_shared_file_is_plain_or_a_lead(shop, before, text, after):
    file = shop.root / "CLAUDE.md"
    file.write_text(before)
    session = Claude(cwd=shop.root).user("Build it on macOS").shell("make new", "built on macOS")
    session.write(shop.notes.parent)
    line = 2 if before.startswith("<") else 1
    finding = {
        "action": "correct",
        "claims": [f"shop/CLAUDE.md:{line}"],
        "title": "Another target",
        "text": text,
        "kind": "fact",
        "status": "unconfirmed",
        "condition": "On macOS" if before.startswith("-") else "",
        "evidence": [{"at": f"{session.id[:8]}:2", "quote": "make new"}],
    }
    dream = dream_with_finding(shop, finding)
    assert dream.refused == ()
    run("accept", dream.id, "--all")
    assert file.read_text() == (after or before)
    assert [lead.summary.split()[0] for lead in dream.leads] == ([] if after else [f"shop/CLAUDE.md:{line}"])
