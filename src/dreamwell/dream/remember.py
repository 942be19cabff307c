"""A claim that an agent writes during a session. Nobody reviews it, so only the gate can confirm it.

In an untrusted store the public can steer the agent, so there nothing does until a dream has read it.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dreamwell.database.connection import Database
from dreamwell.dream.changes import holds_anew
from dreamwell.dream.edits import apply_edits
from dreamwell.dream.gate.check import Passed, bears_on, check
from dreamwell.dream.gate.dating import check_dates
from dreamwell.dream.gate.evidence import CheckedEvidence, look_up
from dreamwell.dream.gate.labelling import with_plain_labels
from dreamwell.dream.inputs import open_record
from dreamwell.dream.proposal import Edit, Evidence, Proposal, Target
from dreamwell.dream.prose import wording
from dreamwell.dream.record import Record, cite
from dreamwell.dream.report import Options, Refused
from dreamwell.dream.run import begin
from dreamwell.dream.sources import Sources
from dreamwell.dream.writing.entries import evidence_text, field
from dreamwell.dream.writing.layout import Layout
from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound
from dreamwell.notes import store as stored
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Status
from dreamwell.notes.labels import language_of
from dreamwell.notes.note import Note
from dreamwell.notes.staging import lock_file
from dreamwell.notes.untrusted import check_nothing_confirmed, check_open_to_agents, check_written_by
from dreamwell.redaction import find_secrets
from dreamwell.search.query import search
from dreamwell.sessions.events import Event
from dreamwell.text import clip, holds_quote, squeeze, unspaced

_RECENT_SESSIONS = 12
_TRUST = ("content", "assistant", "tool", "user")
_TRIES = 20
_PAUSES = (0.3, 1.2)
_LEFT_TO_A_DREAM = "in an untrusted store, only a dream confirms"


@dataclass(frozen=True)
class Remembered:
    path: str
    status: Status
    written: bool
    """False if the notes said so already."""
    why: str = ""
    """What kept it from being confirmed."""


def remember(
    database: Database,
    store: Store,
    claim: Proposal,
    quotes: Sequence[str],
    author: str,
    *,
    corrects: str = "",
) -> Remembered:
    """Add `claim`, with the status that its quotes earn and at most the one that it asks for.

    Raises `BadInput` for what may not be written at all, and for a correction that the gate refuses.
    """
    from filelock import FileLock

    claim = replace(claim, text=squeeze(claim.text), condition=squeeze(claim.condition), by_model=True)
    if not claim.text:
        raise BadInput("the claim is empty")
    lock = lock_file(database, store).with_suffix(".remember")
    lock.parent.mkdir(exist_ok=True, mode=0o700)
    # Two claims at once would be given one id.
    with FileLock(lock, mode=0o600):
        record = read_record(database, store)
        found = {quote: _find(database, store, record, quote) for quote in quotes}
        claim = replace(claim, evidence=tuple(filter(None, found.values())))
        lost = "; ".join(f"no session says “{clip(quote, 60)}”" for quote in found if not found[quote])
        if corrects:
            return _correct(database, store, record, claim, corrects, author, lost)
        passed, why = _as_an_agents(record, claim)
        status = passed.proposal.status
        if why and lost:
            why = lost
        same = find_same_claim(record, claim) or find_same_claim(record, passed.proposal)
        if same and not holds_anew(claim, same.claim):
            if same.claim.status != "unconfirmed" or status != "confirmed":
                return Remembered(same.path, same.claim.status or status, written=False, why=why)
            passed = replace(passed, proposal=replace(passed.proposal, action="confirm", targets=(same,)))
        edits = edits_of(record, Layout(record), passed)
        _write(database, store, record, edits, author)
        return Remembered(edits[0].path, status, written=True, why=why)


def await_quotes(database: Database, gather: Callable[[], Sources], quotes: Sequence[str]) -> Store:
    """Import a few times, until the quotes are there: agents write their transcripts a little late."""
    for pause in _PAUSES:
        store = gather().store
        record = read_record(database, store)
        if all(_find(database, store, record, quote) for quote in quotes):
            return store
        time.sleep(pause)
    return gather().store


def read_record(database: Database, store: Store) -> Record:
    dream, notes = begin(database, Sources(store), Options())
    return open_record(database, store, dream, notes)


def earned_status(record: Record, claim: Proposal) -> tuple[Passed, str]:
    """Return the claim at the status that it has earned, and why that is less than it asked for.

    Raises `BadInput` for a claim that may not be written even as unconfirmed.
    """
    for words in claim.new_words:
        if secrets := find_secrets(words, record.secret_patterns):
            raise BadInput(f"its text holds a secret ({secrets[0]})")
    doubted = replace(claim, status="unconfirmed")
    asked, lesser = check(record, [claim, doubted])
    found = look_up(record, claim.evidence).values()
    sources = [source for source in found if isinstance(source, CheckedEvidence)]
    bears = bears_on(claim.text, sources)
    if isinstance(asked, Passed) and bears:
        return asked, ""
    if isinstance(lesser, Refused) or not bears:
        _refuse_planted(record, claim, sources)
        lesser = Passed(replace(with_plain_labels(record, doubted), evidence=()), frozenset())
    if isinstance(asked, Refused):
        return lesser, asked.reason
    return lesser, "its evidence is about something else"


def _as_an_agents(record: Record, claim: Proposal) -> tuple[Passed, str]:
    """Do what `earned_status` does, within what an agent may write.

    Raises `BadInput` for a wrong date too, which would mislead even in an unconfirmed claim.
    """
    found = look_up(record, claim.evidence).values()
    sources = [source for source in found if isinstance(source, CheckedEvidence)]
    dates = check_dates(record, claim, sources)
    if faults := dates.faults + (dates.unfounded if sources else []):
        raise BadInput("; ".join(faults))
    passed, why = earned_status(record, claim)
    if record.untrusted and passed.proposal.status == "confirmed":
        return replace(passed, proposal=replace(passed.proposal, status="unconfirmed")), _LEFT_TO_A_DREAM
    return passed, why


def find_same_claim(record: Record, claim: Proposal) -> Target | None:
    """Return the claim of the notes that has these words and this condition, if there is one."""

    def gist(text: str, condition: str) -> tuple[str, str]:
        return squeeze(text).casefold().rstrip(".。"), squeeze(condition).casefold()

    wanted = gist(claim.text, claim.condition)
    for target in record.claims:
        if gist(target.claim.text, target.claim.condition) == wanted:
            return target
    return None


def edits_of(record: Record, layout: Layout, passed: Passed) -> tuple[Edit, ...]:
    """Return the edits that write the claim. One without evidence gets no line for it."""
    edits = layout.edits(passed)
    if passed.proposal.evidence:
        return edits
    language = language_of(passed.proposal.text)
    empty = field("evidence", evidence_text(record, passed, language), language)
    return tuple(replace(edit, text=edit.text.replace(empty, "")) for edit in edits)


def claims_named(record: Record, name: str) -> list[Target]:
    """Return the claim with this id (`R-007`) or at this `PATH:LINE`, or all those of this note."""
    path, _, line = name.rpartition(":")
    found = []
    for target in record.claims:
        claim = target.claim
        is_at_line = target.path == path and line.isdecimal() and claim.start <= int(line[:9]) <= claim.end
        if is_at_line or name in (target.path, claim.id or None):
            found.append(target)
    if not found:
        raise NotFound(f"there is no claim {name}; give an id such as R-007, or PATH:LINE")
    return found


def _correct(
    database: Database, store: Store, record: Record, claim: Proposal, name: str, author: str, lost: str
) -> Remembered:
    """Replace the named claim's words. `lost` says which quotes were not found."""
    target, *others = claims_named(record, name)
    if others:
        raise BadInput(f"{name} names {len(others) + 1} claims; give PATH:LINE")
    if record.untrusted:
        check_open_to_agents(target.path)
        if target.claim.status == "confirmed":
            raise BadInput(f"{name} is confirmed. Remember the new fact beside it, and a dream will close it")
        if target.claim.status != "unconfirmed":
            check_written_by(database, store, record.notes[target.path], author)
    said = claim.said_on if record.is_about_person and target.claim.fields else ""
    claim = replace(claim, action="correct", targets=(target,), since=claim.since or said)
    passed, why = _as_an_agents(record, claim)
    if not passed.proposal.evidence:
        raise BadInput(f"{name} was not corrected: {lost or why}")
    edits = Layout(record).edits(passed)
    _write(database, store, record, edits, author)
    path = next(edit.path for edit in reversed(edits) if edit.path != record.index) if claim.closes else ""
    return Remembered(path or target.path, passed.proposal.status, written=True, why=why)


def _refuse_planted(record: Record, claim: Proposal, sources: Sequence[CheckedEvidence]) -> None:
    """Raise `BadInput` for a stranger's order, which even marked unconfirmed would reach later sessions."""
    is_rule = claim.kind in ("rule", "trap")
    fetched = any(source.evidence.origin == "content" for source in sources)
    if fetched and (is_rule or claim.kind == "preference" or wording.is_instruction(claim.text)):
        raise BadInput("fetched content supports a fact about that content, never an instruction")
    if record.untrusted and (is_rule or wording.grants_permission(claim.text)):
        raise BadInput("in an untrusted store, a rule or a permission takes a tool's outcome")


def _find(database: Database, store: Store, record: Record, quote: str) -> Evidence | None:
    """Return the most trusted event that holds the quote, and among those the latest."""
    wanted = unspaced(quote)
    if not wanted:
        return None

    def best(sessions: Sequence[str]) -> Evidence | None:
        found = []
        for session in sessions:
            events = _holding(record.events(session), wanted)
            found += [cite(session, event, squeeze(quote)) for event in events]
        return max(
            reversed(found), key=lambda cited: (_TRUST.index(cited.origin), cited.time or 0), default=None
        )

    latest = sorted(record.sessions, key=lambda session: session.ended or float("inf"))[-_RECENT_SESSIONS:]
    near = best([session.id for session in latest])
    if (near and near.origin != "assistant") or len(latest) == len(record.sessions):
        return near
    hits = search(database, [store], quote, within=["sessions"], limit=_RECENT_SESSIONS)
    return best([hit.source for hit in hits if hit.source in record.short_ids]) or near


def _holding(events: Sequence[Event], quote: str) -> Iterator[Event]:
    """Yield the events that hold the quote and could support a claim."""
    # A call counts once it has run, and never if it was to our own tools: they only repeat the agent.
    ran = {event.call for event in events if event.kind == "result" and event.origin != "recalled"}
    for event in events:
        is_usable = event.origin != "recalled" and (event.kind != "call" or event.call in ran)
        if is_usable and holds_quote(event.text, quote):
            yield event


def _write(database: Database, store: Store, record: Record, edits: Sequence[Edit], author: str) -> None:
    """Make all of the edits, or take back those that were made and raise."""
    notes = record.notes
    if record.untrusted:
        # A claim's words could be a label, which would fall to the claim above it.
        for path, note in apply_edits(notes, edits).items():
            check_nothing_confirmed(notes.get(path), note, may_cite=True)
    written: list[tuple[Note | None, Note]] = []
    try:
        for path in dict.fromkeys(edit.path for edit in edits):
            own = [edit for edit in edits if edit.path == path]
            written.append(_write_note(database, store, notes.get(path), own, author))
    except DreamwellError:
        for old, new in reversed(written):
            if old:
                stored.write(database, store, new.path, old.data, new.hash, author)
            else:
                stored.delete(database, store, new.path, new.hash, author)
        raise


def _write_note(
    database: Database, store: Store, note: Note | None, edits: Sequence[Edit], author: str
) -> tuple[Note | None, Note]:
    """Edit one note, and return it as it was and as it is.

    New lines can still be added to a note that someone edited meanwhile. A replacement cannot.
    """
    path, tries = edits[0].path, 0
    while True:
        new = apply_edits({path: note} if note else {}, edits)[path] or Note(path, b"")
        try:
            stored.write(database, store, path, new.data, note.hash if note else None, author)
        except Conflict:
            tries += 1
            if tries == _TRIES or any(edit.end >= edit.start for edit in edits):
                raise
            note = stored.read(database, store, path)
        else:
            return note, new
