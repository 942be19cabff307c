import signal
import socket
from contextlib import nullcontext
from pathlib import Path

import click

from dreamwell.database.connection import open_database
from dreamwell.errors import BadInput
from dreamwell.settings import load_settings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one."
)
@click.option("--no-work", is_flag=True, help="Leave dreams to `dreamwell worker`.")
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this certificate chain, in PEM.")
@click.option("--tls-key", type=_FILE, help="Its private key, unless that is in the same file.")
def command(host: str, port: int, no_work: bool, tls_cert: Path | None, tls_key: Path | None) -> None:
    """Serve stores and dreams over HTTP, as Anthropic's API does.

    It prints its address. Every request needs a key: see `dreamwell keys`.
    """
    import uvicorn

    from dreamwell.server.app import create_app
    from dreamwell.server.audit import log, log_libraries
    from dreamwell.server.keys import list_keys
    from dreamwell.server.work import leave, working

    if tls_key and not tls_cert:
        raise click.UsageError("--tls-key needs --tls-cert")
    database = open_database()
    settings = load_settings(database.home)
    log_libraries()
    config = uvicorn.Config(
        create_app(database),
        # The other parser sets no limit on the size of headers.
        http="h11",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
        ssl_certfile=tls_cert,
        ssl_keyfile=tls_key,
    )
    config.load()
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=config.backlog)
    except OSError as error:
        raise BadInput(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Connections inherit it. Without it, each answer's body waits for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not list_keys(database):
        log({"event": "no keys", "message": "make one with `dreamwell keys add NAME --admin`"}, "warning")
    server = uvicorn.Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again when it has stopped, and we have more to do then.
        signal.signal(number, server.handle_exit)
    with nullcontext() if no_work else working(database, settings):
        name = f"[{host}]" if ":" in host else host
        click.echo(f"{'https' if tls_cert else 'http'}://{name}:{listener.getsockname()[1]}")
        server.run([listener])
    leave()
