"""A project with a known trap, and the hook as an agent runs it."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from dreamwell.agents.parts import program
from dreamwell.app import reviewing
from dreamwell.app.hook_files import refresh
from dreamwell.database.connection import Database
from dreamwell.dream import sources
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.run import dream_over
from dreamwell.progress import silent
from dreamwell.project import identify
from dreamwell.sessions.discovery import memory_folder
from dreamwell.sessions.projects import project_store
from tests.transcripts import Claude

ERROR = "ship: unknown option --fast"
FIX = "`./ship --quick` works"


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
    return folder.resolve()


def run_hook(data, *arguments, env=None):
    command = [*program("dreamwell-hook"), *arguments]
    done = subprocess.run(command, input=data, capture_output=True, timeout=20, env=os.environ | (env or {}))
    assert done.returncode == 0
    return done


def dreamwell(*arguments, cwd, env=None):
    command = [*program("dreamwell"), *arguments]
    return subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", env=os.environ | (env or {})
    )


@dataclass
class Shop:
    database: Database
    root: Path

    @property
    def store(self):
        return project_store(self.database, identify(str(self.root)))

    @property
    def notes(self):
        return memory_folder(identify(str(self.root)))

    def hit_trap(self):
        for day in ("2026-01-05", "2026-01-06"):
            session = Claude(start=day, cwd=self.root).user(f"Ship the build of {day}")
            session.shell("./ship --fast", f"Exit code 2\n{ERROR}", True).shell("./ship --quick", "shipped")
            session.write(self.notes.parent)
        return self

    def dream(self):
        found = sources.of_project(self.database, identify(str(self.root)), silent)
        dream = dream_over(self.database, found, Options(), Runner())
        refresh(self.database, found.store)
        return dream

    def learn(self):
        """Accept the trap as version 0.1.0 wrote it, with no cues."""
        with patch("dreamwell.dream.rules.traps.proposals.cues_for", return_value=()):
            dream = self.hit_trap().dream()
        assert reviewing.accept(self.database, dream.id).done
        return dream

    def write(self, path, text):
        (self.notes / path).parent.mkdir(parents=True, exist_ok=True)
        (self.notes / path).write_bytes(text.encode() if isinstance(text, str) else text)

    def refresh(self):
        refresh(self.database, self.store, rescan=True)

    def hook(self, event, *arguments, env=None, **fields):
        payload = {"hook_event_name": event, "session_id": "one", "cwd": self.root, **fields}
        done = run_hook(json.dumps(payload, default=str).encode(), *arguments, env=env)
        assert not done.stderr
        reply = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {"hookEventName": event}
        assert reply["hookEventName"] == event
        return reply.get("additionalContext") or reply.get("permissionDecisionReason", "")

    def briefing(self, agent="codex", **fields):
        return self.hook("SessionStart", agent, **fields)

    def hint(self, error=ERROR, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": "./ship --fast"}, **fields}
        return self.hook("PostToolUseFailure", "claude-code", error=f"Exit code 2\n{error}", **call)
