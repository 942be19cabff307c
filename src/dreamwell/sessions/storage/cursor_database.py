"""The Cursor editor's `state.vscdb`. Only its chats are read: `composerData:ID` and `bubbleId:ID:BUBBLE`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from dreamwell.errors import BadInput
from dreamwell.sessions.reading import JsonRecord, blocks, label
from dreamwell.sessions.storage.scattered import Scattered, json_piece, json_row, rows

_UNDER_KEY = "FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"
_CHATS = f"""
    SELECT key,
        json_extract(chat, '$.workspaceIdentifier.uri.fsPath'),
        coalesce(json_extract(chat, '$.lastUpdatedAt'), json_extract(chat, '$.createdAt'), 0)
    FROM (SELECT key, iif(json_valid(CAST(value AS TEXT)), CAST(value AS TEXT), NULL) AS chat {_UNDER_KEY}
        AND value IS NOT NULL)
    WHERE chat IS NULL
        OR json_array_length(chat, '$.fullConversationHeadersOnly')
        OR json_array_length(chat, '$.conversation')
"""
"""Those in which something was said, and the damaged ones, so that they are named."""


def recognises(tables: set[str]) -> bool:
    return "cursorDiskKV" in tables


def sessions(database: Path, tables: set[str]) -> dict[str, Scattered]:
    """Return the chats in which something was said, by id."""
    found, directories = {}, _directories(database.parent.parent / "workspaceStorage")
    for key, directory, updated in rows(database, _CHATS, "composerData"):
        id = key.partition(":")[2]
        directory = directory or directories.get(id, "")
        found[id] = Scattered(
            directory=directory,
            measure=partial(_measure, database, id, updated),
            gather=partial(_gather, database, id, directory),
        )
    return found


def _directories(workspaces: Path) -> dict[str, str]:
    """Return each chat's directory, from the lists that older versions keep for each workspace."""
    from urllib.request import url2pathname

    directories = {}
    query = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'"
    for file in workspaces.glob("*/workspace.json"):
        address = str((json_piece(file) or {}).get("folder"))
        if not address.startswith("file:///"):
            continue
        with suppress(BadInput):
            for (value,) in rows(file.with_name("state.vscdb"), query):
                for chat in blocks((json_row(value) or {}).get("allComposers")):
                    directories[label(chat.get("composerId"))] = url2pathname(urlsplit(address).path)
    return directories


def _measure(database: Path, id: str, updated: int) -> tuple[int, float]:
    (size,) = rows(database, f"SELECT total(length(value)) {_UNDER_KEY}", f"bubbleId:{id}")[0]
    return int(size), updated / 1000


def _gather(database: Path, id: str, directory: str) -> JsonRecord:
    chat: JsonRecord = {}
    for (value,) in rows(database, "SELECT value FROM cursorDiskKV WHERE key = ?", f"composerData:{id}"):
        chat = json_row(value) or {}
    query = f"SELECT key, value {_UNDER_KEY}"
    stored = {row["key"]: row["value"] for row in rows(database, query, f"bubbleId:{id}")}
    bubbles = blocks(chat.get("conversation"))
    for header in blocks(chat.get("fullConversationHeadersOnly")):
        bubble = json_row(stored.get(f"bubbleId:{id}:{header.get('bubbleId')}"))
        bubbles.append(bubble and header | bubble)
    return {"composerId": id, "cwd": directory, "subagentInfo": chat.get("subagentInfo"), "messages": bubbles}
