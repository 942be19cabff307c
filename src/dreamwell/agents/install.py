"""Installing Dreamwell in an agent's settings, and taking it out again.

Only our own entries are ever added or removed, so uninstalling gives back the bytes that were there and
keeps whatever the user has changed since. Every file is read and checked before any is written.
"""

import json
import os
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import tomlkit

from dreamwell.agents import json_edit as splice
from dreamwell.agents import parts
from dreamwell.atomic import replace_file
from dreamwell.database.blobs import content_hash
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, Conflict
from dreamwell.recall.fitting import CLAUDE_CODE
from dreamwell.recall.hook_read import make_folder

AGENTS = parts.AGENTS
_NAME = parts.SERVER_NAME
_LAUNCH_KEYS = ("type", "command", "args", "env", "env_vars")
"""The keys of the server's entry that are ours to keep up to date. The user may set any other."""

_Result = Literal["installed", "removed", "unchanged", "left alone"]


@dataclass(frozen=True)
class InstallStep:
    part: str
    path: Path
    result: _Result
    """What is left alone is the user's own, under the name that ours would have."""
    allowed: tuple[str, ...] = ()
    """The permission rules of ours that the file now holds."""


class _Record(msgspec.Struct):
    """What uninstalling must know."""

    made: set[str] = set()
    """The files, folders and JSON containers that were not there before."""
    server: dict[str, Any] | None = None
    appended: str = ""
    skill: str = ""
    allowed: list[str] = []
    """The permission rules that we added. One that the user had already is not among them."""


class _UsersOwn(Exception):
    pass


def install(agent: str, home: Path, *, stop_traps: bool = False, dry_run: bool = False) -> list[InstallStep]:
    """Installing again brings our entries up to date."""
    command = [*parts.program("dreamwell-hook"), *([] if parts.is_usual(home) else ["--home", str(home)])]
    hooks = parts.hooks(agent, command, stop_traps)
    return _apply(agent, home, hooks, parts.server(agent, home), parts.skill(home), dry_run)


def uninstall(agent: str, home: Path, *, dry_run: bool = False) -> list[InstallStep]:
    return _apply(agent, home, {}, None, "", dry_run)


def _apply(
    agent: str, home: Path, hooks: dict[str, Any], server: dict[str, Any] | None, skill: str, dry_run: bool
) -> list[InstallStep]:
    hooks_file, server_file, skill_file = parts.settings_files(agent)
    record_file = home / "installed" / f"{agent}-{content_hash(bytes(hooks_file))[:8]}.json"
    record = _Record()
    with suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode(record_file.read_bytes(), type=_Record)
    set_server = _json_server if agent == CLAUDE_CODE else _toml_server
    rules = parts.allow_rules(agent) if server else []
    # The server comes first, since it decides whether the rules are wanted.
    edits: list[tuple[str, Path, Callable[[str], str]]] = [
        ("MCP server", server_file, lambda text: set_server(text, server, record)),
        ("hooks", hooks_file, lambda text: _permissions(_hooks(text, hooks, record), rules, record)),
        ("dream skill", skill_file, lambda text: _skill(text, skill, record)),
    ]
    results: dict[str, _Result] = {}
    writes = []
    for part, path, edit in edits:
        try:
            old, new = _edited(path, edit, record)
        except _UsersOwn:
            results[part] = "left alone"
            if part == "MCP server":
                # The rules would allow another program's tools.
                rules.clear()
            continue
        results[part] = "unchanged"
        if old != new:
            results[part] = "installed" if hooks else "removed"
            writes.append((path, old, new))
    steps = [
        InstallStep("hooks", hooks_file, results["hooks"], allowed=tuple(rules)),
        InstallStep("MCP server", server_file, results["MCP server"]),
        InstallStep("dream skill", skill_file, results["dream skill"]),
    ]
    if dry_run:
        return steps
    if hooks:
        make_folder(str(record_file.parent))
        replace_file(record_file, msgspec.json.encode(record))
    for write in writes:
        _write(*write)
    if not hooks:
        for folder in sorted(filter(os.path.isabs, record.made), reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()
        record_file.unlink(missing_ok=True)
    return steps


def _edited(path: Path, edit: Callable[[str], str], record: _Record) -> tuple[bytes | None, bytes | None]:
    """The file's bytes as they are and as they should be; None for no file."""
    try:
        old = path.read_bytes() if path.exists() else None
        record.made.update(str(place) for place in (path, *path.parents) if not place.exists())
        decoded = decode(old or b"")
        text = edit(decoded.text)
    except (OSError, BadInput, ValueError) as error:
        raise BadInput(f"cannot use {path}: {error}. Nothing was changed") from error
    if text == decoded.text:
        return old, old
    if old is not None and not os.access(path, os.W_OK):
        raise BadInput(f"{path} is read-only. Nothing was changed")
    is_empty = not text or (text.strip() == "{}" and str(path) in record.made)
    is_ours = str(path) in record.made or path.suffix == ".md"
    return old, None if is_empty and is_ours else decoded.encode(text)


def _write(path: Path, old: bytes | None, new: bytes | None) -> None:
    """Through a link, as dotfiles often are, and with the mode that the file had."""
    target = path.resolve()
    if (target.read_bytes() if target.exists() else None) != old:
        raise Conflict(f"{path} has just been changed by another program; run this again")
    if new is None:
        target.unlink()
        return
    make_folder(str(target.parent))
    replace_file(target, new, None if old is None else target.stat().st_mode)


def _at(text: str, place: splice.JsonPlace, kind: type = dict) -> Any:
    """The container there, or None."""
    value = json.loads(text.strip() or "{}")
    for key in place:
        if not isinstance(value, dict):
            raise ValueError(f"`{key}` should be in an object")
        if key not in value:
            return None
        value = value[key]
    if not isinstance(value, kind):
        raise ValueError(f"`{place[-1]}` should be {'an array' if kind is list else 'an object'}")
    return value


def _add(text: str, place: list[str], value: Any, kind: type, record: _Record) -> str:
    """`place` names a container, which is made if need be, and then the key."""
    if not text.strip():
        text = "{}\n"
    for depth in range(1, len(place)):
        own = kind if depth == len(place) - 1 else dict
        if _at(text, place[:depth], own) is None:
            record.made.add(".".join(place[:depth]))
            text = splice.add(text, place[:depth], own())
    return splice.add(text, place, value)


def _prune(text: str, place: list[str], kind: type, record: _Record) -> str:
    is_unused = ".".join(place) in record.made and _at(text, place, kind) == kind()
    return splice.remove(text, place) if is_unused else text


def _hooks(text: str, wanted: dict[str, Any], record: _Record) -> str:
    for event in dict.fromkeys([*(_at(text, ["hooks"]) or ()), *wanted]):
        groups = _at(text, ["hooks", event], list if event in wanted else object)
        ours = [
            (number, [at for at, handler in enumerate(group["hooks"]) if parts.is_our_hook(handler)], group)
            for number, group in enumerate(groups if isinstance(groups, list) else ())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        ]
        # Codex asks for trust again if a hook so much as moves.
        if [group for _, found, group in ours if found] == ([wanted[event]] if event in wanted else []):
            continue
        for number, found, group in reversed(ours):
            if found and len(found) == len(group["hooks"]):
                text = splice.remove(text, ["hooks", event, number])
                continue
            for at in reversed(found):
                text = splice.remove(text, ["hooks", event, number, "hooks", at])
        if event in wanted:
            text = _add(text, ["hooks", event, ""], wanted[event], list, record)
        text = _prune(text, ["hooks", event], list, record)
    return _prune(text, ["hooks"], dict, record)


def _permissions(text: str, wanted: list[str], record: _Record) -> str:
    """Add the `wanted` rules to Claude Code's settings, and take out any other that we added before."""
    if not (wanted or record.allowed):
        return text
    place = ["permissions", "allow"]
    present = _at(text, place, list) or []
    for position in reversed(range(len(present))):
        if present[position] in record.allowed and present[position] not in wanted:
            text = splice.remove(text, [*place, position])
    for rule in wanted:
        if rule not in present:
            text = _add(text, [*place, ""], rule, list, record)
    record.allowed = [rule for rule in wanted if rule in record.allowed or rule not in present]
    return _prune(_prune(text, place, list, record), ["permissions"], dict, record)


def _server_entry(present: Any, ours: dict[str, Any] | None, record: _Record) -> dict[str, Any] | None:
    """Return the server's entry as it should be: ours, with what the user has set in it."""
    if present is not None and record.server is None and present != ours:
        raise _UsersOwn
    earlier, record.server = record.server or {}, ours
    if not (ours and isinstance(present, dict)):
        return ours
    entry = dict(ours)
    for key, value in present.items():
        is_users = value != earlier.get(key)
        if is_users and not (key in _LAUNCH_KEYS and key in ours):
            entry[key] = value
    return entry


def _json_server(text: str, ours: dict[str, Any] | None, record: _Record) -> str:
    present = (_at(text, ["mcpServers"]) or {}).get(_NAME)
    wanted = _server_entry(present, ours, record)
    if present == wanted:
        return text
    if present is not None:
        text = splice.remove(text, ["mcpServers", _NAME])
    if wanted:
        text = _add(text, ["mcpServers", _NAME], wanted, dict, record)
    return _prune(text, ["mcpServers"], dict, record)


def _toml_server(text: str, ours: dict[str, Any] | None, record: _Record) -> str:
    """Text is appended and cut where that gives the right settings, since tomlkit would leave blank lines."""
    servers = tomllib.loads(text).get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ValueError("`mcp_servers` is not a table")
    wanted = _server_entry(servers.get(_NAME), ours, record)
    if servers.get(_NAME) == wanted:
        return text
    document: Any = tomlkit.parse(text)
    if _NAME in servers:
        del document["mcp_servers"][_NAME]
    if wanted:
        document.setdefault("mcp_servers", {})[_NAME] = wanted
    edited = tomlkit.dumps(document)
    block = "\n" + tomlkit.dumps({"mcp_servers": {_NAME: wanted}}) if wanted else ""
    block = block.replace("\n", "\r\n") if "\r\n" in text else block
    simple, record.appended = text.replace(record.appended, "", 1) + block, block
    with suppress(ValueError):
        if {"mcp_servers": {}} | tomllib.loads(simple) == {"mcp_servers": {}} | tomllib.loads(edited):
            return simple
    return edited


def _skill(text: str, wanted: str, record: _Record) -> str:
    if text and text != wanted and content_hash(text.encode()) != record.skill:
        raise _UsersOwn
    record.skill = content_hash(wanted.encode())
    return wanted
