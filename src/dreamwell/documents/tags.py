"""Finding where an HTML or JSX tag ends, and telling one from a placeholder such as `<file>`."""

import re
from dataclasses import dataclass
from functools import cached_property

_NAME = re.compile(r"<(/?)([A-Za-z][\w.:-]*+|(?=>))")
_PART = re.compile(
    r"""\s*+(?: (?P<end>/?>)
              | (?P<spread>\{)
              | (?P<key>[\w:.@#-]++)
                (?P<equals>\s*+=\s*+(?: "(?P<double>[^"]*+)" | '(?P<single>[^']*+)' | (?P<brace>\{)
                                      | (?:[^\s"'<>/]|/(?!>))++ ))? )""",
    re.VERBOSE,
)
_NEVER_CLOSED = ("br", "hr", "wbr")
_MOST_ATTRIBUTES = 50


@dataclass(frozen=True)
class Tag:
    name: str
    end: int
    """The position after it."""
    attributes: dict[str, str]
    is_closing: bool
    has_content: bool
    """It opens an element that is closed later."""


class Tags:
    """The tags and braces of one text."""

    def __init__(self, text: str) -> None:
        self._text = text

    def at(self, start: int) -> Tag | None:
        """Return the tag that starts here. One without a value, a slash or a closing tag is only words."""
        opening = _NAME.match(self._text, start)
        if not opening:
            return None
        name, position = opening[2], opening.end()
        attributes: dict[str, str] = {}
        for _ in range(_MOST_ATTRIBUTES):
            part = _PART.match(self._text, position)
            if not part:
                return None
            position = part.end()
            if part["end"]:
                is_closing, is_empty = bool(opening[1]), part["end"] == "/>"
                has_content = name in self._closed and not (is_closing or is_empty)
                if is_closing or is_empty or has_content or attributes or name.lower() in _NEVER_CLOSED:
                    return Tag(name, position, attributes, is_closing=is_closing, has_content=has_content)
                return None
            if part["spread"] or part["brace"]:
                position = self.after_braces(position - 1) or len(self._text)
            if part["equals"]:
                attributes[part["key"]] = part["double"] or part["single"] or ""
        return None

    def after_braces(self, start: int) -> int | None:
        """Return the position after the brace that closes the one at `start`, if any does."""
        return self._braces.get(start)

    @cached_property
    def _closed(self) -> set[str]:
        return set(re.findall(r"</([\w.:-]*+)\s*+>", self._text))

    @cached_property
    def _braces(self) -> dict[int, int]:
        ends, unclosed = {}, []
        for brace in re.finditer("[{}]", self._text):
            if brace[0] == "{":
                unclosed.append(brace.start())
            elif unclosed:
                ends[unclosed.pop()] = brace.end()
        return ends
