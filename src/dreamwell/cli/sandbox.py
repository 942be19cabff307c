"""Explaining a failure that comes of a home that cannot be written, as in an agent's sandbox."""

import errno
import tempfile
from pathlib import Path

from dreamwell.home import home_folder


def with_way_out(message: str) -> str:
    """Return an error's message, and the way out if it is about a home that cannot be written."""
    home = Path(home_folder()).absolute()
    if str(home) not in message or not _is_write_refused(home):
        return message
    return (
        f"{message}\nDreamwell's home, {home}, cannot be written from here, as in an agent's sandbox. "
        "An agent can dream with the MCP tool `memory_dream`, which runs outside it. Otherwise run this "
        "command outside the sandbox, or let the sandbox write to that folder."
    )


def _is_write_refused(home: Path) -> bool:
    """Find out by trying, since a sandbox leaves the permissions as they are."""
    try:
        nearest = next(folder for folder in (home, *home.parents) if folder.exists())
        tempfile.NamedTemporaryFile(dir=nearest).close()
    except OSError as error:
        return error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    return False
