"""Joining agents and their frameworks: installing, scheduling, and the memory tools."""
