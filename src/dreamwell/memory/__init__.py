"""`Memory` and `AsyncMemory`: one store, here or on a server, for people who build their own agent."""

from dreamwell.memory.asynchronous import AsyncMemory, opened
from dreamwell.memory.interface import Memory
from dreamwell.memory.text import Text

__all__ = ["AsyncMemory", "Memory", "Text", "opened"]
