"""The page of a dream, and the decisions that are made on it."""

import math
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any, get_args

from starlette.responses import RedirectResponse, Response

from dreamwell.app import reviewing
from dreamwell.app.jobs import open_tasks
from dreamwell.app.reviewing import Outcome, ReviewAction
from dreamwell.database.connection import Database
from dreamwell.dream.edits import touched
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import list_dreams, load_dream, short_id
from dreamwell.dream.lifecycle import is_build
from dreamwell.dream.progress_file import stage_of
from dreamwell.dream.proposal import Action
from dreamwell.dream.report import Change, Dream
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.redaction import redact
from dreamwell.sessions.archive import list_sessions, short_ids
from dreamwell.settings import load_settings
from dreamwell.tasks.ledger import job_usage
from dreamwell.text import count
from dreamwell.web.access import PageForbidden, Visit
from dreamwell.web.charts import Timeline, timeline
from dreamwell.web.diff import FileDiff, change_diffs
from dreamwell.web.rendering import page
from dreamwell.web.text import file_name, safe_lines

PER_PAGE = 25
DECISIONS = get_args(ReviewAction)
_QUIET_SECONDS = 300
_OBJECTS = {"add": "note", "link": "link", "merge": "duplicate", "move": "passage"}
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
    """List the stores, the one dreamt over most lately first, or go straight to the only one."""
    if len(visit.stores) == 1:
        return RedirectResponse(visit.within(visit.stores[0], "dream"), 303)
    latest = {entry.store: entry for entry in reversed(list_dreams(visit.database))}
    stores = sorted(visit.stores, key=lambda store: -latest[store.id].created if store.id in latest else 0)
    wanted = visit.text("name").casefold()
    stores = [store for store in stores if wanted in store.name.casefold()]
    return page(visit, "stores.html", stores=stores, latest=latest)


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
    return _dream_page(visit, dream, store)


def decide(visit: Visit) -> Response:
    """Carry out the form's decision. The page is shown again if there is something to say about it."""
    dream, store = _find(visit)
    visit.need("review", store)
    action, number = visit.text("action"), visit.number("change")
    _check_decision(visit, dream, action, number)
    try:
        with _deciding:
            outcome = _carry_out(visit, dream, action, number)
    except BadInput as error:
        message = f"{str(error)[0].upper()}{str(error)[1:]}."
        dream = load_dream(visit.database, dream.id)
        return _dream_page(visit, dream, store, status=400, problems={number: message}, notices=[message])
    if not (outcome.stale or outcome.remarks):
        address = visit.url("dreams", dream.id, page=visit.number("page"))
        return RedirectResponse(f"{address}#change-{number}" if number else address, 303)

    dream = load_dream(visit.database, dream.id)
    if not outcome.stale:
        return _dream_page(visit, dream, store, notices=outcome.remarks)
    advice = "The next dream looks again." if action == "accept" else "Its history has every version."
    problems = {
        stale.number: f"Stale: {file_name(stale.path)} has been edited since, and was left alone. {advice}"
        for stale in outcome.stale
    }
    notices = [f"{count(len(problems), 'change')} stale, and left alone.", *outcome.remarks]
    return _dream_page(visit, dream, store, status=409, problems=problems, notices=notices)


def _check_decision(visit: Visit, dream: Dream, action: str, number: int) -> None:
    """Raise if the decision makes no sense or the visitor may not make it. Number 0 is every change."""
    if dream.status in ("running", "waiting"):
        raise BadInput(f"dream {short_id(dream.id)} has not ended")
    if action not in DECISIONS or (action == "reject" and not visit.text("change")):
        raise BadInput("a decision is to accept, to undo, or to reject one change")
    if visit.access.host_files:
        return
    for change in dream.changes:
        if number in (0, change.number) and any(
            PurePath(path).is_absolute() for path in touched(change.edits)
        ):
            raise PageForbidden("only an admin key decides on a change to an instruction file")


def _carry_out(visit: Visit, dream: Dream, action: str, number: int) -> Outcome:
    numbers = [number] if visit.text("change") else None
    by, host_files = visit.access.name, visit.access.host_files
    if action == "accept":
        texts = {number: visit.text("text")} if "text" in visit.fields else None
        return reviewing.accept(visit.database, dream.id, numbers, texts=texts, by=by, host_files=host_files)
    if action == "reject":
        return reviewing.reject(visit.database, dream.id, [number])
    return reviewing.undo(visit.database, dream.id, numbers, by=by, host_files=host_files)


def dream_values(database: Database, dream: Dream, changes: Sequence[Change]) -> dict[str, Any]:
    """Return the template values that the page and the report have in common."""
    sessions = [
        session for session in list_sessions(database, dream.store) if session.id in dream.inputs.sessions
    ]
    patterns = load_settings(database.home).redact

    @cache
    def lines_of(path: str) -> list[str]:
        note = original_notes(database, dream, [path]).get(path)
        return safe_lines(note.text, patterns) if note else []

    def card(change: Change) -> Card:
        diffs = change_diffs(change, lines_of)
        cited = {evidence.session for evidence in change.evidence}
        doubted = redact(_claim_outside_diff(change, diffs), patterns)
        return Card(change=change, diffs=diffs, timeline=timeline(sessions, cited), doubted=doubted)

    return {
        "dream": dream,
        "cards": [card(change) for change in changes],
        "headline": _headline(dream, is_wiki=is_build(database, dream.id)),
        "read": _what_was_read(dream),
        "ids": short_ids(dream.inputs.sessions),
        "tally": Counter(change.decision for change in dream.changes),
    }


def _claim_outside_diff(change: Change, diffs: Sequence[FileDiff]) -> str:
    """Return the text of the claim whose status changes, unless the first diff shows it."""
    if not (change.status and change.proposal.targets):
        return ""
    claim = change.proposal.targets[0].claim
    if diffs and any(row.line == claim.text_start for row in diffs[0].rows):
        return ""
    return claim.text


def _find(visit: Visit) -> tuple[Dream, Store]:
    """Return the dream in the address, and its store. No error tells whether someone else has such a one."""
    id = visit.text("dream")
    if len(short_id(id)) == 8:
        with suppress(BadInput, NotFound):
            dream = load_dream(visit.database, id)
            return dream, visit.readable(dream.store)
    raise NotFound(f"there is no dream {id}")


def _dream_page(
    visit: Visit,
    dream: Dream,
    store: Store,
    *,
    status: int = 200,
    problems: dict[int, str] | None = None,
    notices: Sequence[str] = (),
) -> Response:
    """Render a dream. `problems` stand beside the changes with those numbers, and `notices` at the top."""
    if dream.status in ("running", "waiting"):
        return _running_page(visit, dream, store)
    pages = max(1, math.ceil(len(dream.changes) / PER_PAGE))
    number = min(max(visit.number("page", 1), 1), pages)
    shown = dream.changes[(number - 1) * PER_PAGE : number * PER_PAGE]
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
        others=list_dreams(visit.database, store.id, limit=20),
        **dream_values(visit.database, dream, shown),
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
        read=_what_was_read(dream),
        usage=job_usage(visit.database, dream.id),
        owed=open_tasks(visit.database, dream.id),
    )


def _headline(dream: Dream, *, is_wiki: bool) -> str:
    """Sum the changes up in a sentence: two notes to add, one claim to correct."""
    if not dream.changes:
        return "This dream failed." if dream.status == "failed" else "Nothing to change."
    actions = Counter(change.action for change in dream.changes)
    parts = [_to_do(action, number, is_wiki=is_wiki) for action, number in actions.items()]
    if len(parts) > 3:
        others = sum(list(actions.values())[2:])
        parts = [*parts[:2], count(others, "other change")]
    return f"{', '.join(parts).capitalize()}."


def _to_do(action: Action, number: int, *, is_wiki: bool) -> str:
    noun = "page" if is_wiki else _OBJECTS.get(action, "claim")
    if number > 1:
        noun += "s"
    how_many = _NUMBERS[number] if number < len(_NUMBERS) else f"{number:,}"
    verb = "mend" if action == "link" else action
    return f"{how_many} {noun} to {verb}"


def _what_was_read(dream: Dream) -> str:
    files = [file_name(path) for path in dream.inputs.notes if PurePath(path).is_absolute()]
    counts = {"session": len(dream.inputs.sessions), "note": len(dream.inputs.notes) - len(files)}
    parts = [count(number, noun) for noun, number in counts.items() if number]
    parts += files if len(files) <= 3 else [count(len(files), "instruction file")]
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
