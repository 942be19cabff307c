"""A dream's changes with their evidence, and deciding on them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import tuple_

from dreamwell.database.schema.dreams import dreams
from dreamwell.dream import review
from dreamwell.dream.review import ReviewOutcome
from dreamwell.dream.summary import dream_data
from dreamwell.server.middleware import ApiCall
from dreamwell.server.paging import Name, Page, moment, page_of, place_of
from dreamwell.server.reviews import report_of, waiting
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
    conditions = [tuple_(dreams.c.created, dreams.c.id) > place] if place else []
    return page_of(
        waiting(call.database, call.key, *conditions, limit=limit + 1),
        limit,
        lambda each: Review(each.id, each.store, each.changes - each.decided, moment(each.created)),
        lambda each: (each.created, each.id),
    )


@route("GET", "/v1/dreams/{id}/changes")
def read_changes(call: ApiCall, id: str) -> dict[str, Any]:
    """The report, as `dreamwell dream --json` prints it."""
    dream = report_of(call.database, call.key, id)
    call.need(dream.store, "read")
    return dream_data(dream) | {"output": None}


@route("POST", "/v1/dreams/{id}/accept")
def accept_changes(call: ApiCall, id: str, body: NamedOrAll) -> ReviewOutcome:
    """Applies them to the store that the dream read. One whose note was edited since is `stale`."""
    numbers = None if body.numbers == "all" else body.numbers
    return review.accept(call.database, _reviewed(call, id), numbers, by=call.key.id)


@route("POST", "/v1/dreams/{id}/reject")
def reject_changes(call: ApiCall, id: str, body: Named) -> ReviewOutcome:
    return review.reject(call.database, _reviewed(call, id), body.numbers)


@route("POST", "/v1/dreams/{id}/undo")
def undo_changes(call: ApiCall, id: str, body: NamedOrAll) -> ReviewOutcome:
    numbers = None if body.numbers == "all" else body.numbers
    return review.undo(call.database, _reviewed(call, id), numbers, by=call.key.id)


def _reviewed(call: ApiCall, id: str) -> str:
    store = report_of(call.database, call.key, id).store
    call.need(store, "review")
    get_served(call.database, store).check_open()
    return id
