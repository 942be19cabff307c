import json

from dreamwell.instruction_files import with_imports
from dreamwell.project import identify
from dreamwell.recall.loaded import instructions
from dreamwell.sessions import discovery
from tests.checkout.repositories import Repository, write
from tests.commands import data, run

PROJECTS = (
    "CLAUDE.md",
    "api/CLAUDE.md",
    "api/AGENTS.override.md",
    "web/TEAM.md",
    ".claude/rules/style/python.md",
    ".claude/skills/ship/SKILL.md",
    "web/.claude/commands/release.md",
    ".cursor/rules/style.mdc",
    ".cursorrules",
    ".github/copilot-instructions.md",
    ".github/instructions/api.instructions.md",
)
USERS = (".claude/CLAUDE.md", ".claude/rules/tone.md", ".claude/commands/sum.md", ".codex/AGENTS.md")


def test_a_dream_reads_and_lists_all_that_agents_load(tmp_path, home, monkeypatch):
    shop = Repository(tmp_path / "shop", *PROJECTS, "README.md", "docs/dev.md", "vendor/lib/AGENTS.md")
    shop.commit({"CLAUDE.md": "@docs/dev.md", ".gitignore": "*.local.md", "api/CLAUDE.local.md": "Mine"})
    write(home, dict.fromkeys([*USERS, ".claude/skills/dream/SKILL.md"], "- Be brief.\n"))
    write(home, {".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]'})
    write(tmp_path, {"CLAUDE.md": "- Be kind.\n"})
    monkeypatch.chdir(shop.root)
    expected = [shop.root / path for path in (*PROJECTS, "docs/dev.md", "api/CLAUDE.local.md")]
    expected += [tmp_path / "CLAUDE.md", *(home / path for path in USERS)]

    assert sorted(data("dream")["files"]) == sorted(map(str, expected))
    assert "api/AGENTS.override.md" in run("dream")
    with_readme = data("dream", "--also", "README.md")["files"]
    assert sorted(with_readme) == sorted(map(str, [*expected, shop.root / "README.md"]))


def test_imports_go_four_hops_and_not_through_code(tmp_path):
    write(tmp_path, {f"{number}.md": f"See @{number + 1}.md." for number in range(6)})
    write(
        tmp_path, {"0.md": "@1.md `@code.md` a@code.md @.env\n```\n@code.md\n```", "code.md": "", ".env": ""}
    )
    found = with_imports([str(tmp_path / "0.md")])
    assert found.files == [str(tmp_path / f"{number}.md") for number in range(5)]
    assert [path for path, _ in found.skipped] == [str(tmp_path / "5.md")]


def test_a_file_that_is_imported_twice_is_no_loop(tmp_path):
    write(tmp_path, {"a.md": "@b.md @c.md", "b.md": "@c.md", "c.md": ""})
    found = with_imports([str(tmp_path / "a.md")])
    assert (len(found.files), found.skipped) == (3, [])


def test_what_each_agent_has_loaded(tmp_path, home):
    shop = Repository(tmp_path / "shop")
    shop.write({"AGENTS.md": "top", "api/AGENTS.md": "passed", "api/AGENTS.override.md": "override"})
    write(home, {".claude/CLAUDE.md": "own", ".codex/AGENTS.md": "codex"})

    def loaded(agent, folder=""):
        return set(instructions(agent, identify(str(shop.root)), str(shop.root / folder)).split())

    assert loaded("codex") == {"codex", "top"}
    assert loaded("codex", "api") == {"codex", "top", "override"}
    assert loaded("claude-code") == {"own", "top"}
    shop.write({"CLAUDE.md": "@dev.md", "dev.md": "imported", "api/CLAUDE.md": "nested"})
    shop.write({".claude/rules/a.md": "rule", ".claude/rules/b.md": "---\npaths: src/**\n---\nscoped"})
    write(tmp_path, {"CLAUDE.md": "parent"})
    assert loaded("claude-code") == {"own", "parent", "@dev.md", "imported", "rule"}
    assert loaded("claude-code", "api") == loaded("claude-code") | {"nested"}


def test_both_memory_folders_are_read_unless_managed_settings_choose(tmp_path, monkeypatch):
    shop = Repository(tmp_path / "shop")
    project = identify(str(shop.root))
    default = discovery.default_memory_folder(project.root)
    monkeypatch.setattr(discovery, "_MANAGED_SETTINGS", str(tmp_path / "managed.json"))
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "unheeded")
    assert discovery.memory_folder(project) == default

    write(default, {"MEMORY.md": "- A note.\n"})
    shop.write({".claude/settings.json": json.dumps({"autoMemoryDirectory": str(tmp_path / "chosen")})})
    found = discovery.discover(project)
    assert (found.memory, found.instruction_files) == (tmp_path / "chosen", (default / "MEMORY.md",))

    write(tmp_path, {"managed.json": json.dumps({"autoMemoryDirectory": str(tmp_path / "managed")})})
    found = discovery.discover(project)
    assert (found.memory, found.instruction_files) == (tmp_path / "managed", ())
