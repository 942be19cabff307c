"""An erasure leaves the text in no table and no file, whatever dreams have copied it to."""

import pytest
import zstandard
from sqlalchemy import MetaData, select

from dreamwell import Memory
from dreamwell.database.connection import Database
from dreamwell.notes.catalog import find_store, get_store
from dreamwell.search.query import search
from dreamwell.server.jobs import get_job
from dreamwell.server.maintenance import drop_erased_indexes
from tests.commands import data
from tests.server.sites import STALE, correction, in_place, long_chat, until


def traces(site, text):
    found = [
        file.name for file in site.folder.rglob("*") if file.is_file() and text.encode() in file.read_bytes()
    ]
    tables = MetaData()
    with site.database.read() as connection:
        for schema in [None] if site.database.is_sqlite else [None, "dbos"]:
            tables.reflect(connection, schema)
        for table in tables.tables.values():
            for row in connection.execute(select(table)):
                if text in repr(
                    zstandard.decompress(row.data) if table.name == "blobs" else tuple(row)
                ) or any(text.encode() in each for each in row if isinstance(each, bytes)):
                    found.append(table.name)
    return set(found)


@pytest.mark.slow
def test_forget_reaches_outputs_job_records_and_a_running_dream(site, holding):
    text = "Zeb Quarrington"
    store = site.store(STALE | {"/people.md": f"{text} signs the contracts.\n"})
    session = site.upload(correction().user(f"Ask {text} first."))
    done = site.ended(site.dream(store, [session], "claude-opus-5", instructions=f"Think of {text}"))
    output = done.outputs[0].memory_store_id
    assert site.post(f"/v1/memory_stores/{output}/search", query=text)["hits"]
    running = site.dream(store, [session], "claude-opus-5", instructions=f"HOLD on to {text}")
    assert holding.held.wait(60)
    before = traces(site, text)
    assert before >= {"blobs", "dream_jobs"} | (set() if site.database.is_sqlite else {"fleet_tasks"})

    preview = site.post("/v1/forget", text=text, memory_store_id=store, preview=True)
    assert (preview["erased"], traces(site, text) >= before) == (False, True)
    receipt = site.post("/v1/forget", text=text, memory_store_id=store)
    assert [receipt["stores"][each]["notes"] for each in (store, output)] == [["people.md"]] * 2
    assert text not in str(receipt)
    holding.go.set()
    again = site.ended(running)
    until(lambda: not get_job(site.database, running.id).busy)
    assert (again.status, again.instructions) == ("completed", "HOLD on to [forgotten]")
    assert site.notes(again.outputs[0].memory_store_id)["/people.md"] == "[forgotten] signs the contracts.\n"
    assert traces(site, text) == set()
    assert site.get("/v1/audit", memory_store_id=output, action="forget")["data"]


def test_a_forgotten_session_goes_from_outputs_that_its_eraser_cannot_read(site):
    store, chat = site.store(), long_chat(7).user("My dog is called Wexford.")
    session = site.upload(chat, store)
    output = site.ended(site.dream(store, [session], "claude-opus-5")).outputs[0].memory_store_id
    quote = '"Customer 7 wants invoices by post."'
    assert quote in "".join(site.notes(output).values())
    receipt = site.post("/v1/forget", site.key({store: ["review"]}), session_id=session)
    assert (list(receipt["stores"]), receipt["other_stores"]) == ([store], 1)
    assert quote not in "".join(site.notes(output).values())
    assert traces(site, "Wexford") == set()
    assert (
        site.send(
            "POST", "/v1/transcripts", content=chat.text(), params={"memory_store_id": store}
        ).status_code
        == 400
    )


def test_deleting_a_store_erases_it_on_every_host(site, tmp_path):
    store = site.store(STALE | {"/Marzipan.md": "Marzipan is the code name."})
    session = site.upload(correction().user("Marzipan ships in May."), store)
    site.ended(site.dream(store, [session], instructions="Marzipan", **in_place(store)))
    other_host = Database(tmp_path, site.database.engine)
    assert search(other_host, [get_store(other_host, store)], "Marzipan")
    drop_erased_indexes(other_host)
    assert list(tmp_path.glob(f"index/{store}/*"))
    site.api.memory_stores.delete(store)
    drop_erased_indexes(other_host)
    assert (traces(site, "Marzipan"), list(tmp_path.glob(f"index/{store}/*"))) == (set(), [])


def test_redacting_a_version_takes_it_out_of_reports(site):
    store = site.store({"/notes.md": "The API runs on port 8080.\n\nOctavia owns it.\n"})
    [old] = site.api.memory_stores.memories.list(store)
    dream = site.ended(site.dream(store, [site.upload(correction())], **in_place(store)))
    assert site.changes(dream)
    site.api.memory_stores.memory_versions.redact(old.memory_version_id, memory_store_id=store)
    assert "8080" not in str(site.changes(dream))


@pytest.mark.parametrize("door", ["command line", "python"])
def test_every_door_reaches_the_copies_of_copies(site, door, monkeypatch):
    monkeypatch.setenv("DREAMWELL_HOME", str(site.database.home))
    if not site.database.is_sqlite:
        url = site.database.engine.url.render_as_string(hide_password=False)
        monkeypatch.setenv("DREAMWELL_DATABASE_URL", url)
    memory = Memory(door)
    memory.write("people.md", "Zeb Quarrington signs the contracts.\n")
    store = find_store(site.database, [f"name:{door}"]).id
    session = site.upload(correction().user("Ask Zeb Quarrington first."), store)
    copy = site.ended(site.dream(store, [session])).outputs[0].memory_store_id
    second_copy = site.ended(site.dream(copy, [session])).outputs[0].memory_store_id
    if door == "python":
        assert len(memory.forget("Zeb Quarrington").elsewhere) == 2
    else:
        assert len(data("forget", "Zeb Quarrington", "--store", store, "--yes")["stores"]) == 3
    assert site.notes(second_copy)["/people.md"] == "[forgotten] signs the contracts.\n"
    assert traces(site, "Quarrington") == set()


@pytest.mark.slow
def test_no_match_leaves_a_running_dream_alone(site, holding):
    store = site.store(STALE)
    running = site.dream(store, [site.upload(correction())], "claude-opus-5", instructions="HOLD")
    assert holding.held.wait(60)
    assert site.post("/v1/forget", text="no such words")["stores"] == {}
    assert get_store(site.database, store).erasures == 0
    holding.go.set()
    assert site.ended(running).status == "completed"
