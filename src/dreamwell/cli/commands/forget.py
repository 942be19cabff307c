import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import click

from dreamwell.cli.options import FOLDER, chosen_store, json_option, store_options
from dreamwell.cli.output import is_interactive, near, print_json, say
from dreamwell.database.connection import Database, open_database
from dreamwell.dream.forgetting import Receipt, forget_sessions, forget_store, forget_text
from dreamwell.dream.spellings import every_spelling
from dreamwell.encoding import decode
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.stores import Store, get_store, list_stores
from dreamwell.recall.layers import scratchpads
from dreamwell.sessions.locating import holders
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
    erasures = _erasures(database, only, text, session, any_spelling)
    receipts = [erase(preview=True) for erase in erasures]
    if not as_json:
        _tell(receipts)
        _warn([] if any_spelling else [place for each in receipts for place in each.similar])
    if yes or (is_interactive() and not as_json and click.confirm("Erase this for good?")):
        receipts = [erase(preview=False) for erase in erasures]
        if not as_json:
            done = "Erased" if any(map(_held, receipts)) else "Nothing was erased"
            say(f"{done}. Your agent's transcript files are as they were; a later import leaves this out.")
    elif not as_json:
        say("Nothing was erased. Add --yes to erase it.")
    if as_json:
        print_json({"erased": yes, "stores": [asdict(each) for each in receipts if not each.is_empty]})


def _erasures(
    database: Database, only: Store | None, text: str | None, session: str | None, any_spelling: bool
) -> list[Callable[..., Receipt]]:
    if text is not None:
        pads = {store: scratchpads(database, store) for store in ([only] if only else list_stores(database))}
        inner = {pad for own in pads.values() for pad in own}
        return [
            partial(forget_text, database, store, spelling)
            for store in pads
            if store not in inner
            for spelling in (
                every_spelling(database, [store, *pads[store]], text) if any_spelling else [text]
            )
        ]
    if session is None:
        return [partial(forget_store, database, only)] if only else []
    found = [each for each in holders(database, session) if only is None or each.store == only.id]
    if not found:
        raise NotFound(f"there is no session {session}")
    if len({(each.id, each.family) for each in found}) > 1:
        raise BadInput(f"{session} names different sessions in {len(found)} stores; name one with --store")
    return [partial(forget_sessions, database, get_store(database, each.store), [each.id]) for each in found]


def _held(receipt: Receipt) -> bool:
    return not replace(receipt, similar=()).is_empty


def _tell(receipts: list[Receipt]) -> None:
    found = list(filter(_held, receipts))
    for each in found:
        say(
            f"In {each.store}: {count(each.events, 'event')} of {count(each.sessions, 'session')}, "
            f"{count(len(each.notes) + each.scratch_notes, 'note')} with their versions, "
            f"{count(each.dreams, 'dream')}."
        )
        for path in each.notes[:20]:
            say(f"  {near(path)}", dim=True)
        if each.claims:
            say("These claims rest on it. They stay, so look them over:")
        for claim in each.claims:
            say(f"  {claim.path}:{claim.line}  {clip(claim.text, 100)}")
    if not found:
        say("Nothing that is stored holds exactly that.")


def _warn(similar: list[str]) -> None:
    if similar:
        say(
            f"It also stands in {count(len(similar), 'other spelling')} (capitals or spacing), "
            f"as in {', '.join(list(dict.fromkeys(similar))[:5])}. Only --any-spelling erases those.",
            fg="yellow",
        )


def _forget_documents(database: Database, folder: Path, as_json: bool) -> None:
    """It does not ask, since all that goes can be made again from the folder."""
    from dreamwell.documents.corpora import list_corpora
    from dreamwell.search.corpus import remove_corpus

    corpus = next((each for each in list_corpora(database) if each.folder == folder.resolve()), None)
    if corpus is None:
        raise NotFound(f"{folder} has never been indexed")
    remove_corpus(database, corpus)
    if as_json:
        print_json({"erased": True, "stores": []})
    else:
        say(f"Erased the index of {near(corpus.folder)}. Its files, and any wiki of them, are as they were.")
