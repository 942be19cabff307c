"""Holding a project's instruction files and notes against its repository, with no database and no model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dreamwell.checkout.problems import Problem, find_problems
from dreamwell.checkout.repository import Checkout, read_text
from dreamwell.errors import BadInput, NotFound
from dreamwell.home import home_folder
from dreamwell.instruction_files import of_repository, with_imports
from dreamwell.notes.team_file import team_folder
from dreamwell.progress import Skipped
from dreamwell.project import TEAM_FILE, Project, identify
from dreamwell.recall.hook_read import load, project_of, store_file
from dreamwell.sessions.discovery import memory_folder

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")


@dataclass
class Checked:
    """What a check found. Paths are from `root`, but for those of notes that are kept elsewhere."""

    root: Path
    problems: dict[str, list[Problem]] = field(default_factory=dict)
    """For each file that was read, its problems, if any."""
    skipped: list[Skipped] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def name_of(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix() if file.is_relative_to(self.root) else str(file)

    def skip(self, file: Path, reason: str) -> None:
        self.skipped.append(Skipped(self.name_of(file), reason))


def check_project(directory: Path, paths: Sequence[Path] = ()) -> Checked:
    """Check the project that holds `directory`: all its instruction files and notes, or only `paths`.

    A folder among `paths` stands for the instruction files and notes below it, or else for its Markdown.
    Paths that all lie in another repository are held against that one.
    """
    paths = [Path(os.path.normpath(directory.resolve() / path)) for path in paths]
    for path in paths:
        if not path.exists():
            raise NotFound(f"there is no file or folder {path}")
    project = _project_of(directory, paths)
    checkout = Checkout(Path(project.checkout or project.root))
    checked = Checked(checkout.root, remarks=checkout.remarks)
    found = of_repository(str(checkout.root), checkout.paths.files, [str(directory)])
    notes = _markdown_in(_notes_folder(project, checked))
    files = [*map(Path, found.files), *notes]
    skipped = found.skipped
    if paths:
        files, skipped = _named_files(paths, files, checkout)
    for name, reason in skipped:
        checked.skip(Path(name), reason)
    for file in dict.fromkeys(files):
        try:
            text = read_text(file)
        except BadInput as error:
            checked.skip(file, str(error))
            continue
        name = checked.name_of(file)
        problems = find_problems(checkout, text, name if file.is_relative_to(checkout.root) else None)
        if problems and file in notes:
            problems = _in_current_claims(problems, file, text)
        checked.problems[name] = problems
    return checked


def _project_of(directory: Path, paths: list[Path]) -> Project:
    """Return the repository that holds all of `paths`, or else the project that `directory` is in."""
    here = identify(str(directory))
    if not paths:
        return here
    there = identify(str(paths[0] if paths[0].is_dir() else paths[0].parent))
    if not all(path.is_relative_to(there.checkout) for path in paths):
        return here
    is_near = Path(here.checkout, ".git").exists() or paths[0].is_relative_to(here.checkout)
    return there if Path(there.checkout, ".git").exists() or not is_near else here


def _named_files(
    paths: list[Path], known: list[Path], checkout: Checkout
) -> tuple[list[Path], list[tuple[str, str]]]:
    """Return the files that `paths` stand for, with their imports, and what is skipped."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        below = [file for file in known if file.is_relative_to(path.resolve())]
        files += below or _markdown_in(path)
    own = [file for file in files if file.is_relative_to(checkout.root)]
    found = with_imports(map(str, own), inside=str(checkout.root))
    return [*map(Path, found.files), *(file.resolve() for file in files if file not in own)], found.skipped


def _notes_folder(project: Project, checked: Checked) -> Path:
    """Return the folder that the repository names, or that the hook was told of, or Claude Code's."""
    try:
        if named := team_folder(project):
            return Path(named)
    except BadInput as error:
        checked.skip(checked.root / TEAM_FILE, str(error))
    home = home_folder()
    for _, store in project_of(home, project.keys).get("layers", [])[:1]:
        if folder := load(store_file(home, store, "briefing")).get("folder"):
            return Path(folder)
    return memory_folder(project)


def _markdown_in(top: Path) -> list[Path]:
    """Return the Markdown files below a folder, without hidden ones and links, as a store has them."""
    files: list[Path] = []
    for folder, folders, names in os.walk(top.resolve()):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for name in sorted(names):
            file = Path(folder, name)
            if name.lower().endswith(_MARKDOWN) and not name.startswith(".") and not file.is_symlink():
                files.append(file)
    return files


def _in_current_claims(problems: list[Problem], file: Path, text: str) -> list[Problem]:
    from dreamwell.dream.prose.history import lines_of_the_past
    from dreamwell.notes.note import Note

    past = lines_of_the_past(Note(file.name, text.encode()))
    return [problem for problem in problems if problem.line not in past]
