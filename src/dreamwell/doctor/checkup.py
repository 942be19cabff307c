"""Running every check. One that cannot run is itself a finding, and the others go on."""

from collections.abc import Callable, Iterator
from pathlib import Path

from dreamwell.database.connection import Database, open_database
from dreamwell.doctor import content, files, projects, records
from dreamwell.doctor.finding import Diagnosis, DoctorCheck
from dreamwell.errors import DreamwellError
from dreamwell.progress import Progress, silent

# History is made whole before anything reads it.
_CHECKS: dict[DoctorCheck, Callable[[Database], Iterator[Diagnosis]]] = {
    "content": content.check_content,
    "history": records.check_history,
    "writes": records.check_writes,
    "projects": projects.check_projects,
    "folders": records.check_folders,
    "dreams": records.check_dreams,
    "index": files.check_indexes,
    "hook": files.check_hook,
    "leftovers": files.check_leftovers,
}


def check_everything(home: Path, progress: Progress = silent) -> list[Diagnosis]:
    found = list(files.check_settings(home))
    try:
        database = open_database(home)
        found += records.check_database(database)
    except DreamwellError as error:
        found.append(Diagnosis("database", str(error), records.NO_DATABASE))
    # What a damaged database says is no ground for changing anything.
    if any(each.check == "database" and not each.mended for each in found):
        return found
    for done, (name, check) in enumerate({**_CHECKS, "modes": files.check_modes}.items()):
        progress("Checking", done, len(_CHECKS) + 1)
        try:
            found.extend(check(database))
        except (DreamwellError, OSError) as error:
            found.append(
                Diagnosis(name, f"this check could not finish: {error}", "Mend that, and run it again.")
            )
    return found
