import json
import re

from dreamwell.project import identify
from dreamwell.sessions.discovery import discover, discover_projects
from tests.test_project import git, repository
from tests.transcripts import Claude


def claude_folder(home, directory):
    return home / ".claude" / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(directory))


def test_a_projects_files_are_found_from_any_worktree(home, tmp_path):
    main, other = repository(tmp_path / "my 商店"), repository(tmp_path / "my 商店-src")
    git(main, "remote", "add", "origin", "https://example.org/shop")
    git(main, "worktree", "add", "../fix")
    (tmp_path / "fix" / "AGENTS.md").write_text("Use make")
    (tmp_path / "fix" / "CLAUDE.md").symlink_to("AGENTS.md")
    places = (main, main / "src", tmp_path / "fix", other)
    *own, _ = [Claude(cwd=cwd).user("hi").write(claude_folder(home, cwd)) for cwd in places]
    rollout = home / ".codex" / "sessions" / "2026" / "rollout-1.jsonl"
    rollout.parent.mkdir(parents=True)
    meta = {"cwd": "/gone/worktree", "git": {"repository_url": "git@example.org:shop.git"}}
    rollout.write_text(json.dumps({"type": "session_meta", "payload": meta}))
    found = discover(identify(str(tmp_path / "fix")))
    assert set(found.transcripts) == {*own, rollout}
    assert found.memory == claude_folder(home, main) / "memory"
    assert found.instruction_files == (tmp_path / "fix" / "AGENTS.md",)
    assert [project.root for project in discover_projects()] == [str(main), str(other)]


def test_the_memory_folder_follows_claude_codes_settings(home, tmp_path, monkeypatch):
    project = identify(str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "config"))
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "shop")
    assert discover(project).memory == home / "config" / "projects" / "shop" / "memory"
    (home / "config").mkdir()
    (home / "config" / "settings.json").write_text('{"autoMemoryDirectory": "~/notes"}', "utf-8-sig")
    assert discover(project).memory == home / "notes"
