"""`log.md`: what a wiki is for, how far its builds have come, and what is open.

It is a page, so it travels with the wiki, and whoever has the folder can run the next round.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.wiki.catalog import STORE
from dreamwell.wiki.markdown import inert, opened, sealed, unescaped

LOG = "log.md"

_OPEN = "## Open"
_OURS = re.compile(r"# Log|## Open|Covered: \d.*|Store: \S+|")


@dataclass(frozen=True)
class Log:
    sources: str = ""
    """The folder, as seen from the wiki's. For a store's wiki, `STORE` and the store's id."""
    focus: str = ""
    share: float | None = None
    round: int = 0
    state: str = ""
    """A hash of what the last build chose its documents from."""
    passed: tuple[str, ...] = ()
    """The versions of documents that a model has read, and that have no page."""
    organised: str = ""
    """A hash of what the model had read when it last wrote the topics."""
    saved: str = ""
    """The name under which the host that built it keeps all that the model wrote."""
    open: tuple[str, ...] = ()
    """What the next round searches for. A person may add to these."""
    remarks: str = ""
    """Whatever else a person has written on the page."""

    @property
    def store(self) -> str:
        """The id of the store that the wiki maps, if it maps one."""
        return self.sources.removeprefix(STORE) if self.sources.startswith(STORE) else ""

    def text(self, covered: int) -> str:
        """Return the page. `covered` sources have a page, or in a store's wiki, have been read by a model."""
        fields = {
            "sources": self.sources,
            "focus": self.focus,
            "size": self.share,
            "round": self.round,
            "state": self.state,
            "passed": " ".join(self.passed),
            "organised": self.organised,
            "saved": self.saved,
        }
        items = "\n".join(f"- {inert(item)}" for item in self.open)
        if self.store:
            read = f"Covered: {covered:,} of its sessions and notes read by a model."
            return sealed(
                fields, ["# Log", f"Store: {self.store}", read, self.remarks, items and _OPEN, items]
            )
        paged = f"Covered: {covered:,} with a page"
        if self.passed:
            paged += f", {len(self.passed):,} read and passed over"
        return sealed(fields, ["# Log", f"{paged}.", self.remarks, _OPEN, items])


def log_in(folder: Path) -> Log:
    """Return the log of the wiki in a folder, or an empty one if there is none to read."""
    try:
        return read_log(decode((folder / LOG).read_bytes()).text.replace("\r\n", "\n"))
    except (OSError, BadInput):
        return Log()


def read_log(text: str) -> Log:
    """Read `log.md` back. A text that is no log of ours gives an empty one."""
    fields, body = opened(text)
    if "sources" not in fields:
        return Log()
    items, remarks, is_open = [], list[str](), False
    for line in body.split("\n"):
        if line.startswith("#"):
            is_open = line == _OPEN
        if is_open and line.startswith("- "):
            items.append(unescaped(line[2:].strip()))
        elif not _OURS.fullmatch(line) or (remarks and not line):
            remarks.append(line)
    sources, focus, share, number, state, passed = (
        str(fields.get(key, "")) for key in ("sources", "focus", "size", "round", "state", "passed")
    )
    return Log(
        sources=sources,
        focus=focus,
        share=float(share) if re.fullmatch(r"\d(?:\.\d++)?(?:e-\d\d)?", share) else None,
        round=int(number) if re.fullmatch(r"\d{1,9}", number) else 0,
        state=state,
        passed=tuple(passed.split()),
        organised=str(fields.get("organised", "")),
        saved=str(fields.get("saved", "")),
        open=tuple(items),
        remarks="\n".join(remarks).strip(),
    )
