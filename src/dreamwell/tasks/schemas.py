"""The schema that an answer must fit, and the check that it does, whatever the back end promised."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from dreamwell.errors import BadInput
from dreamwell.tasks.call import one_line
from dreamwell.tasks.task import Schema

_STRICT_KEYWORDS = {"type", "description", "enum", "properties", "items", "anyOf", "additionalProperties"}
_JSON_TYPES = {str: "string", int: "integer"}
_START = re.compile(r"(?:\[\s*+)?\{")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]', re.DOTALL)
_MOST_OBJECTS = 200
_MOST_COMPLAINTS = 5


def schema_of(answer: type[msgspec.Struct]) -> Schema:
    """Return a self-contained schema. It forbids unknown fields, so a misspelt one is no empty result."""
    whole = msgspec.json.schema(answer)

    def inline(node: Schema, within: tuple[str, ...]) -> Schema:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if name in within:
                raise TypeError(f"{name} contains itself, which providers refuse in a schema")
            node, within = whole["$defs"][name] | node, (*within, name)
        node = {k: v for k, v in node.items() if k not in ("$ref", "$defs", "title", "discriminator")}
        if "prefixItems" in node or (node.get("type") == "object" and "properties" not in node):
            raise TypeError(f"{within[-1]} has a dict or fixed-length tuple, which providers refuse")
        if "properties" in node:
            node["properties"] = {name: inline(part, within) for name, part in node["properties"].items()}
            node["additionalProperties"] = False
        if "items" in node:
            node["items"] = inline(node["items"], within)
        if "anyOf" in node:
            node["anyOf"] = [inline(part, within) for part in node["anyOf"]]
        if len(kinds := {type(value) for value in node.get("enum", ())}) == 1 and kinds <= _JSON_TYPES.keys():
            node["type"] = _JSON_TYPES[kinds.pop()]
        return node

    return inline(whole, ())


def strict(schema: Schema) -> Schema:
    """Return what both providers can enforce: every field required, and bounds moved into descriptions."""
    node = {key: value for key, value in schema.items() if key in _STRICT_KEYWORDS}
    bounds = [f"{k}: {v}" for k, v in schema.items() if k not in node and k not in ("required", "default")]
    if bounds:
        node["description"] = f"{node.get('description', '')} ({', '.join(bounds)})".lstrip()
    if "properties" in node:
        node["properties"] = {name: strict(part) for name, part in node["properties"].items()}
        node["required"] = list(node["properties"])
    if "items" in node:
        node["items"] = strict(node["items"])
    if "anyOf" in node:
        node["anyOf"] = [strict(part) for part in node["anyOf"]]
    return node


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def read_answer(text: str, schema: Schema) -> str:
    """The JSON in a reply, which may stand in a code fence or among other words.

    Raises `BadInput`, naming what is wrong, unless it fits the schema.
    """
    text = text.lstrip("\ufeff \t\r\n")
    if not text.startswith(("{", "```")):
        text = text.split("</think>", 1)[-1]
    found = list(islice(_objects(text), _MOST_OBJECTS))
    if not found:
        raise BadInput("the answer holds no JSON object")
    # A draft comes before the answer, but a small object after it is only a remark.
    longest = max(found, key=len)
    for source in reversed(found):
        if len(source) * 4 >= len(longest) and not _complaints(source, schema):
            return source
    raise BadInput(_complaints(longest, schema))


def _objects(text: str) -> Iterator[str]:
    """Yield each outermost stretch in braces, valid or not, so no part of a broken answer passes as one."""
    end = 0
    while start := _START.search(text, end):
        depth, end = 0, len(text)
        for token in _TOKEN.finditer(text, start.start()):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if not depth:
                end = token.end()
                break
        yield text[start.start() : end]


def _complaints(source: str, schema: Schema) -> str:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    try:
        value: Any = msgspec.json.decode(source)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        why = "it is cut off" if "truncated" in str(error) else error
        return f"the answer is not valid JSON: {why}"
    errors = [best_match([error]) or error for error in Draft202012Validator(schema).iter_errors(value)]
    named = [f"{error.json_path}: {one_line(error.message, 200)}" for error in errors[:_MOST_COMPLAINTS]]
    if len(errors) > len(named):
        named.append(f"and {len(errors) - len(named)} more")
    return f"the answer does not fit the schema: {'; '.join(named)}" if named else ""
