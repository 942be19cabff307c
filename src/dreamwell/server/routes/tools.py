"""The memory tools over MCP. No state is kept between requests, so any server can answer any of them."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from dreamwell.mcp.server import build_server
from dreamwell.recall.layers import Layer, LayerName
from dreamwell.server.middleware import ApiCall
from dreamwell.server.store_records import get_served
from dreamwell.tools.toolbox import Toolbox, ToolRight

PATH = "/v1/memory_stores/{store}/mcp"


class McpEndpoint:
    """Answers MCP requests for one store. `?shared=ID` and `?scratch=ID` add those layers to it."""

    def __init__(self) -> None:
        server = build_server(lambda context: context.request.scope["toolbox"])  # type: ignore[union-attr]
        self.sessions = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        call = scope["call"]
        call.action = "mcp"
        scope["toolbox"] = await run_in_threadpool(_toolbox, call, request)
        body = await request.body()
        if body:
            call.target = _tool_called(await request.json())
        # The body has been read, so the transport is handed it once more.
        waiting = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return waiting.pop() if waiting else await receive()

        await self.sessions.handle_request(scope, again, send)


def _tool_called(message: object) -> str | None:
    """Return the name of the tool that an MCP message calls, or None if it is no such call."""
    if not isinstance(message, dict) or message.get("method") != "tools/call":
        return None
    params = message.get("params")
    return str(params.get("name")) if isinstance(params, dict) else None


def _toolbox(call: ApiCall, request: Request) -> Toolbox:
    """Return the tools over the stores that a request names, with the rights that its key has on them."""
    named: dict[LayerName, str | None] = {
        "shared": request.query_params.get("shared"),
        "project": request.path_params["store"],
        "scratch": request.query_params.get("scratch"),
    }
    layers = []
    for name, store_id in named.items():
        if not store_id:
            continue
        call.need(store_id, "read")
        served = get_served(call.database, store_id)
        writable = name != "shared" and call.key.may("write", store_id) and not served.archived
        layers.append(Layer(name, served.store, writable))
    rights: list[ToolRight] = ["read"]
    if any(layer.writable for layer in layers):
        rights.append("write")
    return Toolbox(call.database, layers, author=call.key.id, rights=rights)
