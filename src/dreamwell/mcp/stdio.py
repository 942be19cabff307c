"""Serving one session over standard input and output. The process ends when its input does."""

import os
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

import anyio
from mcp.server.stdio import stdio_server

from dreamwell.app.importing import import_queued
from dreamwell.database.connection import Database
from dreamwell.errors import DreamwellError
from dreamwell.mcp.server import build_server
from dreamwell.tools.toolbox import Toolbox


def serve(database: Database, toolbox: Callable[[], Toolbox], instructions: str) -> NoReturn:
    """Answer one agent until its input ends, then end the process. `toolbox` is asked at every request."""
    server = build_server(lambda context: toolbox(), instructions)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    # The agent waits for the handshake, and must not wait for this.
    threading.Thread(target=_catch_up, args=(database,), daemon=True).start()
    anyio.run(run)
    sys.stderr.flush()
    # Python would wait for a call that is still at work. Every write survives a kill, so it need not.
    os._exit(0)


def _catch_up(database: Database) -> None:
    try:
        for skipped in import_queued(database):
            print(f"dreamwell: skipped {skipped.path}: {skipped.reason}", file=sys.stderr)
    except (DreamwellError, OSError) as error:
        print(f"dreamwell: could not archive the queued sessions: {error}", file=sys.stderr)
