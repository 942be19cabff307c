"""What the hook remembers of a session between its runs, and its log of what it delivered.

Both hold digests alone: no word of a prompt, a call or a note.
"""
# ruff: noqa: PTH108, PTH110, PTH118, PTH120, PTH123, PTH208

import os
import time

from dreamwell.recall.hook_read import digest, make_folder

MOST_AT_ONCE = 2
"""How many lessons an agent is given at one moment."""
ASKED = "asked-"
"""Opens the marks that hold until the person's next prompt."""


class Marks:
    """A session's marks, in memory. Each of its agents has its own, beside those that they all share."""

    def __init__(self, subagent: str = "") -> None:
        self.is_subagent = bool(subagent)
        self._own = f"own{digest(subagent)}-"
        self._names: set[str] = set()

    def has(self, name: str) -> bool:
        return name in self._names

    def add(self, name: str) -> bool | None:
        """Set a mark, and return whether it is new. None means that it cannot be remembered."""
        is_new = name not in self._names
        self._names.add(name)
        return is_new

    def add_own(self, name: str) -> bool | None:
        """Set a mark for this agent alone, as `add` does. It lasts until the agent's next compaction."""
        return self.add(self._own + name)

    def on_prompt(self) -> None:
        """Forget what the last prompt asked for. A subagent's prompt is no person's, and changes nothing."""
        if not self.is_subagent:
            self._drop(ASKED)

    def on_compaction(self) -> None:
        """Forget what this agent has been told, as it has itself."""
        self._drop(self._own)

    def _drop(self, prefix: str) -> None:
        self._names = {name for name in self._names if not name.startswith(prefix)}


class FileMarks(Marks):
    """Marks as empty files, so that of two hooks that run at once only one finds a mark new."""

    def __init__(self, home: str, session: str, subagent: str) -> None:
        super().__init__(subagent)
        self._folder = os.path.join(home, "told", session_digest(session))

    def has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._folder, name))

    def add(self, name: str) -> bool | None:
        try:
            make_folder(self._folder)
            os.close(os.open(os.path.join(self._folder, name), os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            is_set = isinstance(error, FileExistsError) and self.has(name)
            return False if is_set else None
        return True

    def _drop(self, prefix: str) -> None:
        try:
            for name in os.listdir(self._folder):
                if name.startswith(prefix):
                    os.unlink(os.path.join(self._folder, name))
        except OSError:
            return


def session_digest(session: str) -> str:
    return digest(session) + digest(session[::-1])


def log_file(home: str, store: str) -> str:
    return os.path.join(home, "delivered", store)


def log_deliveries(home: str, store: str, session: str, keys: list[str], *, stopped: bool) -> None:
    """Note that these lessons were given to a session. A log that cannot be written holds nothing up."""
    how = "stop" if stopped else "reminder"
    lines = "".join(f"{int(time.time())} {session_digest(session)} {key} {how}\n" for key in keys)
    path = log_file(home, store)
    try:
        make_folder(os.path.dirname(path))
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(lines.encode())
    except OSError:
        return


def read_deliveries(home: str, store: str) -> list[tuple[str, str, bool]]:
    """Return the session's digest and the lesson's key for each delivery, and whether it was a stop."""
    try:
        with open(log_file(home, store), encoding="ascii", errors="replace") as file:
            rows = [line.split() for line in file]
    except OSError:
        return []
    return [(row[1], row[2], row[3] == "stop") for row in rows if len(row) == 4]
