"""Memory for AI agents, checked against what really happened."""

from dreamwell.errors import BadInput, Conflict, DreamwellError, NotFound

# Importing `typing` for this would slow the hook down.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dreamwell.memory import Memory

__version__ = "0.1.0"
__all__ = ["BadInput", "Conflict", "DreamwellError", "Memory", "NotFound"]


def __getattr__(name: str) -> object:
    if name == "Memory":
        import importlib

        return importlib.import_module("dreamwell.memory").Memory
    raise AttributeError(f"module 'dreamwell' has no attribute {name!r}")
