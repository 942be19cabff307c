"""Where a running dream has got to, for other processes on this host. It holds no text of anyone's."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dreamwell.progress import Progress

_EVERY_SECONDS = 0.25


@dataclass(frozen=True)
class Stage:
    dream: str
    name: str
    done: int
    total: int
    time: float
    """A dream that was killed leaves its last stage behind, and this stops moving."""
    process: int = 0

    @property
    def is_orphan(self) -> bool:
        """Whether its process is known to have ended."""
        return bool(self.process) and _has_ended(self.process)


if sys.platform == "win32":
    import _winapi

    _NO_SUCH_PROCESS = 87

    def _has_ended(process: int) -> bool:
        # Here `os.kill` has no signal that only asks.
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process)
        except OSError as error:
            return error.winerror == _NO_SUCH_PROCESS
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(handle)

else:

    def _has_ended(process: int) -> bool:
        try:
            os.kill(process, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
        return False


@contextmanager
def watched(home: Path, store: str, dream: str, progress: Progress) -> Iterator[Progress]:
    """`progress`, made visible to `stage_of`. A dream never fails for want of being watched."""
    file, last = home / "running" / store, Stage(dream, "", 0, 0, 0)

    def report(name: str, done: int, total: int) -> None:
        nonlocal last
        if name != last.name or time.time() > last.time + _EVERY_SECONDS:
            last = Stage(dream, name, done, total, time.time(), os.getpid())
            with suppress(OSError):
                file.parent.mkdir(0o700, exist_ok=True)
                file.touch(0o600)
                file.write_bytes(msgspec.json.encode(last))
        progress(name, done, total)

    try:
        yield report
    finally:
        with suppress(OSError):
            file.unlink()


def stage_of(home: Path, store: str) -> Stage | None:
    try:
        return msgspec.json.decode((home / "running" / store).read_bytes(), type=Stage)
    except (OSError, msgspec.DecodeError):
        return None
