"""`forget`: erasing what was named, all of it, and nothing else.

An eraser (`erasers`) finds what goes. `plan` works out every change from it, and `carrying_out` makes those
changes. The functions here erase from one store; `app.forgetting` adds the stores that were made from it.
The agent's own transcript files are not ours to change.
"""

from collections.abc import Collection

from dreamwell.database.connection import Database
from dreamwell.dream.forgetting.carrying_out import carry_out
from dreamwell.dream.forgetting.plan import plan_sessions, plan_text
from dreamwell.dream.forgetting.receipt import Receipt, Resting
from dreamwell.dream.forgetting.whole import forget_store, forget_version
from dreamwell.notes.catalog import Store

__all__ = ["Receipt", "Resting", "forget_sessions", "forget_store", "forget_text", "forget_version"]


def forget_text(database: Database, store: Store, text: str, *, preview: bool = False) -> Receipt:
    """Erase a text from a store and its scratchpads."""
    return carry_out(database, lambda: plan_text(database, [store], text), preview=preview)[store.id]


def forget_sessions(
    database: Database, store: Store, ids: Collection[str], *, preview: bool = False
) -> Receipt:
    """Erase sessions from a store, with their subagents' and with the citations that quote them."""
    return carry_out(database, lambda: plan_sessions(database, {store: ids}), preview=preview)[store.id]
