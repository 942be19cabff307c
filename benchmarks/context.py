"""One turn's context: whether it holds what an answer needs (LoCoMo), and what it costs beside a search.

python -m benchmarks.context DATA_FOLDER [--only locomo|speed] [--mem0 PYTHON --minilm FOLDER]

LoCoMo: categories 1-4, with no model and so with no facts. The figure is the share of questions for which
every evidence turn is inside 8,000 characters. For a context, those count its headings, dates and citations,
and a turn must be among its sources and stand in its text whole. For a search, they count the hits' texts
alone, best first, and an excerpt passes for its turn. The context has its default budget. The ranking's
weights were fitted on the first three conversations of the published set, with the next two in view.

Speed: the median of warm calls, made in turns so that other load falls on all alike. A search has ten hits.

mem0 gets each turn or fact as one memory, with `infer=False`, in its local Qdrant. That is its base install:
its extraction needs a model, and its keyword and entity scores need further packages. Install it apart:

    python -m venv PLACE && PLACE/bin/pip install mem0ai==2.2.1 onnxruntime tokenizers==0.23.3 huggingface_hub
    PLACE/bin/hf download Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model.onnx --local-dir FOLDER
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import mean, median

from benchmarks.context_facts import fill, questions_about
from benchmarks.retrieval import sessions_of, turns_of
from benchmarks.retrieval_peers import answering, scratch_home
from dreamwell import Memory
from dreamwell.text import squeeze

CHARACTERS, HITS, TIMED = 8000, 150, 100
FITTED_ON = ("conv-26", "conv-30", "conv-41")
SIZES = (50, 5000)


@contextmanager
def mem0_with(python, minilm, scratch, texts):
    """Yields a search of these texts, which returns its seconds and what it found."""
    folder = tempfile.mkdtemp(dir=scratch)
    command = [python, Path(__file__).with_name("context_mem0.py"), minilm, folder]
    with answering(command, MEM0_TELEMETRY="False", MEM0_DIR=folder, HOME=folder, USERPROFILE=folder) as ask:
        ask(json.dumps(["add", "user", texts]))
        yield lambda query, hits: ask(json.dumps(["search", "user", query, hits]))


def within_budget(hits):
    """Takes pairs of a name and a text, and returns the names of the first that fit."""
    names, used = set(), 0
    for name, text in hits:
        used += len(text)
        if used > CHARACTERS:
            break
        names.add(name)
    return names


def held_by_context(memory, question, evidence):
    text = memory.context(question)
    if len(text) > CHARACTERS:
        raise SystemExit(f"a context has {len(text)} characters")
    cited = {(source.source, source.line) for source in text.sources}
    return all(
        (turn.session, turn.line) in cited and squeeze(turn.message["content"]) in text for turn in evidence
    )


def conversation_run(sample, mem0):
    """Returns, for each system, whether it held all the evidence of each question."""
    turns = {turn.id: turn for turn in turns_of(sample["conversation"])}
    memory = Memory(sample["sample_id"])
    for session, own in sessions_of(turns.values()).items():
        memory.add_session([turn.message for turn in own], session)
    held = defaultdict(list)
    with mem0([turn.text for turn in turns.values()]) as search_mem0:
        for qa in sample["qa"]:
            if qa["category"] > 4 or not qa["evidence"] or not set(qa["evidence"]) <= turns.keys():
                continue
            question, evidence = qa["question"], [turns[id] for id in qa["evidence"]]
            held["context"].append(held_by_context(memory, question, evidence))
            hits = memory.search(question, limit=HITS)
            found = within_budget(((hit.source, hit.line), hit.text) for hit in hits)
            held["search"].append(all((turn.session, turn.line) in found for turn in evidence))
            if search_mem0:
                found = within_budget((text, text) for text in search_mem0(question, HITS)[1])
                held["mem0"].append(all(turn.text in found for turn in evidence))
    return held


def locomo(data, mem0):
    samples = json.loads(next((data / "benchmarks" / "locomo").glob("locomo*.json")).read_bytes())
    runs = {sample["sample_id"]: conversation_run(sample, mem0) for sample in samples}
    groups = {
        "all": list(runs.values()),
        "fitted on": [run for id, run in runs.items() if id in FITTED_ON],
        "the others": [run for id, run in runs.items() if id not in FITTED_ON],
    }
    groups = {name: group for name, group in groups.items() if group}
    print(
        f"\n{'LoCoMo, all evidence held, %':30}{''.join(f'{name:>12}' for name in groups)}  by conversation"
    )
    counts = [sum(len(run["search"]) for run in group) for group in groups.values()]
    print(f"{'questions':30}{''.join(f'{count:12}' for count in counts)}")
    for system in groups["all"][0]:
        shares = [100 * mean(held for run in group for held in run[system]) for group in groups.values()]
        each = [f"{100 * mean(run[system]):.1f}" for run in runs.values()]
        print(f"{system:30}{''.join(f'{share:12.1f}' for share in shares)} ", *each, flush=True)


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def speed(mem0):
    print(f"\n{'Warm, ms':14}{'search':>9}{'context':>9}{'times':>7}{'mem0':>9}")
    for size in SIZES:
        memory = Memory(f"person-{size}")
        facts = fill(memory, size)
        times = defaultdict(list)
        with mem0(facts) as search_mem0:
            # The first call builds the index, and the median passes over it.
            for question in questions_about(facts, TIMED):
                times["search"].append(seconds(memory.search, question))
                times["context"].append(seconds(memory.context, question))
                if search_mem0:
                    times["mem0"].append(search_mem0(question, 10)[0])
        search, ours, *theirs = (1000 * median(own) for own in times.values())
        row = f"{f'{size:,} facts':14}{search:9.1f}{ours:9.1f}{ours / search:7.2f}"
        print(row + "".join(f"{milliseconds:9.1f}" for milliseconds in theirs), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["locomo", "speed"])
    parser.add_argument("--mem0", type=Path, metavar="PYTHON", help="the Python that has mem0")
    parser.add_argument("--minilm", type=Path, metavar="FOLDER", help="the model that mem0 needs")
    options = parser.parse_args()
    if options.mem0 and not (options.minilm and (options.minilm / "onnx" / "model.onnx").is_file()):
        parser.error("--mem0 needs --minilm, a folder that holds onnx/model.onnx")
    with scratch_home() as scratch:
        mem0 = partial(mem0_with, options.mem0, options.minilm, scratch) if options.mem0 else without_mem0
        if options.only != "speed":
            locomo(options.data, mem0)
        if options.only != "locomo":
            speed(mem0)


def without_mem0(texts):
    return nullcontext()


if __name__ == "__main__":
    main()
