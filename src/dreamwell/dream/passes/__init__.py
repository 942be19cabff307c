"""The passes, one a file. Each reads a `Record` and returns `Findings`; none writes anything."""
