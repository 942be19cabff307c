"""Memory for AI agents, checked against what really happened."""

__version__ = "0.1.0"
