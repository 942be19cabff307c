"""Markdown is read in one way, by the notes, the hook, the rules and the wiki alike."""

import pytest

from dreamwell.dream.edits import apply_edits
from dreamwell.dream.gate.check import Passed
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.prose.sentences import sentences
from dreamwell.dream.record import Record
from dreamwell.dream.rules.tidy.links import title
from dreamwell.dream.writing.revision import revise
from dreamwell.markdown import as_code, code_spans, headings, mask, with_fence_roles
from dreamwell.notes.blocks import parse_blocks, walk
from dreamwell.notes.claims import parse_claims
from dreamwell.notes.labels import item_label
from dreamwell.notes.links import address, find_dead_links, find_links, repointed, resolve
from dreamwell.notes.note import Note
from dreamwell.notes.paths import free_path
from dreamwell.recall.entries import index_entries
from dreamwell.wiki.markdown import heading_of

FENCES = [
    "```\n# {0}\n- {0}\n```",
    "~~~sh\n```\n# {0}\n~~~",
    "````md\n```\n# {0}\n```\n````",
    "```\n```sh\n\n- {0}\n```",
    "- Example:\n  ```\n  - {0}\n  ```",
    "- ```sh\n  - {0}\n  ```",
]


def shown(text):
    return [entry.text for entry in index_entries(text, "MEMORY.md")[0]]


@pytest.mark.parametrize("fence", [*FENCES, "```make``` builds it."])
def test_both_readers_find_the_same_fences_and_headings(fence):
    text = f"---\nname: orders\n# a comment\n---\n{fence.format('Fax')}\n\n## Orders\nRing first.\n"
    blocks = list(walk(parse_blocks(text)))
    fenced = [line for block in blocks if block.type == "fence" for line in range(block.start, block.end + 1)]
    roles = [role for _, role in with_fence_roles(text.split("\n"))]
    assert [number for number, role in enumerate(roles, 1) if role] == fenced
    parsed = [(block.start, block.level, block.text) for block in blocks if block.type == "heading"]
    assert list(headings(text)) == parsed
    assert shown(text) == [fence.format("Fax"), "Ring first."]
    assert "Fax" not in list(sentences(text)) and "Ring first." in sentences(text)


@pytest.mark.parametrize("fence", FENCES)
@pytest.mark.parametrize("field", ["Status: Retired", "Status: 已失效", "Condition: on branch `old`"])
def test_a_field_in_a_fence_is_only_text(fence, field):
    text = fence.format(field)
    assert not any(claim.status or claim.condition for claim in parse_claims(text))
    [entry], _ = index_entries(text, "MEMORY.md")
    assert (entry.text, entry.branches) == (text, ())


@pytest.mark.parametrize("status", ["Retired", "已失效"])
@pytest.mark.parametrize(("first", "second"), [("-", "-"), ("1.", "2."), ("1)", "2)")])
def test_the_hook_and_the_notes_retire_the_same_claim(status, first, second):
    text = f"{first} Use the fax.\n   - Status: {status}\n{second} Ring first.\n"
    assert [claim.text for claim in parse_claims(text) if claim.status != "retired"] == ["Ring first."]
    assert shown(text) == [f"{second} Ring first."]


@pytest.mark.parametrize("front", ["", "+++\nname = 'orders'\n+++\n", "---\nname: orders\n\n"])
def test_the_hook_and_the_notes_see_the_same_claims(front):
    text = f"{front}#12 is the fax's ticket.\n\n# Orders\nRing first.\n"
    assert shown(text) == [claim.text for claim in parse_claims(text)]
    assert len(shown(text)) == 2


def test_a_comment_in_a_fence_is_no_title():
    text = "```sh\n# build it\nmake\n```\n# Building\n"
    assert title(Note("a.md", text.encode())) == heading_of("a.md", text) == "Building"


@pytest.mark.parametrize("code", ["make test", "echo `date`", "`", "a `` b", "echo" + " never" * 60])
def test_a_code_span_is_read_as_it_was_written(code):
    span = as_code(code)
    assert code_spans(f"Run {span}, then `ls`.") == [code, "ls"]
    assert mask(f"Run {span}, then `ls`.") == f"Run `{'_' * (len(span) - 2)}`, then `__`."


def test_a_labelled_line_gives_its_label_and_value():
    assert item_label("  - **条件：** on Linux") == ("condition", "on Linux")
    assert item_label("- Owner: Ada") == item_label("Condition: on Linux") == ("", "")


@pytest.mark.parametrize("code", ["    make test\n", "```\nmake test\n```\n- Status: confirmed\n"])
def test_a_remark_on_code_does_not_land_in_the_next_fence(code):
    rest = "\nTo ship:\n\n```\nmake ship\n```\n"
    notes = {"a.md": Note("a.md", (code + rest).encode())}
    record = Record(notes, [], lambda session: [])
    proposal = Proposal("dispute", "", (record.claims[0],), text="It fails.")
    after = apply_edits(notes, revise(record, Passed(proposal, frozenset())))
    assert after["a.md"].text == f"{code}\n**Disputed**: It fails.\n{rest}"


@pytest.mark.parametrize(
    ("written", "same_note", "other_note"),
    [
        ('[Fax](old.md#use "Tip")', '[Fax](../new.md#use "Tip")', '[Fax](../new.md "Tip")'),
        ("[old.md](old.md)", "[../new.md](../new.md)", "[old.md](../new.md)"),
        ("[fax]: old.md", "[fax]: ../new.md", "[fax]: ../new.md"),
        ("[[old]]", "[[new]]", "[[new|old]]"),
        ("[[old#use|Fax]]", "[[new#use|Fax]]", "[[new|Fax]]"),
    ],
)
def test_a_dead_link_is_found_and_repointed(written, same_note, other_note):
    [link] = find_dead_links(f"{written}\n\n[[new]] <https://example.com>", "topics/a.md", ["new.md"])
    assert repointed(link, "topics/a.md", "new.md") == same_note
    assert repointed(link, "topics/a.md", "new.md", is_same_note=False) == other_note


@pytest.mark.parametrize("path", ["to do (2).md", "todo:fax.md", "c#/100%.md", "a `b` c.md", "传真.md"])
def test_an_address_leads_to_its_note(path):
    [link] = find_links(f"[Note]({address('MEMORY.md', path)})")
    assert resolve(link, "MEMORY.md", [path]) == path


def test_a_free_path_is_numbered_past_those_in_use():
    assert free_path("fax", set()) == "fax.md"
    assert free_path("fax", {"fax/skill.md", "fax-2/skill.md"}, "/SKILL.md") == "fax-3/SKILL.md"
