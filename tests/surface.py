"""What programs can rely on, one fact a line. `python -m tests.surface` prints it.

A release saves this in `tests/released/`, and every later version must still offer each line.
"""

import dataclasses
import inspect
import json
import os
import tempfile
import typing
from importlib.metadata import entry_points

import click

import dreamwell
from dreamwell.database.connection import open_database
from dreamwell.server.app import create_app
from tests import reference


def surface():
    """Needs a scratch `DREAMWELL_HOME`."""
    facts = {*python_names(), *commands(), *routes(), *tools()}
    for script in entry_points(group="console_scripts"):
        if script.name.startswith("dreamwell"):
            facts.add(f"script {script.name} = {script.value}")
    return sorted(facts)


def python_names():
    for name in dreamwell.__all__:
        public = getattr(dreamwell, name)
        yield f"python {name}"
        if issubclass(public, Exception):
            yield from (f"python {name} is a {base.__name__}" for base in public.__mro__[1:-2])
            continue
        for method_name, method in inspect.getmembers(public, inspect.isfunction):
            is_offered = method_name == "__init__" or not method_name.startswith("_")
            if is_offered and method.__module__.startswith("dreamwell"):
                yield from arguments(f"python {name}.{method_name}", method)
    for method_name in ("dream", "accept", "forget", "search", "read"):
        returned = typing.get_type_hints(getattr(dreamwell.Memory, method_name))["return"]
        yield from attributes(f"python Memory.{method_name}()", returned)


def arguments(place, function):
    yield place
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        by_position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {position}"
        yield f"{place}({parameter.name}{default}){by_position}"


def attributes(place, annotation, within=()):
    """The fields and properties of a returned value, and those of the values in it."""
    for member in typing.get_args(annotation):
        yield from attributes(place, member, within)
    if annotation in within or not getattr(annotation, "__module__", "").startswith("dreamwell"):
        return
    for name, field in typing.get_type_hints(annotation).items():
        yield f"{place}.{name}"
        yield from attributes(f"{place}.{name}", field, (*within, annotation))
    if dataclasses.is_dataclass(annotation):
        for name, value in vars(annotation).items():
            if isinstance(value, property) and not name.startswith("_"):
                yield f"{place}.{name}"


def commands():
    for context in reference.contexts():
        yield f"command {context.command_path}"
        positional = [param for param in context.command.params if isinstance(param, click.Argument)]
        for position, argument in enumerate(positional):
            yield f"command {context.command_path} argument {position}{' ...' if argument.nargs < 0 else ''}"
        for option in context.command.params:
            if not isinstance(option, click.Option):
                continue
            for flag in (*option.opts, *option.secondary_opts):
                yield f"command {context.command_path} {flag}{'' if option.is_flag else ' VALUE'}"
                for choice in getattr(option.type, "choices", ()):
                    yield f"command {context.command_path} {flag} {choice}"


def routes():
    schema = create_app(open_database()).openapi()
    # A generated client names its classes after these.
    for name in schema["components"]["schemas"]:
        if "__" not in name:
            yield f"schema {name}"
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            place = f"route {method.upper()} {path}"
            yield f"{place} is {operation['operationId']}"
            for parameter in operation.get("parameters", ()):
                yield f"{place} {parameter['in']} {parameter['name']}"
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from fields(f"{place} takes ", body["schema"], schema)
            for body in operation["responses"].get("200", {}).get("content", {}).values():
                yield from fields(f"{place} gives ", body["schema"], schema)


def fields(place, part, schema):
    if "$ref" in part:
        part = schema["components"]["schemas"][part["$ref"].rpartition("/")[2]]
    for choice in (*part.get("anyOf", ()), *part.get("oneOf", ())):
        yield from fields(place, choice, schema)
    if isinstance(part.get("items"), dict):
        yield from fields(place, part["items"], schema)
    for name, field in part.get("properties", {}).items():
        yield f"{place}.{name}"
        yield from fields(f"{place}.{name}", field, schema)


def tools():
    for tool in dreamwell.Tools(dreamwell.Memory("surface")).anthropic():
        for name, field in tool["input_schema"]["properties"].items():
            yield f"tool {tool['name']} {name}"
            yield from (f"tool {tool['name']} {name} {json.dumps(value)}" for value in field.get("enum", ()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, DREAMWELL_HOME=scratch)
        os.environ.pop("DREAMWELL_DATABASE_URL", None)
        print("\n".join(surface()))
