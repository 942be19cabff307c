"""The MCP server, for any transport."""

from collections.abc import Callable
from typing import Any

from anyio import to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext

from dreamwell.errors import DreamwellError
from dreamwell.mcp.handshake import SERVER_NAME, listed
from dreamwell.tools.toolbox import Toolbox, ToolReply
from dreamwell.version import __version__

Context = ServerRequestContext[Any]


def build_server(toolbox_for: Callable[[Context], Toolbox], instructions: str | None = None) -> Server[Any]:
    """Return a server that lists and calls the memory tools.

    `toolbox_for` is asked at every request, in a thread. Over HTTP, `context.request` has the headers.
    """

    async def list_tools(context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        definitions = await to_thread.run_sync(lambda: toolbox_for(context).definitions())
        return types.ListToolsResult(tools=[types.Tool.model_validate(listed(tool)) for tool in definitions])

    async def call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        def answer() -> ToolReply:
            try:
                return toolbox_for(context).call(call.name, call.arguments)
            except DreamwellError as error:
                return ToolReply(f"Error: {error}", is_error=True)

        reply = await to_thread.run_sync(answer, abandon_on_cancel=True)
        return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)

    return Server(
        SERVER_NAME,
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
