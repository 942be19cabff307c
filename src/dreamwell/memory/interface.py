"""`Memory`: what a builder calls. `LocalStore` or `ServerStore` does the work, and each mirrors the other."""

import inspect
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal

from dreamwell.app.context import Context, When
from dreamwell.app.forgetting import Receipt
from dreamwell.app.reviewing import Outcome
from dreamwell.app.stores import check_name
from dreamwell.app.users import SessionSummary
from dreamwell.database.blobs import content_hash
from dreamwell.database.connection import Database
from dreamwell.dream.report import Dream
from dreamwell.errors import BadInput, NotFound
from dreamwell.memory.local import LocalStore
from dreamwell.memory.server import ServerStore, connect
from dreamwell.memory.text import Text
from dreamwell.notes.catalog import Store
from dreamwell.search.hits import Hit
from dreamwell.sessions.messages import Messages, SessionId, what_was_said
from dreamwell.tasks.task import Model

_MESSAGES_OF_A_QUESTION = 10


class StoreDeleted(NotFound):
    """A `Memory` was used after its `delete_store`. The program must hear of it, and not only its model."""


class Memory:
    """The store called `name`, created if it is new. Stores never see each other's sessions or notes.

    With a `folder`, the notes are also files there. Mark a store `untrusted` if its users are the public:
    their word then settles facts about themselves, and never a rule. The notes of a `shared` memory can be
    read from this one, and never written. All three settings are remembered.

    With a `url`, it is that server's store of this name. `key` is by default `DREAMWELL_KEY`.
    """

    def __init__(
        self,
        name: str,
        *,
        folder: str | Path | None = None,
        untrusted: bool | None = None,
        shared: "Memory | None" = None,
        home: str | Path | None = None,
        url: str | None = None,
        key: str | None = None,
    ) -> None:
        check_name(name)
        _check_place(url=url, key=key, local_path=folder or home)
        if shared is not None and not isinstance(shared, Memory):
            raise BadInput("`shared` must be a Memory in the same database")
        self.name = name
        self._seen: dict[str, str] = {}
        self._opened: LocalStore | ServerStore | None
        neighbour = shared._place if shared else None
        if url is None:
            self._opened = LocalStore(name, folder=folder, untrusted=untrusted, shared=neighbour, home=home)
        else:
            self._opened = ServerStore(connect(url, key), name, untrusted=untrusted, shared=neighbour)

    def __repr__(self) -> str:
        return f"Memory({self.name!r})"

    @staticmethod
    def stores(
        *, home: str | Path | None = None, url: str | None = None, key: str | None = None
    ) -> list[str]:
        """Return the names of the stores, in order. On a server, they are those that the key may read."""
        _check_place(url=url, key=key, local_path=home)
        return LocalStore.names(home) if url is None else ServerStore.names(connect(url, key))

    def add_session(self, messages: Messages, id: str | None = None) -> SessionId:
        """Archive a conversation, in OpenAI's, Anthropic's or a framework's messages, and return its id.

        Send the history again with the same `id` as it grows: each turn is stored once.
        """
        return self._place.add_messages(messages, id, only_new=False)

    def add_turns(self, messages: Messages, id: str) -> SessionId:
        """Append messages to the session `id`, and return that id. Each is kept, even if it repeats one."""
        return self._place.add_messages(messages, id, only_new=True)

    def context(
        self, question: str | Iterable[Any], max_tokens: int = 2000, at: When | None = None
    ) -> Context:
        """Return what a model should know to answer a question, or a chat's last messages.

        That is a short profile, the facts that bear on it and the turns behind them, dated and cited. With
        `at`, it is what held on that date. No model is called.
        """
        if isinstance(question, str):
            return self._place.context(question, max_tokens=max_tokens, at=at)
        said = what_was_said(question)
        last_prompt = max((number for number, turn in enumerate(said) if turn.role == "user"), default=0)
        recent = said[max(0, last_prompt - _MESSAGES_OF_A_QUESTION) :]
        messages = [{"role": turn.role, "content": turn.text} for turn in recent]
        return self._place.context(messages, max_tokens=max_tokens, at=at)

    def brief(self, *, at: When | None = None) -> str:
        """Return what to put in front of the agent when a session starts."""
        return self._place.brief(at=at)

    def search(
        self,
        query: str,
        *,
        within: Literal["sessions", "notes"] | None = None,
        limit: int = 10,
        since: When | None = None,
        until: When | None = None,
        origin: str | Collection[str] | None = None,
        failures: bool = False,
        retired: bool = False,
        at: When | None = None,
    ) -> list[Hit]:
        """Return hits, best first. Of a shared memory, only the notes are searched.

        `since`, `until`, `origin` and `failures` choose among events. With `retired`, replaced claims are
        found too. With `at`, claims are those that held then, and later events are left out.
        """
        return self._place.search(
            query,
            within=within,
            limit=limit,
            since=since,
            until=until,
            origin=origin,
            failures=failures,
            retired=retired,
            at=at,
        )

    def paths(self) -> list[str]:
        return self._place.paths()

    def read(self, path: str, *, at: When | None = None) -> Text | None:
        """Return a note, or None if there is none. With `at`, it has only the claims that held then."""
        text = self._place.read(path, at=at)
        if text is not None and text.hash:
            self._seen[path] = text.hash
        else:
            self._seen.pop(path, None)
        return text

    def write(self, path: str, text: str, *, expected: str | None = None) -> str:
        """Write a note and return its hash. Raises `Conflict` if it is not as the writer last saw it.

        That is the version with the hash `expected`, or else the one that this object last read or wrote.
        """
        try:
            data = text.encode()
        except (AttributeError, UnicodeError) as error:
            raise BadInput(f"{path} must be given as valid text: {error}") from error
        self._place.write(path, text, expected=expected or self._seen.get(path))
        self._seen[path] = content_hash(data)
        return self._seen[path]

    def delete(self, path: str, *, expected: str | None = None) -> None:
        """Remove a note, on the same terms as `write`. History keeps it."""
        self._place.write(path, None, expected=expected or self._seen.get(path))
        self._seen.pop(path, None)

    def dream(self, *, model: Model | None = None, focus: str = "", budget: float | None = None) -> Dream:
        """Nothing changes until `accept`. `model` is a back end, or a function of a prompt and a schema."""
        if inspect.iscoroutinefunction(model):
            raise BadInput("an async function can only be the model of an AsyncMemory")
        return self._place.dream(model=model, focus=focus, budget=budget)

    def wiki(
        self, out: str | Path, *, model: Model | None = None, focus: str = "", budget: float | None = None
    ) -> Dream:
        """Build a wiki of the sessions and notes in the folder `out`, or bring it up to date.

        The pages are written at once, and a `focus` is remembered. Raises `BadInput` for a server's store.
        """
        if inspect.iscoroutinefunction(model):
            raise BadInput("an async function can only be the model of an AsyncMemory")
        if not isinstance(self._place, LocalStore):
            raise BadInput("a wiki is built where its store is: run `dreamwell wiki build` on the server")
        return self._place.wiki(Path(out), model=model, focus=focus, budget=budget)

    def accept(self, dream: Dream | str, numbers: Iterable[int] | None = None) -> Outcome:
        """Apply these changes, or all. One whose note was edited since comes back as `stale`."""
        return self._place.accept(_id_of(dream), numbers)

    def reject(self, dream: Dream | str, numbers: Iterable[int]) -> Outcome:
        return self._place.reject(_id_of(dream), numbers)

    def undo(self, dream: Dream | str) -> Outcome:
        return self._place.undo(_id_of(dream))

    def promote(self, *claims: str) -> Dream:
        """Propose claims, each an id such as `R-007` or `PATH:LINE`, for the shared memory to `accept`."""
        return self._place.promote(claims)

    def sessions(self) -> list[SessionSummary]:
        """Return each session's id, its first and last time and its number of events, oldest first."""
        return self._place.sessions()

    def export(self) -> dict[str, Any]:
        """Return the store's `name`, current `notes` and whole `sessions`, ready for `json.dump`."""
        return self._place.export()

    def forget(
        self,
        text: str | None = None,
        *,
        session: str | None = None,
        everything: bool = False,
        preview: bool = False,
    ) -> Receipt:
        """Erase a text, a session or all that the store holds, for good. A `preview` only says what would go.

        A text or a session also goes from the stores that dreams made of this one: see `Receipt.elsewhere`.
        """
        if (text is not None) + (session is not None) + everything != 1:
            raise BadInput("name one thing to forget: a text, session=ID or everything=True")
        receipt = self._place.forget(text=text, session=session, preview=preview)
        if everything and not preview:
            self._seen.clear()
        return receipt

    def delete_store(self) -> None:
        """Erase the store for good, with its name and the copies that dreams made of it.

        Any later call on this object raises `NotFound`, except this one, which then does nothing.
        """
        if self._opened is None:
            return
        self._opened.delete_store()
        self._opened = None
        self._seen.clear()

    @property
    def _place(self) -> LocalStore | ServerStore:
        if self._opened is None:
            raise StoreDeleted(f"the store {self.name} was deleted; `Memory({self.name!r})` begins a new one")
        return self._opened

    @property
    def _database(self) -> Database:
        return self._local().database

    @property
    def _store(self) -> Store:
        return self._local().store

    def _local(self) -> LocalStore:
        if isinstance(self._place, ServerStore):
            raise BadInput("this needs a local Memory; with a server's, give the model `Tools(memory)`")
        return self._place


def _check_place(*, url: str | None, key: str | None, local_path: str | Path | None) -> None:
    if url is None and key is not None:
        raise BadInput("`key` is for a server, so give its `url` too")
    if url is not None and local_path is not None:
        raise BadInput("`folder` and `home` are for a local store, and cannot go with `url`")


def _id_of(dream: Dream | str) -> str:
    return dream if isinstance(dream, str) else dream.id
