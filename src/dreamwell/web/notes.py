"""The pages of a store's memory: its notes, their history, the briefing and the link map."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from markdown_it.token import Token
from starlette.responses import RedirectResponse, Response

from dreamwell.app.accounts import Accounts
from dreamwell.app.briefing import briefing_for
from dreamwell.app.browsing import checkout_of
from dreamwell.app.reading import scan_notes, versions_of
from dreamwell.app.writing import restore_version
from dreamwell.dream.proposal import Evidence
from dreamwell.errors import NotFound
from dreamwell.instruction_files import is_on_demand
from dreamwell.notes.front_matter import parse_front_matter
from dreamwell.notes.history import Version, get_version, history
from dreamwell.notes.index import find_index, loaded_lines
from dreamwell.notes.links import Link, find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.recall.layers import layers_of
from dreamwell.redaction import redact
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.citations import Citations
from dreamwell.web.claims import Remark, remarks, tally, version_text
from dreamwell.web.diff import text_diff
from dreamwell.web.dreams import PER_PAGE
from dreamwell.web.landing import passage_in, with_passage_marked
from dreamwell.web.link_map import draw
from dreamwell.web.rendering import macros, page
from dreamwell.web.text import document, safe_lines
from dreamwell.web.wikis import wiki_of

_VERSIONS_PER_PAGE = 50
_NOTES_LISTED = 500
_HEADING = re.compile(r"^# (.{1,200})", re.MULTILINE)
_links = lru_cache(2000)(find_links)


def show_note(visit: Visit) -> Response:
    """Show a note, or else the index, with what is known of each claim in the margin."""
    database, store = visit.database, visit.own_copy
    notes = visit.readable_notes.notes
    path = visit.text("path") or find_index(notes) or next(iter(notes), "")
    if not path:
        return show_history(visit)
    versions, has_older = _versions(visit, path)
    if path not in notes:
        if versions:
            return RedirectResponse(visit.within(store, "history", path=path), 303)
        raise NotFound(f"there is no note {path}")

    def address(link: Link) -> str | None:
        target = resolve(link, path, notes)
        return visit.within(store, "notes", path=target) if target else None

    note = notes[path]
    lines = safe_lines(note.text, visit.secret_patterns)
    wiki = wiki_of(visit, store)
    passage = passage_in(lines, visit.number("line"), visit.text("quote"))

    def revise(tokens: list[Token]) -> list[Token]:
        if wiki:
            tokens = Citations(visit, wiki, note).linked(tokens)
        return with_passage_marked(tokens, passage.lines, visit.text("q"))

    found, margin = [], {}
    if not wiki:
        accounts = Accounts(database, store, notes)
        found = remarks(database, store, accounts, path, versions)
        margin = _margin(visit, note, found, accounts.record.short_ids, versions[-1] if has_older else None)
    return page(
        visit,
        "note.html",
        store=store,
        path=path,
        **_note_list(visit, path),
        front_matter={} if wiki else parse_front_matter(lines),
        body=document(lines, address, margin, revise),
        tally=tally(found),
        is_wiki=wiki is not None,
        source=Citations(visit, wiki, note).own_source() if wiki else "",
        query=visit.text("q"),
        is_passage_gone=passage.is_gone,
        backlinks=_backlinks(path, notes),
    )


def show_history(visit: Visit) -> Response:
    """Show the versions of one note or of all, and what one of them changed."""
    store, path = visit.own_copy, visit.text("path")
    # Reading the notes records the latest edits by hand.
    notes = visit.readable_notes.notes
    chosen = _named_version(visit) if visit.text("version") else None
    before = visit.number("before") or None
    versions, has_older = _versions(visit, path or None, before)
    if chosen and chosen not in versions:
        versions, has_older = _versions(visit, path or None, before=chosen.number + 1)
    elif not chosen and path and versions:
        chosen = versions[0]
    rows = []
    if chosen:
        rows = text_diff(_lines_of(visit, _version_before(visit, chosen)), _lines_of(visit, chosen))
    return page(
        visit,
        "history.html",
        store=store,
        path=path,
        **_note_list(visit, path),
        versions=versions,
        has_more=has_older,
        chosen=chosen,
        rows=rows,
        current={note.path: note.hash for note in notes.values()},
        may_restore=visit.access.may("write", store.id),
    )


def restore(visit: Visit) -> Response:
    """Bring back the version that the form names, and go to its note's history."""
    visit.need("write", visit.store)
    author = visit.access.name or "restore"
    restored = restore_version(visit.database, visit.own_copy, _named_version(visit).id, author=author)
    return RedirectResponse(visit.within(visit.store, "history", path=restored.path), 303)


def show_briefing(visit: Visit) -> Response:
    """Show what the next session is told, and how much of the index Claude Code loads by itself."""
    database, store = visit.database, visit.own_copy
    if not all(visit.access.may("read", layer.store.id) for layer in layers_of(database, store)):
        raise PageForbidden("this briefing draws on another store as well, which this key may not read")
    checkout = checkout_of(database, store, visit.access.directory)
    briefing = briefing_for(
        database,
        store,
        agent=visit.text("agent"),
        checkout=checkout,
        with_notices=True,
        has_hook=bool(store.root),
    )
    index = scan_notes(database, store).notes.get("MEMORY.md")
    is_worktree = checkout is not None and checkout.checkout != checkout.root
    return page(
        visit,
        "briefing.html",
        store=store,
        briefing=briefing,
        branch=checkout.branch if checkout else "",
        worktree=PurePath(checkout.checkout).name if checkout and is_worktree else "",
        index=safe_lines(index.text, visit.secret_patterns) if index else [],
        loaded=loaded_lines(index.text) if index else 0,
    )


def show_map(visit: Visit) -> Response:
    """Show how the notes link to each other."""
    notes = scan_notes(visit.database, visit.own_copy).notes
    links = {path: _targets(note, notes) - {path} for path, note in notes.items()}
    titles = {path: _title(note) for path, note in notes.items()}
    link_map = draw(links, titles, find_index(notes))
    return page(visit, "map.html", store=visit.store, map=link_map, titles=titles)


def _margin(
    visit: Visit, note: Note, found: list[Remark], ids: dict[str, str], oldest: Version | None
) -> dict[int, str]:
    """Return, by line, the HTML that stands beside each claim."""

    def hide(text: str) -> str:
        return redact(text, visit.secret_patterns)

    def quotable(evidence: Sequence[Evidence]) -> list[Evidence]:
        return [replace(cited, quote=hide(cited.quote)) for cited in evidence]

    beside = macros(
        "claim.html",
        visit=visit,
        store=visit.store,
        ids=ids,
        per_page=PER_PAGE,
        hide=hide,
        without_secrets=quotable,
        oldest=oldest,
    )
    margin = {remark.account.claim.start: str(beside.account(remark)) for remark in found}
    if note.path != "MEMORY.md":
        return margin
    last_loaded = loaded_lines(note.text)
    for line in margin:
        if line > last_loaded:
            margin[line] = str(beside.cut(last_loaded)) + margin[line]
            break
    return margin


def _title(note: Note) -> str:
    """Return a note's first heading, or else the name in its front matter, or else that of its file."""
    heading = _HEADING.search(note.text, 0, 2000)
    words = heading[1].replace("\\", "").replace("`", "").strip() if heading else ""
    return safe_lines(words or note.front_matter.get("name", "") or PurePath(note.path).stem, ())[0]


def _targets(note: Note, notes: dict[str, Note]) -> set[str]:
    """Return the paths of the notes that this one links to."""
    resolved = [resolve(link, note.path, notes) for link in _links(note.text)]
    return {target for target in resolved if target}


def _backlinks(path: str, notes: dict[str, Note]) -> dict[str, str]:
    """Return, by path, the titles of the other notes that link to this one."""
    titles = {}
    for other in notes.values():
        if other.path != path and path in _targets(other, notes):
            titles[other.path] = _title(other)
    return titles


def _note_list(visit: Visit, current: str) -> dict[str, Any]:
    """Return what `shelf.html` lists beside a page: all notes, or in a large store those around `current`."""
    readable = visit.readable_notes
    index = find_index(readable.notes)
    files = [path for path, note in readable.notes.items() if note.is_instruction_file]
    folders = {path: path.rpartition("/")[0] for path in readable.notes if path not in files}
    sizes = Counter(folders.values())

    def place(path: str) -> tuple[bool, bool, int, str]:
        # Small folders first, or a wiki's few topics would lie below its many sources.
        folder = folders[path]
        return path != index, bool(folder), sizes[folder], folder

    paths = sorted(folders, key=place)
    start = 0
    if current in paths and len(paths) > _NOTES_LISTED:
        start = max(0, paths.index(current) - _NOTES_LISTED // 2)
    return {
        "shelf": paths[start : start + _NOTES_LISTED],
        "total": len(paths),
        "files": _telling_names(files),
        "skipped": readable.skipped,
    }


def _telling_names(files: list[str]) -> dict[str, str]:
    """Return, by path, each file's name with as many of its folders as tell it from the others."""
    names = {}
    for file in sorted(files, key=lambda file: (is_on_demand(file), len(PurePath(file).parts), file)):
        parts = PurePath(file).parts
        others = [PurePath(other).parts for other in files if other != file]
        length = 2 if parts[-1] == "SKILL.md" else 1
        while any(other[-length:] == parts[-length:] for other in others):
            length += 1
        names[file] = "/".join(parts[-length:])
    return names


def _versions(visit: Visit, path: str | None, before: int | None = None) -> tuple[list[Version], bool]:
    """Return a page of the versions that the visitor may see, and whether there are older ones."""
    versions = versions_of(
        visit.database,
        visit.store,
        path,
        limit=_VERSIONS_PER_PAGE + 1,
        before=before,
        with_instruction_files=visit.access.host_files,
    )
    return versions[:_VERSIONS_PER_PAGE], len(versions) > _VERSIONS_PER_PAGE


def _named_version(visit: Visit) -> Version:
    version = get_version(visit.database, visit.store, visit.text("version"))
    if PurePath(version.path).is_absolute() and not visit.access.host_files:
        raise PageForbidden("only an admin key opens an instruction file")
    return version


def _version_before(visit: Visit, version: Version) -> Version | None:
    earlier = history(visit.database, visit.store, note=version.note, before=version.number, limit=1)
    return earlier[0] if earlier else None


def _lines_of(visit: Visit, version: Version | None) -> list[str]:
    if version is None:
        return []
    return safe_lines(version_text(visit.database, visit.store, version), visit.secret_patterns)
