"""Duplicates, links and the size of the index."""
