"""Making text fit to store or show: on one line, short, encodable, a number with its noun."""


def squeeze(text: str) -> str:
    """Return `text` on one line, with single spaces."""
    return " ".join(text.split())


def unspaced(text: str) -> str:
    """Return `text` without any white space: the form in which a quote is compared with its source."""
    return "".join(text.split())


def holds_quote(text: str, quote: str) -> bool:
    """Whether `quote` stands in `text` word for word, white space aside. An empty quote stands nowhere."""
    wanted = unspaced(quote)
    return bool(wanted) and wanted in unspaced(text)


def clip(text: str, length: int) -> str:
    """Return `text` on one line, cut to `length` with an ellipsis."""
    text = squeeze(text)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def encodable(text: str) -> str:
    """Return `text` with `?` for each half of a surrogate pair, which JSON or a file's name can hold."""
    return text.encode(errors="replace").decode()


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as `1 note` or `1,200 notes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
