"""All that a model wrote for a wiki, whether or not it fitted, so that another size pays for nothing.

It is kept among the store's saved answers, which `forget` searches and erases. A wiki does not need it:
on another host, or once it is erased, a build goes on from what the pages hold.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from sqlalchemy import delete

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.tasks import answers
from dreamwell.tasks.ledger import saved_answers
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.pages import Page


def name_of(pages: Iterable[Page]) -> str:
    """Return the name under which these pages are saved, or nothing if there are none."""
    return _rows(pages)[0]


def save_pages(database: Database, store_id: str, pages: Iterable[Page], name: str = "") -> None:
    """Save each page under its hash, so that one which has not changed is kept once.

    With `name`, they take the place of those that were saved under it.
    """
    rows = [{"store": store_id, "key": key, "answer": text} for key, text in _rows(pages, name)[1].items()]
    if rows:
        with database.write() as connection:
            connection.execute(
                delete(answers).where(answers.c.store == store_id, answers.c.key == _key(name))
            )
            connection.execute(upsert(connection, answers).on_conflict_do_nothing(), rows)


def saved_pages(database: Database, store_id: str, name: str) -> list[Page]:
    """Return those of the pages saved under a name that this host has."""
    listing = saved_answers(database, store_id, [_key(name)]).get(_key(name))
    keys = msgspec.json.decode(listing or "[]", type=list[str])
    found = saved_answers(database, store_id, keys)
    pages = []
    for key in keys:
        # One that is erased, or that another release wrote in another shape, is read from its page.
        with suppress(KeyError, msgspec.DecodeError):
            pages.append(msgspec.json.decode(found[key], type=Page))
    return pages


def _rows(pages: Iterable[Page], name: str = "") -> tuple[str, dict[str, str]]:
    texts = [msgspec.json.encode(page).decode() for page in pages]
    rows = {_key(hashlib.sha256(text.encode()).hexdigest()): text for text in texts}
    if not rows:
        return "", {}
    name = name or digest(list(rows))
    return name, rows | {_key(name): msgspec.json.encode(list(rows)).decode()}


def _key(name: str) -> str:
    return f"wiki-{name}"
