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

from dreamwell.markdown import front_matter_length
from dreamwell.notes.links import Link
from dreamwell.redaction import redact
from dreamwell.search.tokens import terms
from dreamwell.text import holds_quote, unspaced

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
    """Return the HTML with each control character spelled out, as in a program's source."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], html.replace("\r\n", "\n"))


def safe_lines(text: str, patterns: Sequence[str]) -> list[str]:
    """Return a text's lines with secrets redacted: as many as before, so that their numbers hold."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")
    if not text:
        return []
    lines = text.split("\n")
    redacted = redact(text, patterns).split("\n")
    if len(lines) == len(redacted):
        return redacted
    # A secret ran over several lines.
    kept = set(redacted)
    return [line if line in kept else "[redacted]" for line in lines]


def file_name(path: str) -> str:
    """Return a note's path as it is, and of an instruction file the name alone."""
    return PurePath(path).name if PurePath(path).is_absolute() else path


def phrase(text: str, emphasis: bool = False) -> Markup:
    """Return a line as HTML, with its code spans set as code.

    Outside a note an asterisk is more often a glob than emphasis, so `emphasis` has to be asked for.
    """
    return Markup(_inline_parser(emphasis).renderInline(text))


def marked(text: str, spans: Iterable[TextSpan]) -> Markup:
    """Return a text as HTML, with these spans highlighted. They must be in order."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += [escape(text[done:start]), f"<mark>{escape(text[start:end])}</mark>"]
        done = end
    parts.append(escape(text[done:]))
    return Markup("".join(parts).replace("</mark><mark>", ""))


def find_quote(text: str, quote: str) -> TextSpan | None:
    """Return where a quote stands in a text, or None if the gate would not find it there."""
    if not holds_quote(text, quote):
        return None
    wanted = unspaced(quote)
    first = unspaced(text).index(wanted)
    # Where each character of the unspaced text stands in the text itself.
    places = [place for place, character in enumerate(text) if unspaced(character)]
    return places[first], places[first + len(wanted) - 1] + 1


def matches(text: str, query: str) -> Markup:
    """Return a text as HTML, with the words highlighted that the search took for the query's."""
    wanted = set(terms(query))
    spans = [word.span() for word in WORD.finditer(text) if wanted.intersection(terms(word[0]))]
    return marked(text, spans)


def document(
    lines: Sequence[str],
    address: Callable[[Link], str | None],
    margin: Mapping[int, str],
    revise: Callable[[list[Token]], list[Token]] = list,
) -> Markup:
    """Return a note as HTML.

    `address` gives the page that a link leads to. `margin` has HTML to set beside the block on each line.
    `revise` may change the tokens before either is used.
    """
    # Blank lines take the place of the front matter, so that line numbers hold.
    skipped = front_matter_length(lines)
    source = "\n" * skipped + "\n".join(lines[skipped:]).replace("\r", " ")
    parser = _parser()
    waiting = dict(margin)
    tokens: list[Token] = []
    row = ""
    for token in revise(parser.parse(source)):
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
    """Point each link at a note's page or at the web, and spell out any other link and every image."""
    closing = ""
    for token in tokens:
        if token.type == "link_open":
            closing = _open_link(token, address)
        elif token.type == "link_close":
            token.type = "html_inline"
            token.content = closing
        elif token.type == "image":
            token.type = "text"
            token.content = f"![{token.content}]({token.attrs['src']})"
            token.attrs = {}


def _open_link(token: Token, address: Callable[[Link], str | None]) -> str:
    """Rewrite the token that opens a link, and return the HTML that closes it."""
    target = str(token.attrs["href"])
    title = token.attrs.get("title")
    is_wiki_link = token.markup == "[["
    spelled_out = f" {title}" if title else ""
    if own := address(Link(line=0, text="", target=target, wiki=is_wiki_link, raw="")):
        token.attrs = {"href": own}
    elif target.lower().startswith(("http://", "https://")):
        token.attrs = {"href": target, "rel": "noreferrer", "class": "outside"}
    else:
        token.tag = "span"
        token.attrs = {"class": "dead"}
        if not is_wiki_link:
            spelled_out += f" ({target})"
    if spelled_out:
        return f"</{token.tag}><small>{escape(spelled_out)}</small>"
    return f"</{token.tag}>"


def _wiki_link(state: StateInline, silent: bool) -> bool:
    """Parse `[[target|words]]` as a link. It is a rule for markdown-it, and returns whether it matched."""
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        opening = state.push("link_open", "a", 1)
        opening.attrs = {"href": found[1].strip()}
        opening.markup = "[["
        state.push("text", "", 0).content = found[2] or found[1]
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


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
