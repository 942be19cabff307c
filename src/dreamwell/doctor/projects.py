"""Stores that hold more than one project, and parting them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sqlalchemy import delete

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import store_keys
from dreamwell.doctor.finding import Diagnosis
from dreamwell.doctor.sorting import sort_notes
from dreamwell.notes.catalog import (
    Store,
    add_key,
    find_store,
    get_store,
    insert_store,
    is_known,
    is_shared_on_purpose,
    keys_of,
    list_stores,
    retire_keys,
    take_keys,
)
from dreamwell.notes.moving import mark_sorted, was_sorted
from dreamwell.notes.store import catch_up
from dreamwell.project import Project, checkouts_of, keys_of_kind, made_at, origin_of
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.ownership import other_stores, sessions_of
from dreamwell.sessions.projects import project_store
from dreamwell.text import count


def check_projects(database: Database) -> Iterator[Diagnosis]:
    """Give each origin a store of its own, and then its own sessions and notes."""
    findings = []
    for store in list_stores(database):
        if store.root is None or is_shared_on_purpose(database, store):
            continue
        if finding := _part_keys(database, store):
            findings.append(finding)
    for store in list_stores(database):
        for project in checkouts_of(keys_of(database, store)):
            if find_store(database, project.keys) != store:
                continue
            for former in other_stores(database, project, store):
                if not was_sorted(database, former, store):
                    findings.append(_part_contents(database, project, former))
    yield from findings


def _part_keys(database: Database, store: Store) -> Diagnosis | None:
    """Leave the store to one origin. Repositories with another get a new store, or the one that it has.

    Returns a finding if the store had an origin that no repository here has now.
    """
    known = keys_of(database, store)
    checkouts = [project for project in checkouts_of(known) if origin_of(project.keys)]
    present = {origin_of(project.keys) for project in checkouts}
    origins = keys_of_kind(known, "remote")
    if not present or (len(present) == 1 and len(origins) < 2):
        return None
    kept = _kept_origin(store, known, checkouts)
    catch_up(database, store)
    for project in checkouts:
        if origin_of(project.keys) != kept:
            _give_own_store(database, project, store)
    if not kept:
        return None
    gone = [origin for origin in origins if origin not in present]
    is_unclaimed = not is_known(database, [kept])
    with database.write() as connection:
        retire_keys(connection, store, gone)
        if is_unclaimed:
            add_key(connection, store, kept)
    return _report_gone(database, store, checkouts, gone) if gone else None


def _give_own_store(database: Database, project: Project, shared: Store) -> None:
    target = find_store(database, [origin_of(project.keys)])
    with database.write() as connection:
        if target is None or target.id == shared.id:
            target = insert_store(connection, project.name, Path(project.root))
        take_keys(connection, target, project.keys)
        if Path(project.root) == shared.root:
            # It only came to the store's path, so the store's notes do not follow it.
            retired = [f"once:{key}:{shared.id}" for key in keys_of_kind(project.keys, "repository")]
            connection.execute(delete(store_keys).where(store_keys.c.key.in_(retired)))


def _report_gone(database: Database, store: Store, checkouts: list[Project], gone: list[str]) -> Diagnosis:
    unplaced = {session.id for session in list_sessions(database, store.id)}
    for project in checkouts:
        unplaced -= set(sessions_of(database, store, project))
    remedy = "A clone of that now gets a store of its own."
    if unplaced:
        remedy += (
            f" These sessions ran in no repository that is here now, and stay: {_listed(unplaced)}. "
            "If one is another project's, `dreamwell forget --session ID` erases it."
        )
    origins = _listed([origin.removeprefix("remote:") for origin in gone])
    return Diagnosis("projects", f"the store of {store.name} also answered to {origins}", remedy, mended=True)


def _kept_origin(store: Store, known: list[str], checkouts: list[Project]) -> str:
    """The origin of the repository that the store was made for. Empty if that one is gone."""
    origins = keys_of_kind(known, "remote")
    for project in sorted(checkouts, key=lambda project: Path(project.root) != store.root):
        if made_at(project.keys) <= store.created or origins == [origin_of(project.keys)]:
            return origin_of(project.keys)
    return ""


def _part_contents(database: Database, project: Project, former: Store) -> Diagnosis:
    store = project_store(database, project)
    former = get_store(database, former.id)
    outcome = sort_notes(database, project, former, store)
    mark_sorted(database, former, store)
    own_sessions = count(len(list_sessions(database, store.id)), "session")
    remedy = [f"It has a store of its own, with {own_sessions}."]
    if outcome.taken:
        remedy.append(f"Moved to it, whole or in part: {_listed(outcome.taken)}.")
    if outcome.returned:
        remedy.append(f"Moved to the other project, whole or in part: {_listed(outcome.returned)}.")
    for place, paths in outcome.unsure.items():
        remedy.append(f"Nothing shows whose these notes are, so check them in {place}: {_listed(paths)}.")
    remedy.append(f"If the two are one project, run `dreamwell init --bring {former.id}` there.")
    origin = origin_of(project.keys).removeprefix("remote:") or "no origin"
    problem = f"{project.root} ({origin}) shared a store or a path with another project"
    return Diagnosis("projects", problem, " ".join(remedy), mended=True)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
