"""The memory tools that a model calls, over MCP or by function calling."""
