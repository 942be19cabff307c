"""The page of a dream, while it runs and once it has ended."""

import math
import time
from contextlib import suppress
from functools import partial

from starlette.responses import RedirectResponse, Response

from dreamwell.app import reviewing
from dreamwell.app.jobs import open_tasks
from dreamwell.dream.journal import list_dreams, short_id
from dreamwell.dream.progress_file import stage_of
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.tasks.ledger import job_usage
from dreamwell.web.access import Visit
from dreamwell.web.cards import dream_values, what_was_read
from dreamwell.web.deciding import Reply, carry_out, may_decide
from dreamwell.web.rendering import page

PER_PAGE = 25
_ON_ONE_PAGE = 100
"""A dream with no more changes than this is shown whole. A larger one comes in pages, by number."""
_QUIET_SECONDS = 300


def latest_dream(visit: Visit) -> Response:
    """Go to the store's latest dream. One by rules alone has only a stage to show until it ends."""
    entries = list_dreams(visit.database, visit.store.id, 1)
    stage = stage_of(visit.database.home, visit.store.id)
    stored = [entry.id for entry in entries]
    if stage and time.time() < stage.time + _QUIET_SECONDS and stage.dream not in stored:
        return page(visit, "running.html", store=visit.store, dream=None, stage=stage, quiet=0)
    if not entries:
        return page(visit, "undreamt.html", store=visit.store)
    return RedirectResponse(visit.url("dreams", entries[0].id), 303)


def show_dream(visit: Visit) -> Response:
    dream, store = _find(visit)
    return _dream_page(visit, dream, store, Reply())


def decide(visit: Visit) -> Response:
    """Carry out the form's decision. The page is shown again if there is something to say or to keep."""
    dream, store = _find(visit)
    visit.need("review", store)
    reply = carry_out(visit, dream.id)
    if reply.notices or reply.drafts:
        return _dream_page(visit, reviewing.dream_to_review(visit.database, dream.id), store, reply)
    address = visit.url("dreams", dream.id, page=visit.number("page"))
    if number := visit.number("change"):
        address += f"#change-{number}"
    elif group := visit.text("group"):
        address += f"#group-{group}"
    return RedirectResponse(address, 303)


def _find(visit: Visit) -> tuple[Dream, Store]:
    """Return the dream in the address, and its store. No error tells whether someone else has such a one."""
    id = visit.text("dream")
    if len(short_id(id)) == 8:
        with suppress(BadInput, NotFound):
            dream = reviewing.dream_to_review(visit.database, id)
            return dream, visit.readable(dream.store)
    raise NotFound(f"there is no dream {id}")


def _dream_page(visit: Visit, dream: Dream, store: Store, reply: Reply) -> Response:
    if dream.status in ("running", "waiting"):
        return _running_page(visit, dream, store)
    per_page = PER_PAGE if len(dream.changes) > _ON_ONE_PAGE else _ON_ONE_PAGE
    pages = max(1, math.ceil(len(dream.changes) / per_page))
    number = min(max(visit.number("page", 1), 1), pages)
    shown = dream.changes[(number - 1) * per_page : number * per_page]
    return page(
        visit,
        "dream.html",
        reply.status,
        store=store,
        page=number,
        pages=pages,
        per_page=per_page,
        page_of={change.number: place // per_page + 1 for place, change in enumerate(dream.changes)},
        reply=reply,
        may_review=visit.access.may("review", store.id),
        may_decide=partial(may_decide, visit),
        written_elsewhere=reviewing.accepted_elsewhere(visit.database, dream),
        others=list_dreams(visit.database, store.id, limit=20),
        **dream_values(visit.database, dream, shown, host_files=visit.access.host_files),
    )


def _running_page(visit: Visit, dream: Dream, store: Store) -> Response:
    stage = stage_of(visit.database.home, store.id)
    if stage and stage.dream != dream.id:
        stage = None
    quiet_seconds = time.time() - (stage.time if stage else dream.created)
    return page(
        visit,
        "running.html",
        store=store,
        dream=dream,
        stage=stage,
        quiet=int(quiet_seconds // 60) if quiet_seconds > _QUIET_SECONDS else 0,
        read=what_was_read(dream),
        usage=job_usage(visit.database, dream.id),
        owed=open_tasks(visit.database, dream.id),
    )
