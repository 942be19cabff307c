"""Users' text as HTML. Whatever it holds stays text: no markup, no image, no script, nothing hidden."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import PurePath
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from dreamwell.notes.front_matter import front_matter_length
from dreamwell.notes.links import Link
from dreamwell.redaction import redact
from dreamwell.search.tokens import terms
from dreamwell.text import unspaced

TextSpan = tuple[int, int]

# Controls, the marks that reorder text, and the tags that a model reads and a person cannot see.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_WIKI_LINK = re.compile(r"\[\[([^\[\]|\n]++)(?:\|([^\[\]\n]*+))?\]\](?!\()")
_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff"
# Accents, points and vowel signs, which `\w` leaves out of a word.
_MARKS = (
    r"\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u05c7\u064b-\u065f\u0670"
    r"\u0900-\u0963\u0981-\u0ecd\u3099\u309a"
)
WORD = re.compile(rf"[{_IDEOGRAPHS}][\u3099\u309a]?|(?:[^\W{_IDEOGRAPHS}]|[{_MARKS}])++|\s++|.")


def visible(html: str) -> str:
    """Each control character spelled out, as in a program's source."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], html.replace("\r\n", "\n"))


def safe_lines(text: str, patterns: Sequence[str]) -> list[str]:
    """Its lines with secrets redacted, and as many as before, so that their numbers hold."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")
    lines, redacted = text.split("\n"), redact(text, patterns).split("\n")
    if len(lines) == len(redacted):
        return redacted if text else []
    kept = set(redacted)
    return [line if line in kept else "[redacted]" for line in lines]


def file_name(path: str) -> str:
    """An instruction file goes by its name alone."""
    return PurePath(path).name if PurePath(path).is_absolute() else path


def phrase(text: str, emphasis: bool = False) -> Markup:
    """With its code spans set as code. Outside a note, an asterisk is more often a glob than emphasis."""
    return Markup(_inline_parser(emphasis).renderInline(text))


def marked(text: str, spans: Iterable[TextSpan]) -> Markup:
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += [escape(text[done:start]), f"<mark>{escape(text[start:end])}</mark>"]
        done = end
    return Markup("".join([*parts, escape(text[done:])]).replace("</mark><mark>", ""))


def find_quote(text: str, quote: str) -> TextSpan | None:
    """Where the quote stands, white space aside, as for the gate."""
    wanted = unspaced(quote)
    start = unspaced(text).find(wanted) if wanted else -1
    if start < 0:
        return None
    places = [place for place, character in enumerate(text) if not character.isspace()]
    return places[start], places[start + len(wanted) - 1] + 1


def matches(text: str, query: str) -> Markup:
    """With the words marked that the search took for the query's."""
    wanted = set(terms(query))
    return marked(text, (word.span() for word in WORD.finditer(text) if wanted.intersection(terms(word[0]))))


def document(
    lines: Sequence[str], address: Callable[[Link], str | None], margin: Mapping[int, str]
) -> Markup:
    """A note. `margin` has HTML to set beside the block that starts on each line."""
    skipped = front_matter_length(lines)
    source = "\n" * skipped + "\n".join(lines[skipped:]).replace("\r", " ")
    parser, waiting = _parser(), dict(margin)
    tokens: list[Token] = []
    row = ""
    for token in parser.parse(source):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "tr_open":
            row = waiting.pop(line, "")
        elif token.type == "tr_close":
            tokens.append(_html(f'<td class="beside">{row}</td>'))
        elif token.type in ("paragraph_open", "heading_open", "fence", "code_block") and line in waiting:
            tokens.append(_html(waiting.pop(line)))
        if token.type.startswith("heading_"):
            token.tag = f"h{min(6, int(token.tag[1]) + 1)}"
        # Alignment comes as an inline style, which the page's policy forbids.
        token.attrs.pop("style", None)
        _relink(token.children or [], address)
        tokens.append(token)
    tokens += map(_html, waiting.values())
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _html(content: str) -> Token:
    return Token("html_block", "", 0, content=content)


def _relink(tokens: list[Token], address: Callable[[Link], str | None]) -> None:
    """A link leads to a note or to the web. Any other is spelled out."""
    dead = ""
    for token in tokens:
        if token.type == "link_open":
            target, title = str(token.attrs["href"]), token.attrs.get("title", "")
            own = address(Link(0, "", target, token.markup == "[[", ""))
            dead = f" {title}" if title else ""
            if own:
                token.attrs = {"href": own}
            elif target.lower().startswith(("http://", "https://")):
                token.attrs = {"href": target, "rel": "noreferrer", "class": "outside"}
            else:
                token.tag, token.attrs = "span", {"class": "dead"}
                dead += f" ({target})" * (token.markup != "[[")
            closing = f"</{token.tag}>"
        elif token.type == "link_close":
            token.type, token.content = "html_inline", closing + f"<small>{escape(dead)}</small>" * bool(dead)
        elif token.type == "image":
            token.type, token.attrs, token.content = "text", {}, f"![{token.content}]({token.attrs['src']})"


def _wiki_link(state: StateInline, silent: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found and not silent:
        opening = state.push("link_open", "a", 1)
        opening.attrs, opening.markup = {"href": found[1].strip()}, "[["
        state.push("text", "", 0).content = found[2] or found[1]
        state.push("link_close", "a", -1)
    state.pos = found.end() if found else state.pos
    return bool(found)


@cache
def _inline_parser(emphasis: bool) -> MarkdownIt:
    return MarkdownIt("zero").enable(["backticks", "emphasis"] if emphasis else "backticks")


@cache
def _parser() -> MarkdownIt:
    options: dict[str, Any] = {"html": False, "maxNesting": 100}
    # A link's definition would vanish from the page, and the agent reads it all the same.
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("reference")
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    return parser
