"""The few calls that `sync` makes to a Dreamwell server, about one store."""

import gzip
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2

from dreamwell.errors import BadInput, Conflict, NotFound
from dreamwell.remote.connection import Connection


class Listed(NamedTuple):
    id: str
    hash: str


def store_id(http: httpx2.Client, url: str, store: str, key: str) -> str:
    """Return the id of the server's store with this name or id. Raises `NotFound`, or `BadInput` for several.

    It reads the list, since `/v1/named_stores` would make a store of a name that an admin has mistyped.
    """
    if store.startswith("memstore_"):
        return store
    server = Connection(http, url, key)
    ids: list[str] = [found["id"] for found in server.pages("/v1/memory_stores") if found["name"] == store]
    if not ids:
        raise NotFound(f"{server.url} has no store called {store} that this key may read")
    if len(ids) > 1:
        raise BadInput(f"{len(ids)} stores are called {store}; give one of their ids: {', '.join(ids[:5])}")
    return ids[0]


class Remote:
    def __init__(self, http: httpx2.Client, url: str, store: str, key: str) -> None:
        self._server, self._store = Connection(http, url, key), store
        self._path = f"/v1/memory_stores/{quote(store, safe='')}"

    def erasures(self) -> int:
        return int(self._send("GET", self._path).get("erasures", 0))

    def notes(self) -> dict[str, Listed]:
        listed = self._pages("memories")
        return {
            memory["path"].removeprefix("/"): Listed(memory["id"], memory["content_sha256"])
            for memory in listed
        }

    def hashes_in_history(self) -> set[str | None]:
        return {version["content_sha256"] for version in self._pages("memory_versions")}

    def read(self, note: Listed) -> bytes:
        found = self._send("GET", f"{self._path}/memories/{note.id}")
        if found["content_sha256"] != note.hash:
            raise Conflict("it changed on the server")
        return str(found["content"]).encode()

    def write(self, path: str, data: bytes | None, old: Listed | None) -> None:
        """None deletes it. Raises `Conflict` if it is no longer `old`."""
        try:
            content = None if data is None else data.decode()
        except UnicodeDecodeError as error:
            raise BadInput("a server holds only UTF-8") from error
        if old is None:
            self._send("POST", f"{self._path}/memories", json={"path": f"/{path}", "content": content})
        elif content is None:
            self._send(
                "DELETE", f"{self._path}/memories/{old.id}", params={"expected_content_sha256": old.hash}
            )
        else:
            seen = {"type": "content_sha256", "content_sha256": old.hash}
            self._send(
                "POST", f"{self._path}/memories/{old.id}", json={"content": content, "precondition": seen}
            )

    def upload(self, transcript: bytes) -> None:
        packed = gzip.compress(transcript, 3)
        self._send("POST", "/v1/transcripts", content=packed, params={"memory_store_id": self._store})

    def _pages(self, of: str) -> Iterator[Any]:
        return self._server.pages(f"{self._path}/{of}")

    def _send(self, method: str, path: str, **options: Any) -> Any:
        try:
            return self._server.send(method, path, **options)
        except NotFound as error:
            if "/memories/" in path:
                raise Conflict(str(error)) from error
            raise NotFound(f"{self._server.url} answered: {error}") from error
