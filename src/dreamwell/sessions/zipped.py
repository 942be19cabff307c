"""The conversations in the zip that ChatGPT or Claude.ai lets a person download."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from dreamwell.errors import BadInput

# ChatGPT spreads a large export over numbered files.
_CONVERSATIONS = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json\Z")
_ENCRYPTED = 1


@contextmanager
def conversation_files(raw: IO[bytes]) -> Iterator[Iterator[IO[bytes]]]:
    """Give the files of conversations, each opened in its turn. Trouble with the zip raises `BadInput`."""
    try:
        with zipfile.ZipFile(raw) as archive:
            yield map(archive.open, _members(archive))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise BadInput("is a zip that is cut off or damaged") from error


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if _CONVERSATIONS.search(member.filename)]
    if not members:
        raise BadInput("is a zip without conversations.json; unpack it, and name the transcripts in it")
    for member in members:
        # With other methods, `zipfile` cannot bound how much one read unpacks.
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & _ENCRYPTED or not is_usual:
            raise BadInput("is a zip with a password or an unusual compression; unpack it first")
    return sorted(members, key=lambda member: member.filename)
