"""Folders of documents, and each document as text."""
