"""Errors that recur, and the fixes that sessions agree on."""
