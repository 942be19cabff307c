"""What the tests of frameworks share: the real packages where they are installed, and one story to tell."""

import os
from importlib import import_module

import pytest

from dreamwell.sessions.archive import read_events

OFFLINE = {
    "OPENAI_API_KEY": "none",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
}
BOOKING = [
    ("user", "Book a table.", ""),
    ("tool", "day: Monday", ""),
    ("tool", "closed on Monday", "failed"),
    ("tool", "day: Tuesday", ""),
    ("tool", '{"table":4}', "passed"),
    ("assistant", "Booked for Tuesday.", ""),
]


def need(*packages):
    for package in packages:
        try:
            import_module(package)
        except ModuleNotFoundError:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{package} is not installed")


def aim_at(server, monkeypatch):
    """Send OpenAI's clients to the scripted model, with every framework's tracing off."""
    for name, value in (OFFLINE | {"OPENAI_BASE_URL": f"{server.url}/v1"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("OPENAI_API_BASE", raising=False)


def archived(memory, session):
    return read_events(memory._database, memory._store.id, session)


def story(events):
    return [(event.origin, event.text, event.outcome) for event in events if event.origin != "recalled"]
