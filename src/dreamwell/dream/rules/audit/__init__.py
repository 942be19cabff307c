"""Holding each claim against the record."""
