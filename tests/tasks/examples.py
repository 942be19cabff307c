"""A small task, and the means to ask it."""

import json
from typing import Annotated, Literal

import msgspec

from dreamwell.notes.catalog import open_store
from dreamwell.settings import ModelSettings, Settings
from dreamwell.tasks.asker import Asker
from dreamwell.tasks.task import Task


class Finding(msgspec.Struct):
    """One thing learned."""

    kind: Literal["fact", "trap"]
    line: Annotated[int, msgspec.Meta(ge=1)]
    title: str | None = None


class Findings(msgspec.Struct):
    summary: str
    findings: list[Finding] = []


GOOD = {"summary": "fine", "findings": [{"kind": "trap", "line": 3, "title": "端口"}]}
DECODED = msgspec.convert(GOOD, Findings)


def tasks(count, **fields):
    return [Task("analyst", "Read with care.", f"Session {n}", Findings, **fields) for n in range(count)]


def store_id(database, name="project"):
    return open_store(database, [name], name).id


def asker(database, model, job="job", store="project", **options):
    return Asker(database, store_id(database, store), job, model, **options)


def served(server, model, **fields):
    """Settings that aim a model at the scripted server."""
    url = server.url if model.startswith("anthropic:") else f"{server.url}/v1"
    return Settings(models={model: ModelSettings(base_url=url, **fields)})


def anthropic_profile(home, monkeypatch, token):
    """Sign in with a profile of Anthropic's SDK, and return the folder that holds it."""
    folder = home / "anthropic"
    files = {
        "configs": {"authentication": {"type": "user_oauth"}},
        "credentials": {"type": "oauth_token", "access_token": token},
    }
    for name, content in files.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "work.json").touch(0o600)
        (folder / name / "work.json").write_text(json.dumps(content))
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(folder))
    monkeypatch.setenv("ANTHROPIC_PROFILE", "work")
    return folder
