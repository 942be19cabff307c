"""How many of CUAD's change-of-control and anti-assignment spans a wiki keeps word for word, with no model.

python -m benchmarks.cuad DATA_FOLDER [--wiki FOLDER] [--files N]

A span counts if it is on the page of its own contract, white space aside. Quotes are compared with the
files here, and not by Dreamwell's own check. `--wiki` scores a wiki that is built already, over the
contracts that it was built from. `--files` measures a wiki of the generated corpus instead.
"""

import argparse
import json
import time
from pathlib import Path

from benchmarks.retrieval_peers import scratch_home
from dreamwell.database.connection import open_database
from dreamwell.dream.report import Runner
from dreamwell.wiki.build import BuildRequest, build
from dreamwell.wiki.check import check_wiki
from dreamwell.wiki.log import read_log
from dreamwell.wiki.parsing import read_page

FOCI = (
    "Find the change of control and anti-assignment provisions in each contract.",
    "What happens to each contract on a change of control, merger or assignment, and "
    "whose consent is needed?",
    "We are buying these companies, and need to know "
    "which contracts restrict assignment or a change of control.",
)


def flat(text):
    return " ".join(text.split())


def score(data, wiki):
    clauses = json.loads((data / "benchmarks" / "cuad" / "clauses.json").read_bytes())
    base = read_log((wiki / "log.md").read_text(encoding="utf-8")).sources
    texts = {path.name: flat(path.read_text(encoding="utf-8")) for path in (wiki / base).iterdir()}
    quotes = {}
    for path in wiki.glob("sources/*.md"):
        page = read_page(f"sources/{path.name}", path.read_text(encoding="utf-8"), base)
        quotes[page.source] = [quote.words for statement in page.statements for quote in statement.quotes]
    spans = [(name, span) for name in texts for span in clauses[name]]
    kept = sum(any(flat(span) in quote for quote in quotes.get(name, ())) for name, span in spans)
    true = [quote in texts[name] for name, own in quotes.items() for quote in own]
    check = check_wiki(open_database(), wiki)
    return (
        f"{kept} of {len(spans)} spans ({kept / len(spans):.1%}) in {check.size / check.source_size:.1%} of "
        f"{len(texts)} contracts; {sum(true)} of {len(true)} quotes true; "
        f"{len(check.dead_links)} dead links, "
        f"{len(check.orphans)} orphans, {len(check.copies)} copies, {len(check.stale_quotes)} stale quotes"
    )


def timed(request):
    started = time.perf_counter()
    figures = build(open_database(), request, Runner()).figures
    return figures, time.perf_counter() - started


def large(data, scratch, files):
    from benchmarks.corpus_files import generate
    from dreamwell.search.corpus import index_corpus

    generate(data, scratch / "corpus", files)
    index_corpus(open_database(), scratch / "corpus")
    for name, focus in (("with a focus", FOCI[0]), ("with none", "")):
        request = BuildRequest(scratch / "corpus", scratch / name, focus)
        (figures, first), (_, second) = timed(request), timed(request)
        print(
            f"{name}: {figures.pages} pages, {figures.size / figures.source_size:.3%} of "
            f"{figures.documents:,} files "
            f"({figures.source_size / 1e6:,.0f} MB), "
            f"in {first:.1f} s after indexing; again in {second:.1f} s; "
            f"sound: {check_wiki(open_database(), request.out).is_sound}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wiki", type=Path)
    parser.add_argument("--files", type=int)
    options = parser.parse_args()
    with scratch_home() as scratch:
        if options.wiki:
            print(score(options.data, options.wiki))
        elif options.files:
            large(options.data, scratch, options.files)
        else:
            cases = [*((focus, None) for focus in FOCI), (FOCI[0], 0.1), (FOCI[0], 0.05)]
            for number, (focus, share) in enumerate(cases):
                out = scratch / str(number)
                _, seconds = timed(
                    BuildRequest(options.data / "benchmarks" / "cuad" / "contracts", out, focus, share)
                )
                print(f"{focus}\n  {score(options.data, out)}; {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
