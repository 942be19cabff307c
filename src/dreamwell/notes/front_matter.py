"""The YAML-like block at the top of a note. Agents often write it wrongly, so nothing here fails."""

import re
from collections.abc import Sequence

from dreamwell.markdown import FRONT_MATTER_KEY, front_matter_length


def parse_front_matter(lines: Sequence[str]) -> dict[str, str]:
    """Return the values by key. A nested key goes by its own name, unless a top-level key has that name."""
    entries: list[tuple[int, str, list[str]]] = []
    for line in lines[: front_matter_length(lines)]:
        line = line.rstrip()
        found = re.match(FRONT_MATTER_KEY, line)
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
