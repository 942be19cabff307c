"""A document as text without its secrets. The same bytes always give the same lines.

Lines end at `\\n` alone, so count them with `split("\\n")`. In a text file they are the file's own.
"""

import codecs
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from dreamwell.atomic import replace_file
from dreamwell.documents import office
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.redaction import redact
from dreamwell.text import encodable

_PROSE = (".md", ".mdx", ".markdown", ".txt")
_HTML = (".html", ".htm", ".xhtml")
_MAIL = re.compile(rb"(?i)(?:message-id|return-path|received|delivered-to|mime-version): ")
_MARKER = re.compile(r"(\[redacted [a-z-]{1,20}\])")
_TITLE = re.compile(r"^(?:#{1,2} |title: )(.{1,200})$", re.MULTILINE)
_TITLE_WITHIN = 1000
_LONGEST_BARE_TITLE = 100


def document_text(path: str, data: bytes, converted: Path, patterns: Sequence[str] = ()) -> str:
    """Return a document's text without its secrets.

    Raises `BadInput` if the bytes cannot be read. A slow conversion is kept in `converted`.
    """
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122
    if suffix not in office.SUFFIXES:
        return _clean(_convert(suffix, data), patterns)
    saved = converted / hashlib.sha256(data).hexdigest()
    try:
        return _clean(saved.read_bytes().decode(), patterns)
    except (FileNotFoundError, UnicodeDecodeError):
        text = _clean(encodable(office.office_text(suffix, data)), patterns)
    saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(saved, text.encode())
    return text


def title_of(text: str) -> str:
    """Return the first heading, or a short first line that stands for one, or nothing."""
    head = text[:_TITLE_WITHIN].lstrip()
    first = head.partition("\n")[0].strip()
    if (first.startswith(("#", "---", "<", "[", "!")) or not first) and (heading := _TITLE.search(head)):
        return heading[1].strip(" #\"'")
    return first if len(first) <= _LONGEST_BARE_TITLE and first[:1].isalnum() else ""


def _convert(suffix: str, data: bytes) -> str:
    if suffix in _PROSE:
        return decode(data).text
    if b"\0" in data[:8192] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadInput("not a kind of document that Dreamwell reads")
    from dreamwell.documents import markup

    if suffix in _HTML:
        return encodable(markup.html_text(data))
    if suffix == ".mbox":
        return encodable(markup.mailbox_text(data))
    # A mail folder's files have no suffix to go by.
    if suffix == ".eml" or _MAIL.match(data):
        return encodable(markup.mail_text(data))
    return decode(data).text


def _clean(text: str, patterns: Sequence[str]) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return redact_in_place(text, patterns)


def redact_in_place(original: str, patterns: Sequence[str]) -> str:
    """Return the text without secrets, and with the line breaks put back that a secret took along."""
    redacted = redact(original, patterns)
    if redacted == original:
        return original
    pieces = _MARKER.split(redacted)
    place = len(pieces[0])
    for position in range(2, len(pieces), 2):
        kept = pieces[position]
        found = len(original) - len(kept) if position == len(pieces) - 1 else original.find(kept, place)
        pieces[position - 1] += "\n" * original.count("\n", place, found)
        place = found + len(kept)
    return "".join(pieces)
