"""Serving the pages to one person, on loopback.

The token is part of every address and never a cookie, which a browser would hand to every other port too.
"""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.web.access import OWNER
from dreamwell.web.app import pages

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Site:
    address: str
    """With the token, and without a closing slash."""
    server: uvicorn.Server
    listener: socket.socket

    def run(self) -> None:
        self.server.run([self.listener])


@contextmanager
def local_site(database: Database, port: int = 0) -> Iterator[Site]:
    """Start listening, so that a browser can be sent to the site before it runs. Port 0 is any free one.

    The pages are about the worktree that holds the working directory.
    """
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise BadInput(f"cannot listen on port {port}: {error.strerror}") from error
    with listener:
        token = secrets.token_urlsafe(24)
        app = _guarded(pages(database, replace(OWNER, directory=Path.cwd())), token)
        config = uvicorn.Config(
            app,
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}"
        yield Site(address=address, server=uvicorn.Server(config), listener=listener)


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    """Wrap the pages, so that they answer only to a loopback name and the token."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        # Any port will do, since a tunnel may have changed it; a name that an attacker owns will not.
        host = Headers(scope=scope).get("host", "").partition(":")[0]
        given = scope["path"].removeprefix("/").partition("/")[0]
        if host not in (_LOOPBACK, "localhost"):
            answer: ASGIApp = PlainTextResponse("This page answers only to 127.0.0.1 and localhost.", 403)
        elif not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            answer = PlainTextResponse("Open the whole address that `dreamwell review --web` printed.", 403)
        else:
            answer, scope = app, {**scope, "root_path": f"/{token}"}
        await answer(scope, receive, send)

    return guard
