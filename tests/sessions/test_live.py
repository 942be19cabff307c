"""Conversations that are archived while they go on."""

import copy
import itertools
import multiprocessing
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell import BadInput, Memory
from dreamwell.app.importing import import_messages
from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import create_store
from dreamwell.sessions import archive
from dreamwell.sessions.messages import plain_messages, read_messages, what_was_said
from dreamwell.sessions.overlap import new_events
from tests.postgresql import new_database
from tests.sessions.frameworks import archived

CALL = {"role": "assistant", "tool_calls": [{"id": "c1", "name": "bash", "arguments": {"command": "make"}}]}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.fixture
def memory(database):
    return Memory("ada")


def chat(words):
    """Capitals are the user's, `!` opens a system prompt, and `@` gives a time."""
    messages = []
    for word in words.split():
        text, _, second = word.partition("@")
        role = "system" if text[0] == "!" else "user" if text[0].isupper() else "assistant"
        messages.append({"role": role, "content": text} | ({"time": 1e9 + int(second)} if second else {}))
    return messages


def texts(memory, session="s"):
    return " ".join(event.text for event in archived(memory, session))


def long_chat(exchanges):
    return " ".join(f"Q{number} a{number}" for number in range(exchanges))


SENDINGS = {
    "whole history": ("A | A b | A b C d | A b C d", "A b C d"),
    "changing system prompt": ("!1 A b | !2 A b C d | !3 A b C d E", "!1 A b C d E"),
    "system prompt at the end": ("A !1 | A !1 | A b C !2", "A !1 b C !2"),
    "window": ("!1 A b C d | !2 C d E f | !3 f G h", "!1 A b C d E f G h"),
    "window after a pinned opening": ("A b C d | A C d E f | A E f G h", "A b C d E f G h"),
    "window after a summary": ("A b C d E f | SUM d E f G h | SUM f G h I j", "A b C d E f SUM G h I j"),
    "regenerated": ("A b C d | A b C e | A b C f | A b C e G h", "A b C d e f G h"),
    "first reply regenerated": ("A b | A c | A d | A d E", "A b c d E"),
    "regenerated in a window": ("A b C d E f | C d E g | d E h | E h I j", "A b C d E f g h I j"),
    "prompt edited": ("A b C ok | A b D ok | A b D ok E f", "A b C ok D ok E f"),
    "late copy": ("A b C d E f | A b C d | A b", "A b C d E f"),
    "repeats in the history": ("Y ok | Y ok Y ok | Y ok Y ok Y | Y ok Y ok Y ok", "Y ok Y ok Y ok"),
    "repeats in a window": ("q Y n r q Y | q Y n", "q Y n r q Y n"),
    "only new": ("!1 A b | !1 C d | E | f", "!1 A b C d E f"),
    "only new, a prompt again": ("A b | Y c | Y d | A e", "A b Y c Y d A e"),
    "only new, an exchange again": ("A b | T w | C d | T w", "A b T w C d T w"),
    "only new, answers again": ("A Y N B | Y N", "A Y N B Y N"),
    "only new, with times": ("Y@1 ok@2 | Y@3 ok@4 | Y@5 | Y@6 | Y@6", "Y ok Y ok Y Y"),
    "repeats in a window with times": ("Y@1 k@2 Y@3 k@4 | Y@3 k@4 Y@5 k@6", "Y k Y k Y k"),
    "regenerated alone, with times": ("A@1 b@2 C@3 d@4 | C@3 e@5", "A b C d e"),
    "stamped anew each time": ("A@1 b@1 | A@2 b@2 C@2 d@2 | A@3 b@3 C@3 d@3 E@3", "A b C d E"),
    "two writers' histories": ("A b | M n | A b C d | M n O p | A b C d E", "A b M n C d O p E"),
}


@pytest.mark.parametrize("name", SENDINGS)
def test_each_turn_is_stored_once(memory, name):
    sendings, expected = SENDINGS[name]
    for words in sendings.split("|"):
        memory.add_session(chat(words), "s")
    assert texts(memory) == expected
    lines = [event.line for event in archived(memory, "s")]
    assert lines == sorted(set(lines))


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("YN"), st.integers(0, 2), st.booleans()), max_size=12),
    st.sampled_from([3, 4, 7, 1000]),
)
def test_any_mix_of_windows_and_regenerated_replies(exchanges, window):
    history, expected, stored, replies = [], [], [], itertools.count()

    def send(words):
        stored.extend(new_events(stored, read_messages(chat(" ".join(words[-window:]))).events))

    for prompt, regenerations, is_sent_early in exchanges:
        history.append(prompt)
        expected.append(prompt)
        if is_sent_early:
            send(history)
        for _ in range(regenerations + 1):
            expected.append(f"r{next(replies)}")
            send([*history, expected[-1]])
        history.append(expected[-1])
    assert [event.text for event in stored] == expected


@pytest.mark.parametrize("exchange", ["Y ok", "Q{} ok", "Y a{}"])
def test_a_long_history_that_repeats_itself(memory, exchange):
    words = [exchange.format(number) for number in range(104)]
    for count in range(100, 105):
        memory.add_session(chat(f"!{count} " + " ".join(words[:count])), "s")
    assert texts(memory) == "!100 " + " ".join(words)


def test_a_long_history_that_is_edited_far_back_or_sent_whole_at_last(memory):
    words = long_chat(100)
    memory.add_session(chat(words), "s")
    memory.add_session(chat("Q0 a0 Q1 a1 NEW b"), "s")
    assert texts(memory) == f"{words} NEW b"
    memory.add_session(chat(words)[-40:], "late")
    memory.add_session(chat(words), "late")
    assert sorted(texts(memory, "late").split()) == sorted(words.split())


def test_a_history_that_drops_or_clears_its_tools(memory):
    def run(number, output):
        result = {"role": "tool", "tool_call_id": f"c{number}", "content": output}
        return [{"role": "assistant", "tool_calls": [{"id": f"c{number}", "name": "look"}]}, result]

    for session, remains in (("dropped", lambda number: []), ("cleared", lambda n: run(n, "[cleared]"))):
        history = []
        for number in range(30):
            prompt, reply = chat(f"Q{number} a{number}")
            memory.add_session([*history, prompt, *run(number, f"found {number}"), reply], session)
            history += [prompt, *remains(number), reply]
        assert len(archived(memory, session)) == 30 * 4
    history = chat("Q")
    for number in range(30):
        memory.add_session([*history, *run(number, f"found {number}")], "one exchange")
        history += run(number, "[cleared]")
    assert len(archived(memory, "one exchange")) == 1 + 30 * 2


@pytest.mark.parametrize("sent", [slice(None), slice(-10, None), slice(-2, None)])
def test_a_turn_of_a_long_conversation_reads_little_of_it_back(memory, monkeypatch, sent):
    messages = chat(long_chat(151))
    for start in range(0, 300, 2):
        memory.add_turns(messages[start : start + 2], "s")
    memory.add_turns(chat("regenerated"), "s")
    decoded = []
    monkeypatch.setattr(archive, "unpack", lambda data, real=archive.unpack: decoded.append(1) or real(data))
    memory.add_session(messages[sent], "s")
    assert 0 < len(decoded) < 50 and texts(memory) == f"{long_chat(150)} regenerated Q150 a150"


def test_new_turns_are_kept_though_they_repeat(memory):
    for _ in range(3):
        assert memory.add_turns(chat("Yes"), "s") == "s"
    memory.add_session(chat("Yes Yes Yes ok"), "s")
    assert [(event.line, event.text) for event in archived(memory, "s")] == list(
        enumerate(["Yes", "Yes", "Yes", "ok"], 1)
    )


@pytest.mark.parametrize("method", ["add_turns", "add_session"])
def test_a_result_finds_the_call_that_was_sent_before_it(memory, method):
    for message in (CALL, {"role": "tool", "tool_call_id": "c1", "content": "no rule", "is_error": True}):
        getattr(memory, method)([message], "s")
    result = archived(memory, "s")[1]
    assert (result.tool, result.act, result.origin, result.outcome) == ("bash", "shell", "tool", "failed")


def test_a_message_without_a_time_keeps_that_of_its_arrival(memory):
    before = time.time()
    memory.add_session(chat("A@1 b"), "s")
    between = time.time()
    memory.add_session(chat("A@1 b C"), "s")
    own, first, second = (event.time for event in archived(memory, "s"))
    assert own == 1e9 + 1 and before <= first <= between <= second <= time.time()


def test_copies_that_arrive_at_different_times_count_once(database, store):
    one, other = (import_messages(database, store, chat("A b"), id).session for id in "12")
    assert one.family == other.family


def test_a_time_that_cannot_be_read_is_refused(memory):
    with pytest.raises(BadInput, match="message 2: a time"):
        memory.add_session([*chat("A"), {"role": "user", "content": "B", "timestamp": "01/02/2026"}], "s")
    assert memory.search("A") == []


def test_two_speakers_may_say_the_same(memory):
    ada, bob = ({"role": "user", "name": name, "content": "Hello"} for name in ("Ada", "Bob"))
    for messages in ([ada], [bob], [ada, bob]):
        memory.add_session(messages, "s")
    assert texts(memory) == "Ada: \nHello Bob: \nHello"


@pytest.mark.parametrize("method", ["add_turns", "add_session"])
def test_what_is_unknown_is_skipped_by_name(memory, method):
    loop = []
    loop.append(loop)
    asked = {"role": "user", "content": [PICTURE, {"type": "text", "text": "What is this?"}]}
    messages = [
        asked,
        {"role": "critic", "content": "x"},
        {"type": "hologram"},
        object(),
        loop,
        7,
        *chat("b"),
    ]
    session = getattr(memory, method)(messages, "s")
    assert texts(memory) == "What is this? b"
    assert session.skipped == (
        "message 1: a part of type `image_url`, which is not kept",
        "message 2: a record of unknown role `critic`",
        "message 3: a record of unknown type `hologram`",
        "message 4: a record of unknown type `object`",
        "message 5: a record of unknown type `list`",
        "message 6: a value that is no message",
    )


def test_a_conversation_may_open_with_a_picture_alone(memory):
    session = memory.add_session([{"role": "user", "content": [PICTURE]}], "s")
    assert session == "s" and len(session.skipped) == 1
    assert copy.deepcopy(session).skipped == pickle.loads(pickle.dumps(session)).skipped == session.skipped
    assert memory.add_turns(chat("cat"), session).skipped == () and texts(memory) == "cat"
    memory.forget(session=session)
    assert memory.search("cat") == []


@pytest.mark.parametrize("messages", [[], "hello", "{}", {"messages": []}, None, [{"a": 1}, 7], [object()]])
def test_input_without_a_message_is_refused(memory, messages):
    for add in (memory.add_session, memory.add_turns):
        with pytest.raises(BadInput, match="message"):
            add(messages, "s")


def test_new_turns_need_an_id(memory):
    with pytest.raises(BadInput, match="id"):
        memory.add_turns(chat("A"), None)


@pytest.mark.parametrize("exchanges", [1, 40])
def test_what_was_forgotten_does_not_come_back(memory, exchanges):
    history = [*chat(long_chat(exchanges)), {"role": "user", "content": "I live at 12 Quince Lane."}]
    memory.add_session(history, "s")
    memory.forget("12 Quince Lane")
    memory.add_session([*history, *chat("ok")], "s")
    assert texts(memory) == f"{long_chat(exchanges)} I live at [erased]. ok"
    memory.forget(session="s")
    for add in (memory.add_session, memory.add_turns):
        with pytest.raises(BadInput, match="forgotten"):
            add(history, "s")


def test_one_family_cannot_add_to_anothers_session(database, store):
    def add(words, family):
        added = import_messages(database, store, chat(words), "s", family=family)
        return added.session.id, added.session.family, added.new_events

    assert add("A b", "key-1") == ("s", "key-1", 2)
    other, _, count = add("A b C", "key-2")
    assert other.startswith("s~") and count == 3
    assert add("A b C d", "key-2") == (other, "key-2", 1)
    assert add("A b E", "key-1") == ("s", "key-1", 1)


def write_turns(writer):
    memory = Memory("ada")
    for turn in range(5):
        memory.add_turns(chat("Yes"), "turns")
        memory.add_session(chat(" ".join(f"Q{writer}-{n} a{writer}-{n}" for n in range(turn + 1))), "whole")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_writers_at_the_same_time_lose_nothing(memory, kind):
    if kind == "processes" and sys.platform != "linux":
        pytest.skip("the writers are forked, to start quickly")
    with ThreadPoolExecutor(4) if kind == "threads" else multiprocessing.get_context("fork").Pool(4) as pool:
        list(pool.map(write_turns, range(4)))
    assert [event.line for event in archived(memory, "turns")] == list(range(1, 21))
    expected = [f"{who}{writer}-{turn}" for who in "Qa" for writer in range(4) for turn in range(5)]
    assert sorted(texts(memory, "whole").split()) == sorted(expected)


def test_writers_share_a_session_in_postgresql(postgresql, tmp_path):
    database = open_database(tmp_path, new_database(postgresql))
    store = create_store(database, "ada")

    def add(exchanges):
        return import_messages(database, store, chat(long_chat(exchanges)), "s").new_events

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(add, range(40, 52))) == 2 * 51
    assert " ".join(event.text for event in archive.read_events(database, store.id, "s")) == long_chat(51)
    database.engine.dispose()


def test_what_was_said_leaves_out_the_system_and_the_tools():
    messages = [*chat("!1 A"), CALL, {"role": "tool", "content": "built"}, ("ai", "b")]
    assert what_was_said(messages) == [("user", "A"), ("assistant", "b")]
    assert what_was_said([]) == []


def test_messages_are_made_plain_without_the_database_or_a_framework():
    assert plain_messages([{"role": "user", "content": "\ud800", "score": float("nan")}]) == [
        {"role": "user", "content": "?", "score": None}
    ]
    code = (
        "import sys; from dreamwell.sessions.messages import what_was_said; what_was_said([('user', 'a')]); "
        "assert not {'sqlalchemy', 'pydantic', 'pydantic_ai', 'langchain_core', 'agents'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
