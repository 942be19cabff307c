"""Finding the right sessions (LoCoMo) and Chinese passages (CMRC 2018), beside bm25s and ripgrep.

python -m benchmarks.retrieval DATA_FOLDER

LoCoMo: categories 1-4, each conversation a store and each of its sessions a file of chat messages, a
message being `speaker: text` and its picture's caption. Any@5 and All@5: any, or all, of the needed
sessions are among the first five distinct sessions of 100 hits. R@10: the share of the needed turns among
ten hits. Ripgrep looks for the query's words and ranks lines by how many they hold.
"""

import argparse
import json
import re
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.retrieval_peers import STOPWORDS_EN_PLUS, Bm25, chinese, ripgrep_ranking, scratch_home
from dreamwell.database.connection import open_database
from dreamwell.notes.store import write
from dreamwell.notes.stores import create_store
from dreamwell.search.corpus import index_corpus
from dreamwell.search.links import search_documents
from dreamwell.search.query import Searcher
from dreamwell.sessions.importing import add_messages

HITS = 100


class Turn(NamedTuple):
    id: str
    session: str
    line: int
    message: dict


def turns_of(conversation):
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        when = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for line, turn in enumerate(conversation[session], 1):
            message = {
                "role": "user" if turn["speaker"] == conversation["speaker_a"] else "assistant",
                "content": f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".strip(),
                "timestamp": when.replace(tzinfo=UTC).isoformat(),
            }
            yield Turn(turn["dia_id"], session, line, message)


def dreamwell_over(turns):
    database = open_database()
    store = create_store(database, "conversation")
    for session in dict.fromkeys(turn.session for turn in turns):
        add_messages(database, store, [turn.message for turn in turns if turn.session == session], id=session)
    searcher = Searcher(database, [store])
    searcher.search("the first search builds the index")
    numbers = {(turn.session, turn.line): number for number, turn in enumerate(turns)}
    return lambda query, n: [numbers[hit.source, hit.line] for hit in searcher.search(query, n)]


def bm25_over(turns, *levels):
    """The sum of each turn's z-scores at these levels."""
    sessions = {turn.session: [] for turn in turns}
    for turn in turns:
        sessions[turn.session].append(turn.message["content"])
    texts = {
        "turn": [turn.message["content"] for turn in turns],
        "window": [" ".join(sessions[turn.session][max(turn.line - 2, 0) : turn.line + 1]) for turn in turns],
        "session": [" ".join(session) for session in sessions.values()],
    }
    owners = [list(sessions).index(turn.session) for turn in turns]
    indexes = {level: Bm25(texts[level]) for level in levels}

    def rank(query, n):
        total = 0
        for level, index in indexes.items():
            scores = index.scores(query)[owners if level == "session" else ...]
            total += (scores - scores.mean()) / (scores.std() or 1)
        # With sessions alone, the turns of the first few would fill any limit.
        return (-total).argsort(kind="stable")[: None if levels == ("session",) else n].tolist()

    return rank


def ripgrep_over(texts, folder, words):
    folder.mkdir(exist_ok=True)
    (folder / "texts.txt").write_text("\n".join(" ".join(text.split()) for text in texts), encoding="utf-8")
    return lambda query, n: ripgrep_ranking(words(query), folder)[:n]


def keywords(query):
    return [word for word in re.findall(r"\w+", query.lower()) if word not in STOPWORDS_EN_PLUS]


def locomo(folder, scratch):
    systems = {
        "ripgrep": lambda turns: ripgrep_over(
            [t.message["content"] for t in turns], scratch / "rg", keywords
        ),
        "bm25s, turn": lambda turns: bm25_over(turns, "turn"),
        "bm25s, 3-turn window": lambda turns: bm25_over(turns, "window"),
        "bm25s, session": lambda turns: bm25_over(turns, "session"),
        "bm25s, sum of the three": lambda turns: bm25_over(turns, "turn", "window", "session"),
        "Dreamwell": dreamwell_over,
    }
    samples = json.loads(next(folder.glob("locomo*.json")).read_bytes())
    print(f"\n{'LoCoMo':28}Any@5  All@5   R@10  ingest s  query ms  All@5 by conversation")
    alls = {}
    for name, build in systems.items():
        runs = [conversation_run(sample, build) for sample in samples]
        anys, every, recalls, seconds = zip(*(row for _, rows in runs for row in rows), strict=True)
        alls[name] = 100 * mean(every)
        print(
            f"{name:26}{100 * mean(anys):7.1f}{alls[name]:7.1f}{100 * mean(recalls):7.1f}"
            f"{sum(ingest for ingest, _ in runs):10.2f}{1000 * median(seconds):10.2f} ",
            *(f"{100 * mean(row[1] for row in rows):.1f}" for _, rows in runs),
        )
    gain = alls.pop("Dreamwell") - max(alls.values())
    print(f"{len(anys)} questions; All@5 over the best of the others: {gain:+.1f} points")


def conversation_run(sample, build):
    turns = list(turns_of(sample["conversation"]))
    numbers = {turn.id: number for number, turn in enumerate(turns)}
    started = time.perf_counter()
    rank = build(turns)
    ingest, rows = time.perf_counter() - started, []
    for question in sample["qa"]:
        if question["category"] > 4 or not question["evidence"] or set(question["evidence"]) - numbers.keys():
            continue
        gold = {numbers[id] for id in question["evidence"]}
        needed = {turns[number].session for number in gold}
        first = set(
            list(dict.fromkeys(turns[number].session for number in rank(question["question"], HITS)))[:5]
        )
        started = time.perf_counter()
        ten = rank(question["question"], 10)[:10]
        seconds = time.perf_counter() - started
        rows.append((bool(needed & first), needed <= first, len(gold.intersection(ten)) / len(gold), seconds))
    return ingest, rows


def cmrc(folder, scratch):
    articles = json.loads(next(folder.glob("cmrc2018*.json")).read_bytes())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    texts = [paragraph["context"] for paragraph in paragraphs]
    questions = [(qa["question"], number) for number, one in enumerate(paragraphs) for qa in one["qas"]]
    database = open_database()
    sessions, notes = create_store(database, "sessions"), create_store(database, "notes")
    (scratch / "passages").mkdir()
    for number, text in enumerate(texts):
        add_messages(database, sessions, [{"role": "user", "content": text}], id=f"{number:05}")
        write(database, notes, f"{number:05}.md", text.encode(), None, "benchmark")
        (scratch / "passages" / f"{number:05}.md").write_bytes(text.encode())
    corpus = index_corpus(database, scratch / "passages").corpus

    def numbered(search):
        return lambda query, n: [int(hit.source[:5]) for hit in search(query, n)]

    systems = {
        "ripgrep, pairs": ripgrep_over(texts, scratch / "rg", lambda query: re.findall(r"(?=(\w\w))", query)),
        "bm25s, characters and pairs": Bm25(texts, chinese).top,
        "Dreamwell, as sessions": numbered(Searcher(database, [sessions]).search),
        "Dreamwell, as notes": numbered(Searcher(database, [notes]).search),
        "Dreamwell, as documents": numbered(lambda query, n: search_documents(database, corpus, query, n)),
    }
    print(f"\n{'CMRC 2018':30}{'R@1':>7}{'R@5':>7}  {len(texts)} passages, {len(questions)} questions")
    for name, rank in systems.items():
        found = [(gold, rank(question, 5)) for question, gold in questions]
        print(
            f"{name:30}"
            + "".join(f"{100 * mean(gold in top[:n] for gold, top in found):7.1f}" for n in (1, 5))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["locomo", "cmrc2018"])
    options = parser.parse_args()
    with scratch_home() as scratch:
        for name, run in {"locomo": locomo, "cmrc2018": cmrc}.items():
            if options.only in (None, name):
                run(options.data / "benchmarks" / name, scratch)


if __name__ == "__main__":
    main()
