"""Keys, and what each may do. A secret is shown once, and only its hash is stored."""

import hashlib
import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, or_, select, true, update

from dreamwell.database.connection import Database, upsert
from dreamwell.database.schema.server import api_keys, grants, key_changes
from dreamwell.errors import BadInput, DreamwellError, NotFound

KeyRight = Literal["read", "write", "upload", "review"]
RIGHTS: tuple[KeyRight, ...] = get_args(KeyRight)
PREFIX = "apikey_"

_TRUSTED_SECONDS = 0.5
"""How long a server goes without asking whether any key has changed."""
_KEYS = select(api_keys, grants.c.store, grants.c.right).outerjoin(grants).order_by(api_keys.c.created)
_BY_HASH = _KEYS.where(api_keys.c.hash == bindparam("hash"))


class Forbidden(DreamwellError):
    """A key lacks a right."""


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    admin: bool
    relay: bool
    """It uploads for many agents, and is trusted to keep their sessions apart."""
    created: float
    expires: float | None
    revoked: float | None
    rights: dict[str, set[KeyRight]] = field(default_factory=dict)
    """By store id."""

    @property
    def is_live(self) -> bool:
        return self.revoked is None and (self.expires is None or time.time() < self.expires)

    def may(self, right: KeyRight, store: str) -> bool:
        """`write` and `review` include `read`."""
        held = self.rights.get(store, ())
        return self.admin or right in held or (right == "read" and ("write" in held or "review" in held))

    def reaches(self, right: KeyRight, store: ColumnElement[str]) -> ColumnElement[bool]:
        """`may`, as a condition on a column of store ids."""
        enough = grants.c.right != "upload" if right == "read" else grants.c.right == right
        return (
            true() if self.admin else store.in_(select(grants.c.store).where(grants.c.key == self.id, enough))
        )


def secret_hash(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def key_of(database: Database, secret: str) -> Key | None:
    """The key with this secret, unless there is none, or it has expired or been revoked."""
    with database.read() as connection:
        found = _keys(connection.execute(_BY_HASH, {"hash": secret_hash(secret)}).all())
    return found[0] if found and found[0].is_live else None


class Keyring:
    """`key_of` for a busy server. It remembers every key that it has met, until any key changes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[str, Key] = {}
        self._changes: int | None = None
        self._until = 0.0

    def remembered(self, secret: str) -> Key | None:
        key = self._known.get(secret) if time.monotonic() < self._until else None
        return key if key and key.is_live else None

    def look_up(self, secret: str) -> Key | None:
        """From one thread at a time."""
        if (now := time.monotonic()) >= self._until:
            with self._database.read() as connection:
                changes = connection.scalar(select(key_changes.c.count))
            if changes != self._changes:
                self._known, self._changes = {}, changes
            self._until = now + _TRUSTED_SECONDS
        if not (key := self.remembered(secret)) and (key := key_of(self._database, secret)):
            self._known[secret] = key
        return key


def list_keys(database: Database, *conditions: ColumnElement[bool]) -> list[Key]:
    with database.read() as connection:
        return _keys(connection.execute(_KEYS.where(*conditions)).all())


def find_key(database: Database, name: str) -> Key:
    """By its id, or by the name of one that is not revoked."""
    named = (api_keys.c.name == name) & api_keys.c.revoked.is_(None)
    found = list_keys(database, or_(api_keys.c.id == name, named))
    if not found:
        raise NotFound(f"there is no key {name}")
    return found[0]


def add_key(
    database: Database,
    name: str,
    rights: dict[str, Collection[KeyRight]] | None = None,
    *,
    admin: bool = False,
    relay: bool = False,
    expires: float | None = None,
) -> str:
    """Returns the secret."""
    if not name.strip() or not name.isprintable() or len(name) > 255:
        raise BadInput("a key's name must be 1 to 255 printable characters")
    id, secret = PREFIX + secrets.token_hex(12), f"dw_{secrets.token_hex(32)}"
    with database.write() as connection:
        if connection.scalar(
            select(api_keys.c.id).where(api_keys.c.name == name, api_keys.c.revoked.is_(None))
        ):
            raise BadInput(f"there is a key called {name} already; revoke it, or choose another name")
        row = {"id": id, "name": name, "hash": secret_hash(secret), "admin": admin, "relay": relay}
        connection.execute(insert(api_keys).values(**row, created=time.time(), expires=expires))
        for store, held in (rights or {}).items():
            set_rights(connection, id, store, held)
    return secret


def set_rights(connection: Connection, key: str, store: str, rights: Collection[KeyRight]) -> None:
    connection.execute(delete(grants).where(grants.c.key == key, grants.c.store == store))
    if rights:
        connection.execute(
            insert(grants), [{"key": key, "store": store, "right": right} for right in set(rights)]
        )


def grant(database: Database, key: Key, store: str, rights: Collection[KeyRight]) -> None:
    """Replace the key's rights on a store. As with `revoke`, every server knows once it returns."""
    with _changing(database) as connection:
        set_rights(connection, key.id, store, rights)


def expire(database: Database, key: Key, when: float | None) -> None:
    _update(database, key, expires=when)


def revoke(database: Database, key: Key) -> None:
    """The key stays on record, since versions and the audit log name it."""
    _update(database, key, revoked=key.revoked or time.time())


def _update(database: Database, key: Key, **values: float | None) -> None:
    with _changing(database) as connection:
        connection.execute(update(api_keys).where(api_keys.c.id == key.id).values(**values))


@contextmanager
def _changing(database: Database) -> Iterator[Connection]:
    with database.write() as connection:
        yield connection
        row = upsert(connection, key_changes).values(id=1, count=1)
        connection.execute(
            row.on_conflict_do_update(index_elements=["id"], set_={"count": key_changes.c.count + 1})
        )
    time.sleep(_TRUSTED_SECONDS)


def _keys(rows: Collection[Any]) -> list[Key]:
    found: dict[str, Key] = {}
    for row in rows:
        if row.id not in found:
            found[row.id] = Key(row.id, row.name, row.admin, row.relay, row.created, row.expires, row.revoked)
        if row.store:
            found[row.id].rights.setdefault(row.store, set()).add(row.right)
    return list(found.values())
