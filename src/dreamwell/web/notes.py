"""The pages of a store's memory: its notes, their history, the briefing and the link map."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from starlette.responses import RedirectResponse, Response

from dreamwell.dream.hook_files import notices, refresh
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Dream
from dreamwell.errors import NotFound
from dreamwell.notes import history
from dreamwell.notes.catalog import Store
from dreamwell.notes.front_matter import parse_front_matter
from dreamwell.notes.index import find_index, loaded_lines
from dreamwell.notes.links import Link, find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.notes.store import Scan, scan
from dreamwell.project import identify
from dreamwell.recall.briefing import brief
from dreamwell.recall.layers import layers_of
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.settings import load_settings
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.claims import accounts, version_text
from dreamwell.web.diff import text_diff
from dreamwell.web.link_map import draw
from dreamwell.web.rendering import macros, page
from dreamwell.web.text import document, safe_lines

_VERSIONS = 50
_LISTED = 500
_HEADING = re.compile(r"^# (.{1,200})", re.MULTILINE)
_links = lru_cache(2000)(find_links)


def show_note(visit: Visit) -> Response:
    database, store, dream = visit.database, visit.store, last_dream(visit, visit.store)
    found = readable_notes(visit, store, dream)
    notes = found.notes
    path = visit.text("path") or find_index(notes) or next(iter(notes), "")
    if not path:
        return show_history(visit)
    if path not in notes:
        if _versions(visit, path):
            return RedirectResponse(visit.within(store, "history", path=path), 303)
        raise NotFound(f"there is no note {path}")
    note, versions = notes[path], _versions(visit, path)
    lines, is_wiki = safe_lines(note.text, visit.secret_patterns), bool(visit.corpus_of(store))
    known = [] if is_wiki else list(accounts(database, store, note, versions, dream))
    ids = short_ids(each.id for each in list_sessions(database, store.id))
    beside = macros("claim.html", visit=visit, store=store, ids=ids)
    margin = {each.claim.start: str(beside.account(each)) for each in known}
    cut = loaded_lines(note.text) if path == "MEMORY.md" else len(lines)

    def address(link: Link) -> str | None:
        target = resolve(link, path, notes)
        return target and visit.within(store, "notes", path=target)

    if first := next((line for line in margin if line > cut), None):
        margin[first] = str(beside.cut(cut)) + margin[first]
    return page(
        visit,
        "note.html",
        store=store,
        path=path,
        **_shelf(found, path),
        front_matter={} if is_wiki else parse_front_matter(lines),
        body=document(lines, address, margin),
        accounts=known,
        source=note.front_matter.get("source", "") if is_wiki else "",
        backlinks={
            other: title(each)
            for other, each in notes.items()
            if other != path and path in _targets(each, notes)
        },
    )


def show_history(visit: Visit) -> Response:
    """Of one note or of all, with what one version changed."""
    database, store, path = visit.database, visit.store, visit.text("path")
    found = readable_notes(visit, store, last_dream(visit, store))
    versions = _versions(visit, path or None, visit.number("before") or None)
    chosen = _version(visit) if visit.text("version") else next(iter(versions), None) if path else None
    rows = []
    if chosen:
        earlier = history.history(database, store, note=chosen.note, before=chosen.number, limit=1)
        old, new = (
            safe_lines("".join(version_text(database, store, each) for each in some), visit.secret_patterns)
            for some in (earlier, [chosen])
        )
        rows = text_diff(old, new)
    return page(
        visit,
        "history.html",
        store=store,
        path=path,
        **_shelf(found, path),
        versions=versions,
        has_more=len(versions) == _VERSIONS,
        chosen=chosen,
        rows=rows,
        current={each: note.hash for each, note in found.notes.items()},
        may_restore=visit.access.may("write", store.id),
    )


def restore(visit: Visit) -> Response:
    visit.need("write", visit.store)
    restored = history.restore(
        visit.database, visit.store, _version(visit).id, visit.access.name or "restore"
    )
    refresh(visit.database, visit.store)
    return RedirectResponse(visit.within(visit.store, "history", path=restored.path), 303)


def show_briefing(visit: Visit) -> Response:
    database, store = visit.database, visit.store
    if not all(visit.access.may("read", layer.store.id) for layer in layers_of(database, store)):
        raise PageForbidden("this briefing draws on another store as well, which this key may not read")
    project = identify(str(store.root)) if store.root else None
    briefing = brief(
        database,
        store,
        agent=visit.text("agent"),
        branch=project.branch if project else "",
        guidance=load_settings(database.home).guidance,
        notices=notices(database, store),
        project=project,
    )
    index = scan(database, store).notes.get("MEMORY.md")
    return page(
        visit,
        "briefing.html",
        store=store,
        briefing=briefing,
        branch=project.branch if project else "",
        index=safe_lines(index.text, visit.secret_patterns) if index else [],
        loaded=loaded_lines(index.text) if index else 0,
    )


def show_map(visit: Visit) -> Response:
    notes = scan(visit.database, visit.store).notes
    links = {path: _targets(note, notes) - {path} for path, note in notes.items()}
    titles = {path: title(note) for path, note in notes.items()}
    return page(
        visit, "map.html", store=visit.store, map=draw(links, titles, find_index(notes)), titles=titles
    )


def title(note: Note) -> str:
    heading = _HEADING.search(note.text, 0, 2000)
    words = heading[1].replace("\\", "").replace("`", "").strip() if heading else ""
    return safe_lines(words or note.front_matter.get("name", "") or PurePath(note.path).stem, ())[0]


def _targets(note: Note, notes: dict[str, Note]) -> set[str]:
    return {target for link in _links(note.text) if (target := resolve(link, note.path, notes))}


def last_dream(visit: Visit, store: Store) -> Dream | None:
    entries = list_dreams(visit.database, store.id, 20)
    done = next((entry for entry in entries if entry.status in ("completed", "partial")), None)
    return load_dream(visit.database, done.id) if done else None


def readable_notes(visit: Visit, store: Store, dream: Dream | None) -> Scan:
    """The only files outside the store that a page shows are those that its last dream was given."""
    named = map(Path, dream.inputs.notes) if dream and visit.access.host_files else ()
    return scan(visit.database, store, [path for path in named if path.is_absolute()])


def _shelf(found: Scan, path: str) -> dict[str, Any]:
    """The list of notes beside a page: the index first, or in a large store those around this one."""
    index = find_index(found.notes)
    folders = {each: each.rpartition("/")[0] for each in found.notes}
    sizes = Counter(folders.values())

    def place(each: str) -> tuple[bool, bool, int, str]:
        # Small folders first, or a wiki's few topics would lie below its many sources.
        return each != index, bool(folders[each]), sizes[folders[each]], folders[each]

    paths = sorted(found.notes, key=place)
    start = max(0, paths.index(path) - _LISTED // 2) if path in paths and len(paths) > _LISTED else 0
    return {"shelf": paths[start : start + _LISTED], "total": len(paths), "skipped": found.skipped}


def _versions(visit: Visit, path: str | None, before: int | None = None) -> list[history.Version]:
    found = history.history(visit.database, visit.store, path, before=before, limit=_VERSIONS)
    return [each for each in found if visit.access.host_files or not PurePath(each.path).is_absolute()]


def _version(visit: Visit) -> history.Version:
    version = history.get_version(visit.database, visit.store, visit.text("version"))
    if PurePath(version.path).is_absolute() and not visit.access.host_files:
        raise PageForbidden("only an admin key opens an instruction file")
    return version
