from dataclasses import replace
from itertools import combinations

import pytest

from dreamwell.dream.rules.tidy import index as tidy_index
from dreamwell.notes.index import loaded_lines
from dreamwell.notes.note import Note
from tests.dream.rule_passes import lost_literals, record_of, run
from tests.transcripts import Claude

RULE = "- Папку с загрузками не удалять.\n"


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


def pointers(count):
    return "".join(f"- [Topic {number}](../t{number}.md) — on topic {number}\n" for number in range(count))


def table(count):
    return "| Host | Rack |\n|---|---|\n" + "".join(f"| h{number} | r{number} |\n" for number in range(count))


def moved_note(record):
    return record.notes["more.md"].text


@pytest.mark.parametrize(
    "index",
    [
        sections(20, 12),
        sections(300, 2),
        "# Memory\n\n" + facts(500),
        facts(100, padding=" Detail." * 51),
        sections(20, 12).replace("\n", "\r\n"),
        sections(15, 12) + "- Outer\n" + "  - Inner\n" * 3 + facts(50),
    ],
    ids=["sections", "many sections", "flat", "long lines", "CRLF", "nested"],
)
def test_what_never_loaded_moves_and_all_prose_that_loaded_stays(dream, index):
    outcome = dream({"MEMORY.md": index})
    after = outcome.accepting()
    (change,) = outcome.changes
    assert change.action == "move"
    assert "never load" in change.summary
    assert loads_whole(after)
    loaded = index.splitlines()[: loaded_lines(index)]
    assert all(line in after.notes["MEMORY.md"].text for line in loaded if line.startswith("- "))
    assert lost_literals(outcome.record, after) == []
    assert "(more.md)" in after.notes["MEMORY.md"].text


@pytest.mark.parametrize("reference", [pointers(250), table(250), "```\n" + "make all\n" * 250 + "```\n"])
def test_links_rows_and_code_move_before_any_prose(dream, reference):
    index = f"# Memory\n{RULE}\n## Look-up\n{reference}\n## Ещё\n- 本番では直接作業しない。\n"
    after = dream({"MEMORY.md": index}).accepting()
    assert loads_whole(after)
    assert RULE in after.notes["MEMORY.md"].text
    assert "## Ещё\n- 本番では直接作業しない。\n" in after.notes["MEMORY.md"].text
    assert "## Look-up\n" in moved_note(after)


def test_moved_lines_keep_their_headings_introduction_and_table_head(dream):
    above = "## Hosts\n\n### Retired\n\nNever log in to these:\n\n"
    after = dream({"MEMORY.md": f"# Memory\n\n{above}{table(250)}"}).accepting()
    assert f"{above}{table(0)}| h190 | r190 |\n" in moved_note(after)


def test_the_paragraphs_around_moved_links_stay_apart(dream):
    index = f"{facts(110)}\n## Topics\n\nSee these.\n\n{pointers(100)}\nThe end.\n"
    after = dream({"MEMORY.md": index}).accepting()
    assert "The end." in [claim.text for claim in after.notes["MEMORY.md"].claims]


def test_links_near_the_top_do_not_make_way_for_prose_that_never_loaded(dream):
    after = dream({"MEMORY.md": f"# Memory\n\n{pointers(60)}{facts(160)}"}).accepting()
    assert pointers(60) in after.notes["MEMORY.md"].text
    assert loads_whole(after)


def test_a_labelled_rule_past_the_limit_comes_to_load_and_an_entry_moves_whole(dream):
    entry = "## F-001 Ports\n- Fact: the port is fixed\n- Status: confirmed\n"
    after = dream({"MEMORY.md": f"{sections(20, 12)}- Rule: ask first\n\n{entry}"}).accepting()
    assert "- Rule: ask first\n" in after.notes["MEMORY.md"].text
    assert entry in moved_note(after)


def test_a_later_move_goes_to_the_same_note(dream):
    first = dream({"MEMORY.md": pointers(250)}).accepting()
    grown = Note("MEMORY.md", first.notes["MEMORY.md"].data + pointers(300)[len(pointers(250)) :].encode())
    after = run(replace(first, notes={**first.notes, "MEMORY.md": grown})).accepting()
    assert after.notes.keys() == first.notes.keys()
    assert after.notes["MEMORY.md"].text.count("more.md") == 1
    assert loads_whole(after)


def test_the_move_holds_whichever_other_changes_are_accepted(dream):
    index = sections(15, 12) + "- Currently on branch fix/login\n- Ask Ada first.\n- Ask Ada first.\n"
    typed = ["From now on, always rebase before merging.", "From now on, never force a push."]
    outcome = dream({"MEMORY.md": index + facts(40, 99)}, *typed)
    move = next(change for change in outcome.changes if change.action == "move")
    others = [change for change in outcome.changes if change is not move]
    assert len(others) == 4
    for count in range(len(others) + 1):
        assert all(loads_whole(outcome.accepting([move, *chosen])) for chosen in combinations(others, count))
    after = outcome.accepting()
    assert "rebase before merging" in after.notes["MEMORY.md"].text
    assert "fix/login" not in moved_note(after)
    assert moved_note(after).count("Ask Ada") == 1


def test_it_says_so_when_nothing_can_move(dream):
    outcome = dream({"MEMORY.md": facts(250)})
    assert outcome.changes == ()
    assert "Shorten it by hand" in outcome.leads[0].summary


def test_no_room_is_made_for_orphans(dream):
    orphans = {f"plan-{number}.md": f"Step {number} is done.\n" for number in range(12)}
    outcome = dream({"MEMORY.md": RULE + pointers(195), **orphans})
    assert outcome.changes == ()
    assert "no room for the 12 notes" in outcome.leads[0].summary


def test_logs_and_retired_notes_are_not_indexed(dream):
    notes = {"2026-03-02.md": "Fed the cat.\n", "old.md": "- Use the VPN.\n  - Status: retired\n"}
    assert dream({"MEMORY.md": RULE, **notes}).changes == ()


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


@pytest.mark.parametrize(
    ("citation", "status", "is_lifted"),
    [
        ('{id}:1 "make codegen"', "confirmed", True),
        ('{id}:1 "make codegen"', "unconfirmed", False),
        ('0badf00d:1 "make codegen"', "confirmed", False),
        ('{id}:1 "words that nobody said"', "confirmed", False),
        ('{id}:1 "make codegen", {id}:9 "invented"', "confirmed", False),
        ("{id}:1", "confirmed", False),
        ('{id}:2 "make codegen"', "confirmed", False),
        ('{id}:3 "Thanks"', "confirmed", False),
    ],
)
def test_a_rule_is_lifted_only_if_the_record_bears_its_citations_out(
    database, tmp_path, citation, status, is_lifted
):
    session = (
        Claude().user("Testing takes `make codegen` first.").assistant("I ran make codegen.").user("Thanks.")
    )
    evidence = citation.format(id=session.id[:8])
    rules = (
        f"## R-001 Codegen\n- Rule: run `make codegen` first\n- Evidence: {evidence}\n- Status: {status}\n"
    )
    record = record_of(
        database, {"MEMORY.md": "- [Rules](rules.md)\n", "rules.md": rules}, [session.write(tmp_path)]
    )
    proposals = tidy_index.propose(record, []).proposals
    cited = [
        (found.session, found.line, found.origin) for proposal in proposals for found in proposal.evidence
    ]
    assert len(proposals) == is_lifted
    assert cited == ([(session.id, 1, "user")] if is_lifted else [])
