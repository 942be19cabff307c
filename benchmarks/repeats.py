"""How many of a project's later repeats a dream over its earlier sessions covers, and when its cues arrive.

    python -m benchmarks.repeats PROJECT WORK [--model M]

PROJECT holds `early/`, `late/`, `CLAUDE.md.txt` and `key.json`, which lists the repeated lessons.
WORK is a folder for this run. Run the command again until it prints the figures: it stops whenever it needs
answers, and says which. Whoever answers the dream's tasks must have seen neither the key nor `late`. The
matching and the stops are for other models to judge, which have seen none of the dream's work.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from dreamwell.database.connection import open_database
from dreamwell.dream.journal import load_dream
from dreamwell.dream.model.digest import ends
from dreamwell.dream.record import Record
from dreamwell.notes.catalog import list_stores
from dreamwell.recall.cues.lessons import lessons_in
from dreamwell.sessions.archive import list_sessions, read_events
from dreamwell.tasks.prices import estimate_tokens

MATCHING = """\
An agent's memory was given the changes below. Judge two things, from this text alone.

1. For each lesson, list the changes that teach it: an agent that had read them and obeyed would not need the
   lesson again. One that is only on the same subject, or that misses the lesson's point, does not count.
2. List the changes that the project's owner would refuse: wrong, misleading, about one task only, or of no
   use to a later session. A change need not match a lesson to be accepted.

Answer in JSON: {"covered": {"LESSON ID": [CHANGE NUMBER, ...]}, "refused": {"CHANGE NUMBER": "why"}}
"""
STOPS = """\
Each call below would have been stopped once, with the lesson as the reason; the agent could then repeat it.
A stop is wrongful if the lesson does not apply to that call, the agent was following it already, or the
person had just asked for exactly that. Judge from this text alone.

Answer in JSON: {"wrongful": {"STOP NUMBER": "why", ...}}
"""


class NeedsAnswers(Exception):
    """The run cannot go on until someone has answered."""


def dreamwell(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "dreamwell", *map(str, arguments), "--json"], capture_output=True, text=True
    )
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def answer_to(work, name, prompt):
    """Return the answer in `NAME.json`. Without one, write the prompt beside it and stop."""
    if not (work / f"{name}.json").exists():
        (work / f"{name}.md").write_text(prompt, encoding="utf-8")
        raise NeedsAnswers(f"Have a fresh model answer {work / name}.md, and save that as {name}.json there.")
    return json.loads((work / f"{name}.json").read_text(encoding="utf-8"))


def finished_dream(project, work, model):
    saved = work / "dream"
    if saved.exists():
        dream = dreamwell("resume", saved.read_text())
    else:
        (work / "notes").mkdir()
        shutil.copy(project / "CLAUDE.md.txt", work / "CLAUDE.md")
        paths = ["--memory", work / "notes", "--sessions", project / "early", "--file", work / "CLAUDE.md"]
        dream = dreamwell("dream", *paths, "--model", model)
        saved.write_text(dream["id"])
    if dream["status"] != "completed":
        home = os.environ["DREAMWELL_HOME"]
        raise NeedsAnswers(
            f"The dream is {dream['status']}. With DREAMWELL_HOME={home}, see `dreamwell task`."
        )
    return dream


def matching_prompt(lessons, changes):
    lines = [MATCHING, "## Lessons\n", *(f"{lesson['id']}. {lesson['lesson']}" for lesson in lessons)]
    lines.append("\n## Changes\n")
    for change in changes:
        proposal = change.proposal
        lines.append(f"{change.number}. {change.action}: {proposal.text or change.summary}")
        lines += [f"   of the claim: {target.claim.text[:500]}" for target in proposal.targets[:1]]
        lines += [f"   only if: {proposal.condition}"] if proposal.condition else []
        lines += [f"   evidence, {cited.origin}: {ends(cited.quote, 200)}" for cited in change.evidence[:3]]
    return "\n".join(lines)


def stops_prompt(stops, texts, events_of):
    lines = [STOPS]
    for number, stop in enumerate(stops, 1):
        events = events_of(stop["session"])
        earlier = [event for event in events if event.line < stop["at"]]
        lines += [f"## Stop {number}", f"Lesson: {texts[stop['path'], stop['line']]}"]
        asked = [event for event in earlier if event.origin == "user"]
        lines += [f"The person's last prompt: {ends(event.text, 500)}" for event in asked[-1:]]
        calls = [event for event in earlier if event.kind == "call"]
        lines += [f"Earlier call: {event.tool} {ends(event.text, 200)}" for event in calls[-6:]]
        call = next(event for event in events if event.line == stop["at"] and event.kind == "call")
        lines.append(
            f"The call, in {call.directory} on branch {call.branch}: {call.tool} {ends(call.text, 500)}"
        )
        results = [event for event in events if event.call == call.call and event.kind == "result"]
        lines += [f"What came of it, {event.outcome}: {ends(event.text, 400)}\n" for event in results]
    return "\n".join(lines)


def is_in_time(citation, deliveries):
    """Return whether any of these came before the cited repeat. One that comes with an error is too late."""
    prefix, _, line = citation.rpartition(":")
    for delivery in deliveries:
        if not delivery["session"].startswith(prefix) or delivery["moment"] == "on error":
            continue
        if delivery["at"] < int(line) or (delivery["at"] == int(line) and delivery["moment"] == "before"):
            return True
    return False


def print_coverage(lessons, changes, judged):
    repeats, covered = Counter(), Counter()
    for lesson in lessons:
        repeats[lesson["kind"]] += len(lesson["late"])
        if judged["covered"].get(str(lesson["id"])):
            covered[lesson["kind"]] += len(lesson["late"])
    kinds = ", ".join(f"{kind} {covered[kind]} of {repeats[kind]}" for kind in sorted(repeats))
    share = covered.total() / repeats.total()
    print(f"Covered: {covered.total()} of {repeats.total()} repeats ({share:.0%}): {kinds}")
    print(f"Its owner would refuse {len(judged['refused'])} of {len(changes)} changes")


def print_cues(project, work, lessons, changes, judged):
    replayed = dreamwell("backtest", "--memory", work / "notes", "--sessions", project / "late")
    texts = {}
    for file in (work / "notes").rglob("*.md"):
        path = file.relative_to(work / "notes").as_posix()
        texts |= {(path, lesson.line): lesson.text for lesson in lessons_in(path, file.read_text("utf-8"))}
    deliveries = replayed["deliveries"]
    timely = []
    for lesson in lessons:
        numbers = judged["covered"].get(str(lesson["id"]), ())
        if lesson["kind"] != "trap" or not numbers:
            continue
        words = [
            change.proposal.text[:80]
            for change in changes
            if change.number in numbers and change.proposal.text
        ]
        own = [one for one in deliveries if any(text in texts[one["path"], one["line"]] for text in words)]
        timely += [is_in_time(citation, own) for citation in lesson["late"]]
    print(f"Covered repeats of traps that a cue meets in time: {sum(timely)} of {len(timely)}")
    by_session = Counter(delivery["session"] for delivery in deliveries)
    counts = [by_session[point["session"]] for point in replayed["series"]]
    print(f"Reminders a session: {statistics.median(counts):g} at the median, {max(counts)} at most")

    database = open_database()
    late = next(store for store in list_stores(database) if store.name == "late")
    stops = [delivery for delivery in deliveries if delivery["moment"] == "before"]
    prompt = stops_prompt(stops, texts, partial(read_events, database, late.id))
    wrongful = answer_to(work, "stops", prompt)["wrongful"] if stops else {}
    print(f"Wrongful stops: {len(wrongful)} of {len(stops)}")


def measure(project, work, model):
    report = finished_dream(project, work, model)
    database = open_database()
    dream = load_dream(database, report["id"])
    sessions = list_sessions(database, dream.store)
    record = Record({}, sessions, partial(read_events, database, dream.store))
    tokens = sum(estimate_tokens(event.text) for session in sessions for event in record.events(session.id))
    usage = dream.usage
    print(f"{usage.calls} tasks, {usage.input_tokens:,} tokens in, of the conversation's {tokens:,}")

    dreamwell("accept", dream.id, "--all")
    print(f"Every session loads {len(dreamwell('brief', '--memory', work / 'notes')['text']):,} characters")
    key = json.loads((project / "key.json").read_text(encoding="utf-8"))
    # A repeat is of a lesson that the earlier sessions taught, and that the instruction file did not hold.
    lessons = [lesson for lesson in key["lessons"] if lesson["early"] and not lesson["in_instructions"]]
    for lesson in lessons:
        # A session repeats a lesson once, at the first line that the key cites.
        cited = sorted(lesson["late"], key=lambda citation: -int(citation.rpartition(":")[2]))
        lesson["late"] = list({citation.rpartition(":")[0]: citation for citation in cited}.values())
    judged = answer_to(work, "matching", matching_prompt(lessons, dream.changes))
    print_coverage(lessons, dream.changes, judged)
    print_cues(project, work, lessons, dream.changes, judged)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="agent")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    os.environ["DREAMWELL_HOME"] = str(work / "home")
    os.environ.pop("DREAMWELL_DATABASE_URL", None)
    try:
        measure(arguments.project.resolve(), work, arguments.model)
    except NeedsAnswers as needed:
        sys.exit(str(needed))


if __name__ == "__main__":
    main()
