"""Which entry a line of an index stands for."""

import re
from collections.abc import Mapping

from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.literals import without_link_targets
from dreamwell.dream.prose.subjects import words
from dreamwell.notes.claims import Claim
from dreamwell.notes.links import find_links, resolve
from dreamwell.notes.note import Note
from dreamwell.text import squeeze

_OPENING = 100
"""How much of an entry's words a line must have, since the index cuts long ones short."""
_CUT_WORD = re.compile(r"(?<!\S)[^\s…]*+…")
_MARKS = "condition unconfirmed 条件 未确认"


def entry_behind(line: Target, notes: Mapping[str, Note]) -> Target | None:
    """Return the one claim of a linked note that this line repeats or has the title of.

    A line that says more than the claim, or that only names the note, stands for none.
    """
    text = squeeze(line.claim.text)
    found = []
    for link in find_links(line.claim.text):
        path = resolve(link, line.path, notes)
        if path is None or path == line.path:
            continue
        claims = notes[path].claims
        repeated = [claim for claim in claims if squeeze(claim.text)[:_OPENING] in text]
        titled = [claim for claim in claims if _has_title(claim, link.text)]
        names = f"{path} {notes[path].front_matter.get('name', '')} {_title_of(notes[path])}"
        matching = [claim for claim in repeated or titled if _says_no_more(text, claim, names)]
        # A fact that was replaced may have left an entry with the same title.
        current = [claim for claim in matching if claim.status != "retired"]
        found += [Target(path, claim) for claim in current or matching]
    return found[0] if len(found) == 1 else None


def _has_title(claim: Claim, title: str) -> bool:
    return claim.shape == "entry" and claim.heading.replace("[", "(").replace("]", ")") == title


def _title_of(note: Note) -> str:
    return next((line for line in note.lines if line.startswith("# ")), "")


def _says_no_more(line: str, claim: Claim, names: str) -> bool:
    said = words(_CUT_WORD.sub("", without_link_targets(line)))
    return said <= words(f"{claim.heading} {claim.text} {claim.condition} {names} {_MARKS}")
