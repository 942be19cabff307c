"""A dream's changes with their evidence, and deciding on them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from dreamwell.app import reviewing
from dreamwell.app.reviewing import Outcome
from dreamwell.dream.journal import JournalEntry
from dreamwell.dream.summary import dream_data
from dreamwell.server.middleware import ApiCall
from dreamwell.server.paging import Name, Page, moment, page_of, place_of
from dreamwell.server.reviews import dreams_to_review, report_of
from dreamwell.server.routes.parts import Body, Limit, Routes
from dreamwell.server.store_records import get_served

route = Routes("Review")

_Numbers = Annotated[list[int], Field(min_length=1, max_length=10_000)]


class Named(Body):
    numbers: _Numbers


class NamedOrAll(Body):
    numbers: _Numbers | Literal["all"]


@dataclass(frozen=True)
class Review:
    dream_id: str
    memory_store_id: str
    open_changes: int
    created_at: datetime


@route("GET", "/v1/reviews")
def list_reviews(call: ApiCall, limit: Limit = 20, page: str | None = None) -> Page[Review]:
    """The dreams with open changes that this key may review, oldest first."""
    place = place_of(page, tuple[float, Name])
    entries = dreams_to_review(call.database, call.key, newer_than=place, limit=limit + 1)
    return page_of(entries, limit, _shown, lambda entry: (entry.created, entry.id))


@route("GET", "/v1/dreams/{id}/changes")
def read_changes(call: ApiCall, id: str) -> dict[str, Any]:
    """The report, as `dreamwell dream --json` prints it."""
    dream = report_of(call.database, call.key, id)
    call.need(dream.store, "read")
    return dream_data(dream) | {"output": None, "memory_store_id": dream.store}


@route("POST", "/v1/dreams/{id}/accept")
def accept_changes(call: ApiCall, id: str, body: NamedOrAll) -> Outcome:
    """Applies them to the store that the dream read. One whose note was edited since is `stale`."""
    _check_may_decide(call, id)
    numbers = None if body.numbers == "all" else body.numbers
    return reviewing.accept(call.database, id, numbers, by=call.key.id, host_files=False)


@route("POST", "/v1/dreams/{id}/reject")
def reject_changes(call: ApiCall, id: str, body: Named) -> Outcome:
    _check_may_decide(call, id)
    return reviewing.reject(call.database, id, body.numbers)


@route("POST", "/v1/dreams/{id}/undo")
def undo_changes(call: ApiCall, id: str, body: NamedOrAll) -> Outcome:
    _check_may_decide(call, id)
    numbers = None if body.numbers == "all" else body.numbers
    return reviewing.undo(call.database, id, numbers, by=call.key.id, host_files=False)


def _check_may_decide(call: ApiCall, id: str) -> None:
    store = report_of(call.database, call.key, id).store
    call.need(store, "review")
    get_served(call.database, store).check_open()


def _shown(entry: JournalEntry) -> Review:
    return Review(
        dream_id=entry.id,
        memory_store_id=entry.store,
        open_changes=entry.changes - entry.decided,
        created_at=moment(entry.created),
    )
