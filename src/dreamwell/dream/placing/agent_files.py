"""The files that agents load: which of them may take a lesson, and how a new one begins."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.report import Dream
from dreamwell.dream.writing.entries import plain_words
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store, is_agents_folder, store_of_folder
from dreamwell.notes.folder import MARKDOWN
from dreamwell.project import identify, worktrees
from dreamwell.sessions.archive import list_sessions
from dreamwell.text import clip, squeeze

SKILL = "SKILL.md"
_RULES_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
_LOADED_NAMES = ("CLAUDE", "AGENTS", "GEMINI", "SKILL", "copilot-instructions")
_LOADED_FOLDERS = {"rules", "commands", "instructions", "prompts", "agents", ".clinerules"}
_AGENTS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", ".claude/skills"),
    "codex": ("CODEX_HOME", ".codex", ".agents/skills"),
}
"""For each: the variable that moves its own folder, that folder's usual name, and a project's skills."""


def checked_target(database: Database, store: Store, dream: Dream, named: Path) -> Path:
    """Return the real file behind a name that a person gave. Raises `BadInput` if it may take no lesson."""
    try:
        file = Path(os.path.abspath(named.expanduser()))  # noqa: PTH100 - keeps links, drops ..
        real = Path(os.path.realpath(file))
        is_folder = real.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        raise BadInput(f"{named} cannot be the name of a file") from error
    if is_folder:
        raise BadInput(f"{named} is a folder; name a file, such as {named / 'AGENTS.md'}")
    if not all(path.name.lower().endswith(MARKDOWN) or path.name in _RULES_FILES for path in (file, real)):
        raise BadInput(f"{named} is not Markdown; name CLAUDE.md, AGENTS.md, a rules file or a {SKILL}")
    for folder in real.parents:
        if is_agents_folder(folder) or store_of_folder(database, folder):
            raise BadInput(f"{named} is among the notes, where a plain `accept` writes")
        if folder.exists() and not folder.is_dir():
            raise BadInput(f"{named} cannot be made, since {folder.name} is a file")
    # A person's own files are often links into a folder of dotfiles. A repository's links may lead anywhere.
    is_own = any(file.is_relative_to(top) or real.is_relative_to(top.resolve()) for top in _own_folders())
    was_read = not file.is_symlink() and str(file) in dream.inputs.notes
    tops = _checkouts(store) if store.root else [Path(identify(str(Path.cwd())).checkout).resolve()]
    is_inside = any(real.is_relative_to(top) for top in tops) and ".git" not in real.parts
    if not (is_own or was_read or is_inside):
        place = f"{named} leads to {real}, which" if file.is_symlink() else str(named)
        project = store.root or tops[0]
        raise BadInput(f"{place} is neither in the project at {project} nor among your own agent files")
    return real


def is_loaded(file: Path) -> bool:
    """Return whether some agent reads a file of this name by itself."""
    is_named = file.name.partition(".")[0] in _LOADED_NAMES or file.name in _RULES_FILES
    return is_named or not _LOADED_FOLDERS.isdisjoint(file.parts[-4:-1])


def checkout_in_use(store: Store) -> Path | None:
    """Return the project's worktree that the person is in, or else its main one."""
    checkouts = _checkouts(store)
    here = [top for top in checkouts if Path.cwd().resolve().is_relative_to(top)]
    return max(here, key=lambda top: len(top.parts)) if here else next(iter(checkouts), None)


def skill_folders(database: Database, store: Store, checkout: Path) -> list[Path]:
    """Return the project's folder of skills for each agent that is in use, or for all if none is known."""
    formats = {session.format for session in list_sessions(database, store.id)}
    used = []
    for agent, (variable, usual, skills) in _AGENTS.items():
        if agent in formats or _own_folder(variable, usual).is_dir() or (checkout / skills).is_dir():
            used.append(checkout / skills)
    return used or [checkout / skills for _, _, skills in _AGENTS.values()]


def skill_text(name: str, proposal: Proposal) -> str:
    """Return a skill as an agent loads it: what it is for, and its steps."""
    title = squeeze(proposal.title)
    about = plain_words(Proposal("add", "", text=title, condition=proposal.condition))
    return f"{_skill_front_matter(name, about)}\n# {about}\n\n{proposal.text}\n"


def beginning(file: Path, proposal: Proposal) -> str:
    """Return the front matter without which its agent would not load a new file."""
    if file.name == SKILL:
        return _skill_front_matter(file.parent.name, squeeze(proposal.title) or clip(proposal.text, 200))
    if file.suffix == ".mdc":
        return "---\nalwaysApply: true\n---\n"
    return '---\napplyTo: "**"\n---\n' if file.name.endswith(".instructions.md") else ""


def _skill_front_matter(name: str, about: str) -> str:
    return f"---\nname: {name}\ndescription: {json.dumps(about, ensure_ascii=False)}\n---\n"


def _checkouts(store: Store) -> list[Path]:
    if store.root is None or not store.root.is_dir():
        return []
    return [Path(top).resolve() for top in worktrees(identify(str(store.root))) if Path(top).is_dir()]


def _own_folders() -> Iterator[Path]:
    for variable, usual, _ in _AGENTS.values():
        yield _own_folder(variable, usual)
    for usual in (".agents", ".gemini"):
        yield Path.home() / usual


def _own_folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual).expanduser().absolute()
