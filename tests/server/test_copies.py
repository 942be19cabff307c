"""The stores that dreams make: what they hold, what stays out of them, and deleting them."""

import time

from dreamwell.app.unattended import expire_sessions
from dreamwell.notes.catalog import get_store
from dreamwell.sessions.archive import list_sessions
from tests.server.sites import STALE, correction, long_chat
from tests.server.test_erasing import traces
from tests.transcripts import Chat


def copy_of(site, store, *sessions):
    return site.ended(site.dream(store, list(sessions))).outputs[0].memory_store_id


def delete(site, store, **params):
    answer = site.send("DELETE", f"/v1/memory_stores/{store}", params=params).json()
    return answer["deleted_copies"], answer["remaining_copies"]


def test_deleting_a_store_names_its_copies_or_takes_them_along(site):
    store, unrelated = site.store({"/plan.md": "Nougat is the code name."}), site.store(STALE)
    session = site.upload(Chat().user("Nougat ships in May."), store)
    first = copy_of(site, store, session)
    second = copy_of(site, first, session)
    third = copy_of(site, second, session)
    assert delete(site, first) == ([], [third, second])
    assert site.notes(third) == {"/plan.md": "Nougat is the code name."}
    assert delete(site, store, with_copies=True) == ([third, second], [])
    assert (traces(site, "Nougat"), site.notes(unrelated)) == (set(), STALE)
    assert site.get("/v1/audit", memory_store_id=third, action="delete_store")["data"]


def test_a_copy_holds_only_the_sessions_that_its_dream_was_given(site):
    store, given = site.store(STALE), correction()
    session, other = site.upload(given, store), site.upload(Chat().user("My cat is Brindle."), store)
    copy = copy_of(site, store, session)
    assert [held.id for held in list_sessions(site.database, copy)] == [given.id]
    assert site.post(f"/v1/memory_stores/{copy}/search", query="Brindle")["hits"] == []
    for id, status in ((session, 200), (other, 404)):
        response = site.send("GET", f"/v1/memory_stores/{copy}/events", params={"session": id})
        assert response.status_code == status


def test_what_was_forgotten_stays_out_of_copies_even_once_the_source_is_gone(site):
    store, forgotten = site.store(), correction()
    session = site.upload(Chat().user("Ask Ysolde Marwick first."), store)
    site.post("/v1/forget", text="Ysolde Marwick", memory_store_id=store)
    site.post("/v1/forget", session_id=site.upload(forgotten, store), memory_store_id=store)
    first = copy_of(site, store, session)
    second = copy_of(site, first, session)
    delete(site, store)
    delete(site, first)
    later = site.upload(Chat().user("Ysolde Marwick has left."), second)
    [event] = site.get(f"/v1/memory_stores/{second}/events", session=later)["data"]
    assert (event["text"], traces(site, "Marwick")) == ("[erased] has left.", set())
    again = site.send("POST", "/v1/transcripts", content=forgotten.text(), params={"memory_store_id": second})
    assert (again.status_code, "was forgotten" in again.text) == (400, True)


def test_a_copy_loses_its_quotes_of_a_session_that_it_does_not_hold(site):
    store = site.store()
    sessions = [site.upload(long_chat(number), store) for number in (3, 4)]
    dream = site.ended(site.dream(store, sessions, "claude-opus-5"))
    site.post(f"/v1/dreams/{dream.id}/accept", numbers="all")
    copy = copy_of(site, store, site.upload(Chat().user("Hello."), store))

    def quoted():
        text = "".join(site.notes(copy).values())
        return [number for number in (3, 4) if f'"Customer {number} wants invoices by post."' in text]

    assert quoted() == [3, 4]
    site.post("/v1/forget", session_id=sessions[0], memory_store_id=store)
    assert quoted() == [4]
    expire_sessions(site.database, get_store(site.database, store), imported_before=time.time())
    assert (quoted(), len(list_sessions(site.database, copy))) == ([], 1)
