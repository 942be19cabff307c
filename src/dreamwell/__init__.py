"""Memory for AI agents, checked against what really happened."""

from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound

# Importing `typing` for this would slow the hook down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dreamwell.integrations.anthropic import AsyncMemoryTool, MemoryTool
    from dreamwell.integrations.tools import Tools
    from dreamwell.memory import Memory

__version__ = "0.1.0"
__all__ = [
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
    "Tools": "integrations.tools",
    "MemoryTool": "integrations.anthropic",
    "AsyncMemoryTool": "integrations.anthropic",
}


def __getattr__(name: str) -> object:
    if name in _LAZY:
        import importlib

        return getattr(importlib.import_module(f"dreamwell.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'dreamwell' has no attribute {name!r}")
