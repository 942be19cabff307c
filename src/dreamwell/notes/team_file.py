"""`.dreamwell.toml`, by which a repository names the folder of its notes.

The repository may be a stranger's, so the file can name a folder inside it and nothing else. The hook shares
this module.
"""
# ruff: noqa: PTH112, PTH113, PTH114, PTH118, PTH123

import json
import os

from dreamwell.atomic import replace_file
from dreamwell.errors import BadInput
from dreamwell.project import TEAM_FILE, Project, has_team_file

_MAX_BYTES = 4096
_LONGEST_NAME = 200
_HEAD = "# Where Dreamwell keeps the notes that this repository's team shares.\n"


def team_folder(project: Project) -> str:
    """Return the real path of the folder that this checkout names, or "" if it has no such file.

    Raises `BadInput`, with the cause, for a file that may not be followed.
    """
    if not has_team_file(project):
        return ""
    file = os.path.join(project.checkout, TEAM_FILE)
    try:
        return folder_named(project.checkout, _name_in(_read(file)))
    except BadInput as error:
        way_out = "Mend it, remove it, or write it again with `dreamwell init FOLDER`"
        raise BadInput(f"cannot use {file}: {error}. {way_out}") from error


def write_team_file(checkout: str, name: str) -> None:
    """Make the checkout's file name this folder. A link in its place is replaced, and not followed."""
    text = f"{_HEAD}notes = {json.dumps(name, ensure_ascii=False)}\n"
    replace_file(os.path.join(checkout, TEAM_FILE), text.encode(), 0o644)


def folder_named(checkout: str, name: str) -> str:
    """Return the real path of the checkout's folder `name`. Raises `BadInput` if notes may not be there."""
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise BadInput(f"the folder's name must be at most {_LONGEST_NAME} printable characters")
    if name.startswith(("/", "\\", "~")) or name[1:2] == ":":
        raise BadInput(f"{name} is an absolute path, and the folder must be named from the repository's root")
    if "\\" in name:
        raise BadInput(f"{name} must have / between its folders")
    if ".." in name.split("/"):
        raise BadInput(f"{name} has `..` in it, and the folder must lie inside the repository")
    folder = os.path.realpath(os.path.join(checkout, name))
    if folder == checkout:
        raise BadInput("the notes must be in a folder of their own, not at the repository's root")
    if not folder.startswith(os.path.join(checkout, "")):
        raise BadInput(f"{name} leads out of the repository through a symbolic link")
    # macOS and Windows take other spellings for the same folder.
    if any(part.lower().rstrip(". ") in (".git", "git~1") for part in folder[len(checkout) :].split(os.sep)):  # noqa: PTH206
        raise BadInput(f"{name} is in git's own folder")
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise BadInput(f"{name} is not a folder")
    return folder


def _read(file: str) -> str:
    if os.path.islink(file) or not os.path.isfile(file):
        raise BadInput("it is not an ordinary file")
    try:
        with open(file, "rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise BadInput(f"it is larger than {_MAX_BYTES:,} bytes")
        return data.decode().removeprefix("\ufeff")
    except OSError as error:
        raise BadInput(str(error.strerror)) from error
    except ValueError as error:
        raise BadInput("it is not in UTF-8") from error


def _name_in(text: str) -> str:
    if name := _plain_name_in(text):
        return name
    import tomllib

    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not valid TOML ({error})") from error
    if others := sorted(values.keys() - {"notes"}):
        raise BadInput(f"it may set only `notes`, and sets {others[0][:40]!r}")
    if not isinstance(values.get("notes"), str):
        raise BadInput('it must name a folder, as in notes = "docs/memory"')
    return str(values["notes"])


def _plain_name_in(text: str) -> str:
    """Return the name if the file has the usual form, or else "". `tomllib` would double the hook's time."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    if len(lines) != 1 or "\\" in lines[0]:
        return ""
    key, _, value = (part.strip() for part in lines[0].partition("="))
    if key != "notes" or not value.startswith(('"', "'")):
        return ""
    name, closing, rest = value[1:].partition(value[0])
    return name if closing and rest.lstrip()[:1] in ("", "#") else ""
