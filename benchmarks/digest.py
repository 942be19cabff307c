"""What a model is shown: its size, and whether the evidence for known lessons and stale notes is in it.

python -m benchmarks.digest DATA
"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path

from dreamwell.database.connection import open_database
from dreamwell.dream import sources
from dreamwell.dream.inputs import open_record
from dreamwell.dream.model.forecast import forecast
from dreamwell.dream.model.readers import reading_tasks
from dreamwell.dream.model.steps import plan
from dreamwell.dream.pipeline import apply_rules
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.run import begin
from dreamwell.notes.catalog import create_store
from dreamwell.notes.store import write
from dreamwell.progress import silent
from dreamwell.sessions.importing import add_messages
from dreamwell.settings import Settings
from dreamwell.tasks.prices import estimate, estimate_tokens

CHEAP, STRONG = "anthropic:claude-haiku-5-5", "anthropic:claude-sonnet-5-5"


def batches_of(database, found):
    dream, notes = begin(database, found, Options())
    record = open_record(database, found.store, dream, notes)
    rules = apply_rules(record, Runner())
    return record, rules, plan(record, rules, {}, set(notes), Settings(), "agent")


def lessons(data, project):
    """The citations of each lesson in the data's README."""
    section = (data / "README.md").read_text(encoding="utf-8").split(f"### {project}\n")[1].split("###")[0]
    for row in re.findall(r"^\| \d+ \|.*", section, re.MULTILINE):
        cited, session = [], ""
        for id, line in re.findall(r"(?:\b([0-9a-f]{8}):|, |-> )(\d+)\b(?![a-f:])", row.split("|")[3]):
            session = id or session
            cited += [(session, int(line))] if session else []
        yield cited


def project(database, data, name):
    folder = data / "transcripts" / "claude-code" / name
    found = sources.named(database, None, [folder], [folder / "project-files" / "CLAUDE.md.txt"], silent)
    record, rules, batches = batches_of(database, found)
    text = sum(estimate_tokens(event.text) for each in record.sessions for event in record.events(each.id))
    size = sum(trace.size for trace in record.traces)
    tasks = reading_tasks(record, "", batches, rules)
    tokens = [estimate([task], CHEAP, Settings()).input_tokens for task in tasks]
    whole = forecast(tokens, CHEAP, Settings(organiser_model=STRONG))
    shown = set(
        re.findall(r"^([0-9a-f]{8}):(\d+) ", "\n".join(each.digest for each in batches), re.MULTILINE)
    )
    held = {
        (session, str(event.line)) for id, session in record.short_ids.items() for event in record.events(id)
    }
    # A citation of a line that holds no conversation, or of another project, cannot be in any digest.
    cited = [[each for each in lesson if (each[0], str(each[1])) in held] for lesson in lessons(data, name)]
    inside = [[(session, str(line)) in shown for session, line in lesson] for lesson in cited]
    print(f"{name}: {size / 1e6:.1f} MB of text, {text:,} tokens")
    print(f"  {len(batches)} readers read {sum(tokens):,} tokens (1/{text / sum(tokens):.1f})")
    print(f"  whole dream, estimated: {whole.input_tokens:,} tokens (1/{text / whole.input_tokens:.1f})")
    print(
        f"  at Haiku and Sonnet prices: ${whole.cost_usd:.2f}, "
        f"or ${whole.cost_usd * 12e6 / size:.2f} for 12 MB"
    )
    print(f"  lessons with all cited lines in the digests: {sum(map(all, inside))} of {len(inside)}")
    print(f"  with any: {sum(map(any, inside))}; lines: {sum(map(sum, inside))} of {sum(map(len, inside))}")
    for number, (lesson, marks) in enumerate(zip(cited, inside, strict=True), 1):
        if not all(marks):
            print(
                f"    lesson {number} lacks",
                *(f"{s}:{n}" for (s, n), ok in zip(lesson, marks, strict=True) if not ok),
            )


def knowledge_updates(database, data):
    """Each older statement is a note. Every other turn of the set is a session, in a shuffled order."""
    file = data / "benchmarks" / "longmemeval" / "evidence_turns.jsonl"
    store, pairs, sessions = create_store(database, "longmemeval"), [], []
    for row in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        own = [
            (f"{row['question_id']}-{number}", each["turns"])
            for number, each in enumerate(row["evidence_sessions"])
        ]
        if row["question_type"] == "knowledge-update" and len(own) == 2:
            path = f"note-{len(pairs)}.md"
            text = " ".join(" ".join(turn["content"] for turn in own.pop(0)[1]).split())
            write(database, store, path, f"- {text}\n".encode(), None, "benchmark")
            pairs.append((path, own[0][0]))
        sessions += [each for each in own if each[1]]
    random.Random(0).shuffle(sessions)
    for id, turns in sessions:
        add_messages(database, store, turns, id)
    _, _, batches = batches_of(database, sources.Sources(store))
    met = sum(
        any(id in each.sessions and f"[{path}:1]" in each.claims for each in batches) for path, id in pairs
    )
    carried = sum(each.claims.count("[note-") for each in batches) / len(batches)
    print(f"LongMemEval: {met} of {len(pairs)} updates reach the task of their old note")
    print(f"  among {len(sessions)} sessions, in {len(batches)} tasks of {carried:.0f} notes each")


def main(data):
    with tempfile.TemporaryDirectory() as home:
        database = open_database(home)
        for name in ("context-evaluator", "entireio-cli"):
            project(database, data, name)
        knowledge_updates(database, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
