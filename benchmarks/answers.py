"""How well a model answers LoCoMo's questions from a context, from search, and from the whole conversation.

    python -m benchmarks.answers DATA WORK [--conversation ID] [--model M]

WORK is a folder for this run. Run the command again until it prints the figures: it stops whenever it needs
answers, and says which. Whoever answers the dream's tasks must not have seen the questions. Each arm's
questions go to other fresh models, and the judge is not told which arm an answer is from.
"""

import argparse
import json
import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from benchmarks.context import CHARACTERS, HITS
from benchmarks.retrieval import sessions_of, turns_of
from dreamwell import Memory
from dreamwell.app.jobs import resume_job
from dreamwell.progress import silent
from dreamwell.tasks.prices import estimate_tokens

QUESTIONS, IN_A_FILE = 60, 10
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "inference", 4: "single-hop"}
ARMS = ("context", "search", "whole")
ANSWERING = """\
Answer each question about two people's conversations in a few words, using only the material given for it.
Give a date as a date, never as "last week". If the material does not settle it, give your best guess.
Reply in JSON: {"NUMBER": "answer", ...}
"""
JUDGING = """\
Each question has a reference answer and some candidates. A candidate is right if it gives what the reference
does, in any words. A date must be the same day or fall in the same period. A list must have most of the
reference's items, and more items do no harm. Reply in JSON with the right ones: {"NUMBER": ["A", ...], ...}
"""


def chosen_questions(sample):
    """Returns the questions by number: a random sample of those that have an answer."""
    answerable = [qa for qa in sample["qa"] if qa["category"] in CATEGORIES]
    return {str(n): qa for n, qa in enumerate(random.Random(0).sample(answerable, QUESTIONS), 1)}


def dreamt(sample, work, model):
    """Returns the memory with its dream accepted, and the dream. Exits while the dream's tasks are open."""
    memory, saved = Memory("pair", home=work / "home"), work / "dream.txt"
    if not saved.exists():
        for session, own in sessions_of(turns_of(sample["conversation"])).items():
            # Both speakers are people.
            memory.add_session([turn.message | {"role": "user"} for turn in own], session)
        saved.write_text(memory.dream(model=model).id)
    dream = resume_job(memory._database, saved.read_text(), budget=None, progress=silent)
    if dream.status != "completed":
        raise SystemExit(f"The dream is {dream.status}. Answer `dreamwell task next` in {work / 'home'}.")
    memory.accept(dream)
    return memory, dream


def from_search(memory, question):
    lines = []
    for hit in memory.search(question, within="sessions", limit=HITS):
        line = f"{datetime.fromtimestamp(hit.time, UTC):%Y-%m-%d} {' '.join(hit.text.split())}\n"
        if sum(map(len, lines)) + len(line) > CHARACTERS:
            break
        lines.append(line)
    return "".join(lines)


def whole_conversation(sample):
    lines = []
    for own in sessions_of(turns_of(sample["conversation"])).values():
        lines += [f"## {own[0].message['timestamp'][:10]}", *(turn.text for turn in own)]
    return "\n".join(lines)


def replies(work, prompts):
    """Returns the merged JSON replies to these prompts, which go by name. Exits if any is missing."""
    for name, prompt in prompts.items():
        (work / f"{name}.txt").write_text(prompt, encoding="utf-8")
    if missing := [name for name in prompts if not (work / f"{name}.json").exists()]:
        raise SystemExit(f"In {work}, answer each NAME.txt in NAME.json: {' '.join(missing)}")
    merged = {}
    for name in prompts:
        arm = name.partition("-")[0]
        merged.setdefault(arm, {}).update(json.loads((work / f"{name}.json").read_bytes()))
    return merged


def answering_prompts(questions, materials, whole):
    prompts = {}
    numbers = list(questions)
    for arm, material in materials.items():
        for start in range(0, QUESTIONS, IN_A_FILE):
            parts = [
                f"# Question {number}: {questions[number]['question']}\n\n{material[number]}"
                for number in numbers[start : start + IN_A_FILE]
            ]
            prompts[f"{arm}-{start // IN_A_FILE + 1}"] = "\n\n".join([ANSWERING, *parts])
    asked = [f"Question {number}: {qa['question']}" for number, qa in questions.items()]
    return prompts | {"whole": "\n".join([ANSWERING, whole, "", *asked])}


def judged(work, questions, answers):
    """Returns, for each arm, the numbers of the questions that it got right."""
    letters, parts = {}, [JUDGING]
    for number, qa in questions.items():
        letters[number] = dict(zip("ABC", random.Random(number).sample(ARMS, len(ARMS)), strict=True))
        candidates = [f"{letter}: {answers[arm][number]}" for letter, arm in letters[number].items()]
        parts.append("\n".join([f"{number}. {qa['question']}", f"Reference: {qa['answer']}", *candidates]))
    verdicts = replies(work, {"judge": "\n\n".join(parts)})["judge"]
    right = {arm: set() for arm in ARMS}
    for number in questions:
        for letter in verdicts[number]:
            right[letters[number][letter]].add(number)
    return right


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--conversation", metavar="ID", help="by default the last")
    parser.add_argument("--model", default="agent", help="the dream's")
    options = parser.parse_args()
    samples = json.loads(next((options.data / "benchmarks" / "locomo").glob("locomo*.json")).read_bytes())
    sample = {each["sample_id"]: each for each in samples}[options.conversation or samples[-1]["sample_id"]]
    options.work.mkdir(parents=True, exist_ok=True)
    memory, dream = dreamt(sample, options.work, options.model)

    questions, whole = chosen_questions(sample), whole_conversation(sample)
    materials = {
        "context": {number: memory.context(qa["question"]) for number, qa in questions.items()},
        "search": {number: from_search(memory, qa["question"]) for number, qa in questions.items()},
    }
    answers = replies(options.work, answering_prompts(questions, materials, whole))
    right = judged(options.work, questions, answers)

    usage = dream.usage
    print(f"{sample['sample_id']}: {len(dream.changes)} changes and {len(dream.refused)} refused,", end=" ")
    print(f"from {usage.calls} tasks, {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out")
    asked = Counter(qa["category"] for qa in questions.values())
    for arm in ARMS:
        tokens = mean(map(estimate_tokens, materials[arm].values() if arm in materials else [whole]))
        got = Counter(questions[number]["category"] for number in right[arm])
        parts = [f"{name} {got[category]} of {asked[category]}" for category, name in CATEGORIES.items()]
        print(f"{arm}: {len(right[arm])} of {QUESTIONS}, at {tokens:,.0f} tokens each; {', '.join(parts)}")


if __name__ == "__main__":
    main()
