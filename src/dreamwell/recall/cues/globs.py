"""Globs, as cues use them: `*`, `?`, `{a,b}` and, in paths, `**`. Brackets are only text.

No pattern is compiled, and matching takes at most the product of the two lengths.
"""

_MOST_CHOICES = 32


def matches_word(pattern: str, word: str) -> bool:
    """Return whether the pattern covers the whole word. Here `*` also stands for slashes."""
    return any(_matches(choice, word) for choice in _choices(pattern))


def matches_path(pattern: str, path: str) -> bool:
    """Return whether the pattern covers this path, or a folder that holds it. Both start at the root."""
    names = path.split("/")
    for choice in _choices(pattern.removeprefix("./")):
        # How many of the names the parts so far can have covered.
        covered = {0}
        for part in choice.strip("/").split("/"):
            if part == "**" and covered:
                covered = set(range(min(covered), len(names) + 1))
            else:
                covered = {at + 1 for at in covered if at < len(names) and _matches(part, names[at])}
        if covered:
            return True
    return False


def literal_pieces(pattern: str) -> list[str]:
    """Return the stretches of plain text that whatever the pattern matches must hold."""
    while (braces := _first_braces(pattern)) is not None:
        pattern = f"{pattern[: braces[0]]}*{pattern[braces[1] + 1 :]}"
    return [piece for piece in pattern.replace("?", "*").split("*") if piece]


def _choices(pattern: str) -> list[str]:
    """Return the pattern once for each choice in its braces."""
    braces = _first_braces(pattern)
    if braces is None:
        return [pattern]
    start, end = braces
    endings = _choices(pattern[end + 1 :])
    choices = []
    for option in pattern[start + 1 : end].split(","):
        choices += [pattern[:start] + option + ending for ending in endings]
    return choices[:_MOST_CHOICES]


def _first_braces(pattern: str) -> tuple[int, int] | None:
    start = pattern.find("{")
    end = pattern.find("}", start)
    if start < 0 or end < 0 or "," not in pattern[start:end]:
        return None
    return start, end


def _matches(pattern: str, text: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return pattern == text
    at = done = 0
    star, retry = -1, 0
    while done < len(text):
        if at < len(pattern) and pattern[at] == "*":
            star, retry, at = at, done, at + 1
        elif at < len(pattern) and pattern[at] in ("?", text[done]):
            at, done = at + 1, done + 1
        elif star >= 0:
            # Let the last star take one more character.
            retry += 1
            at, done = star + 1, retry
        else:
            return False
    return not pattern[at:].strip("*")
