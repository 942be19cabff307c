import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell.notes.claims import Citation, parse_claims
from dreamwell.notes.labels import FIELDS, KINDS, STATUSES, label, language_of
from dreamwell.notes.links import find_links
from dreamwell.notes.note import Note

ENTRY = """\
## R-007 Rebuild after a schema change
- Rule: run `make client` first
- Evidence: 0a1b2c3d:8 "no field "due", so it stops", passed at 0a1b2c3d:9; last on 2026-11-02 10:30
- Counterexample: changes under `docs/`
- Condition: on main
- Depends on: R-002
- Status: confirmed
"""


def outline(text):
    return [(claim.shape, claim.start, claim.end, claim.text) for claim in parse_claims(text)]


def test_an_entry_is_one_claim():
    [claim] = parse_claims(f"# Rules\n\n{ENTRY}\n")
    assert (claim.start, claim.end, claim.text_start, claim.text_end) == (3, 9, 4, 4)
    assert (claim.id, claim.heading) == ("R-007", "Rebuild after a schema change")
    assert (claim.text, claim.kind, claim.status) == ("run `make client` first", "rule", "confirmed")
    assert (claim.condition, claim.depends) == ("on main", "R-002")
    assert claim.counterexample == "changes under `docs/`"
    assert claim.evidence == (Citation("0a1b2c3d", 8, 'no field "due", so it stops'), Citation("0a1b2c3d", 9))
    assert dict(claim.fields) == {
        "evidence": 5,
        "counterexample": 6,
        "condition": 7,
        "depends": 8,
        "status": 9,
    }


@pytest.mark.parametrize(
    "form", ["**{}:** ", "**{}**: ", "__{}__：", "{}：", "{} : ", "{}\xa0:\xa0", "*{}:* "]
)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_labels_may_be_spelled_many_ways(form, case):
    text = ENTRY
    for name in ("Rule", "Evidence", "Counterexample", "Condition", "Depends on", "Status"):
        text = text.replace(f"- {name}: ", "* " + form.format(case(name)))
    assert parse_claims(text) == parse_claims(ENTRY)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_label_that_is_written_is_read(language):
    fields = "".join(f"- {label(name, language)}: 2026\n" for name in FIELDS if name != "status")
    for kind in KINDS:
        for status in STATUSES:
            last = f"- {label('status', language)}: {label(status, language)}\n"
            [claim] = parse_claims(f"## Title\n- {label(kind, language)}: words\n{fields}{last}")
            assert (claim.kind, claim.status, claim.text) == (kind, status, "words")
            assert {name for name, _ in claim.fields} == set(FIELDS)


def test_a_chinese_entry():
    [claim] = parse_claims(
        "## R-001 先测试\n- 规则：部署前先跑测试\n- 依据：见0a1b2c3d:4“先跑”，两次\n- 状态：有争议\n"
    )
    assert (claim.text, claim.status) == ("部署前先跑测试", "disputed")
    assert claim.evidence == (Citation("0a1b2c3d", 4, "先跑"),)


def test_several_quotes():
    [claim] = parse_claims(
        'Words.\n- Evidence: 0a1b2c3d:1 "at a.py:3", 0a1b2c3d/agent-x:2 "say "no""; twice\n'
    )
    assert claim.evidence == (
        Citation("0a1b2c3d", 1, "at a.py:3"),
        Citation("0a1b2c3d/agent-x", 2, 'say "no"'),
    )


def test_no_break_spaces_after_marks():
    assert outline("#\xa0T\n-\xa0a\xa0b\n\xa0\xa0-\xa0c\n") == [
        ("bullet", 2, 2, "a\xa0b"),
        ("bullet", 3, 3, "c"),
    ]


def test_free_prose():
    text = "# T\n\nOne\ntwo.\n\n1. outer\n   wraps\n   - inner\n\n   ```sh\n   - ls\n   ```\n\n"
    text += "> said\n\n|a|b|\n|-|-|\n|1|2|\n"
    assert outline(text) == [
        ("paragraph", 3, 4, "One\ntwo."),
        ("bullet", 6, 7, "outer\nwraps"),
        ("bullet", 8, 8, "inner"),
        ("code", 10, 12, "- ls"),
        ("paragraph", 14, 14, "said"),
        ("row", 18, 18, "|1|2|"),
    ]


def test_fields_attach_to_free_prose():
    text = "Port 80.\n- Status: disputed\n\n- Use uv\n  - Status: retired (superseded)\n  - detail\n- Plain\n"
    found = [(claim.text, claim.start, claim.end, claim.status) for claim in parse_claims(text)]
    assert found == [
        ("Port 80.", 1, 2, "disputed"),
        ("Use uv", 4, 5, "retired"),
        ("detail", 6, 6, None),
        ("Plain", 7, 7, None),
    ]


def test_a_field_below_nested_bullets_is_still_its_parents():
    parent, child = parse_claims("- Use uv\n  - detail\n  - Status: retired\n")
    assert (parent.end, parent.status, parent.fields, child.status) == (1, "retired", (), None)


def test_words_that_only_look_like_labels():
    assert outline("## Phase 2\n- Status: shipped\n") == [("bullet", 2, 2, "Status: shipped")]
    assert outline("## Facts\n- Fact: a\n- Fact: b\n") == [("bullet", 2, 2, "a"), ("bullet", 3, 3, "b")]


def test_an_entry_covers_unknown_keys_between_its_fields():
    text = "## T-001 Title\n- Trap: words\n- Owner: ops\n- Status: retired\n- Another thing\n"
    assert outline(text) == [("entry", 1, 4, "words"), ("bullet", 5, 5, "Another thing")]


def test_tags_hide_nothing_but_comments_do():
    assert outline("<important>\n- Test first\n</important>\n<!-- not\n\nthis -->\n") == [
        ("bullet", 2, 2, "Test first")
    ]


@pytest.mark.parametrize(
    ("opening", "closing", "lines"),
    [
        ("<!-- tool-help v3 -->", "<!-- /tool-help -->", (2, 4)),
        ("<!-- BEGIN: tool -->", "<!-- END: tool -->", (2, 4)),
        ("<!-- tool:start -->", "<!-- tool:end -->", (2, 4)),
        ("<!-- BEGIN tool, generated, do not edit -->", "<!-- END -->", (2, 4)),
        ("<context>\n<!-- auto-generated -->", "</context>", (2, 5)),
        ("<!-- Generated. DO NOT EDIT -->", "", (2, 5)),
        ("<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->", None),
        ("<!-- a remark -->", "<!-- another -->", None),
        ("<details>", "</details>", None),
    ],
)
def test_generated_blocks(opening, closing, lines):
    before, inside, after = parse_claims(f"before\n{opening}\ninside\n{closing}\nafter\n")
    assert (before.generated, inside.generated) == (None, lines)
    assert after.generated == (None if closing else lines)


@pytest.mark.parametrize(
    "front",
    [
        '---\nname: "Ports"\nmetadata:\n  type: project\n  name: other\n---\n',
        "\n---\nname: Ports\ntype: project\nbad: [yaml: {\nno key here\n---\n",
        "---\nname: >-\n  Ports\ntype: project\n",
        "---\r\nname: Ports\r\n\r\ntype：project\r\n---  \r\n",
    ],
)
def test_front_matter_is_never_a_claim(front):
    note = Note("a.md", f"{front}\nUse 8080.\n\n---\n\nAnd TLS.\n".encode())
    assert [claim.text for claim in note.claims] == ["Use 8080.", "And TLS."]
    assert (note.front_matter["name"], note.front_matter["type"]) == ("Ports", "project")


@pytest.mark.parametrize("text", ["---\n\nUse 8080.\n\n---\n", "---\n## Ports\n- Use 8080.\n---\n"])
def test_a_leading_rule_is_not_front_matter(text):
    assert [claim.text for claim in parse_claims(text)] == ["Use 8080."]


def test_language_is_that_of_the_prose():
    assert language_of("部署前先跑 pytest 再改 `config/user settings for all of them`") == "zh"
    assert language_of("The button is labelled 保存 in the settings page") == "en"
    assert language_of("") == "en"


PIECES = [
    "- ",
    "  - ",
    "1. ",
    "> ",
    "# ",
    "## R-001 t",
    "Rule: a",
    "Status: retired",
    "Evidence: ab:1",
    "```",
]
PIECES += [
    "\n",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\f",
    "\u2028",
    "\t",
    "    ",
    "---",
    "|a|b|\n|-|-|\n",
    "<!--",
    "-->",
]
PIECES += ["<a>", "</a>", "word", "[a](b)", "`", "中"]


def check_lines(note):
    covered = [line for claim in note.claims for line in range(claim.start, claim.end + 1)]
    assert covered == sorted(set(covered))
    assert "".join(note.lines) == note.text
    for claim in note.claims:
        assert 1 <= claim.start <= claim.text_start <= claim.text_end <= claim.end <= len(note.lines)
    for link in find_links(note.text):
        assert link.raw in note.lines[link.line - 1]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_claims_lie_within_the_note_and_never_overlap(pieces):
    check_lines(Note("a.md", "".join(pieces).encode()))


def test_published_notes_parse(samples):
    files = list((samples / "memory-folders").rglob("*.md"))
    assert files
    for file in files:
        note = Note(file.name, file.read_bytes())
        assert note.claims
        check_lines(note)
