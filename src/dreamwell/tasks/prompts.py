"""Prompts from Markdown files, and untrusted text set apart as data."""

import re
from importlib.resources.abc import Traversable

from dreamwell.errors import BadInput

_PLACEHOLDER = re.compile(r"\{\{ ?(\w+) ?\}\}")


def render(file: Traversable, /, **values: object) -> str:
    """The file with each `{{name}}` filled in, in one pass, so that a value is never read as a template.

    A placeholder without a value is an error, and so is a value without a placeholder.
    """
    # Reading as text evens out line ends, which matters since saved answers are found by the prompt's hash.
    template = file.read_text(encoding="utf-8").strip()
    names = set(_PLACEHOLDER.findall(template))
    if missing := names - values.keys():
        raise BadInput(f"the prompt {file.name} needs a value for {', '.join(sorted(missing))}")
    if unused := values.keys() - names:
        raise BadInput(f"the prompt {file.name} has no place for {', '.join(sorted(unused))}")
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), template)


def fence(label: str, text: str) -> str:
    """Return `text` in a Markdown fence that is too long for any backticks in it to close.

    The text is unchanged, so that quotes from it stay verbatim.
    """
    bar = "`" * max(4, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{bar}{' '.join(label.replace('`', ' ').split())}\n{text}\n{bar}"
