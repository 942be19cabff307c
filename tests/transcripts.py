"""Made-up transcripts for tests.

    path = Claude(cwd="/work/shop").user("run it").shell("make test", "boom", error=True).write(folder)
    messages = Chat().user("I am vegan").assistant("Noted").messages

Each call adds a line (a tool use adds two: the call and its result) and moves the clock on.
`line` is the number of the last line.
"""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path


class _Transcript:
    def __init__(self, id=None, start="2026-01-05T09:00:00"):
        """`start` is an ISO time or date, or None for a transcript without times."""
        self.id = id or str(uuid.uuid4())
        self.records = []
        self.at(start)

    @property
    def line(self):
        return len(self.records)

    def at(self, time):
        self.clock = time and datetime.fromisoformat(time).replace(tzinfo=UTC)
        return self

    def add(self, **record):
        if self.clock:
            record["timestamp"] = self.clock.isoformat().replace("+00:00", "Z")
            self.clock += timedelta(seconds=5)
        self.records.append(record)
        return self

    def shell(self, command, output="", error=False):
        return self.tool("Bash", {"command": command}, output, error)

    def edit(self, path, old="old", new="new", output="The file has been updated.", error=False):
        return self.tool(
            "Edit", {"file_path": str(path), "old_string": old, "new_string": new}, output, error
        )

    def read(self, path, content="", error=False):
        return self.tool("Read", {"file_path": str(path)}, content, error)

    def text(self):
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in self.records)

    def write(self, path):
        """To that file if it has a suffix, or else to `ID.jsonl` in that folder. Returns the file."""
        path = Path(path) if Path(path).suffix else Path(path) / f"{self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.text().encode())
        return path


class Claude(_Transcript):
    """A Claude Code session."""

    def __init__(self, id=None, start="2026-01-05T09:00:00", cwd="/home/ada/shop", branch="main"):
        super().__init__(id, start)
        self.cwd, self.branch = str(cwd), branch

    def record(self, role, content, **fields):
        own = {"uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": self.cwd, "gitBranch": self.branch}
        return self.add(type=role, message={"role": role, "content": content}, **own | fields)

    def user(self, text, **fields):
        return self.record("user", text, **fields)

    def assistant(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def tool(self, name, arguments, output="", error=False):
        id = f"toolu_{uuid.uuid4().hex[:12]}"
        self.record("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": error}
        return self.record("user", [result])

    def declined(self, command, words=""):
        """A shell call that the user refused, with what they typed instead."""
        said = f" To tell you how to proceed, the user said:\n{words}" if words else ""
        return self.shell(command, f"The user doesn't want to proceed with this tool use.{said}", True)

    def fork(self, id=None):
        """A new session that starts with a copy of this one."""
        fork = Claude(id, None, self.cwd, self.branch)
        fork.clock, fork.records = self.clock, [record | {"sessionId": fork.id} for record in self.records]
        return fork


class Codex(_Transcript):
    """A Codex rollout in code mode. `header` adds fields to its first record."""

    def __init__(self, id=None, start="2026-01-05T09:00:00", cwd="/home/ada/shop", **header):
        super().__init__(id, start)
        self.add(type="session_meta", payload={"id": self.id, "cwd": str(cwd), "source": "cli"} | header)

    def response(self, type, **fields):
        return self.add(type="response_item", payload={"type": type, **fields})

    def event(self, type, **fields):
        return self.add(type="event_msg", payload={"type": type, **fields})

    def user(self, text):
        return self.response("message", role="user", content=[{"type": "input_text", "text": text}])

    def script(self, source):
        self.call = f"call_{uuid.uuid4().hex}"
        return self.response("custom_tool_call", name="exec", call_id=self.call, input=source)

    def completed(self, type, **fields):
        return self.event("item_completed", item={"type": type, "id": f"exec-{uuid.uuid4()}", **fields})

    def ran(self, command, output="", code=0, **fields):
        words = ["/bin/bash", "-lc", command]
        return self.completed(
            "CommandExecution", command=words, aggregated_output=output, exit_code=code, **fields
        )

    def printed(self, *values, status="completed"):
        """The latest script's output. What is no string is printed as JSON."""
        texts = [f"Script {status}\nWall time 0.1 seconds\nOutput:\n"]
        texts += [value if isinstance(value, str) else json.dumps(value) for value in values]
        output = [{"type": "input_text", "text": text} for text in texts]
        return self.response("custom_tool_call_output", call_id=self.call, output=output)


class Chat(_Transcript):
    """Plain chat messages, in OpenAI's shape."""

    @property
    def messages(self):
        return list(self.records)

    def user(self, text):
        return self.add(role="user", content=text)

    def assistant(self, text):
        return self.add(role="assistant", content=text)

    def tool(self, name, arguments, output="", error=False):
        id = f"call_{self.line + 1}"
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        self.add(role="assistant", content=None, tool_calls=[call])
        return self.add(role="tool", tool_call_id=id, content=output, is_error=error)
