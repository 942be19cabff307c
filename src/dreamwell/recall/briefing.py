"""The briefing: what a session is told as it starts. It draws on the store's layers and on nothing else."""

from collections.abc import Sequence

from dreamwell.database.connection import Database
from dreamwell.errors import BadInput
from dreamwell.notes.catalog import Store
from dreamwell.notes.index import loaded_lines
from dreamwell.notes.store import Scan, scan
from dreamwell.project import Project, identify
from dreamwell.recall.fitting import CLAUDE_CODE, CODEX, Briefing, fit
from dreamwell.recall.gathering import Gathered, Standings, WhoSaid, gather, waits_for_cue
from dreamwell.recall.guidance import guidance as guidance_text
from dreamwell.recall.layers import layers_of, root_served_by
from dreamwell.recall.loaded import instructions, loads_memory
from dreamwell.recall.scores import scores_of
from dreamwell.recall.speakers import Speakers
from dreamwell.recall.team import native_index
from dreamwell.recall.timing import Day, today
from dreamwell.sessions.discovery import memory_folder
from dreamwell.sessions.team import is_team_store
from dreamwell.settings import load_settings

__all__ = ["Briefing", "brief", "waits_for_cue"]


def brief(
    database: Database,
    store: Store,
    *,
    agent: str = "",
    branch: str = "",
    guidance: str = "minimal",
    notices: Sequence[str] = (),
    project: Project | None = None,
    has_hook: bool = False,
    day: Day | None = None,
) -> Briefing:
    """Return the briefing. Without an `agent` it fits them all, and takes nothing as loaded.

    `project` is the checkout in use. A session that `has_hook` gets cued lessons at their moments instead.
    `day` is by default today.
    """
    if agent not in ("", CLAUDE_CODE, CODEX):
        raise BadInput(f"there is no agent {agent}; choose {CLAUDE_CODE} or {CODEX}")
    project = project or (identify(str(store.root)) if agent and store.root else None)
    day = day or today()
    materials = []
    for layer in sorted(layers_of(database, store), key=lambda layer: layer.name != "project"):
        # A shared store's sessions are private, and a repository's store is about no person.
        names_speakers = layer.name == "project" and layer.store.root is None
        who_said = Speakers(database, layer.store.id).who_said if names_speakers else None
        notes = scan(database, layer.store)
        found = gather_store(database, layer.store, notes, has_hook=has_hook, day=day, who_said=who_said)
        material = found.material._replace(layer=layer.name)
        if (
            found.index_note
            and project
            and loads_memory(agent, project, native_root(database, layer.store, found.index_note.path))
        ):
            material = material._replace(loaded_lines=loaded_lines(found.index_note.text))
        materials.append(material)
    loaded = instructions(agent, project) if project else ""
    if project and is_team_store(database, store):
        loaded += "\n" + native_index(agent, project, str(store.root), str(memory_folder(project)))
    return fit(materials, [guidance_text(guidance), *notices], agent, branch, day, loaded)


def native_root(database: Database, store: Store, index: str) -> str:
    """The project in which Claude Code loads this index by itself, if there is one."""
    root = root_served_by(database, store) if index == "MEMORY.md" else None
    return str(root) if root and memory_folder(identify(str(root))).resolve() == store.folder else ""


def gather_store(
    database: Database,
    store: Store,
    found: Scan,
    *,
    has_hook: bool,
    day: Day,
    who_said: WhoSaid | None = None,
) -> Gathered:
    """Return the entries of a store's notes, ordered by their track record."""
    return gather(
        {path: note.text for path, note in found.notes.items()},
        folder=str(store.folder or ""),
        skipped=len(found.skipped),
        scores=standings_of(database, store),
        patterns=load_settings(database.home).redact,
        has_hook=has_hook,
        day=day,
        who_said=who_said,
    )


def standings_of(database: Database, store: Store) -> Standings:
    return {key: (score.weight, score.due) for key, score in scores_of(database, store.id).items()}
