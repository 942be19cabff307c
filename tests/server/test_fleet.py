"""Many clients, many processes, and processes that are killed."""

import http.client
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, Thread

import pytest
from sqlalchemy import func, select

from dreamwell.database.blobs import drop_unused_blobs, get_blob, put_blob
from dreamwell.database.connection import open_database
from dreamwell.database.schema.stores import blobs
from dreamwell.notes.catalog import create_store
from dreamwell.notes.versions import NoteWrite, record, writing
from dreamwell.tasks.ledger import take_turn
from tests.model_server import ModelServer
from tests.postgresql import new_database
from tests.server.sites import Site, in_place, long_chat, model_settings, scripted, until

CLIENTS = 200
SERVER = {"models": {"*": "openai:scripted"}, "worker_timeout_seconds": 6}


@pytest.mark.slow
def test_200_clients_on_two_servers_lose_no_update(new_url, tmp_path):
    with Site(tmp_path, new_url()) as site:
        hosts = [site.serve("--no-work").url.removeprefix("http://") for _ in range(2)]
        store = site.store({f"/{number:02}.md": "" for number in range(21)})
        one, *many = [each.id for each in site.api.memory_stores.memories.list(store)]
        together = Barrier(CLIENTS)

        def client(number):
            connection = http.client.HTTPConnection(hosts[number % 2], timeout=120)

            def send(method, id, body=None):
                connection.request(
                    method, f"/v1/memory_stores/{store}/memories/{id}", body, {"x-api-key": site.admin}
                )
                response = connection.getresponse()
                return response.status, json.load(response)

            conflicts = 0
            for id in (one, many[number // 2 % len(many)]):
                for attempt in range(60):
                    note = send("GET", id)[1]
                    if id == one and not attempt:
                        together.wait(120)
                    seen = {"type": "content_sha256", "content_sha256": note["content_sha256"]}
                    status, _ = send(
                        "POST",
                        id,
                        json.dumps({"content": f"{note['content']}{number}\n", "precondition": seen}),
                    )
                    if status != 409:
                        break
                    conflicts += 1
                    time.sleep(random.uniform(0, min(30, 1.6**attempt)))
                assert status == 200
            connection.close()
            return conflicts

        with ThreadPoolExecutor(CLIENTS) as pool:
            assert sum(pool.map(client, range(CLIENTS))) >= CLIENTS - 1
        first, *others = site.notes(store).values()
        for text in (first, "".join(others)):
            assert sorted(map(int, text.split())) == list(range(CLIENTS))
        assert len(list(site.api.memory_stores.memory_versions.list(store, limit=100))) == 21 + 2 * CLIENTS


class Stalling(ModelServer):
    """After three answers it keeps every call in flight, until `go` is set."""

    def __init__(self):
        self.go = Event()
        super().__init__(lambda request: (request.number < 3 or self.go.wait(600)) and scripted(request))

    def __exit__(self, *exception):
        self.go.set()
        super().__exit__(*exception)


def start(site, sessions):
    store = site.store()
    ids = [site.upload(long_chat(number), store) for number in range(sessions)]
    return store, site.dream(store, ids, "any", **in_place(store))


def repeats(model):
    return sum(count - 1 for count in Counter(request.text for request in model.requests).values())


def same_as_undisturbed(site, dream, store, sessions):
    other, undisturbed = start(site, sessions)
    assert site.ended(undisturbed).status == "completed"
    assert len(site.changes(dream)) >= min(sessions, 10)
    assert (site.changes(dream), site.notes(store)) == (site.changes(undisturbed), site.notes(other))


@pytest.mark.slow
def test_a_killed_server_resumes_its_dream_on_restart(new_url, tmp_path):
    with (
        Stalling() as model,
        Site(tmp_path, new_url(), models=model_settings(model), server=SERVER, parallel_tasks=2) as site,
    ):
        server = site.serve()
        store, dream = start(site, 8)
        until(lambda: len(model.requests) == 3 + 2)
        server.kill()
        server.wait()
        model.go.set()
        server = site.serve()
        assert site.ended(dream).status == "completed"
        assert repeats(model) == 2
        same_as_undisturbed(site, dream, store, 8)
        server.terminate()
        assert server.wait(30) == 0


@pytest.mark.slow
def test_a_killed_dream_claims_no_output_and_then_yields_exactly_one(tmp_path):
    with (
        Stalling() as model,
        Site(tmp_path, "", models=model_settings(model), server=SERVER, parallel_tasks=2) as site,
    ):
        server = site.serve()
        store = site.store()
        dream = site.dream(store, [site.upload(long_chat(number), store) for number in range(6)], "any")
        until(lambda: len(model.requests) == 3 + 2)
        server.kill()
        server.wait()
        site.serve()
        unfinished = site.api.dreams.retrieve(dream.id)
        assert (unfinished.status, unfinished.outputs, site.get("/v1/reviews")["data"]) == ("running", [], [])
        model.go.set()
        output = site.ended(dream).outputs[0].memory_store_id
        assert [listed.id for listed in site.api.memory_stores.list()] == [output, store]
        text = "".join(site.notes(output).values())
        assert [text.count(f'"Customer {number} wants') for number in range(6)] == [1] * 6
        assert (len(site.changes(dream)), site.notes(store)) == (6, {})


@pytest.mark.slow
def test_a_dream_outlives_a_worker_that_never_returns(postgresql, tmp_path):
    """The one that is killed has both the dream itself and two of its tasks."""
    url = new_database(postgresql)
    with (
        Stalling() as model,
        Site(tmp_path, url, models=model_settings(model), server=SERVER, parallel_tasks=2) as site,
    ):
        site.serve("--no-work")
        workers = site.workers(3)
        store, dream = start(site, 14)
        until(lambda: len(model.requests) == 3 + 3 * 2)
        with site.database.read() as connection:
            owner = connection.exec_driver_sql(
                "SELECT executor_id FROM dbos.workflow_status WHERE name = 'dream'"
            ).scalar_one()
        [victim] = [each for each in workers if owner in each.log.read_text()]
        victim.kill()
        victim.wait()
        model.go.set()
        assert site.ended(dream).status == "completed"
        assert repeats(model) == 2
        assert "dreamwell_workers 2.0" in site.send("GET", "/metrics").text
        same_as_undisturbed(site, dream, store, 14)


def test_processes_share_one_rate_limit(new_url, tmp_path):
    url = new_url()
    databases = [open_database(tmp_path / (name if url else "one"), url) for name in "ab"]
    with ThreadPoolExecutor(4) as pool:
        moments = sorted(pool.map(lambda n: take_turn(databases[n % 2], "model", 1) + time.time(), range(8)))
    assert [round((each - moments[0]) / 60) for each in moments] == list(range(8))
    for database in databases:
        database.engine.dispose()


def test_an_erasure_spares_content_that_is_being_written_again(postgresql, tmp_path):
    database = open_database(tmp_path, new_database(postgresql))
    store = create_store(database, "writer")
    with database.write() as connection:
        put_blob(connection, b"again")
        put_blob(connection, b"unused")

    def erase():
        with database.write() as connection:
            drop_unused_blobs(connection)

    with writing(database, store) as connection:
        hash = put_blob(connection, b"again")
        eraser = Thread(target=erase)
        eraser.start()
        eraser.join(30)
        assert get_blob(connection, hash) == b"again"
        record(connection, store, [NoteWrite("a.md", b"again", "test", None)])
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(blobs)) == 1
    database.engine.dispose()
