"""Where Dreamwell keeps its own files. The hook shares this module, so it imports next to nothing."""

import os

TEAM_CACHE = "team"
"""Stands in the place of a store's id for what the hook derives from the notes in repositories."""


def home_folder() -> str:
    """`DREAMWELL_HOME`, or `~/.dreamwell`. The folder need not exist yet."""
    # pathlib alone would double the hook's start-up time.
    return os.path.abspath(os.path.expanduser(os.environ.get("DREAMWELL_HOME") or "~/.dreamwell"))  # noqa: PTH100, PTH111


def prepared_folder(home: str, store: str) -> str:
    """Where small files derived from a store are kept. Every erasure empties it."""
    return os.path.join(home, "prepared", store)  # noqa: PTH118
