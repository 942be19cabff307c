"""Who is looking, and what they may see. A page gets its store from here and from nowhere else."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlencode

from dreamwell.app.browsing import as_checked_out, instruction_files_of
from dreamwell.app.reading import Scan, scan_notes
from dreamwell.database.connection import Database
from dreamwell.documents.corpora import Corpus, list_corpora
from dreamwell.errors import BadInput, DreamwellError, NotFound
from dreamwell.notes.catalog import Store, get_store, list_stores
from dreamwell.settings import load_settings
from dreamwell.wiki.coverage import sources_of

PageRight = Literal["read", "review", "write"]


class PageForbidden(DreamwellError):
    """The visitor may know of this, but may not have it or do it."""


@dataclass(frozen=True)
class Access:
    may: Callable[[PageRight, str], bool]
    """Given a store's id. Deciding on changes takes `review`, and restoring a version takes `write`."""
    name: str = ""
    """What history calls this visitor."""
    host_files: bool = False
    """Whether files outside the stores are theirs too: instruction files, and the documents of a wiki."""
    record: Callable[[str, str, int], object] = lambda action, store, status: None
    """Is told of each store that a request has used."""
    directory: Path | None = None
    """Where the visitor works, if that is on this host. It tells which worktree they mean."""
    names: Callable[[], Mapping[str, str]] = dict
    """Gives people's names, by what history calls them."""


OWNER = Access(lambda right, store: True, host_files=True)
NOBODY = Access(lambda right, store: False)


@dataclass(frozen=True)
class Visit:
    """One request for a page."""

    database: Database
    access: Access
    base: str
    """The path under which the pages are mounted."""
    fields: Mapping[str, str]
    """From the path, the query and the form."""
    can_sign_out: bool = False
    used: set[str] = field(default_factory=set)
    """The stores that it has opened."""

    @cached_property
    def store(self) -> Store:
        return self.readable(self.text("store"))

    @cached_property
    def stores(self) -> list[Store]:
        return [store for store in list_stores(self.database) if self.access.may("read", store.id)]

    @cached_property
    def secret_patterns(self) -> tuple[str, ...]:
        return load_settings(self.database.home).redact

    @cached_property
    def own_copy(self) -> Store:
        """The store, with the notes of the visitor's worktree where each has a copy."""
        return as_checked_out(self.database, self.store, self.access.directory)

    @cached_property
    def readable_notes(self) -> Scan:
        """The store's notes, with its instruction files if the visitor may see them."""
        files = []
        if self.access.host_files:
            files = instruction_files_of(self.database, self.own_copy, self.access.directory)
        return scan_notes(self.database, self.own_copy, files)

    @cached_property
    def _names(self) -> Mapping[str, str]:
        return self.access.names()

    def author(self, recorded: str) -> str:
        """Return a version's author, with a name in place of the id of a key."""
        agent, _, key = recorded.rpartition(" ")
        if key not in self._names:
            return recorded
        return f"{agent} ({self._names[key]})" if agent else self._names[key]

    @property
    def is_admitted(self) -> bool:
        return self.access is not NOBODY

    def readable(self, id: str) -> Store:
        """Return a store. One that may not be read raises `NotFound`, as if it did not exist."""
        if not self.access.may("read", id):
            raise NotFound(f"there is no store {id}")
        store = get_store(self.database, id)
        self.used.add(store.id)
        return store

    def corpus_of(self, store: Store) -> Corpus | None:
        """Return the documents behind a store, if it is a wiki."""
        if store.folder is None:
            return None
        sources = sources_of(self.database, store.folder)
        return next((corpus for corpus in list_corpora(self.database) if corpus.folder == sources), None)

    def need(self, right: PageRight, store: Store) -> None:
        """Raise `PageForbidden` unless the visitor has this right."""
        if not self.access.may(right, store.id):
            raise PageForbidden(f"that takes the {right} right on {store.name}, which must not be archived")

    def text(self, name: str) -> str:
        return self.fields.get(name, "")

    def number(self, name: str, default: int = 0) -> int:
        """Return a field as a whole number, or `default` if it is empty. Raises `BadInput` otherwise."""
        text = self.text(name)
        if not text:
            return default
        if not text.isdecimal() or len(text) >= 10:
            raise BadInput(f"{name} must be a whole number")
        return int(text)

    def url(self, *parts: str, **query: object) -> str:
        """Return the address of a page. Empty values are left out of the query."""
        path = "/".join(quote(part, safe="") for part in parts)
        given = {name: value for name, value in query.items() if value}
        if not given:
            return f"{self.base}/{path}"
        return f"{self.base}/{path}?{urlencode(given, errors='replace')}"

    def within(self, store: Store, page: str, **query: object) -> str:
        """Return the address of one of a store's pages."""
        return self.url("stores", store.id, page, **query)
