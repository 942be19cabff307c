"""`forget`, for every door: which stores it reaches, and what it has to leave."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import select

from dreamwell.app.hook_files import refresh_stores
from dreamwell.database.connection import Database
from dreamwell.database.schema.server import store_details
from dreamwell.documents.corpora import list_corpora
from dreamwell.dream.forgetting import Receipt, forget_store
from dreamwell.dream.forgetting.carrying_out import carry_out
from dreamwell.dream.forgetting.plan import ErasurePlan, plan_quotes, plan_sessions, plan_text
from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Runner
from dreamwell.dream.sources import folder_store
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store, get_store, list_stores
from dreamwell.notes.erasure import FORGOTTEN, Content, read_contents
from dreamwell.notes.moving import folder_notes
from dreamwell.recall.layers import shared_of
from dreamwell.sessions.archive import find_session, list_sessions
from dreamwell.sessions.locating import holders
from dreamwell.sessions.projects import other_folders
from dreamwell.spans import find_copies, line_end_forms

__all__ = [
    "Forgotten",
    "Receipt",
    "forget_everything",
    "forget_sessions",
    "forget_text",
    "session_named",
    "with_copies",
]


@dataclass(frozen=True)
class Forgotten:
    """What went, or in a preview what would go."""

    receipts: dict[str, Receipt]
    """By store id, for every store that was looked at."""
    unreached: tuple[str, ...] = ()
    """Where it may remain outside those stores, and what to do. These sentences name paths on this host."""

    @property
    def has_matches(self) -> bool:
        return any(receipt.has_matches for receipt in self.receipts.values())

    def seen_from(self, store: Store) -> Receipt:
        """One store's receipt, with those of the other stores that change inside it."""
        own = self.receipts[store.id]
        others = [receipt for id, receipt in self.receipts.items() if id != store.id and not receipt.is_empty]
        return replace(own, elsewhere=tuple(others), unreached=(*own.unreached, *self.unreached))


def forget_text(
    database: Database,
    stores: Sequence[Store],
    text: str,
    *,
    any_spelling: bool = False,
    preview: bool = False,
) -> Forgotten:
    """Erase a text from these stores, from those that dreams made of them, and from their earlier folders."""
    stores = [*stores, *_earlier_folders_holding(database, stores, text, any_spelling=any_spelling)]

    def make_plan() -> ErasurePlan:
        return plan_text(database, with_copies(database, stores), text, any_spelling=any_spelling)

    receipts = _carry_out(database, make_plan, preview=preview)
    shared = [store for store in _shared_stores(database, stores) if store.id not in receipts]
    return Forgotten(receipts, tuple(_unreached_by_text(database, shared, text)))


def forget_sessions(
    database: Database, named: Mapping[Store, Collection[str]], *, preview: bool = False
) -> Forgotten:
    """Erase sessions, given by store, from it and its copies, and their quotes from its shared store."""

    def make_plan() -> ErasurePlan:
        doomed: dict[str, set[str]] = {}
        for store, ids in named.items():
            for copy in with_copies(database, [store]):
                doomed.setdefault(copy.id, set()).update(ids)
        by_store = {get_store(database, id): ids for id, ids in doomed.items()}
        return plan_sessions(database, by_store, quoting=_shared_stores(database, list(by_store)))

    return Forgotten(_carry_out(database, make_plan, preview=preview))


def forget_everything(
    database: Database, store: Store, *, preview: bool = False, drop: bool = False
) -> Forgotten:
    """Erase a store, its wikis, and its sessions' quotes from its shared store.

    Its name and settings stay, unless it is to `drop` too. Its copies are stores of their own.
    """
    from dreamwell.wiki.forgetting import forget_wikis

    copies = with_copies(database, [store])[1:]
    doomed = {store: {session.id for session in list_sessions(database, store.id)}}
    shared = _shared_stores(database, [store])
    quoting = carry_out(database, lambda: plan_quotes(database, doomed, shared), preview=preview)
    _refresh_briefings(database, quoting)
    wikis = forget_wikis(database, store, preview=preview)
    receipt = forget_store(database, store, preview=preview, drop=drop)
    unreached = [
        f"A dream copied this store to {copy.id}, which stays until you forget it." for copy in copies
    ]
    return Forgotten({store.id: receipt, **quoting, **wikis}, tuple(unreached))


def session_named(database: Database, prefix: str, store: Store | None) -> dict[Store, list[str]]:
    """The session whose id starts so, in this store or in all that hold it, as `forget_sessions` takes it.

    Raises `NotFound` if there is none, and `BadInput` if it could be several.
    """
    if store is not None:
        return {store: [find_session(database, prefix, store.id).id]}
    found = holders(database, prefix)
    if not found:
        raise NotFound(f"there is no session {prefix}")
    if len({(session.id, session.family) for session in found}) > 1:
        raise BadInput(f"{prefix} names different sessions in {len(found)} stores; name one with --store")
    return {get_store(database, session.store): [session.id] for session in found}


def with_copies(database: Database, named: Sequence[Store]) -> list[Store]:
    """These stores, then those that dreams made of them, and of those in turn.

    A server's dream makes a store. A local one makes a folder, which its owner may use as a store.
    """
    with database.read() as connection:
        query = select(store_details.c.store, store_details.c.ancestors)
        lineages = connection.execute(query.where(store_details.c.ancestors.is_not(None))).all()
    every_store = {store.id: store for store in list_stores(database)}
    found = {store.id: store for store in named}
    unvisited = list(found)
    while unvisited and len(found) < len(every_store):
        source = unvisited.pop()
        copies = {row.store for row in lineages if source in row.ancestors.split()}
        folders = {store.folder: id for id, store in every_store.items() if store.folder and id not in found}
        if folders:
            copies.update(folders[path] for path in _output_folders(database, source) if path in folders)
        for id in sorted(copies.intersection(every_store).difference(found)):
            found[id] = every_store[id]
            unvisited.append(id)
    return list(found.values())


def _carry_out(
    database: Database, make_plan: Callable[[], ErasurePlan], *, preview: bool
) -> dict[str, Receipt]:
    """Carry a plan out, in its stores' wikis too, and lay those out anew from what is left."""
    # They take long to import, and every `Memory` imports this module.
    from dreamwell.wiki.build import BuildRequest, build
    from dreamwell.wiki.forgetting import Reached, salvage, with_wikis
    from dreamwell.wiki.log import log_in

    reached: list[Reached] = []

    def plan_with_wikis() -> ErasurePlan:
        plan, reached[:] = with_wikis(database, make_plan())
        return plan

    receipts = carry_out(database, plan_with_wikis, preview=preview)
    if preview:
        return receipts
    for own in reached:
        salvage(database, own)
        if own.wiki.folder and log_in(own.wiki.folder).store == own.mapped.id:
            build(database, BuildRequest(own.mapped, own.wiki.folder), Runner())
    _refresh_briefings(database, receipts)
    return receipts


def _earlier_folders_holding(
    database: Database, stores: Sequence[Store], text: str, *, any_spelling: bool
) -> list[Store]:
    """A store for each folder that notes were left in, if the text may be there."""
    if not text.strip():
        return []
    found = []
    for folder in [folder for store in stores if store.root for folder in other_folders(database, store)]:
        notes = [Content(path, data, "current") for path, data in folder_notes(folder).items()]
        if any_spelling or any(_holds(note.text, text) for note in notes):
            found.append(folder_store(database, folder))
    return found


def _holds(held: str, text: str) -> bool:
    return bool(find_copies(held, line_end_forms(text), FORGOTTEN))


def _output_folders(database: Database, store_id: str) -> list[Path]:
    dreams = [load_dream(database, entry.id) for entry in list_dreams(database, store_id)]
    return [Path(dream.output).resolve() for dream in dreams if dream.output]


def _shared_stores(database: Database, stores: Sequence[Store]) -> list[Store]:
    """Those to which lessons of these stores may have been promoted, with their copies."""
    shared = [shared_of(database, store) for store in stores]
    return with_copies(database, [store for store in shared if store])


def _refresh_briefings(database: Database, receipts: Mapping[str, Receipt]) -> None:
    refresh_stores(
        database, [id for id, receipt in receipts.items() if receipt.erased and receipt.has_matches]
    )


def _unreached_by_text(database: Database, shared: Sequence[Store], text: str) -> list[str]:
    said = []
    for store in shared:
        if any(_holds(content.text, text) for content in read_contents(database, store)[0]):
            said.append(f"The shared store {store.name} holds it too. Forget it there as well.")
    for folder in sorted(database.home.glob("evals/*")):
        files = [file for file in folder.rglob("*") if file.is_file()]
        if any(_holds(file.read_bytes().decode(errors="replace"), text) for file in files):
            said.append(f"An evaluation holds it too. To erase that, delete {folder}.")
    for corpus in list_corpora(database):
        said.append(f"The index of {corpus.folder} was not searched. `forget --documents` erases it.")
    return said
