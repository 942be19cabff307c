import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from dreamwell.app import forgetting
from dreamwell.app.forgetting import Forgotten, Receipt
from dreamwell.cli.options import FOLDER, chosen_store, json_option, store_options
from dreamwell.cli.output import is_interactive, near, print_json, say
from dreamwell.database.connection import Database, open_database
from dreamwell.encoding import decode
from dreamwell.errors import NotFound
from dreamwell.notes.catalog import list_stores
from dreamwell.text import clip, count


@click.command("forget")
@click.argument("text", required=False)
@click.option("--session", metavar="ID", help="Erase this session, and what quotes it.")
@click.option("--everything", is_flag=True, help="Erase the whole store. Files in a folder of yours stay.")
@click.option("--documents", type=FOLDER, help="Erase this folder's search index and converted texts.")
@click.option("--any-spelling", is_flag=True, help="Erase the text in other capitals and spacing too.")
@click.option("--yes", "-y", is_flag=True, help="Erase without asking.")
@store_options
@json_option
def command(
    text: str | None,
    session: str | None,
    everything: bool,
    documents: Path | None,
    any_spelling: bool,
    yes: bool,
    memory: Path | None,
    store_name: str | None,
    as_json: bool,
) -> None:
    """Erase a text, a session or a store, for good.

    It shows what would go, and asks. A text or a session is erased from every store, unless one is named.
    With `-` the text is read from standard input, which keeps a secret out of your shell's history.
    """
    if (text is not None) + (session is not None) + everything + bool(documents) != 1:
        raise click.UsageError(
            "name one thing to forget: TEXT, --session ID, --documents DIR or --everything"
        )
    if any_spelling and text is None:
        raise click.UsageError("--any-spelling goes with a TEXT")
    database = open_database()
    if documents:
        _forget_documents(database, documents, as_json)
        return
    only = chosen_store(database, memory, store_name) if memory or store_name or everything else None
    if text == "-":
        text = decode(sys.stdin.buffer.read()).text.rstrip("\r\n")

    def forget(*, preview: bool) -> Forgotten:
        if session is not None:
            named = forgetting.session_named(database, session, only)
            return forgetting.forget_sessions(database, named, preview=preview)
        if only and everything:
            return forgetting.forget_everything(database, only, preview=preview)
        stores = [only] if only else list_stores(database)
        return forgetting.forget_text(
            database, stores, text or "", any_spelling=any_spelling, preview=preview
        )

    forgotten = forget(preview=not yes)
    if as_json:
        receipts = [asdict(receipt) for receipt in forgotten.receipts.values() if not receipt.is_empty]
        print_json({"erased": yes, "stores": receipts, "unreached": forgotten.unreached})
        return
    _tell(forgotten)
    if not forgotten.has_matches:
        later = "A later import leaves it out." if yes else "Add --yes to keep it out of later imports."
        say("Nothing was erased." if text is None else f"Nothing was erased. {later}")
    elif yes or _erase_if_confirmed(forget, forgotten):
        say("Erased. Your agent's transcript files are as they were; a later import leaves this out.")
    else:
        say("Nothing was erased. Add --yes to erase it.")


def _erase_if_confirmed(forget: Callable[..., Forgotten], shown: Forgotten) -> bool:
    """Ask, and erase. If the stores changed while the question was open, show that and ask again."""
    while is_interactive() and click.confirm("Erase this for good?"):
        current = forget(preview=True)
        if current == shown:
            forget(preview=False)
            return True
        say("The stores have changed meanwhile. This is what would go now:")
        _tell(current)
        shown = current
    return False


def _tell(forgotten: Forgotten) -> None:
    similar: list[str] = []
    unreached: list[str] = []
    for receipt in forgotten.receipts.values():
        if receipt.has_matches:
            _tell_store(receipt)
        similar += receipt.similar
        unreached += receipt.unreached
    if not forgotten.has_matches:
        say("Nothing that is stored holds exactly that.")
    if similar:
        places = ", ".join(list(dict.fromkeys(similar))[:5])
        say(
            f"It also stands in {count(len(similar), 'other spelling')} (capitals or spacing), "
            f"as in {places}. Only --any-spelling erases those.",
            fg="yellow",
        )
    for sentence in (*unreached, *forgotten.unreached):
        say(sentence, fg="yellow")


def _tell_store(receipt: Receipt) -> None:
    say(f"In {receipt.store}:")
    if receipt.sessions:
        say(f"  {count(receipt.events, 'event')} of {count(receipt.sessions, 'session')}")
    _tell_files("file", "of notes or instructions, history included", receipt.notes)
    counts = [
        (receipt.scratch_notes, "note", "in scratchpads"),
        (receipt.dreams, "report", "of dreams"),
        (receipt.changes, "change", "that can no longer be accepted or undone"),
        (receipt.stopped, "unfinished dream", "to start again"),
        (receipt.tasks, "open task", "to withdraw"),
        (receipt.answers, "saved answer", "that a later dream may pay for again"),
        (receipt.records, "text", "in the server's records"),
    ]
    for number, noun, rest in counts:
        if number:
            say(f"  {count(number, noun)} {rest}")
    _tell_files("output", "of dreams", receipt.outputs)
    if receipt.claims:
        say("These claims rest on it. They stay, so look them over:")
    for claim in receipt.claims:
        say(f"  {claim.path}:{claim.line}  {clip(claim.text, 100)}")


def _tell_files(noun: str, rest: str, paths: tuple[str, ...]) -> None:
    if paths:
        say(f"  {count(len(paths), noun)} {rest}:")
    for path in paths:
        say(f"    {near(path)}", dim=True)


def _forget_documents(database: Database, folder: Path, as_json: bool) -> None:
    """It does not ask, since all that goes can be made again from the folder."""
    from dreamwell.documents.corpora import list_corpora
    from dreamwell.search.corpus import remove_corpus

    corpus = next((corpus for corpus in list_corpora(database) if corpus.folder == folder.resolve()), None)
    if corpus is None:
        raise NotFound(f"{folder} has never been indexed")
    remove_corpus(database, corpus)
    if as_json:
        print_json({"erased": True, "stores": []})
    else:
        say(f"Erased the index of {near(corpus.folder)}. Its files, and any wiki of them, are as they were.")
