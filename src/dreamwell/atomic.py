"""Replacing a file so that a reader sees the old one or the new one, never a part.

The hook shares this module, so it imports neither `pathlib` nor `tempfile`.
"""
# ruff: noqa: PTH101, PTH105, PTH108, PTH118, PTH120

import os
import sys
import time

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4) if sys.platform == "win32" else ()
"""Seconds between tries. Windows will not replace a file while a hook or a virus scanner has it open."""


def replace_file(
    target: str | os.PathLike[str], data: bytes, mode: int | None = None, *, sync: bool = True
) -> None:
    """Put `data` in place of `target`. With no `mode`, the file is its owner's alone.

    Without `sync` it does not wait for the disk, which suits a file that can be made again. Notes need more
    than this, and go through staging.
    """
    scratch = os.path.join(os.path.dirname(target), f".dreamwell-{os.urandom(6).hex()}.new")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(scratch, mode)
        _replace_patiently(scratch, target)
    finally:
        if os.path.lexists(scratch):
            os.unlink(scratch)


def _replace_patiently(source: str, target: str | os.PathLike[str]) -> None:
    for pause in _PAUSES:
        try:
            os.replace(source, target)
            return
        except PermissionError:
            time.sleep(pause)
    os.replace(source, target)
