from functools import partial

import pytest
from sqlalchemy import select

from dreamwell.app import forgetting
from dreamwell.database.blobs import unpack
from dreamwell.database.schema import all_tables
from dreamwell.dream.sources import folder_store
from dreamwell.wiki.check import check_wiki
from dreamwell.wiki.markdown import is_untouched
from tests.transcripts import Claude
from tests.wiki.stores import NEW, OLD, Mapper


def stored(bakery):
    """Return all that the database and the wiki's folder hold, in small letters."""
    found = [*bakery.pages(), bakery.text]
    with bakery.database.read() as connection:
        for table in all_tables().sorted_tables:
            for row in connection.execute(select(table)):
                found.append(unpack(row.data).decode(errors="replace") if table.name == "blobs" else str(row))
    return "\n".join(found).lower()


@pytest.fixture
def built(bakery):
    bakery.build(Mapper())
    bakery.add(Claude(start="2026-05-01").user("Flour: Sacks are stored upstairs."))
    bakery.build(Mapper())
    return bakery


def assert_goes_on_for_nothing(bakery):
    assert all(map(is_untouched, bakery.pages().values()))
    assert check_wiki(bakery.database, bakery.out).is_sound
    changes = bakery.build(model := Mapper()).dream.changes
    assert not model.shown("writer")
    assert all(change.decision == "accepted" for change in changes)


@pytest.mark.parametrize(
    ("text", "trace"), [("Quillon Mill", "quillon"), ("sells *stone* ground", "stone"), ("Van", "van.md")]
)
def test_a_text_goes_from_pages_history_and_answers(built, text, trace):
    assert trace in stored(built)
    forgetting.forget_text(built.database, [built.store], text)
    assert trace not in stored(built)
    assert "Flour comes from" in built.text
    assert_goes_on_for_nothing(built)
    assert trace not in stored(built)


def test_a_statement_that_retells_the_text_goes(bakery):
    def retelling(prompt):
        return Mapper().writer(prompt.replace("comes from Quillon Mill", "comes from the mill of Quillon"))

    bakery.build(Mapper(writer=retelling))
    forgetting.forget_text(bakery.database, [bakery.store], "Quillon Mill")
    assert "quillon" not in stored(bakery)
    assert "lit at 5" in bakery.text


def test_what_rests_on_a_session_goes_with_it(built):
    before = stored(built)
    preview = forgetting.forget_sessions(built.database, {built.store: [NEW]}, preview=True)
    assert "open.md" in preview.seen_from(built.store).elsewhere[0].notes
    assert stored(built) == before
    forgetting.forget_sessions(built.database, {built.store: [NEW]})
    after = stored(built)
    assert [words for words in ("lit at 5", "driver", "van.md", "# van", "bbbbbbbb:") if words in after] == []
    assert set(built.pages()) == {"index.md", "log.md", "topics/oven.md", "topics/flour.md"}
    assert "because of the rye. (aaaaaaaa:1" in built.pages()["topics/oven.md"]
    assert_goes_on_for_nothing(built)


def test_an_edited_page_loses_the_statements_and_keeps_the_edit(built):
    (built.out / "topics/flour.md").write_text(built.pages()["topics/flour.md"] + "\nMind the step.\n")
    forgetting.forget_sessions(built.database, {built.store: [OLD]})
    page = built.pages()["topics/flour.md"]
    assert ("Mind the step" in page, "upstairs" in page, is_untouched(page)) == (True, True, False)
    assert "quillon" not in stored(built)


@pytest.mark.parametrize(
    "erase", [forgetting.forget_everything, partial(forgetting.forget_everything, drop=True)]
)
def test_the_wiki_goes_with_its_store(built, erase):
    (built.out / "mine.md").write_text("# Mine\n")
    (built.out / "topics/flour.md").write_text(built.pages()["topics/flour.md"] + "\nMind the step.\n")
    erase(built.database, built.store)
    assert set(built.pages()) == {"mine.md", "topics/flour.md"}
    assert "Mind the step" in built.text
    assert [words for words in ("quillon", "lit at", "upstairs") if words in stored(built)] == []


def test_forgetting_is_no_edit_to_a_folders_wiki(farm):
    farm.build()
    forgetting.forget_text(farm.database, [folder_store(farm.database, farm.out)], "Alder plot")
    assert "[forgotten]" in farm.pages()["sources/alder.md"]
    assert all(map(is_untouched, farm.pages().values()))
