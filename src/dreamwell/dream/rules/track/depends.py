"""The files that claims say they depend on. Only a hash of each is ever taken, never its text."""

import re
from collections.abc import Mapping
from pathlib import Path

from dreamwell.database.blobs import content_hash
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Claim
from dreamwell.notes.note import Note
from dreamwell.recall.scores import claim_key

MISSING = "missing"

_LABEL = re.compile("epends|EPENDS|依赖|依賴")
_LARGEST = 20_000_000
_FILES = 20


def named_files(claim: Claim) -> list[str]:
    spans = re.findall(r"`([^`\n]+)`", claim.depends)
    return [name.strip() for name in spans or re.split(r"[,;，；、\n]", claim.depends) if name.strip()][
        :_FILES
    ]


def file_states(store: Store, notes: Mapping[str, Note]) -> dict[str, str]:
    """By `claim_key`, a hash of the files that each claim depends on, or `MISSING` if one is not there."""
    states = {}
    for note in notes.values():
        # The public must not be able to ask about this machine's files.
        if store.untrusted or not _LABEL.search(note.text):
            continue
        bases = [Path(note.path).parent] if note.is_instruction_file else []
        bases += [store.root] if store.root else [store.folder.parent, Path.cwd()] if store.folder else []
        for claim in (claim for claim in note.claims if claim.depends and bases):
            own = [_state(name, bases) for name in named_files(claim)]
            states[claim_key(claim)] = MISSING if MISSING in own else content_hash("\n".join(own).encode())
    return states


def _state(name: str, bases: list[Path]) -> str:
    for path in (base / name for base in bases):
        try:
            if path.is_dir():
                return content_hash(
                    b"\0".join(sorted(bytes(each.relative_to(path)) for each in path.iterdir()))
                )
            if path.is_file():
                status = path.stat()
                if status.st_size > _LARGEST:
                    return f"{status.st_size} {status.st_mtime_ns}"
                return content_hash(path.read_bytes())
        except (OSError, ValueError):
            continue
    return MISSING
