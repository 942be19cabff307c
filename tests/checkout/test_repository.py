import pytest

from dreamwell.checkout.repository import Checkout
from dreamwell.errors import BadInput, NotFound
from tests.checkout.repositories import Repository, write
from tests.test_project import git


def test_it_shows_nothing_ignored_or_outside(tmp_path):
    write(tmp_path, {"outside.txt": "private"})
    shop = Repository(tmp_path / "shop", "src/app.py")
    (shop.root / "out").symlink_to(tmp_path / "outside.txt")
    (shop.root / "up").symlink_to(tmp_path)
    (shop.root / "keys").symlink_to(".env")
    (shop.root / "settings").symlink_to(".git/config")
    shop.commit({"list.txt": "one\r\ntwo\r\nthree\r\n", "forced.log": "private"})
    shop.commit({".gitignore": ".env\n*.log\nbuild/\n", ".env": "private", "build/a.js": ""})
    shop.write({"src/new.py": ""})
    checkout = Checkout(shop.root)

    assert checkout.listing("src") == ["app.py", "new.py"]
    assert "src/" in checkout.listing()
    assert {".env", "build/", ".git/"}.isdisjoint(checkout.listing())
    assert checkout.lines("list.txt", 2, 3) == ["two", "three"]
    assert checkout.ignored([".env", "build", "build/b.js", "src/b.py"]) == {".env", "build", "build/b.js"}
    for path in (".env", "build", "../outside.txt", str(tmp_path / "outside.txt"), "up/outside.txt"):
        assert not checkout.exists(path)
    for path in (".env", "forced.log", "src/new.py", "../outside.txt", "up/outside.txt", ".git/config"):
        with pytest.raises(NotFound):
            checkout.lines(path)
    for path in ("out", "keys", "settings"):
        with pytest.raises(BadInput, match="link"):
            checkout.lines(path)
    for folder in ("build", "..", "up", ".git"):
        with pytest.raises(NotFound):
            checkout.listing(folder)


def test_a_repositorys_settings_start_no_program(tmp_path):
    shop = Repository(tmp_path / "shop", "src/app.py")
    shop.commit({".gitattributes": "* diff=own filter=own\n", "Makefile": "old:\n\ttrue\n"})
    shop.commit({"Makefile": "other:\n\tfalse\n"})
    shop.move("src/app.py", "src/main.py")
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for name in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.own.clean"):
        git(shop.root, "config", name, program)
    git(shop.root, "config", "core.worktree", tmp_path)
    (shop.root / "Makefile").touch()
    index = (shop.root / ".git" / "index").read_bytes()

    assert [bool(problem.commit) for problem in shop.problems("`src/app.py`, `make old`")] == [True, True]
    assert not Checkout(shop.root).exists("program")
    assert not (tmp_path / "ran").exists()
    assert (shop.root / ".git" / "index").read_bytes() == index


def test_a_partial_clone_fetches_nothing(tmp_path):
    shop = Repository(tmp_path / "shop", "src/a.py", "src/b.py")
    shop.move("src/a.py", "src/c.py")
    (shop.root / "src/b.py").unlink()
    shop.commit({"src/d.py": "This is src/b.py\nand more\n"})
    git(shop.root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", shop.root.as_uri(), "clone")
    packs = set((tmp_path / "clone/.git/objects/pack").iterdir())
    assert Checkout(tmp_path / "clone").history.fate("src/a.py").moved_to == "src/c.py"
    assert set((tmp_path / "clone/.git/objects/pack").iterdir()) == packs


@pytest.mark.parametrize("has_broken_git_folder", [False, True])
def test_a_plain_folder_keeps_its_ignore_rules(tmp_path, has_broken_git_folder):
    write(tmp_path, {".gitignore": "dist/\n", "dist/a.js": "", "src/a.js": ""})
    if has_broken_git_folder:
        (tmp_path / ".git").mkdir()
    checkout = Checkout(tmp_path)
    assert checkout.listing() == [".gitignore", "src/"]
    assert checkout.ignored(["dist/b.js", "src/b.js"]) == {"dist/b.js"}
    assert "renames" in checkout.remarks[0]


def test_files_are_listed_without_git(tmp_path, monkeypatch):
    shop = Repository(tmp_path, "src/app.py")
    monkeypatch.setenv("PATH", "")
    assert shop.dead("`src/app.py` and `src/other.py`") == ["src/other.py"]
