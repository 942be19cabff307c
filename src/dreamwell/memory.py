"""`Memory`: one store, for people who build their own agent."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from dreamwell.app import forgetting
from dreamwell.database.connection import open_database
from dreamwell.dream import review, run
from dreamwell.dream.forgetting import Receipt
from dreamwell.dream.journal import load_dream
from dreamwell.dream.report import Dream, Options, Runner
from dreamwell.dream.sources import Sources
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes import store as notes
from dreamwell.notes.catalog import Store, bind_folder, open_store, set_untrusted
from dreamwell.notes.note import Note
from dreamwell.recall.layers import Layer, layers_of, set_shared, shared_of
from dreamwell.search.hits import Hit
from dreamwell.search.query import KINDS, search
from dreamwell.sessions.importing import add_messages
from dreamwell.settings import load_settings
from dreamwell.tasks.backends import check_model, model_name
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
        if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > 255:
            raise BadInput("a store's name must be 1 to 255 printable characters")
        self.name = name
        self._database = open_database(home)
        self._untrusted = untrusted
        self._seen: dict[str, str] = {}
        if folder is not None and Path(folder).is_file():
            raise BadInput(f"{folder} is not a folder")
        store = self._store
        if folder is not None and store.folder != Path(folder).resolve():
            if notes.list_notes(self._database, store, limit=1):
                raise BadInput(f"{name} has notes already, so it cannot move to {folder}")
            store = bind_folder(self._database, store, Path(folder))
        if shared is not None:
            if not isinstance(shared, Memory) or shared._database.engine.url != self._database.engine.url:
                raise BadInput("`shared` must be a Memory in the same database")
            if shared_of(self._database, store) != shared._store:
                set_shared(self._database, store, shared._store)

    def __repr__(self) -> str:
        return f"Memory({self.name!r})"

    @property
    def _store(self) -> Store:
        # Looked up each time, since another process may have erased it.
        store = open_store(self._database, [f"name:{self.name}"], self.name)
        return (
            store
            if self._untrusted in (None, store.untrusted)
            else set_untrusted(self._database, store, bool(self._untrusted))
        )

    @property
    def _layers(self) -> list[Layer]:
        return layers_of(self._database, self._store)

    def add_session(self, messages: Iterable[Any], id: str | None = None) -> str:
        """Archive chat messages, in OpenAI's or Anthropic's shape, and return the session's id.

        Giving the same `id` again appends.
        """
        return add_messages(self._database, self._store, messages, id).id

    def paths(self) -> list[str]:
        return [version.path for version in notes.list_notes(self._database, self._store)]

    def read(self, path: str) -> Text | None:
        note = notes.read(self._database, self._store, path)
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
            note = Note(path, text.encode())
        except (AttributeError, UnicodeError) as error:
            raise BadInput(f"{path} must be given as valid text: {error}") from error
        notes.write(self._database, self._store, path, note.data, expected or self._seen.get(path), _AUTHOR)
        self._seen[path] = note.hash
        return note.hash

    def delete(self, path: str, *, expected: str | None = None) -> None:
        """Remove a note, on the same terms as `write`. History keeps it."""
        notes.delete(self._database, self._store, path, expected or self._seen.get(path), _AUTHOR)
        self._seen.pop(path, None)

    def search(
        self, query: str, *, within: Literal["sessions", "notes"] | None = None, limit: int = 10
    ) -> list[Hit]:
        """Best first. Of a shared memory, only the notes are searched."""
        store = self._store
        hits = search(self._database, [store], query, within=[within] if within else KINDS, limit=limit)
        if within != "sessions" and (shared := shared_of(self._database, store)):
            hits += search(self._database, [shared], query, within=["notes"], limit=limit)
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def brief(self) -> str:
        """What to put in front of the agent when a session starts."""
        from dreamwell.recall.briefing import brief

        return brief(self._database, self._store).text

    def dream(self, *, model: Model | None = None, focus: str = "", budget: float | None = None) -> Dream:
        """Nothing changes until `accept`. `model` is a back end, or a function of a prompt and a schema."""
        settings = load_settings(self._database.home)
        if model := None if model == "rules" else model or settings.model:
            check_model(model, settings)
        options = Options(
            model_name(model, settings) if model else None, focus, budget, settings.max_new_notes
        )
        return run.dream_over(
            self._database, Sources(self._store), options, Runner(function=model if callable(model) else None)
        )

    def accept(self, dream: Dream | str, numbers: Iterable[int] | None = None) -> review.ReviewOutcome:
        """Apply these changes, or all. One whose note was edited since comes back as `stale`."""
        return review.accept(self._database, self._own(dream), numbers)

    def reject(self, dream: Dream | str, numbers: Iterable[int]) -> review.ReviewOutcome:
        return review.reject(self._database, self._own(dream), numbers)

    def undo(self, dream: Dream | str) -> review.ReviewOutcome:
        return review.undo(self._database, self._own(dream))

    def promote(self, *claims: str) -> Dream:
        """Propose claims, each an id such as `R-007` or `PATH:LINE`, for the shared memory to `accept`."""
        from dreamwell.dream.promotion import promote

        return promote(self._database, self._store, claims)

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

    def _own(self, dream: Dream | str) -> str:
        found = load_dream(self._database, dream if isinstance(dream, str) else dream.id)
        if found.store != self._store.id:
            raise NotFound(f"{self.name} has no dream {found.id}")
        return found.id
