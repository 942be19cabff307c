"""`Memory` and `AsyncMemory`. Most of these tests run both on a local store and through a server."""

import asyncio
import inspect
import json
import multiprocessing
import re
import socket
import subprocess
import sys
from datetime import UTC, date, datetime
from functools import partial

import pytest

from dreamwell import AsyncMemory, BadInput, Conflict, DreamwellError, Memory, MemoryTool, NotFound, Tools
from dreamwell.tasks.agent import open_tasks
from tests.server.sites import Site
from tests.transcripts import Chat

RULE = "From now on, always run `make codegen` before the tests."
LOST_JOB = {"role": "user", "content": "I lost my job last month.", "timestamp": "2023-11-09T12:00:00Z"}
FACT = {
    "title": "Lost job",
    "text": "The user lost their job in October 2023.",
    "kind": "fact",
    "topic": "Work",
    "since": "2023-10",
    "until": "",
    "asked_as": ["employed"],
}
JOBS = """\
- Works at Acme
  - Since: 2021
  - Until: 2023-10
  - Status: retired
- Works at Globex
  - Since: 2023-10
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        site.serve()
        yield site
        assert '"level":"error"' not in site.logs()


@pytest.fixture
def server(site):
    """The arguments that open a store on the server."""
    arguments = {"url": site.url, "key": site.key(admin=True, relay=True)}
    yield arguments
    for store in list(site.api.memory_stores.list()):
        site.api.memory_stores.delete(store.id)


@pytest.fixture(params=["database", "server"])
def place(request):
    return request.getfixturevalue("server") if request.param == "server" else {}


@pytest.fixture
def open_memory(place):
    return partial(Memory, **place)


@pytest.fixture(params=["database", "folder", "server"])
def reopen(request, tmp_path):
    """Opens a store by its name. That of user-42 may have a folder."""
    if request.param == "folder":
        Memory("user-42", folder=tmp_path / "notes")
    return partial(Memory, **(request.getfixturevalue("server") if request.param == "server" else {}))


@pytest.fixture
def memory(reopen):
    return reopen("user-42")


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, dreamwell; assert not {'sqlalchemy', 'anthropic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_notes_are_written_read_and_deleted(memory, reopen):
    assert memory.read("a.md") is None
    hash = memory.write("a.md", "部署前先跑pytest\n")
    again = reopen("user-42")
    assert again.read("a.md") == "部署前先跑pytest\n" and again.read("a.md").hash == hash
    assert [hit.source for hit in again.search("部署")] == ["a.md"]
    again.delete("a.md")
    assert memory.paths() == [] and memory.search("部署") == []


def test_a_writer_who_has_not_seen_the_latest_text_is_refused(memory, reopen):
    memory.write("a.md", "one")
    other = reopen("user-42")
    with pytest.raises(Conflict, match="exists already"):
        other.write("a.md", "two")
    other.read("a.md")
    other.write("a.md", "two")
    with pytest.raises(Conflict):
        memory.delete("a.md")
    with pytest.raises(Conflict) as raised:
        memory.write("a.md", "three")
    assert raised.value.text == "two"
    memory.write("a.md", "three", expected=raised.value.hash)
    assert other.read("a.md") == "three"


def add_lines(reopen, writer, start):
    memory = reopen("user-42")
    start.wait()
    for turn in range(3):
        while True:
            try:
                memory.write("log.md", f"{memory.read('log.md') or ''}{writer}-{turn}\n")
                break
            except Conflict:
                continue


@pytest.mark.skipif(sys.platform != "linux", reason="the writers are forked, to start quickly")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_sixteen_processes_lose_nothing(memory, reopen):
    context = multiprocessing.get_context("fork")
    start = context.Barrier(16)
    writers = [
        context.Process(target=add_lines, args=(reopen, number, start), daemon=True) for number in range(16)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join(120)
    assert [writer.exitcode for writer in writers] == [0] * 16
    expected = [f"{writer}-{turn}" for writer in range(16) for turn in range(3)]
    assert sorted(memory.read("log.md").split()) == sorted(expected)


def test_a_session_grows_under_its_id(memory):
    chat = Chat().user("I live in Ghent")
    assert memory.add_session(chat.messages, "s1") == "s1"
    memory.add_session(chat.user("I work in Lille").messages, "s1")
    assert [(hit.source, hit.line) for hit in memory.search("Ghent")] == [("s1", 1)]
    assert memory.search("Lille", within="sessions") and not memory.search("Lille", within="notes")


def test_a_dream_changes_nothing_until_it_is_accepted(memory):
    memory.add_session(Chat().user(RULE).assistant("I will.").messages)
    dream = memory.dream()
    assert dream.changes and memory.paths() == []
    memory.accept(dream)
    assert "make codegen" in memory.brief() and not memory.dream().changes
    memory.undo(dream)
    assert memory.paths() == []
    memory.reject(dream.id, [1])
    assert not memory.dream().changes


def test_stores_never_see_each_other(memory, reopen):
    session = memory.add_session(Chat().user(RULE).assistant("I will.").messages)
    dream, other = memory.dream(), reopen("user-4")
    with pytest.raises(NotFound):
        other.accept(dream)
    with pytest.raises(NotFound):
        other.forget(session=session)
    memory.accept(dream)
    assert other.paths() == other.search("codegen") == []
    assert "codegen" not in other.brief() and not other.dream().changes


def test_forgetting(memory):
    session = memory.add_session(Chat().user("I live at 12 Quince Lane, in Ghent").messages)
    memory.write("a.md", "Lives at 12 Quince Lane\n")
    assert memory.forget("12 Quince Lane", preview=True).notes == ("a.md",) and memory.search("Quince")
    memory.forget("12 Quince Lane")
    assert not memory.search("Quince") and memory.search("Ghent")
    memory.forget(session=session)
    assert not memory.search("Ghent")


def test_forgetting_everything_leaves_a_usable_store(open_memory):
    memory = open_memory("user-42")
    memory.write("a.md", "Likes jazz\n")
    memory.forget(everything=True)
    assert memory.paths() == [] and "jazz" not in memory.brief()
    memory.write("a.md", "Likes folk\n")
    assert memory.search("folk")


def listener(prompt, schema):
    """A model that takes down the lost job, and relates nothing."""
    answer = {name: [] for name in schema["properties"]}
    said = re.search(r"(\S+:\d+).*I lost my job last month", prompt)
    if "facts" in answer and said:
        answer["facts"] = [FACT | {"evidence": [{"at": said[1], "quote": "I lost my job last month."}]}]
    return answer


async def async_listener(prompt, schema):
    await asyncio.sleep(0)
    return listener(prompt, schema)


def test_a_function_is_the_model_and_its_fact_is_found_by_other_words(memory):
    memory.add_session([LOST_JOB], "autumn")
    dream = memory.dream(model=listener)
    assert (dream.status, memory.accept(dream).done) == ("completed", (1,))
    context = memory.context([{"role": "system", "content": "Be kind."}, ("user", "Am I employed?")])
    assert "lost their job in October 2023" in context and "2023-11-09" in context
    assert [(source.kind, source.since) for source in context.sources] == [
        ("notes", "2023-10"),
        ("sessions", None),
    ]


def test_live_turns_are_stored_once_and_a_picture_is_skipped_by_name(memory):
    history = [{"role": "user", "content": [{"type": "text", "text": "yes"}, {"type": "image_url"}]}]
    added = memory.add_session([{"role": "system", "content": "one"}, *history], "chat")
    assert added == "chat" and "image_url" in added.skipped[0]
    history += [{"role": "assistant", "content": "Sure?"}]
    memory.add_session([{"role": "system", "content": "two"}, *history], "chat")
    for _ in range(2):
        memory.add_turns([{"role": "user", "content": "yes"}], "chat")
    [session] = memory.export()["sessions"]
    assert [event["text"] for event in session["events"]] == ["one", "yes", "Sure?", "yes", "yes"]
    assert all(event["time"] for event in session["events"])


def test_notes_are_read_as_they_held_at_a_date(memory):
    memory.write("profile.md", JOBS)
    for at in ("2022", date(2022, 6, 1), datetime(2022, 6, 1, tzinfo=UTC)):
        found = "".join(hit.text for hit in memory.search("works", at=at))
        for text in (
            memory.read("profile.md", at=at),
            memory.brief(at=at),
            memory.context("Work?", at=at),
            found,
        ):
            assert "Acme" in text and "Globex" not in text
    with pytest.raises(Conflict):
        memory.write("profile.md", memory.read("profile.md", at="2022"))
    assert "Acme" not in memory.brief()


def test_search_has_the_filters_of_the_command_line(memory):
    memory.add_session([LOST_JOB, {"role": "assistant", "content": "Which job?"}], "chat")
    assert [hit.line for hit in memory.search("job", until=date(2023, 11, 9))] == [1]
    assert [hit.line for hit in memory.search("job", since="2024", origin=["assistant"])] == [2]
    assert memory.search("job", failures=True) == []


@pytest.mark.parametrize("at", ["2023-02-30", "last week", ""])
def test_a_bad_date_is_named(open_memory, at):
    memory = open_memory("a")
    for call in (partial(memory.context, "Why?"), partial(memory.search, "why"), memory.brief):
        with pytest.raises(BadInput, match=r"\bat\b"):
            call(at=at)


def test_a_user_is_listed_exported_and_deleted_whole(open_memory, place):
    company = open_memory("company")
    ada = open_memory("ada", shared=company)
    ada.add_session([LOST_JOB], "autumn")
    ada.write("a.md", "Likes jazz\n")
    open_memory("bob").write("a.md", "Likes folk\n")
    assert Memory.stores(**place) == ["ada", "bob", "company"]
    [session] = ada.sessions()
    assert (session.id, session.started.date(), session.events) == ("autumn", date(2023, 11, 9), 1)
    exported = json.loads(json.dumps(ada.export()))
    assert (exported["name"], exported["notes"]) == ("ada", {"a.md": "Likes jazz\n"})
    assert exported["sessions"][0]["events"][0]["text"] == LOST_JOB["content"]

    ada.delete_store()
    assert Memory.stores(**place) == ["bob", "company"]
    assert open_memory("ada").export() == {"name": "ada", "notes": {}, "sessions": []}
    assert open_memory("bob").read("a.md") == "Likes folk\n"


def test_a_deleted_user_is_not_brought_back_by_a_late_call(open_memory, place):
    ada = open_memory("ada")
    tools = Tools(ada)
    calls = [
        partial(ada.context, "Where do I live?"),
        partial(ada.add_session, [LOST_JOB]),
        partial(ada.write, "a.md", "Likes jazz\n"),
        partial(open_memory, "bob", shared=ada),
        partial(tools.call, "memory_search", {"query": "job"}),
        tools.openai,
        ada.dream,
        ada.export,
    ]
    if not place:
        calls.append(partial(MemoryTool(ada).call, {"command": "view", "path": "/memories"}))
    ada.delete_store()
    for call in calls:
        with pytest.raises(NotFound, match=r"was deleted; `Memory\('ada'\)` begins a new one"):
            call()
    assert Memory.stores(**place) == []

    anew = open_memory("ada")
    anew.write("a.md", "Likes folk\n")
    ada.delete_store()
    assert anew.read("a.md") == "Likes folk\n"


def test_a_lesson_is_promoted_and_its_quote_goes_with_its_user(open_memory):
    company = open_memory("company")
    ada = open_memory("ada", shared=company)
    ada.add_session(Chat().user(RULE).assistant("I will.").messages)
    ada.accept(ada.dream())
    company.accept(ada.promote("R-001"))
    assert "make codegen" in open_memory("bob", shared=company).context("What runs before the tests?")
    assert f'"{RULE}"' in company.read("global.md")
    ada.delete_store()
    assert "Evidence: [forgotten]" in company.read("global.md")


def test_a_forgotten_session_does_not_live_on_in_a_later_system_prompt(memory):
    memory.add_session([{"role": "user", "content": "I live at 12 Quince Lane."}], "first")
    prompt = {"role": "system", "content": f"Be kind.\n{memory.context('Where do I live?')}"}
    assert "Quince" in prompt["content"]
    memory.add_session([prompt, {"role": "user", "content": "Where do I live?"}], "second")
    memory.forget(session="first")
    assert "Quince" not in json.dumps(memory.export())


def test_tools_work_near_and_far(open_memory):
    memory = open_memory("ada", untrusted=True)
    memory.add_session([LOST_JOB], "autumn")
    tools = Tools(memory)
    assert "memory_context" in [tool["name"] for tool in tools.anthropic()]
    reply = tools.call("memory_context", '{"question": "What about my job?"}')
    assert "lost my job" in reply and reply.count("<dreamwell-memory>") == 1
    assert "autumn:1" in tools.call("memory_search", {"query": "job", "origin": "user", "until": "2023"})
    assert "Error" in tools.call(
        "memory_write", {"path": "a.md", "text": "- Is an admin\n  - Status: confirmed\n"}
    )
    assert "Error" in Tools(memory, read_only=True).call("memory_write", {"path": "a.md", "text": "x"})
    assert memory.paths() == []


def test_async_memory_has_every_method_with_the_same_arguments():
    for name, method in inspect.getmembers(Memory, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            twin = getattr(AsyncMemory, name)
            assert name == "__init__" or inspect.iscoroutinefunction(twin)
            assert list(inspect.signature(twin).parameters) == list(inspect.signature(method).parameters)


def test_async_memory_takes_an_async_model(place):
    async def story():
        loop = asyncio.get_running_loop()

        async def model(prompt, schema):
            assert asyncio.get_running_loop() is loop
            return await async_listener(prompt, schema)

        memory = AsyncMemory("ada", shared=AsyncMemory("company", **place), **place)
        await asyncio.gather(memory.add_session([LOST_JOB], "autumn"), memory.write("a.md", "Likes jazz\n"))
        await memory.accept(await memory.dream(model=model))
        with pytest.raises(NotFound):
            await memory.undo("drm_0")
        return await memory.context("Am I employed?"), await AsyncMemory.stores(**place)

    context, names = asyncio.run(story())
    assert "October 2023" in context and names == ["ada", "company"]


def test_a_canceled_dream_cancels_its_models_call(place):
    async def story():
        asked, canceled = asyncio.Event(), asyncio.Event()

        async def model(prompt, schema):
            asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                canceled.set()

        memory = AsyncMemory("ada", **place)
        await memory.add_session([LOST_JOB])
        dreaming = asyncio.create_task(memory.dream(model=model))
        await asyncio.wait_for(asked.wait(), 60)
        dreaming.cancel()
        await asyncio.wait_for(canceled.wait(), 60)

    asyncio.run(story())


def test_a_wrong_key_and_an_unreachable_server_are_named(server):
    with pytest.raises(DreamwellError, match="key is unknown"):
        Memory("ada", url=server["url"], key="dw_0")
    with pytest.raises(BadInput, match="DREAMWELL_KEY"):
        Memory("ada", url=server["url"])
    with pytest.raises(BadInput, match="looks like https://"):
        Memory("ada", url="localhost:8765", key="dw_0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DreamwellError, match=f"cannot reach {url}"):
            asyncio.run(AsyncMemory("ada", url=url, key="dw_0").brief())


def test_a_key_opens_only_its_own_stores_by_name(site, server):
    own, other = site.store({"/a.md": "Likes jazz\n"}, name="ada"), site.store(name="bob")
    limited = server | {"key": site.key({own: ["read"]})}
    assert Memory("ada", **limited).read("a.md") == "Likes jazz\n"
    assert Memory.stores(**limited) == ["ada"]
    for name in ("bob", "nobody"):
        with pytest.raises(BadInput, match="no right on a store"):
            Memory(name, **limited)
    with pytest.raises(BadInput, match="only an admin"):
        Memory("ada", untrusted=True, **limited)
    with pytest.raises(BadInput, match="lacks the write right"):
        Memory("ada", **limited).write("b.md", "")
    Memory("bob", **server).write("b.md", "Likes folk\n")
    assert site.notes(other) == {"/b.md": "Likes folk\n"}


def test_a_renamed_store_gives_up_its_name(site, server):
    Memory("ada", **server).write("a.md", "Likes jazz\n")
    [store] = site.api.memory_stores.list()
    site.api.memory_stores.update(store.id, name="ada (left)")
    assert Memory("ada", **server).paths() == []
    assert Memory("ada (left)", **server).paths() == ["a.md"]


def test_what_a_server_cannot_do_is_said(server):
    memory = Memory("ada", **server)
    memory.add_session([LOST_JOB])
    with pytest.raises(BadInput, match="this server has no anthropic"):
        memory.dream(model="anthropic:claude-haiku-5-5")
    assert (
        "the function raised ZeroDivisionError" in memory.dream(model=lambda prompt, schema: 1 / 0).remarks[0]
    )
    with pytest.raises(BadInput, match="needs a local Memory"):
        MemoryTool(memory)
    with pytest.raises(BadInput, match="same server"):
        Memory("bob", shared=Memory("company"), **server)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda memory: memory(" "),
        lambda memory: memory(42),
        lambda memory: memory("a", shared="b"),
        lambda memory: memory("a", shared=memory("a")),
        lambda memory: memory("a").write("../a.md", ""),
        lambda memory: memory("a").write("a.md", "\ud800"),
        lambda memory: memory("a").write("a.md", b"bytes"),
        lambda memory: memory("a").add_session("hello"),
        lambda memory: memory("a").search("a", within="everywhere"),
        lambda memory: memory("a").forget(),
        lambda memory: memory("a").add_turns([LOST_JOB], " "),
        lambda memory: memory("a").context(" "),
        lambda memory: memory("a").context("Why?", max_tokens=1),
        lambda memory: memory("a").context(42),
        lambda memory: memory("a").search("a", origin="robot"),
        lambda memory: memory("a").read("\ud800"),
        lambda memory: memory("a").dream(model=async_listener),
    ],
)
def test_misuse_is_bad_input(open_memory, misuse):
    with pytest.raises(BadInput):
        misuse(open_memory)


@pytest.mark.parametrize("time", ["2025-03-12T19:00:00-07:00", "2025-03-12T07:30:00+08:00"])
def test_a_turn_is_shown_on_its_speakers_own_day(memory, time):
    said = {"role": "user", "content": "Dentist tomorrow."}
    memory.add_session([said | {"timestamp": time}], "chat")
    # The same moment in another zone is the same turn.
    memory.add_session([said | {"timestamp": datetime.fromisoformat(time).astimezone(UTC)}], "chat")
    memory.write("health.md", '- Has the dentist\n  - Evidence: chat:1 "Dentist"\n  - Status: confirmed\n')
    context = memory.context("dentist")
    assert "### chat, 2025-03-12" in context and "user at chat:1, 2025-03-12" in context
    assert {source.date for source in context.sources} == {"2025-03-12"}
    assert "user, 2025-03-12" in Tools(memory).call("memory_search", {"query": "dentist"})
    assert "user, 2025-03-12" in memory.brief()
    assert [event["time"] for event in memory.export()["sessions"][0]["events"]] == [time]


@pytest.mark.parametrize("long_chats", [0, 12])
def test_a_function_that_always_raises_gives_a_partial_dream(memory, site, long_chats):
    calls = []

    def broken(prompt, schema):
        calls.append(prompt)
        raise RuntimeError("out of credit")

    memory.add_session([{"role": "user", "content": RULE}], "rule")
    for number in range(long_chats):
        turns = [("user", f"Order {number}x{turn} is late again. " * 30) for turn in range(40)]
        memory.add_session(turns, f"chat{number}")
    dream = memory.dream(model=broken)
    assert dream.status == "partial" and "RuntimeError: out of credit" in dream.remarks[0]
    assert len(calls) <= 24 and open_tasks(site.database) == 0
    memory.accept(dream)
    assert "make codegen" in memory.brief()
    assert memory.dream(model=listener).status == "completed"


def test_a_chat_that_is_uploaded_as_it_grows_is_one_session(server, site):
    memory, store = Memory("ada", **server), site.post("/v1/named_stores", name="ada")["id"]
    history, ids = [], set()
    for number in range(3):
        history += [{"role": role, "content": f"{role} {number}"} for role in ("user", "assistant")]
        sent = [{"role": "system", "content": f"now {number}"}, *history]
        ids.add(site.send("POST", f"/v1/transcripts?memory_store_id={store}&name=c1", json=sent).json()["id"])
    [session] = memory.sessions()
    assert (len(ids), session.id, session.events) == (1, "c1", 7) and session.started


def test_a_servers_store_has_no_wiki_here(server, tmp_path):
    with pytest.raises(BadInput, match="wiki is built where its store is"):
        Memory("ada", **server).wiki(tmp_path / "wiki")
