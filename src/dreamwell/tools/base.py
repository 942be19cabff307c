"""What every memory tool is made of: its base class, what it runs on, and the size of a reply."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

import msgspec

from dreamwell.errors import BadInput

if TYPE_CHECKING:
    from dreamwell.database.connection import Database
    from dreamwell.dream.sources import Sources
    from dreamwell.notes.catalog import Store
    from dreamwell.recall.layers import Layer

ToolRight = Literal["read", "write", "dream", "documents"]
"""`documents` opens every corpus in the database, since a corpus belongs to no store."""
ALL_RIGHTS: tuple[ToolRight, ...] = get_args(ToolRight)

PAGE = 24_000
"""Bytes in one reply. Agents cut longer ones, from the middle."""


@dataclass(frozen=True)
class ToolContext:
    """What a tool runs on: some layers, one of which is the `project`, and the caller's name and rights."""

    database: "Database"
    layers: Sequence["Layer"]
    author: str
    """Who history says wrote a note."""
    rights: Collection[ToolRight] = ("read", "write")
    gather: Callable[[], "Sources"] | None = None
    """Imports the project's transcripts, the running session's among them."""

    @property
    def project(self) -> "Store":
        return self.layer("project").store

    def layer(self, name: str) -> "Layer":
        """Return the layer with this name. Raises `BadInput` if there is none."""
        for layer in self.layers:
            if layer.name == name:
                return layer
        raise BadInput(f"there is no {name} layer, only {', '.join(layer.name for layer in self.layers)}")

    def writable(self, name: str) -> "Store":
        """Return the store of the layer with this name. Raises `BadInput` if it may not be written."""
        layer = self.layer(name)
        if not layer.writable:
            how = "; a lesson moves up to it only through a person's review" if name == "shared" else ""
            raise BadInput(f"the {name} layer is read-only{how}")
        return layer.store


class Tool(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A subclass's fields are its arguments, and its docstring is what the model is told."""

    name: ClassVar[str]
    right: ClassVar[ToolRight]

    def run(self, box: ToolContext) -> str:
        """Do what the call asks, and return the reply for the model."""
        raise NotImplementedError


def about(description: str, **limits: Any) -> Any:
    """Return the annotation that describes an argument to the model, and limits its value."""
    return msgspec.Meta(description=description, **limits)


def paged(text: str, offset: int) -> str:
    """Return the part from `offset` that fits one reply, and how to get the rest."""
    if offset > len(text):
        raise BadInput(f"the offset is past the end, which is at {len(text)}")
    part = text[offset : offset + PAGE].encode()[:PAGE].decode(errors="ignore")
    if offset + len(part) == len(text):
        return part
    last_line_end = part.rfind("\n", len(part) // 2)
    if last_line_end >= 0:
        part = part[: last_line_end + 1]
    end = offset + len(part)
    return f"{part}\n[{len(text) - end:,} more characters: call again with offset={end}]"
