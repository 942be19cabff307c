"""Following a page of the manual as its reader would, in the practice project.

Each `console` block is typed into one shell, and each `python` block is run. What a command printed stands
under it, and what Python printed stands in the next `text` block. A page may leave lines out, and `…` stands
for any part of a line. An id on the page stands for the one that was printed in its place.

The model's answers were given once by a real model, and are played back here.
"""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

from tests.commands import data, run

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*(?:(?<=[\\,])\n.*)*)\n", re.MULTILINE)
"""A command goes on in the next line after a backslash or a comma."""
ID = re.compile(r"(?<![0-9a-z])([0-9a-f]{8,})(?![0-9a-z]|:\d)")
"""Not the session of a citation, which is the same on every machine."""
END = "the command ended with"


def mismatch(shown, printed, ids):
    """Return the first shown line that was not printed in its turn, or None. New ids are added to `ids`."""
    rest = " ".join(printed.split())
    for line in filter(None, map(str.strip, shown.splitlines())):
        parts = ID.split(" ".join(line.split()))
        pattern = ""
        for number, part in enumerate(parts):
            if number % 2:
                pattern += f"({ids.get(part, '[0-9a-f]{8,}')})"
            else:
                pattern += ".*?".join(map(re.escape, part.split("…")))
        found = re.search(pattern, rest)
        if not found:
            return line
        ids.update(zip(parts[1::2], found.groups(), strict=True))
        rest = rest[found.end() :]
    return None


class Reader:
    """`instead` maps words on the page to those of this run, such as a server's address."""

    def __init__(self, home, instead=()):
        self.home, self.instead, self.ids, self.names = home, dict(instead), {}, {}
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Ada", f"GIT_{role}_EMAIL": "ada@example.com"}
        self.shell = subprocess.Popen(
            ["bash"],
            cwd=home,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def __enter__(self):
        self.type(f"python '{ROOT}/examples/practice_project.py' ~/bakery && cd ~/bakery")
        (self.home / "answer.json").write_text(json.dumps(NOTHING_FOUND))
        return self

    def __exit__(self, *exception):
        self.shell.communicate()

    def type(self, command):
        """Return what the command printed. Only `check` may fail, as it does when it finds a problem."""
        self.shell.stdin.write(f"{{ {command}\n}} < /dev/null; printf '\\n{END} %s\\n' $?\n")
        self.shell.stdin.flush()
        printed = ""
        for line in self.shell.stdout:
            if line.startswith(END):
                assert int(line.split()[-1]) == int(command == "dreamwell check"), f"{command}\n{printed}"
                return printed
            printed += line
        raise AssertionError(f"the shell ended at {command}\n{printed}")

    def follow(self, page, languages=("console", "python", "text")):
        printed = ""
        for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
            if language not in languages:
                continue
            if language == "console":
                self._console(text)
            elif language == "python":
                with redirect_stdout(io.StringIO()) as output:
                    exec(self._here(text), self.names)
                printed = output.getvalue()
            else:
                assert mismatch(text, printed, self.ids) is None, printed

    def _console(self, text):
        parts = COMMAND.split(text)
        for command, shown in zip(parts[1::2], parts[2::2], strict=True):
            typed = self._here(command)
            printed = self._resume(typed) if typed.startswith("dreamwell resume") else self.type(typed)
            assert mismatch(shown, printed, self.ids) is None, f"$ {typed}\n{printed}"

    def _resume(self, command):
        """Answer the agent's tasks, round after round, and return the report."""
        while True:
            while task := data("task", "next"):
                run("task", "answer", task["id"], input=json.dumps(answer(task["prompt"], task["schema"])))
            printed = self.type(command)
            if "(waiting)" not in printed:
                return printed

    def _here(self, text):
        for on_page, here in (self.instead | self.ids).items():
            text = text.replace(on_page, here)
        return text


def evidence(*quotes):
    return [{"at": at, "quote": quote} for at, quote in quotes]


def finding(action, kind, title, text, **fields):
    fixed = {"claims": [], "status": "confirmed", "condition": "", "evidence": []}
    return fixed | {"action": action, "kind": kind, "title": title, "text": text} | fields


def home_fact(title, text, since, quote):
    fixed = {"kind": "fact", "topic": "Home", "until": "", "asked_as": ["live", "home", "city"]}
    return fixed | {"title": title, "text": text, "since": since, "evidence": evidence(quote)}


NOTHING_FOUND = {"findings": [], "observations": [], "requests": []}
ERROR = "the generated client is older than the schema"
TRAP = finding(
    "add",
    "trap",
    "Regenerate the client",
    "After editing `schema/order.yaml`, run `make codegen`, or `make test` fails.",
    cues=["after editing `schema/**`", "on error `older than the schema`"],
    evidence=evidence(
        ("3f8a21c0:5", ERROR),
        ("3f8a21c0:7", "make codegen"),
        ("3f8a21c0:2", "schema/order.yaml"),
        ("7c41d9e2:5", ERROR),
        ("e9d03b48:5", ERROR),
    ),
)
PORT, QUERIES = "The dev server listens on port 9090.", "Queries go through `src/queries.py`."
PRICES = "Keep all prices in whole cents, never as floats."
ENTRIES = [
    finding("correct", "fact", "Dev server port", PORT, claims=["bakery/AGENTS.md:7"], merges=["F3"]),
    TRAP | {"evidence": [], "merges": ["F5", "F1"]},
    finding("add", "preference", "Prices in cents", PRICES, merges=["F2"]),
    finding("correct", "fact", "Queries moved", QUERIES, claims=["bakery/AGENTS.md:5"], merges=["F4"]),
]
HOMES = [
    home_fact("Home in Lyon", "The user lives in Lyon.", "2025-03-02", ("spring:1", "I live in Lyon.")),
    home_fact(
        "Home in Porto",
        "The user lives in Porto, having moved there in October 2025.",
        "2025-10",
        ("autumn:1", "I moved to Porto last month."),
    ),
]


def answer(prompt, schema):
    """Return the recorded answer to a task of the guide's dreams."""
    fields = schema["properties"]
    if "upheld" in fields:
        return {"reason": "The evidence says so directly.", "upheld": True}
    if "entries" in fields:
        return {"entries": ENTRIES, "goal": None, "next_step": None}
    if "facts" in fields:
        return {"facts": HOMES}
    if "replaced" in fields:
        return {"same": [], "replaced": [{"old": "F1", "new": "F2", "was_wrong": False}]}
    return NOTHING_FOUND | {"findings": [TRAP] if "3f8a21c0:7 $ make codegen" in prompt else []}


def hosted_model(request):
    """A script for `ModelServer`: a dream's task gets its recorded answer, and a chat a plain reply."""
    if request.api == "messages":
        return answer(request.text, request.body["output_config"]["format"]["schema"])
    prompt, is_task, schema = request.text.rpartition("fits this schema:\n")
    return answer(prompt, json.loads(schema)) if is_task else "Done."
