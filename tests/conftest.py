import os
import shutil
import signal
from pathlib import Path

import pytest

from dreamwell.database.connection import open_database

pytest_plugins = ["tests.postgresql", "tests.speed"]

INHERITED = ("ANTHROPIC_", "OPENAI_", "CLAUDE", "CODEX_", "DREAMWELL_", "XDG_", "OLLAMA_", "GIT_")
INHERITED += ("CLINE_", "COPILOT_", "GEMINI_", "OPENCLAW_", "OPENHANDS_", "PI_CODING_", "QWEN_", "APPDATA")
SAMPLES = Path(__file__).parents[2] / "shared" / "data"


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    # A handler that does nothing has the same effect here, and is not inherited.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda number, frame: None)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home for every test, and nothing inherited that could reach a model."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("DREAMWELL_HOME", str(folder / ".dreamwell"))
    return folder


@pytest.fixture
def database(home, new_dreamwell_home):
    if not (home / ".dreamwell").exists():
        shutil.copytree(new_dreamwell_home, home / ".dreamwell")
    opened = open_database()
    yield opened
    opened.engine.dispose()


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the public sample data is not beside the checkout")
    return SAMPLES


@pytest.fixture
def project(tmp_path):
    from tests.commands import Project

    return Project(tmp_path)
