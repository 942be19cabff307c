"""Filling the templates. Every value is escaped, and every control character is made visible."""

import time
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse

from dreamwell.dream.journal import short_id
from dreamwell.text import clip, count
from dreamwell.version import __version__
from dreamwell.web.access import Visit
from dreamwell.web.text import file_name, matches, phrase, visible
from dreamwell.web.wikis import wiki_of

STATIC = Path(__file__).parent / "static"
_ORIGINS = {
    "user": "A person typed it",
    "tool": "What came of running something",
    "content": "A file or page that a tool fetched",
    "assistant": "The agent's own words",
    "checkout": "What code saw in the repository",
    "recalled": "Memory that the agent was shown",
}


def page(visit: Visit, template: str, status: int = 200, **values: object) -> HTMLResponse:
    """Return a filled template as the answer to a visit."""
    return HTMLResponse(render(template, visit=visit, **values), status)


def part_shown(visit: Visit, total: int, *, middle: int, around: int) -> range:
    """Return the positions on one page: from the address's `start`, counted from 1, or around `middle`."""
    start = visit.number("start", default=middle - around + 1) - 1
    start = max(0, min(start, total - 1))
    return range(start, min(start + 2 * around + 1, total))


def render(template: str, **values: object) -> str:
    return visible(_environment().get_template(template).render({"store": None} | values))


def macros(template: str, **values: object) -> Any:
    """Return a template's macros, to be called from Python."""
    return _environment().get_template(template).make_module(values)


def day(seconds: float | None) -> str:
    return _local("%d %b %Y", seconds).lstrip("0")


def _local(pattern: str, seconds: float | None) -> str:
    """Format a time in the local zone. An impossible one, which a transcript may claim, is left blank."""
    if not seconds:
        return ""
    try:
        return time.strftime(pattern, time.localtime(seconds))
    except (OverflowError, OSError, ValueError):
        return ""


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.globals |= {"origins": _ORIGINS, "version": __version__, "wiki_of": wiki_of}
    environment.filters |= {
        "clip": clip,
        "clock": lambda seconds: _local("%H:%M", seconds),
        "commas": "{:,}".format,
        "day": day,
        "file_name": file_name,
        "matches": matches,
        "of": count,
        "phrase": phrase,
        "short_id": short_id,
    }
    return environment
