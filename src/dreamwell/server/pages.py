"""The review pages, behind the same keys and rights as the API. They check the key themselves."""

import time

from starlette.applications import Starlette

from dreamwell.database.connection import Database
from dreamwell.server.audit import AuditedAct, AuditLog
from dreamwell.server.keys import key_of
from dreamwell.server.store_records import get_served
from dreamwell.web.access import Access, PageRight
from dreamwell.web.app import pages


def keyed_pages(database: Database, audit: AuditLog) -> Starlette:
    def access(secret: str) -> Access | None:
        key = key_of(database, secret)
        if key is None:
            return None

        def may(right: PageRight, store: str) -> bool:
            return key.may(right, store) and (right == "read" or not get_served(database, store).archived)

        def record(action: str, store: str, status: int) -> None:
            audit.add(AuditedAct(time.time(), key.id, action, store, None, status))

        return Access(may, key.id, key.admin, record)

    return pages(database, access)
