import re
import time
from collections.abc import Collection
from typing import Any

import click

from dreamwell.cli.options import json_option, named_store
from dreamwell.cli.output import moment, print_json, say
from dreamwell.database.connection import open_database
from dreamwell.notes.catalog import list_stores
from dreamwell.server import keys
from dreamwell.server.keys import RIGHTS, Key, KeyRight

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}


def _when(context: click.Context, option: click.Parameter, value: str | None) -> float | None:
    if value in (None, "never"):
        return None
    if not (match := re.fullmatch(r"([0-9]{1,6})([smhd])", "0s" if value == "now" else str(value))):
        raise click.BadParameter("give a span such as 90d, 12h or 30m, or `now` or `never`")
    return time.time() + int(match[1]) * _UNITS[match[2]]


@click.group("keys")
def command() -> None:
    """Make and manage the keys of a server's clients."""


@command.command("add")
@click.argument("name")
@click.option("--admin", is_flag=True, help="Every right on every store, and creating and deleting stores.")
@click.option("--read", multiple=True, metavar="STORE", help="Its notes, versions, sessions and dreams.")
@click.option("--write", multiple=True, metavar="STORE", help="Its notes. It includes reading.")
@click.option("--upload", multiple=True, metavar="STORE", help="Transcripts, without reading any.")
@click.option("--review", multiple=True, metavar="STORE", help="Accept, reject, undo and erase, and read.")
@click.option("--relay", is_flag=True, help="It uploads for many agents: count each session as support.")
@click.option("--expires", metavar="SPAN", callback=_when, help="Such as 90d or 12h.")
@json_option
def add(
    name: str, admin: bool, relay: bool, expires: float | None, as_json: bool, **stores: tuple[str, ...]
) -> None:
    """Make a key and print it. It cannot be shown again."""
    database = open_database()
    rights: dict[str, Collection[KeyRight]] = {}
    for right in RIGHTS:
        for id in (named_store(database, store).id for store in stores[right]):
            rights[id] = [*rights.get(id, ()), right]
    secret = keys.add_key(database, name, rights, admin=admin, relay=relay, expires=expires)
    if as_json:
        print_json(_data(keys.find_key(database, name)) | {"key": secret})
    else:
        click.echo(secret)


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show every key and its rights."""
    database = open_database()
    found = keys.list_keys(database)
    if as_json:
        print_json({"keys": [_data(key) for key in found]})
        return
    names = {store.id: store.name for store in list_stores(database)}
    for key in found:
        ends = f"{'expires' if key.is_live else 'expired'} {moment(key.expires)}" if key.expires else ""
        facts = [
            "admin" * key.admin,
            "relay" * key.relay,
            f"revoked {moment(key.revoked)}" if key.revoked else ends,
        ]
        say("  ".join(filter(None, [key.id, key.name, *facts])), dim=not key.is_live)
        for store, rights in _data(key)["rights"].items():
            say(f"  {', '.join(rights)}: {names.get(store, '')} ({store})", dim=not key.is_live)
    if not found:
        say("There are no keys. Make one with `dreamwell keys add NAME --admin`.")


@command.command("grant")
@click.argument("name")
@click.argument("store")
@click.argument("rights", nargs=-1, required=True, type=click.Choice([*RIGHTS, "none"]))
def grant(name: str, store: str, rights: tuple[str, ...]) -> None:
    """Set a key's rights on a store, in place of those that it had there."""
    database = open_database()
    held, found = [right for right in RIGHTS if right in rights], named_store(database, store)
    if held and "none" in rights:
        raise click.UsageError("give rights or `none`, not both")
    keys.grant(database, keys.find_key(database, name), found.id, held)
    say(f"{name} may now {', '.join(held) or 'do nothing'} in {found.name}.")


@command.command("expire")
@click.argument("name")
@click.argument("span", default="now", callback=_when)
def expire(name: str, span: float | None) -> None:
    """Set when a key stops working: `now`, `never`, or after a span such as 90d."""
    database = open_database()
    keys.expire(database, keys.find_key(database, name), span)
    say(f"{name} expires {moment(span) or 'never'}.")


@command.command("revoke")
@click.argument("name")
def revoke(name: str) -> None:
    """Stop a key for good."""
    database = open_database()
    keys.revoke(database, keys.find_key(database, name))
    say(f"Revoked {name}.")


def _data(key: Key) -> dict[str, Any]:
    rights = {store: [right for right in RIGHTS if right in held] for store, held in key.rights.items()}
    return vars(key) | {"rights": rights}
