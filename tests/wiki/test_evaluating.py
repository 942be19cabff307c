import json

from tests.wiki.stores import Mapper


def test_the_arms_search_and_read_the_store(bakery, run):
    (bakery.notes / "baking.md").write_text("# Baking\n\n- The oven is swept on Mondays.\n")
    bakery.build(Mapper())
    questions = bakery.root / "questions.jsonl"
    questions.write_text("\n".join(json.dumps({"question": asked, "facts": ["lit at 5"]}) for asked in "AB"))
    command = ("eval", "--wiki", bakery.out, "--questions", questions, "--model", "agent", "--runs", 1)
    moves = [("search", "oven"), ("read", "bbbbbbbb:1"), ("read", "baking.md:3"), ("read", "topics/flour.md")]
    for action, text in [*moves, ("answer", "lit at 5")]:
        run(*command, "--limit", 1)
        tasks = json.loads(run("task", "next", "--count", 3))
        for task in tasks:
            run("task", "answer", task["id"], input=json.dumps({"action": action, "text": text}))
    wanted = (
        "aaaaaaaa:1  user  2026-03-01\nOven: The oven is lit at 4",
        "2  assistant 2026-04-02\nVan: A driver",
        "swept on Mondays",
        "(aaaaaaaa:2, as of 2026-03-01, assistant)",
    )
    seen = sorted([words in task["prompt"] for words in (wanted[0], wanted[1], wanted[3])] for task in tasks)
    assert seen == [[False, False, True], [True, True, False], [True, True, True]]
    assert sum("baking.md:3\n" in task["prompt"] and wanted[2] in task["prompt"] for task in tasks) == 2
    assert "Waiting" not in run(*command, "--limit", 1)
