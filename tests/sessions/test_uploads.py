"""A file of chat messages that is uploaded again as it grows."""

import json

import pytest

from dreamwell.app.importing import import_upload
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import create_store
from dreamwell.sessions.archive import delete_sessions, read_events
from dreamwell.sessions.importing import import_bytes

SHAPES = {
    "list": json.dumps,
    "object": lambda messages: json.dumps({"messages": messages}),
    "lines": lambda messages: "\n".join(map(json.dumps, messages)),
    "window": lambda messages: json.dumps(messages[:1] + messages[1:][-4:]),
}


@pytest.fixture
def store(database):
    return create_store(database, "shop")


@pytest.fixture
def upload(database, store):
    def upload(messages, shape=json.dumps, family="key"):
        return import_upload(database, store, shape(messages).encode(), name="c1.json", family=family)

    return upload


def chat(exchanges, topic=""):
    messages = [{"role": "system", "content": f"now {exchanges}"}]
    for number in range(exchanges):
        messages.append({"role": "user", "content": f"{topic}q{number}"})
        messages.append({"role": "assistant", "content": f"{topic}a{number}"})
    return messages


@pytest.mark.parametrize("shape", SHAPES)
def test_each_turn_is_stored_once_with_its_time_of_arrival(database, store, upload, shape):
    answers = [upload(chat(exchanges), SHAPES[shape]) for exchanges in (1, 2, 3, 4, 4)]
    assert {answer.sessions[0].id for answer in answers} == {"c1"}
    assert [answer.new_events for answer in answers] == [3, 2, 2, 2, 0]
    events = read_events(database, store.id, "c1")
    assert [event.text for event in events] == ["now 1", "q0", "a0", "q1", "a1", "q2", "a2", "q3", "a3"]
    assert [event.line for event in events] == list(range(1, 10))
    assert all(event.time for event in events)


def test_another_chat_or_another_keys_is_a_session_of_its_own_and_grows_too(upload):
    def ids(exchanges):
        answers = [
            upload(chat(exchanges)),
            upload(chat(exchanges, "tea")),
            upload(chat(exchanges), family="x"),
        ]
        return [answer.sessions[0].id for answer in answers]

    first = ids(1)
    assert len(set(first)) == 3 and ids(2) == ids(3) == first


def test_what_was_archived_as_a_file_keeps_its_id(database, store, upload):
    for topic in ("", "tea"):
        [old] = import_bytes(database, store, json.dumps(chat(2, topic)).encode(), "c1.json", "key").sessions
        for exchanges, new_events in ((2, 0), (3, 2)):
            answer = upload(chat(exchanges, topic))
            assert (answer.sessions[0].id, answer.new_events) == (old.id, new_events)


def test_a_forgotten_chat_does_not_come_back_under_a_new_system_prompt(database, store, upload):
    upload(chat(1))
    delete_sessions(database, store.id, ["c1"])
    with pytest.raises(BadInput, match="forgotten"):
        upload(chat(2))
    assert upload(chat(2, "tea"), family="x").new_events == 5


def test_a_time_that_cannot_be_read_is_reported_and_not_replaced(upload):
    answer = upload([{"role": "user", "content": "Hi", "timestamp": "03/04/2025"}])
    assert answer.sessions[0].started is None and "a time that cannot be read" in answer.skipped[0].reason
