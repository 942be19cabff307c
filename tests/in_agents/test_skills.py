"""An accepted skill loads in the real Claude Code and Codex."""

import pytest

from tests.dream.test_placing import dream_of_skill
from tests.in_agents.test_loop import AGENTS, agent  # noqa: F401

pytestmark = pytest.mark.slow


@AGENTS
def test_an_accepted_skill_loads_until_it_is_undone(agent, monkeypatch):  # noqa: F811
    monkeypatch.chdir(agent.shop.root)
    dream = dream_of_skill(agent.shop)

    def use_skill():
        """No hook is installed, so the steps can reach the model only through the agent's own skills."""
        if agent.name == "codex":
            return agent.session(prompt="Use $cut-a-release")[-1].text
        return agent.session(("Skill", {"skill": "cut-a-release"}))[-1].text

    agent.run("accept", dream.id, "1")
    loaded = use_skill()
    assert "\n- cut-a-release:" in loaded and "1. Build with `make assets`" in loaded
    assert "Unknown skill" not in loaded and "Status: confirmed" not in loaded

    agent.run("undo", dream.id)
    assert "make assets" not in use_skill()
