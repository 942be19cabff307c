from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dreamwell.cli.models import bad_model_as_usage_error
from dreamwell.cli.options import FOLDER, chosen_store, json_option, store_options
from dreamwell.cli.output import progress
from dreamwell.database.connection import open_database

_PRESENT = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group("wiki")
def command() -> None:
    """Build, check and tune linked pages that map a store or a folder of documents."""


def _build_options(function: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option(
            "--out", type=FOLDER, required=True, help="The wiki's folder: new, empty, or built before."
        ),
        click.option("--focus", metavar="TEXT", help="What the wiki is for. It is remembered."),
        click.option(
            "--size",
            "share",
            type=click.FloatRange(0, 1, min_open=True),
            metavar="SHARE",
            help="The most that the wiki may be of its sources, such as 0.1. It is remembered.",
        ),
        click.option("--model", metavar="M", help="As for `dream`; rules for none."),
        click.option(
            "--budget", type=click.FloatRange(min=0), metavar="USD", help="The most that the model may cost."
        ),
        click.option(
            "--rounds",
            type=click.IntRange(1, 10_000),
            default=1,
            metavar="N",
            help="Of the model's. The default is 1.",
        ),
        click.option("--review", is_flag=True, help="Write no page until you accept it."),
        json_option,
    )
    for option in reversed(options):
        function = option(function)
    return function


@command.command("build")
@click.argument("sources", metavar="[DIR]", type=_PRESENT, required=False)
@_build_options
@store_options
def build(as_json: bool, memory: Path | None, store_name: str | None, **asked: Any) -> None:
    """Build a wiki of this store's sessions and notes, or of the documents in DIR, or bring it up to date.

    Only what is new or changed is read. A page that you have edited waits for your review.
    """
    from dreamwell.app.wikis import store_to_map

    if asked["sources"] and (memory or store_name):
        raise click.UsageError("give a folder of documents or a store, not both")
    if memory or store_name:
        asked["sources"] = chosen_store(open_database(), memory, store_name)
    elif not asked["sources"]:
        with progress() as report:
            asked["sources"] = store_to_map(open_database(), Path.cwd(), report)
    _build(asked, as_json)


@command.command("tune")
@click.argument("sources", metavar="DIR", type=_PRESENT)
@_build_options
@click.option(
    "--questions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    required=True,
    help='Lines of JSON: {"question": "...", "facts": ["..."]}.',
)
def tune(as_json: bool, **asked: Any) -> None:
    """Have a model rewrite the focus from what the wiki misses, and build with the better one.

    Half of the questions are kept from the model, and a new focus must do better on those.
    """
    _build(asked, as_json)


@command.command("check")
@click.argument("wiki", type=_PRESENT, default=".")
@click.option("--sources", type=_PRESENT, help="The documents. A wiki that Dreamwell built knows its own.")
@json_option
def check(wiki: Path, sources: Path | None, as_json: bool) -> None:
    """Report a wiki's size, copies, junk, dead links, orphans and stale quotes. Exits with 1 on any."""
    from dreamwell.app.wikis import check_wiki
    from dreamwell.cli.wikis import print_check

    with progress() as report:
        result = check_wiki(open_database(), wiki, sources, report)
    print_check(result, as_json)
    raise SystemExit(not result.is_sound)


def _build(asked: dict[str, Any], as_json: bool) -> None:
    from dreamwell.app.wikis import BuildRequest, build_wiki
    from dreamwell.cli.wikis import conclude_build

    database = open_database()
    with bad_model_as_usage_error(), progress() as report:
        result = build_wiki(database, BuildRequest(**asked), report)
    conclude_build(database, result, as_json)
