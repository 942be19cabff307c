"""One call through the user's own `claude` or `codex` program, which signs in by itself.

Each runs in an empty folder with no tools, hooks, memory or transcript, so that a dream cannot feed itself.
"""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

import msgspec

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.tasks.backends import PROGRAMS, Backend
from dreamwell.tasks.call import (
    CALL_SECONDS,
    REFUSED,
    Busy,
    Reply,
    Request,
    Unusable,
    dropped_reply,
    one_line,
)
from dreamwell.tasks.schemas import strict, to_json
from dreamwell.tasks.task import Usage

_CODEX_KEPT = (
    "model model_provider model_providers model_reasoning_effort openai_base_url chatgpt_base_url analytics"
)
_CODEX_OFF = (
    "hooks memories plugins remote_plugin apps shell_tool unified_exec shell_snapshot view_image multi_agent "
    "goals image_generation browser_use computer_use sleep_tool tool_suggest daemon_auto_start "
    "daemon_updates unbounded_connection_retries"
)


class _Stopped(Exception):
    """The program was ended before it answered."""


def call_program(model: Backend, request: Request, output_limit: int, stop: Event) -> Reply:
    """Have the user's agent program answer, in an empty folder. Raises `Unusable` if it cannot run."""
    with tempfile.TemporaryDirectory(prefix="dreamwell-", ignore_cleanup_errors=True) as name:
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
    arguments = ["-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json"]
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
    result = _run(model, arguments, environment, folder, stop)[-1]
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
    if read or status in (400, 413):
        return Reply("", usage, said)
    raise Busy(said) if status == 429 or status >= 500 else Unusable(said)


def _codex(model: Backend, request: Request, folder: Path, stop: Event) -> Reply:
    (folder / "schema.json").write_bytes(to_json(strict(request.schema)).encode())
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    arguments += ["--output-schema", str(folder / "schema.json")]
    events = _run(model, arguments, {"CODEX_HOME": str(_codex_home(folder))}, folder, stop)
    last = events[-1]
    if last.get("type") != "turn.completed":
        said = one_line((last.get("error") or last).get("message", "it ended without an answer"))
        busy = any(word in said.lower() for word in ("429", "529", "rate limit", "high demand"))
        if not busy and any(word in said.lower() for word in ("before completion", "context window")):
            return Reply(fault=said)
        raise Busy(said) if busy else Unusable(said)
    items = [event.get("item") or {} for event in events]
    texts = [item.get("text", "") for item in items if item.get("type") == "agent_message"]
    used = last.get("usage") or {}
    read, written, cached = (used.get(f"{kind}_tokens", 0) for kind in ("input", "output", "cached_input"))
    return Reply(texts[-1] if texts else "", Usage(1, read, written, cached, 0, None))


def _codex_home(folder: Path) -> Path:
    """Make a home with only the user's sign-in and model, since no flag keeps their AGENTS.md out."""
    import tomllib

    import tomlkit

    theirs = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()
    path = theirs / "config.toml"
    try:
        config = tomllib.loads(decode(path.read_bytes()).text) if path.exists() else {}
    except (BadInput, tomllib.TOMLDecodeError) as error:
        raise Unusable(f"cannot read {path}: {error}") from error
    config = {key: config[key] for key in _CODEX_KEPT.split() if key in config} | {
        "model_instructions_file": str(folder / "instructions.md"),
        "approval_policy": "never",
        "check_for_update_on_startup": False,
        "project_doc_max_bytes": 0,
        "web_search": "disabled",
        "skills": {"include_instructions": False, "bundled": {"enabled": False}},
        "features": dict.fromkeys(_CODEX_OFF.split(), False),
    }
    home = folder / "home"
    home.mkdir()
    (home / "config.toml").write_bytes(tomlkit.dumps(config).encode())
    if (theirs / "auth.json").exists():
        # A link, not a copy: we never read it, and a renewed sign-in must reach the user's own file.
        try:
            (home / "auth.json").symlink_to(theirs / "auth.json")
        except OSError:
            (home / "auth.json").hardlink_to(theirs / "auth.json")
    return home


def _run(
    model: Backend, arguments: list[str], environment: dict[str, str], folder: Path, stop: Event
) -> list[dict[str, Any]]:
    """Run the program and return the JSON objects that it printed, one a line. There is at least one."""
    name = PROGRAMS[model.provider]
    command = [str(Path(shutil.which(name) or name).absolute()), *arguments]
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
    # Asked first, because a launcher script passes that on to the real program.
    process.terminate()
    try:
        process.wait(1)
    except subprocess.TimeoutExpired:
        process.kill()
