"""The list of stores, and each store's home page: where it stands, and how its lessons have fared."""

from pathlib import PurePath

from starlette.responses import RedirectResponse, Response

from dreamwell.agents.installed import hook_states
from dreamwell.app.advice import advise
from dreamwell.app.status import status_of_store
from dreamwell.dream.journal import JournalEntry, list_dreams
from dreamwell.dream.lifecycle import is_build
from dreamwell.dream.report import LessonRecord
from dreamwell.web.access import Visit
from dreamwell.web.rendering import page


def front(visit: Visit) -> Response:
    """List the stores, the one dreamt over most lately first, or go straight to the only one."""
    latest = {entry.store: entry for entry in reversed(list_dreams(visit.database))}
    if len(visit.stores) == 1:
        (store,) = visit.stores
        return RedirectResponse(visit.within(store, _first_page(visit, latest.get(store.id))), 303)
    stores = sorted(visit.stores, key=lambda store: -latest[store.id].created if store.id in latest else 0)
    wanted = visit.text("name").casefold()
    stores = [store for store in stores if wanted in store.name.casefold()]
    return page(visit, "stores.html", stores=stores, latest=latest, first_page=_first_page)


def show_home(visit: Visit) -> Response:
    """Show what `dreamwell status` says. Paths, hooks and commands are the host's, and so its owner's."""
    status = status_of_store(visit.database, visit.store)
    is_owner = visit.access.host_files
    hooks = hook_states(status.root) if status.root and is_owner else {}
    observed = {*status.repeated, *status.not_repeated}
    lessons = {
        "repeated": status.repeated,
        "not_repeated": status.not_repeated,
        "unseen": [lesson for lesson in status.lessons if lesson not in observed],
    }
    return page(
        visit,
        "home.html",
        store=visit.store,
        standing=status,
        hooks=hooks,
        advice=advise(status, hooks, is_here=False) if is_owner else None,
        lessons={name: _shown(visit, some) for name, some in lessons.items()},
    )


def _first_page(visit: Visit, latest: JournalEntry | None) -> str:
    """Return the page on which a store opens: its dream, until that is done with. A wiki has no home page."""
    if latest is None or latest.status != "completed" or latest.decided < latest.changes:
        return "dream"
    return "dream" if is_build(visit.database, latest.id) else "home"


def _shown(visit: Visit, lessons: list[LessonRecord]) -> list[LessonRecord]:
    """Return the lessons that the visitor may see. One in an instruction file is the host's."""
    return [
        lesson for lesson in lessons if visit.access.host_files or not PurePath(lesson.path).is_absolute()
    ]
