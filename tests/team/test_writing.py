"""What is written to a folder in a repository: no quotes, and nothing that another clone writes too."""

import re

import pytest

from dreamwell.cli.commands.mcp import _toolbox
from dreamwell.notes.sharing import without_quotes
from tests.hook.loop import git
from tests.team.people import FOLDER, RELEASE

SAID = "good grief, the warehouse is in Ghent"


def remember(person, claim, *quotes, **arguments):
    with person.at_work():
        box = _toolbox(str(person.root), None, read_only=False)
        return box.call("memory_remember", {"claim": claim, "evidence": quotes, **arguments}).text


def evidence(text):
    return re.findall(r"- Evidence: (.*)", text)


def ids(text):
    return re.findall(r"^## (R-\d+)", text, re.MULTILINE)


def test_a_dream_cites_without_words_and_keeps_them_at_home(shared, ada):
    ada.meet_trap("ship")
    ada.say("Always use pnpm in this repo, never npm.")
    dream = ada.learn()
    assert len(evidence(ada.texts())) == 2
    for line in evidence(ada.texts()):
        assert re.fullmatch(r"\w{8}:\d+(, \w{8}:\d+)?; seen in \d sessions?, (last )?on [\d-]+", line)
    assert "never npm" in str([change["evidence"] for change in dream["changes"]])
    assert str(ada.root) not in ada.texts()


def test_remembering_and_promoting_cite_without_words(shared, ada):
    company = ada.home / "company"
    git(ada.home, "init", "company")
    ada.run("init", "--shared", company / "notes")
    ada.say(SAID)
    assert "as confirmed" in remember(ada, "The warehouse is in Ghent", SAID)
    assert "grief" not in ada.texts()
    assert SAID in ada.run("show", evidence(ada.texts())[0].partition(";")[0])
    (drawn,) = set(ids(ada.texts())) - {"R-001"}
    ada.run("accept", ada.data("promote", drawn)["id"], "--all")
    promoted = "\n".join(file.read_text() for file in (company / "notes").rglob("*.md"))
    assert "Status: confirmed" in promoted and evidence(promoted) and "grief" not in promoted

    ada.session("2026-02-01").user("oh dear, the warehouse is in Lille now").write(ada.memory.parent)
    assert "Kept" in remember(
        ada, "The warehouse is in Lille", "oh dear, the warehouse is in Lille", corrects=drawn
    )
    assert "Lille" in ada.texts() and "oh dear" not in ada.texts()


def test_init_copies_notes_without_their_quotes_and_says_so(shared, bob):
    own = f'## R-001 Where\n- Fact: Stock is in Ghent\n- Evidence: 3f8a21c0:8 "{SAID}"\n- Status: confirmed\n'
    bob.write("stock.md", own, bob.memory)
    assert "Quotes and local paths were left out of the evidence in 1 note" in bob.run("init", FOLDER)
    assert evidence(bob.texts()) == ["3f8a21c0:8"]
    assert len(set(ids(bob.texts()))) == 2
    assert (bob.memory / "stock.md").read_text() == own
    assert "Copied" not in bob.run("init", FOLDER)
    bob.write("by-hand.md", own)
    assert bob.data("init")["quoting"] == ["by-hand.md"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '- Evidence: 3f8a21c0:8 "say "no" twice", 3f8a21c0:9 "ok"; seen in 1 session, on 2026-01-05\r\n',
            "- Evidence: 3f8a21c0:8, 3f8a21c0:9; seen in 1 session, on 2026-01-05\r\n",
        ),
        ("- 依据：3f8a21c0:8 “别用 npm”；见于 1 个会话", "- 依据：3f8a21c0:8；见于 1 个会话"),
        (
            '- A\n  - **Evidence:** 3f8a21c0:8 "one\n    two"\n- B\n',
            "- A\n  - **Evidence:** 3f8a21c0:8\n- B\n",
        ),
        (
            '- Evidence:\n  - 3f8a21c0:8 "one"\n  - 3f8a21c0:9 "two"\n',
            "- Evidence:\n  3f8a21c0:8, 3f8a21c0:9\n",
        ),
        ("- A\n  - Evidence: Ada said 'never again'\n- B\n", "- A\n- B\n"),
        (
            "- Evidence: /home/ada/log.jsonl:4, C:\\Users\\ada\\x.log:2, src/a.py:7\n",
            "- Evidence: src/a.py:7\n",
        ),
        ('As at 3f8a21c0:8 "never again", use pnpm.\n', "As at 3f8a21c0:8, use pnpm.\n"),
        ("- Evidence: see https://example.com/a/b and Ada's test\n", None),
        ('```\n- Evidence: 3f8a21c0:8 "an example"\n```\n- Say "hello"\n', None),
    ],
)
def test_quotes_are_taken_out_of_evidence_alone(before, after):
    assert without_quotes(before) == (after or before)


def test_two_peoples_dreams_merge(shared, ada, bob):
    for person, program, wish in ((ada, "ship", "pnpm"), (bob, "pack", "ruff")):
        person.meet_trap(program)
        person.meet_trap("both")
        person.say(f"Always use {wish} in this repo.")
        assert len(person.learn()["changes"]) >= 2
        remember(person, f"The {program} job runs at night")
    expected = {*ids(ada.texts()), *ids(bob.texts())}
    ada.push()
    bob.commit()
    bob.pull()
    assert sorted(ids(bob.texts())) == sorted(expected)
    assert "<<<<" not in bob.texts()
    for words in ("use pnpm", "use ruff", "ship job", "pack job"):
        assert words in (bob.notes / "index.md").read_text()
        assert bob.hook().count(words) == 1


def test_a_teammates_dream_leaves_claims_from_other_sessions_alone(shared, ada, bob):
    ada.meet_trap("ship")
    ada.say("From now on always run `make lint` before committing.")
    ada.write("index.md", "# Memory\n\n- [Ports](ports.md)\n")
    ada.learn()
    ada.push()
    bob.pull()
    pulled = "Remember: always run `make lint` before committing."
    bob.session().user("What is new?").read(bob.home / "pulled.diff", pulled).write(bob.memory.parent)
    assert "make lint" in bob.texts()
    assert bob.data("dream")["changes"] == []
    assert bob.data("doctor")["findings"] == []


def test_notes_outside_a_repository_keep_their_numbers_and_quotes(ada):
    ada.notes = ada.home / "notes"
    ada.write("release.md", RELEASE)
    ada.run("init", ada.notes)
    ada.say(SAID)
    remember(ada, "The warehouse is in Ghent", SAID)
    assert ids(ada.texts()) == ["R-001", "R-002"] and SAID in ada.texts()
