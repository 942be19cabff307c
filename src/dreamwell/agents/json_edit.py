"""Adding to and removing from a JSON file's text, so that every other byte stays as its owner wrote it."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

JsonPlace = Sequence[str | int]

_GAP = re.compile(r"[\s,:]*+")


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def add(text: str, place: JsonPlace, value: Any) -> str:
    """Put `value` last in its container, under the key that `place` ends with. An array ignores the key."""
    opening = _find(text, place[:-1])
    members, closing = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r"\n([ \t]++)\S", text)) else "  "
    line = text[text.rfind("\n", 0, opening) + 1 : opening]
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    key = f"{json.dumps(place[-1])}: " if text[opening] == "{" else ""
    lead = text[opening + 1 : members[0].start] if members else newline + margin + unit
    if "\n" in lead:
        lead = newline + lead.rpartition("\n")[2]
        member = lead + key + json.dumps(value, indent=unit).replace("\n", lead)
    else:
        member = " " + key + json.dumps(value)
    if members:
        return f"{text[: members[-1].end]},{member}{text[members[-1].end :]}"
    return text[: opening + 1] + member + newline + margin + text[closing:]


def remove(text: str, place: JsonPlace) -> str:
    opening = _find(text, place[:-1])
    members, closing = _members(text, opening)
    at = max(at for at, member in enumerate(members) if member.key == place[-1])
    if len(members) == 1:
        return text[: opening + 1] + text[closing:]
    if at == 0:
        return text[: members[0].start] + text[members[1].start :]
    return text[: members[at - 1].end] + text[members[at].end :]


def _find(text: str, place: JsonPlace) -> int:
    position = _skip(text, 0)
    for key in place:
        position = {member.key: member.value for member in _members(text, position)[0]}[key]
    return position


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Those of the object or array that opens here, and where it closes. The text is valid JSON."""
    members: list[_Member] = []
    decoder, position = json.JSONDecoder(), _skip(text, opening + 1)
    while text[position] not in "]}":
        key: str | int = len(members)
        value = position
        if text[opening] == "{":
            key, value = decoder.raw_decode(text, position)
            value = _skip(text, value)
        end = decoder.raw_decode(text, value)[1]
        members.append(_Member(key, position, value, end))
        position = _skip(text, end)
    return members, position


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
