"""Finding the right sessions (LoCoMo) and Chinese passages (CMRC 2018), beside bm25s, ripgrep and mempalace.

python -m benchmarks.retrieval DATA_FOLDER [--mempalace PYTHON --minilm FOLDER]

Dreamwell is run as a user runs it: `dreamwell import`, then `dreamwell search -` through a pipe.

LoCoMo: categories 1-4, each conversation a store and each of its sessions a file of chat messages, a
message being its speaker's name, its text and its picture's caption. Any@5 and All@5: any, or all, of the
needed sessions are among the first five distinct sessions of 100 hits (for mempalace, of 30 two-turn
chunks). R@10: the share of the needed turns among the first ten. Ripgrep looks for the query's words and
ranks lines by how many they hold. Import is the time from files to a first answer, with the start-up of
every process. Query is the median for ten hits, over each conversation's first 30 questions, once warm.

mempalace is slow, so it gets a table of its own, on the first two conversations. Install it apart:

    python -m venv PLACE && PLACE/bin/pip install mempalace==3.11.0 tokenizers==0.23.3
    PLACE/bin/hf download Xenova/all-MiniLM-L6-v2 --local-dir FOLDER --exclude "onnx/model_*"
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.retrieval_peers import (
    DREAMWELL,
    Bm25,
    answering,
    chinese,
    ripgrep_ranking,
    scratch_home,
)

HITS, CHUNKS, TIMED = 100, 30, 30


class Turn(NamedTuple):
    id: str
    session: str
    line: int
    message: dict

    @property
    def text(self):
        return " ".join(f"{self.message['name']}: {self.message['content']}".split())


class Row(NamedTuple):
    all_at_5: float
    import_seconds: float
    query_seconds: float


def turns_of(conversation):
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        when = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for line, turn in enumerate(conversation[session], 1):
            message = {
                "role": "user" if turn["speaker"] == conversation["speaker_a"] else "assistant",
                "name": turn["speaker"],
                "content": f"{turn['text']} {turn.get('blip_caption', '')}".strip(),
                "timestamp": when.replace(tzinfo=UTC).isoformat(),
            }
            yield Turn(turn["dia_id"], session, line, message)


def sessions_of(turns):
    return {session: list(own) for session, own in groupby(turns, lambda turn: turn.session)}


def write_files(folder, texts):
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    return folder


def searching(stack, limit, *flags):
    ask = stack.enter_context(answering([*DREAMWELL, "search", "-", "--limit", str(limit), *flags]))
    return lambda query: ask(query)["hits"]


def import_sessions(folder, sessions):
    """Returns the flags that name their store."""
    files = {f"{name}.jsonl": "".join(f"{json.dumps(m)}\n" for m in said) for name, said in sessions.items()}
    store = ["--store", folder.name]
    command = [*DREAMWELL, "import", write_files(folder / "sessions", files), *store]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return store


def dreamwell_over(turns, folder, stack):
    store = import_sessions(folder, {id: [t.message for t in own] for id, own in sessions_of(turns).items()})
    numbers = {(turn.session, turn.line): number for number, turn in enumerate(turns)}
    searches = {}

    def rank(query, n):
        if n not in searches:
            searches[n] = searching(stack, n, *store)
        return [numbers[hit["source"], hit["line"]] for hit in searches[n](query)]

    return rank


def mempalace_over(python, minilm, turns, folder, stack):
    """Its own format for a transcript, in which `>` opens each exchange."""
    sessions = sessions_of(turns)
    files = {
        f"{session}.txt": "".join(f"> {t.text}\n" if t.line % 2 else f"{t.text}\n\n" for t in own)
        for session, own in sessions.items()
    }
    # Chroma would fetch the same model from a server of its own.
    model = folder / ".cache" / "chroma" / "onnx_models" / "all-MiniLM-L6-v2" / "onnx"
    model.mkdir(parents=True)
    for file in [*minilm.glob("*.json"), minilm / "vocab.txt", minilm / "onnx" / "model.onnx"]:
        shutil.copyfile(file, model / file.name)
    driver = Path(__file__).with_name("retrieval_mempalace.py")
    command = [python, driver, write_files(folder / "sessions", files), folder / "palace"]
    homes = dict.fromkeys(("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(folder))
    ask = stack.enter_context(answering(command, **homes, ANONYMIZED_TELEMETRY="False"))
    numbers = {turn.id: number for number, turn in enumerate(turns)}

    def rank(query, n):
        found = []
        for file, text in ask(json.dumps([query, min(n, CHUNKS)])):
            pieces = [line.removeprefix("> ").strip() for line in text.splitlines() if line.strip()]
            own = sessions[Path(file).stem]
            # A long exchange is cut, so a line may be part of a turn.
            found += [numbers[t.id] for piece in pieces for t in [t for t in own if piece in t.text][:1]]
        return list(dict.fromkeys(found))

    return rank


def bm25_over(levels, turns, folder, stack):
    """The sum of each turn's z-scores at these levels."""
    sessions = {session: [turn.text for turn in own] for session, own in sessions_of(turns).items()}
    texts = {
        "turn": [turn.text for turn in turns],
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
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    return [word for word in re.findall(r"\w+", query.lower()) if word not in STOPWORDS_EN_PLUS]


def locomo(folder, scratch, mempalace):
    systems = {
        "ripgrep": lambda turns, folder, stack: ripgrep_over([t.text for t in turns], folder, keywords),
        "bm25s, turn": partial(bm25_over, ("turn",)),
        "bm25s, 3-turn window": partial(bm25_over, ("window",)),
        "bm25s, session": partial(bm25_over, ("session",)),
        "bm25s, sum of the three": partial(bm25_over, ("turn", "window", "session")),
        "Dreamwell": dreamwell_over,
    }
    samples = json.loads(next(folder.glob("locomo*.json")).read_bytes())
    rows = table(systems, samples, scratch)
    gain = rows.pop("Dreamwell").all_at_5 - max(row.all_at_5 for row in rows.values())
    print(f"All@5 over the best of the others: {gain:+.1f} points")
    if mempalace:
        theirs, ours = table(
            {"mempalace": mempalace, "Dreamwell": dreamwell_over}, samples[:2], scratch
        ).values()
        print(
            f"Dreamwell imports {theirs.import_seconds / ours.import_seconds:.0f} times as fast, "
            f"and answers {theirs.query_seconds / ours.query_seconds:.0f} times as fast"
        )


def table(systems, samples, scratch):
    title, rows = f"LoCoMo, {len(samples)} conversations", {}
    print(f"\n{title:28}Any@5  All@5   R@10  import s  query ms  questions  All@5 by conversation")
    for name, build in systems.items():
        imports, scores, times = zip(
            *(conversation_run(each, build, scratch) for each in samples), strict=True
        )
        anys, every, recalls = zip(*(score for own in scores for score in own), strict=True)
        row = rows[name] = Row(100 * mean(every), sum(imports), median(t for own in times for t in own))
        print(
            f"{name:26}{100 * mean(anys):7.1f}{row.all_at_5:7.1f}{100 * mean(recalls):7.1f}"
            f"{row.import_seconds:10.2f}{1000 * row.query_seconds:10.2f}{len(anys):11} ",
            *(f"{100 * mean(score[1] for score in own):.1f}" for own in scores),
            flush=True,
        )
    return rows


def conversation_run(sample, build, scratch):
    turns = list(turns_of(sample["conversation"]))
    numbers = {turn.id: number for number, turn in enumerate(turns)}
    questions = [
        (each["question"], {numbers[id] for id in each["evidence"]})
        for each in sample["qa"]
        if each["category"] <= 4 and each["evidence"] and set(each["evidence"]) <= numbers.keys()
    ]
    with ExitStack() as stack:
        started = time.perf_counter()
        rank = build(turns, Path(tempfile.mkdtemp(dir=scratch)), stack)
        rank("the first search", 10)
        imported, scores, times = time.perf_counter() - started, [], []
        for question, _ in questions[:TIMED]:
            started = time.perf_counter()
            rank(question, 10)
            times.append(time.perf_counter() - started)
        for question, gold in questions:
            ranked, needed = rank(question, HITS), {turns[number].session for number in gold}
            first = set(list(dict.fromkeys(turns[number].session for number in ranked))[:5])
            scores.append((bool(needed & first), needed <= first, len(gold & set(ranked[:10])) / len(gold)))
    return imported, scores, times


def cmrc(folder, scratch):
    articles = json.loads(next(folder.glob("cmrc2018*.json")).read_bytes())["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    texts = [paragraph["context"] for paragraph in paragraphs]
    questions = [(qa["question"], number) for number, one in enumerate(paragraphs) for qa in one["qas"]]
    named = {f"{number:05}": text for number, text in enumerate(texts)}
    store = import_sessions(scratch, {id: [{"role": "user", "content": text}] for id, text in named.items()})
    files = write_files(scratch / "passages", {f"{id}.md": text for id, text in named.items()})
    print(f"\n{'CMRC 2018':30}{'R@1':>7}{'R@5':>7}  {len(texts)} passages, {len(questions)} questions")
    with ExitStack() as stack:

        def numbered(*flags):
            search = searching(stack, 5, *flags)
            return lambda query, n: [int(hit["source"][:5]) for hit in search(query)]

        systems = {
            "ripgrep, pairs": ripgrep_over(texts, scratch / "rg", partial(re.findall, r"(?=(\w\w))")),
            "bm25s, characters and pairs": Bm25(texts, chinese).top,
            "Dreamwell, as sessions": numbered(*store),
            "Dreamwell, as notes": numbered("--memory", files),
            "Dreamwell, as documents": numbered("--documents", files),
        }
        for name, rank in systems.items():
            found = [(gold, rank(question, 5)) for question, gold in questions]
            recalls = (100 * mean(gold in top[:n] for gold, top in found) for n in (1, 5))
            print(f"{name:30}" + "".join(f"{recall:7.1f}" for recall in recalls), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["locomo", "cmrc2018"])
    parser.add_argument("--mempalace", type=Path, metavar="PYTHON", help="the Python that has mempalace")
    parser.add_argument("--minilm", type=Path, metavar="FOLDER", help="the model that mempalace needs")
    options = parser.parse_args()
    if options.mempalace and not (options.minilm and (options.minilm / "onnx" / "model.onnx").is_file()):
        parser.error("--mempalace needs --minilm, a folder that holds onnx/model.onnx")
    mempalace = options.mempalace and partial(mempalace_over, options.mempalace, options.minilm)
    with scratch_home() as scratch:
        for name, run in {"locomo": partial(locomo, mempalace=mempalace), "cmrc2018": cmrc}.items():
            if options.only in (None, name):
                run(options.data / "benchmarks" / name, scratch)


if __name__ == "__main__":
    main()
