"""The tool calls in one of Codex's scripts, as far as its text shows them. Nothing is run.

Arguments are read where they are literals or constants. What a script computes is unknown.
"""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?|[\w$]++|=>|\S""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "", "\n": ""}
_COMPUTED = re.compile(r"\\.|(\$\{)", re.DOTALL)
_CONTROL = frozenset({"if", "for", "while", "switch", "try", "function", "=>", "?", "&", "|"})


@dataclass(frozen=True)
class ScriptCall:
    tool: str
    arguments: object
    """None if they are computed. An object is read as far as its first computed field."""


class Script:
    def __init__(self, source: str) -> None:
        tokens = [token for token in _TOKEN.findall(source) if not token.startswith(("//", "/*"))]
        self._tokens = tokens
        self._starts = self._find("tools", ".")
        self._constants: dict[str, object] = {}
        self._read_constants()

    def calls(self) -> list[ScriptCall]:
        """Return the calls in the order of the text. A lone call in a loop over a literal is unrolled."""
        if len(self._starts) != 1 or not (loop := self._loop()):
            return [self._call(start) for start in self._starts]
        name, values = loop
        calls = []
        for value in values:
            self._constants[name] = value
            calls.append(self._call(self._starts[0]))
        return calls

    def prints_only_output(self) -> bool:
        """Whether all that it prints has the form `text(RESULT.output)`."""
        prints = self._find("text", "(")
        of_variable = [
            start for start in prints if self._tokens[start + 3 : start + 6] == [".", "output", ")"]
        ]
        in_place = self._find("text", "(", "(", "await", "tools")
        return len(of_variable) + len(in_place) == len(prints) == len(self._find(".", "output", ")")) > 0

    def can_print_results(self) -> bool:
        """Whether JSON that it prints is a tool's result. A command's own output might look like one."""
        return not self._find(".", "output") or bool(self._find(".", "exit_code"))

    def prints_as_it_goes(self) -> bool:
        """Whether it runs straight through, and prints each result before the next call."""
        is_straight = _CONTROL.isdisjoint(self._tokens)
        return is_straight and len(self._find("text", "(", "await", "tools", ".")) == len(self._starts)

    def prints_in_order(self) -> bool:
        """Whether results that are kept in variables are printed in the order of their calls."""
        first_use: dict[str, int] = {}
        for index, token in enumerate(self._tokens):
            first_use.setdefault(token, index)
        printed = []
        for start in self._find("text", "("):
            is_stringified = self._at(start + 2) == "JSON"
            name = self._at(start + 6 if is_stringified else start + 2)
            if name not in ("await", "(") and name.isidentifier():
                printed.append(first_use[name])
        return printed == sorted(printed)

    def _at(self, index: int) -> str:
        return self._tokens[index] if 0 <= index < len(self._tokens) else ""

    def _find(self, *wanted: str) -> list[int]:
        """Return each place where these tokens stand in a row."""
        return [
            index
            for index, token in enumerate(self._tokens)
            if token == wanted[0] and tuple(self._tokens[index : index + len(wanted)]) == wanted
        ]

    def _read_constants(self) -> None:
        for start in self._find("const"):
            name = self._at(start + 1)
            value, end = self._value(start + 3) if self._at(start + 2) == "=" else (None, start)
            is_whole = self._at(end) in (";", ",", "") or self._at(end).isidentifier()
            # A name that is declared twice means different things in different places.
            self._constants[name] = value if is_whole and name not in self._constants else None

    def _loop(self) -> tuple[str, list[object]] | None:
        """Return the variable and the values of a `for (const x of LIST)` or `LIST.map(x => ...)`."""
        name, values = "", None
        if starts := self._find("for", "("):
            name, (values, end) = self._at(starts[0] + 3), self._value(starts[0] + 5)
            if self._at(starts[0] + 4) != "of" or self._at(end) != ")" or starts[0] > self._starts[0]:
                values = None
        if values is None and (starts := self._find(".", "map", "(")) and starts[0] < self._starts[0]:
            start = starts[0] - 1
            if self._at(start) == "]":
                start = max((index for index in self._find("[") if index < start), default=start)
            values, end = self._value(start)
            names = [token for token in self._tokens[end + 3 : end + 6] if token not in ("async", "(")]
            name = names[0] if names and end == starts[0] else ""
        return (name, values[:100]) if name and isinstance(values, list) else None

    def _call(self, start: int) -> ScriptCall:
        arguments, end = self._value(start + 4)
        is_whole = isinstance(arguments, dict) or self._at(end) in (")", ",")
        return ScriptCall(self._at(start + 2), arguments if self._at(start + 3) == "(" and is_whole else None)

    def _value(self, index: int) -> tuple[object, int]:
        """Return the value that starts at a token, or None, and the index after what was read."""
        token = self._at(index)
        if token == "{":
            return self._object(index + 1)
        if token == "[":
            return self._list(index + 1)
        if self._tokens[index : index + 3] == ["String", ".", "raw"]:
            raw = self._at(index + 3)
            return (raw[1:-1] if _string(raw) is not None else None), index + 4
        if token.isdecimal() and len(token) < 19:
            return int(token), index + 1
        if token in ("true", "false"):
            return token == "true", index + 1
        if token.startswith(("'", '"', "`")):
            return _string(token), index + 1
        return self._constants.get(token), index + 1

    def _object(self, index: int) -> tuple[dict[str, object], int]:
        fields: dict[str, object] = {}
        while self._at(index) != "}":
            name = _string(self._at(index)) or self._at(index)
            is_shorthand = self._at(index + 1) != ":"
            value, index = self._value(index if is_shorthand else index + 2)
            if self._at(index) not in (",", "}"):
                return fields, index
            if value is not None:
                fields[name] = value
            if self._at(index) == ",":
                index += 1
        return fields, index + 1

    def _list(self, index: int) -> tuple[list[object] | None, int]:
        values = []
        while self._at(index) != "]":
            value, index = self._value(index)
            if value is None or self._at(index) not in (",", "]"):
                return None, index
            values.append(value)
            if self._at(index) == ",":
                index += 1
        return values, index + 1


def _string(token: str) -> str | None:
    """Return what a string literal stands for. None for any other token, or a template that computes."""
    if len(token) < 2 or token[0] not in "'\"`" or token[-1] != token[0]:
        return None
    if token[0] == "`" and any(_COMPUTED.findall(token)):
        return None
    text = _ESCAPE.sub(_unescape, token[1:-1])
    # An emoji may be escaped as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(escape: re.Match[str]) -> str:
    if escape[4] is not None:
        return _ESCAPED.get(escape[4], escape[4])
    return chr(int(escape[1] or escape[2] or escape[3], 16))
