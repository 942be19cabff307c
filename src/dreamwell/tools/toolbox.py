"""The memory tools, defined once for the MCP server and for plain function calling.

Every reply carries the recall marker, and the names say `memory`, so that a later dream takes neither a
call nor its result for evidence.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

import msgspec

from dreamwell.database.connection import Database
from dreamwell.dream.sources import Sources
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.catalog import Store
from dreamwell.recall.layers import Layer
from dreamwell.sessions.events import RECALL_MARKER
from dreamwell.tasks.schemas import schema_of

if TYPE_CHECKING:
    from dreamwell.memory import Memory

ToolRight = Literal["read", "write", "dream", "documents"]
"""`documents` opens every corpus in the database, since a corpus belongs to no store."""
ALL_RIGHTS: tuple[ToolRight, ...] = get_args(ToolRight)

PAGE = 24_000
"""Bytes in one reply. Agents cut longer ones, from the middle."""


class Tool(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A subclass's fields are its arguments, and its docstring is what the model is told."""

    name: ClassVar[str]
    right: ClassVar[ToolRight]

    def run(self, box: "Toolbox") -> str:
        raise NotImplementedError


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


@dataclass(frozen=True)
class Toolbox:
    """The tools over these layers, one of which is the `project`. It holds no state: make one a request."""

    database: Database
    layers: Sequence[Layer]
    author: str
    """Who history says wrote a note."""
    rights: Collection[ToolRight] = ("read", "write")
    gather: Callable[[], Sources] | None = None
    """Imports the project's transcripts, the running session's among them."""

    @property
    def project(self) -> Store:
        return self.layer("project").store

    def layer(self, name: str) -> Layer:
        for layer in self.layers:
            if layer.name == name:
                return layer
        raise BadInput(f"there is no {name} layer, only {', '.join(each.name for each in self.layers)}")

    def writable(self, name: str) -> Store:
        layer = self.layer(name)
        if not layer.writable:
            how = "; a lesson moves up to it only through a person's review" if name == "shared" else ""
            raise BadInput(f"the {name} layer is read-only{how}")
        return layer.store

    def definitions(self) -> list[Definition]:
        """The tools that the rights allow. Each offers only the places that there are."""
        places = {"sessions", *(layer.name for layer in self.layers), *self.rights}
        absent = {"shared", "scratch", "documents"} - places
        found = []
        for tool in self._allowed().values():
            schema = schema_of(tool)
            description = " ".join(schema.pop("description").split())
            for field in schema["properties"].values():
                if "enum" in field:
                    field["enum"] = [value for value in field["enum"] if value not in absent]
            found.append(Definition(tool.name, description, schema, tool.right == "read"))
        return found

    def call(self, name: str, arguments: object) -> ToolReply:
        """`arguments` is a mapping or its JSON. What goes wrong is a reply that the model can act on."""
        try:
            return ToolReply(_marked(self._parse(name, arguments).run(self)))
        except (DreamwellError, OSError) as error:
            return ToolReply(_marked(f"Error: {error}"), True)

    def _allowed(self) -> dict[str, type[Tool]]:
        from dreamwell.tools.dreaming import AnswerTool, DreamTool
        from dreamwell.tools.reading import ReadTool, SearchTool
        from dreamwell.tools.writing import MarkMomentTool, RememberTool, WriteTool

        every = (SearchTool, ReadTool, WriteTool, RememberTool, MarkMomentTool, DreamTool, AnswerTool)
        return {tool.name: tool for tool in every if tool.right in self.rights}

    def _parse(self, name: str, arguments: object) -> Tool:
        tools = self._allowed()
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


class Tools:
    """A `Memory`'s tools as plain function schemas, for any model's function calling."""

    def __init__(self, memory: "Memory", *, read_only: bool = False) -> None:
        self._memory = memory
        self._rights: tuple[ToolRight, ...] = ("read",) if read_only else ("read", "write")

    def openai(self) -> list[Any]:
        """For `tools=` in OpenAI's chat completions, and the servers that copy them."""
        return [
            {
                "type": "function",
                "function": {"name": each.name, "description": each.description, "parameters": each.schema},
            }
            for each in self._box().definitions()
        ]

    def anthropic(self) -> list[Any]:
        return [
            {"name": each.name, "description": each.description, "input_schema": each.schema}
            for each in self._box().definitions()
        ]

    def call(self, name: str, arguments: object) -> str:
        """Run the model's call, given as a mapping or as JSON. An error is text for the model too."""
        return self._box().call(name, arguments).text

    def _box(self) -> Toolbox:
        return Toolbox(self._memory._database, self._memory._layers, "agent", self._rights)


def about(description: str, **limits: Any) -> Any:
    return msgspec.Meta(description=description, **limits)


def paged(text: str, offset: int) -> str:
    """The part from `offset` that fits one reply, and how to get the rest."""
    if offset > len(text):
        raise BadInput(f"the offset is past the end, which is at {len(text)}")
    part = text[offset : offset + PAGE].encode()[:PAGE].decode(errors="ignore")
    if offset + len(part) == len(text):
        return part
    part = part[: part.rfind("\n", len(part) // 2) + 1] or part
    end = offset + len(part)
    return f"{part}\n[{len(text) - end:,} more characters: call again with offset={end}]"


def _marked(text: str) -> str:
    return f"{RECALL_MARKER}\n{text}\n{RECALL_MARKER.replace('<', '</')}"
