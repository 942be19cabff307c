from threading import Event

import pytest

from tests.model_server import ModelServer, Reply
from tests.postgresql import new_database
from tests.server.sites import Site, model_settings, scripted


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_url(request):
    """Gives the address of an empty database of each kind."""
    if request.param == "sqlite":
        return lambda: None
    url = request.getfixturevalue("postgresql")
    return lambda: new_database(url)


@pytest.fixture(scope="session")
def model():
    """It refuses a dream whose instructions say REFUSE, and keeps one that says HOLD until `go` is set."""

    def script(request):
        if "HOLD" in request.text:
            server.held.set()
            server.go.wait(60)
        return Reply("wrong key", status=401) if "REFUSE" in request.text else scripted(request)

    with ModelServer(script) as server:
        server.held, server.go = Event(), Event()
        yield server


@pytest.fixture
def holding(model):
    model.held.clear()
    model.go.clear()
    yield model
    model.go.set()


@pytest.fixture(scope="session")
def site(new_url, model, tmp_path_factory):
    """A running server that tests share. Each makes its own stores."""
    models = model_settings(model)
    models["openai:paced"] = models["openai:scripted"] | {"calls_per_minute": 1}
    settings = {
        "models": models,
        "server": {"models": {"claude-opus-5": "openai:scripted", "paced": "openai:paced"}},
    }
    with Site(tmp_path_factory.mktemp("site"), new_url(), **settings) as site:
        site.serve()
        yield site
        assert [
            line for line in site.logs().splitlines() if '"level":"error"' in line or line[0] != "{"
        ] == []
