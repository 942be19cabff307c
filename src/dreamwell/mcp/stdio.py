"""Serving one session over standard input and output. The process ends when its input does.

What takes long to import is imported once the client has its tool list.
"""

import io
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TextIO

from dreamwell.errors import DreamwellError
from dreamwell.mcp.handshake import Handover, greet
from dreamwell.tools.toolbox import Definition, Toolbox


def serve(tools: Sequence[Definition], toolbox: Callable[[], Toolbox], instructions: str) -> NoReturn:
    """Answer one agent until its input ends, then end the process.

    `tools` is the first tool list. `toolbox` is asked at every later request.
    """
    requests, replies = _take_standard_streams()
    if handover := greet(requests, replies, tools, instructions):
        _serve_with_library(_Connection(requests, replies, handover), toolbox, instructions)
    sys.stderr.flush()
    # Python would wait for a call that is still at work. Every write survives a kill, so it need not.
    os._exit(0)


def _take_standard_streams() -> tuple[TextIO, TextIO]:
    """Return the input and the output, which no stray `print` or child process can reach from now on."""
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


class _Connection(io.TextIOBase):
    """The client as the library sees it: from its first message on, as if nobody had answered yet."""

    def __init__(self, requests: TextIO, replies: TextIO, handover: Handover) -> None:
        self._requests = requests
        self._replies = replies
        self._handover = handover

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return self._handover.lines.pop(0) if self._handover.lines else self._requests.readline()

    def write(self, message: str) -> int:
        if self._handover.answered:
            self._handover.answered -= 1
        else:
            self._replies.write(message)
            self._replies.flush()
        return len(message)


def _serve_with_library(connection: Any, toolbox: Callable[[], Toolbox], instructions: str) -> None:
    import anyio
    from mcp.server.stdio import stdio_server

    from dreamwell.app.importing import import_queued
    from dreamwell.database.connection import open_database
    from dreamwell.mcp.server import build_server

    server = build_server(lambda context: toolbox(), instructions)

    async def run() -> None:
        client = anyio.wrap_file(connection)
        async with stdio_server(client, client) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    def catch_up() -> None:
        try:
            for skipped in import_queued(open_database()):
                print(f"dreamwell: skipped {skipped.path}: {skipped.reason}", file=sys.stderr)
        except (DreamwellError, OSError) as error:
            print(f"dreamwell: could not archive the queued sessions: {error}", file=sys.stderr)

    # No call is to wait for this.
    threading.Thread(target=catch_up, daemon=True).start()
    anyio.run(run)
