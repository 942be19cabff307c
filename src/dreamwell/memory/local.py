"""`Memory`'s calls, on a store in this machine's database."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dreamwell.app import dreaming, forgetting, reading, reviewing, users, writing
from dreamwell.app.briefing import briefing_for
from dreamwell.app.context import Context, Question, When, context_for
from dreamwell.app.forgetting import Receipt
from dreamwell.app.importing import import_messages
from dreamwell.app.reviewing import Outcome
from dreamwell.app.searching import scope_of_layers, search_memory
from dreamwell.app.stores import open_named_store, store_names
from dreamwell.database.connection import open_database
from dreamwell.dream.journal import load_dream
from dreamwell.dream.report import Dream, Runner
from dreamwell.dream.sources import Sources
from dreamwell.errors import BadInput, NotFound
from dreamwell.memory.text import Text
from dreamwell.notes.catalog import Store
from dreamwell.progress import silent
from dreamwell.recall.layers import Layer, layers_of
from dreamwell.search.hits import Hit
from dreamwell.sessions.messages import Messages, SessionId
from dreamwell.tasks.task import Model

_AUTHOR = "api"


class LocalStore:
    def __init__(
        self,
        name: str,
        *,
        folder: str | Path | None,
        untrusted: bool | None,
        shared: object,
        home: str | Path | None,
    ) -> None:
        self.database = open_database(home)
        self._name, self._untrusted = name, untrusted
        open_named_store(
            self.database,
            name,
            folder=None if folder is None else Path(folder),
            untrusted=untrusted,
            shared=None if shared is None else self._neighbour(shared),
        )

    @staticmethod
    def names(home: str | Path | None) -> list[str]:
        return store_names(open_database(home))

    @property
    def store(self) -> Store:
        # Looked up each time, since another process may have erased it.
        return open_named_store(self.database, self._name, untrusted=self._untrusted)

    @property
    def layers(self) -> list[Layer]:
        return layers_of(self.database, self.store)

    @property
    def layer_names(self) -> list[str]:
        return [layer.name for layer in self.layers]

    def add_messages(self, messages: Messages, id: str | None, *, only_new: bool) -> SessionId:
        added = import_messages(self.database, self.store, messages, id, only_new=only_new)
        return SessionId(added.session.id, added.skipped)

    def context(self, question: Question, *, max_tokens: int, at: When | None) -> Context:
        return context_for(self.database, self.store, question, max_tokens=max_tokens, at=at)

    def brief(self, *, at: When | None) -> str:
        return briefing_for(self.database, self.store, at=at).text

    def search(self, query: str, **filters: Any) -> list[Hit]:
        return search_memory(self.database, scope_of_layers(self.layers), query, **filters)

    def paths(self) -> list[str]:
        return reading.note_paths(self.database, self.store)

    def read(self, path: str, *, at: When | None) -> Text | None:
        if at is not None:
            held = reading.read_note_at(self.database, self.store, path, at)
            return None if held is None else Text(held)
        note = reading.read_note(self.database, self.store, path)
        return None if note is None else Text(note.text, note.hash)

    def write(self, path: str, text: str | None, *, expected: str | None) -> None:
        """Write a note, or with no `text`, delete it."""
        if text is None:
            writing.delete_note(self.database, self.store, path, expected=expected, author=_AUTHOR)
        else:
            data = text.encode()
            writing.write_note(self.database, self.store, path, data, expected=expected, author=_AUTHOR)

    def dream(self, *, model: Model | None, focus: str, budget: float | None) -> Dream:
        options = dreaming.choose_options(self.database, model=model, focus=focus, budget=budget)
        runner = Runner(function=model if callable(model) else None)
        return dreaming.start_dream(self.database, Sources(self.store), options, runner).dream

    def wiki(self, out: Path, *, model: Model | None, focus: str, budget: float | None) -> Dream:
        from dreamwell.app.wikis import BuildRequest, build_wiki

        name, function = (None, model) if callable(model) else (model, None)
        request = BuildRequest(self.store, out, focus=focus or None, model=name, budget=budget)
        return build_wiki(self.database, request, silent, function).dream

    def accept(self, dream_id: str, numbers: Iterable[int] | None) -> Outcome:
        return reviewing.accept(self.database, self._own(dream_id), numbers)

    def reject(self, dream_id: str, numbers: Iterable[int]) -> Outcome:
        return reviewing.reject(self.database, self._own(dream_id), numbers)

    def undo(self, dream_id: str) -> Outcome:
        return reviewing.undo(self.database, self._own(dream_id))

    def promote(self, claims: Sequence[str]) -> Dream:
        return writing.promote_claims(self.database, self.store, claims)

    def sessions(self) -> list[users.SessionSummary]:
        return users.session_summaries(self.database, self.store)

    def export(self) -> dict[str, Any]:
        return users.export_store(self.database, self.store)

    def forget(self, *, text: str | None, session: str | None, preview: bool) -> Receipt:
        """Erase a text or a session, or with neither, everything."""
        database, store = self.database, self.store
        if text is not None:
            forgotten = forgetting.forget_text(database, [store], text, preview=preview)
        elif session is not None:
            named = forgetting.session_named(database, session, store)
            forgotten = forgetting.forget_sessions(database, named, preview=preview)
        else:
            forgotten = forgetting.forget_everything(database, store, preview=preview)
        return forgotten.seen_from(store)

    def delete_store(self) -> None:
        # The store itself goes last, so that a deletion that was cut short can be repeated.
        for store in reversed(forgetting.with_copies(self.database, [self.store])):
            forgetting.forget_everything(self.database, store, drop=True)

    def _neighbour(self, other: object) -> Store:
        if not isinstance(other, LocalStore) or other.database.engine.url != self.database.engine.url:
            raise BadInput("`shared` must be a Memory in the same database")
        return other.store

    def _own(self, dream_id: str) -> str:
        found = load_dream(self.database, dream_id)
        if found.store != self.store.id:
            raise NotFound(f"{self._name} has no dream {found.id}")
        return found.id
