"""A fix: the difference between a call that failed and one that passed."""

from dataclasses import dataclass, replace
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.rules.traps import places
from dreamwell.sessions.shell import Step, program_name

FixKind = Literal["words", "quoting", "directory", "parent", "step", "instead", "joiner", "argument"]


@dataclass(frozen=True)
class Fix:
    kind: FixKind
    broken: Step | None
    """The step that failed, where the call was a shell command."""
    working: Step
    shown_by: tuple[Attempt, ...]
    """The calls that did it, the one that holds `working` first."""
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    """Words of the call. For "directory" a path from the project's root; for "parent" one to the root."""
    is_weak: bool = False
    """Nothing but their order ties the two calls together, so it takes more sessions to believe it."""

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for the same fix of the same program in another session."""
        program = program_name(self.broken.words[0]) if self.broken else ""
        removed = [_from_root(word).split("/")[0] for word in self.removed]
        return (program, self.kind, *removed, ">", *map(_from_root, self.added))

    def portable(self, root: str) -> "Fix":
        """Return the fix without this machine's path to the project."""
        return replace(
            self,
            broken=places.portable_step(self.broken, root) if self.broken else None,
            working=places.portable_step(self.working, root),
            removed=tuple(places.portable(word, root) for word in self.removed),
            added=tuple(places.portable(word, root) for word in self.added),
        )


def _from_root(word: str) -> str:
    return word.replace(places.PROJECT + "/", "").removeprefix("./")
