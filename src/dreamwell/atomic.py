"""Replacing a file so that a reader sees the old one or the new one, never a part."""

import os
import tempfile
from pathlib import Path


def replace_file(target: Path, data: bytes, mode: int | None = None) -> None:
    """With no `mode`, the file is its owner's alone. Notes need more than this, and go through staging."""
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".dreamwell-", delete=False) as file:
        try:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            file.close()
            if mode is not None:
                Path(file.name).chmod(mode)
            Path(file.name).replace(target)
        finally:
            Path(file.name).unlink(missing_ok=True)
