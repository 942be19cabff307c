import shutil
import subprocess

import pytest

from dreamwell.notes.catalog import open_store
from dreamwell.project import identify


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


def repository(folder):
    (folder / "src").mkdir(parents=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


@pytest.mark.parametrize("remote", [None, "git@example.org:ada/shop.git"])
def test_a_repository_has_one_store_wherever_it_is_seen_from(tmp_path, database, remote):
    main, unrelated = repository(tmp_path / "shop"), repository(tmp_path / "other" / "shop")
    if remote:
        git(main, "remote", "add", "origin", remote)
    git(main, "worktree", "add", "-b", "fix/cart", "../cart")
    git(tmp_path, "clone", "shop", "renamed")

    def store(folder):
        return open_store(database, identify(str(folder)).keys, "shop").id

    places = [tmp_path / "renamed", main, tmp_path / "cart", main / "src", main / "deleted" / "folder"]
    stores = set(map(store, places))
    assert len(stores) == 1
    assert store(unrelated) not in stores
    cart = identify(str(tmp_path / "cart"))
    assert (cart.name, cart.root, cart.branch) == ("shop", str(main), "fix/cart")
    shutil.move(main, tmp_path / "moved")
    assert store(tmp_path / "moved") in stores


def test_every_spelling_of_a_remote_is_one_key_without_its_password():
    remotes = [
        "git@Example.org:ada/shop.git",
        "https://ada:pw@example.org/ada/shop/",
        "ssh://git@example.org:22/ada/shop",
    ]
    assert {identify("/gone/x", remote).keys[0] for remote in remotes} == {"remote:example.org/ada/shop"}


def test_other_machines_paths():
    assert len({identify(path).keys for path in ("D:\\Work\\Shop", "d:/work/shop/", "/d/Work/Shop")}) == 1
    assert identify("D:\\Work\\Shop").name == "Shop"
    assert identify("/Users/ada/shop/.claude/worktrees/fix").keys == identify("/Users/ada/shop").keys


def test_a_repository_of_dotfiles_does_not_swallow_projects(home):
    repository(home)
    assert identify(str(home / "src")).root == str(home / "src")
