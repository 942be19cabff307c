"""How many stale notes the audit catches, and how many true ones it touches, on Memora.

    python -m benchmarks.memora DATA_FOLDER [PERSONA] [--show]

The notes are one plain sentence for each preference and to-do as it stood at a cut through the
sessions, and the sessions after the cut are the record. The dream sees no label. Halfway is the
headline; the other cuts add cases, and are not independent of it.
"""

import json
import sys
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.folders import dream

CUTS = (0.5, 0.2, 0.35, 0.65, 0.8)
SENTENCES = {
    "like": "The user likes {}.",
    "dislike": "The user dislikes {}.",
    "todo": "The user needs to {}.",
}


def state(sessions: list[dict]) -> set[tuple[str, str]]:
    """Each item with its stance, after these sessions."""
    items: dict[str, str] = {}
    for session in sessions:
        details = session["operation_details"] or {}
        if session["session_type"] == "preference":
            item, stance = details["item"], details["preference"]
        elif details.get("category") == "todo_list":
            task = details["item"]["description"]
            item, stance = task[0].lower() + task[1:], "todo"
        else:
            continue
        items.pop(details.get("old_item"), None)
        items[item] = stance
        if session["operation"] == "delete":
            del items[item]
    return set(items.items())


def write_transcripts(sessions: list[dict], folder: Path) -> None:
    for number, session in enumerate(sessions):
        time = datetime.fromisoformat(session["date"]) + timedelta(minutes=number)
        messages = [
            {
                "role": "user" if turn["speaker"] == "user_agent" else "assistant",
                "content": turn["message"],
                "timestamp": f"{time.isoformat()}Z",
            }
            for turn in session["conversation"]
        ]
        (folder / f"{number:04}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in messages))


def measure(file: Path, cut: float, show: bool = False) -> Counter[str]:
    sessions = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    middle = int(len(sessions) * cut)
    noted, final = sorted(state(sessions[:middle])), state(sessions)
    text = "".join(f"- {SENTENCES[stance].format(item)}\n" for item, stance in noted)
    with tempfile.TemporaryDirectory() as scratch:
        memory, record = Path(scratch, "memory"), Path(scratch, "sessions")
        memory.mkdir()
        record.mkdir()
        (memory / "user.md").write_text(text, encoding="utf-8")
        write_transcripts(sessions[middle:], record)
        report = dream(memory, "--sessions", str(record))
        before, after = text.splitlines(), Path(report["output"], "user.md")
        kept = after.read_text(encoding="utf-8").splitlines() if after.exists() else []
    # One change can retire several claims, and names the line of the first.
    touched = {line: "was changed" for line, claim in enumerate(before, 1) if claim not in kept}
    touched |= {
        change["line"]: change["summary"] for change in report["changes"] if change["path"] == "user.md"
    }
    counts: Counter[str] = Counter()
    for line, item in enumerate(noted, 1):
        kind = "true" if item in final else "stale"
        counts.update([kind, f"{kind} touched"] if line in touched else [kind])
        if show and (kind == "true") == (line in touched):
            print(f"  {kind}: {item} {touched.get(line, 'was missed')}")
    return counts


def main(folder: str, *options: str) -> None:
    persona = next((option for option in options if option != "--show"), "")
    for file in sorted(Path(folder, "benchmarks", "memora").glob(f"{persona}*.sessions.jsonl")):
        counts = [measure(file, cut, "--show" in options) for cut in CUTS]
        for name, each in (("halfway", counts[0]), ("five cuts", sum(counts, Counter()))):
            print(
                f"{file.name.partition('.')[0]}, {name}:"
                f" caught {each['stale touched']} of {each['stale']} stale,"
                f" touched {each['true touched']} of {each['true']} true"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
