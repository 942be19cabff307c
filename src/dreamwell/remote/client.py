"""The few calls that `sync` makes to a Dreamwell server, about one store."""

import gzip
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2

from dreamwell.errors import BadInput, Conflict, DreamwellError


class SyncRefused(BadInput):
    """The server will not do this one thing, but may do others."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Listed(NamedTuple):
    id: str
    hash: str


class Remote:
    def __init__(self, http: httpx2.Client, url: str, store: str, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise BadInput("DREAMWELL_KEY does not hold a key")
        self._http, self._url, self._store, self._key = http, url, store, key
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
        page = {"limit": "100"}
        while True:
            found = self._send("GET", f"{self._path}/{of}", params=page)
            yield from found["data"]
            if not found["next_page"]:
                return
            page["page"] = found["next_page"]

    def _send(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = self._http.request(
                method, self._url + path, headers={"x-api-key": self._key}, **options
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise DreamwellError(f"cannot reach {self._url}: {error}") from error
        status = response.status_code
        try:
            answer = response.json()
            if status == 200:
                return answer
            message = answer["error"]["message"]
        except (ValueError, LookupError, TypeError) as error:
            raise DreamwellError(
                f"{self._url} answered {status}, and not as a Dreamwell server does"
            ) from error
        if status == 409 or (status == 404 and "/memories/" in path):
            raise Conflict(message)
        if status in (400, 403, 413):
            raise SyncRefused(message, status)
        raise DreamwellError(f"{self._url} answered: {message}")
