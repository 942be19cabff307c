"""What Dreamwell raises. Each message names its cause and is fit to show to a user."""


class DreamwellError(Exception):
    """Something could not be done."""


class BadInput(DreamwellError):
    """An argument, a file or a setting is not acceptable as it is."""


class NotFound(DreamwellError):
    """There is no such store, note, version, session or dream."""


class Conflict(DreamwellError):
    """A note is no longer as its writer last saw it. `hash` and `text` are its present state."""

    def __init__(self, message: str, hash: str | None = None, text: str | None = None) -> None:
        super().__init__(message)
        self.hash = hash
        self.text = text
