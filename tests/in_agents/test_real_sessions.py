"""A bare `dreamwell dream` over what the real Claude Code and Codex record. The model is scripted."""

import json

import pytest

from tests.agents import code_mode_model, run_agent
from tests.commands import data
from tests.hook.loop import repository
from tests.model_server import ModelServer, Reply

ERROR = "error: the client is older than the schema"
MAKEFILE = (
    f"test:\n\t@test -f client || (echo '{ERROR}' >&2; exit 1)\n\t@echo ok\ncodegen:\n\t@touch client\n"
)
COMMANDS = ["make test", "make codegen", "make test"]
PROMPT = "Run the tests. From now on, always answer with one line of JSON."
SCRIPTS = {
    "whole result": "text(await tools.exec_command({{cmd: {}}}))",
    "nothing": "await tools.exec_command({{cmd: {}}})",
}


@pytest.mark.parametrize(("name", "prints"), [("claude", ""), *(("codex", prints) for prints in SCRIPTS)])
@pytest.mark.slow
def test_three_sessions_give_the_trap_and_nothing_else(name, prints, home, tmp_path, monkeypatch):
    root = repository(tmp_path / "shop")
    (root / "Makefile").write_text(MAKEFILE)

    def script(request):
        if len(request.tool_results) == len(COMMANDS):
            return "Done."
        command = COMMANDS[len(request.tool_results)]
        if name == "claude":
            return Reply(calls=[("Bash", {"command": command})])
        return Reply(calls=[("exec", SCRIPTS[prints].format(json.dumps(command)))])

    if name == "claude":
        arguments = ["-p", PROMPT, "--allowedTools", "Bash"]
    else:
        arguments = ["exec", "--sandbox", "danger-full-access", "--model", code_mode_model(home), PROMPT]
    with ModelServer(script) as server:
        for _ in range(3):
            (root / "client").unlink(missing_ok=True)
            done = run_agent(name, arguments, server, home, root)
            assert done.returncode == 0, done.stderr

    monkeypatch.chdir(root)
    dream = data("dream")
    assert dream["sessions"] == {"read": 3, "skipped": []}
    [trap] = dream["changes"]
    assert (trap["status"], trap["sessions"]) == ("confirmed", 3)
    assert "older than the schema" in trap["after"] and "`make codegen`" in trap["after"]
    hits = data("search", "line of JSON", "--in", "sessions")["hits"]
    assert {hit["origin"] for hit in hits if PROMPT in hit["text"]} == {"assistant"}
