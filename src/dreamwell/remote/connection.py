"""Requests to a Dreamwell server. Whatever goes wrong is a `DreamwellError` that names the cause."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound

_TIMEOUT = httpx2.Timeout(300, connect=10)


def shared_client() -> httpx2.Client:
    """Return this process's client. Making one costs more than a request does."""
    return _client_of(os.getpid())


@cache
def _client_of(process: int) -> httpx2.Client:
    return httpx2.Client(timeout=_TIMEOUT)


class Refused(BadInput):
    """The server will not do this one thing, but may do others."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, http: httpx2.Client, url: str, key: str) -> None:
        if not _is_address(url):
            raise BadInput("a server's address looks like https://HOST:PORT")
        if not (key.isascii() and key.isprintable()):
            raise BadInput("the key holds characters that no key has; `dreamwell keys add` makes one")
        self.url = url.rstrip("/")
        self._http, self._key = http, key

    def send(self, method: str, path: str, **options: Any) -> Any:
        """Return the JSON of the answer. `options` are those of an httpx request."""
        headers = {"x-api-key": self._key, "accept": "application/json"}
        if "json" in options:
            # As ASCII, since httpx cannot send half of a surrogate pair.
            options["content"] = json.dumps(options.pop("json"))
            headers["content-type"] = "application/json"
        try:
            response = self._http.request(method, self.url + path, headers=headers, **options)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise DreamwellError(f"cannot reach {self.url}: {error}") from error
        except UnicodeError as error:
            raise BadInput(f"an argument is not valid text: {error}") from error
        status = response.status_code
        try:
            answer = response.json()
            if status == 200:
                return answer
            message = answer["error"]["message"]
        except (ValueError, LookupError, TypeError) as error:
            raise DreamwellError(
                f"{self.url} answered {status}, and not as a Dreamwell server does"
            ) from error
        if status == 409:
            raise Conflict(message)
        if status == 404:
            raise NotFound(message)
        if status in (400, 403, 413, 414):
            raise Refused(message, status)
        raise DreamwellError(f"{self.url} answered: {message}")

    def pages(self, path: str) -> Iterator[Any]:
        """Yield every item of a list that the server gives in pages."""
        query = {"limit": "100"}
        while True:
            page = self.send("GET", path, params=query)
            yield from page["data"]
            if not page["next_page"]:
                return
            query["page"] = page["next_page"]


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return (
        parts.scheme in ("http", "https")
        and bool(parts.hostname)
        and "@" not in parts.netloc
        and not parts.query
    )
