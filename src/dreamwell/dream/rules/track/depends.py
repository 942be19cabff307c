"""The files that claims say they depend on. Only a hash of each is ever taken, never its text."""

import re
from collections.abc import Mapping
from pathlib import Path

from dreamwell.database.blobs import content_hash
from dreamwell.markdown import code_spans
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Claim
from dreamwell.notes.note import Note
from dreamwell.recall.scores import claim_key

MISSING = "missing"

_LABEL = re.compile("epends|EPENDS|依赖|依賴")
_LARGEST = 20_000_000
_FILES = 20


def named_files(claim: Claim) -> list[str]:
    """Return the files in a claim's `Depends` line: its code spans, or else its items."""
    names = code_spans(claim.depends) or re.split(r"[,;，；、\n]", claim.depends)
    return [name.strip() for name in names if name.strip()][:_FILES]


def file_states(store: Store, notes: Mapping[str, Note]) -> dict[str, str]:
    """Return, by `claim_key`, a hash of the files that each claim depends on, or `MISSING` if one is gone."""
    # The public must not be able to ask about this machine's files.
    if store.untrusted:
        return {}
    states = {}
    for note in notes.values():
        if not _LABEL.search(note.text):
            continue
        bases = _bases(store, note)
        for claim in note.claims:
            if claim.depends and bases:
                own = [_state(name, bases) for name in named_files(claim)]
                state = MISSING if MISSING in own else content_hash("\n".join(own).encode())
                states[claim_key(claim)] = state
    return states


def _bases(store: Store, note: Note) -> list[Path]:
    """Return the folders in which to look for a file that the note names."""
    bases = []
    if note.is_instruction_file:
        bases.append(Path(note.path).parent)
    if store.root:
        bases.append(store.root)
    elif store.folder:
        bases += [store.folder.parent, Path.cwd()]
    return bases


def _state(name: str, bases: list[Path]) -> str:
    """Return a text that changes whenever the file does, or for a folder, the names in it."""
    for base in bases:
        path = base / name
        try:
            if path.is_dir():
                names = sorted(bytes(entry.relative_to(path)) for entry in path.iterdir())
                return content_hash(b"\0".join(names))
            if path.is_file():
                status = path.stat()
                if status.st_size > _LARGEST:
                    return f"{status.st_size} {status.st_mtime_ns}"
                return content_hash(path.read_bytes())
        except (OSError, ValueError):
            continue
    return MISSING
