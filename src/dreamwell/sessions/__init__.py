"""Sessions: what happened, read from agents' transcripts and kept in the archive."""
