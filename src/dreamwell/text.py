"""Making text fit to store or show: on one line, short, encodable, a number with its noun."""


def squeeze(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    """On one line, and cut to `length` with an ellipsis."""
    text = squeeze(text)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def encodable(text: str) -> str:
    """With `?` for each half of a surrogate pair, which JSON, a converter or a file's name can leave."""
    return text.encode(errors="replace").decode()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
