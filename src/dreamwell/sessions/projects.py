"""A project's store, and the folder that is its working copy."""

from pathlib import Path

from sqlalchemy import update

from dreamwell.database.connection import Database
from dreamwell.database.schema.stores import stores
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import (
    Store,
    add_key,
    bind_folder,
    brought_key,
    find_store,
    get_store,
    is_agents_folder,
    is_in_repository,
    keys_of,
    open_store,
    retire_keys,
    set_untrusted,
    store_of_folder,
)
from dreamwell.notes.moving import (
    Brought,
    bring_store,
    copy_notes,
    copy_store,
    current_notes,
    folder_notes,
    left_behind,
)
from dreamwell.notes.paths import slug
from dreamwell.notes.starting import is_untouched
from dreamwell.notes.store import catch_up
from dreamwell.notes.team_file import team_folder
from dreamwell.progress import Skipped
from dreamwell.project import Project, identify, keys_of_kind, made_at, retired_keys
from dreamwell.sessions.archive import list_sessions
from dreamwell.sessions.discovery import default_memory_folder, discover, memory_folder
from dreamwell.sessions.ownership import has_used, move_sessions, other_stores, renamed_store, sessions_of
from dreamwell.sessions.team import follow_checkout, is_team_copy, set_aside


def project_store(database: Database, project: Project) -> Store:
    """The project's store, after following any change of its path or its origin.

    Its notes are in the folder that this checkout's `.dreamwell.toml` names. Without one they are in Claude
    Code's memory folder if that agent has worked here, or else in our home. Raises `BadInput` for a
    `.dreamwell.toml` that may not be followed.
    """
    named = team_folder(project)
    if renamed := renamed_store(database, project):
        return renamed
    store = open_store(database, project.keys, project.name, Path(project.root))
    store = _follow_rename(database, project, store)
    store = _choose_folder(database, project, store)
    for former in other_stores(database, project, store):
        _inherit(database, project, former, store)
    store = get_store(database, store.id)
    return _use_team_folder(database, project, store, Path(named)) if named else store


def move_project(database: Database, project: Project, folder: Path) -> tuple[Store, Brought]:
    """Make `folder` the project's notes, and copy its notes there. The earlier folder keeps its files."""
    if named_if_sound(project):
        # It is this checkout's copy of the team's notes that moves, and not another worktree's.
        store = project_store(database, project)
    else:
        store = open_store(database, project.keys, project.name, Path(project.root))
        store = _follow_rename(database, project, store)
    from_claude = _copy_unused_memory(database, project, store, folder)
    moved, brought = _move(database, project, store, folder)
    if not from_claude.paths:
        return moved, brought
    _remember_folder(database, moved, memory_folder(project).resolve())
    catch_up(database, moved)
    if brought.paths:
        from_claude.source += f" and {brought.source}"
    from_claude.paths |= brought.paths
    from_claude.index = brought.index or from_claude.index
    from_claude.skipped += brought.skipped
    from_claude.unquoted += brought.unquoted
    return moved, from_claude


def named_if_sound(project: Project) -> str:
    """The folder that the checkout names, or "" if its file is missing or broken."""
    try:
        return team_folder(project)
    except BadInput:
        return ""


def other_folders(database: Database, store: Store) -> list[Path]:
    """The folders that belong to no store, and may hold notes of this one's project.

    They are those that its notes were copied from, and Claude Code's for each path that it has now.
    """
    known = keys_of(database, store)
    folders = _earlier_folders(known)
    folders += [
        default_memory_folder(key.removeprefix("path:")).resolve() for key in keys_of_kind(known, "path")
    ]
    return [
        folder
        for folder in dict.fromkeys(folders)
        if folder.is_dir() and not store_of_folder(database, folder)
    ]


def _copy_unused_memory(database: Database, project: Project, store: Store, folder: Path) -> Brought:
    """Copy the notes that Claude Code keeps for the project, if its store has never had them."""
    memory = memory_folder(project)
    known_folders = (store.folder, folder.resolve(), *_earlier_folders(keys_of(database, store)))
    if memory.resolve() in known_folders or not _may_use(database, project, store, memory):
        return Brought()
    brought = copy_notes(folder_notes(memory), folder.resolve(), to_share=is_in_repository(database, folder))
    brought.source = str(memory)
    return brought


def _remember_folder(database: Database, store: Store, folder: Path) -> None:
    with database.write() as connection:
        add_key(connection, store, f"copied:{store.id}:{folder}")


def _earlier_folders(known: list[str]) -> list[Path]:
    return [Path(key.split(":", 2)[2]) for key in keys_of_kind(known, "copied")]


def warnings_for(database: Database, project: Project, store: Store) -> list[Skipped]:
    """Notes that the project's owner may expect it to have, why it does not, and what to do."""
    warnings = []
    for former in left_behind(database, store):
        reason = (
            "they date from another origin, or from another repository at this path. "
            f"If they belong here, run `dreamwell init --bring {former.id}`"
        )
        warnings.append(Skipped("earlier notes", reason))
    if (named := team_folder(project)) and store.folder != Path(named):
        reason = (
            f"this project shares {store.folder} with another. "
            "`dreamwell init` with the team's folder moves those notes there, for both"
        )
        warnings.append(Skipped(named, reason))
    memory = memory_folder(project)
    if store.folder != memory.resolve() and holds_others_notes(database, project, store, memory):
        reason = (
            "it holds notes of the repository that was at this path before, and Claude Code still loads "
            "them. `dreamwell doctor` takes them out"
        )
        warnings.append(Skipped(str(memory), reason))
    return warnings


def default_index(store: Store) -> str:
    """Claude Code loads `MEMORY.md` and nothing else, so its folder gets that even while it is empty."""
    if store.folder is None:
        return "index.md"
    if is_agents_folder(store.folder):
        return "MEMORY.md"
    if store.root and memory_folder(identify(str(store.root))).resolve() == store.folder:
        return "MEMORY.md"
    return "index.md"


def own_folder(database: Database, store: Store) -> Path:
    """Where a store's notes are kept in our home."""
    return database.home / "notes" / f"{slug(store.name)}-{store.id[-6:]}"


def holds_others_notes(database: Database, project: Project, store: Store, folder: Path) -> bool:
    """Whether Claude Code's folder for this path has notes from a repository that was here before."""
    formers = other_stores(database, project, store)
    if not formers or folder != default_memory_folder(project.root):
        return False
    notes = folder_notes(folder)
    if any((folder / path).stat().st_mtime < made_at(project.keys) for path in notes):
        return True
    lines = {line for data in notes.values() for line in _telling_lines(data)}
    for former in formers:
        if not has_used(database, project, former):
            for data in current_notes(database, former).values():
                if not lines.isdisjoint(_telling_lines(data)):
                    return True
    return False


def _telling_lines(data: bytes) -> list[bytes]:
    """The lines that say something, and are not headings, marks or short fields that any note may have."""
    return [line for line in data.splitlines() if len(line) > 20 and not line.startswith(b"#")]


def _follow_rename(database: Database, project: Project, store: Store) -> Store:
    """Make this checkout the store's root if the earlier one is gone, or is now another project."""
    old, new = store.root, Path(project.root)
    if old == new or not new.is_dir():
        return store
    old_keys = identify(str(old)).keys if old else ()
    if old and old.is_dir() and find_store(database, old_keys) == store:
        return store
    values = {"root": project.root, "name": project.name}
    if old and store.folder and store.folder.is_relative_to(old):
        moved = new / store.folder.relative_to(old)
        if moved.is_dir() and not store_of_folder(database, moved):
            values["folder"] = str(moved)
    old_paths = [
        key
        for key in keys_of_kind(keys_of(database, store), "path")
        if Path(key.removeprefix("path:")) == old
    ]
    with database.write() as connection:
        retire_keys(connection, store, old_paths)
        connection.execute(update(stores).where(stores.c.id == store.id).values(values))
    return get_store(database, store.id)


def _use_team_folder(database: Database, project: Project, store: Store, folder: Path) -> Store:
    """Make the checkout's folder the store's. Nothing private is copied there: it may be a stranger's."""
    if store.folder == folder or is_team_copy(database, project, store, folder):
        return follow_checkout(database, store, folder)
    if keys_of_kind(keys_of(database, store), "joined"):
        return store
    earlier = store.folder
    if earlier and (is_agents_folder(earlier) or not is_untouched(database, store)):
        _remember_folder(database, store, earlier)
    else:
        earlier = None
    owner = store_of_folder(database, folder)
    team = _take_over(database, project, store, owner) if owner else store
    return set_aside(database, store, earlier, team, folder)


def _choose_folder(database: Database, project: Project, store: Store) -> Store:
    memory = memory_folder(project)
    is_stale = _is_at_earlier_path(database, project, store)
    is_unused = store.folder is None or (
        store.folder.is_relative_to(database.home.resolve()) and not store.folder.exists()
    )
    if not (is_stale or is_unused):
        return store
    if (is_stale or _claude_has_worked(project, memory)) and _may_use(database, project, store, memory):
        return _move(database, project, store, memory)[0]
    if store.folder:
        return store
    return _move(database, project, store, own_folder(database, store))[0]


def _is_at_earlier_path(database: Database, project: Project, store: Store) -> bool:
    """Whether the notes are in Claude Code's folder for a path that the project has left."""
    if store.folder is None or store.root != Path(project.root) or not is_agents_folder(store.folder):
        return False
    if store.folder == memory_folder(project).resolve():
        return False
    for key in keys_of_kind(retired_keys(keys_of(database, store)), "path"):
        if default_memory_folder(key.removeprefix("path:")).resolve() == store.folder:
            return True
    return False


def _claude_has_worked(project: Project, memory: Path) -> bool:
    if memory.parent.is_dir():
        return True
    found = discover(project)
    return any(path.is_relative_to(found.looked_in[0]) for path in found.transcripts)


def _may_use(database: Database, project: Project, store: Store, memory: Path) -> bool:
    """Two paths can have one folder by chance. A folder that a setting names is shared on purpose."""
    owner = store_of_folder(database, memory)
    if owner and owner.root and memory == default_memory_folder(project.root):
        return False
    return not holds_others_notes(database, project, store, memory)


def _move(database: Database, project: Project, store: Store, folder: Path) -> tuple[Store, Brought]:
    # The notes are copied first, so that a move which is cut short can be made again.
    brought = copy_store(database, store, folder)
    owner = store_of_folder(database, folder)
    if owner and owner.id != store.id:
        moved = _take_over(database, project, store, owner)
    else:
        moved = bind_folder(database, store, folder)
    if store.folder and store.folder != moved.folder:
        _remember_folder(database, moved, store.folder)
    if brought.paths:
        catch_up(database, moved)
    return moved, brought


def _take_over(database: Database, project: Project, store: Store, owner: Store) -> Store:
    """Join the store that has the folder already, so that the folder's history stays with it."""
    move_sessions(database, store, owner, {session.id for session in list_sessions(database, store.id)})
    with database.write() as connection:
        for key in project.keys:
            add_key(connection, owner, key)
        add_key(connection, owner, brought_key(store, owner))
        if owner.root:
            add_key(connection, owner, f"joined:{owner.id}")
        renamed = update(stores).where(stores.c.id == owner.id).values(root=project.root, name=project.name)
        connection.execute(renamed)
    return get_store(database, owner.id)


def _inherit(database: Database, project: Project, former: Store, store: Store) -> None:
    """Take the repository's own sessions from a store that it has left. Its notes too, if all are ours."""
    done = f"left:{store.id}:{former.id}:{keys_of_kind(project.keys, 'path')[-1]}"
    known = keys_of(database, store)
    if done in known or not has_used(database, project, former):
        return
    move_sessions(database, former, store, set(sessions_of(database, former, project)))
    if former.untrusted:
        set_untrusted(database, store, True)
    former_keys = keys_of(database, former)
    users = keys_of_kind([*former_keys, *retired_keys(former_keys)], "repository", "path")
    if keys_of_kind(users, "repository") and set(users) <= set(known):
        bring_store(database, former, store)
    with database.write() as connection:
        add_key(connection, store, done)
