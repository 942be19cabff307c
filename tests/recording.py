"""Record what the product prints, to show that a change to the code has changed none of it.

python -m tests.recording OUT [DATA]     # before and after the change; then `diff -r` the two folders

With the public data's folder, the sample projects and memory folders are dreamt over too.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

from dreamwell import Memory, Tools
from dreamwell.cli import main
from dreamwell.database.connection import open_database
from dreamwell.server.app import create_app
from tests import reference

# A path is part of a prompt, and so of a saved answer's key.
SCRATCH = Path(tempfile.gettempdir()) / "dreamwell-recording"
VARYING = re.compile(r"\b(?:drm|memstore|memver|mem|task|tsk|eval|evl)_\w+|\b1[78]\d{8}\.\d+|\b\d\d:\d\d\b")


class Recorder:
    """Runs commands in a home of its own, and keeps what they print."""

    def __init__(self, name):
        self.folder = SCRATCH / name
        (self.folder / "notes").mkdir(parents=True)
        os.environ.update(HOME=str(self.folder / "home"), DREAMWELL_HOME=str(self.folder / "home" / "dw"))
        os.chdir(self.folder)
        self.printed = []

    def run(self, *arguments):
        sys.argv = ["dreamwell", *map(str, arguments)]
        result = CliRunner().invoke(main, sys.argv[1:], catch_exceptions=False)
        self.printed.append(f"$ {' '.join(sys.argv)} -> {int(result.exit_code)}\n{result.output}")
        return result.stdout

    def data(self, *arguments):
        output = self.run(*arguments, "--json")
        if not output:
            return None
        self.printed[-1] = self.printed[-1].replace(output, json.dumps(json.loads(output), indent=1))
        return json.loads(output)

    def task_keys(self):
        with open_database().read() as connection:
            keys = connection.exec_driver_sql("SELECT key FROM task_calls ORDER BY key").scalars()
            self.printed.append("task keys: " + " ".join(keys))

    def story(self, *sources):
        """Dream, accept, read, undo; then leave a model's tasks waiting."""
        dream = self.data("dream", *sources)
        if dream is None:
            return
        store = ("--memory", "home/dw/example" if "--example" in sources else "notes")
        self.run("dream", *sources)
        if "--sessions" in sources:
            self.data("backtest", *sources[:4])
        self.data("accept", dream["id"], "--all")
        self.data("brief", *store)
        self.data("search", "test fails", *store)
        self.data("dream", *sources)
        self.data("undo", dream["id"])
        self.data("dream", *sources, "--model", "agent")
        self.task_keys()

    def save(self, out):
        text = VARYING.sub("…", "\n".join(self.printed))
        text = re.sub(r"((?:[Dd]ream|review|accept|reject|resume|undo) )[0-9a-f]{8}\b", r"\1…", text)
        (out / f"{self.folder.name}.txt").write_text(text, encoding="utf-8")


def record_interfaces(out):
    recorder = Recorder("interfaces")
    recorder.printed.append(reference.page())
    recorder.printed.append(json.dumps(create_app(open_database()).openapi(), indent=1))
    recorder.printed.append(json.dumps(Tools(Memory("tools")).anthropic(), indent=1))
    recorder.save(out)


def record_example(out):
    recorder = Recorder("example")
    recorder.story("--example")
    shutil.copytree("home/dw/example", "documents")
    recorder.data("wiki", "build", "documents", "--out", "plain", "--size", "1")
    recorder.data("wiki", "build", "documents", "--out", "written", "--model", "agent")
    recorder.task_keys()
    recorder.save(out)


def record_samples(out, data):
    for sessions in sorted([*data.glob("transcripts/*/*/"), *data.glob("repeats/*/early")]):
        recorder = Recorder(f"{sessions.parent.name}-{sessions.name}")
        files = []
        for instructions in [*sessions.glob("*/CLAUDE.md.txt"), *sessions.parent.glob("CLAUDE.md.txt")]:
            files = ["--file", shutil.copyfile(instructions, "CLAUDE.md")]
            os.utime("CLAUDE.md", (0, 0))
        recorder.story("--memory", "notes", "--sessions", sessions, *files)
        recorder.save(out)
    for folder in sorted(data.glob("memory-folders/*/")):
        recorder = Recorder(folder.name)
        for note in folder.glob("*.md"):
            shutil.copyfile(note, Path("notes") / note.name)
        recorder.story("--memory", "notes")
        recorder.save(out)


if __name__ == "__main__":
    out, *data = (Path(argument).resolve() for argument in sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "DREAMWELL_"))]:
        del os.environ[name]
    SCRATCH.mkdir()
    try:
        record_interfaces(out)
        record_example(out)
        if data:
            record_samples(out, data[0])
    finally:
        shutil.rmtree(SCRATCH)
