"""Cues held against the record: when they would have fired, and whether that would have helped."""
