"""Landing on a passage: where some words stand in a text now, and how a note's page marks them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from markdown_it.token import Token
from markupsafe import escape

from dreamwell.text import unspaced
from dreamwell.web.text import matches


@dataclass(frozen=True)
class Place:
    lines: range
    """Counted from 1."""
    is_gone: bool = False
    """The words are nowhere in the text, and `lines` is where they were."""


def passage_in(lines: Sequence[str], line: int, quote: str) -> Place:
    """Return the lines that hold a quote: the first from `line` on, or else the last above it.

    Without a quote it is that line, and without a line it is no place.
    """
    wanted = unspaced(quote)
    if not line or not wanted:
        return Place(range(line, line + 1) if line else range(0))
    flat = [unspaced(text) for text in lines]
    text, starts = "".join(flat), [0, *accumulate(map(len, flat))]
    position = text.find(wanted, starts[min(line - 1, len(lines))])
    if position < 0:
        position = text.rfind(wanted)
    if position < 0:
        return Place(range(line, line + 1), is_gone=True)
    return Place(range(bisect_right(starts, position), bisect_right(starts, position + len(wanted) - 1) + 1))


def with_passage_marked(tokens: list[Token], lines: range, query: str) -> list[Token]:
    """Return a note's tokens with the text on these lines highlighted, and the query's words in it marked.

    The first such word has the id `found`. If there is none, the passage has.
    """
    revised: list[Token] = []
    pieces: list[Token] = []
    for token in tokens:
        first, last = (token.map[0] + 1, token.map[1]) if token.map else (0, -1)
        is_in_passage = bool(lines) and first < lines.stop and lines.start <= last
        if is_in_passage and token.type == "inline":
            inner = [_with_words_marked(child, query) for child in token.children or ()]
            token.children = [html('<span class="found">'), *inner, html("</span>")]
            pieces += token.children
        elif is_in_passage and token.type in ("fence", "code_block"):
            pieces.append(_marked_code(token, lines, query))
            # What stands in the margin is set before a paragraph, so the block gets one that is not shown.
            revised.append(Token("paragraph_open", "p", 1, map=token.map, hidden=True))
            revised.append(pieces[-1])
            token = Token("paragraph_close", "p", -1, hidden=True)
        revised.append(token)
    _set_anchor([piece for piece in pieces if piece.type == "html_inline"])
    return revised


def html(content: str) -> Token:
    """Return a token that is rendered as this HTML."""
    return Token("html_inline", "", 0, content=content)


def _with_words_marked(token: Token, query: str) -> Token:
    if token.type == "text":
        return html(str(matches(token.content, query)))
    if token.type == "code_inline":
        return html(f"<code>{matches(token.content, query)}</code>")
    return token


def _marked_code(token: Token, lines: range, query: str) -> Token:
    opening = token.map[0] + 1 if token.map else 0
    first = opening + 1 if token.type == "fence" else opening
    shown = []
    for number, text in enumerate(token.content.removesuffix("\n").split("\n"), first):
        if number in lines or lines == range(opening, opening + 1):
            shown.append(f'<span class="found">{matches(text, query)}</span>')
        else:
            shown.append(str(escape(text)))
    code = "\n".join(shown)
    return html(f"<pre><code>{code}</code></pre>")


def _set_anchor(pieces: list[Token]) -> None:
    for opening in ("<mark", '<span class="found"'):
        for piece in pieces:
            if opening in piece.content:
                piece.content = piece.content.replace(opening, f'{opening} id="found"', 1)
                return
