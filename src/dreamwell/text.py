"""Putting text on one line, and a number with its noun."""


def squeeze(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    """On one line, and cut to `length` with an ellipsis."""
    text = squeeze(text)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
