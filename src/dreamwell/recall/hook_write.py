"""Writing the files that the hook reads."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store, is_committed
from dreamwell.notes.claims import Claim
from dreamwell.notes.folder import read_file
from dreamwell.notes.index import loaded_lines
from dreamwell.notes.note import Note
from dreamwell.notes.store import scan
from dreamwell.recall.briefing import gather_store, native_root, standings_of
from dreamwell.recall.cues.lessons import lessons_in
from dreamwell.recall.cues.table_writing import write_table
from dreamwell.recall.gathering import Gathered, claim_entry, redacted
from dreamwell.recall.hook_read import FORMAT, digest, save, stamp, store_file
from dreamwell.recall.note_text import NoteText
from dreamwell.recall.timing import today
from dreamwell.redaction import redact
from dreamwell.sessions.projects import default_index
from dreamwell.settings import load_settings
from dreamwell.text import squeeze
from dreamwell.triggers import Trigger


@dataclass(frozen=True)
class AcceptedTrap:
    """One that was accepted. It is live while its claim stands in the notes."""

    trigger: Trigger
    text: str
    written: str
    """The Markdown that was added for it."""


def prepare(database: Database, store: Store, traps: Sequence[AcceptedTrap], state: str) -> None:
    """`state` names what the files were made from."""
    home, scanned = str(database.home), scan(database, store)
    notes, found = scanned.notes, gather_store(database, store, scanned, has_hook=True, day=today())
    patterns = load_settings(database.home).redact
    index = found.index_note.path if found.index_note else default_index(store)
    paths = {index, *(entry.path for entry in found.material.entries)}
    seen = {path: _seen(store, path, notes.get(path)) for path in paths}
    head = {"format": FORMAT, "folder": found.material.folder}
    traps_file = store_file(home, store.id, "traps")
    if table := _trap_table(store, notes, found, traps, patterns, seen):
        save(traps_file, json.dumps(head | {"index": [index, seen[index]]}) + "\n" + table)
    else:
        Path(traps_file).unlink(missing_ok=True)
    _write_cues(store_file(home, store.id, "cues"), store, notes, patterns)
    if is_committed(database, store):
        encodings = {path: note.decoded.encoding for path, note in notes.items()}
        known = {"format": FORMAT, "scores": standings_of(database, store), "encodings": encodings}
        save(store_file(home, store.id, "known"), json.dumps(known))
    briefing = {
        "entries": found.material.entries,
        "beyond": found.material.beyond,
        "index": index,
        "loaded_lines": loaded_lines(found.index_note.text) if found.index_note else 0,
        "native_root": native_root(database, store, index),
        "seen": {path: seen[path] for path in paths},
        "redact": patterns,
        "state": state,
    }
    save(store_file(home, store.id, "briefing"), json.dumps(head | briefing))


def _write_cues(path: str, store: Store, notes: Mapping[str, Note], patterns: Sequence[str]) -> None:
    seen, lessons = {}, []
    for note in notes.values():
        seen[note.path] = _seen(store, note.path, note)
        for lesson in lessons_in(note.path, note.text):
            lessons.append(lesson._replace(text=redact(lesson.text, patterns)))
    write_table(path, str(store.folder or ""), patterns, seen, lessons)


def _seen(store: Store, path: str, note: Note | None) -> list[str]:
    """A stamp that no file has, if this one has changed since it was scanned."""
    if store.folder is None or note is None:
        return ["", "utf-8"]
    taken = stamp(str(store.folder / path))
    return [taken if read_file(store.folder / path) == note.data else "changed", note.decoded.encoding]


def _trap_table(
    store: Store,
    notes: Mapping[str, Note],
    found: Gathered,
    traps: Sequence[AcceptedTrap],
    patterns: Sequence[str],
    seen: dict[str, list[str]],
) -> str:
    claims = {_key(claim): (note, claim) for note, claim in found.claims}
    claims |= {f"{claim.id} {claim.heading}": (note, claim) for note, claim in found.claims if claim.id}
    listed = [entry for entry in found.material.entries if entry.line]
    places: dict[str, list[int]] = {}
    uses = Counter(feature for trap in traps for feature in trap.trigger.features)
    lines, place = [], 0
    for trap in traps:
        own = _claim_of(trap, claims)
        if own is None or own[1].status in ("disputed", "retired"):
            continue
        note, claim = own
        if note.path not in seen:
            seen[note.path] = _seen(store, note.path, notes[note.path])
        entry = redacted(claim_entry(note, claim, {}, listed), patterns)
        row = {"trigger": trap.trigger, "entry": entry, "seen": seen[note.path], "has_cues": bool(claim.cues)}
        lines.append(json.dumps(row) + "\n")
        needed = [feature for feature in trap.trigger.features if not feature.startswith("!")]
        # A call must have all of them, so the rarest is enough to find the trap by.
        for key in {*trap.trigger.errors, *sorted(needed, key=uses.__getitem__)[:1]}:
            places.setdefault(digest(key), []).append(place)
        place += len(lines[-1])
    table = "".join(f" {key}:{','.join(map(str, offsets))}" for key, offsets in places.items())
    return f"{table} \n{''.join(lines)}" if lines else ""


def _claim_of(
    trap: AcceptedTrap, claims: Mapping[str, tuple[NoteText, Claim]]
) -> tuple[NoteText, Claim] | None:
    """By its words, or by its heading if someone has reworded it."""
    headings = [line.lstrip("# ").strip() for line in trap.written.splitlines() if line.startswith("## ")]
    return next((claims[key] for key in (squeeze(trap.text), *headings) if key in claims), None)


def _key(claim: Claim) -> str:
    return squeeze(claim.text)
