"""A real agent remembers what it has just been told, while its transcript is still being written."""

import json
import sys

from tests.agents import CHAT, run_agent, typed
from tests.model_server import ModelServer, Reply

SAID = "The warehouse in Ghent closes at noon."
CALL = {"claim": SAID, "evidence": ["Ghent closes at noon"]}
ARGUMENTS = ["-m", "dreamwell", "mcp"]
TOOL = "mcp__dreamwell__memory_remember"


def test_claude_code(home, tmp_path):
    def script(request):
        return Reply(calls=[(TOOL, CALL)]) if not request.tool_results else "Done."

    servers = json.dumps({"mcpServers": {"dreamwell": {"command": sys.executable, "args": ARGUMENTS}}})
    with ModelServer(script) as server:
        arguments = [*CHAT, "--mcp-config", servers, "--allowedTools", TOOL]
        done = run_agent("claude", arguments, server, home, tmp_path, input=typed(SAID))
    assert done.returncode == 0, done.stderr
    assert any("as confirmed" in result for each in server.requests for result in each.tool_results)
