"""Accepting, rejecting and undoing a dream's changes.

Each note is always the dream's original with some set of changes applied, so any of these can be run
again after a kill. A note in any other state was edited by someone else, and is never forced.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream.edits import apply_edits, touched
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import decide, load_dream, short_id
from dreamwell.dream.report import Change, Dream
from dreamwell.dream.upkeep import refresh
from dreamwell.errors import BadInput, Conflict
from dreamwell.notes import store as stored
from dreamwell.notes.index import find_index, loaded_lines
from dreamwell.notes.merging import merge
from dreamwell.notes.note import Note
from dreamwell.notes.stores import Store, get_store
from dreamwell.redaction import find_secrets
from dreamwell.text import squeeze

_Notes = dict[str, Note | None]


@dataclass(frozen=True)
class Stale:
    number: int
    path: str


@dataclass(frozen=True)
class Outcome:
    dream: str
    done: tuple[int, ...]
    stale: tuple[Stale, ...] = ()
    """Left as they were, because this note has been edited since."""
    paths: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


def accept(
    database: Database,
    id: str,
    numbers: Iterable[int] | None = None,
    *,
    texts: Mapping[int, str] | None = None,
    by: str = "",
) -> Outcome:
    """Apply these changes, or all that are open. `texts` gives a person's own wording for some of them.

    History names `by` beside the dream.
    """
    dream = load_dream(database, id)
    store = get_store(database, dream.store)
    named = _named(dream, numbers) if numbers is not None else _in_state(dream, "open")
    accepted, begun = _in_state(dream, "accepted"), _in_state(dream, "accepting")
    asked = [
        _reworded(change, (texts or {}).get(change.number))
        for change in named
        if change.decision in ("open", "rejected")
    ]
    originals, current = _notes(database, store, dream, begun + asked)
    known = [_state(originals, each, current) for each in ([], accepted, accepted + begun)]
    edited = {path for path, note in current.items() if all(note != state[path] for state in known)}
    fresh, stale = _split(begun + asked, edited)
    decide(database, dream, fresh, "accepting")
    wanted = _state(originals, accepted + fresh, _paths(fresh))
    raced = _write(database, store, dream, current, wanted, by)
    fresh, late = _split(fresh, raced)
    decide(database, dream, fresh, "accepted")
    refresh(database, store)
    done = sorted(
        {change.number for change in fresh} | {change.number for change in named if change in accepted}
    )
    return Outcome(
        dream.id, tuple(done), stale + late, tuple(sorted(_paths(fresh))), _overflow(database, store, dream)
    )


def reject(database: Database, id: str, numbers: Iterable[int]) -> Outcome:
    """These changes do not come back, unless a new session bears them out."""
    dream = load_dream(database, id)
    named = _named(dream, numbers)
    if applied := [change for change in named if change.decision in ("accepted", "accepting")]:
        raise BadInput(f"change {applied[0].number} is accepted; undo it first")
    decide(database, dream, named, "rejected")
    refresh(database, get_store(database, dream.store))
    return Outcome(dream.id, tuple(change.number for change in named))


def undo(database: Database, id: str, numbers: Iterable[int] | None = None, *, by: str = "") -> Outcome:
    """Take back accepted changes, or a rejection by its number. Later edits to other lines stay."""
    dream = load_dream(database, id)
    store = get_store(database, dream.store)
    accepted = _in_state(dream, "accepted")
    applied = accepted + _in_state(dream, "accepting")
    named = applied if numbers is None else _named(dream, numbers)
    leaving = [change for change in named if change in applied]
    originals, current = _notes(database, store, dream, leaving)
    known = [_state(originals, each, current) for each in (applied, accepted, [])]
    stale: tuple[Stale, ...] = ()
    while True:
        wanted = _state(originals, [change for change in applied if change not in leaving], _paths(leaving))
        edited = {path for path in wanted if all(current[path] != state[path] for state in (*known, wanted))}
        merged = {path: _merged(known[0][path], wanted[path], current[path]) for path in edited}
        leaving, stuck = _split(leaving, {path for path, note in merged.items() if note is None})
        stale += stuck
        if not stuck:
            break
    leaving, late = _split(leaving, _write(database, store, dream, current, wanted | merged, by))
    reopened = leaving + [change for change in named if change.decision == "rejected"]
    decide(database, dream, reopened, "open")
    refresh(database, store)
    return Outcome(
        dream.id,
        tuple(sorted(change.number for change in reopened)),
        stale + late,
        tuple(sorted(_paths(leaving))),
    )


def _named(dream: Dream, numbers: Iterable[int]) -> list[Change]:
    changes = {change.number: change for change in dream.changes}
    numbers = sorted(set(numbers))
    if unknown := [number for number in numbers if number not in changes]:
        raise BadInput(f"dream {short_id(dream.id)} has no change {unknown[0]}; it has {len(changes)}")
    return [changes[number] for number in numbers]


def _in_state(dream: Dream, decision: str) -> list[Change]:
    return [change for change in dream.changes if change.decision == decision]


def _paths(changes: Iterable[Change]) -> set[str]:
    return touched(edit for change in changes for edit in change.edits)


def _notes(
    database: Database, store: Store, dream: Dream, changes: Sequence[Change]
) -> tuple[dict[str, Note], _Notes]:
    """The originals of all that the dream touches, and the present state of what these changes touch."""
    paths = _paths(changes)
    present = stored.scan(database, store, [Path(path) for path in paths if Path(path).is_absolute()]).notes
    current = {
        path: present.get(path) or stored.read(database, store, path, instruction_file=True) for path in paths
    }
    return original_notes(database, dream, _paths(dream.changes)), current


def _state(originals: dict[str, Note], changes: Sequence[Change], paths: Iterable[str]) -> _Notes:
    ordered = sorted(changes, key=lambda change: change.number)
    after = {**originals, **apply_edits(originals, (edit for change in ordered for edit in change.edits))}
    return {path: after.get(path) for path in paths}


def _split(changes: Sequence[Change], blocked: set[str]) -> tuple[list[Change], tuple[Stale, ...]]:
    stuck = {change.number: min(paths) for change in changes if (paths := _paths([change]) & blocked)}
    return [change for change in changes if change.number not in stuck], tuple(
        Stale(*each) for each in stuck.items()
    )


def _merged(base: Note | None, ours: Note | None, theirs: Note | None) -> Note | None:
    if base is None or theirs is None:
        return None
    data = merge(base, ours or Note(base.path, b""), theirs)
    return Note(base.path, data) if data else None


def _write(
    database: Database, store: Store, dream: Dream, current: _Notes, wanted: _Notes, by: str
) -> set[str]:
    """Returns the paths left unwritten because someone else got to one first."""

    def growth(path: str) -> int:
        old, new = current[path], wanted[path]
        return (len(new.data) if new else 0) - (len(old.data) if old else 0)

    # Text arrives in its new place before it leaves the old one.
    paths = sorted(
        (path for path in wanted if wanted[path] != current[path]), key=lambda path: (-growth(path), path)
    )
    for done, path in enumerate(paths):
        old, new = current[path], wanted[path]
        expected, author = old.hash if old else None, f"dream {short_id(dream.id)} {by}".rstrip()
        try:
            if new:
                stored.write(
                    database,
                    store,
                    path,
                    new.data,
                    expected,
                    author,
                    instruction_file=Path(path).is_absolute(),
                )
            elif old:
                stored.delete(database, store, path, old.hash, author)
        except Conflict:
            return set(paths[done:])
    return set()


def _reworded(change: Change, text: str | None) -> Change:
    if text is None or squeeze(text) == squeeze(change.proposal.text):
        return change
    from dreamwell.dream.writing.layout import hint

    old, new = squeeze(change.proposal.text), squeeze(text)
    if not change.is_editable:
        raise BadInput(f"change {change.number} has no wording to edit")
    if not new:
        raise BadInput(f"the text for change {change.number} is empty; reject the change instead")
    if secrets := find_secrets(new):
        raise BadInput(f"the text for change {change.number} holds a secret ({secrets[0]})")
    edits = tuple(
        replace(
            edit,
            text=edit.text.replace(old, new) if old in edit.text else edit.text.replace(hint(old), hint(new)),
        )
        for edit in change.edits
    )
    return replace(
        change, edits=edits, after=change.after.replace(old, new), proposal=replace(change.proposal, text=new)
    )


def _overflow(database: Database, store: Store, dream: Dream) -> tuple[str, ...]:
    path = find_index(dream.inputs.notes) or dream.options.default_index
    index = stored.read(database, store, path)
    if index is None or path in {each.path for each in dream.inputs.skipped}:
        return ()
    loaded = loaded_lines(index.text)
    if loaded >= len(index.lines):
        return ()
    return (
        f"Lines {loaded + 1}-{len(index.lines)} of {path} are past the limit, and no session will load them.",
    )
