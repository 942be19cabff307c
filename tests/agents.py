"""The real Claude Code and Codex, run against a `ModelServer` with an empty environment and a scratch home.

    done = run_agent("claude", ["-p", "hello"], server, home, cwd=project)
    done = run_agent("codex", ["exec", "--skip-git-repo-check", "hello"], server, home, cwd=project)

They come from `npm install --ignore-scripts` in `.ci`, never from PATH.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

PACKAGES = Path(__file__).parents[1] / ".ci" / "node_modules"
PLACES = {"claude": "@anthropic-ai/claude-code-*/claude", "codex": "@openai/codex-*/vendor/*/bin/codex"}
CHAT = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]

CODEX_CONFIG = """\
model = "scripted"
model_provider = "loopback"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
unbounded_connection_retries = false

[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
env_key = "LOOPBACK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def typed(text):
    """The input with which an app hands Claude Code a person's message. Run it with `CHAT`."""
    message = {"type": "user", "origin": {"kind": "human"}, "message": {"role": "user", "content": text}}
    return json.dumps(message) + "\n"


def code_mode_model(home):
    """The first model in Codex's own catalogue. Unlike `scripted`, it calls its tools from JavaScript."""
    arguments = [agent_program("codex"), "debug", "models", "--bundled"]
    catalogue = subprocess.run(arguments, env={"HOME": str(home)}, capture_output=True, check=True).stdout
    return json.loads(catalogue)["models"][0]["slug"]


def agent_program(name):
    """The path of `claude` or `codex`. Without it the test is skipped, or fails in CI."""
    for path in sorted(PACKAGES.glob(PLACES[name])):
        return path
    message = f"{name} is not installed: run `npm install --ignore-scripts` in .ci"
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)


def agent_environment(name, server, home):
    """The whole environment for the program, which is first on its PATH.

    Codex is aimed at the server by `home/.codex/config.toml`, written here unless it exists. Call this
    before anything else writes that file.
    """
    scratch = home / "tmp"
    scratch.mkdir(parents=True, exist_ok=True)
    common = {
        "PATH": os.pathsep.join([str(agent_program(name).parent), os.defpath]),
        "HOME": str(home),
        "DREAMWELL_HOME": str(home / ".dreamwell"),
        "TMPDIR": str(scratch),
    }
    if name == "claude":
        return common | {
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_TMPDIR": str(scratch),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
    config = home / ".codex" / "config.toml"
    config.parent.mkdir(exist_ok=True)
    if not config.exists():
        config.write_text(CODEX_CONFIG.format(url=server.url))
    assert server.url in config.read_text(), f"{config} does not aim Codex at this server"
    return common | {"CODEX_HOME": str(config.parent), "LOOPBACK_KEY": "scripted"}


def run_agent(name, arguments, server, home, cwd, env=None, input=""):
    """Run the program to its end. `env` adds variables. Returns the `CompletedProcess`, with text output."""
    return subprocess.run(
        [agent_program(name), *arguments],
        env=agent_environment(name, server, home) | (env or {}),
        cwd=cwd,
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
