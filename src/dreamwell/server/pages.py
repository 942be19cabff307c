"""The review pages, behind the same keys and rights as the API. They check the key themselves."""

import time

from starlette.applications import Starlette

from dreamwell.database.connection import Database
from dreamwell.server.audit import AuditedAct, AuditLog
from dreamwell.server.keys import key_of, list_keys
from dreamwell.server.store_records import get_served
from dreamwell.web.access import Access, PageRight
from dreamwell.web.app import pages


def keyed_pages(database: Database, audit: AuditLog) -> Starlette:
    """Return the pages, to which a visitor signs in with a key, and whose use goes into the audit log."""

    def names() -> dict[str, str]:
        return {key.id: key.name for key in list_keys(database)}

    def access(secret: str) -> Access | None:
        key = key_of(database, secret)
        if key is None:
            return None

        def may(right: PageRight, store: str) -> bool:
            if not key.may(right, store):
                return False
            return right == "read" or not get_served(database, store).archived

        def record(action: str, store: str, status: int) -> None:
            audit.add(
                AuditedAct(
                    time=time.time(), key=key.id, action=action, store=store, target=None, status=status
                )
            )

        return Access(may=may, name=key.id, host_files=key.admin, record=record, names=names)

    return pages(database, access)
