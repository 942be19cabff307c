import runpy
from pathlib import Path

from tests.model_server import ModelServer, Reply

EXAMPLE = Path(__file__).parents[2] / "examples" / "customer_agent.py"


def script(request):
    if "I am allergic" in request.body["messages"][1]["content"] and not request.tool_results:
        claim = {"claim": "The customer is allergic to peanuts", "evidence": ["I am allergic to peanuts"]}
        return Reply(calls=[("memory_remember", claim)])
    return "Noted."


def test_each_customer_has_a_memory_of_their_own(monkeypatch):
    answer = runpy.run_path(str(EXAMPLE))["answer"]
    with ModelServer(script) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        assert answer("scripted", "ada", "I am allergic to peanuts.") == "Noted."
        answer("scripted", "ada", "What should I order?")
        answer("scripted", "bob", "What should I order?")
    _, kept, ada, bob = server.requests
    assert "as unconfirmed" in kept.tool_results[0]
    assert "peanuts" in ada.text and "peanuts" not in bob.text
    assert len(EXAMPLE.read_text().splitlines()) <= 30
