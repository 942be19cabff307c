"""The steps by which files are changed. None overwrites a file that it was not asked to remove."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_THREADS = 16
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EPERM}


def create(file: Path, data: bytes, like: os.stat_result | None, mode: int) -> None:
    """Write a new file and sync it. It gets the mode and, if we may, the owner of `like`."""
    with open(file, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        if like and sys.platform != "win32":
            with suppress(OSError):
                os.fchown(stream.fileno(), like.st_uid, like.st_gid)
            with suppress(PermissionError):  # Some file systems have no modes.
                os.fchmod(stream.fileno(), stat.S_IMODE(like.st_mode))
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def sync(folder: Path) -> None:
    """Make the names in a folder survive a power cut. Windows has no way to ask for that."""
    if sys.platform == "win32" or not folder.is_dir():
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    if not folder.is_dir():
        make_folder(folder.parent, mode)
        folder.mkdir(mode, exist_ok=True)
        sync(folder.parent)


def move(source: Path, target: Path) -> None:
    """Rename to a name of our own, which nothing else can have taken."""
    source.rename(target)


def place(source: Path, target: Path) -> None:
    """Rename, raising `FileExistsError` if another file has the name. It can be repeated after a crash."""
    if sys.platform == "win32":
        source.rename(target)
        return
    try:
        os.link(source, target)
    except FileExistsError:
        if not os.path.samestat(source.lstat(), target.lstat()):
            raise
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from error
        source.rename(target)
        return
    sync(target.parent)
    source.unlink()


def swap(first: Path, second: Path) -> bool:
    """Exchange two files in one step. False if this system or file system cannot."""
    exchange = _exchange()
    code = exchange(os.fsencode(first), os.fsencode(second)) if exchange else errno.ENOSYS
    if code and code not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(second))
    return not code


def remove(file: Path) -> None:
    file.unlink(missing_ok=True)


def for_all(step: Callable[[T], None], items: Sequence[T]) -> None:
    """Take a step for each item, in any order. Many are taken at once, so that they share their waits."""
    if len(items) < 2 * _THREADS:
        for item in items:
            step(item)
        return
    from concurrent.futures import ThreadPoolExecutor

    def take_share(first: int) -> None:
        for item in items[first::_THREADS]:
            step(item)

    with ThreadPoolExecutor(_THREADS) as threads:
        list(threads.map(take_share, range(_THREADS)))


@cache
def _exchange() -> Callable[[bytes, bytes], int] | None:
    """The system's call, giving an error number. Python has no wrapper for it."""
    if sys.platform == "win32":
        return None
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    here, exchange = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if hasattr(libc, "renameat2"):
        return lambda a, b: ctypes.get_errno() if libc.renameat2(here, a, here, b, exchange) else 0
    if hasattr(libc, "renamex_np"):
        return lambda a, b: ctypes.get_errno() if libc.renamex_np(a, b, exchange) else 0
    return None
