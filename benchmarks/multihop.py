"""Passage recall@5 on questions that need several passages, beside plain BM25.

python -m benchmarks.multihop DATA_FOLDER

Each passage is a Markdown file with its title as the heading. Recall is the share of a question's
supporting passages among the first five.
"""

import argparse
import json
from pathlib import Path
from statistics import mean

from benchmarks.retrieval_peers import Bm25, scratch_home
from dreamwell.database.connection import open_database
from dreamwell.search.corpus import index_corpus
from dreamwell.search.links import search_documents


def hotpotqa(folder):
    corpus = json.loads((folder / "hotpotqa_train_corpus.json").read_bytes())
    numbers = {title: number for number, title in enumerate(corpus)}
    rows = json.loads((folder / "hotpotqa_train.json").read_bytes())
    questions = [(row["question"], {numbers[title] for title, _ in row["supporting_facts"]}) for row in rows]
    return [(title, "".join(sentences)) for title, sentences in corpus.items()], questions


def musique(folder):
    corpus = json.loads((folder / "musique_train_corpus.json").read_bytes())
    numbers = {(row["title"], row["text"]): number for number, row in enumerate(corpus)}
    questions = [
        (
            row["question"],
            {
                numbers[one["title"], one["paragraph_text"]]
                for one in row["paragraphs"]
                if one["is_supporting"]
            },
        )
        for row in json.loads((folder / "musique_train.json").read_bytes())
    ]
    return [(row["title"], row["text"]) for row in corpus], questions


def measure(name, passages, questions, scratch):
    folder = scratch / name
    folder.mkdir()
    for number, (title, text) in enumerate(passages):
        (folder / f"{number:05}.md").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
    database = open_database()
    corpus = index_corpus(database, folder).corpus
    bm25 = Bm25([f"{title}\n{text}" for title, text in passages])

    def ours(question, follow):
        return [int(hit.source[:5]) for hit in search_documents(database, corpus, question, 5, follow=follow)]

    systems = {
        "bm25s": lambda question: bm25.top(question, 5),
        "Dreamwell without links": lambda question: ours(question, False),
        "Dreamwell": lambda question: ours(question, True),
    }
    print(f"\n{name}: {len(passages)} passages, {len(questions)} questions")
    print(f"{'':26}{'recall@5':>10}{'1st half':>10}{'2nd half':>10}{'all found':>11}")
    recalls = {}
    for system, rank in systems.items():
        found = [100 * len(gold & set(rank(question))) / len(gold) for question, gold in questions]
        half, recalls[system] = len(found) // 2, mean(found)
        whole = 100 * found.count(100) / len(found)
        print(
            f"{system:26}{mean(found):10.1f}{mean(found[:half]):10.1f}{mean(found[half:]):10.1f}{whole:11.1f}"
        )
    print(f"gain over bm25s: {recalls['Dreamwell'] - recalls['bm25s']:+.1f} points")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "benchmarks" / "multihop"
    with scratch_home() as scratch:
        measure("HotpotQA", *hotpotqa(folder), scratch)
        measure("MuSiQue", *musique(folder), scratch)


if __name__ == "__main__":
    main()
