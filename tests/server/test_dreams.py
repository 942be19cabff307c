"""The 5 dream routes through the official client, and review beside them."""

import gzip
import time

import pytest
from sqlalchemy import select

from dreamwell.database.schema.tasks import paces
from dreamwell.server.jobs import get_job
from tests.server.sites import STALE, Site, correction, in_place, long_chat, model_settings, until
from tests.server.test_memories import refused
from tests.transcripts import Chat, Claude

MODEL = "claude-opus-5"
FIXED = {"/notes.md": "The API runs on port 9090.\n"}


@pytest.mark.slow
def test_a_dream_yields_a_new_store_and_leaves_its_input(site):
    store = site.store(STALE | {"/data.json": "{}"})
    transcript = correction()
    sessions = [site.upload(transcript), *(site.upload(Chat().user(f"Hello {n}"), store) for n in range(101))]
    made = site.dream(store, sessions, {"id": "rules", "speed": "standard"}, instructions="Ports")
    assert (made.status, made.outputs, made.ended_at, made.usage.input_tokens) == ("pending", [], None, 0)
    assert (made.inputs[1].session_ids, made.model.id, made.instructions) == (
        sorted(sessions),
        "rules",
        "Ports",
    )

    dream = site.ended(made)
    output = dream.outputs[0].memory_store_id
    assert (dream.status, dream.error, dream.output_behavior.type) == ("completed", None, "create_new")
    assert site.notes(output) == FIXED | {"/data.json": "{}"}
    assert site.notes(store) == STALE | {"/data.json": "{}"}
    [change] = site.changes(dream)
    [evidence] = change["evidence"]
    assert (change["action"], evidence["session"], evidence["origin"]) == ("correct", transcript.id, "user")
    for place in (store, output):
        events = site.get(
            f"/v1/memory_stores/{place}/events", session=evidence["session"], line=evidence["line"]
        )
        assert evidence["quote"] in events["data"][0]["text"]
    assert site.changes(site.ended(site.dream(output, sessions[:1]))) == []
    assert not (site.home / "dreams").exists()

    with refused(400):
        site.api.dreams.cancel(dream.id)
    assert site.api.dreams.archive(dream.id) == site.api.dreams.archive(dream.id)
    assert dream.id not in [each.id for each in site.api.dreams.list()]
    assert dream.id in [each.id for each in site.api.dreams.list(include_archived=True)]
    site.api.memory_stores.delete(store)
    assert site.api.dreams.retrieve(dream.id).outputs == dream.outputs
    assert site.notes(output)["/notes.md"] == FIXED["/notes.md"]


def test_update_existing_accepts_everything_and_can_be_undone(site):
    store = site.store(STALE)
    dream = site.ended(site.dream(store, [site.upload(correction())], **in_place(store)))
    assert (dream.outputs[0].memory_store_id, site.notes(store)) == (store, FIXED)
    newest = site.api.memory_stores.memory_versions.list(store).data[0]
    assert (newest.created_by.api_key_id, newest.author.split()[0]) == (site.key_id(site.admin), "dream")
    assert site.post(f"/v1/dreams/{dream.id}/undo", numbers="all")["done"] == [1]
    assert site.notes(store) == STALE


def test_a_client_cannot_name_a_file_to_write(site, tmp_path):
    store = site.store(STALE)
    dream = site.ended(site.dream(store, [site.upload(correction())]))
    body = {"numbers": [1], "to": str(tmp_path / "CLAUDE.md")}
    assert site.send("POST", f"/v1/dreams/{dream.id}/accept", json=body).status_code == 400
    assert not (tmp_path / "CLAUDE.md").exists()


def test_changes_wait_in_one_queue_until_they_are_decided(site):
    first, second = site.store(STALE), site.store(STALE)
    reviewer = site.key({first: ["review"], second: ["review"]})
    session = site.upload(correction())
    _, one, other = [site.ended(site.dream(store, [session])) for store in (first, first, second)]

    def queue():
        return [each["dream_id"] for each in site.get("/v1/reviews", reviewer)["data"]]

    assert queue() == [one.id, other.id]
    assert site.post(f"/v1/dreams/{one.id}/accept", reviewer, numbers=[1])["paths"] == ["notes.md"]
    site.post(f"/v1/dreams/{other.id}/reject", reviewer, numbers=[1])
    assert (queue(), site.notes(first), site.notes(second)) == ([], FIXED, STALE)
    assert site.send("POST", f"/v1/dreams/{one.id}/accept", json={"numbers": [2]}).status_code == 400
    assert site.send("POST", f"/v1/dreams/{one.id}/accept", json={}).status_code == 400


@pytest.mark.slow
def test_a_model_is_named_by_the_settings_and_its_findings_are_never_lost(site):
    store = site.store()
    one, other = (site.upload(long_chat(number), store) for number in (1, 2))
    dreams = [site.ended(site.dream(store, [session], MODEL)) for session in (one, other, one)]
    assert dreams[0].usage.input_tokens > 0
    for dream, number in zip(dreams, (1, 2, 1), strict=True):
        text = "".join(site.notes(dream.outputs[0].memory_store_id).values())
        assert f"Customer {number} wants" in text
        assert f"Customer {3 - number} wants" not in text
    listed = site.api.dreams.list(
        created_at_gt=dreams[0].created_at, statuses=["completed", "failed"], limit=1
    )
    assert list(listed) == dreams[:0:-1]
    assert list(
        site.api.dreams.list(created_at_gt=dreams[0].created_at, created_at_lt=dreams[2].created_at)
    ) == [dreams[1]]
    assert list(site.api.dreams.list(created_at_gt=dreams[0].created_at, statuses=["pending"])) == []


@pytest.mark.parametrize("is_in_place", [False, True])
def test_a_failed_dream_writes_nothing(site, is_in_place):
    store = site.store(STALE)
    options = in_place(store) if is_in_place else {}
    dream = site.ended(
        site.dream(store, [site.upload(correction())], MODEL, instructions="REFUSE", **options)
    )
    assert (dream.status, dream.outputs, dream.error.type) == ("failed", [], "model_error")
    assert "openai:scripted" in dream.error.message
    assert (site.notes(store), site.api.memory_stores.list().data[0].id) == (STALE, store)
    with refused(400):
        site.api.dreams.cancel(dream.id)


def test_a_running_dream_holds_its_store_until_it_is_canceled(site, holding):
    store = site.store(STALE)
    sessions = [site.upload(correction())]
    dream = site.dream(store, sessions, MODEL, instructions="HOLD", **in_place(store))
    assert holding.held.wait(60)
    assert site.api.dreams.retrieve(dream.id).status == "running"
    with refused(409, "conflict_error"):
        site.dream(store, sessions, **in_place(store))
    with refused(400):
        site.api.dreams.archive(dream.id)
    unwanted, wanted = site.dream(store, sessions), site.dream(store, sessions)
    assert site.api.dreams.cancel(unwanted.id).status == "canceled"
    assert site.api.dreams.cancel(dream.id).ended_at == site.api.dreams.cancel(dream.id).ended_at
    assert site.ended(wanted).status == "completed"
    assert [site.ended(each).outputs for each in (dream, unwanted)] == [[], []]
    assert site.notes(store) == STALE


@pytest.mark.parametrize("how", ["archive", "delete", "forget"])
def test_a_dream_fails_if_its_input_goes(site, holding, how):
    store = site.store(STALE)
    session = site.upload(correction(), store)
    dream = site.dream(store, [session], MODEL, instructions="HOLD")
    assert holding.held.wait(60)
    if how == "forget":
        site.post("/v1/forget", session_id=session, memory_store_id=store)
    else:
        getattr(site.api.memory_stores, how)(store)
    holding.go.set()
    dream = site.ended(dream)
    lost = "input_session_unavailable" if how == "forget" else "input_memory_store_unavailable"
    assert (dream.error.type, dream.outputs) == (lost, [])
    until(lambda: not get_job(site.database, dream.id).busy)


def test_a_wrong_request_starts_no_dream(site):
    store, archived, session = site.store(), site.store(), site.upload(correction())
    site.api.memory_stores.archive(archived)
    before = site.api.dreams.list().data[:1]
    alone = {"type": "memory_store", "memory_store_id": store}
    for attempt in (
        lambda: site.dream(store, []),
        lambda: site.dream(store, [session, session]),
        lambda: site.dream(archived, [session]),
        lambda: site.dream(store, [session], "openai:scripted"),
        lambda: site.dream(store, [session], {"id": "rules", "speed": "fast"}),
        lambda: site.dream(store, [session], instructions=""),
        lambda: site.dream(store, [session], instructions="x" * 4097),
        lambda: site.dream(store, [session], **in_place(archived)),
        lambda: site.api.dreams.create(inputs=[alone, alone], model="rules"),
    ):
        with refused(400):
            attempt()
    for attempt in (
        lambda: site.dream("memstore_none", [session]),
        lambda: site.dream(store, [session, "sesn_none"]),
        lambda: site.api.dreams.retrieve("drm_none"),
        lambda: site.api.dreams.cancel("drm_none"),
        lambda: site.api.dreams.archive("drm_none"),
    ):
        with refused(404, "not_found_error"):
            attempt()
    assert [each.id for each in site.api.dreams.list().data[:1]] == [each.id for each in before]
    assert site.post(f"/v1/memory_stores/{store}/search", query="port")["hits"] == []


def test_a_transcript_keeps_its_id_as_it_grows(site):
    store, transcript = site.store({"/index.md": "- Invoices go out on Fridays.\n"}), correction()
    id = site.upload(transcript, store)
    transcript.user("The staging password is kept in the vault.")
    packed = gzip.compress(transcript.text().encode())
    again = site.send("POST", "/v1/transcripts", content=packed, params={"memory_store_id": store}).json()
    assert (again["id"], again["new_events"], again["sessions"]) == (id, 1, [transcript.id])
    [hit] = site.post(f"/v1/memory_stores/{store}/search", query="vault", limit=1)["hits"]
    assert (hit["source"], hit["line"]) == (transcript.id, 3)
    assert "Fridays" in site.get(f"/v1/memory_stores/{store}/briefing")["text"]
    for junk in (b"", b"hello", b'{"a": 1}', b"\x1f\x8b\0", b"[" * 100_000):
        assert site.send("POST", "/v1/transcripts", content=junk).status_code == 400


def test_a_budget_covers_a_day_of_a_store_and_its_outputs(site):
    store = site.store()
    assert site.post(f"/v1/memory_stores/{store}/policy", budget_usd=0.05)["accept"] == "none"
    output = (
        site.ended(site.dream(store, [site.upload(long_chat(1), store)], MODEL)).outputs[0].memory_store_id
    )
    assert site.get(f"/v1/memory_stores/{output}/policy")["budget_usd"] == 0.05
    site.post(f"/v1/memory_stores/{output}/policy", budget_usd=0.0001)
    dream = site.ended(site.dream(output, [site.upload(long_chat(2), output)], MODEL))
    assert (dream.status, dream.usage.input_tokens) == ("failed", 0)
    assert "the budget of $0 " in dream.error.message


def test_all_dreams_keep_to_one_rate_limit(site, model):
    earlier = len(model.requests)

    def calls():
        return sum(request.body["model"] == "paced" for request in model.requests[earlier:])

    def booked():
        with site.database.read() as connection:
            return (connection.scalar(select(paces.c.next)) or 0) > time.time() + 90

    # Each needs several calls, so neither ends on the one call that is allowed.
    chats = [[site.upload(long_chat(number)) for number in numbers] for numbers in ((1, 2), (3, 4))]
    dreams = [site.dream(site.store(), sessions, "paced") for sessions in chats]
    until(lambda: booked() and calls())
    for dream in dreams:
        site.api.dreams.cancel(dream.id)
    until(lambda: not any(get_job(site.database, dream.id).busy for dream in dreams))
    assert calls() == 1


@pytest.mark.slow
def test_the_server_dreams_over_new_sessions_and_lets_old_ones_go(tmp_path, new_url, model):
    with Site(tmp_path, new_url(), models=model_settings(model), server={"dream_every_seconds": 0.3}) as site:
        site.serve()
        stores = {policy: site.store(STALE) for policy in ("none", "safe", "all")}
        idle = site.store(STALE)
        for policy, store in stores.items():
            site.post(f"/v1/memory_stores/{store}/policy", accept=policy)
            site.upload(correction(), store)
        until(lambda: len(site.api.dreams.list(statuses=["completed"]).data) == 3)
        assert [site.notes(store) for store in (*stores.values(), idle)] == [STALE, STALE, FIXED, STALE]
        assert {each["memory_store_id"] for each in site.get("/v1/reviews")["data"]} == {
            stores["none"],
            stores["safe"],
        }

        site.post(f"/v1/memory_stores/{stores['none']}/policy", retention_days=1e-9)
        until(lambda: site.get("/v1/audit", action="expire_session")["data"])
        found = [
            site.post(f"/v1/memory_stores/{store}/search", query="moved")["hits"] for store in stores.values()
        ]
        assert list(map(bool, found)) == [False, True, True]
        assert len(site.api.dreams.list().data) == 3


def failing(day):
    session = Claude(start=f"2026-01-{day:02}").user(f"Task {day}")
    session.shell("pytest tests", "Exit code 1\nModuleNotFoundError: No module named 'shop'", error=True)
    return session.shell("PYTHONPATH=src pytest tests", "3 passed")


def test_all_that_one_key_uploads_counts_once(site):
    def support(keys):
        store = site.store()
        secrets = {name: site.key({store: ["upload"]}, relay=name == "relay") for name in keys}
        sessions = [site.upload(failing(day), key=secrets[name]) for day, name in enumerate(keys, 1)]
        return max(
            (each["sessions"] for each in site.changes(site.ended(site.dream(store, sessions)))), default=0
        )

    assert (support("abc"), support(["relay"] * 3), support("aab")) == (3, 3, 2)
    assert support("aaa") == 1
