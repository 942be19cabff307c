"""Working out what an erasure changes. Nothing is written here: a preview is a plan's receipts."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sqlalchemy import Update, select, update

from dreamwell.database.connection import Database
from dreamwell.database.schema import all_tables
from dreamwell.dream.forgetting.answers import ModelWork, find_model_work
from dreamwell.dream.forgetting.erasers import Eraser, QuoteEraser, SessionEraser, TextEraser
from dreamwell.dream.forgetting.names import new_names, references
from dreamwell.dream.forgetting.outputs import Outputs, files_written, find_outputs
from dreamwell.dream.forgetting.receipt import Receipt, Resting
from dreamwell.dream.forgetting.reports import CleanedDream, Cleaner, hidden_changes
from dreamwell.dream.forgetting.spellings import other_spellings
from dreamwell.dream.journal import decided_changes, list_dreams, load_dream
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import parse_claims
from dreamwell.notes.erasure import Content, Rewrite, read_contents
from dreamwell.recall.layers import scratchpads
from dreamwell.spans import splice
from dreamwell.text import encodable

_CITED_LINE = re.compile(r":\d")


@dataclass(frozen=True)
class Holdings:
    """A store's notes and dreams, read once."""

    store: Store
    contents: list[Content]
    unread: list[str]
    dreams: list[Dream]
    user_outputs: dict[str, list[Content]]
    """By dream, its files in a folder that the user named, if it has any."""


@dataclass(frozen=True)
class StorePlan:
    """All that changes in one store."""

    store: Store
    rewrite: Rewrite
    removed_sessions: tuple[str, ...]
    dreams: tuple[CleanedDream, ...]
    model_work: ModelWork
    outputs: Outputs
    records: tuple[Update, ...]
    unread: tuple[str, ...]
    receipt: Receipt


@dataclass(frozen=True)
class ErasurePlan:
    stores: tuple[StorePlan, ...]
    texts: Sequence[str]
    """What goes from the archive, and stays out of later imports."""
    scratchpads: Mapping[str, Sequence[str]]
    """Their ids, by that of their store."""

    def receipts(self, *, erased: bool) -> dict[str, Receipt]:
        """By store id. A scratchpad is counted with its store."""
        own = {part.store.id: part.receipt for part in self.stores}
        receipts = {}
        for id, pad_ids in self.scratchpads.items():
            pads = [own[pad] for pad in pad_ids]
            receipts[id] = replace(
                own[id],
                erased=erased,
                scratch_notes=sum(len(pad.notes) for pad in pads),
                similar=(*own[id].similar, *("a scratchpad" for pad in pads for _ in pad.similar)),
            )
        return receipts


def plan_text(
    database: Database, stores: Sequence[Store], text: str, *, any_spelling: bool = False
) -> ErasurePlan:
    """The plan for erasing a text from these stores and their scratchpads."""
    if not text.strip():
        raise BadInput("there is no text to forget")
    if encodable(text) != text:
        raise BadInput("the text to forget is not valid Unicode")
    every_store, pads = _with_scratchpads(database, stores)
    holdings = [read_holdings(database, store) for store in every_store]
    texts = [text]
    if any_spelling:
        for held in holdings:
            texts += other_spellings(database, held.store.id, held.contents, text, erase=lambda kept: kept)
    eraser = TextEraser(database, [store.id for store in every_store], dict.fromkeys(texts))
    for held in holdings:
        for content in held.contents:
            eraser.learn_source(content.text)
        for dream in held.dreams:
            for change in dream.changes:
                eraser.learn_change(change)
    parts = []
    for held in holdings:
        part = plan_store(database, held, eraser)
        similar = other_spellings(database, held.store.id, held.contents, text, erase=part.rewrite.words)
        parts.append(replace(part, receipt=replace(part.receipt, similar=tuple(similar.values()))))
    return ErasurePlan(tuple(parts), eraser.texts, pads)


def plan_sessions(
    database: Database, doomed: Mapping[Store, Collection[str]], quoting: Sequence[Store] = ()
) -> ErasurePlan:
    """The plan for erasing sessions from the stores that hold them, and their words from `quoting` stores."""
    ids = {store.id: sessions for store, sessions in doomed.items()}
    holders, pads = _with_scratchpads(database, list(doomed))
    eraser = SessionEraser(database, ids)
    parts = [plan_store(database, read_holdings(database, store), eraser) for store in holders]
    quotes = plan_quotes(database, doomed, [store for store in quoting if store.id not in ids])
    return ErasurePlan((*parts, *quotes.stores), texts=(), scratchpads={**pads, **quotes.scratchpads})


def plan_quotes(
    database: Database, doomed: Mapping[Store, Collection[str]], quoting: Sequence[Store]
) -> ErasurePlan:
    """The plan for erasing what the `quoting` stores quote from other stores' sessions."""
    every_store, pads = _with_scratchpads(database, quoting)
    eraser = QuoteEraser(database, {store.id: sessions for store, sessions in doomed.items()})
    parts = [plan_store(database, read_holdings(database, store), eraser) for store in every_store]
    return ErasurePlan(tuple(parts), texts=(), scratchpads=pads)


def read_holdings(database: Database, store: Store) -> Holdings:
    contents, unread = read_contents(database, store)
    dreams = [load_dream(database, entry.id) for entry in list_dreams(database, store.id)]
    user_outputs = {}
    for dream in dreams:
        if files := files_written(database, dream):
            user_outputs[dream.id] = [
                Content(path, (folder / path).read_bytes(), "current") for folder, path in files
            ]
    return Holdings(store, contents, unread, dreams, user_outputs)


def plan_store(database: Database, held: Holdings, eraser: Eraser, lost: Collection[str] = ()) -> StorePlan:
    """What the eraser changes in one store. `lost` has the hashes of versions that are gone already."""
    store = held.store
    rewrite = _rewrite_for(held, eraser)
    rewritten = [content for content in held.contents if rewrite.changes(content.data)]
    paths = {content.path for content in rewritten}
    paths.update(content.path for content in held.contents if content.path in rewrite.names)

    lost_hashes = {*lost, *(content.hash for content in rewritten)}
    cleaner = Cleaner(eraser, rewrite, lost_hashes, with_user_output=held.user_outputs.keys())
    exposed = {dream.id for dream in held.dreams if cleaner.has_read_it(dream)}
    others = {dream.id for dream in held.dreams} - exposed
    work = find_model_work(database, store.id, cleaner, exposed, others)
    cleaned = []
    stopped = 0
    for dream in held.dreams:
        hidden = hidden_changes(database, dream)
        if result := cleaner.cleaned(dream, hidden, stop=dream.id in work.stopped_jobs):
            cleaned.append(result)
            if result.dream.status != dream.status:
                stopped += 1
    outputs = find_outputs(database, store.id, held.dreams, {result.dream.id for result in cleaned}, rewrite)
    output_names = [str(folder) for folder in outputs.folders]
    output_names += [str(folder / rewrite.names.get(path, path)) for folder, path in outputs.files]

    events = eraser.events_in(store.id)
    records = tuple(_rewritten_records(database, store, rewrite))
    unread = tuple(map(rewrite.words, held.unread))
    receipt = Receipt(
        store=store.name,
        erased=False,
        sessions=len(events),
        events=sum(events.values()),
        notes=tuple(sorted({rewrite.names.get(path) or rewrite.words(path) for path in paths})),
        dreams=len(cleaned),
        claims=tuple(_unsupported_claims(database, held, eraser, rewrite)),
        changes=sum(result.withdrawn for result in cleaned),
        stopped=stopped,
        tasks=len(work.tasks),
        answers=len(work.answers),
        outputs=tuple(map(rewrite.words, output_names)),
        records=len(records),
        unreached=tuple(f"Could not look in {file}." for file in unread),
    )
    return StorePlan(
        store=store,
        rewrite=rewrite,
        removed_sessions=tuple(filter(eraser.removes, events)),
        dreams=tuple(cleaned),
        model_work=work,
        outputs=outputs,
        records=records,
        unread=unread,
        receipt=receipt,
    )


def _with_scratchpads(
    database: Database, stores: Sequence[Store]
) -> tuple[list[Store], dict[str, list[str]]]:
    """These stores and their scratchpads, once each, and the ids of the scratchpads by store."""
    pads = {store.id: scratchpads(database, store) for store in stores}
    pad_stores = {pad.id: pad for own in pads.values() for pad in own}
    every_store = {store.id: store for store in stores} | pad_stores
    ids = {id: [pad.id for pad in own] for id, own in pads.items() if id not in pad_stores}
    return list(every_store.values()), ids


def _rewrite_for(held: Holdings, eraser: Eraser) -> Rewrite:
    drafts = []
    for dream in held.dreams:
        drafts += [(edit.path, edit.text) for change in dream.changes for edit in change.edits]
        drafts += [(content.path, content.text) for content in held.user_outputs.get(dream.id, ())]
    names = new_names(eraser, held.contents, drafts)

    # A note comes by several times: as it is now, in history, and in each dream.
    @cache
    def words(text: str) -> str:
        return splice(text, [*references(text, names), *eraser.find(text)])

    return Rewrite(words, eraser.texts, names)


def _unsupported_claims(
    database: Database, held: Holdings, eraser: Eraser, rewrite: Rewrite
) -> Iterator[Resting]:
    """The current claims that cite what goes, or that a dream wrote on the strength of it."""
    written = set()
    for accepted in decided_changes(database, held.store.id, "accepted"):
        for cited in accepted.change.evidence:
            if eraser.touches(cited.session, cited.line) or eraser.spoils(
                cited.quote, cited.session, cited.line
            ):
                written.add(accepted.change.proposal.text)
    telling = {max(re.findall(r"[^\W_]+", text), key=len, default="") for text in written}
    current = [content for content in held.contents if content.place == "current"]
    for content in sorted(current, key=lambda content: content.path):
        # Parsing is slow, and most notes cite nothing.
        if not (_CITED_LINE.search(content.text) or any(word in content.text for word in telling)):
            continue
        for claim in parse_claims(content.text):
            if claim.text in written or any(
                eraser.touches(cited.session, cited.line) for cited in claim.evidence
            ):
                path = rewrite.names.get(content.path) or rewrite.words(content.path)
                yield Resting(path, claim.start, rewrite.words(claim.text))


def _rewritten_records(database: Database, store: Store, rewrite: Rewrite) -> Iterator[Update]:
    """A statement for each value that changes in a column that the schema marks as `FREE_TEXT`."""
    for table in all_tables().sorted_tables:
        for column in table.c:
            if not column.info.get("free_text"):
                continue
            own = table.c.store == store.id
            with database.read() as connection:
                values: Sequence[Any] = connection.scalars(select(column).where(own).distinct()).all()
            for old in filter(None, values):
                new = rewrite.words(old)
                if new != old:
                    yield update(table).where(own, column == old).values({column.name: new})
