"""The use cases. Each is written once: a door parses its request, calls one of these, and prints."""
