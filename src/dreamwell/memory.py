"""`Memory`: one store, for people who build their own agent."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from dreamwell.app import dreaming, forgetting, reading, reviewing, writing
from dreamwell.app.briefing import briefing_for
from dreamwell.app.forgetting import Receipt
from dreamwell.app.importing import import_messages
from dreamwell.app.reviewing import Outcome
from dreamwell.app.searching import scope_of_layers, search_memory
from dreamwell.app.stores import open_named_store
from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import load_dream
from dreamwell.dream.report import Dream, Runner
from dreamwell.dream.sources import Sources
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import Layer, layers_of
from dreamwell.search.hits import Hit
from dreamwell.sessions.messages import Messages, SessionId
from dreamwell.tasks.task import Model

_AUTHOR = "api"


class Text(str):
    """A note's text, which knows the `hash` of the version that it came from."""

    hash: str


class Memory:
    """The store called `name`, created if it is new. Stores never see each other's sessions or notes.

    With a `folder`, the notes are also files there. Mark a store `untrusted` if its users are the public:
    their word then settles facts about themselves, and never a rule. The notes of a `shared` memory can be
    read from this one, and never written. All three settings are remembered.
    """

    def __init__(
        self,
        name: str,
        *,
        folder: str | Path | None = None,
        untrusted: bool | None = None,
        shared: "Memory | None" = None,
        home: str | Path | None = None,
    ) -> None:
        self.name = name
        self._database = open_database(home)
        self._untrusted = untrusted
        self._seen: dict[str, str] = {}
        if shared is not None and not self._is_neighbour(shared):
            raise BadInput("`shared` must be a Memory in the same database")
        open_named_store(
            self._database,
            name,
            folder=None if folder is None else Path(folder),
            untrusted=untrusted,
            shared=shared._store if shared else None,
        )

    def __repr__(self) -> str:
        return f"Memory({self.name!r})"

    @property
    def _store(self) -> Store:
        # Looked up each time, since another process may have erased it.
        return open_named_store(self._database, self.name, untrusted=self._untrusted)

    @property
    def _layers(self) -> list[Layer]:
        return layers_of(self._database, self._store)

    def add_session(self, messages: Messages, id: str | None = None) -> SessionId:
        """Archive a conversation, in OpenAI's, Anthropic's or a framework's messages, and return its id.

        Send the history again with the same `id` as it grows: each turn is stored once.
        """
        added = import_messages(self._database, self._store, messages, id)
        return SessionId(added.session.id, added.skipped)

    def add_turns(self, messages: Messages, id: str) -> SessionId:
        """Append messages to the session `id`, and return that id. Each is kept, even if it repeats one."""
        added = import_messages(self._database, self._store, messages, id, only_new=True)
        return SessionId(added.session.id, added.skipped)

    def paths(self) -> list[str]:
        return reading.note_paths(self._database, self._store)

    def read(self, path: str) -> Text | None:
        note = reading.read_note(self._database, self._store, path)
        if note is None:
            self._seen.pop(path, None)
            return None
        text = Text(note.text)
        text.hash = self._seen[path] = note.hash
        return text

    def write(self, path: str, text: str, *, expected: str | None = None) -> str:
        """Write a note and return its hash. Raises `Conflict` if it is not as the writer last saw it.

        That is the version with the hash `expected`, or else the one that this object last read or wrote.
        """
        try:
            data = text.encode()
        except (AttributeError, UnicodeError) as error:
            raise BadInput(f"{path} must be given as valid text: {error}") from error
        expected = expected or self._seen.get(path)
        writing.write_note(self._database, self._store, path, data, expected=expected, author=_AUTHOR)
        self._seen[path] = content_hash(data)
        return self._seen[path]

    def delete(self, path: str, *, expected: str | None = None) -> None:
        """Remove a note, on the same terms as `write`. History keeps it."""
        expected = expected or self._seen.get(path)
        writing.delete_note(self._database, self._store, path, expected=expected, author=_AUTHOR)
        self._seen.pop(path, None)

    def search(
        self, query: str, *, within: Literal["sessions", "notes"] | None = None, limit: int = 10
    ) -> list[Hit]:
        """Best first. Of a shared memory, only the notes are searched."""
        return search_memory(self._database, scope_of_layers(self._layers), query, within=within, limit=limit)

    def brief(self) -> str:
        """What to put in front of the agent when a session starts."""
        return briefing_for(self._database, self._store).text

    def dream(self, *, model: Model | None = None, focus: str = "", budget: float | None = None) -> Dream:
        """Nothing changes until `accept`. `model` is a back end, or a function of a prompt and a schema."""
        options = dreaming.choose_options(self._database, model=model, focus=focus, budget=budget)
        runner = Runner(function=model if callable(model) else None)
        return dreaming.start_dream(self._database, Sources(self._store), options, runner).dream

    def accept(self, dream: Dream | str, numbers: Iterable[int] | None = None) -> Outcome:
        """Apply these changes, or all. One whose note was edited since comes back as `stale`."""
        return reviewing.accept(self._database, self._own(dream), numbers)

    def reject(self, dream: Dream | str, numbers: Iterable[int]) -> Outcome:
        return reviewing.reject(self._database, self._own(dream), numbers)

    def undo(self, dream: Dream | str) -> Outcome:
        return reviewing.undo(self._database, self._own(dream))

    def promote(self, *claims: str) -> Dream:
        """Propose claims, each an id such as `R-007` or `PATH:LINE`, for the shared memory to `accept`."""
        return writing.promote_claims(self._database, self._store, claims)

    def forget(
        self,
        text: str | None = None,
        *,
        session: str | None = None,
        everything: bool = False,
        preview: bool = False,
    ) -> Receipt:
        """Erase a text, a session or the whole store, for good. A `preview` only says what would go.

        A text or a session also goes from the stores that dreams made of this one: see `Receipt.elsewhere`.
        """
        if (text is not None) + (session is not None) + everything != 1:
            raise BadInput("name one thing to forget: a text, session=ID or everything=True")
        database, store = self._database, self._store
        if text is not None:
            forgotten = forgetting.forget_text(database, [store], text, preview=preview)
        elif session is not None:
            named = forgetting.session_named(database, session, store)
            forgotten = forgetting.forget_sessions(database, named, preview=preview)
        else:
            forgotten = forgetting.forget_everything(database, store, preview=preview)
            if not preview:
                self._seen.clear()
        return forgotten.seen_from(store)

    def _is_neighbour(self, other: object) -> bool:
        return isinstance(other, Memory) and other._database.engine.url == self._database.engine.url

    def _own(self, dream: Dream | str) -> str:
        found = load_dream(self._database, dream if isinstance(dream, str) else dream.id)
        if found.store != self._store.id:
            raise NotFound(f"{self.name} has no dream {found.id}")
        return found.id
