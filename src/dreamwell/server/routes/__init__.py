"""The handlers. Each parses, checks rights, calls and answers."""
