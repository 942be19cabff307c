"""A note that someone wrote is in the briefing whole, or marked as cut."""

import re

import pytest

from dreamwell import Memory
from dreamwell.recall.fitting import CAP
from tests.hook.loop import Shop, repository
from tests.recall.person import entry

PROFILE = "# Ana\nName: Ana\nLives in Lyon\n\n- Daughter\n  - Allergic to eggs\n\n| Size |\n|---|\n| 38 |\n"


@pytest.fixture
def memory(database):
    return Memory("ana")


def is_whole(note, text):
    return all(line.strip() in text for line in note.splitlines())


@pytest.mark.parametrize("path", ["profile.md", "people/ana.md", "ana.txt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_note_is_shown_whole(database, tmp_path, path, encoding):
    (tmp_path / "people").mkdir()
    memory = Memory("ana", folder=tmp_path)
    if path.endswith(".txt"):
        memory = Memory("ana without a folder")
        memory.write(path, PROFILE)
    else:
        (tmp_path / path).write_bytes(PROFILE.replace("\n", "\r\n").encode(encoding))
    assert is_whole(PROFILE, memory.brief()) and "cut" not in memory.brief()


@pytest.mark.parametrize("path", ["profile.md", "ana.md"])
def test_a_fact_that_a_dream_adds_does_not_hide_the_rest(memory, path):
    memory.write(path, f"{PROFILE}\n{entry(1, 'Is vegan')}")
    memory.write("index.md", f"- [Diet]({path}) — Is vegan\n")
    assert is_whole(PROFILE, memory.brief()) and memory.brief().count("vegan") == 1


def test_the_profile_is_sure_of_room(memory):
    memory.write("profile.md", f"---\ndescription: Ana\n---\n{PROFILE}\n{entry(1, 'Is vegan')}")
    memory.write("index.md", "- [Who she is](profile.md)\n")
    memory.write("facts.md", "".join(entry(n, f"Has number {n}", kind="Preference") for n in range(900)))
    assert is_whole(PROFILE, memory.brief()) and "Is vegan" in memory.brief()


@pytest.mark.parametrize("line", ["- flour {}\n", "- 面粉 {}\n", "word {} "])
@pytest.mark.parametrize("path", ["profile.md", "long.md"])
def test_what_does_not_fit_is_marked_and_short_notes_come_first(memory, path, line):
    memory.write(path, "".join(map(line.format, range(5000))))
    memory.write("short.md", "Walnuts sell best.\nSo do figs.\n")
    text = memory.brief()
    more = int(re.search(rf"- {path} \(cut: the note has ([\d,]+) more line", text)[1].replace(",", ""))
    assert "So do figs." in text and CAP - 1000 < len(text.encode()) <= CAP
    assert "\n" not in line or more + text.count(line[:4]) == 5000


def test_a_description_or_a_line_of_the_index_is_marked_as_standing_in(memory):
    memory.write("till.md", "---\ndescription: Where the till is\n---\nBy the door.\nIt sticks.\n")
    memory.write("oven.md", "It runs hot.\n")
    memory.write("index.md", "- [Oven](oven.md)\n")
    text = memory.brief()
    assert "- till.md (cut: the note has 2 more lines): Where the till is" in text
    assert "cut to their line in the index: 1." in text


def test_a_line_is_said_once_unless_it_may_be_about_someone_else(memory):
    memory.write("profile.md", "- Allergic to nuts\n- Is vegan\n")
    memory.write("food.md", f"- allergic to nuts.\n- Likes figs\n\n{entry(1, 'Is vegan')}")
    text = memory.brief()
    assert text.lower().count("allergic to nuts") == text.count("vegan") == 1 and "Likes figs" in text
    assert "food.md (without 1 line that the briefing has elsewhere)" in text
    memory.write("family.md", "## Rosa\n- Allergic to nuts\n")
    assert "Rosa\n  - Allergic to nuts" in memory.brief()


def test_the_hook_gives_a_note_only_as_it_is_now(database, tmp_path):
    shop = Shop(database, repository(tmp_path / "shop"))
    shop.write("profile.md", PROFILE)
    shop.refresh()
    shop.write("profile.md", PROFILE.replace("\n", "\r\n"))
    assert is_whole(PROFILE, shop.briefing())
    shop.write("profile.md", f"{PROFILE}\nAll that is out of date.\n")
    assert "Lyon" not in shop.briefing() and "just been edited: 1" in shop.briefing()
