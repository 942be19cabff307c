"""Setting Dreamwell up beside Claude Code and Codex: hooks, the skill and the nightly timer."""
