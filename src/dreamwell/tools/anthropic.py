"""The Anthropic SDK's memory tool, kept in a store: every edit is a version, and none is lost to a race.

Replies are worded as the SDK's own file-system tool words them, since that is what models know. A shared
store appears, read-only, as `/memories/shared`.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, islice
from pathlib import Path

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
from anthropic.types.beta import BetaCacheControlEphemeralParam as CacheControl
from anthropic.types.beta import BetaMemoryTool20250818CreateCommand as Create
from anthropic.types.beta import BetaMemoryTool20250818DeleteCommand as Delete
from anthropic.types.beta import BetaMemoryTool20250818InsertCommand as Insert
from anthropic.types.beta import BetaMemoryTool20250818RenameCommand as Rename
from anthropic.types.beta import BetaMemoryTool20250818StrReplaceCommand as Replace
from anthropic.types.beta import BetaMemoryTool20250818ViewCommand as View
from anyio.to_thread import run_sync

from dreamwell.app import reading, writing
from dreamwell.errors import Conflict, DreamwellError
from dreamwell.memory import AsyncMemory, Memory, opened
from dreamwell.memory.interface import StoreDeleted
from dreamwell.notes.catalog import Store
from dreamwell.notes.note import Note
from dreamwell.notes.paths import check_path
from dreamwell.notes.versions import Version
from dreamwell.recall.layers import shared_of

_ROOT = "/memories"
_SHARED = "shared"
_AUTHOR = "agent"
_MOST_LINES = 999_999
_TRIES = 200


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except StoreDeleted:
        raise
    except (DreamwellError, OSError, UnicodeError) as error:
        raise ToolError(f"memory: {error}") from error


class MemoryTool(BetaAbstractMemoryTool):
    """Give it to the SDK's tool runner in place of `BetaLocalFilesystemMemoryTool`."""

    def __init__(self, memory: Memory | AsyncMemory, *, cache_control: CacheControl | None = None) -> None:
        super().__init__(cache_control=cache_control)
        memory = opened(memory)
        self._memory, self._database = memory, memory._database
        self._adopt(memory._store)

    @_explained()
    def view(self, command: View) -> str:
        store, path = self._locate(command.path)
        if path and not self._below(store, path):
            lines = self._note(store, path, command.path).text.split("\n")
            if len(lines) > _MOST_LINES:
                raise ToolError(f"File {command.path} exceeds maximum line limit of {_MOST_LINES:,} lines.")
            span = command.view_range or []
            first, last = span if len(span) == 2 else (1, -1)
            shown = _numbered(lines, first, len(lines) if last == -1 else last)
            return f"Here's the content of {command.path} with line numbers:\n{shown}"
        sizes = {note.path[len(path) :].lstrip("/"): note.size or 0 for note in self._below(store, path)}
        folder = command.path.rstrip("/")
        if folder == _ROOT and (shared := shared_of(self._database, store)):
            sizes |= {f"{_SHARED}/{note.path}": note.size or 0 for note in self._below(shared, "")}
        return _listing(folder, sizes)

    @_explained()
    def create(self, command: Create) -> str:
        store, path = self._writable(command.path)
        self._check_free(store, path)
        data = command.file_text.encode()
        self._check_allowed(store, [path], data)
        writing.write_note(self._database, store, path, data, expected=None, author=_AUTHOR)
        return f"File created successfully at: {command.path}"

    @_explained()
    def str_replace(self, command: Replace) -> str:
        old = command.old_str

        def edit(text: str) -> str:
            if not old or old not in text:
                raise ToolError(
                    f"No replacement was performed, old_str `{old}` did not appear verbatim in "
                    f"{command.path}."
                )
            if len(pieces := text.split(old)) > 2:
                ends = accumulate((piece + old).count("\n") for piece in pieces[:-1])
                lines = ", ".join(str(end - old.count("\n") + 1) for end in islice(ends, 100))
                raise ToolError(
                    f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                    f"{lines}. Please ensure it is unique"
                )
            return text.replace(old, command.new_str or "")

        before, after = self._edit(command.path, edit)
        line = before.count("\n", 0, before.find(old)) + 1
        snippet = _numbered(after.split("\n"), line - 2, line + 2)
        lead = "Here is the snippet showing the change (with line numbers):"
        return f"The memory file has been edited. {lead}\n{snippet}"

    @_explained()
    def insert(self, command: Insert) -> str:
        def edit(text: str) -> str:
            lines = text.removesuffix("\n").split("\n") if text else []
            if not 0 <= command.insert_line <= len(lines):
                raise ToolError(
                    f"Invalid `insert_line` parameter: {command.insert_line}. "
                    f"It should be within the range [0, {len(lines)}]."
                )
            lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
            return "\n".join(lines) + "\n"

        self._edit(command.path, edit)
        return f"The file {command.path} has been edited."

    @_explained()
    def delete(self, command: Delete) -> str:
        store, path = self._writable(command.path)
        tree = self._tree(store, path, f"The path {command.path} does not exist")
        self._check_allowed(store, tree)
        writing.delete_notes(self._database, store, tree, author=_AUTHOR)
        _prune(store, path)
        return f"Successfully deleted {command.path}"

    @_explained()
    def rename(self, command: Rename) -> str:
        (store, path), (_, new) = self._writable(command.old_path), self._writable(command.new_path)
        tree = self._tree(store, path, f'memory: no such file or directory: "{path}"')
        self._check_free(store, new)
        if new.startswith(f"{path}/"):
            raise ToolError(f"memory: {command.old_path} cannot move into itself")
        moves = {old: check_path(new + old[len(path) :]) for old in tree}
        self._check_allowed(store, [*moves, *moves.values()])
        writing.rename_notes(self._database, store, tree, moves, author=_AUTHOR)
        _prune(store, path)
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    @_explained()
    def clear_all_memory(self) -> str:
        """History keeps the notes. `Memory.forget` erases them."""
        store = self._memory._store
        self._adopt(store)
        tree = {note.path: note.hash for note in self._below(store, "")}
        writing.delete_notes(self._database, store, tree, author=_AUTHOR)
        for top in {path.partition("/")[0] for path in tree}:
            _prune(store, top)
        return "All memory cleared"

    @_explained()
    def _adopt(self, store: Store) -> None:
        """A scan finds Markdown alone, and a folder that the SDK's own tool kept has other text too."""
        writing.adopt_text_files(self._database, store, author=_AUTHOR)

    def _locate(self, named: str) -> tuple[Store, str]:
        if not f"{named}/".startswith(f"{_ROOT}/"):
            raise ToolError(f"Path must start with {_ROOT}, got: {named}")
        store, path = self._memory._store, named.removeprefix(_ROOT).strip("/")
        top, _, rest = path.partition("/")
        if top == _SHARED and (shared := shared_of(self._database, store)):
            store, path = shared, rest
        return store, path and check_path(path)

    def _writable(self, named: str) -> tuple[Store, str]:
        store, path = self._locate(named)
        if store.id != self._memory._store.id:
            raise ToolError(f"memory: {_ROOT}/{_SHARED} is read-only")
        if not path:
            raise ToolError(f"memory: not a path inside {_ROOT}, which itself cannot be changed")
        return store, path

    def _below(self, store: Store, folder: str) -> list[Version]:
        return reading.current_versions(self._database, store, folder and f"{folder}/")

    def _tree(self, store: Store, path: str, absent: str) -> dict[str, str | None]:
        """The hash of each note in a folder, or of the one note."""
        if below := self._below(store, path):
            return {note.path: note.hash for note in below}
        if note := reading.read_note(self._database, store, path):
            return {path: note.hash}
        raise ToolError(absent)

    def _check_free(self, store: Store, path: str) -> None:
        if self._below(store, path) or reading.read_note(self._database, store, path):
            raise ToolError(f'memory: already exists: "{path}"')
        for note in reading.current_versions(self._database, store, path.partition("/")[0]):
            if path.startswith(f"{note.path}/"):
                raise ToolError(f'memory: not a directory: "{note.path}"')

    def _check_allowed(self, store: Store, paths: Iterable[str], data: bytes = b"") -> None:
        """Raise `BadInput` if the store is untrusted, and this would touch what only its owner may."""
        if not store.untrusted:
            return
        for path in paths:
            old = reading.read_note(self._database, store, path)
            writing.check_agents_edit(self._database, store, path, old, data, author=_AUTHOR)

    def _note(self, store: Store, path: str, named: str) -> Note:
        if note := reading.read_note(self._database, store, path):
            return note
        raise ToolError(f"The path {named} does not exist. Please provide a valid path.")

    def _edit(self, named: str, edit: Callable[[str], str]) -> tuple[str, str]:
        """The text before and after. If another writer comes between, the edit is made to their text."""
        store, path = self._writable(named)
        for _ in range(_TRIES):
            note = self._note(store, path, named)
            text = edit(note.text)
            with suppress(Conflict):
                data = note.decoded.encode(text)
                self._check_allowed(store, [path], data)
                writing.write_note(self._database, store, path, data, expected=note.hash, author=_AUTHOR)
                return note.text, text
        raise ToolError(f"memory: {named} keeps changing; try again")


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemoryTool`, for `AsyncAnthropic`."""

    def __init__(self, memory: Memory | AsyncMemory, *, cache_control: CacheControl | None = None) -> None:
        super().__init__(cache_control=cache_control)
        self._tool = MemoryTool(memory)

    async def view(self, command: View) -> str:
        return await run_sync(self._tool.view, command)

    async def create(self, command: Create) -> str:
        return await run_sync(self._tool.create, command)

    async def str_replace(self, command: Replace) -> str:
        return await run_sync(self._tool.str_replace, command)

    async def insert(self, command: Insert) -> str:
        return await run_sync(self._tool.insert, command)

    async def delete(self, command: Delete) -> str:
        return await run_sync(self._tool.delete, command)

    async def rename(self, command: Rename) -> str:
        return await run_sync(self._tool.rename, command)

    async def clear_all_memory(self) -> str:
        return await run_sync(self._tool.clear_all_memory)


def _prune(store: Store, path: str) -> None:
    """An emptied folder would keep its name from being used for a note."""
    if store.folder is None:
        return
    for folder, _, _ in os.walk(store.folder / path, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()


def _numbered(lines: list[str], first: int, last: int) -> str:
    first = max(first, 1)
    return "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(lines[first - 1 : last], first))


def _listing(folder: str, sizes: dict[str, int]) -> str:
    """A folder's size is that of all the notes in it."""
    rows = Counter({"": 0})
    for path, size in sizes.items():
        names = path.split("/")
        rows[""] += size
        for depth in range(1, min(len(names), 2) + 1):
            if names[depth - 1].startswith("."):
                break
            rows[f"/{'/'.join(names[:depth])}{'/' if depth < len(names) else ''}"] += size
    head = f"Here're the files and directories up to 2 levels deep in {folder}, excluding hidden items:"
    return "\n".join([head, *(f"{_size(size)}\t{folder}{path}" for path, size in sorted(rows.items()))])


def _size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{count / 1024**power:.1f}".removesuffix(".0") + "BKMG"[power]
