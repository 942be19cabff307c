"""A wiki's page as a document to read, in which each citation and each quote is a link to its source.

A citation is a link only for a visitor who may open the source. For any other it is its words.
"""

import re
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote

from markdown_it.token import Token
from markupsafe import Markup

from dreamwell.app.reading import note_paths
from dreamwell.notes.folder import MARKDOWN
from dreamwell.notes.note import Note
from dreamwell.web.access import Visit
from dreamwell.web.landing import html
from dreamwell.web.wikis import Wiki, mapped_store
from dreamwell.wiki.pages import SOURCE_LINK
from dreamwell.wiki.parsing import OWN_LINE
from dreamwell.wiki.statements import source_at

_LONGEST_QUOTE = 400
_LINES = re.compile(r"#L([1-9]\d{0,8})(?:-L\d++)?$")
_LABEL = re.compile(r"\*.*:\*")
_SESSION_ID = re.compile(r"[0-9a-f]{8}[\w/-]*+")
_PLAIN_CITATION = re.compile(
    r"(?:^From |\(|; )(?:replaced by )?"
    r"(?P<label>(?P<source>[^();:]{1,300}+):(?P<line>[1-9]\d{0,8})(?:-\d++)?)"
    r"(?=(?P<date>, as of |, undated)|[;)]|:$)"
)


@dataclass(frozen=True)
class _Cited:
    source: str
    line: int
    at: int
    """The line of the page that cites it."""


class Citations:
    """The citations of one page."""

    def __init__(self, visit: Visit, wiki: Wiki, page: Note) -> None:
        self._visit, self._wiki, self._path = visit, wiki, page.path
        self._source = page.front_matter.get("source", "")
        self._mapped = mapped_store(visit, wiki)
        self._may_open = self._mapped is not None if wiki.mapped else visit.access.host_files
        self._notes = set(note_paths(visit.database, self._mapped)) if self._mapped else set()

    def own_source(self) -> str:
        """Return the address of the source whose page this is, or nothing."""
        return self._address(_Cited(self._source, 0, 0)) if self._source else ""

    def linked(self, tokens: list[Token]) -> list[Token]:
        """Return the page's tokens with its citations as links, and each quote in a figure with its own."""
        revised: list[Token] = []
        cited, label, quotes, depth = None, "", 0, 0
        for position, token in enumerate(tokens):
            is_quote = token.type in ("blockquote_open", "fence") and depth == 0
            depth += {"blockquote_open": 1, "blockquote_close": -1}.get(token.type, 0)
            if is_quote and cited:
                words = _words_of_quote(tokens, position)
                revised.append(self._figure(self._address(cited, quotes + 1, words), label))
                label, quotes = "", quotes + 1
            revised.append(token)
            if cited and depth == 0 and token.type in ("blockquote_close", "fence"):
                revised.append(html("</figure>"))
            if token.type == "inline" and depth == 0 and not _LABEL.fullmatch(token.content):
                cited, label = self._revise_line(token, opening=tokens[position - 1])
                quotes = 0
        return revised

    def _revise_line(self, inline: Token, opening: Token) -> tuple[_Cited | None, str]:
        """Revise a paragraph or a heading. Return what the quotes below it cite, and words for their link."""
        at = inline.map[0] + 1 if inline.map else 0
        children = inline.children or []
        if self._source and (own := OWN_LINE.fullmatch(inline.content.partition("\n")[0])):
            inline.children = children[2:]
            return _Cited(self._source, int(own[1]), at), f"line {own[1]}"
        if self._source and inline.content.startswith(SOURCE_LINK) and len(children) == 3:
            # The page's header has this link.
            inline.children = []
            return None, ""
        found: list[_Cited] = []
        link = self._with_plain_citations if self._wiki.mapped else self._with_links
        inline.children = link(children, at, found)
        if found and inline.content.startswith("From "):
            opening.attrs["class"] = "cited"
        elif found:
            inline.children = _with_citations_set_apart(inline.children)
        return (found[0] if found else None), ""

    def _with_links(self, tokens: list[Token], at: int, found: list[_Cited]) -> list[Token]:
        """Return the tokens with each link into the documents folder rewritten, and add it to `found`."""
        revised, closing = [], ""
        for token in tokens:
            at += token.type in ("softbreak", "hardbreak")
            target = str(token.attrs.get("href", ""))
            if token.type == "link_open" and (source := source_at(self._path, self._wiki.base, target)):
                lines = _LINES.search(target)
                cited = _Cited(source, int(lines[1]) if lines else 0, at)
                if lines:
                    found.append(cited)
                token, closing = self._opening(cited)
            elif token.type == "link_close" and closing:
                token, closing = html(closing), ""
            revised.append(token)
        return revised

    def _with_plain_citations(self, tokens: list[Token], at: int, found: list[_Cited]) -> list[Token]:
        """Return the tokens with each citation in their text made a link, and add it to `found`."""
        revised = []
        for token in tokens:
            if token.type != "text" or token.level:
                revised.append(token)
                continue
            done = 0
            for match in filter(self._is_citation, _PLAIN_CITATION.finditer(token.content)):
                found.append(_Cited(unquote(match["source"]), int(match["line"]), at))
                opening, closing = self._opening(found[-1])
                before = token.content[done : match.start("label")]
                revised += [_text(before), opening, _text(unquote(match["label"])), html(closing)]
                done = match.end("label")
            revised.append(_text(token.content[done:]))
        return revised

    def _is_citation(self, match: re.Match[str]) -> bool:
        """Return whether words with a citation's shape are one, and not a port or a time of day."""
        source = match["source"]
        if match["date"] or source in self._notes or _SESSION_ID.fullmatch(source):
            return True
        return source.endswith(MARKDOWN) and " " not in source

    def _opening(self, cited: _Cited) -> tuple[Token, str]:
        """Return the token that opens a citation, and the HTML that closes it."""
        address = self._address(cited)
        if address:
            token = html(str(Markup('<a class="citation" data-sheet href="{}">').format(address)))
        else:
            token = html('<span class="citation">')
        token.meta["is_citation"] = bool(cited.line)
        return token, "</a>" if address else "</span>"

    def _figure(self, address: str, label: str) -> Token:
        caption = Markup('<a data-sheet href="{}">{}</a>').format(address, label or "source")
        return html(f'<figure class="quoted"><figcaption>{caption if address else label}</figcaption>')

    def _address(self, cited: _Cited, part: int = 0, quote: str = "") -> str:
        """Return the address of a source, or nothing if the visitor may not open it.

        `part` counts a statement's quotes from 1, and `quote` has the words of that one.
        """
        if not self._may_open:
            return ""
        query: dict[str, object] = {"line": cited.line, "from": self._path, "at": cited.at}
        if self._mapped is None:
            query |= {"id": cited.source, "part": part}
        elif cited.source.lower().endswith(MARKDOWN) or cited.source in self._notes:
            query |= {"note": cited.source, "wiki": self._wiki.store.id, "quote": quote[:_LONGEST_QUOTE]}
        else:
            query = {"id": cited.source, "line": cited.line, "quote": quote[:_LONGEST_QUOTE]}
        return self._visit.within(self._mapped or self._wiki.store, "source", **query) + "#cited"


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _words_of_quote(tokens: list[Token], position: int) -> str:
    """Return the words with which the blockquote or the block of code at this position starts."""
    opening = tokens[position]
    if opening.type == "fence":
        return opening.content
    inside = takewhile(lambda token: token.level > opening.level, tokens[position + 1 :])
    first = next((token for token in inside if token.type == "inline"), None)
    if first is None:
        return ""
    children = first.children or []
    is_set_as_code = [child.type for child in children] == ["code_inline"]
    return children[0].content if is_set_as_code else first.content


def _with_citations_set_apart(tokens: list[Token]) -> list[Token]:
    """Return a statement's tokens with the bracket of citations that ends it in a span of its own."""
    first = next(position for position, token in enumerate(tokens) if token.meta.get("is_citation"))
    before, last = tokens[first - 1], tokens[-1]
    is_in_bracket = first > 0 and before.content.endswith("(") and last.content.endswith(")")
    if not is_in_bracket or before.type != "text" or before.level or last.type != "text":
        return tokens
    before.content = before.content.removesuffix("(")
    return [*tokens[:first], html('<span class="cited">('), *tokens[first:], html("</span>")]
