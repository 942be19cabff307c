"""Bytes to text and back, for every file that a person may have saved. No other module guesses."""

import codecs
from contextlib import suppress
from dataclasses import dataclass

from dreamwell.errors import BadInput

# Left to choose among all encodings, the detector misreads short files.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Decoded:
    """A file's text, and how it was saved."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    """The byte order mark that it began with, if any."""

    def encode(self, text: str) -> bytes:
        """Return `text` saved the way that the original was, so that unchanged lines keep their bytes."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise BadInput(f"{character!r} cannot be written in {self.encoding}; save it as UTF-8") from error


def decode(data: bytes, expected: str = "utf-8") -> Decoded:
    """Return the text in `data`, with its line ends as they are. Raises `BadInput` if it is not text.

    Text in the `expected` encoding is never shown to the detector, which takes valid UTF-8 with a few
    arrows or ticks in it for Windows-1252.
    """
    with suppress(ValueError, LookupError):
        return _decoded_as(data, expected)

    from charset_normalizer import from_bytes
    from charset_normalizer.utils import any_specified_encoding

    declared = any_specified_encoding(data) or "utf_8"
    # A byte order mark settles the encoding, however odd the text looks to the detector.
    oddness = 100.0 if data.startswith(_MARKS) else 0.2
    match = from_bytes(data, threshold=oddness, cp_isolation=[*_ENCODINGS, declared]).best()
    # A file that has the mark of one encoding, and reads only as another, is damaged.
    if match is None or "\0" in str(match) or (data.startswith(_MARKS) and not match.bom):
        raise BadInput("not text in UTF-8, UTF-16, GBK or Windows-1252")
    if match.encoding == "utf_16":
        # This name does not say in which byte order to write the file back.
        return _decoded_as(data, "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else "utf-16-le")
    return _decoded_as(data, match.encoding)


def _decoded_as(data: bytes, encoding: str) -> Decoded:
    """Decode `data` and set its byte order mark apart. Raises `ValueError` if it is not such text."""
    text = data.decode(encoding)
    if "\0" in text:
        raise ValueError("text holds no NUL")
    if text.startswith("\ufeff"):
        return Decoded(text[1:], encoding, mark=text[0].encode(encoding))
    return Decoded(text, encoding)
