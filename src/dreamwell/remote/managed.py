"""Importing sessions and memory stores from Managed Agents, through the official SDK. It only reads there.

Importing again brings what is new. A note that was edited here since is left as it is, and named.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import anthropic
import msgspec

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput, Conflict, DreamwellError
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store, open_store
from dreamwell.notes.history import history
from dreamwell.notes.note import Note
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.sessions.importer import Imported
from dreamwell.sessions.importing import import_bytes

_AUTHOR = "managed agents"


def import_managed(
    database: Database,
    ids: Sequence[str],
    store: Store | None,
    fallback: Callable[[], Store],
    progress: Progress = silent,
) -> tuple[Imported, dict[str, int]]:
    """The sessions, and how many notes were read for each store.

    Without `store`, a memory store becomes a store of its name, and a lone session goes to `fallback()`.
    """
    if wrong := [id for id in ids if not id.startswith(("memstore_", "sesn_"))]:
        raise BadInput(f"{wrong[0]} is neither a memory store's id (memstore_...) nor a session's (sesn_...)")
    client = _signed_in_client()
    wanted: list[tuple[Store, str]] = []
    skipped: list[Skipped] = []
    counts: dict[str, int] = {}
    for id in ids:
        if id.startswith("sesn_"):
            wanted.append((store or fallback(), id))
            continue
        try:
            name = client.beta.memory_stores.retrieve(id).name
            into = store or open_store(database, [f"managed:{id}"], name)
            counts[into.id] = counts.get(into.id, 0) + _notes(database, client, id, into, skipped)
            attached = client.beta.sessions.list(memory_store_id=id, include_archived=True, limit=100)
            wanted += [(into, session.id) for session in attached]
        except anthropic.AnthropicError as error:
            raise DreamwellError(f"cannot import {id} from Managed Agents: {error}") from error
    parts: list[Imported] = []
    for done, (into, id) in enumerate(wanted):
        progress("Reading sessions", done, len(wanted))
        try:
            parts += [import_bytes(database, into, data, id) for data in _transcripts(client, id)]
        except anthropic.AnthropicError as error:
            skipped.append(Skipped(id, str(error)))
    sessions = tuple(session for part in parts for session in part.sessions)
    skipped += [skip for part in parts for skip in part.skipped]
    return Imported(sessions, sum(part.new_events for part in parts), tuple(skipped)), counts


def _signed_in_client() -> anthropic.Anthropic:
    """Return a client that has a key, a token, a profile or federation. Raises `BadInput` if it has none."""
    try:
        client = anthropic.Anthropic()
    except anthropic.AnthropicError as error:
        raise BadInput(f"cannot sign in to Anthropic: {error}") from error
    if not (client.api_key or client.auth_token or client.credentials):
        raise BadInput("set ANTHROPIC_API_KEY to your key")
    return client


def _notes(
    database: Database, client: anthropic.Anthropic, id: str, store: Store, skipped: list[Skipped]
) -> int:
    count = 0
    for memory in client.beta.memory_stores.memories.list(id, view="full"):
        if memory.type != "memory":
            continue
        note = Note(memory.path.removeprefix("/"), (memory.content or "").encode())
        try:
            last = next(
                (version for version in history(database, store, note.path) if version.author == _AUTHOR),
                None,
            )
            if not last or last.hash != note.hash:
                notes.write(database, store, note.path, note.data, last.hash if last else None, _AUTHOR)
            count += 1
        except Conflict as error:
            if error.hash == note.hash:
                count += 1
            else:
                skipped.append(Skipped(memory.path, "it has been changed here too, and was left as it is"))
        except BadInput as error:
            skipped.append(Skipped(memory.path, str(error)))
    return count


def _transcripts(client: anthropic.Anthropic, id: str) -> Iterator[bytes]:
    """One for each thread. A session that lists none has its events itself."""
    sessions = client.beta.sessions
    threads = list(sessions.threads.list(id))
    for thread in threads:
        head = {"id": thread.id, "parent_thread_id": thread.parent_thread_id}
        yield _lines(id, head, sessions.threads.events.list(thread.id, session_id=id))
    if not threads:
        yield _lines(id, {}, sessions.events.list(id))


def _lines(session: str, head: dict[str, str | None], events: Iterable[anthropic.BaseModel]) -> bytes:
    records = [event.to_dict(mode="json", warnings=False) for event in events]
    return msgspec.json.Encoder().encode_lines(
        [{"type": "session_thread", "session_id": session, **head}, *records]
    )
