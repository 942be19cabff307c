"""What `forget` says that it erased, or would erase."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resting:
    """A claim whose evidence is erased. It stays, for its owner to judge."""

    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Receipt:
    """What was erased from one store, or in a preview what would be. It never repeats the text."""

    store: str
    erased: bool
    sessions: int
    events: int
    notes: tuple[str, ...]
    """The notes and instruction files that change, now or in history. A renamed one has its new name."""
    dreams: int
    """Those whose reports change."""
    claims: tuple[Resting, ...] = ()
    scratch_notes: int = 0
    """Notes in its scratchpads, whose names are their owners' business."""
    similar: tuple[str, ...] = ()
    """One place for each spelling that differs from the text in capitals or gaps alone. These stay."""
    changes: int = 0
    """Changes that dreams proposed, and that can no longer be accepted or undone."""
    stopped: int = 0
    """Unfinished dreams that fail."""
    tasks: int = 0
    """Open tasks that are withdrawn."""
    answers: int = 0
    """Saved answers of models. A later dream may have to pay for them again."""
    outputs: tuple[str, ...] = ()
    """Dreams' outputs: the folders of ours that go, and the files that change in a folder of the user's."""
    records: int = 0
    """A server's own texts, such as a store's description or a dream's instructions."""
    unreached: tuple[str, ...] = ()
    """What `forget` cannot read or does not change, and where the text may therefore remain."""
    elsewhere: tuple["Receipt", ...] = ()
    """From `Memory.forget`: those of the stores that dreams made of this one, and of its shared store."""

    @property
    def has_matches(self) -> bool:
        """Whether anything changes."""
        in_notes = self.notes or self.scratch_notes or self.outputs
        in_database = self.sessions or self.dreams or self.tasks or self.answers or self.records
        return bool(in_notes or in_database) or any(other.has_matches for other in self.elsewhere)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to tell."""
        return not (self.has_matches or self.similar or self.unreached)
