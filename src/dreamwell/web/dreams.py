"""The page of a dream, and the decisions that are made on it."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any

from starlette.responses import RedirectResponse, Response

from dreamwell.database.connection import Database
from dreamwell.dream import review
from dreamwell.dream.edits import touched
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import list_dreams, load_dream, short_id
from dreamwell.dream.progress_file import stage_of
from dreamwell.dream.report import Change, Dream
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.redaction import redact
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.settings import load_settings
from dreamwell.tasks.agent import open_tasks
from dreamwell.tasks.ledger import job_usage
from dreamwell.text import count
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.charts import Timeline, timeline
from dreamwell.web.diff import FileDiff, change_diffs
from dreamwell.web.rendering import page
from dreamwell.web.text import file_name, safe_lines
from dreamwell.wiki.coverage import is_build

PER_PAGE = 25
DECISIONS = ("accept", "reject", "undo")
_QUIET_SECONDS = 300
_OBJECTS = {"link": "link", "merge": "duplicate", "move": "passage"}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# Each decision rereads the notes that the last one left.
_deciding = threading.Lock()


@dataclass(frozen=True)
class Card:
    change: Change
    diffs: list[FileDiff]
    timeline: Timeline | None
    doubted: str
    """The claim concerned, where the edit lies too far from it for the diff to show it."""


def front(visit: Visit) -> Response:
    if len(visit.stores) == 1:
        return RedirectResponse(visit.within(visit.stores[0], "dream"), 303)
    latest = {entry.store: entry for entry in reversed(list_dreams(visit.database))}
    stores = sorted(visit.stores, key=lambda store: -latest[store.id].created if store.id in latest else 0)
    wanted = visit.text("name").casefold()
    stores = [store for store in stores if wanted in store.name.casefold()]
    return page(visit, "stores.html", stores=stores, latest=latest)


def latest_dream(visit: Visit) -> Response:
    """A dream by rules alone is stored only once it ends, so until then its stage is all there is."""
    entries = list_dreams(visit.database, visit.store.id, 1)
    stage = stage_of(visit.database.home, visit.store.id)
    if stage and time.time() < stage.time + _QUIET_SECONDS and stage.dream not in [e.id for e in entries]:
        return page(visit, "running.html", store=visit.store, dream=None, stage=stage, quiet=0)
    if not entries:
        return page(visit, "undreamt.html", store=visit.store)
    return RedirectResponse(visit.url("dreams", entries[0].id), 303)


def show_dream(visit: Visit) -> Response:
    return _page(visit, *_find(visit))


def decide(visit: Visit) -> Response:
    dream, store = _find(visit)
    visit.need("review", store)
    database, action, number = visit.database, visit.text("action"), visit.number("change")
    numbers = [number] if visit.text("change") else None
    if dream.status in ("running", "waiting"):
        raise BadInput(f"dream {short_id(dream.id)} has not ended")
    if action not in DECISIONS or (action == "reject" and not numbers):
        raise BadInput("a decision is to accept, to undo, or to reject one change")
    edits = (edit for each in dream.changes if number in (0, each.number) for edit in each.edits)
    if not visit.access.host_files and any(PurePath(path).is_absolute() for path in touched(edits)):
        raise PageForbidden("only an admin key decides on a change to an instruction file")
    try:
        with _deciding:
            if action == "accept":
                texts = {number: visit.text("text")} if "text" in visit.fields else None
                outcome = review.accept(database, dream.id, numbers, texts=texts, by=visit.access.name)
            elif action == "reject":
                outcome = review.reject(database, dream.id, [number])
            else:
                outcome = review.undo(database, dream.id, numbers, by=visit.access.name)
    except BadInput as error:
        said = f"{str(error)[0].upper()}{str(error)[1:]}."
        return _page(visit, load_dream(database, dream.id), store, 400, {number: said}, [said])
    stale = {
        each.number: f"Stale: {file_name(each.path)} has been edited since, and was left alone. "
        + ("The next dream looks again." if action == "accept" else "Its history has every version.")
        for each in outcome.stale
    }
    if stale or outcome.remarks:
        told = [f"{count(len(stale), 'change')} stale, and left alone."] * bool(stale)
        dream = load_dream(database, dream.id)
        return _page(visit, dream, store, 409 if stale else 200, stale, [*told, *outcome.remarks])
    address = visit.url("dreams", dream.id, page=visit.number("page"))
    return RedirectResponse(address + f"#change-{number}" * bool(number), 303)


def dream_values(database: Database, dream: Dream, changes: Sequence[Change]) -> dict[str, Any]:
    """What the page and the report have in common."""
    sessions = [each for each in list_sessions(database, dream.store) if each.id in dream.inputs.sessions]
    patterns = load_settings(database.home).redact

    @cache
    def lines_of(path: str) -> list[str]:
        note = original_notes(database, dream, [path]).get(path)
        return safe_lines(note.text, patterns) if note else []

    def card(change: Change) -> Card:
        cited = {each.session for each in change.evidence}
        diffs, doubted = change_diffs(change, lines_of), ""
        for claim in (target.claim for target in change.proposal.targets[:1] if change.status):
            if not any(row.line == claim.text_start for diff in diffs[:1] for row in diff.rows):
                doubted = redact(claim.text, patterns)
        return Card(change, diffs, timeline(sessions, cited), doubted)

    return {
        "dream": dream,
        "cards": [card(change) for change in changes],
        "headline": _headline(dream, "page" if is_build(database, dream.id) else "note"),
        "read": _read(dream),
        "ids": short_ids(dream.inputs.sessions),
        "tally": Counter(change.decision for change in dream.changes),
    }


def _find(visit: Visit) -> tuple[Dream, Store]:
    """No error tells whether someone else has such a dream."""
    wanted = short_id(visit.text("dream"))
    if len(wanted) == 8:
        try:
            dream = load_dream(visit.database, visit.text("dream"))
            return dream, visit.readable(dream.store)
        except (BadInput, NotFound):
            pass
    raise NotFound(f"there is no dream {visit.text('dream')}")


def _page(
    visit: Visit,
    dream: Dream,
    store: Store,
    status: int = 200,
    problems: dict[int, str] | None = None,
    notices: Sequence[str] = (),
) -> Response:
    database = visit.database
    if dream.status in ("running", "waiting"):
        stage = stage_of(database.home, store.id)
        stage = stage if stage and stage.dream == dream.id else None
        quiet = time.time() - (stage.time if stage else dream.created)
        return page(
            visit,
            "running.html",
            store=store,
            dream=dream,
            stage=stage,
            quiet=int(quiet // 60) * (quiet > _QUIET_SECONDS),
            read=_read(dream),
            usage=job_usage(database, dream.id),
            owed=open_tasks(database, dream.id),
        )
    pages = max(1, -(-len(dream.changes) // PER_PAGE))
    number = min(max(visit.number("page", 1), 1), pages)
    return page(
        visit,
        "dream.html",
        status,
        store=store,
        page=number,
        pages=pages,
        per_page=PER_PAGE,
        problems=problems or {},
        notices=notices,
        may_review=visit.access.may("review", store.id),
        others=list_dreams(database, store.id, 20),
        **dream_values(database, dream, dream.changes[(number - 1) * PER_PAGE : number * PER_PAGE]),
    )


def _headline(dream: Dream, added: str) -> str:
    if not dream.changes:
        return "This dream failed." if dream.status == "failed" else "Nothing to change."
    actions = Counter(change.action for change in dream.changes)
    nouns = dict.fromkeys(actions, added) if added == "page" else _OBJECTS | {"add": added}
    parts = [
        f"{_NUMBERS[number] if number < len(_NUMBERS) else f'{number:,}'} "
        f"{nouns.get(action, 'claim')}{'s' * (number > 1)} to {'mend' if action == 'link' else action}"
        for action, number in actions.items()
    ]
    if len(parts) > 3:
        parts[2:] = [count(sum(list(actions.values())[2:]), "other change")]
    return f"{', '.join(parts).capitalize()}."


def _read(dream: Dream) -> str:
    files = [file_name(path) for path in dream.inputs.notes if PurePath(path).is_absolute()]
    counts = {"session": len(dream.inputs.sessions), "note": len(dream.inputs.notes) - len(files)}
    parts = [count(number, noun) for noun, number in counts.items() if number]
    parts += files if len(files) <= 3 else [count(len(files), "instruction file")]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
