"""Memory for AI agents, checked against what really happened."""

from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound
from dreamwell.version import __version__ as __version__

# Importing `typing` for this would slow the hook down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dreamwell.memory import AsyncMemory, Memory
    from dreamwell.tools.anthropic import AsyncMemoryTool, MemoryTool
    from dreamwell.tools.toolbox import Tools

__all__ = [
    "AsyncMemory",
    "AsyncMemoryTool",
    "BadInput",
    "Conflict",
    "DreamwellError",
    "Memory",
    "MemoryTool",
    "NotFound",
    "Tools",
]
_LAZY = {
    "Memory": "memory",
    "AsyncMemory": "memory",
    "Tools": "tools.toolbox",
    "MemoryTool": "tools.anthropic",
    "AsyncMemoryTool": "tools.anthropic",
}


def __getattr__(name: str) -> object:
    if name in _LAZY:
        import importlib

        return getattr(importlib.import_module(f"dreamwell.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'dreamwell' has no attribute {name!r}")
