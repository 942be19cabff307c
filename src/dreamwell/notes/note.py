"""One state of one note: its bytes, and what can be read from them."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from functools import cached_property

from dreamwell.encoding import Decoded, decode
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Claim, parse_claims
from dreamwell.notes.front_matter import parse_front_matter


@dataclass(frozen=True)
class Note:
    path: str
    data: bytes = field(repr=False)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def decoded(self) -> Decoded:
        """Raises `BadInput` if the bytes are not text, as does everything that is read from it."""
        try:
            return decode(self.data)
        except BadInput as error:
            raise BadInput(f"{self.path}: {error}") from error

    @property
    def text(self) -> str:
        return self.decoded.text

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """Split on line feeds only, with their ends kept."""
        return tuple(re.findall(r"[^\n]+\n?|\n", self.text))

    @cached_property
    def newline(self) -> str:
        """The line end that most of its lines have."""
        return "\r\n" if self.text.count("\r\n") * 2 > self.text.count("\n") else "\n"

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return parse_claims(self.text)

    @cached_property
    def front_matter(self) -> dict[str, str]:
        return parse_front_matter(self.lines)

    @property
    def is_instruction_file(self) -> bool:
        return os.path.isabs(self.path)  # noqa: PTH117 - asked for every claim, and a Path is slow to build
