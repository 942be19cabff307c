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
    """`?shared=ID` and `?scratch=ID` add those layers to the store's."""

    def __init__(self) -> None:
        server = build_server(lambda context: context.request.scope["toolbox"])  # type: ignore[union-attr]
        self.sessions = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, call = Request(scope, receive), scope["call"]
        call.action = "mcp"
        scope["toolbox"] = await run_in_threadpool(_toolbox, call, request)
        body = await request.body()
        message = await request.json() if body else None
        if (
            isinstance(message, dict)
            and message.get("method") == "tools/call"
            and isinstance(message.get("params"), dict)
        ):
            call.target = str(message["params"].get("name"))
        waiting = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return waiting.pop() if waiting else await receive()

        await self.sessions.handle_request(scope, again, send)


def _toolbox(call: ApiCall, request: Request) -> Toolbox:
    named: dict[LayerName, str | None] = {
        "shared": request.query_params.get("shared"),
        "project": request.path_params["store"],
        "scratch": request.query_params.get("scratch"),
    }
    layers = []
    for name, id in named.items():
        if id:
            call.need(id, "read")
            served = get_served(call.database, id)
            writable = name != "shared" and call.key.may("write", id) and not served.archived
            layers.append(Layer(name, served.store, writable))
    rights: list[ToolRight] = ["read", "write"] if any(layer.writable for layer in layers) else ["read"]
    return Toolbox(call.database, layers, call.key.id, rights)
