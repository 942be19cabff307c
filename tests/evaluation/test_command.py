import json

import pytest

from dreamwell.notes.catalog import list_stores
from tests.commands import data, run
from tests.evaluation.agents import answer, fenced, shopkeeper


def play(agent, *flags):
    """Be the model, as the command's own words say to."""
    report = data("eval", "--model", "agent", "--runs", 1, *flags)
    while report["status"] == "waiting":
        said = ""
        while task := data("task", "next"):
            said = run("task", "answer", task["id"], input=json.dumps(agent(task["prompt"], task["schema"])))
        assert f"`dreamwell resume {report['id']}`" in said
        report = data("resume", report["id"])
    return report


def test_an_agent_plays_every_arm_and_its_dreams(database, tmp_path):
    report = play(shopkeeper, "--limit", 2, "--dream-every", 1, "--plot", tmp_path / "plot.svg")
    assert {arm["arm"]: arm["right"] for arm in report["arms"]} == {
        "no memory": 1,
        "memory (minimal)": 0.5,
        "memory with dreams (minimal)": 0.5,
    }
    assert report["arms"][2]["tokens"]["mean"] > report["arms"][1]["tokens"]["mean"]
    assert (tmp_path / "plot.svg").read_text().startswith("<svg")
    assert "not comparable with CL-Bench" in run("resume", report["id"])
    assert (list_stores(database), data("task", "next")) == ([], None)


def test_a_users_own_database(pets, tmp_path):
    (tmp_path / "q.csv").write_text("question,sql\nHow many pets?,SELECT count(*) FROM pets\n")

    def agent(prompt, schema):
        return answer("3") if "action" in schema["properties"] else {"notes": []}

    report = play(agent, "--database", pets, "--questions", tmp_path / "q.csv", "--dream-every", 0)
    assert [arm["score"]["mean"] for arm in report["arms"]] == [1, 1]


def test_a_wiki_beside_search(tmp_path, database):
    documents, wiki = tmp_path / "documents", tmp_path / "wiki"
    for folder in (documents, wiki / "topics"):
        folder.mkdir(parents=True)
    (documents / "lease.md").write_text("# Lease\n\nThe rent is 900 euros.\n")
    (wiki / "index.md").write_text("- [Notice](topics/the%20notice.md)\n")
    (wiki / "topics" / "the notice.md").write_text("Notice takes three months.\n")
    lines = [
        {"question": each, "facts": ["900 euros", "three months"]} for each in ("Terms?", "And the terms?")
    ]
    (tmp_path / "q.json").write_text(json.dumps(lines))
    moves = [
        ("search", "rent"),
        ("read", "lease.md:3"),
        ("read", "../../documents/lease.md#L3-L4"),
        ("read", "topics/the%20notice.md"),
        ("read", "../q.json"),
    ]

    read_from_line_3 = []

    def agent(prompt, schema):
        done = len(fenced(prompt, "(?:result|error)"))
        if done == len(moves):
            read_from_line_3.append(sum(text.startswith("The rent") for text in fenced(prompt, "result")))
            return answer(" ".join(fenced(prompt, "result")))
        return dict(zip(("action", "text"), moves[done], strict=True))

    report = play(
        agent, "--wiki", wiki, "--documents", documents, "--questions", tmp_path / "q.json", "--limit", 1
    )
    assert {arm["arm"]: arm["score"]["mean"] for arm in report["arms"]} == {
        "search": 0.5,
        "wiki": 0.5,
        "search and wiki": 1,
    }
    assert list_stores(database) == [] and sorted(read_from_line_3) == [0, 2, 2]


@pytest.mark.parametrize(
    ("flags", "code", "complaint"),
    [
        ([], 2, "takes a model"),
        (["--model", "nobody"], 2, "names no model"),
        (["--model", "anthropic:any"], 1, "ANTHROPIC_API_KEY"),
        (["--model", "agent", "--database", __file__], 2, "--questions goes with"),
        (["--model", "agent", "--database", __file__, "--questions", __file__], 1, "not a database"),
        (["--model", "agent", "--limit", 99], 1, "54 questions at most"),
    ],
)
def test_wrong_use_is_explained(flags, code, complaint):
    assert complaint in run("eval", *flags, code=code)
