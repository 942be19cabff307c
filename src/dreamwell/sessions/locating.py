"""Finding a session from a citation, when the citation does not say which store."""

from contextlib import suppress

from sqlalchemy import select

from dreamwell.database.connection import Database
from dreamwell.database.schema.sessions import sessions
from dreamwell.errors import BadInput, NotFound
from dreamwell.sessions.archive import find_session
from dreamwell.sessions.events import Session
from dreamwell.sessions.ids import split_cited_id


def locate_session(database: Database, prefix: str, preferred: str | None) -> Session:
    """Find a session in the preferred store, or else in any. Copies of one session are no ambiguity."""
    if preferred:
        with suppress(NotFound):
            return find_session(database, prefix, preferred)
    found = holders(database, prefix)
    if not found:
        raise NotFound(f"there is no session {prefix}")
    if len({(session.id, session.family) for session in found}) > 1:
        raise BadInput(
            f"{prefix} names different sessions in {len(found)} stores; "
            "run this in the project, or give more of the id"
        )
    return max(found, key=lambda session: session.events)


def holders(database: Database, prefix: str) -> list[Session]:
    """Return the session that each store knows by this prefix."""
    main, _ = split_cited_id(prefix)
    query = select(sessions.c.store).where(sessions.c.id.startswith(main, autoescape=True)).distinct()
    with database.read() as connection:
        stores = connection.scalars(query).all()
    found = []
    for store in stores:
        with suppress(NotFound):
            found.append(find_session(database, prefix, store))
    return found
