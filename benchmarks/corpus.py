"""Indexing and searching a generated corpus, beside bare tantivy and ripgrep.

python -m benchmarks.corpus DATA_FOLDER [--files N]

Bare tantivy reads each file and indexes it whole with its English stemmer, on all cores and with the same
memory, and stores the path alone.
A query is eight words from one of the files. Ripgrep lists the files that hold the query's
longest word, with the files in the page cache. Memory is the peak sum over all processes.
"""

import argparse
import multiprocessing
import os
import random
import time
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import psutil
import tantivy

from dreamwell.search.index import WRITER_BYTES


def clocks():
    """Seconds on the wall, and of processor time in this process and the children that have ended."""
    return time.perf_counter(), sum(os.times()[:4])


def since(started):
    return [now - then for now, then in zip(clocks(), started, strict=True)]


def bare_tantivy(folder, index_folder):
    started = clocks()
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("path", stored=True, tokenizer_name="raw")
    builder.add_text_field("text", tokenizer_name="en_stem")
    index_folder.mkdir()
    writer = tantivy.Index(builder.build(), str(index_folder)).writer(WRITER_BYTES)
    for path in folder.glob("*/*"):
        writer.add_document(tantivy.Document(path=path.name, text=path.read_bytes().decode()))
    writer.commit()
    writer.wait_merging_threads()
    return since(started)


def dreamwell(folder):
    from dreamwell.database.connection import open_database
    from dreamwell.search.corpus import index_corpus

    database = open_database()
    started = clocks()
    report = index_corpus(database, folder)
    seconds = since(started)
    assert not report.skipped, report.skipped[:3]
    return seconds, report.documents, report.size, len(report.added) + len(report.changed)


def apart(function, *arguments):
    """The result of a call in a new process, and the peak memory of that process and its children."""
    peak = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(function, *arguments)
        while not wait([future], 0.2).done or not peak:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(True)))
    return future.result(), peak


def queries(folder, count):
    chance = random.Random(0)
    for path in chance.sample(sorted(folder.glob("*/*")), count):
        words = [word for word in path.read_text(encoding="utf-8").split() if word.isalpha()]
        yield " ".join(chance.choices(words, k=8))


def milliseconds(function, arguments):
    times = []
    for argument in arguments:
        started = time.perf_counter()
        assert function(argument), f"nothing found for {argument}"
        times.append(1000 * (time.perf_counter() - started))
    return times


def main():
    from benchmarks.corpus_files import generate
    from benchmarks.retrieval_peers import ripgrep, scratch_home
    from dreamwell.database.connection import open_database
    from dreamwell.documents.corpora import list_corpora
    from dreamwell.search.links import search_documents

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", type=int, default=350_000)
    options = parser.parse_args()
    with scratch_home() as scratch:
        folder = scratch / "corpus"
        started = time.perf_counter()
        generate(options.data, folder, options.files)
        print(f"generated in {time.perf_counter() - started:.0f} s", flush=True)
        (bare, bare_work), bare_peak = apart(bare_tantivy, folder, scratch / "bare")
        ((first, work), documents, size, _), peak = apart(dreamwell, folder)
        ((second, _), _, _, reread), _ = apart(dreamwell, folder)
        assert (documents, reread) == (options.files, 0)
        database = open_database()
        corpus = list_corpora(database)[0]
        stored = sum(path.stat().st_size for path in corpus.derived.iterdir())
        print(f"{documents:,} files, {size / 1e6:,.0f} MB; the index takes {stored / 1e6:,.0f} MB")
        print(f"indexing: {first:.1f} s, {first / bare:.2f} times bare tantivy's {bare:.1f} s")
        print(f"processor time: {work:.1f} s, {work / bare_work:.2f} times bare tantivy's {bare_work:.1f} s")
        print(f"memory: {peak / 1e6:,.0f} MB (bare tantivy {bare_peak / 1e6:,.0f} MB)")
        print(f"nothing changed: {second:.2f} s, 1/{first / second:.0f} of the first run", flush=True)
        asked = list(queries(folder, min(100, options.files)))
        ours = milliseconds(lambda query: search_documents(database, corpus, query), asked)[10:]
        theirs = milliseconds(
            lambda query: ripgrep([max(query.split(), key=len)], folder, "-l"), asked[9:17]
        )[1:]
        print(
            f"warm query: median {median(ours):.1f} ms, 95th percentile {quantiles(ours, n=20)[-1]:.1f} ms;",
            f"{median(theirs) / median(ours):.0f} times as fast as ripgrep's {median(theirs):,.0f} ms",
        )


if __name__ == "__main__":
    main()
