import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, update

from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import bind_folder, create_store
from dreamwell.notes.store import write
from dreamwell.search.entries import drop_index, folder_of
from dreamwell.search.query import Searcher, search
from dreamwell.sessions.archive import delete_sessions
from dreamwell.sessions.events import RECALL_MARKER
from dreamwell.sessions.importing import add_messages


@pytest.fixture
def store(database):
    return create_store(database, "shop")


@pytest.fixture
def say(database, store):
    def say(id, *texts, day="2026-01-05", to=store):
        messages = [
            {"role": ("user", "assistant")[turn % 2], "content": text, "timestamp": f"{day}T10:00:00Z"}
            for turn, text in enumerate(texts)
        ]
        add_messages(database, to, messages, id=id)

    return say


@pytest.fixture
def find(database, store):
    return lambda query, **options: [
        (hit.source, hit.line) for hit in search(database, [store], query, **options)
    ]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_hit_says_where_and_what(database, store, say):
    say("a", "Hello", "The invoices are exported nightly")
    write(database, store, "billing.md", b"# Billing\n\n- Invoices go out as PDF\n", None, "test")
    claim, event = search(database, [store], "invoice")
    assert (claim.kind, claim.source, claim.line, claim.status) == ("notes", "billing.md", 3, "unconfirmed")
    assert (event.kind, event.store, event.source, event.line) == ("sessions", store.id, "a", 2)
    assert (event.origin, event.text) == ("assistant", "The invoices are exported nightly")
    assert event.time == datetime(2026, 1, 5, 10, tzinfo=UTC).timestamp()


def test_an_empty_store_has_no_hits(find):
    assert find("anything") == []


@pytest.mark.parametrize("query", ["部署", "用户配置", "pytest"])
def test_chinese(say, find, query):
    say("a", "部署前先跑pytest再改用户配置")
    say("b", "今天天气很好")
    assert find(query) == [("a", 1)]


@pytest.mark.parametrize(
    "query", ['tag:"walrus', "walrus AND NOT (", "-walrus^9 *", "walrus\0\ud800", "walrus " * 9999]
)
def test_nothing_in_a_query_is_syntax(say, find, query):
    say("a", "a walrus")
    assert find(query) == [("a", 1)]
    assert find(query.replace("walrus", "")) == []


def test_chinese_question_words_do_not_count(say, find):
    say("a", "端口改成了9090")
    say("b", "为什么，多少")
    assert find("端口为什么改成多少") == [("a", 1)]
    assert find("为什么") == [("b", 1)]


def test_short_options_and_longer_forms_of_a_word(say, find):
    say("plain", "use sed on the configuration")
    say("flag", "use sed -i on the long list of files")
    assert find("sed -i")[0] == ("flag", 1)
    assert find("config") == [("plain", 1)]


def test_a_fact_in_the_middle_of_a_huge_event(database, store, say):
    say("a", "noise line\n" * 20_000 + "the vault code is tangerine\n" + "noise line\n" * 20_000, "noise too")
    (hit,) = search(database, [store], "vault")
    assert "tangerine" in hit.text and len(hit.text) < 500
    assert {hit.line for hit in search(database, [store], "noise")} == {1, 2}


def test_neighbours_lend_their_words_but_make_no_hit(say, find):
    say(
        "a",
        "Where is lunch?",
        "It listens on port 7070",
        "Fine",
        "Fine",
        "Fine",
        "Which staging?",
        "It listens on port 9090",
    )
    found = find("staging port")
    assert found.index(("a", 7)) < found.index(("a", 2))
    assert len(found) == 3


def test_a_named_date_counts(say, find):
    say("march", "We changed the port", day="2026-03-09")
    say("june", "We changed the port", day="2026-06-02")
    assert find("port change in March 2026")[0] == ("march", 1)
    assert find("port change on 2 June 2026")[0] == ("june", 1)
    assert find("what did we do on 2026-03-09") == [("march", 1)]


def test_a_named_speaker_counts(say, find):
    say("a", "Ines: Omar, I adopted a parrot")
    say("b", "Omar: Ines, I adopted a parrot")
    assert find("Ines parrot")[0] == ("a", 1)
    assert find("Omar parrot")[0] == ("b", 1)


def test_filters(database, store, say, find):
    say("old", "deploy it", "deploy done")
    say("new", "deploy again", day="2026-03-01")
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "bash", "arguments": '{"command": "make deploy"}'},
    }
    result = {"role": "tool", "tool_call_id": "1", "content": "no such target", "is_error": True}
    run = [{"role": "assistant", "tool_calls": [call]}, result]
    add_messages(database, store, [each | {"timestamp": "2026-02-01T00:00:00Z"} for each in run], id="run")
    write(database, store, "a.md", b"Deploy on Mondays\n", None, "test")
    february = datetime(2026, 2, 1, tzinfo=UTC).timestamp()
    assert find("deploy", since=february + 1) == [("new", 1)]
    assert find("deploy", until=february, origins=["assistant"]) == [("old", 2)]
    assert find("deploy", failures=True) == [("run", 2)]
    assert find("deploy", within=["notes"]) == [("a.md", 1)]
    assert len(find("deploy", within=["sessions"])) == 5
    assert len(find("deploy", limit=2)) == 2


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 0},
        {"origins": ["robot"]},
        {"within": ["mail"]},
        {"since": 2, "until": 1},
        {"within": ["notes"], "failures": True},
    ],
)
def test_options_that_make_no_sense_are_refused(find, options):
    with pytest.raises(BadInput):
        find("x", **options)


def test_recalled_events_and_retired_claims_come_only_on_request(database, store, say, find):
    say("a", f"{RECALL_MARKER}\nthe port is 8080")
    write(
        database, store, "a.md", b"## R-1 Port\n- Rule: the port is 8080\n- Status: retired\n", None, "test"
    )
    assert find("port") == []
    assert find("port", origins=["recalled"]) == [("a", 1)]
    assert find("port", retired=True) == [("a.md", 1)]


def test_it_catches_up_with_appends_and_outside_edits(database, store, say, find, tmp_path):
    bind_folder(database, store, tmp_path)
    (tmp_path / "a.md").write_text("apples\n")
    say("s", "pears")
    assert len(find("apples pears")) == 2
    (tmp_path / "a.md").write_text("plums\n")
    say("s", "pears", "figs")
    assert find("apples") == []
    assert sorted(find("plums pears figs")) == [("a.md", 1), ("s", 1), ("s", 2)]
    (tmp_path / "a.md").unlink()
    assert find("plums") == []


def test_stores_are_apart(database, store, say, find):
    other = create_store(database, "other")
    say("same", "mine is a heron")
    say("same", "theirs is a stork", to=other)
    assert find("stork") == []
    assert {hit.store for hit in search(database, [store, other], "heron stork")} == {store.id, other.id}


def test_an_erasure_reaches_a_warm_searcher_and_the_disk(database, store, say):
    say("a", "xylophonezq")
    say("b", "drums")
    searcher = Searcher(database, [store])
    assert searcher.search("xylophonezq")
    assert b"xylophonezq" in on_disk(folder_of(database, store.id))
    delete_sessions(database, store.id, ["a"])
    # As `forget` on another host would leave it.
    with database.write() as connection:
        connection.execute(update(stores).values(erasures=1))
    assert [hit.source for hit in searcher.search("xylophonezq drums")] == ["b"]
    assert b"xylophonezq" not in on_disk(folder_of(database, store.id))


def test_dropping_leaves_no_trace(database, store, say, find):
    say("a", "drums")
    assert find("drums")
    drop_index(database, store.id)
    assert not [path for path in (database.home / "index").rglob("*") if store.id in str(path)]
    assert find("drums")
    with database.write() as connection:
        connection.execute(delete(stores))
    with pytest.raises(NotFound):
        find("drums")
    assert not folder_of(database, store.id).exists()


def test_secrets_in_notes_stay_out(database, store, find):
    key = "ghp_" + "k7Qz" * 9
    block = "-----BEGIN PRIVATE KEY-----\n" + "MIIq8Zr4" * 8 + "\n-----END PRIVATE KEY-----"
    write(database, store, "a.md", f"# Use {key}\n\n{block}\n\n- badge ACME-4417\n".encode(), None, "test")
    assert find("badge") == [("a.md", 7)]
    assert find(key) == find("MIIq8Zr4" * 8) == []
    (database.home / "settings.toml").write_text("redact = ['ACME-\\d+']")
    assert find("4417") == []
    assert search(database, [store], "badge")[0].text == "[redacted private-key] … - badge [redacted secret]"


@pytest.mark.parametrize("pattern", ["meta.json", "manifest", "*.idx", "*.store", "*.term", "*.fast", "*"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_index_rebuilds(database, store, say, find, pattern, share):
    say("a", "drums")
    assert find("drums") == [("a", 1)]
    for path in folder_of(database, store.id).glob(pattern):
        data = path.read_bytes()
        path.unlink()
        path.write_bytes(data[: int(len(data) * share)])
    assert find("drums") == [("a", 1)]
    say("b", "flutes")
    assert find("flutes") == [("b", 1)]


def test_files_cut_short_under_an_idle_searcher_are_not_touched(database, store, say):
    say("a", "drums")
    searcher = Searcher(database, [store])
    assert searcher.search("drums")
    # Tantivy reads a newly opened index once more, on a thread that nothing can wait for.
    time.sleep(1)
    for path in folder_of(database, store.id).glob("*.idx"):
        os.truncate(path, 0)
    assert searcher.search("drums")


def test_a_deleted_index_rebuilds_for_its_owner_alone(database, store, say, find):
    say("a", "drums")
    assert find("drums")
    shutil.rmtree(database.home / "index")
    assert find("drums") == [("a", 1)]
    if os.name == "posix":
        assert not [path for path in (database.home / "index").rglob("*") if path.stat().st_mode & 0o077]


WRITER = """
import sys
from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import get_store
from dreamwell.search.query import search
from dreamwell.sessions.importing import add_messages
database = open_database()
store = get_store(database, sys.argv[1])
for turn in range(5):
    id = f"{sys.argv[2]}x{turn}"
    add_messages(database, store, [{"role": "user", "content": f"shared {id}"}], id=id)
    assert [hit.source for hit in search(database, [store], id)] == [id]
"""


def test_threads_and_processes_each_find_what_they_wrote(store, say, find):
    children = [subprocess.Popen([sys.executable, "-c", WRITER, store.id, f"p{n}"]) for n in range(3)]

    def work(number):
        say(f"t{number}", f"shared t{number}")
        return find(f"t{number}")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(20))) == [[(f"t{number}", 1)] for number in range(20)]
    assert [child.wait() for child in children] == [0, 0, 0]
    assert len(find("shared", limit=99)) == 35
