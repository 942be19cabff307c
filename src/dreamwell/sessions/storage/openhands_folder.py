"""A conversation of OpenHands V1: `ID/events/event-00000-UUID.json`, beside `ID/base_state.json`."""

from pathlib import Path

from dreamwell.sessions.storage.scattered import Scattered, json_piece, measure_files

_EVENTS = "event-*.json"


def is_events(folder: Path) -> bool:
    return folder.name == "events" and any(folder.glob(_EVENTS))


def session(folder: Path) -> Scattered | None:
    """Return the conversation whose `events` folder this is, or None for any other path."""
    if not is_events(folder):
        return None
    workspace = (json_piece(folder.with_name("base_state.json")) or {}).get("workspace")
    directory = str(workspace.get("working_dir") or "") if isinstance(workspace, dict) else ""
    header = {"conversation_id": folder.parent.name, "cwd": directory}
    return Scattered(
        directory=directory,
        measure=lambda: measure_files(folder.glob(_EVENTS)),
        gather=lambda: header | {"messages": [json_piece(file) for file in sorted(folder.glob(_EVENTS))]},
    )
