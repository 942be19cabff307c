"""OpenCode's older `storage`: `session/PROJECT/ID.json`, `message/ID/*.json`, `part/MESSAGE/*.json`."""

from collections import defaultdict
from pathlib import Path

from dreamwell.sessions.reading import JsonRecord, label
from dreamwell.sessions.storage.scattered import Scattered, json_piece, measure_files


def is_storage(folder: Path) -> bool:
    return all((folder / name).is_dir() for name in ("session", "message", "part"))


def session(file: Path) -> Scattered | None:
    """Return the session that a file in `session/` describes, or None for any other file."""
    storage = file.parent.parent.parent
    if file.parent.parent.name != "session" or not is_storage(storage):
        return None
    info = json_piece(file)
    if not info or "id" not in info:
        return None
    folder = storage / "message" / _name(info["id"])
    return Scattered(
        directory=str(info.get("directory") or ""),
        measure=lambda: measure_files([file, *folder.glob("*.json")]),
        gather=lambda: {"info": info, "messages": _messages(storage, folder)},
    )


def _name(id: object) -> str:
    """Return an id as a folder's name, which cannot lead out of the storage."""
    return "".join(letter for letter in label(id) if letter.isalnum() or letter in "_-") or "-"


def _messages(storage: Path, folder: Path) -> list[JsonRecord]:
    loose = defaultdict(list)
    for file in sorted((storage / "part").glob("*.json")):
        part = json_piece(file) or {}
        loose[label(part.get("messageID"))].append(part)
    messages = []
    for file in sorted(folder.glob("*.json")):
        info = json_piece(file)
        id = label(info.get("id")) if info else file.stem
        parts = [json_piece(part) or {} for part in sorted((storage / "part" / _name(id)).glob("*.json"))]
        messages.append({"info": info, "parts": parts or loose[id]})
    return messages
