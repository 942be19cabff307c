"""A source page: the passages of one document that matter. All other pages are derived from these."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from dreamwell.dream.proposal import Evidence
from dreamwell.markdown import as_code
from dreamwell.text import squeeze
from dreamwell.wiki.markdown import blockquote, heading_of, inert, opened, quoted, sealed, unescaped

KEY = 3.0
"""The worth of a passage that its writer called key. A model's others have 2, and rules' up to 1."""

_LABEL = re.compile(r"(?:(\*\*?)((?:[^*\\]|\\.)++)\1, l|L)ine (\d{1,9}): ?(.*)")
_NAMES = "Names: "


@dataclass(frozen=True)
class PagePassage:
    line: int
    quote: str
    subject: str = ""
    point: str = ""
    """What it says, in a model's words."""
    worth: float = 0
    start: int = field(default=-1, compare=False)
    """Its place in the document's text, until it is written."""

    @property
    def text(self) -> str:
        mark = "**" if self.worth >= KEY else "*"
        label = f"{mark}{inert(self.subject)}{mark}, line" if self.subject else "Line"
        return f"{label} {self.line}: {inert(self.point)}".rstrip() + f"\n{blockquote(self.quote)}"


@dataclass(frozen=True)
class SourcePage:
    path: str
    source: str
    version: str
    """Of the document, and of what the build was asked for."""
    title: str
    date: str = ""
    names: tuple[str, ...] = ()
    summary: str = ""
    passages: tuple[PagePassage, ...] = ()
    by_model: bool = False

    @property
    def text(self) -> str:
        fields = {"source": self.source, "version": self.version, "date": self.date}
        blocks = [
            f"# {inert(self.title)}",
            f"From {as_code(self.source)}. {inert(self.summary)}".rstrip(),
            _NAMES + "; ".join(map(inert, self.names)) if self.names else "",
            *(passage.text for passage in self.passages),
        ]
        return sealed(fields | {"by": "model" if self.by_model else ""}, blocks)

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return tuple(Evidence(self.source, passage.line, squeeze(passage.quote)) for passage in self.passages)


def read_source_page(path: str, text: str) -> SourcePage | None:
    """Read a source page back, as far as a person's edits allow. Returns None for any other page."""
    fields, body = opened(text)
    if not (fields.get("source") and "version" in fields):
        return None
    source, lines = str(fields["source"]), body.split("\n")
    passages = [
        PagePassage(
            line=int(label[3]),
            quote=quoted(following),
            subject=unescaped(label[2] or ""),
            point=unescaped(label[4]),
            worth={"**": KEY, "*": KEY - 1}.get(label[1], 0),
        )
        for line, following in pairwise(lines)
        if following.startswith(">") and (label := _LABEL.fullmatch(line))
    ]

    def after(opening: str) -> str:
        return unescaped(next((line[len(opening) :] for line in lines if line.startswith(opening)), ""))

    return SourcePage(
        path=path,
        source=source,
        version=str(fields["version"]),
        title=heading_of(path, body),
        date=str(fields.get("date", "")),
        names=tuple(filter(None, after(_NAMES).split("; "))),
        summary=after(f"From {as_code(source)}. "),
        passages=tuple(passages),
        by_model=fields.get("by") == "model",
    )
