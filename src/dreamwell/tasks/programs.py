"""One call through the user's own `claude` or `codex` program, which signs in by itself.

Each runs in an empty folder with no shell or file tools, hooks, memory or transcript, so that a
dream cannot feed itself.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import msgspec

from dreamwell.tasks import codex_home
from dreamwell.tasks.backends import PROGRAMS, Backend
from dreamwell.tasks.call import (
    CALL_SECONDS,
    REFUSED,
    TOO_LONG,
    Busy,
    Reply,
    Request,
    Unusable,
    dropped_reply,
    one_line,
)
from dreamwell.tasks.schemas import strict, to_json
from dreamwell.tasks.task import Usage

_CODEX_BUSY = re.compile(r"status:? (408|429|5\d\d)\b|rate limit|high demand|at capacity", re.IGNORECASE)


class _Stopped(Exception):
    """The program was ended before it answered."""


def call_program(model: Backend, request: Request, output_limit: int, stop: Event) -> Reply:
    """Have the user's agent program answer, in an empty folder. Raises `Unusable` if it cannot run."""
    parent = codex_home.scratch_parent() if model.provider == "codex-cli" else None
    with tempfile.TemporaryDirectory(prefix="dreamwell-", dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "empty").mkdir()
        (folder / "instructions.md").write_bytes((request.instructions or "Answer the request.").encode())
        # A first line of ours, since a program may take a leading slash for one of its commands.
        (folder / "prompt.md").write_bytes(f"Your task:\n\n{request.prompt}".encode())
        try:
            if model.provider == "claude-cli":
                return _claude(model, request, output_limit, folder, stop)
            return _codex(model, request, folder, stop)
        except _Stopped:
            return dropped_reply(canceled=stop.is_set())
        except OSError as error:
            raise Unusable(f"cannot run `{PROGRAMS[model.provider]}`: {error}") from error


def _claude(model: Backend, request: Request, output_limit: int, folder: Path, stop: Event) -> Reply:
    arguments = ["-p", "--safe-mode", "--tools", "", "--no-session-persistence"]
    # Plain `json` changes its shape with the user's own `verbose` setting.
    arguments += ["--output-format", "stream-json", "--verbose"]
    arguments += ["--system-prompt-file", str(folder / "instructions.md")]
    arguments += ["--json-schema", to_json(request.schema)]
    environment = {
        # Otherwise `@path` in a transcript makes it read that file and send it, unredacted.
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(output_limit),
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "MAX_STRUCTURED_OUTPUT_RETRIES": "1",
    }
    if model.settings.effort:
        environment["CLAUDE_CODE_EFFORT_LEVEL"] = model.settings.effort
    events = _run(model, arguments, environment, folder, stop)
    result = next((event for event in reversed(events) if event.get("type") == "result"), None)
    if result is None:
        return Reply(fault="`claude` ended before it answered")
    used = result.get("usage") or {}
    cached, stored = used.get("cache_read_input_tokens", 0), used.get("cache_creation_input_tokens", 0)
    read = used.get("input_tokens", 0) + cached + stored
    usage = Usage(1, read, used.get("output_tokens", 0), cached, stored, result.get("total_cost_usd"))
    if result.get("structured_output") is not None:
        return Reply(to_json(result["structured_output"]), usage)
    if result.get("stop_reason") == "refusal":
        return Reply("", usage, REFUSED)
    if not result.get("is_error"):
        return Reply(result.get("result") or "", usage)
    said = one_line(result.get("result") or result.get("errors") or result.get("subtype"))
    status = result.get("api_error_status") or 0
    if "output token maximum" in said:
        return Reply("", usage, TOO_LONG, stopped_by="output_limit")
    if status == 429 or status >= 500 or "overloaded" in said.lower():
        busy = Busy(said)
        busy.paid = Reply("", usage) if read else None
        raise busy
    if read or status in (400, 413):
        return Reply("", usage, said)
    raise Unusable(said)


def _codex(model: Backend, request: Request, folder: Path, stop: Event) -> Reply:
    (folder / "schema.json").write_bytes(to_json(strict(request.schema)).encode())
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    arguments += ["--output-schema", str(folder / "schema.json")]
    home = codex_home.make_home(folder, _program("codex"), model.settings.effort)
    events = _run(model, arguments, {"CODEX_HOME": str(home)}, folder, stop)
    last = events[-1]
    if last.get("type") != "turn.completed":
        said = one_line((last.get("error") or last).get("message", "it ended without an answer"))
        if _CODEX_BUSY.search(said):
            raise Busy(said)
        if any(word in said.lower() for word in ("before completion", "context window")):
            return Reply(fault=said)
        raise Unusable(said + codex_home.sign_in_advice())
    items = [event.get("item") or {} for event in events]
    texts = [item.get("text", "") for item in items if item.get("type") == "agent_message"]
    used = last.get("usage") or {}
    read, written, cached = (used.get(f"{kind}_tokens", 0) for kind in ("input", "output", "cached_input"))
    return Reply(texts[-1] if texts else "", Usage(1, read, written, cached, 0, None))


def _program(name: str) -> str:
    """Return the program's path. npm's `claude.cmd` is passed over, since `cmd.exe` would garble a schema."""
    path = Path(shutil.which(name) or name).absolute()
    behind_shim = path.parent / "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
    if path.name.lower() == "claude.cmd" and behind_shim.exists():
        return str(behind_shim)
    return str(path)


def _run(
    model: Backend, arguments: list[str], environment: dict[str, str], folder: Path, stop: Event
) -> list[dict[str, Any]]:
    """Run the program and return the JSON objects that it printed, one a line. There is at least one."""
    name = PROGRAMS[model.provider]
    command = [_program(name), *arguments]
    command += [f"--model={model.name}"] if model.name else []
    deadline = time.monotonic() + CALL_SECONDS
    with (
        (folder / "prompt.md").open("rb") as prompt,
        (folder / "out").open("wb") as out,
        (folder / "errors").open("wb") as errors,
        subprocess.Popen(
            command,
            stdin=prompt,
            stdout=out,
            stderr=errors,
            cwd=folder / "empty",
            env=os.environ | environment,
        ) as process,
    ):
        while process.poll() is None:
            if stop.wait(0.05) or time.monotonic() > deadline:
                _end(process)
                raise _Stopped
    printed = []
    for line in (folder / "out").read_bytes().splitlines():
        with suppress(ValueError):
            printed.append(msgspec.json.decode(line, type=dict[str, Any]))
    if not printed:
        said = one_line((folder / "errors").read_bytes().decode(errors="replace"))
        raise Unusable(f"`{name}` ended with status {process.returncode} and no answer: {said}")
    return printed


def _end(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        # There, ending a launcher script leaves the real program running.
        with suppress(OSError):
            subprocess.run(
                ["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False
            )
    # Asked first, because a launcher script passes that on to the real program.
    process.terminate()
    try:
        process.wait(1)
    except subprocess.TimeoutExpired:
        process.kill()
