"""Turning what the gate passed into Markdown: where it goes, and how it reads."""
