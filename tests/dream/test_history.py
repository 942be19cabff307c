import pytest

from dreamwell.dream.prose.history import headings_above, is_history
from dreamwell.notes.note import Note


def last_claim_is_history(path, text):
    note = Note(path, text.encode())
    return is_history(note, note.claims[-1])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("2025-11-30.md", "- Lint with eslint.\n"),
        ("days/20251130.md", "- Lint with eslint.\n"),
        ("CHANGELOG.md", "- Lint with eslint.\n"),
        ("work-log.md", "- Lint with eslint.\n"),
        ("notes.md", "# Outage of the mail queue\n## Cause\n- The queue runs on one host.\n"),
        ("notes.md", "## 3 March\n- Lint with eslint.\n"),
        ("notes.md", "## 3. März 2025\n- Lint with eslint.\n"),
        ("notes.md", "## [1.4.0]\n### Added\n- Lint with eslint.\n"),
        ("notes.md", "## 2025年3月3日\n- 用 eslint 检查。\n"),
        ("notes.md", "- As of March 2025, the API runs on port 8080.\n"),
        ("notes.md", "- 2025-03-03\n  - Set-up\n    - Lint with eslint.\n"),
        ("notes.md", "**3/3/25**\n\n- Fed the cat.\n- Lint with eslint.\n"),
        ("notes.md", "- 14:05 the API runs on port 8080\n"),
        ("notes.md", "---\ndate: yesterday\n---\nLint with eslint.\n"),
    ],
)
def test_logs_and_dated_entries_are_history(path, text):
    assert last_claim_is_history(path, text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("logging.md", "# Logging\n- Lint with eslint.\n"),
        ("notes.md", "## 2025-03-03\n- Fed the cat.\n## Tools\n- Lint with eslint.\n"),
        ("notes.md", "- Fed the cat on 2025-03-03.\n- Lint with eslint.\n"),
        ("notes.md", "- The API runs on port 2020, with Python 3.11.7.\n"),
        ("notes.md", "---\nupdated: 2025-03-03\n---\n- Pin the API to `2023-06-01`.\n"),
        ("/home/ana/2025-03/shop/CLAUDE.md", "- Lint with eslint.\n"),
    ],
)
def test_other_claims_speak_of_the_present(path, text):
    assert not last_claim_is_history(path, text)


def test_headings_are_given_outermost_first_and_comments_in_code_are_none():
    note = Note("a.md", b"# Shop\n## Old\n## API\n```\n# a comment\n```\n- Port: 80\n")
    assert headings_above(note, note.claims[-1]) == ("Shop", "API")
