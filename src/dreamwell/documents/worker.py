"""Calling a function in a child process, which may crash or hang without taking its parent along.

`multiprocessing` would either fork a process that has threads or run the user's script again. A child
ends when its parent does, because its input closes.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from dreamwell.errors import BadInput, DreamwellError

T = TypeVar("T")
R = TypeVar("R")


class Worker:
    """One child, started on first use and again after a crash. For one thread at a time."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[[T], R], argument: T, seconds: float = 0) -> R:
        """Return `function(argument)`, called in the child.

        Raises what the function raises, and `BadInput` if it takes more than `seconds`.
        """
        if self._child is None or self._child.poll() is not None:
            self.close()
            command = [sys.executable, "-P", "-m", __name__]
            pipe = subprocess.PIPE
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._child.stdin and self._child.stdout
        started = time.monotonic()
        try:
            pickle.dump((function, argument, seconds), self._child.stdin)
            self._child.stdin.flush()
            result: R | Exception = pickle.load(self._child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.close()
            if 0 < seconds <= time.monotonic() - started:
                raise BadInput(f"not converted within {seconds:g} seconds") from error
            raise DreamwellError("a process that was reading documents crashed") from error
        except BaseException:
            self.close()
            raise
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


def in_parallel(
    function: Callable[[T], R], arguments: Iterable[T], processes: int
) -> Generator[R, None, None]:
    """Map over child processes, if any. It keeps just ahead of its reader, so memory stays flat."""
    if not processes:
        yield from map(function, arguments)
        return
    workers = [Worker() for _ in range(processes)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def call(argument: T) -> R:
        worker = idle.get()
        try:
            return worker.call(function, argument)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(processes)
    pending: deque[Future[R]] = deque()
    try:
        for argument in arguments:
            pending.append(threads.submit(call, argument))
            if len(pending) > 2 * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.close()


def _serve() -> None:
    """Answer the parent's calls until it closes the input."""
    # Whatever a library prints must not land among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, argument, seconds = pickle.load(sys.stdin.buffer)
        if seconds:
            # This watchdog is a C thread, so it fires even while native code holds the interpreter.
            faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            result: Any = function(argument)
        except Exception as error:  # noqa: BLE001
            result = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(result, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
