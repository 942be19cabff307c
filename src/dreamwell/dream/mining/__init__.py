"""Mining traps: failures, what fixed each, and which of them are a lesson."""
