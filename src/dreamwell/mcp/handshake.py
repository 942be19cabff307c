"""Answering a client's first requests without the MCP library or the database.

Those take seconds to import, and an agent starts its turn without the tools of a server that is late.
Only the usual opening is understood here. Anything else is left to the library.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TextIO

from dreamwell.tools.toolbox import Definition
from dreamwell.version import __version__

SERVER_NAME = "dreamwell"

_INITIALIZE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
"""It has no `initialize`: every request names the version."""
_SERVER = {"name": SERVER_NAME, "version": __version__}
_STATELESS_FIELDS = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER},
}


@dataclass
class Handover:
    """What the library needs in order to go on with the connection."""

    lines: list[str] = field(default_factory=list)
    """The client's messages that it must read first."""
    answered: int = 0
    """How many of its first replies the client has had already."""


def listed(definition: Definition) -> dict[str, Any]:
    """Return a tool as `tools/list` gives it."""
    # Nothing is destructive, since history keeps every version. Codex asks before any tool that is.
    hints = {"readOnlyHint": definition.read_only, "destructiveHint": False, "openWorldHint": False}
    return {
        "name": definition.name,
        "description": definition.description,
        "inputSchema": definition.schema,
        "annotations": hints,
    }


def greet(
    requests: TextIO, replies: TextIO, tools: Sequence[Definition], instructions: str
) -> Handover | None:
    """Answer until the client has the tool list or asks for something else. Returns None if it leaves."""
    handover = Handover()
    while line := requests.readline():
        message = _parsed(line)
        method = message.get("method")
        if method == "notifications/initialized" and "id" not in message:
            handover.lines.append(line)
            continue
        result = _result(message, tools, instructions, is_initialized=handover.answered > 0)
        if result is None:
            handover.lines.append(line)
            return handover
        replies.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}) + "\n")
        replies.flush()
        if method == "initialize":
            handover.lines.append(line)
            handover.answered += 1
        if method == "tools/list":
            return handover
    return None


def _parsed(line: str) -> dict[str, Any]:
    try:
        return _object(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _result(
    request: dict[str, Any], tools: Sequence[Definition], instructions: str, *, is_initialized: bool
) -> dict[str, Any] | None:
    """Return the result of a request that is part of the usual opening, or else None."""
    if not isinstance(request.get("id"), str | int):
        return None
    method, params = request.get("method"), _object(request.get("params"))
    welcome = {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions}
    tool_list = {"tools": [listed(tool) for tool in tools]}
    if is_initialized:
        return tool_list if method == "tools/list" else None
    if method == "initialize" and params.get("protocolVersion") in _INITIALIZE_VERSIONS:
        return welcome | {"protocolVersion": params["protocolVersion"], "serverInfo": _SERVER}
    if _object(params.get("_meta")).get("io.modelcontextprotocol/protocolVersion") != _STATELESS_VERSION:
        return None
    if method == "server/discover":
        return welcome | {"supportedVersions": [_STATELESS_VERSION]} | _STATELESS_FIELDS
    return tool_list | _STATELESS_FIELDS if method == "tools/list" else None
