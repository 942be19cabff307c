"""The review pages, behind the same keys and rights as the API. They check the key themselves."""

import time

from starlette.applications import Starlette

from dreamwell.database.connection import Database
from dreamwell.server.audit import Act, Audit
from dreamwell.server.catalog import get_served
from dreamwell.server.keys import key_of
from dreamwell.web.access import Access, Right
from dreamwell.web.app import pages


def keyed_pages(database: Database, audit: Audit) -> Starlette:
    def access(secret: str) -> Access | None:
        key = key_of(database, secret)
        if key is None:
            return None

        def may(right: Right, store: str) -> bool:
            return key.may(right, store) and (right == "read" or not get_served(database, store).archived)

        def record(action: str, store: str, status: int) -> None:
            audit.add(Act(time.time(), key.id, action, store, None, status))

        return Access(may, key.id, key.admin, record)

    return pages(database, access)
