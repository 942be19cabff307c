"""Seeded properties of the readers and of note splicing. `FUZZ=50` tries 50 times as many, unseeded."""

import gzip
import itertools
import json
import os

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dreamwell import Memory
from dreamwell.database.connection import open_database
from dreamwell.dream.edits import apply_edits, clash
from dreamwell.dream.proposal import Edit
from dreamwell.errors import BadInput
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import find_store
from dreamwell.notes.note import Note
from dreamwell.sessions.events import Event
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.transcript import ReadPosition, read_transcript
from tests.sessions.test_readers import FORMATS
from tests.transcripts import Chat, Claude

FUZZ = int(os.environ.get("FUZZ", "0"))


def tries(count):
    quiet = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    return settings(max_examples=count * (FUZZ or 1), derandomize=not FUZZ, **quiet)


def read(data):
    place = ReadPosition()
    return [
        event for each in read_transcript(TranscriptFile("a", data), place, ()) for event in each.take()
    ], place


def saved(value):
    return "".join(
        json.dumps(each) + "\n" for each in (value if isinstance(value, list) else [value])
    ).encode()


NOISE = [
    b"",
    b"\n",
    b"\r",
    b"\0",
    b"\xff\xfe",
    b"\xe4",
    b'"',
    b"\\",
    b"\\ud800",
    b"[",
    b"]",
    b"{",
    b"}",
    b",",
    b"1e999",
]


@tries(200)
@given(
    st.sampled_from(list(FORMATS)),
    st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 40), st.sampled_from(NOISE)), max_size=4),
    st.sampled_from([bytes, gzip.compress, lambda data: gzip.compress(data)[:-20]]),
)
def test_damaged_bytes_give_sound_events_or_a_reason(format, cuts, wrap):
    data = saved(FORMATS[format])
    for place, length, noise in cuts:
        place %= len(data) + 1
        data = data[:place] + noise + data[place + length :]
    try:
        events, _ = read(wrap(data))
    except BadInput as error:
        assert str(error)
    else:
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(events), type=list[Event]) == events


WORDS = st.text(st.characters(codec="utf-8", exclude_characters="\0\x1b<["), max_size=12).map("a{}z".format)


@tries(60)
@given(
    st.sampled_from([Claude, Chat]),
    st.lists(st.tuples(st.sampled_from(["user", "assistant", "tool"]), WORDS), min_size=1, max_size=5),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_every_text_keeps_its_line_and_origin_however_it_is_saved(kind, turns, encoding, newline):
    session, expected = kind(), []
    for origin, text in turns:
        session.shell("make", text) if origin == "tool" else getattr(session, origin)(text)
        expected.append((session.line, origin, text))
    events, place = read(session.text().replace("\n", newline).encode(encoding))
    assert [(each.line, each.origin, each.text) for each in events if each.kind != "call"] == expected
    assert place.reasons() == []


@tries(150)
@given(
    st.lists(st.sampled_from(["a\n", "b\r\n", "中\u2028\x0c \n", "c\r \n"]), min_size=1, max_size=8),
    st.lists(st.tuples(st.integers(1, 9), st.integers(0, 2)), min_size=1, max_size=4),
    st.sampled_from([("utf-8", b""), ("utf-8", b"\xef\xbb\xbf"), ("utf-16-be", b"\xfe\xff")]),
)
def test_bytes_outside_an_edit_stay(lines, spans, saving):
    encoding, mark = saving
    note, edits = Note("a.md", mark + "".join(lines).encode(encoding)), []
    for number, (start, length) in enumerate(spans):
        edit = Edit("a.md", start, start + length - 1, f"new {number}\n")
        if edit.end <= len(lines) and not any(clash(edit, other) or other.start == start for other in edits):
            edits.append(edit)
    for edit in sorted(edits, key=lambda edit: -edit.start):
        lines[edit.start - 1 : edit.end] = [edit.text.replace("\n", note.newline)]
    assert apply_edits({"a.md": note}, edits).get("a.md", note).data == mark + "".join(lines).encode(encoding)


STALE = [
    "- The API listens on port 8080.",
    "1. The API listens\n   on port 8080.",
    "> The API listens on port 8080.",
    "\nThe API listens on port 8080.\n",
    "\n| what |\n|---|\n| The API listens on port 8080 |\n",
    "\n## R-001 Port\n- Rule: The API listens on port 8080.\n- Status: confirmed\n",
    "\n<!-- BEGIN generated -->\n- The API listens on port 8080.\n<!-- END generated -->\n",
    "- Start it with `make up -z`.",
    "- Currently working on ticket 4000, about half done.",
    "- [Ships](shipping.md)",
    "- Backups are restored with `restore --only ledger`.",
]
BYSTANDERS = ["\n# Heading {} \n", "\n<!-- remark {} -->\n", "\n```\nkeep\t{}\n```\n", "\n第{}条不变。\n"]
NOTES = st.tuples(
    st.sampled_from(["", "---\nodd: [key\n---\n"]),
    st.lists(st.sampled_from(STALE + BYSTANDERS), min_size=1, max_size=5),
    st.sampled_from(["", "\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
_names = itertools.count()


@tries(12)
@given(
    st.dictionaries(st.sampled_from(["MEMORY.md", "index.md", "a.md", "old/shipping.md"]), NOTES, min_size=1),
    st.randoms(use_true_random=False),
)
def test_any_of_a_dreams_changes_apply_in_any_order_and_undo_restores(drawn, random):
    memory, database, numbers = Memory(f"store {next(_names)}"), open_database(), itertools.count(700)
    store, kept = find_store(database, [f"name:{memory.name}"]), []
    for path, (front, blocks, end, newline, encoding) in drawn.items():
        text = front + "\n".join(block.format(next(numbers)) for block in blocks) + end
        notes.write(database, store, path, text.replace("\n", newline).encode(encoding), None, "ann")
        kept += [(path, line) for line in text.split("\n") if line.startswith(("keep", "第"))]
    for day in (1, 2):
        chat = Chat(start=f"2026-03-0{day}").user(f"Day {day}.").shell("make up -z", "unknown flag: -z", True)
        memory.add_session(chat.shell("make up", "ok").user("The API listens on port 9090 now.").messages)
    before, dream = notes.stored_notes(database, store), memory.dream()
    chosen = random.sample(dream.changes, random.randint(1, len(dream.changes)))
    for change in chosen:
        assert memory.accept(dream, [change.number]).done == (change.number,)
    after = notes.stored_notes(database, store)
    for path, line in kept:
        old, new = Note(path, before[path]), Note(path, after[path])
        assert new.decoded.mark == old.decoded.mark
        assert line in new.text.split(old.newline)
    assert not memory.undo(dream).stale
    assert notes.stored_notes(database, store) == before
    memory.accept(dream, [change.number for change in chosen])
    assert notes.stored_notes(database, store) == after
