"""`forget`: erasing a text, a session or a store from everywhere that Dreamwell keeps it.

The agent's own transcript files are not ours to change. An erasure that was cut short is finished by
repeating it.
"""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import msgspec
from sqlalchemy import delete, func, select, update

from dreamwell.database.blobs import drop_unused_blobs
from dreamwell.database.connection import Database
from dreamwell.database.schema import all_tables
from dreamwell.database.schema.stores import blobs, stores
from dreamwell.dream.edits import touched
from dreamwell.dream.journal import decide, decided_changes, list_dreams, load_dream, save_dream
from dreamwell.dream.output import outputs_folder
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.report import Change, Dream
from dreamwell.dream.spellings import all_versions, other_spellings, remnants
from dreamwell.home import prepared_folder
from dreamwell.notes import erasure
from dreamwell.notes.history import Version, history, redact_version
from dreamwell.notes.store import scan
from dreamwell.notes.stores import Store, store_of_folder
from dreamwell.recall.layers import scratchpads
from dreamwell.search.entries import drop_index
from dreamwell.sessions import archive
from dreamwell.tasks.ledger import erase_answers

_Gone = Callable[[str, int], bool]
"""Whether the event at this session and line is erased."""


@dataclass(frozen=True)
class Resting:
    """A claim whose evidence is erased. It stays, for its owner to judge."""

    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Receipt:
    """What was erased, or in a preview what would be. It never repeats the text."""

    store: str
    erased: bool
    sessions: int
    events: int
    notes: tuple[str, ...]
    dreams: int
    claims: tuple[Resting, ...] = ()
    scratch_notes: int = 0
    """Notes in its scratchpads, whose names are their owners' business."""
    similar: tuple[str, ...] = ()
    """One place for each spelling that differs from the text in capitals or gaps alone. These stay."""

    @property
    def is_empty(self) -> bool:
        return not (self.sessions or self.notes or self.dreams or self.scratch_notes or self.similar)


def forget_text(database: Database, store: Store, text: str, *, preview: bool = False) -> Receipt:
    """The match is exact. The receipt says where other spellings of it stay."""
    events = set(archive.erase_text(database, store.id, text, dry_run=True))
    places = erasure.erase_text(database, store, text, dry_run=True)
    resting = list(_resting(database, store, lambda session, line: (session, line) in events))
    texts = [text, *remnants(database, store, text)]
    similar = other_spellings(database, store, text, texts[1:])
    pads = [forget_text(database, pad, text, preview=preview) for pad in scratchpads(database, store)]

    def hidden(shown: str) -> str:
        return reduce(lambda rest, each: rest.replace(each, erasure.FORGOTTEN), texts, shown)

    receipt = Receipt(
        store.name,
        not preview,
        len({session for session, _ in events}),
        len(events),
        tuple(sorted({hidden(place.path) for place in places})),
        sum(_holds(dream, [text]) for dream in _dreams(database, store)),
        tuple(Resting(hidden(each.path), each.line, hidden(each.text)) for each in resting),
        sum(len(pad.notes) for pad in pads),
        (*similar.values(), *("a scratchpad" for pad in pads for _ in pad.similar)),
    )
    if not preview:
        archive.erase_text(database, store.id, text)
        try:
            # The text goes last: once it is gone, a repeat could not find what was made of it.
            for each in (*texts[1:], text):
                erasure.erase_text(database, store, each)
        finally:
            _erase_derived(database, store, texts, lambda session, line: False)
    return receipt


def forget_sessions(database: Database, store: Store, ids: list[str], *, preview: bool = False) -> Receipt:
    """The sessions go with their subagents', and so do the words that notes and dreams quote from them."""
    every = archive.list_sessions(database, store.id)
    doomed = {
        each.id: each.events for each in every if each.id in ids or each.id.partition("/agent-")[0] in ids
    }

    def gone(session: str, line: int) -> bool:
        return session in doomed

    quotes = _quotes(database, store, store, gone)
    pads = {pad: _quotes(database, store, pad, gone) for pad in scratchpads(database, store)}
    receipt = Receipt(
        store.name,
        not preview,
        len(doomed),
        sum(doomed.values()),
        tuple(sorted(set(quotes.values()))),
        sum(not doomed.keys().isdisjoint(dream.inputs.sessions) for dream in _dreams(database, store)),
        tuple(_resting(database, store, gone)),
        sum(len(set(held.values())) for held in pads.values()),
    )
    if not preview:
        for holder, held in {**pads, store: quotes}.items():
            for quote in held:
                erasure.erase_text(database, holder, quote)
            _erase_derived(database, holder, list(held), gone)
        archive.delete_sessions(database, store.id, ids)
        _raise_erasures(database, store)
    return receipt


def forget_store(database: Database, store: Store, *, preview: bool = False, drop: bool = False) -> Receipt:
    """Files in a folder of the owner's stay.

    So does an empty store that keeps its transcripts from being imported again, unless it is to `drop` too.
    """
    sessions = archive.list_sessions(database, store.id)
    paths = {version.path for version in history(database, store) if version.path}
    dreams = list(_dreams(database, store))
    pads = [forget_store(database, pad, preview=preview, drop=drop) for pad in scratchpads(database, store)]
    receipt = Receipt(
        store.name,
        not preview,
        len(sessions),
        sum(each.events for each in sessions),
        tuple(sorted(paths)),
        len(dreams),
        scratch_notes=sum(len(pad.notes) for pad in pads),
    )
    if not preview:
        _erase_files(database, store, dreams, lambda file: True)
        erasure.erase_notes(database, store)
        if store.folder and store.folder.is_relative_to(database.home.resolve() / "notes"):
            shutil.rmtree(store.folder, ignore_errors=True)
        archive.delete_sessions(database, store.id, [session.id for session in sessions])
        with database.write() as connection:
            for table in reversed(all_tables().sorted_tables):
                if "store" in table.c and not table.info.get("outlives_erasure"):
                    connection.execute(delete(table).where(table.c.store == store.id))
                elif blank := {column.name: None for column in table.c if column.info.get("free_text")}:
                    connection.execute(update(table).where(table.c.store == store.id).values(blank))
            if drop:
                connection.execute(delete(stores).where(stores.c.id == store.id))
        _raise_erasures(database, store)
    return receipt


def forget_version(database: Database, store: Store, id: str, author: str) -> Version:
    """Redact an old version of a note, and drop the changes that dreams made out of it."""
    version = redact_version(database, store, id, author)
    _erase_derived(database, store, [], lambda session, line: False)
    return version


def _dreams(database: Database, store: Store) -> Iterator[Dream]:
    return (load_dream(database, entry.id) for entry in list_dreams(database, store.id))


def _cited(database: Database, store: Store, gone: _Gone) -> Callable[[str, int], bool]:
    """`gone`, for the short ids that notes hold."""
    ids = [session.id for session in archive.list_sessions(database, store.id)]

    def is_named(prefix: str, id: str) -> bool:
        head, _, agent = prefix.partition("/")
        return (
            id.startswith(head)
            and bool(agent) == ("/" in id)
            and id.partition("/agent-")[2].startswith(agent.removeprefix("agent-"))
        )

    return lambda prefix, line: any(gone(id, line) for id in ids if is_named(prefix, id))


def _resting(database: Database, store: Store, gone: _Gone) -> Iterator[Resting]:
    cited = _cited(database, store, gone)
    accepted = [each.change for each in decided_changes(database, store.id, "accepted")]
    texts = {
        change.proposal.text
        for change in accepted
        if any(gone(each.session, each.line) for each in change.evidence)
    }
    for path, note in scan(database, store).notes.items():
        for claim in note.claims:
            if any(cited(each.session, each.line) for each in claim.evidence) or claim.text in texts:
                yield Resting(path, claim.start, claim.text)


def _quotes(database: Database, store: Store, holder: Store, gone: _Gone) -> dict[str, str]:
    """Each citation with its quote, as any version of a note in `holder` spells it, and that note's path."""
    cited = _cited(database, store, gone)
    scan(database, holder)
    found = {}
    for note in all_versions(database, holder):
        citations = [each for claim in note.claims for each in claim.evidence]
        for each in (each for each in citations if each.quote and cited(each.session, each.line)):
            whole = f'{each.session}:{each.line} "{each.quote}"'
            found[whole if whole in note.text else each.quote] = note.path
    return found


def _holds(value: object, texts: list[str]) -> bool:
    stored = msgspec.json.encode(value)
    spellings = (form for text in texts for form in (text, " ".join(text.split())))
    return any(msgspec.json.encode(form)[1:-1] in stored for form in spellings)


def _erase_derived(database: Database, store: Store, texts: list[str], gone: _Gone) -> None:
    def is_clean(item: object, evidence: tuple[Evidence, ...] = ()) -> bool:
        return not _holds(item, texts) and not any(gone(each.session, each.line) for each in evidence)

    dreams = list(_dreams(database, store))
    _erase_files(database, store, dreams, lambda file: any(erasure.holds(file, text) for text in texts))
    for dream in dreams:
        _erase_from_dream(database, dream, is_clean, gone)
    erase_answers(database, store.id)
    _erase_marked(database, store, texts)
    _raise_erasures(database, store)


def _erase_marked(database: Database, store: Store, texts: list[str]) -> None:
    """From the tables and columns that the schema marks `TRANSIENT` or `FREE_TEXT`."""
    with database.write() as connection:
        for table in all_tables().sorted_tables:
            if table.info.get("transient"):
                connection.execute(delete(table).where(table.c.store == store.id))
            for column in (column for column in table.c if column.info.get("free_text")):
                for text in (text for text in texts if "\0" not in text):
                    erased = {column.name: func.replace(column, text, erasure.FORGOTTEN)}
                    connection.execute(update(table).where(table.c.store == store.id).values(erased))


def _erase_from_dream(database: Database, dream: Dream, is_clean: Callable[..., bool], gone: _Gone) -> None:
    with database.read() as connection:
        lost = {
            path
            for path, hash in dream.inputs.notes.items()
            if not connection.scalar(select(blobs.c.hash).where(blobs.c.hash == hash))
        }
    spoiled = [
        each for each in dream.changes if not is_clean(each, each.evidence) or lost & touched(each.edits)
    ]
    # A change cannot be applied without the accepted ones that it shares a note with.
    lost |= touched(
        edit for each in spoiled if each.decision in ("accepted", "accepting") for edit in each.edits
    )
    spoiled += [each for each in dream.changes if each not in spoiled and lost & touched(each.edits)]
    notes = {path: hash for path, hash in dream.inputs.notes.items() if path not in lost and is_clean(path)}
    sessions = {id: count for id, count in dream.inputs.sessions.items() if not gone(id, 0)}
    cleaned = replace(
        dream,
        status=dream.status if dream.status == "completed" else "failed",
        options=dream.options if is_clean(dream.options) else replace(dream.options, focus=""),
        inputs=replace(
            dream.inputs,
            notes=notes,
            sessions=sessions,
            skipped=tuple(filter(is_clean, dream.inputs.skipped)),
        ),
        output=None if dream.output and not Path(dream.output).exists() else dream.output,
        changes=tuple(replace(each, decision="open") for each in dream.changes if each not in spoiled),
        leads=tuple(each for each in dream.leads if is_clean(each, each.evidence)),
        held=tuple(each for each in dream.held if is_clean(each, each.evidence)),
        refused=tuple(filter(is_clean, dream.refused)) if sessions == dream.inputs.sessions else (),
        verdicts=tuple(each for each in dream.verdicts if is_clean(each, each.evidence)),
        remarks=tuple(filter(is_clean, dream.remarks)),
    )
    save_dream(database, cleaned)
    for change in (change for change in spoiled if change.decision != "open"):
        decide(database, dream, [_husk(change, is_clean)], change.decision)


def _husk(change: Change, is_clean: Callable[..., bool]) -> Change:
    """What is kept of a decided change: enough that a rejected one stays away and a trap stays known."""
    proposal = change.proposal
    proposal = (
        proposal
        if is_clean(proposal) and not proposal.targets and change.decision == "accepted"
        else Proposal(change.action, "")
    )
    path = change.path if is_clean(change.path) else ""
    return replace(
        change,
        path=path,
        summary=proposal.summary,
        before="",
        after="",
        evidence=(),
        edits=(),
        proposal=proposal,
    )


def _erase_files(
    database: Database, store: Store, dreams: list[Dream], is_unwanted: Callable[[Path], bool]
) -> None:
    for folder in (outputs_folder(database, store.id), Path(prepared_folder(str(database.home), store.id))):
        shutil.rmtree(folder, ignore_errors=True)
    # A folder that the user named may have gained files of their own, so only the dream's are looked at.
    for dream in (dream for dream in dreams if dream.output):
        for path in {
            *dream.inputs.notes,
            *touched(edit for change in dream.changes for edit in change.edits),
        }:
            file = Path(dream.output or "", path)
            if (
                not Path(path).is_absolute()
                and file.is_file()
                and not store_of_folder(database, Path(dream.output or ""))
                and is_unwanted(file)
            ):
                file.unlink()


def _raise_erasures(database: Database, store: Store) -> None:
    with database.write() as connection:
        connection.execute(
            update(stores).where(stores.c.id == store.id).values(erasures=stores.c.erasures + 1)
        )
        drop_unused_blobs(connection)
    drop_index(database, store.id)
