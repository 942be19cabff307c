"""Serving one session over standard input and output. The process ends when its input does."""

import os
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

import anyio
from mcp.server.stdio import stdio_server

from dreamwell.database.connection import Database
from dreamwell.dream.hook_files import catch_up
from dreamwell.errors import DreamwellError
from dreamwell.mcp.server import build_server
from dreamwell.tools.toolbox import Toolbox


def serve(database: Database, toolbox: Callable[[], Toolbox], instructions: str) -> NoReturn:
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
        for each in catch_up(database):
            print(f"dreamwell: skipped {each.path}: {each.reason}", file=sys.stderr)
    except (DreamwellError, OSError) as error:
        print(f"dreamwell: could not archive the queued sessions: {error}", file=sys.stderr)
