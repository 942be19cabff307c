"""Which project a directory belongs to: one repository, whatever the worktree, subfolder or clone.

It reads git's own files and runs no process. The hook shares this module, so it imports next to nothing.

A project's store is found by keys:

- `remote:ADDRESS`, its origin;
- `repository:TIME:INODE`, which a repository keeps when it is renamed, and no clone or copy of it has;
- `path:ROOT`;
- `git:COMMIT:INODE`, by which older stores know a repository. Another clone may get the same.

A store remembers a key that it no longer answers to as `once:KEY:STORE`.
"""
# ruff: noqa: PTH111, PTH112, PTH113, PTH116, PTH117, PTH118, PTH119, PTH120, PTH123, PTH208

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

TEAM_FILE = ".dreamwell.toml"
_WORKTREE_FOLDERS = ("/.claude/worktrees/", "/.worktrees/", "__worktrees/", ".worktrees/", "-worktrees/")


class Project(NamedTuple):
    name: str
    root: str
    """The main worktree. For a transcript from another machine it need not exist here."""
    keys: tuple[str, ...]
    """What its store is found by, the surest first."""
    branch: str = ""
    checkout: str = ""
    """The top of the worktree that holds the directory."""


def identify(directory: str, remote: str = "") -> Project:
    """`remote` is the repository's address where a transcript gives it; it stands in for a lost checkout."""
    path = _absolute(directory)
    found = _repository(path)
    if found and (os.path.isdir(path) or not remote):
        checkout, private, common = found
        root = _main_worktree(checkout, private, common)
        head = _read(os.path.join(private, "HEAD"))
        branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""
        return Project(_name(root), root, _keys(root, common), branch, checkout)
    root = path
    if not os.path.isdir(path):
        slashed = path.replace("\\", "/")
        root = next((path[: slashed.index(mark)] for mark in _WORKTREE_FOLDERS if mark in slashed), path)
        if root != path and os.path.isdir(root) and not remote:
            return identify(root)._replace(branch="")
    keys = (remote_key(remote), _path_key(root)) if _is_address(remote) else (_path_key(root),)
    return Project(_name(root), root, keys, "", path)


def worktrees(project: Project) -> list[str]:
    """Every checkout that git knows of, the main one first, also those that have been deleted."""
    found = _repository(project.checkout or project.root)
    folder = os.path.join(found[2], "worktrees") if found else ""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    links = [(name, _read(os.path.join(folder, name, "gitdir"))) for name in names]
    others = [os.path.dirname(_follow(os.path.join(folder, name), link)) for name, link in links if link]
    return list(dict.fromkeys([project.root, project.checkout or project.root, *others]))


def has_team_file(project: Project) -> bool:
    """Whether the checkout has a file at its root that is to name its notes. `notes.team_file` reads it."""
    has_file = bool(project.checkout) and os.path.lexists(os.path.join(project.checkout, TEAM_FILE))
    return has_file and os.path.lexists(os.path.join(project.checkout, ".git"))


def checkout_holding(folder: str) -> str:
    """The top of the worktree in which this folder could be committed, or an empty string."""
    path = _absolute(folder)
    found = _repository(path)
    if found is None or os.path.join(path, "").startswith(os.path.join(found[0], ".git", "")):
        return ""
    return found[0]


def keys_of_kind(keys: Iterable[str], *kinds: str) -> list[str]:
    """The keys of these kinds, such as `remote` or `path`."""
    return [key for key in keys if key.partition(":")[0] in kinds]


def origin_of(keys: Iterable[str]) -> str:
    """A project's `remote` key, or an empty string if it has no origin."""
    return next(iter(keys_of_kind(keys, "remote")), "")


def retired_keys(known: Iterable[str]) -> list[str]:
    """The keys that a store with these keys no longer answers to."""
    return [key.removeprefix("once:").rpartition(":")[0] for key in keys_of_kind(known, "once")]


def made_at(keys: Iterable[str]) -> float:
    """When the project's repository was created or cloned, or 0 if that is not known."""
    repositories = keys_of_kind(keys, "repository")
    return int(repositories[-1].split(":")[1]) / 1e9 if repositories else 0


def checkouts_of(known: Iterable[str]) -> list[Project]:
    """The repositories that are now at the paths among a store's keys."""
    found = []
    for key in keys_of_kind(known, "path"):
        path = key.removeprefix("path:")
        if os.path.isdir(path) and os.path.lexists(os.path.join(path, ".git")):
            found.append(identify(path))
    return found


def may_share(keys: Sequence[str], known: Sequence[str], root: str, created: float) -> bool:
    """Whether the project with `keys` may use a store that one of them names.

    `known`, `root` and `created` are the store's. Repositories share a store while their origins agree.
    When an origin changes, the store goes along only if all that have used it changed alike.
    """
    origin = origin_of(keys)
    had_origin = bool(origin_of([*known, *retired_keys(known)]))
    # Older stores know a bare repository by its path alone.
    if origin in known or (not had_origin and origin.removeprefix("remote:") in known):
        return not _root_has_moved_on(keys, known, root, created)
    fingerprints = keys_of_kind(known, "repository", "git")
    if had_origin:
        is_stranger = not _is_known_repository(keys, known, created)
    else:
        is_stranger = bool(fingerprints) and not any(key in keys for key in fingerprints)
    if origin:
        return not is_stranger and _all_users_agree(keys, known, had_origin)
    # A folder that is gone has no origin to show, so its path has to do.
    paths = keys_of_kind(keys, "path")
    is_here = os.path.isdir(paths[-1].removeprefix("path:"))
    is_local_clone = len(paths) > 1
    if (had_origin or is_local_clone) and fingerprints and is_here and is_stranger:
        return False
    return not _root_has_moved_on(keys, known, root, created)


def _all_users_agree(keys: Sequence[str], known: Sequence[str], had_origin: bool) -> bool:
    """Whether every repository that has used a store has this project's new origin now."""
    agreeing = list(keys)
    for checkout in checkouts_of(known):
        if origin_of(checkout.keys) != origin_of(keys):
            return False
        agreeing += checkout.keys
    # One that is not where it was may have been moved, and given another origin.
    return not had_origin or _inodes([*known, *retired_keys(known)]) <= _inodes(agreeing)


def _is_known_repository(keys: Sequence[str], known: Sequence[str], created: float) -> bool:
    """Whether a store was used by this very repository, and not just by one at the same path."""
    if any(key in known for key in keys_of_kind(keys, "repository")):
        return True
    # A new clone often gets the inode of one that was deleted, so its age has to fit as well.
    return any(key in known for key in keys_of_kind(keys, "git")) and made_at(keys) <= created


def _root_has_moved_on(keys: Sequence[str], known: Sequence[str], root: str, created: float) -> bool:
    """Whether the repository that holds the store's notes has taken another origin than this project's."""
    if not root or _path_key(root) in keys:
        return False
    owner = identify(root).keys
    if not _is_known_repository(owner, [*known, *retired_keys(known)], created):
        return False
    origin = origin_of(owner)
    if origin == origin_of(keys) or origin in known:
        return False
    # One that has only lost its origin keeps out newcomers alone.
    return bool(origin) or keys_of_kind(keys, "path")[-1] not in known


def _inodes(keys: Iterable[str]) -> set[str]:
    return {key.rpartition(":")[2] for key in keys_of_kind(keys, "repository", "git")}


def _absolute(directory: str) -> str:
    directory = directory.replace("\0", "")
    slashed = directory.replace("\\", "/").removeprefix("//?/")
    if (
        slashed[:1] == "/"
        and slashed[1:2].isalpha()
        and slashed[2:3] == "/"
        and not os.path.isdir(slashed[:2])
    ):
        slashed = f"{slashed[1]}:{slashed[2:]}"  # Git Bash writes D:\x as /d/x.
    if slashed[1:3] == ":/":
        directory = slashed[0].upper() + slashed[1:]
    foreign = slashed[:1] == "/" and slashed[:2] != "//" if os.name == "nt" else slashed[1:3] == ":/"
    return directory.rstrip("/") if foreign else os.path.realpath(os.path.expanduser(directory))


def _repository(path: str) -> tuple[str, str, str] | None:
    """The checkout that holds `path`, its own git folder, and the one that its worktrees share."""
    start, home = path, os.path.realpath(os.path.expanduser("~"))
    while os.path.isabs(path):
        parent = os.path.dirname(path)
        if path != start and path in (home, parent):
            break  # A repository of dotfiles does not make one project of everything below it.
        private = os.path.join(path, ".git")
        if link := _read(private):
            private = _follow(path, link.removeprefix("gitdir:").strip())
        if os.path.isdir(private):
            return path, private, _follow(private, _read(os.path.join(private, "commondir")))
        if path == parent:
            break
        path = parent
    return None


def _main_worktree(checkout: str, private: str, common: str) -> str:
    if os.path.realpath(private) == common:
        return checkout
    return os.path.dirname(common) if os.path.basename(common).startswith(".") else common


def _keys(root: str, common: str, hops: int = 4) -> tuple[str, ...]:
    inode = os.stat(common).st_ino
    keys = [_path_key(root)]
    # Git writes this file as it creates a repository, and never again.
    description = os.path.join(common, "description")
    if os.path.isfile(description):
        keys.insert(0, f"repository:{os.stat(description).st_mtime_ns}:{inode}")
    remote = _remote(common)
    if _is_address(remote):
        keys.insert(0, remote_key(remote))
    elif remote and hops:
        source = _follow(root, remote.removeprefix("file://")).removesuffix(os.sep + ".git")
        found = _repository(source)
        if found and found[0] == source:
            keys[:0] = _keys(_main_worktree(*found), found[2], hops - 1)
        else:
            keys.insert(0, _path_key(source))
            if source.endswith(".git") or os.path.isfile(os.path.join(source, "HEAD")):
                keys.insert(0, _bare_key(source))
    elif root == common:
        keys.insert(0, _bare_key(root))
    # A repository that is renamed keeps both its first commit and its folder's number.
    if first := _read(os.path.join(common, "logs", "HEAD"), 200).split()[1:2]:
        keys.append(f"git:{first[0]}:{inode}")
    return tuple(dict.fromkeys(keys))


def _remote(common: str) -> str:
    addresses: dict[str, str] = {}
    section = ""
    for line in _read(os.path.join(common, "config")).splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("["):
            section = key
        elif key.lower() == "url" and section.startswith("[remote "):
            addresses.setdefault(section, value.strip('"').replace("\\\\", "\\"))
    return addresses.get('[remote "origin"]') or next(iter(addresses.values()), "")


def _is_address(remote: str) -> bool:
    return remote.find(":") > 1 and not remote.startswith(("file:", "/", "."))


def remote_key(remote: str) -> str:
    """The same for every way to write one address, and without the password that it may hold."""
    _, scheme, rest = remote.rpartition("://")
    host, _, path = rest.rpartition("@")[2].partition("/" if scheme else ":")
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    return f"remote:{host.partition(':')[0]}/{path}".lower()


def _bare_key(folder: str) -> str:
    """A bare repository on this machine is an origin like any other."""
    return f"remote:{_path_key(folder)}"


def _path_key(root: str) -> str:
    root = root.encode(errors="backslashreplace").decode()
    return "path:" + (root.replace("\\", "/").lower() if root[1:2] == ":" else root)


def _name(root: str) -> str:
    name = root.replace("\\", "/").rpartition("/")[2].removesuffix(".git") or root
    return name.encode(errors="replace").decode()


def _follow(folder: str, link: str) -> str:
    return os.path.realpath(os.path.join(folder, link.replace("\0", "")))


def _read(path: str, size: int = 1_000_000) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(size).strip()
    except OSError:
        return ""
