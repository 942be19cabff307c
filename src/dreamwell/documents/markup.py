"""HTML and e-mail to plain Markdown: what a reader would see, a block a paragraph."""

import email
import email.policy
import re
from email.message import EmailMessage
from html.parser import HTMLParser

from dreamwell.encoding import decode
from dreamwell.errors import BadInput

_HIDDEN = {"script", "style", "template", "svg"}
_PARAGRAPHS = "p div section article main header footer nav aside blockquote table ul ol dl pre hr figure"
_BREAKS = (
    dict.fromkeys(_PARAGRAPHS.split(), "\n\n")
    | {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}
    | {"title": "\n\n# ", "li": "\n- ", "br": "\n", "tr": "\n", "dt": "\n", "dd": "\n"}
    | {"td": " | ", "th": " | "}
)


def html_text(data: bytes) -> str:
    """Return the visible text of a page, with its headings and local links."""
    return _from_html(decode(data).text)


def mail_text(data: bytes) -> str:
    """Return a mail's subject, who and when, its body, and the names of its attachments."""
    try:
        return _from_message(email.message_from_bytes(data, policy=email.policy.default))
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        # The standard library parses headers late, and raises all of these on broken ones.
        raise BadInput(f"not a readable e-mail: {error}") from error


def mailbox_text(data: bytes) -> str:
    """Return the text of every mail in an mbox file."""
    return "\n\n".join(map(mail_text, re.split(rb"(?<=\n\n)(?=From )", data.replace(b"\r\n", b"\n"))))


def _from_message(message: EmailMessage) -> str:
    lines = []
    if message["subject"]:
        lines += [f"# {message['subject']}", ""]
    for header in ("From", "To", "Cc", "Date"):
        if message[header]:
            lines.append(f"{header}: {message[header]}")
    for part in message.walk():
        if file_name := part.get_filename():
            lines.append(f"Attachment: {file_name}")
    body = message.get_body(("plain", "html"))
    if body is not None and isinstance(payload := body.get_payload(decode=True), bytes):
        text = decode(payload, expected=body.get_content_charset("utf-8")).text
        lines += ["", _from_html(text) if body.get_content_subtype() == "html" else text]
    for part in message.iter_attachments():
        if part.get_content_type() == "message/rfc822":
            lines += ["", _from_message(part.get_content())]
    return "\n".join(lines)


def _from_html(html: str) -> str:
    page = _Page()
    try:
        page.feed(html + "\n")
    except AssertionError as error:
        raise BadInput(f"not readable HTML: {error}") from error
    # `close` is left out: on an unfinished tag it takes quadratic time before Python 3.13.6.
    if not page.rawdata.startswith("<"):
        page.handle_data(page.rawdata)
    lines = (line.rstrip().removeprefix(" | ") for line in "".join(page.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts = ["\n"]
        self._hidden = ""
        self._verbatim = False
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._hidden:
            return
        if tag in _HIDDEN:
            self._hidden = tag
        elif tag in _BREAKS:
            self._verbatim |= tag == "pre"
            self.parts.append(_BREAKS[tag])
        elif tag == "img":
            self.handle_data(dict(attrs).get("alt") or "")
        elif tag == "a" and (target := dict(attrs).get("href")) and not re.match(r"#|/|\w+:", target):
            # Only a link to another document of the corpus is worth its clutter.
            self._link = target.replace(" ", "%20")
            self.parts.append("[")

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag == self._hidden:
                self._hidden = ""
        elif tag == "a" and self._link:
            self.parts.append(f"]({self._link})")
            self._link = ""
        elif _BREAKS.get(tag, "").startswith("\n\n"):
            self._verbatim &= tag != "pre"
            self.parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._verbatim:
            data = re.sub(r"\s+", " ", data)
            if self.parts[-1][-1].isspace():
                data = data.lstrip()
        if data and not self._hidden:
            self.parts.append(data)
