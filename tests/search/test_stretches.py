"""A growing session is indexed a stretch at a time, and gives what a whole one does."""

import random

import pytest
from tantivy import Query

from dreamwell.dream.forgetting import forget_sessions, forget_text
from dreamwell.notes.catalog import create_store
from dreamwell.search import entries, segments, stretches
from dreamwell.search.entries import catch_up, drop_index, folder_of
from dreamwell.search.fields import item_at
from dreamwell.search.query import search
from dreamwell.sessions.importing import add_messages
from tests.search.test_parts import SECRET, holders, parts

WORDS = [f"{stem}{number}" for stem in ("kayak", "piano", "tomato") for number in range(150)]


@pytest.fixture
def store(database):
    return create_store(database, "chat")


def talk(database, store, how_many, session="chat", seed=0):
    """Add so many events, among them calls and their results."""
    choice = random.Random(seed)
    messages = []
    while len(messages) < how_many:
        text, id = " ".join(["drums", *choice.sample(WORDS, 4)]), f"{seed}-{len(messages)}"
        if len(messages) % 7 == 3:
            call = {"id": id, "function": {"name": "bash", "arguments": {"command": text}}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": id, "content": "no", "is_error": seed % 2})
        else:
            messages.append({"role": choice.choice(["user", "assistant"]), "content": text})
    add_messages(database, store, messages, session, only_new=True)
    catch_up(database, store, ["sessions"])


def contents(database, store):
    """Return each entry with its substance, and its score in a search."""
    searcher = catch_up(database, store, ["sessions"])
    addresses = [address for _, address in searcher.search(Query.all_query(), 10_000).hits]
    items = [item_at(searcher, address) for address in addresses]
    substance = dict(zip(items, searcher.fast_field_values("substance", addresses), strict=True))
    assert len(substance) == len(items)
    hits = search(database, [store], f"drums no {SECRET} {' '.join(WORDS[::15])}", limit=2000)
    return substance, {(hit.source, hit.line): hit.score for hit in hits}


def check_as_if_cold(database, store):
    items, scores = contents(database, store)
    drop_index(database, store.id)
    cold_items, cold_scores = contents(database, store)
    assert items == cold_items and len(scores) > 50
    assert scores == pytest.approx(cold_scores, rel=1e-4)


def test_a_chat_that_grew_turn_by_turn_is_as_if_indexed_cold(database, store, monkeypatch):
    monkeypatch.setattr(stretches, "_LONGEST", 256)
    monkeypatch.setattr(stretches, "_SHORTER", (64, 8))
    for seed, how_many in enumerate([100, 27, 1, 1, 1, 120, 5, 1, 1, 70, 2, 9, 1, 1]):
        talk(database, store, how_many, seed=seed)
        assert len(parts(database, store)) <= 4
    assert len(parts(database, store)) == 4
    check_as_if_cold(database, store)


def test_a_new_turn_has_only_the_last_few_indexed_again(database, store, monkeypatch):
    talk(database, store, 600)
    talk(database, store, 2, seed=1)
    indexed, build = [], segments.build

    def counting(folder, schema, documents):
        indexed.append(list(documents))
        return build(folder, schema, indexed[-1])

    monkeypatch.setattr(segments, "build", counting)
    talk(database, store, 2, seed=2)
    assert [len(documents) <= 32 for documents in indexed] == [True]


def test_only_the_chats_that_grew_last_stay_in_stretches(database, store, monkeypatch):
    monkeypatch.setattr(entries, "_MOST_GROWING", 1)
    monkeypatch.setattr(entries, "_MOST_SMALL_PARTS", 2)
    for number in range(5):
        talk(database, store, 70, f"chat{number}")
        talk(database, store, 2, f"chat{number}", seed=1)
    assert len(parts(database, store)) <= 5
    check_as_if_cold(database, store)


@pytest.mark.parametrize("position", [511, 512, 545])
@pytest.mark.parametrize("what", ["text", "session"])
def test_an_erased_text_leaves_the_neighbouring_stretch_too(database, store, position, what):
    talk(database, store, 60, "other")
    add_messages(database, store, [("user", "drums")] * position, "chat", only_new=True)
    catch_up(database, store, ["sessions"])
    add_messages(database, store, [("user", SECRET)], "chat", only_new=True)
    talk(database, store, 40)
    assert holders(database, store)
    if what == "text":
        forget_text(database, store, SECRET)
    else:
        forget_sessions(database, store, ["chat"])
    assert folder_of(database, store.id).exists() and not holders(database, store)
    assert catch_up(database, store, ["sessions"]).doc_freq("near", SECRET) == 0
    check_as_if_cold(database, store)
