"""The schema that an answer must fit, and the check that it does, whatever the back end promised."""

import json
from typing import Any

import msgspec

from dreamwell.errors import BadInput
from dreamwell.tasks.call import brief
from dreamwell.tasks.task import Schema

_STRICT_KEYWORDS = {"type", "description", "enum", "properties", "items", "anyOf", "additionalProperties"}
_JSON_TYPES = {str: "string", int: "integer"}
_MOST_BRACES = 200
_MOST_COMPLAINTS = 5


def schema_of(answer: type[msgspec.Struct]) -> Schema:
    """A self-contained schema. It forbids unknown fields, so that a misspelt one is no empty result."""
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
    """What both providers can enforce: every field required, and bounds moved into the description."""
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
    found = _objects(text)
    # A draft comes before the answer. A small object that fits may be a remark, so size comes first.
    longest = max(len(source) for source, _ in found)
    complaint = ""
    for source, error in reversed(found):
        if len(source) * 4 >= longest:
            error = error or _complaints(source, schema)
            if not error:
                return source
            complaint = error if len(source) == longest else complaint
    raise BadInput(complaint)


def _objects(text: str) -> list[tuple[str, str]]:
    """Each outermost stretch that starts like an object, with its syntax error if it has one."""
    found: list[tuple[str, str]] = []
    start = text.find("{")
    while start >= 0 and len(found) < _MOST_BRACES:
        try:
            end, problem = json.JSONDecoder().raw_decode(text, start)[1], ""
        except json.JSONDecodeError as error:
            end, problem = max(error.pos, start + 1), f"the answer is not valid JSON: {error}"
        except (RecursionError, ValueError):
            end, problem = len(text), "the answer is nested too deeply, or holds an endless number"
        found.append((text[start:end], problem))
        start = text.find("{", end)
    return found or [("", "the answer holds no JSON object")]


def _complaints(source: str, schema: Schema) -> str:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    try:
        value: Any = msgspec.json.decode(source)
    except (msgspec.DecodeError, UnicodeError) as error:
        return f"the answer is not valid JSON: {error}"
    errors = [best_match([error]) or error for error in Draft202012Validator(schema).iter_errors(value)]
    named = [f"{error.json_path}: {brief(error.message, 200)}" for error in errors[:_MOST_COMPLAINTS]]
    if len(errors) > len(named):
        named.append(f"and {len(errors) - len(named)} more")
    return f"the answer does not fit the schema: {'; '.join(named)}" if named else ""
