"""Which project a directory belongs to: one repository, whatever the worktree, subfolder or clone.

It reads git's own files and runs no process. The hook shares this module, so it imports next to nothing.
"""
# ruff: noqa: PTH111, PTH112, PTH116, PTH117, PTH118, PTH119, PTH120, PTH123, PTH208

import os
from typing import NamedTuple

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
    keys = (_remote_key(remote), _path_key(root)) if _is_address(remote) else (_path_key(root),)
    return Project(_name(root), root, keys, "", path)


def worktrees(project: Project) -> list[str]:
    """Every checkout that git knows of, the main one first, also those that have been deleted."""
    found = _repository(project.checkout or project.root)
    folder = os.path.join(found[2], "worktrees") if found else ""
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    links = [(name, _read(os.path.join(folder, name, "gitdir"))) for name in names]
    others = [os.path.dirname(_follow(os.path.join(folder, name), link)) for name, link in links if link]
    return list(dict.fromkeys([project.root, project.checkout or project.root, *others]))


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
    keys = [_path_key(root)]
    remote = _remote(common)
    if _is_address(remote):
        keys.insert(0, _remote_key(remote))
    elif remote and hops:
        source = _follow(root, remote.removeprefix("file://")).removesuffix(os.sep + ".git")
        found = _repository(source)
        if found and found[0] == source:
            keys[:0] = _keys(_main_worktree(*found), found[2], hops - 1)
        else:
            keys.insert(0, _path_key(source))
    # A repository that is renamed keeps both its first commit and its folder's number.
    if first := _read(os.path.join(common, "logs", "HEAD"), 200).split()[1:2]:
        keys.append(f"git:{first[0]}:{os.stat(common).st_ino}")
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


def _remote_key(remote: str) -> str:
    """The same for every way to write one address, and without the password that it may hold."""
    _, scheme, rest = remote.rpartition("://")
    host, _, path = rest.rpartition("@")[2].partition("/" if scheme else ":")
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    return f"remote:{host.partition(':')[0]}/{path}".lower()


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
