"""What reaches the next session: the briefing, hints about traps, and guidance."""
