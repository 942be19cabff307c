import subprocess
import sys
from pathlib import Path

import pytest

from dreamwell.project import identify
from dreamwell.sessions.discovery import memory_folder
from tests.checkout.repositories import Repository, write
from tests.commands import data, run
from tests.test_project import git


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop", "src/app.py", "src/db.py")
    repository.commit({"AGENTS.md": "# Shop\n- Queries are in `src/db.py`.\n"})
    repository.move("src/db.py", "src/store.py")
    monkeypatch.chdir(repository.root)
    return repository


def test_it_prints_the_place_and_the_fix(shop, monkeypatch):
    printed = run("check", code=1)
    assert "AGENTS.md:2: `src/db.py` was renamed to src/store.py in " in printed
    assert "write: - Queries are in `src/store.py`." in printed
    monkeypatch.chdir("src")
    report = data("check", code=1)
    (problem,) = report["problems"]
    assert report["files"] == ["AGENTS.md"]
    assert (problem["path"], problem["line"], problem["moved_to"]) == ("AGENTS.md", 2, "src/store.py")
    shop.write({"AGENTS.md": problem["mended"]})
    assert "No problem in 1 file" in run("check")


def test_it_makes_no_home_and_loads_no_database(shop, home):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dreamwell", "check"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert "AGENTS.md:2" in done.stdout
    assert "sqlalchemy" not in done.stderr
    assert list(home.iterdir()) == []


def test_named_paths(shop, tmp_path, monkeypatch):
    shop.write({"docs/a.md": "`src/app.py`", "docs/b.md": "`src/db.py`"})
    assert data("check", "docs/a.md")["files"] == ["docs/a.md"]
    assert data("check", "docs", code=1)["files"] == ["docs/a.md", "docs/b.md"]
    monkeypatch.chdir(tmp_path)
    assert data("check", "shop", code=1)["problems"][0]["moved_to"] == "src/store.py"
    assert "does not exist" in run("check", "nowhere", code=2)


def test_without_history(shop, tmp_path, monkeypatch):
    git(tmp_path, "clone", "--depth", "1", shop.root.as_uri(), "shallow")
    for name in ("plain", "fresh"):
        write(tmp_path / name, {"AGENTS.md": "`src/db.py`", "src/app.py": ""})
    git(tmp_path / "fresh", "init")
    for name, remark in (("shallow", "shallow clone"), ("plain", "no git repository"), ("fresh", "")):
        monkeypatch.chdir(tmp_path / name)
        printed = run("check", code=1)
        assert "`src/db.py` does not exist" in printed
        assert remark in printed


@pytest.mark.parametrize("place", ["claude", "init", "pointer"])
def test_the_notes_current_claims_are_checked(shop, tmp_path, place):
    folder = {"claude": memory_folder(identify(".")), "init": tmp_path / "notes", "pointer": Path("notes")}[
        place
    ]
    note = "# Code\n- See `src/db.py`.\n  - Evidence: `src/db.py`\n- Edit `src/db.py`.\n  - Status: retired\n"
    write(folder, {"code.md": note, "2026-01-05.md": "- Worked on `src/db.py`.\n"})
    if place == "init":
        run("init", folder)
    if place == "pointer":
        shop.write({".dreamwell.toml": 'notes = "notes"\n'})
    problems = data("check", code=1)["problems"]
    assert [(problem["path"], problem["line"]) for problem in problems[1:]] == [(str(folder / "code.md"), 2)]


def test_what_cannot_be_read_is_named_and_the_rest_goes_on(shop, tmp_path, home):
    write(tmp_path, {"private.md": "`src/db.py`", "CLAUDE.md": "`src/db.py`"})
    write(home, {".claude/CLAUDE.md": "`src/db.py`"})
    shop.write({"CLAUDE.md": "@a.md @../private.md", "a.md": "@CLAUDE.md", ".dreamwell.toml": 'notes = ".."'})
    (shop.root / "GEMINI.md").symlink_to(tmp_path / "private.md")
    (shop.root / ".cursorrules").write_bytes(b"\0\1\2\xff" * 9)
    report = data("check", code=1)
    assert sorted(report["files"]) == ["AGENTS.md", "CLAUDE.md", "a.md"]
    reasons = {skipped["path"]: skipped["reason"] for skipped in report["skipped"]}
    assert "loop" in reasons["a.md"]
    assert "leaves the repository" in reasons["CLAUDE.md"]
    assert "leaves the repository" in reasons["GEMINI.md"]
    assert "must lie inside" in reasons[".dreamwell.toml"]
    assert "not text" in reasons[".cursorrules"]
