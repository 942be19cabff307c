"""Bytes to text and back, for every file that a person may have saved."""

import codecs
from dataclasses import dataclass

from dreamwell.errors import BadInput

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """`text` saved the way that the original was, so that unchanged lines keep their bytes."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise BadInput(f"{character!r} cannot be written in {self.encoding}; save it as UTF-8") from error


def decode(data: bytes) -> Decoded:
    """Raises `BadInput` if the bytes are not text. Line ends are left as they are."""
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    encoding = _MARKS.get(mark, "utf-8")
    try:
        text = data[len(mark) :].decode(encoding)
        if "\0" not in text:
            return Decoded(text, encoding, mark)
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    # Left to choose among all encodings, the detector misreads short files.
    guess = from_bytes(data, cp_isolation=["gb18030", "cp1252", "utf_16_le", "utf_16_be"]).best()
    if guess is None or mark or "\0" in str(guess):
        raise BadInput("not text in UTF-8, UTF-16, GBK or Windows-1252")
    return Decoded(str(guess), guess.encoding)
