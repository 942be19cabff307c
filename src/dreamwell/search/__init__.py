"""Finding events, claims and passages by their words, in indexes that can always be rebuilt."""
