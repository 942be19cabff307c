import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from dreamwell.database.blobs import drop_unused_blobs, unpack
from dreamwell.database.schema.stores import blobs
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import create_store
from dreamwell.sessions import intake, transcript
from dreamwell.sessions.archive import (
    delete_sessions,
    find_session,
    list_sessions,
    read_events,
    short_ids,
)
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.importing import add_messages, import_bytes, import_paths
from dreamwell.sessions.scrubbing import scrub
from tests.transcripts import Chat, Claude


def stored(database):
    with database.write() as connection:
        drop_unused_blobs(connection)
        contents = [unpack(data) for data in connection.execute(select(blobs.c.data)).scalars()]
    return b"".join(contents) + (database.home / "dreamwell.db").read_bytes()


def subagent(parent, folder):
    child = Claude(parent.id).user("Look around", isSidechain=True, agentId="a1b2c3d4e5f6")
    return child.write(folder / parent.id / "subagents" / "agent-a1b2c3d4e5f6.jsonl")


def test_only_new_bytes_are_read(load, tmp_path, monkeypatch):
    session = Claude().user("one").assistant("two")
    size = session.write(tmp_path).stat().st_size
    load(tmp_path)
    offsets, lines = [], TranscriptFile.lines
    monkeypatch.setattr(
        TranscriptFile, "lines", lambda self, offset=0: offsets.append(offset) or lines(self, offset)
    )
    assert (load(tmp_path).new_events, offsets) == (0, [])
    assert load(session.user("three").write(tmp_path)).new_events == 1
    assert min(offsets) == size - 1


def test_a_file_that_grows_by_any_steps_ends_as_if_read_once(database, store, load, tmp_path):
    session = Claude().user("你好").shell("cat a", "text").user("again").user("again")
    data, path = session.text().encode(), tmp_path / f"{session.id}.jsonl"
    ends = [n + step for n, byte in enumerate(data) if byte == 10 for step in (-20, 0, 1)]
    for end in ends:
        path.write_bytes(data[:end])
        imported = load(path)
    other = create_store(database, "other")
    import_paths(database, [path], other)
    assert read_events(database, store.id, session.id) == read_events(database, other.id, session.id)
    assert imported.skipped == ()


@pytest.mark.parametrize("builder", [Claude, Chat])
def test_a_rewritten_file_loses_nothing(events, builder):
    session = builder().user("one").user("two").user("three")
    events(session)
    del session.records[0]
    assert [event.text for event in events(session.user("four, at length"))] == [
        "one",
        "two",
        "three",
        "four, at length",
    ]


def test_a_copy_is_the_same_session_and_a_namesake_is_not(database, store, load, tmp_path):
    chat = Chat(start=None).user("hi").user("tea")
    chat.write(tmp_path / "a" / "chat.jsonl")
    chat.write(tmp_path / "b" / "chat.jsonl")
    Chat(start=None).user("hi").user("coffee").write(tmp_path / "c" / "chat.jsonl")
    assert [session.events for session in load(tmp_path).sessions] == [2, 2]
    chat.user("more")
    for folder in "ab":
        load(chat.write(tmp_path / folder / "chat.jsonl"))
    assert len({session.family for session in list_sessions(database, store.id)}) == 2
    assert len(read_events(database, store.id, "chat")) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_forks_and_subagents_are_one_family_in_any_order(database, store, load, tmp_path, order):
    parent = Claude().user("one")
    paths = [
        subagent(parent, tmp_path / "apart"),
        parent.fork().user("two").write(tmp_path),
        parent.write(tmp_path),
    ]
    for path in [*paths, Claude().user("one").write(tmp_path)][::order]:
        load(path)
    families = [session.family for session in list_sessions(database, store.id)]
    assert sorted(map(families.count, families)) == [1, 3, 3, 3]


def test_short_ids_resolve(database, load, tmp_path):
    parent = Claude("0123abcd-0000-4000-8000-000000000001").user("one")
    subagent(parent, tmp_path)
    twin = Claude("0123abcd-1000-4000-8000-000000000002").user("two")
    short = short_ids(s.id for s in load(parent.write(tmp_path), twin.write(tmp_path)).sessions)
    assert list(short.values()) == ["0123abcd-0", "0123abcd-0/a1b2c3d4", "0123abcd-1"]
    assert {find_session(database, prefix).id: prefix for prefix in short.values()} == short
    with pytest.raises(BadInput, match="2 sessions"):
        find_session(database, "0123abcd")
    with pytest.raises(NotFound):
        find_session(database, "%")


def test_sessions_go_to_their_projects_stores(database, store, tmp_path):
    for cwd in ("/gone/shop", "/gone/shop/.worktrees/fix", "/gone/blog"):
        Claude(cwd=cwd).user("hi").write(tmp_path)
    Chat().user("hi").write(tmp_path)
    assert "needs a store" in import_paths(database, [tmp_path]).skipped[0].reason
    stores = [
        session.store for session in import_paths(database, [tmp_path], fallback=lambda: store).sessions
    ]
    assert sorted(map(stores.count, stores)) == [1, 1, 2, 2]
    assert store.id in stores


def test_imports_at_once_do_not_duplicate(database, store, load, tmp_path):
    for _ in range(10):
        Claude().user("one").user("two").write(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert sum(imported.new_events for imported in pool.map(load, [tmp_path] * 4)) == 20
    assert sum(session.events for session in list_sessions(database, store.id)) == 20


def test_an_import_that_stopped_inside_a_file_is_completed(database, store, events, monkeypatch):
    session = Claude().user("one").user("two").user("three")
    commit = intake.Intake.commit

    def stop(self):
        commit(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transcript, "_BATCH", 0)
        patch.setattr(intake, "_COMMIT", 0)
        patch.setattr(intake.Intake, "commit", stop)
        events(session)
    assert list_sessions(database, store.id)[0].events == 1
    assert [event.text for event in events(session)] == ["one", "two", "three"]


def test_secrets_never_reach_the_database(database, events):
    (database.home / "settings.toml").write_text("redact = ['ACME-\\d+']")
    url = "https://ada:hunter2hunter2@example.org"
    events(Claude().user("ACME-4242").tool("WebFetch", {"url": url}, "token=hunter2hunter2"))
    assert b"[redacted" in stored(database)
    assert b"hunter2" not in stored(database)
    assert b"ACME-4242" not in stored(database)


def test_an_erased_text_stays_erased(database, store, events, load, tmp_path):
    text = "12 Elm 街"
    session = Claude().user("hi").user(f"I live at {text}.").read(f"/{text}/a")
    events(session)
    before = list_sessions(database, store.id)
    assert scrub(database, store.id, [text])
    assert list_sessions(database, store.id)[0].revision != before[0].revision
    assert load(session.write(tmp_path)).new_events == 0
    assert events(Chat().user(f"go to {text}, {text}!"))[0].text == "go to [erased], [erased]!"
    assert text.encode() not in stored(database)


@pytest.mark.parametrize("builder", [Claude, Chat])
def test_a_deleted_session_stays_deleted(database, store, load, tmp_path, builder):
    session = builder().user("private")
    path = session.write(tmp_path)
    if builder is Claude:
        subagent(session, tmp_path)
    load(tmp_path)
    delete_sessions(database, store.id, [session.id])
    shutil.copy(path, tmp_path / "copy.jsonl")
    session.user("more").write(tmp_path)
    assert {skipped.reason for skipped in load(tmp_path).skipped} == {"its session was forgotten"}
    assert list_sessions(database, store.id) == []
    assert b"private" not in stored(database)


def test_uploads_share_the_family_that_they_are_given(database, store):
    for text in "ab":
        import_bytes(database, store, Chat().user(text).text().encode(), "chat.jsonl", "key-1")
    assert [session.family for session in list_sessions(database, store.id)] == ["key-1"] * 2


def test_messages_append_whether_or_not_they_repeat(database, store):
    one, two, three = Chat(start=None).user("yes").assistant("Sure?").user("really").messages
    reply = SimpleNamespace(model_dump=lambda mode: two)
    for messages in ([one], [one, reply], [two, three], [one, two, three]):
        add_messages(database, store, messages, "talk")
    assert [(e.line, e.text) for e in read_events(database, store.id, "talk")] == [
        (1, "yes"),
        (2, "Sure?"),
        (3, "really"),
    ]
    assert add_messages(database, store, [one]).session == add_messages(database, store, [one]).session


def test_a_short_reply_that_was_said_before_is_still_added(database, store):
    yes, question = Chat(start=None).user("yes").assistant("Sure?").messages
    add_messages(database, store, [yes, question], "talk")
    assert add_messages(database, store, [question, yes], "talk").session.events == 3


@pytest.mark.parametrize("messages", [[], "hi", ["hi"], [{"role": "user", "content": " "}], [object()]])
def test_unreadable_messages_are_refused_whole(database, store, messages):
    with pytest.raises(BadInput, match="message"):
        add_messages(database, store, messages)
    assert list_sessions(database, store.id) == []
