"""The YAML-like block at the top of a note. Agents often write it wrongly, so nothing here fails."""

import re
from collections.abc import Sequence

_KEY = re.compile(r"""([ \t]*+)["']?([\w.-]++)["']? ?(?::(?!//)|[：=])(.*)""")


def front_matter_length(lines: Sequence[str]) -> int:
    """How many lines the front matter takes, whether or not it was closed."""
    first = next((number for number, line in enumerate(lines) if line.strip()), None)
    if first is None or lines[first].strip() not in ("---", "+++"):
        return 0
    unclosed, keyed, unbroken, gap = first + 1, False, True, False
    for number in range(first + 1, len(lines)):
        line = lines[number].rstrip()
        if line in (lines[first].strip(), "..."):
            # With lines but no key between them, the two marks are rules.
            return number + 1 if keyed or unbroken else unclosed
        if not line:
            gap = True
            continue
        belongs = bool(_KEY.match(line)) or (keyed and line[0] in " \t")
        if gap and not belongs:
            break
        unbroken = unbroken and belongs and not (gap and keyed)
        if unbroken:
            unclosed = number + 1
        keyed, gap = keyed or belongs, False
    return unclosed


def parse_front_matter(lines: Sequence[str]) -> dict[str, str]:
    """Values by key. A nested key goes by its own name, unless a top-level key has that name."""
    entries: list[tuple[int, str, list[str]]] = []
    for line in lines[: front_matter_length(lines)]:
        line = line.rstrip()
        found = _KEY.match(line)
        # Below a key that has a value, deeper lines continue the value, even if they hold a colon.
        if found and not (entries and entries[-1][2][0] and len(found[1]) > entries[-1][0]):
            entries.append((len(found[1]), found[2], [found[3].strip()]))
        elif entries and line.startswith((" ", "\t", "- ")):
            entries[-1][2].append(line.strip())
    values: dict[str, str] = {}
    for _, key, parts in sorted(entries, key=lambda entry: entry[0]):
        if value := _value(parts):
            values.setdefault(key, value)
    return values


def _value(parts: list[str]) -> str:
    first, *rest = parts
    if not first and all(part.startswith("- ") for part in rest):
        return ", ".join(part[2:] for part in rest)
    value = " ".join(rest if first in ("|", "|-", "|+", ">", ">-", ">+") else parts).strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        return value[1:-1].replace('\\"', '"') if value[0] == '"' else value[1:-1].replace("''", "'")
    return value
