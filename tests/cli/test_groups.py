"""Forty changes, as a person reads and reviews them."""

import re

import pytest

from tests.commands import data, run
from tests.dream.cued_project import CuedProject, trap
from tests.dream.test_model import NOTHING, finding

HEADINGS = ["What was wrong", "How you like to work", "Traps", "Procedures", "Facts"]
GOODS = ["tea", "rice", "salt", "figs", "oats", "soap", "wool", "silk", "rope", "nails", "glue", "ink", "wax"]
SENTENCES = {"fact": "We sell {}.", "rule": "Weigh {} and then wrap it.", "preference": "I like {} listed."}
LEAD = "They may dislike vans."


@pytest.fixture
def shop(database, tmp_path, monkeypatch):
    project = CuedProject(database, tmp_path)
    monkeypatch.chdir(project.root)
    monkeypatch.setattr("dreamwell.cli.commands.review.is_interactive", lambda: True)
    return project.trapped("one").trapped("two")


def dream_of(shop, goods):
    """One correction and one trap, and for each of the goods a fact, a procedure and a wish."""
    (shop.memory / "hours.md").write_text("- The shop opens at nine.\n")
    session = shop.session("talk", "The shop opens at ten.")
    findings = [trap("before `make test`")]
    for name in goods:
        for kind, sentence in SENTENCES.items():
            text = sentence.format(name)
            cited = (f"talk:{session.user(text).line}", text)
            findings.append(finding(text, cited, kind=kind) | {"title": f"The {name} {kind}"})
    hours = finding(
        "The shop opens at ten.", ("talk:1", "opens at ten"), action="correct", claims=["hours.md:1"]
    )
    hours["title"] = "Opening hours"
    seen = {"text": LEAD, "evidence": hours["evidence"]}
    answer = NOTHING | {"findings": [*findings, hours], "observations": [seen]}
    return shop.add(session).learn(*answer["findings"], analyst=lambda prompt: answer)


def decided(dream, decision):
    changes = data("review", dream["id"])["changes"]
    return sorted(change["group"] for change in changes if change["decision"] == decision)


def test_forty_changes_take_a_line_each_under_their_headings(shop):
    dream = dream_of(shop, GOODS)
    report = run("dream")
    lines = report.splitlines()
    assert [line for line in lines if line in HEADINGS] == HEADINGS
    numbers = [int(number) for number in re.findall(r"^ *(\d+)  ", report, re.MULTILINE)]
    assert sorted(numbers) == [change["number"] for change in dream["changes"]] and len(numbers) > 40
    assert re.findall(r"I like (\w+)", report) == re.findall(r"We sell (\w+)", report) == GOODS
    assert len(lines) < 2 * len(numbers) and "stops a call" in report
    assert LEAD not in report and "talk:" not in report


def test_a_changes_line_says_what_would_be_written(shop):
    dream_of(shop, GOODS[:2])
    report = run("dream")
    assert [
        words
        for words in ("at ten", "Stale client: `make test` fails while", "Weigh tea", "I like tea")
        if words not in report
    ] == []


def test_a_review_without_a_terminal_is_grouped_too(shop, monkeypatch):
    monkeypatch.setattr("dreamwell.cli.commands.review.is_interactive", lambda: False)
    report = run("review", dream_of(shop, GOODS[:2])["id"])
    assert [line for line in report.splitlines() if line in HEADINGS] == HEADINGS
    assert LEAD not in report and "--details" in report


def test_the_keys_of_a_review(shop):
    dream = dream_of(shop, GOODS[:3])
    # The correction; a wish, then the other two; the trap; the procedures; a fact.
    screen = run("review", input="v\na\nr\ng\nn\ns\ns\ns\nq\n")
    assert screen.count("talk:") == 1 and "opens at ten" in screen.partition("talk:1")[2]
    assert decided(dream, "accepted") == ["traps", "wishes", "wishes", "wrong"]
    assert decided(dream, "rejected") == ["wishes"]
    assert "Cue: after `make test`" in shop.text() and "Cue: before" not in shop.text()
    assert "How you like to work" not in run("review", input="q\n")


def test_one_key_a_group_accepts_it_and_undo_takes_it_back(shop):
    dream = dream_of(shop, GOODS[:3])
    before = shop.files()
    assert "Accepted 11 changes" in run("review", input="a\ng\na\ng\ng\nq\n")
    run("undo", dream["id"])
    assert shop.files() == before


def test_a_group_does_not_go_stale_by_accepting_the_one_before(shop):
    dream = dream_of(shop, [])
    for group in ("wrong", "traps", "tidying"):
        run("accept", dream["id"], "--group", group)
    assert decided(dream, "open") == []


def test_accepting_by_group(shop):
    dream = dream_of(shop, GOODS[:2])
    numbers = {change["group"]: change["number"] for change in dream["changes"]}
    run("reject", dream["id"], numbers["wishes"])
    run("accept", dream["id"], "--group", "wishes", "--group", "facts", numbers["wrong"])
    assert decided(dream, "accepted") == ["facts", "facts", "wishes", "wrong"]
    assert "procedures" in run("accept", dream["id"], "--group", "nonsense", code=2)
    run("accept", dream["id"], "--group", "wishes", "--all", code=2)


def test_a_lead_is_behind_a_flag_and_can_be_dismissed_for_good(shop):
    dream = dream_of(shop, [])
    (lead,) = [lead["id"] for lead in dream["leads"] if lead["summary"] == LEAD]
    assert f"{lead}  {LEAD}" in run("review", dream["id"], "--details")
    assert "nonsense" in run("dismiss", dream["id"], "nonsense", code=1)
    run("dismiss", dream["id"], lead)
    assert LEAD not in run("review", dream["id"], "--details")
    seen = {"text": LEAD, "evidence": [{"at": "more:1", "quote": "No vans"}]}
    shop.add(shop.session("more", "No vans today"))
    later = shop.learn(analyst=lambda prompt: NOTHING | {"observations": [seen]})
    assert LEAD not in [lead["summary"] for lead in later["leads"]]
