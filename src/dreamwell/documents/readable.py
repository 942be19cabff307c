"""Markdown and MDX as their reader sees them, line for line.

Front matter, imports and exports, tags, comments, template marks, admonition marks, pictures, link targets
and link definitions are taken out. Prose and code stay, inside tags too, each on the line where it stood.
A parser for CommonMark cannot do this: it takes indented text in a tag for code, and knows no JSX.
"""

import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field

from dreamwell.documents.tags import Tag, Tags
from dreamwell.markdown import front_matter_length, list_marker
from dreamwell.text import squeeze

_LINE_MARK = re.compile(
    r"""(?P<fence>(?P<prefix>[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ ]++)?)
                  (?P<bar>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*))
      | (?P<module>import\s++(?:type\s++)?(?:["']|(?:[\w$]++,?\s*+)?(?:\*[ ]as[ ][\w$]++|\{[^{}]*+\})?
                                                  \s*+from\s++["'])
                 | export\s++(?:default\b|(?:const|let|var)\s++[\w${\[]|(?:async\s++)?function\b|[{*]))
      | (?P<box>[ \t>]*+:{3,}+[ ]?[\w-]++(?:\[(?P<bracketed>.*)\].*|\{.*|(?P<bare>[^\n.:<]{0,60}+$))?)
      | (?P<box_end>[ \t>]*+:{3,}+[ \t]*+$)
      | (?P<directive>[ \t>]*+::(?:[\w-]++(?:[\[{].*|[ \t]*+$)|[ \t]*+$))
      | (?P<indenting>[ \t]*+(?:!!!|\?\?\?\+?|===(?=[ ]"))[ ][^"\n]*+(?:"(?P<quoted>.*)")?.*)
      | (?P<ruler>[ \t>]*+(?P<dashes>(?=.*\|)(?=.*----)[ \t|:-]++$))
      | (?P<definition>[ \t>]*+\[(?!\^)[^\[\]\n]++\]:\s{0,20}+(?:\S++|<.*>)(?:[ \t]++["'(].*)?[ \t]*+$)
      | (?P<quotation>[ \t]*+>[ \t>]*+(?:\[![\w-]++\][+-]?)?)
      | (?P<indented>(?:[ ]{4}|\t)(?=[ \t]*+\S))""",
    re.VERBOSE | re.MULTILINE,
)
_INLINE_MARK = re.compile(r"[\n\\`<{\[\]]|!\[|(?<!:):::++[ ]*+(?=\n|\Z)")
_CODE_SPAN = re.compile(r"(`++)(?:[^`\n]++|\n(?![ \t>]*+(?:\n|```))|(?!\1(?!`))`++){1,100}?\1(?!`)|`++")
_TARGET = re.compile(r"\((?:[^()\n]++|\n(?!\n)|\([^()\n]*+\)){0,20}+\)|\[(?P<name>[^\[\]]{0,200}+)\]")
_BRACKETED = re.compile(r"\[\^[^\[\]\s]++\]:?|\[\[(?:[^\[\]|\n]++\|)?(?P<page>[^\[\]|\n]++)\]\](?!\()")
_DEFINED = re.compile(r"^[ \t>]*+\[([^\[\]\n]++)\]:", re.MULTILINE)
_ATTRIBUTE_LIST = re.compile(r"\{(?:[#:]|\.[a-z])[^{}\n]*+\}")
_INDENTED_LINES = re.compile(r"(?:(?:[ \t]*+\n)*+(?: {4}|\t).*+\n?)++")
_IN_MODULE = re.compile(r"(?P<opens>[{(\[])|(?P<closes>[})\]])|(?P<blank>\n[ \t]*+(?=\n))|\n(?:#++ |```)|\Z")
_ADDRESS = re.compile(r"<([a-z]++://[^\s<>]++|[\w.+-]++@[\w.-]++)>")
_COMMENTS = {"<!--": "-->", "{/*": "*/}", "{%": "%}", "{{<": ">}}", "{{%": "%}}"}
_HIDDEN = ("script", "style", "svg", "head")
_AS_MARKDOWN = {"li": "- ", "td": " | ", "th": " | ", "br": " ", "code": "`"} | {
    f"h{level}": f"{'#' * level} " for level in range(1, 7)
}
_BOX, _INDENTING_BOX = ":::", "!!!"
_MOST_OPEN = 20
_LABELS = ("label", "title", "name", "path", "value")


@dataclass(frozen=True)
class Code:
    first: int
    last: int
    """Lines, from 1 and inclusive, without the fences."""
    language: str


@dataclass
class Readable:
    lines: list[str] = field(default_factory=list)
    """As many as the document has."""
    code: list[Code] = field(default_factory=list)
    links: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The words of each link, by the line on which it ends."""
    labels: dict[int, str] = field(default_factory=dict)
    """From each of these lines on, the name of the tab or box that the text is in, or nothing."""


def read_markdown(text: str, *, is_mdx: bool = False) -> Readable:
    """Return a document's words and code without its markup."""
    lines = text.split("\n")
    skipped = front_matter_length(lines)
    readable = Readable()
    scanner = _Scanner("\n".join([""] * skipped + lines[skipped:]), readable, is_mdx=is_mdx)
    readable.lines = scanner.scan().split("\n")
    return readable


class _Scanner:
    """One pass over a text, which keeps or drops each piece. Line breaks are always kept."""

    def __init__(self, text: str, readable: Readable, *, is_mdx: bool) -> None:
        self._text, self._readable, self._is_mdx = text, readable, is_mdx
        self._tags = Tags(text)
        self._defined = {squeeze(name).casefold() for name in _DEFINED.findall(text)} if "]:" in text else ()
        self._position, self._line = 0, 1
        self._kept: list[str] = []
        self._brackets: list[int] = []
        """Where each open `[` is in `_kept`."""
        self._open: list[tuple[str, str]] = []
        """The name and label of each open element."""
        self._never_again: set[str] = set()
        self._wrapper = ""
        self._is_after_blank = True
        self._indents_prose = False
        """The last line at the margin opened a list item or the like, so what is indented is no code."""

    def scan(self) -> str:
        text = self._text
        self._begin_line()
        while mark := _INLINE_MARK.search(text, self._position):
            self._keep(mark.start())
            if mark[0] == "\n":
                self._is_after_blank = not text[text.rfind("\n", 0, mark.start()) + 1 : mark.start()].strip()
                self._keep(mark.end())
                self._begin_line()
            else:
                self._inline(mark)
        self._keep(len(text))
        return "".join(self._kept)

    def _keep(self, end: int) -> None:
        piece = self._text[self._position : end]
        self._kept.append(piece)
        self._position, self._line = end, self._line + piece.count("\n")

    def _drop(self, end: int, instead: str = "") -> None:
        breaks = self._text.count("\n", self._position, end)
        self._kept.append(instead + "\n" * (breaks - instead.count("\n")))
        self._position, self._line = end, self._line + breaks

    def _find(self, closing: str) -> int | None:
        """Return the position after the next `closing`. One that is not there is looked for only once."""
        found = -1 if closing in self._never_again else self._text.find(closing, self._position + 1)
        if found < 0:
            self._never_again.add(closing)
            return None
        return found + len(closing)

    def _begin_line(self) -> None:
        if self._is_after_blank:
            self._brackets.clear()
        opening = self._text[self._position : self._position + 12].partition("\n")[0]
        if list_marker(opening) and not opening.startswith(("    ", "\t")):
            self._indents_prose = True
        elif opening[:1].strip() and self._is_after_blank:
            self._indents_prose = opening.startswith((": ", "[^"))
        if opening[:1].strip():
            self._close_element(_INDENTING_BOX, self._line)
        if mark := _LINE_MARK.match(self._text, self._position):
            self._line_mark(mark)

    def _line_mark(self, mark: re.Match[str]) -> None:
        if mark["fence"]:
            self._fence(mark)
        elif mark["module"]:
            if self._is_after_blank or self._is_mdx or self._wrapper:
                self._module()
        elif mark["box"] or mark["indenting"]:
            title = mark["bracketed"] or mark["bare"] or mark["quoted"] or ""
            self._close_element(_INDENTING_BOX, self._line)
            self._open_element(_BOX if mark["box"] else _INDENTING_BOX, title)
            self._drop(mark.end())
        elif mark["box_end"]:
            self._close_element(_BOX, self._line)
            self._drop(mark.end())
        elif mark["ruler"]:
            self._drop(mark.end(), re.sub("-{4,}", "---", mark["dashes"]))
        elif not mark["indented"]:
            self._drop(mark.end())
        elif self._is_after_blank and not (self._is_mdx or self._open or self._indents_prose):
            block = _INDENTED_LINES.match(self._text, self._position)
            self._code(block[0].rstrip("\n") if block else "", "")

    def _fence(self, opening: re.Match[str]) -> None:
        bar, info = opening["bar"], opening["info"].strip()
        if info == "mdx-code-block" or (bar == self._wrapper and not info):
            # Docusaurus hides markup from formatters in such a fence, which is no code.
            self._wrapper = bar if info else ""
            self._drop(opening.end())
            return
        ending = re.compile(rf"\n[ \t>]*+{bar}{bar[0]}*+[ \t]*+$|\Z", re.MULTILINE)
        closing = ending.search(self._text, opening.end())
        assert closing
        content = self._text[opening.end() + 1 : closing.start()]
        if content.strip():
            self._drop(opening.end() + 1)
            self._code(content, info, is_quoted=">" in opening["prefix"])
        self._drop(closing.end())

    def _code(self, content: str, info: str, *, is_quoted: bool = False) -> None:
        """Keep the code that starts here, without the indent of what it stands in."""
        end = self._position + len(content)
        if is_quoted:
            content = re.sub(r"(?m)^[ \t]*+>", "", content)
        language = re.match(r"[\w+#-]{0,20}", info)
        last = self._line + content.count("\n")
        self._readable.code.append(Code(self._line, last, language[0] if language else ""))
        self._drop(end, textwrap.dedent(content))

    def _module(self) -> None:
        """Drop an import or export, up to the first blank line that is in none of its brackets."""
        depth = 0
        for mark in _IN_MODULE.finditer(self._text, self._position):
            if mark["opens"]:
                depth += 1
            elif mark["closes"]:
                depth -= 1
            elif depth <= 0 or not mark["blank"]:
                self._drop(mark.start())
                return

    def _inline(self, mark: re.Match[str]) -> None:
        text, start = self._text, mark.start()
        if mark[0] == "\\":
            self._keep(start + 1 if text.startswith("\\\n", start) else start + 2)
        elif mark[0] == "`":
            span = _CODE_SPAN.match(text, start)
            self._keep(span.end() if span else mark.end())
        elif mark[0].startswith(_BOX):
            self._close_element(_BOX, self._line + 1)
            self._drop(mark.end())
        elif mark[0] == "]":
            self._close_bracket()
        elif mark[0] in ("[", "!["):
            self._open_bracket(mark)
        elif end := self._end_of_comment() or self._end_of_expression():
            self._drop(end)
        elif tag := self._tags.at(start):
            self._tag(tag)
        elif address := _ADDRESS.match(text, start):
            self._readable.links[self._line].append(address[1])
            self._drop(address.end(), address[1])
        else:
            self._keep(mark.end())

    def _end_of_comment(self) -> int | None:
        for opening, closing in _COMMENTS.items():
            if self._text.startswith(opening, self._position):
                return self._find(closing)
        return None

    def _end_of_expression(self) -> int | None:
        """Return the end of a `{#heading-id}` or the like, or in MDX of any JavaScript in braces."""
        if attributes := _ATTRIBUTE_LIST.match(self._text, self._position):
            return attributes.end()
        return self._tags.after_braces(self._position) if self._is_mdx else None

    def _tag(self, tag: Tag) -> None:
        if tag.has_content and tag.name in _HIDDEN and (end := self._find(f"</{tag.name}>")):
            self._drop(end)
            return
        if tag.has_content and tag.name == "pre" and (end := self._find("</pre>")):
            self._drop(tag.end)
            content = self._text[tag.end : end - len("</pre>")]
            # Spaces in place of the tags in it keep its length.
            self._code(re.sub(r"</?code[^<>\n]*+>", lambda inner: " " * len(inner[0]), content), "")
            self._drop(end)
            return
        is_silent = tag.is_closing and tag.name not in ("code", "br")
        self._drop(tag.end, "" if is_silent else _AS_MARKDOWN.get(tag.name, ""))
        if tag.has_content:
            # A component, which has a capital, may name what it holds: `Windows`, `Incorrect`.
            names = [tag.attributes[key] for key in _LABELS if tag.attributes.get(key)]
            self._open_element(tag.name, names[0] if names and tag.name[:1].isupper() else "")
        elif tag.is_closing:
            self._close_element(tag.name, self._line + 1)
        if tag.name == "a" and tag.has_content and "href" in tag.attributes:
            self._brackets.append(len(self._kept))
            self._kept.append("")
        elif tag.name == "a" and tag.is_closing and self._brackets and not self._kept[self._brackets[-1]]:
            self._link(self._brackets.pop())

    def _open_element(self, name: str, label: str) -> None:
        # Few are ever open at once, unless some were never closed.
        self._open = [*self._open[-_MOST_OPEN:], (name, squeeze(label))]
        if label.strip():
            self._readable.labels[self._line] = squeeze(label)

    def _close_element(self, name: str, next_line: int) -> None:
        """Close an element and all that it holds. From `next_line` on, the label around it counts again."""
        places = [place for place, (opened, _) in enumerate(self._open) if opened == name]
        if not places:
            return
        self._open, closed = self._open[: places[-1]], self._open[places[-1] :]
        if any(label for _, label in closed):
            outer = [label for _, label in self._open if label]
            self._readable.labels[next_line] = outer[-1] if outer else ""

    def _open_bracket(self, mark: re.Match[str]) -> None:
        if whole := _BRACKETED.match(self._text, mark.end() - 1):
            page = "" if mark[0] == "![" else whole["page"] or ""
            if page:
                self._readable.links[self._line].append(page)
            self._drop(whole.end(), page)
        else:
            self._brackets.append(len(self._kept))
            self._keep(mark.end())

    def _close_bracket(self) -> None:
        """Drop a link's target, or a whole picture. Other brackets stay."""
        after = self._position + 1
        if not self._brackets or not self._kept[self._brackets[-1]]:
            self._keep(after)
            return
        opening = self._brackets.pop()
        target = _TARGET.match(self._text, after)
        is_inline = bool(target and target["name"] is None)
        name = (target and target["name"]) or "".join(self._kept[opening + 1 : opening + 20])
        if is_inline or squeeze(name).casefold() in self._defined:
            self._link(opening)
            self._drop(target.end() if target else after)
        else:
            self._keep(after)

    def _link(self, opening: int) -> None:
        """Take the opening bracket off what has turned out to be a link or a picture."""
        words = "".join(self._kept[opening + 1 :])
        if self._kept[opening] == "![":
            words = "\n" * words.count("\n")
        elif words.strip():
            self._readable.links[self._line].append(squeeze(words))
        self._kept[opening:] = [words]
