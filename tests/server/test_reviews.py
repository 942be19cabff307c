"""The queue over several dreams, and dreams and decisions that come at once."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from tests.server.sites import STALE, correction, long_chat
from tests.transcripts import Chat

MODEL = "claude-opus-5"


def queue(site, store):
    reviews = site.get("/v1/reviews", site.key({store: ["review"]}))["data"]
    return [(review["dream_id"], review["open_changes"]) for review in reviews]


def at_once(*calls):
    together = Barrier(len(calls))

    def call_with_the_others(call):
        together.wait(60)
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(call_with_the_others, calls))


def decide(site, dream, action, numbers):
    return partial(site.send, "POST", f"/v1/dreams/{dream.id}/{action}", json={"numbers": numbers})


def wishes(site, store):
    text = "".join(site.notes(store).values())
    return [number for number in range(10) if f'"Customer {number} wants invoices by post."' in text]


def test_a_change_waits_until_a_dream_reads_its_sessions_again(site):
    store = site.store(STALE)
    moved, other = site.upload(correction(), store), site.upload(Chat().user("Hello."), store)
    first = site.ended(site.dream(store, [moved]))
    site.ended(site.dream(store, [other]))
    assert queue(site, store) == [(first.id, 1)]
    third = site.ended(site.dream(store, [moved, other]))
    assert queue(site, store) == [(third.id, 1)]


def test_a_models_change_is_handed_on_past_dreams_over_other_sessions(site):
    store = site.store()
    one, other = (site.upload(long_chat(number), store) for number in (1, 2))
    first, second = [site.ended(site.dream(store, [session], MODEL)) for session in (one, other)]
    assert queue(site, store) == [(first.id, 1), (second.id, 1)]
    by_rules = site.ended(site.dream(store, [one]))
    assert queue(site, store) == [(second.id, 1), (by_rules.id, 1)]
    assert decide(site, by_rules, "accept", "all")().json()["done"] == [1]
    assert (queue(site, store), wishes(site, store)) == ([(second.id, 1)], [1])


def test_two_dreams_and_their_two_accepts_at_once_lose_nothing(site):
    store = site.store(STALE | {"/index.md": "- [Notes](notes.md)\n"})
    sessions = [site.upload(correction(), store), site.upload(long_chat(5), store)]
    begun = at_once(*(partial(site.dream, store, [session], MODEL) for session in sessions))
    dreams = [site.ended(dream) for dream in begun]
    assert [dream.status for dream in dreams] == ["completed"] * 2
    assert set(queue(site, store)) == {(dream.id, 1) for dream in dreams}
    answers = at_once(*(decide(site, dream, "accept", "all") for dream in dreams))
    assert [(answer.json()["done"], answer.json()["stale"]) for answer in answers] == [([1], [])] * 2
    assert (site.notes(store)["/notes.md"], wishes(site, store)) == ("The API runs on port 9090.\n", [5])
    assert queue(site, store) == []


def test_accepts_of_one_dream_at_once_write_each_change_once(site):
    store, twin = site.store(), site.store()
    sessions = [site.upload(long_chat(number)) for number in range(4)]
    dream, undisturbed = [site.ended(site.dream(id, sessions, MODEL)) for id in (store, twin)]
    asked = [[1, 2], [2, 3], [4], [1, 4]]
    answers = at_once(*(decide(site, dream, "accept", numbers) for numbers in asked))
    assert [answer.json()["done"] for answer in answers] == asked
    assert [change["decision"] for change in site.changes(dream)] == ["accepted"] * 4
    decide(site, undisturbed, "accept", "all")()
    assert (site.notes(store), wishes(site, store)) == (site.notes(twin), [0, 1, 2, 3])


def test_an_accept_and_a_rejection_at_once_leave_notes_and_report_agreeing(site):
    store = site.store(STALE)
    dream = site.ended(site.dream(store, [site.upload(correction(), store)]))
    accepted, rejected = at_once(decide(site, dream, "accept", [1]), decide(site, dream, "reject", [1]))
    assert (accepted.json()["done"], rejected.status_code in (200, 400)) == ([1], True)
    assert [change["decision"] for change in site.changes(dream)] == ["accepted"]
    assert site.notes(store) == {"/notes.md": "The API runs on port 9090.\n"}
