"""The reader that briefings use finds the claims that the full parser finds."""

from pathlib import Path

import pytest

from dreamwell.notes.claims import claims_in, parse_claims
from dreamwell.notes.plain_blocks import plain_blocks

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
TEXTS = [
    "---\nname: a\n---\n## R-007 Title ##\n- Rule: one\n  two\nthree\n- Owner: Ada\n- Status: confirmed\n",
    "Title\n=====\nFact: prose\nthat wraps\n- Status: retired\n- Next\n\nOther\n---\n",
    "1. One\n   - Status: disputed\n2) Two\n\n   More\n\n* Three\n+ Four\n\t- Cue: after `x`\n",
    "- A\n  ```sh\n  - Status: retired\n  ```\n- B\n\n~~~\ncode\n~~~\n- Status: confirmed\n\n    still\n",
    "> - Rule: quoted\n>   - Status: confirmed\nlazy\n\n***\n\n    indented\n    code\n",
    "<!-- BEGIN x -->\n- Fact: made\n<!-- END x -->\n<!--\n- Fact: hidden\n-->\n<important>\n- Fact: seen\n",
    "Text\n| a | b |\n|---|:-:|\n| 1 | 2 |\n| 3 | 4 |\n\nIn\n2020. it rained\n",
    "\ufeff- 规则：用 UTC\r\n  - 状态：已确认\r\n-\r\n-\xa0Pasted\r\n-     wide\r\n",
]


@pytest.mark.parametrize("text", [*TEXTS, *PAGES], ids=lambda text: getattr(text, "name", "text"))
def test_both_readers_find_the_same_claims(text):
    text = text.read_text(encoding="utf-8") if isinstance(text, Path) else text
    assert claims_in(plain_blocks(text)) == parse_claims(text) != ()


def test_deep_nesting_is_passed_over():
    assert [claim.text for claim in claims_in(plain_blocks("> - " * 5000 + "deep\n\nAfter\n"))] == ["After"]
