"""A second home that has only cloned and installed, in the real Claude Code and Codex."""

import pytest

from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import list_stores
from tests.hook.loop import dreamwell
from tests.in_agents.test_cues import JOB, Agent
from tests.in_agents.test_typing_dream import home as home
from tests.model_server import ModelServer
from tests.team.people import FOLDER, RELEASE, Person, new_origin

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["claude-code", "codex"])
def test_a_teammate_is_briefed_and_cued_in_their_first_session(kind, home, tmp_path):
    origin = new_origin(tmp_path)
    ada = Person.cloning(origin, tmp_path / "ada")
    ada.say("Always use pnpm in this repo, never npm.")
    ada.learn()
    ada.run("init", FOLDER)
    ada.write("release.md", RELEASE)
    ada.write("job", JOB, ada.root)
    (ada.root / "job").chmod(0o755)
    ada.push()

    bob = Person.cloning(origin, home)
    requests = []
    with ModelServer() as server:
        agent = Agent(kind, server, home, bob.root)
        installed = dreamwell("install", kind, cwd=home)
        assert installed.returncode == 0, installed.stderr
        assert list_stores(open_database()) == []

        def script(request):
            requests.append(request)
            return agent.call("release") if len(request.tool_results) < 2 else "Done."

        agent.run("Carry on.", script)

    assert requests[0].text.count("Always use pnpm in this repo") == 1
    assert "Run `job sign` first" not in requests[0].text
    stopped, repeated = requests[-1].tool_results
    assert "Run `job sign` first" in stopped and "did release" not in stopped
    assert "did release" in repeated
    assert bob.uncommitted() == ""
