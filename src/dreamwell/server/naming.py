"""Opening a server's store by its name, as `Memory` does."""

from dreamwell.app.stores import check_name, configure_store, open_named_store
from dreamwell.database.connection import Database
from dreamwell.database.schema.server import store_details
from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, find_store, name_key
from dreamwell.recall.layers import shared_of
from dreamwell.server.keys import Forbidden, Key, find_key
from dreamwell.server.store_records import LISTED, get_served, list_served


def open_by_name(
    database: Database, key: Key, name: str, *, untrusted: bool | None, shared_id: str | None
) -> Store:
    """Return the store called `name`, with these settings. None leaves one as it is.

    Creating a store, or changing its settings, takes an admin key. Any other key finds only the stores on
    which it has a right, and is not told whether the name exists.
    """
    check_name(name)
    store = _find(database, key, name)
    if key.admin:
        shared = get_served(database, shared_id).store if shared_id else None
        if store is None:
            return open_named_store(database, name, untrusted=untrusted, shared=shared)
        return configure_store(database, store, untrusted=untrusted, shared=shared)
    if store is None:
        raise Forbidden(f"this key has no right on a store called {name}, and only an admin key creates one")
    shared = shared_of(database, store)
    if untrusted not in (None, store.untrusted) or shared_id not in (None, shared and shared.id):
        raise Forbidden(f"only an admin key changes `untrusted` or `shared` of {name}")
    return store


def _find(database: Database, key: Key, name: str) -> Store | None:
    """Return the store that was opened by this name, or else the one that was created under it."""
    if opened := find_store(database, [name_key(name)]):
        found = [opened]
    else:
        called_so = list_served(database, LISTED, stores.c.name == name, store_details.c.archived.is_(None))
        found = [served.store for served in called_so if not served.ancestors]
    if not key.admin:
        rights = find_key(database, key.id).rights
        found = [store for store in found if store.id in rights]
    if len(found) > 1:
        raise BadInput(f"{len(found)} of the server's stores are called {name}; rename all but one")
    return found[0] if found else None
