import signal
import time
from contextlib import suppress

import click

from dreamwell.database.connection import open_database
from dreamwell.settings import load_settings


@click.command("worker")
def command() -> None:
    """Run the dreams that servers were asked for, until stopped.

    On PostgreSQL, any number of workers share them. On SQLite, one works and any others stand by.
    """
    from dreamwell.server.audit import log, log_libraries
    from dreamwell.server.work import leave, working

    database = open_database()
    log_libraries()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), working(database, load_settings(database.home)):
        log({"event": "ready"})
        while True:
            time.sleep(3600)
    leave()
