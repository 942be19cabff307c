"""People who share a repository, each with a home and a clone of their own."""

import json
import os
import subprocess
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from dreamwell.project import identify
from dreamwell.sessions.discovery import memory_folder
from tests import commands
from tests.hook.loop import git, run_hook
from tests.transcripts import Claude

FOLDER = "docs/memory"
RELEASE = """## R-001 Sign before a release
- Trap: `job release` ships an unsigned build. Run `job sign` first.
- Cue: before `job release`
- Status: confirmed
"""


class Person:
    def __init__(self, home: Path, root: Path):
        self.home, self.root = home, root
        self.notes = root / FOLDER
        self.environment = {"HOME": str(home), "DREAMWELL_HOME": str(home / ".dreamwell")}

    @classmethod
    def cloning(cls, origin, home):
        home.mkdir(exist_ok=True)
        git(home, "clone", origin, "shop")
        return cls(home, (home / "shop").resolve())

    def in_worktree(self, branch):
        git(self.root, "worktree", "add", "-b", branch, self.home / branch)
        return Person(self.home, (self.home / branch).resolve())

    @contextmanager
    def at_work(self):
        with patch.dict(os.environ, self.environment), chdir(self.root):
            yield

    @property
    def memory(self):
        with self.at_work():
            return memory_folder(identify(str(self.root)))

    def run(self, *arguments, code=0):
        with self.at_work():
            return commands.run(*arguments, code=code)

    def data(self, *arguments, code=0):
        with self.at_work():
            return commands.data(*arguments, code=code)

    def write(self, path, text, folder=None):
        file = (folder or self.notes) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def session(self, day="2026-01-05"):
        return Claude(start=day, cwd=self.root)

    def meet_trap(self, program):
        for day in ("2026-01-05", "2026-01-06"):
            error = f"Exit code 2\n{program}: unknown option --fast in {self.root}/bin"
            session = self.session(day).user(f"Do the work of {day}")
            session.shell(f"./{program} --fast", error, True).shell(f"./{program} --quick", "done")
            session.write(self.memory.parent)

    def say(self, words):
        self.session().user(words).assistant("Noted.").write(self.memory.parent)

    def learn(self):
        dream = self.data("dream")
        self.run("accept", dream["id"], "--all")
        return dream

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-m", "Change the notes")

    def push(self):
        self.commit()
        git(self.root, "push", "origin", "HEAD")

    def pull(self):
        git(self.root, "pull", "--no-rebase", "--no-edit", "origin", "main")

    def uncommitted(self):
        return subprocess.check_output(["git", "-C", self.root, "status", "--porcelain"], text=True)

    def texts(self):
        return "\n".join(file.read_text() for file in sorted(self.notes.rglob("*.md")))

    def hook(self, event="SessionStart", agent="codex", **fields):
        payload = {"hook_event_name": event, "session_id": os.urandom(8).hex(), "cwd": str(self.root)}
        done = run_hook(json.dumps(payload | fields).encode(), agent, env=self.environment)
        assert not done.stderr
        reply = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
        return reply.get("additionalContext") or reply.get("permissionDecisionReason", "")

    def before(self, command):
        return self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})


def new_origin(folder):
    """Return a bare repository with one commit."""
    git(folder, "init", "--bare", "-b", "main", "origin.git")
    founder = Person.cloning(folder / "origin.git", folder / "founder")
    git(founder.root, "symbolic-ref", "HEAD", "refs/heads/main")
    founder.write("README.md", "# Shop\n", founder.root)
    founder.push()
    return folder / "origin.git"
