"""`AsyncMemory`: `Memory`'s methods, each run in a worker thread so that the event loop goes on."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial, wraps
from pathlib import Path
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar

from dreamwell.dream.report import Dream
from dreamwell.errors import DreamwellError
from dreamwell.memory.interface import Memory
from dreamwell.tasks.task import Function, Model, Schema

AsyncFunction = Callable[[str, Schema], Awaitable[str | dict[str, Any]]]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


async def _in_thread(work: Callable[[], _Result]) -> _Result:
    """Run `work` in a thread. If the caller is canceled, it goes on to its end unwatched."""
    from anyio import to_thread

    return await to_thread.run_sync(work, abandon_on_cancel=True)


def _awaitable(
    method: Callable[Concatenate[Memory, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def run(self: "AsyncMemory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return await _in_thread(lambda: method(self._memory, *args, **kwargs))

    return run


class AsyncMemory:
    """`Memory` for asyncio, with the same arguments and methods. The store is opened at the first call."""

    def __init__(
        self,
        name: str,
        *,
        folder: str | Path | None = None,
        untrusted: bool | None = None,
        shared: "AsyncMemory | Memory | None" = None,
        home: str | Path | None = None,
        url: str | None = None,
        key: str | None = None,
    ) -> None:
        self.name = name
        self._open = partial(Memory, name, folder=folder, untrusted=untrusted, home=home, url=url, key=key)
        self._shared = shared
        self._opened: Memory | None = None
        self._opening = Lock()

    def __repr__(self) -> str:
        return f"AsyncMemory({self.name!r})"

    @property
    def _memory(self) -> Memory:
        with self._opening:
            if self._opened is None:
                self._opened = self._open(shared=opened(self._shared) if self._shared else None)
            return self._opened

    @staticmethod
    async def stores(
        *, home: str | Path | None = None, url: str | None = None, key: str | None = None
    ) -> list[str]:
        """As `Memory.stores`."""
        return await _in_thread(partial(Memory.stores, home=home, url=url, key=key))

    add_session = _awaitable(Memory.add_session)
    add_turns = _awaitable(Memory.add_turns)
    context = _awaitable(Memory.context)
    brief = _awaitable(Memory.brief)
    search = _awaitable(Memory.search)
    paths = _awaitable(Memory.paths)
    read = _awaitable(Memory.read)
    write = _awaitable(Memory.write)
    delete = _awaitable(Memory.delete)
    accept = _awaitable(Memory.accept)
    reject = _awaitable(Memory.reject)
    undo = _awaitable(Memory.undo)
    promote = _awaitable(Memory.promote)
    sessions = _awaitable(Memory.sessions)
    export = _awaitable(Memory.export)
    forget = _awaitable(Memory.forget)
    delete_store = _awaitable(Memory.delete_store)

    async def dream(
        self, *, model: Model | AsyncFunction | None = None, focus: str = "", budget: float | None = None
    ) -> Dream:
        """As `Memory.dream`. The model may also be an async function, which runs on the caller's loop.

        Once this call is canceled, a function of the caller's is not asked again.
        """
        return await _with_model(model, lambda own: self._memory.dream(model=own, focus=focus, budget=budget))

    async def wiki(
        self,
        out: str | Path,
        *,
        model: Model | AsyncFunction | None = None,
        focus: str = "",
        budget: float | None = None,
    ) -> Dream:
        """As `Memory.wiki`, with a model as for `dream`."""
        return await _with_model(
            model, lambda own: self._memory.wiki(out, model=own, focus=focus, budget=budget)
        )


async def _with_model(model: Model | AsyncFunction | None, work: Callable[[Model | None], Dream]) -> Dream:
    """Run `work` in a thread, with a model that it can call from there."""
    if not callable(model):
        return await _in_thread(partial(work, model))
    bridge = _Bridge(model, asyncio.get_running_loop())
    try:
        return await _in_thread(partial(work, bridge.ask))
    finally:
        bridge.close()


def opened(memory: Memory | AsyncMemory) -> Memory:
    """Return the `Memory` behind either kind, opening its store if no call has yet."""
    return memory._memory if isinstance(memory, AsyncMemory) else memory


class _Bridge:
    """Lets a dream's threads call a function whose result may have to be awaited on the event loop."""

    def __init__(self, function: Function | AsyncFunction, loop: asyncio.AbstractEventLoop) -> None:
        self._function, self._loop = function, loop
        self._running: set[asyncio.Future[Any]] = set()
        self._is_closed = False

    def ask(self, prompt: str, schema: Schema) -> str | dict[str, Any]:
        if self._is_closed:
            raise DreamwellError("the dream was canceled")
        reply = self._function(prompt, schema)
        if not inspect.isawaitable(reply):
            return reply
        return asyncio.run_coroutine_threadsafe(self._awaited(reply), self._loop).result()

    def close(self) -> None:
        """Cancel the calls in flight, and refuse any more. Call it on the event loop."""
        self._is_closed = True
        for call in self._running:
            call.cancel()

    async def _awaited(self, reply: Awaitable[str | dict[str, Any]]) -> str | dict[str, Any]:
        call = asyncio.ensure_future(reply)
        self._running.add(call)
        call.add_done_callback(self._running.discard)
        if self._is_closed:
            call.cancel()
        return await call
