"""Small real repositories."""

import subprocess

from dreamwell.checkout.problems import find_problems
from dreamwell.checkout.repository import Checkout
from tests.test_project import git


class Repository:
    def __init__(self, root, *paths):
        """Each of `paths` is committed with a text of its own."""
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        git(root, "init", "-b", "main")
        self.commit({path: f"This is {path}\n" for path in paths})

    def write(self, files):
        write(self.root, files)

    def commit(self, files=None):
        self.write(files or {})
        git(self.root, "add", "-A")
        git(self.root, "commit", "--allow-empty", "-m", "Change")
        return subprocess.check_output(["git", "-C", self.root, "rev-parse", "HEAD"], text=True).strip()

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        git(self.root, "mv", old, new)
        return self.commit()

    def remove(self, *paths):
        git(self.root, "rm", "-r", *paths)
        return self.commit()

    def problems(self, text, path="AGENTS.md"):
        return find_problems(Checkout(self.root), text, path)

    def dead(self, text, path="AGENTS.md"):
        return [problem.reference for problem in self.problems(text, path)]


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
