"""When two claims have the same words. The hook shares this module."""

from dreamwell.text import squeeze


def fact_key(words: str) -> str:
    """Return what stays of a claim's words when they are copied: not case, spacing or a full stop."""
    return squeeze(words).casefold().rstrip(".。")
