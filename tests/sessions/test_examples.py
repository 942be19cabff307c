import subprocess
import sys
from pathlib import Path

import pytest

from dreamwell import Memory
from dreamwell.sessions.archive import list_sessions
from tests.model_server import ModelServer
from tests.sessions.frameworks import aim_at, archived, need, story

EXAMPLES = Path(__file__).parents[2] / "examples"
WISH = "From now on, always reply in French."
THREE_CHATS = f"""
import runpy, sys
chat = runpy.run_path(sys.argv[1])["chat"]
chat("scripted", "ada", {WISH!r}, "yes", "yes")
chat("scripted", "ada", "In which language do you reply?")
chat("scripted", "bob", "In which language do you reply?")
"""


@pytest.mark.parametrize(
    ("name", "packages"),
    [
        ("with_pydantic_ai.py", ["pydantic_ai"]),
        ("with_langchain.py", ["langchain", "langchain_openai"]),
        ("with_openai_agents.py", ["agents"]),
    ],
)
def test_what_a_user_said_in_one_chat_reaches_their_next(name, packages, monkeypatch):
    need(*packages)
    with ModelServer(lambda request: "Noted.") as server:
        aim_at(server, monkeypatch)
        # In a process of its own, since frameworks keep their clients and event loops.
        command = [sys.executable, "-c", THREE_CHATS, str(EXAMPLES / name)]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ran.stdout.split() == ["Noted."] * 5, ran.stderr
    *_, ada, bob = server.requests
    assert "French" in ada.text and "French" not in bob.text
    memory = Memory("user-ada")
    first, _ = list_sessions(memory._database, memory._store.id)
    said = [text for _, text, _ in story(archived(memory, first.id))]
    assert said == [WISH, "Noted.", "yes", "Noted.", "yes", "Noted."]
    assert len((EXAMPLES / name).read_text().splitlines()) <= 30
