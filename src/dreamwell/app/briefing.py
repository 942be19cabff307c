"""The briefing, for every door: what a session is told as it starts."""

from dreamwell.app.hook_files import notices, refreshing, wiki_folders
from dreamwell.app.moments import When, read_moment
from dreamwell.database.connection import Database
from dreamwell.notes.catalog import Store
from dreamwell.notes.wiki_folders import wiki_lines
from dreamwell.project import Project
from dreamwell.recall.briefing import brief
from dreamwell.recall.fitting import Briefing
from dreamwell.settings import load_settings


def briefing_for(
    database: Database,
    store: Store,
    *,
    agent: str = "",
    checkout: Project | None = None,
    branch: str | None = None,
    guidance: str | None = None,
    with_notices: bool = False,
    has_hook: bool = False,
    at: When | None = None,
) -> Briefing:
    """Return the briefing of a store and its layers.

    What `agent` loads by itself is left out. `checkout` is where the session runs, if that is on this host.
    `branch` defaults to the checkout's, and `guidance` to the setting. Notices ask the agent to tell its user
    which `dreamwell` command to run, so they are only for a user who has the command line. A session that
    `has_hook` is not told the lessons that their cues will bring. With `at`, its facts are those that held
    then. Raises `BadInput` for a bad date.
    """
    day = None if at is None else read_moment(at, "at").day
    if branch is None:
        branch = checkout.branch if checkout else ""
    # Reading the notes records any edits by hand, which the hook should then serve too.
    with refreshing(database, store):
        return brief(
            database,
            store,
            agent=agent,
            branch=branch,
            guidance=guidance or load_settings(database.home).guidance,
            notices=[
                *(notices(database, store) if with_notices else ()),
                *wiki_lines(wiki_folders(database, store)),
            ],
            project=checkout,
            has_hook=has_hook,
            day=day,
        )
