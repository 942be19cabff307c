"""A repository as evidence: what it holds, what a text says that it holds, and where the two differ.

Start at `problems.find_problems`. Nothing here opens a database, or runs anything in the repository.
"""
