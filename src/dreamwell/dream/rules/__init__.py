"""The passes that need no model. Each reads a `Record` and returns `Findings`."""
