"""The 14 memory routes, through the official client with strict validation."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import anthropic
import pytest

from dreamwell.notes.catalog import bind_folder, create_store

TICK = timedelta(microseconds=1)


@contextmanager
def refused(status, type="invalid_request_error"):
    with pytest.raises(anthropic.APIStatusError) as caught:
        yield caught
    error = caught.value
    assert (error.status_code, error.body["type"], error.body["error"]["type"]) == (status, "error", type)
    assert error.body["request_id"] == error.request_id
    assert error.response.request.headers["x-stainless-retry-count"] == "0"


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def expecting(text):
    return {"precondition": {"type": "content_sha256", "content_sha256": sha(text)}}


def test_a_store_is_made_changed_archived_and_deleted(site):
    stores = site.api.memory_stores
    made = stores.create(name="商店", description="Orders", metadata={"a": "1", "b": "2"})
    assert stores.retrieve(made.id) == made
    note = stores.memories.create(made.id, path="/a.md", content="one")
    assert stores.retrieve(made.id).updated_at == made.created_at

    changed = stores.update(made.id, description="", metadata={"a": None, "c": "3"})
    assert (changed.name, changed.description, changed.metadata) == ("商店", "", {"b": "2", "c": "3"})
    assert changed.updated_at > made.updated_at
    with refused(400):
        stores.update(made.id, name="other", metadata={str(number): "" for number in range(15)})
    assert stores.retrieve(made.id) == changed

    archived = stores.archive(made.id)
    assert archived.archived_at == archived.updated_at == stores.archive(made.id).archived_at
    assert made.id not in [each.id for each in stores.list()]
    assert made.id in [each.id for each in stores.list(include_archived=True)]
    for attempt in (
        lambda: stores.update(made.id, name="other"),
        lambda: stores.memories.create(made.id, path="/b.md", content=""),
        lambda: stores.memories.update(note.id, memory_store_id=made.id, content="two"),
    ):
        with refused(400):
            attempt()
    assert stores.memories.retrieve(note.id, memory_store_id=made.id).content == "one"
    stores.memories.delete(note.id, memory_store_id=made.id)
    assert stores.memory_versions.redact(note.memory_version_id, memory_store_id=made.id).redacted_at

    assert stores.delete(made.id).id == made.id
    for attempt in (
        stores.retrieve,
        stores.archive,
        stores.delete,
        stores.memories.list,
        stores.memory_versions.list,
    ):
        with refused(404, "not_found_error"):
            attempt(made.id)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": ""},
        {"name": "x" * 256},
        {"name": "a\nb"},
        {"description": "x" * 1025},
        {"metadata": {"": "x"}},
        {"metadata": {"k" * 65: "x"}},
        {"metadata": {"k": "x" * 513}},
        {"metadata": {str(number): "" for number in range(17)}},
        {"extra_body": {"nmae": "x"}},
    ],
)
def test_a_store_past_a_limit_is_refused(site, fields):
    with refused(400):
        site.api.memory_stores.create(**{"name": "x"} | fields)


def test_stores_come_in_pages_and_by_time(site):
    stores = site.api.memory_stores
    made = [stores.create(name="same") for _ in range(5)][::-1]
    first = stores.list(created_at_gte=made[-1].created_at, limit=2)
    assert (first.data, list(first)) == (made[:2], made)
    for each in made:
        assert list(stores.list(created_at_gte=each.created_at, created_at_lte=each.created_at)) == [each]
        assert (
            list(stores.list(created_at_gte=each.created_at + TICK, created_at_lte=each.created_at + TICK))
            == []
        )
    for wrong in ({"page": "nonsense"}, {"limit": 0}, {"limit": 101}, {"created_at_gte": "yesterday"}):
        with refused(400):
            stores.list(**wrong)


def test_a_memory_keeps_its_id_through_edits_and_renames(site):
    store, memories = site.store(), site.api.memory_stores.memories
    text = "\ufeff规则\r\n\0"
    made = memories.create(store, path="/a/笔记.md", content=text)
    assert (made.content, made.content_sha256, made.content_size_bytes) == (None, sha(text), 12)
    assert memories.retrieve(made.id, memory_store_id=store).content == text
    assert memories.retrieve(made.id, memory_store_id=store, view="basic") == made

    moved = memories.update(made.id, memory_store_id=store, path="/A", view="full")
    assert (moved.id, moved.path, moved.content, moved.created_at) == (made.id, "/A", text, made.created_at)
    both = memories.update(made.id, memory_store_id=store, path="/a", content="", **expecting(text))
    assert both.updated_at > moved.updated_at
    assert memories.update(made.id, memory_store_id=store, content="") == both
    assert site.notes(store) == {"/a": ""}

    with refused(404, "not_found_error"):
        memories.retrieve(made.id, memory_store_id=site.store())
    assert memories.delete(made.id, memory_store_id=store, expected_content_sha256=sha("")).id == made.id
    for attempt in (memories.retrieve, memories.update, memories.delete):
        with refused(404, "not_found_error"):
            attempt(made.id, memory_store_id=store)


def test_a_conflict_is_final_and_changes_nothing(site):
    store, memories = site.store({"/taken.md": "theirs"}), site.api.memory_stores.memories
    [holder] = memories.list(store)
    own = memories.create(store, path="/own.md", content="two")
    for attempt in (
        lambda: memories.create(store, path="/taken.md", content="theirs"),
        lambda: memories.update(own.id, memory_store_id=store, path="/taken.md", content="three"),
    ):
        with refused(409, "memory_path_conflict_error") as caught:
            attempt()
        error = caught.value.body["error"]
        assert (error["conflicting_memory_id"], error["conflicting_path"]) == (holder.id, "/taken.md")
    with refused(409, "memory_precondition_failed_error"):
        memories.update(own.id, memory_store_id=store, content="three", **expecting("one"))
    with refused(409, "memory_precondition_failed_error"):
        memories.delete(own.id, memory_store_id=store, expected_content_sha256=sha("one"))
    assert memories.update(own.id, memory_store_id=store, content="two", **expecting("one")) == own
    assert len(list(site.api.memory_stores.memory_versions.list(store))) == 2


def test_writes_without_a_precondition_never_conflict(site):
    store, memories = site.store(), site.api.memory_stores.memories
    note = memories.create(store, path="/a.md", content="")
    with ThreadPoolExecutor(20) as pool:
        done = pool.map(lambda n: memories.update(note.id, memory_store_id=store, content=str(n)), range(40))
    assert len({each.memory_version_id for each in done}) == 40


def test_paths_and_contents_have_limits(site):
    store, memories = site.store(), site.api.memory_stores.memories
    bad = [
        "a.md",
        "/",
        "//a",
        "/a/",
        "/a/../b",
        "/./a",
        "/a" * 21,
        "/" + "é" * 512,
        "/e\u0301",
        "/a\u200b",
        "/a\u2028",
    ]
    for path, content in [*((path, "") for path in bad), ("/a", "é" * 51_201), ("/a", None)]:
        with refused(400):
            memories.create(store, path=path, content=content)
    good = {"/a" * 20: "", "/" + "x" * 1023: "", "/a": "\1" * 102_400}
    assert site.notes(site.store(good)) == good
    assert site.notes(store) == {}


def test_a_list_rolls_folders_up_across_pages(site):
    paths = [
        "/a",
        "/a.md",
        "/a/1",
        "/a/2",
        "/a/b/3",
        "/a0",
        "/b_/1",
        "/bc/1",
        *(f"/z/{n:02}" for n in range(21)),
    ]
    store, memories = site.store(dict.fromkeys(paths, "x")), site.api.memory_stores.memories

    def listed(**options):
        return [each.path for each in memories.list(store, **options)]

    for limit in (1, 2, 100):
        assert listed(limit=limit) == paths
        assert listed(depth=1, limit=limit) == ["/a", "/a.md", "/a/", "/a0", "/b_/", "/bc/", "/z/"]
        assert listed(depth=1, limit=limit, path_prefix="/a/") == ["/a/1", "/a/2", "/a/b/"]
    assert listed(path_prefix="/b_/") == ["/b_/1"]
    assert [each.content for each in memories.list(store, view="full", limit=100).data] == ["x"] * 20
    assert [each.content for each in memories.list(store).data] == [None] * 20
    for wrong in ({"depth": 2}, {"path_prefix": "/a"}, {"path_prefix": "a/"}, {"view": "all"}):
        with refused(400):
            listed(**wrong)


def test_versions_name_their_authors_and_outlive_their_memory(site):
    store, versions = site.store({"/other.md": ""}), site.api.memory_stores.memory_versions
    secret = site.key({store: ["write"]})
    memories = site.client(secret).memory_stores.memories
    first = memories.create(store, path="/a.md", content="one")
    second = memories.update(first.id, memory_store_id=store, content="two")
    with refused(400):
        versions.redact(second.memory_version_id, memory_store_id=store)
    memories.delete(first.id, memory_store_id=store)

    own = list(versions.list(store, memory_id=first.id, view="full", limit=1))
    assert [(each.operation, each.path, each.content, each.content_size_bytes) for each in own] == [
        ("deleted", "/a.md", None, None),
        ("modified", "/a.md", "two", 3),
        ("created", "/a.md", "one", 3),
    ]
    assert {each.created_by.api_key_id for each in own} == {site.key_id(secret)}
    assert versions.retrieve(first.memory_version_id, memory_store_id=store) == own[2]
    for filters, wanted in (
        ({"api_key_id": site.key_id(secret)}, own),
        ({"operation": "modified"}, [own[1]]),
        ({"created_at_gte": own[2].created_at, "created_at_lte": own[1].created_at}, own[1:]),
        ({"session_id": "sesn_1"}, []),
        ({"service_account_id": "svac_dreamwell"}, []),
    ):
        assert list(versions.list(store, view="full", **filters)) == wanted

    gone = versions.redact(first.memory_version_id, memory_store_id=store)
    assert (gone.path, gone.content, gone.content_sha256, gone.content_size_bytes) == (None,) * 4
    assert (gone.created_by, gone.redacted_by.api_key_id) == (own[2].created_by, site.key_id(site.admin))
    assert (
        versions.retrieve(gone.id, memory_store_id=store)
        == gone
        == versions.redact(gone.id, memory_store_id=store)
    )
    for attempt in (versions.retrieve, versions.redact):
        with refused(404, "not_found_error"):
            attempt(second.memory_version_id[:-1], memory_store_id=store)


def test_a_store_with_a_folder_is_served_as_its_files_are(site, tmp_path):
    store = bind_folder(site.database, create_store(site.database, "local"), tmp_path).id
    memories = site.api.memory_stores.memories
    note = memories.create(store, path="/a.md", content="one")
    (tmp_path / "a.md").write_text("edited by hand")
    assert memories.retrieve(note.id, memory_store_id=store).content == "edited by hand"
    memories.update(note.id, memory_store_id=store, content="two")
    assert (tmp_path / "a.md").read_text() == "two"
