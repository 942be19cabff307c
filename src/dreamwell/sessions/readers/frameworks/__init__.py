"""The messages of agent frameworks, as JSON. No framework is imported: each is known by its shape."""
