"""Wikis: linked pages that map a folder of documents, and are far smaller than it."""
