"""The memory tools, defined once for the MCP server and for plain function calling.

Every reply carries the recall marker, and the names say `memory`, so that a later dream takes neither a
call nor its result for evidence.

The MCP server lists the tools before it imports the database, so a tool imports its use case as it runs.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from dreamwell.errors import BadInput, DreamwellError
from dreamwell.sessions.events import RECALL_MARKER
from dreamwell.tasks.schemas import schema_of
from dreamwell.tools.base import ALL_RIGHTS, Tool, ToolContext, ToolRight
from dreamwell.tools.dreaming import AnswerTool, DreamTool
from dreamwell.tools.reading import ContextTool, ReadTool, SearchTool
from dreamwell.tools.writing import MarkMomentTool, RememberTool, WriteTool

if TYPE_CHECKING:
    from dreamwell.memory import AsyncMemory, Memory

__all__ = ["ALL_RIGHTS", "Definition", "ToolReply", "ToolRight", "Toolbox", "Tools", "describe"]

_TOOLS: tuple[type[Tool], ...] = (
    SearchTool,
    ReadTool,
    ContextTool,
    WriteTool,
    RememberTool,
    MarkMomentTool,
    DreamTool,
    AnswerTool,
)


@dataclass(frozen=True)
class Definition:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool


@dataclass(frozen=True)
class ToolReply:
    text: str
    is_error: bool = False


def describe(rights: Collection[ToolRight], absent: Collection[str] = ()) -> list[Definition]:
    """Describe the tools that the rights allow, without the places that are `absent`. It needs no store."""
    found = []
    for tool in _allowed(rights).values():
        schema = schema_of(tool)
        description = " ".join(schema.pop("description").split())
        for field in schema["properties"].values():
            if "enum" in field:
                field["enum"] = [value for value in field["enum"] if value not in absent]
        found.append(
            Definition(name=tool.name, description=description, schema=schema, read_only=tool.right == "read")
        )
    return found


def _describe_places(rights: Collection[ToolRight], layers: Collection[str]) -> list[Definition]:
    return describe(rights, absent={"own", "shared", "scratch", "documents"} - {*layers, *rights})


def _allowed(rights: Collection[ToolRight]) -> dict[str, type[Tool]]:
    return {tool.name: tool for tool in _TOOLS if tool.right in rights}


class Toolbox(ToolContext):
    """Lists and calls the tools that its rights allow. It holds no state: make one for each request."""

    def definitions(self) -> list[Definition]:
        """Describe the tools that the rights allow. Each offers only the places that there are."""
        return _describe_places(self.rights, [layer.name for layer in self.layers])

    def call(self, name: str, arguments: object) -> ToolReply:
        """Run a tool on a mapping or its JSON. What goes wrong is a reply that the model can act on."""
        try:
            return ToolReply(_marked(_parse(self.rights, name, arguments).run(self)))
        except (DreamwellError, OSError) as error:
            return ToolReply(_marked(f"Error: {error}"), is_error=True)


class Tools:
    """A `Memory`'s tools as plain function schemas, for any model's function calling."""

    def __init__(self, memory: "Memory | AsyncMemory", *, read_only: bool = False) -> None:
        from dreamwell.memory import opened

        self._memory = opened(memory)
        self._rights: tuple[ToolRight, ...] = ("read",) if read_only else ("read", "write")

    def openai(self) -> list[Any]:
        """Return the `tools=` of OpenAI's chat completions, and the servers that copy them."""
        return [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
            }
            for tool in self._definitions()
        ]

    def anthropic(self) -> list[Any]:
        """Return the `tools=` of Anthropic's Messages API."""
        return [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in self._definitions()
        ]

    def call(self, name: str, arguments: object) -> str:
        """Run the model's call, given as a mapping or as JSON. An error is text for the model too."""
        from dreamwell.memory.local import LocalStore

        place = self._memory._place
        if isinstance(place, LocalStore):
            box = Toolbox(place.database, place.layers, author="agent", rights=self._rights)
            return box.call(name, arguments).text
        try:
            # The key may have more rights than these tools.
            tool = _parse(self._rights, name, arguments)
            return place.call_tool(name, msgspec.to_builtins(tool))
        except DreamwellError as error:
            return _marked(f"Error: {error}")

    def _definitions(self) -> list[Definition]:
        return _describe_places(self._rights, self._memory._place.layer_names)


def _parse(rights: Collection[ToolRight], name: str, arguments: object) -> Tool:
    tools = _allowed(rights)
    if name not in tools:
        raise BadInput(f"there is no tool {name}; there are {', '.join(tools)}")
    try:
        # By way of JSON, which also refuses half a surrogate pair.
        data = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments or {})
        given = msgspec.json.decode(data or "{}", type=dict[str, Any])
        # Models often send null for an argument that they mean to leave out.
        given = {key: value for key, value in given.items() if value is not None}
        return msgspec.convert(given, tools[name], strict=False)
    except (msgspec.DecodeError, UnicodeError, TypeError, RecursionError) as error:
        raise BadInput(f"bad arguments for {name}: {error}") from error


def _marked(text: str) -> str:
    return f"{RECALL_MARKER}\n{text}\n{RECALL_MARKER.replace('<', '</')}"
