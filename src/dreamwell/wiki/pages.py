"""A page about one thing: a source, or a topic that several speak of. Both have the same layout."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dreamwell.dream.proposal import Evidence
from dreamwell.notes.paths import slug
from dreamwell.wiki.markdown import inert, inert_with_code, link, sealed
from dreamwell.wiki.source import Source
from dreamwell.wiki.statements import Statement, source_address

ALSO_CALLED = "Also called: "
SEE_ALSO = "See also: "
REVISED = "Other sources replace or dispute some of this: see "
SOURCE_LINK = "[Source]("
DISPUTED = "Where sources disagree"
REPLACED = "No longer holds"
OPEN = "Still open"

_LONGEST_EVIDENCE = 600


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    base: str
    """What its links to sources start with. A page in the first release's layout has none."""
    description: str = ""
    aliases: tuple[str, ...] = ()
    statements: tuple[Statement, ...] = ()
    version: str = ""
    """Of what it was written from."""
    by_model: bool = False

    source: str = ""
    """The source whose page it is. A topic has none."""
    date: str = ""
    order: float | None = None
    read: tuple[str, ...] = ()
    """Of a store's session or note: the marks of the lines that a model has read."""

    subjects: tuple[str, ...] = ()
    """Of a topic: the headings under which source pages have statements for it."""
    answers_focus: bool = False
    whole: str = ""
    """Of a page of a store's wiki: the title of the topic that it shows, or shows a part of."""

    see_also: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Paths and titles. These and `revised_on` are worked out anew by every build."""
    revised_on: tuple[tuple[str, str], ...] = field(default=(), compare=False)

    @property
    def text(self) -> str:
        fields = {
            "source": self.source,
            "topic": self.whole,
            "subjects": [] if self.whole else list(self.subjects),
            "version": "" if self.whole else self.version,
            "date": self.date,
            "order": "" if self.order is None else f"{self.order:.12g}",
            "focus": "answered" if self.answers_focus else "",
            "by": "model" if self.by_model else "",
        }
        blocks = [f"# {inert(self.title)}", inert_with_code(self.description)]
        if self.aliases:
            blocks.append(ALSO_CALLED + "; ".join(map(inert, self.aliases)))
        if self.source:
            blocks.append(f"{SOURCE_LINK}{source_address(self.path, self.base, self.source)})")
        if self.revised_on:
            blocks.append(REVISED + self._links(self.revised_on))
        blocks += self._body()
        if self.see_also:
            blocks.append(SEE_ALSO + self._links(self.see_also))
        return sealed(fields, blocks)

    def text_of(self, statement: Statement) -> str:
        return statement.text(self.path, self.base)

    @property
    def cited(self) -> list[str]:
        """The source of each citation, with repeats."""
        return [citation.source for statement in self.statements for citation in statement.citations]

    def evidence(self, read: Callable[[str], Source | None]) -> tuple[Evidence, ...]:
        """Return what the gate must find in the sources: every quote, and what each statement rests on."""
        evidence: list[Evidence] = []
        for statement in self.statements:
            for place, citation in enumerate(statement.citations):
                source = read(citation.source)
                if source is None:
                    evidence.append(Evidence(citation.source, citation.line, ""))
                elif place == 0 and statement.quotes:
                    evidence += source.located(citation.line, statement.quoted_lines)
                else:
                    support = citation.support_in(source)[:_LONGEST_EVIDENCE]
                    evidence += source.located(citation.line, [support])
        return tuple(dict.fromkeys(evidence))

    def _body(self) -> list[str]:
        blocks: list[str] = []
        heading, is_list_open = "", False
        for statement in self.statements:
            if statement.heading and statement.heading != heading:
                heading, is_list_open = statement.heading, False
                blocks.append(f"## {inert_with_code(heading)}")
            if is_list_open and statement.words:
                blocks[-1] += f"\n{self.text_of(statement)}"
            else:
                blocks.append(self.text_of(statement))
            is_list_open = not statement.quotes
        return blocks

    def _links(self, pages: tuple[tuple[str, str], ...]) -> str:
        return ", ".join(link(self.path, path, title) for path, title in pages)


def topic_path(title: str) -> str:
    return f"topics/{slug(title)}.md"
