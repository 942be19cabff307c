"""`log.md`: what a wiki is for, how far its builds have come, and what is open.

It is a page, so it travels with the wiki, and whoever has the folder can run the next round.
"""

import re
from dataclasses import dataclass

from dreamwell.wiki.markdown import inert, opened, sealed, unescaped

LOG = "log.md"

_OPEN = "## Open"
_OURS = re.compile(r"# Log|## Open|Covered: \d.*|")


@dataclass(frozen=True)
class Log:
    sources: str = ""
    """The folder, as seen from the wiki's."""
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

    def text(self, pages: int) -> str:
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
        covered = f"Covered: {pages:,} with a page"
        if self.passed:
            covered += f", {len(self.passed):,} read and passed over"
        items = "\n".join(f"- {inert(item)}" for item in self.open)
        return sealed(fields, ["# Log", f"{covered}.", self.remarks, _OPEN, items])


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
