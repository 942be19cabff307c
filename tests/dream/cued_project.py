"""A repository whose sessions fall into one trap, and a scripted model that learns it."""

from datetime import UTC, datetime, timedelta

from dreamwell.hook import respond
from tests.commands import data, run
from tests.dream.test_model import Script, dream_with, finding
from tests.hook.loop import Shop, repository
from tests.transcripts import Claude

STALE = "the client is older than the schema"
TRAP = "`make test` fails while the client is older than the schema. Run `make codegen` first."


class CuedProject:
    def __init__(self, database, folder):
        self.root = repository(folder / "shop")
        self.memory = Shop(database, self.root).notes
        self.sessions = self.memory.parent
        self.memory.mkdir(parents=True)
        self.day = datetime(2026, 1, 5, tzinfo=UTC)

    def session(self, name, prompt="Carry on."):
        self.day += timedelta(days=1)
        return Claude(name, self.day.date().isoformat(), self.root).user(prompt)

    def from_now_on(self):
        """Date the next sessions after whatever has been accepted."""
        self.day = max(self.day, datetime.now(UTC))
        return self

    def add(self, *sessions):
        for session in sessions:
            session.write(self.sessions)
        return self

    def trapped(self, name):
        """The failure is on line 7, and the call that mends it on line 8."""
        session = self.session(name).shell("git status", "clean").edit(self.root / "schema/a.sql")
        return self.add(session.shell("make test", STALE, error=True).shell("make codegen", "written"))

    def untroubled(self, name, command="make lint"):
        return self.add(self.session(name).shell("git status", "clean").shell(command, "ok"))

    def dream(self, *flags):
        return data("dream", *flags)

    def learn(self, *findings, flags=(), **roles):
        self.script = Script(*findings, **roles)
        return dream_with(self.script, self, *flags)

    def accept(self, dream, *flags):
        run("accept", dream["id"], "--all", *flags)

    def hook(self, event, command, session="live"):
        payload = {
            "hook_event_name": event,
            "session_id": session,
            "cwd": str(self.root),
            "tool_name": "Bash",
        }
        return respond(payload | {"tool_input": {"command": command}}, ["claude-code"])

    def files(self):
        found = [*self.memory.rglob("*.md"), *self.root.glob("*.md")]
        return {file.name: file.read_bytes() for file in found}

    def text(self):
        return b"".join(self.files().values()).decode()


def trap(*cues, sessions=("one", "two")):
    evidence = [(f"{name}:7", STALE) for name in sessions] + [(f"{sessions[0]}:8", "make codegen")]
    return finding(TRAP, *evidence, kind="trap") | {"title": "Stale client", "cues": list(cues)}
