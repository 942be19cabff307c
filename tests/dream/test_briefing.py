from itertools import combinations

import pytest

from dreamwell.notes.index import loaded_lines
from tests.dream.rule_passes import lost_literals, record_of, run
from tests.transcripts import Claude

RULE = "- Never delete the uploads folder.\n"


@pytest.fixture
def dream(database, tmp_path):
    def over(notes, *typed):
        outcome = run(record_of(database, notes, [Claude().user(each).write(tmp_path) for each in typed]))
        assert outcome.refused == []
        assert run(outcome.accepting()).changes == ()
        return outcome

    return over


def facts(count, topic=0, padding=""):
    return "".join(f"- Field `f{topic}_{number}` holds a count.{padding}\n" for number in range(count))


def sections(count, size):
    return "# Memory\n\n" + "".join(f"## Part {topic}\n{facts(size, topic)}\n" for topic in range(count))


def loads_whole(record):
    index = record.notes["MEMORY.md"]
    return loaded_lines(index.text) == len(index.lines)


@pytest.mark.parametrize(
    "index",
    [
        sections(20, 12) + RULE,
        sections(300, 2) + RULE,
        facts(500) + RULE,
        facts(100, padding=" Detail." * 50) + RULE,
        (sections(20, 12) + RULE).replace("\n", "\r\n"),
    ],
    ids=["sections", "many sections", "flat", "long lines", "CRLF"],
)
def test_one_move_brings_the_index_within_its_limit(dream, index):
    outcome = dream({"MEMORY.md": index})
    after = outcome.accepting()
    (change,) = outcome.changes
    assert change.action == "move"
    assert "never load" in change.summary
    assert loads_whole(after)
    assert RULE.strip() in after.notes["MEMORY.md"].text
    assert lost_literals(outcome.record, after) == []
    assert all(f"({path})" in after.notes["MEMORY.md"].text for path in after.notes if path != "MEMORY.md")


def test_the_move_holds_whichever_other_changes_are_accepted(dream):
    index = sections(14, 12) + "- The API runs on port 8080.\n- Currently on branch fix/login\n"
    typed = ["The API runs on port 9090 now.", "Always rebase before merging.", "Never force a push."]
    outcome = dream({"MEMORY.md": index, "stray.md": "Forgotten.\n"}, *typed)
    move = next(change for change in outcome.changes if change.action == "move")
    others = [change for change in outcome.changes if change is not move]
    assert len(others) == 5
    for count in range(len(others) + 1):
        assert all(loads_whole(outcome.accepting([move, *chosen])) for chosen in combinations(others, count))
    after = outcome.accepting()
    assert "Always rebase before merging." in after.notes["MEMORY.md"].text
    assert [target.claim.text for target in after.claims if "port" in target.claim.text] == [
        "The API runs on port 9090."
    ]


def test_it_says_so_when_standing_instructions_cannot_all_load(dream):
    outcome = dream({"MEMORY.md": "".join(f"- Never touch `table_{number}`.\n" for number in range(250))})
    assert loads_whole(outcome.accepting())
    assert "standing instructions" in outcome.leads[0].summary


def test_an_orphan_is_indexed_and_a_note_that_is_named_is_no_orphan(dream):
    notes = {
        "MEMORY.md": "See `memory/a.md`.\n\n- [B](b.md)\n",
        "a.md": "Also [[c]].\n",
        "b.md": "Bee.\n",
        "c.md": "Sea.\n",
        "my notes.md": "---\nname: Billing\ndescription: How invoices are made\n---\nMonthly.\n",
    }
    added = "- [Billing](my%20notes.md) — How invoices are made\n"
    assert dream(notes).accepting().notes["MEMORY.md"].text == notes["MEMORY.md"] + added


def test_five_hundred_orphans_are_said_not_to_fit(dream):
    notes = {f"n{number}.md": f"Customer c{number} pays late.\n" for number in range(500)}
    outcome = dream({"MEMORY.md": "# Memory\n", **notes})
    assert "do not fit the briefing" in outcome.changes[0].summary
    assert loads_whole(outcome.accepting())


def test_a_confirmed_rule_is_lifted_and_an_unconfirmed_one_is_not(dream):
    entry = '## R-00{} {}\n- Rule: {}\n- Evidence: 3f8a21c0:8 "seen"\n- Status: {}\n\n'
    rules = entry.format(1, "Codegen", "run `make codegen` before testing", "confirmed")
    rules += entry.format(2, "Cache", "clear the cache after upgrades", "unconfirmed")
    index = (
        dream({"MEMORY.md": "- [Rules](rules.md)\n", "rules.md": rules}).accepting().notes["MEMORY.md"].text
    )
    assert "make codegen" in index
    assert "clear the cache" not in index
