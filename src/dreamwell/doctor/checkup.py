"""Running every check. One that cannot run is itself a finding, and the others go on."""

from collections.abc import Callable, Iterator
from pathlib import Path

from dreamwell.database.connection import Database, open_database
from dreamwell.doctor import content, files, projects, records, team
from dreamwell.doctor.finding import Diagnosis, DoctorCheck, has_damage
from dreamwell.errors import DreamwellError
from dreamwell.progress import Progress, silent

# History is made whole before anything reads it.
_CHECKS: dict[DoctorCheck, Callable[[Database], Iterator[Diagnosis]]] = {
    "content": content.check_content,
    "history": records.check_history,
    "writes": records.check_writes,
    "team": team.check_team_files,
    "projects": projects.check_projects,
    "folders": records.check_folders,
    "cues": records.check_cues,
    "dreams": records.check_dreams,
    "index": files.check_indexes,
    "hook": files.check_hook,
    "leftovers": files.check_leftovers,
    "modes": files.check_modes,
}


def check_everything(home: Path, progress: Progress = silent) -> list[Diagnosis]:
    """Run every check, and return what they found. Some mend what they find, and so change stores.

    The hook's queue and files are left for the caller to bring up to date.
    """
    found = list(files.check_settings(home))
    try:
        database = open_database(home)
        found += records.check_database(database)
    except DreamwellError as error:
        found.append(Diagnosis("database", str(error), records.NO_DATABASE))
    # What a damaged database says is no ground for changing anything.
    if has_damage(found, "database"):
        return found
    for done, (name, check) in enumerate(_CHECKS.items()):
        progress("Checking", done, len(_CHECKS))
        try:
            found.extend(check(database))
        except (DreamwellError, OSError) as error:
            found.append(
                Diagnosis(name, f"this check could not finish: {error}", "Mend that, and run it again.")
            )
    return found
