"""Real `dreamwell serve` and `worker` processes over a scratch home, for tests and benchmarks."""

import json
import os
import re
import subprocess
import sys
import time
from itertools import count

import anthropic
import httpx2
import tomlkit

from dreamwell.database.connection import open_database
from dreamwell.server import keys
from tests.conftest import INHERITED
from tests.transcripts import Chat, Claude

_numbers = count()


def until(condition, seconds=180):
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "it did not happen in time"
        time.sleep(min(1, 0.05 + waited / 8))
    return result


class Site:
    """One database. `url` and `api` are those of the server that was started last."""

    def __init__(self, folder, database_url=None, **settings):
        self.folder, self.home = folder, folder / "home"
        self.database = open_database(self.home, database_url)
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(INHERITED)
        }
        self.environment |= {
            "HOME": str(folder),
            "USERPROFILE": str(folder),
            "DREAMWELL_HOME": str(self.home),
        }
        self.environment |= {"DREAMWELL_DATABASE_URL": database_url or ""}
        (self.home / "settings.toml").write_text(tomlkit.dumps(settings))
        self.admin = self.key(admin=True)
        self.http = httpx2.Client(timeout=60, trust_env=False)
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            process.kill()
            process.communicate()
        self.http.close()
        self.database.engine.dispose()

    def start(self, *arguments):
        log = self.folder / f"{len(self._processes)}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                [sys.executable, *arguments],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=stream,
                text=True,
            )
        process.log = log
        self._processes.append(process)
        return process

    def serve(self, *options):
        process = self.start("-m", "dreamwell", "serve", "--port", "0", *options)
        self.url = process.url = process.stdout.readline().strip()
        assert self.url, process.log.read_text()
        self.api = self.client(self.admin)
        return process

    def workers(self, how_many):
        started = [self.start("-m", "dreamwell", "worker") for _ in range(how_many)]
        for process in started:
            until(lambda process=process: '"ready"' in process.log.read_text() or process.poll() is not None)
            assert process.poll() is None, process.log.read_text()
        return started

    def logs(self):
        return "".join(process.log.read_text() for process in self._processes)

    def key(self, rights=None, **options):
        return keys.add_key(self.database, f"key {next(_numbers)}", rights, **options)

    def key_id(self, secret):
        return keys.key_of(self.database, secret).id

    def client(self, secret):
        client = anthropic.Anthropic(
            base_url=self.url, api_key=secret, http_client=self.http, _strict_response_validation=True
        )
        return client.beta

    def send(self, method, path, key=None, **options):
        headers = {"x-api-key": self.admin if key is None else key}
        return self.http.request(method, self.url + path, headers=headers, **options)

    def get(self, path, key=None, **params):
        return _json(self.send("GET", path, key, params=params))

    def post(self, path, key=None, **body):
        return _json(self.send("POST", path, key, json=body))

    def store(self, notes=(), name="shop"):
        id = self.api.memory_stores.create(name=name).id
        for path, text in dict(notes).items():
            self.api.memory_stores.memories.create(id, path=path, content=text)
        return id

    def notes(self, store):
        return {each.path: each.content for each in self.api.memory_stores.memories.list(store, view="full")}

    def upload(self, transcript, store=None, key=None):
        params = {"memory_store_id": store} if store else {}
        return _json(self.send("POST", "/v1/transcripts", key, content=transcript.text(), params=params))[
            "id"
        ]

    def dream(self, store, sessions, model="rules", key=None, **options):
        inputs = [
            {"type": "memory_store", "memory_store_id": store},
            {"type": "sessions", "session_ids": sessions},
        ]
        return (self.client(key) if key else self.api).dreams.create(inputs=inputs, model=model, **options)

    def ended(self, dream):
        until(lambda: self.api.dreams.retrieve(dream.id).ended_at)
        return self.api.dreams.retrieve(dream.id)

    def changes(self, dream):
        return self.get(f"/v1/dreams/{dream.id}/changes")["changes"]


def _json(response):
    assert response.status_code == 200, response.text
    return response.json()


def in_place(store):
    return {"output_behavior": {"type": "update_existing", "memory_store_id": store}}


STALE = {"/notes.md": "The API runs on port 8080.\n"}


def correction():
    """Rules alone find that it contradicts `STALE`."""
    return Claude().user("We moved the API to port 9090.").assistant("Noted.")


def long_chat(number):
    """With `model_settings`, each of these fills one analyst's task."""
    chat = Chat(start=f"2026-01-{number % 28 + 1:02}").user(f"Customer {number} wants invoices by post.")
    for turn in range(36):
        chat.user(" ".join(f"order{number}x{turn}x{word} is late." for word in range(12)))
    return chat


def model_settings(model_server, **more):
    back_end = {"base_url": f"{model_server.url}/v1", "context_tokens": 8000, "max_output_tokens": 2000}
    return {"openai:scripted": back_end | {"input_price": 1, "output_price": 1} | more}


def scripted(request):
    """A listener reports the wishes of customers 0 to 9, none of which bears on another."""
    if '"replaced"' in json.dumps(request.body["response_format"]):
        return {"same": [], "replaced": []}
    fixed = {"kind": "preference", "topic": "", "since": "", "until": "", "asked_as": []}
    wish = r"^(\w+:\d+) .*user: (Customer \d wants invoices by post\.)"
    facts = []
    for at, text in re.findall(wish, request.text, re.MULTILINE):
        facts.append(fixed | {"title": text, "text": text, "evidence": [{"at": at, "quote": text}]})
    return {"facts": facts}
