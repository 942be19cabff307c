"""Which stores are wikis, what each is a wiki of, and how a piece of a page reads in a list."""

import re
from dataclasses import dataclass

from dreamwell.app.reading import read_note
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.catalog import Store
from dreamwell.web.access import Visit
from dreamwell.web.text import safe_lines
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.markdown import quoted, seal_of, unescaped_with_code
from dreamwell.wiki.parsing import OWN_LINE

_MAPPED_STORE = re.compile(r"^Store: `?([\w-]++)", re.MULTILINE)
_ONLY_CITES = re.compile(rf"{OWN_LINE.pattern}|From (?>.*?:\d).*:|\[Source\]\(.*\)|\*.*:\*")
# An excerpt may start or end in the middle of a link.
_LINK = re.compile(
    r"""(?:\[|(?<![^\]]))([^\[\]]*+)(?<!\\)\]\([^\s()…]*+(?: "\w++")?(?:\)|(?=…$))|(?<=^…)"\w++"\)"""
)


@dataclass(frozen=True)
class Wiki:
    store: Store
    base: str = ""
    """Of a wiki over documents: what its links to them start with."""
    mapped: str = ""
    """Of a wiki over a store: that store's id."""


def wiki_of(visit: Visit, store: Store) -> Wiki | None:
    """Return a store as a wiki, or None if no build made it one."""
    log = "\n".join(page_lines(visit, store, LOG))
    if seal_of(log) and (named := _MAPPED_STORE.search(log)):
        return Wiki(store, mapped=named[1])
    if visit.corpus_of(store):
        return Wiki(store, base=read_log(log).sources)
    return None


def mapped_store(visit: Visit, wiki: Wiki) -> Store | None:
    """Return the store that a wiki maps, if it is here and the visitor may read it."""
    try:
        return visit.readable(wiki.mapped) if wiki.mapped else None
    except NotFound:
        return None


def page_lines(visit: Visit, store: Store, path: str) -> list[str]:
    """Return the redacted lines of a page. One that is gone or is no text has none."""
    try:
        note = read_note(visit.database, store, path)
    except BadInput:
        return []
    return safe_lines(note.text, visit.secret_patterns) if note else []


def as_read(excerpt: str) -> str:
    """Return a piece of a page without its Markdown. Nothing is left of one that only cites."""
    lead_in, gap, rest = excerpt.partition(" … ")
    if gap and _ONLY_CITES.fullmatch(lead_in):
        excerpt = rest
    lines = excerpt.split("\n")
    if excerpt.lstrip().startswith("```"):
        return "\n".join(line for line in lines if not line.lstrip().startswith("```"))
    if excerpt.startswith(">"):
        return "\n".join(map(quoted, lines))
    said = "\n".join(line for line in lines if not _ONLY_CITES.fullmatch(line))
    return unescaped_with_code(_LINK.sub(r"\1", said.removeprefix("- ")))
