"""Dates in the briefing, the hook, search and reading."""

import pytest

from dreamwell import BadInput, Memory
from dreamwell.app.briefing import briefing_for
from dreamwell.app.reading import read_note_at
from dreamwell.app.searching import scope_of_layers, search_memory
from dreamwell.recall.timing import Day
from tests.commands import data, run
from tests.hook.loop import Shop, repository
from tests.recall.person import entry, ines

pytestmark = pytest.mark.usefixtures("database")


def brief(memory, **options):
    return briefing_for(memory._database, memory._store, **options).text


def search(memory, query, **options):
    return search_memory(memory._database, scope_of_layers(memory._place.layers), query, **options)


def places(hits):
    return sorted((hit.source, hit.line) for hit in hits)


def test_what_is_over_leaves_the_briefing_and_the_rest_is_dated_and_said_once():
    memory = ines()
    memory.write("index.md", memory.read("index.md") + "- [Diet](topics/health.md) — Is vegan.\n- is vegan\n")
    text = brief(memory)
    assert (
        "- Is out of work (from 2023-10) [profile.md; user" in text
        and "knee operation (from 2090-05)" in text
    )
    assert text.count("vegan") == text.count("out of work") == 1
    assert not any(word in text for word in ("Acme", "dentist", "employed"))


def test_the_briefing_at_a_date():
    memory = ines()
    then = brief(memory, at="2022-06-01")
    assert then.count("Works at Acme (from 2021-03 to 2023-10)") == then.count("Acme") == 1
    assert not any(word in then for word in ("out of work", "dentist", "knee"))
    assert "dentist appointment (on 2023-11-10)" in run("brief", "--store", "ines", "--at", "2023-11-10")
    with pytest.raises(BadInput, match="`at`"):
        brief(memory, at="last week")


def test_dates_count_without_a_status_and_in_the_index_itself():
    memory = Memory("ana")
    dated = "- {0} past\n  - Until: 2020\n  - bring {0} papers\n"
    dated += "- {0} ahead\n  - Until: 2090\n  - Asked as: hidden\n"
    memory.write("index.md", dated.format("Listed"))
    memory.write("diary.md", dated.format("Noted"))
    text = brief(memory)
    assert "Listed ahead\n  - Until: 2090" in text and "Noted ahead (until 2090)" in text
    assert not any(word in text for word in ("past", "papers", "hidden"))
    assert "Listed past" in brief(memory, at="2019") and "Noted past (bring Noted papers)" in brief(
        memory, at="2019"
    )


def test_a_line_of_the_index_goes_with_its_own_claim_and_not_with_a_shorter_one():
    memory = Memory("ana")
    old, new = "Works at Acme Corporation", "Works at Acme Corporation in Berlin"
    memory.write("work.md", entry(1, old, until="2020", status="retired") + entry(2, new, since="2020"))
    memory.write("index.md", f"- [New](work.md) — {new}\n- [Old](work.md) — {old}\n")
    assert brief(memory).count("Acme") == brief(memory).count("Berlin") == 1
    assert brief(memory, at="2019").count("Acme") == 1 and "Berlin" not in brief(memory, at="2019")


@pytest.mark.parametrize("edits_index", [False, True])
def test_the_hook_drops_what_has_ended_since_its_files_were_prepared(
    database, tmp_path, monkeypatch, edits_index
):
    shop = Shop(database, repository(tmp_path / "shop"))
    freeze = entry(3, "No releases", kind="Rule", until="2020-01-09", cue="before `./ship`")
    shop.write(
        "diary.md",
        entry(1, "Sees the dentist soon", until="2020-01-09") + entry(2, "Rests", until="2090") + freeze,
    )
    index = "- [Dentist](diary.md) — Sees the dentist soon\n- Shop is shut\n  - Until: 2020-01-09\n"
    shop.write("MEMORY.md", index)
    monkeypatch.setattr("dreamwell.recall.hook_write.today", lambda: Day("2020-01-05"))
    shop.refresh()
    assert "Sees the dentist soon (until" in next((database.home / "prepared").rglob("briefing")).read_text()
    if edits_index:
        shop.write("MEMORY.md", f"- A new line\n{index}")
    text = shop.briefing()
    assert "Rests (until 2090)" in text and "dentist" not in text.lower() and "shut" not in text
    call = {"tool_name": "Bash", "tool_input": {"command": "./ship"}}
    assert not shop.hook("PreToolUse", "claude-code", **call)
    shop.write("diary.md", freeze.replace("2020-01-09", "2090"))
    assert "No releases (until 2090)" in shop.hook("PreToolUse", "claude-code", **call)


def test_a_note_as_it_held():
    memory = ines()

    def read(path, at):
        return read_note_at(memory._database, memory._store, path, at)

    assert "Acme" in read("profile.md", "2022") and "out of work" not in read("profile.md", "2022")
    assert "Acme" not in read("profile.md", "2024") and "# Ines" in read("profile.md", "2024")
    assert read("index.md", "2024").splitlines() == memory.read("index.md").splitlines()[1:3]
    assert read("none.md", "2024") is None
    memory.write("plain.md", "One\r\n\r\n- Two\r\n  - Until: 2020\r\n- Three\r\n")
    assert read("plain.md", "2019") == memory.read("plain.md")
    assert read("plain.md", "2021") == "One\r\n\r\n- Three\r\n"
    with pytest.raises(BadInput, match="`at`"):
        read("profile.md", "2024-13-01")


def test_search_finds_a_fact_once_with_its_dates_and_without_its_other_words():
    memory = ines()
    [hit] = search(memory, "teeth")
    assert (hit.since, hit.until) == ("2023-11-10", "2023-11-10") and "teeth" not in hit.text
    assert len(search(memory, "vegan")) == 1
    assert places(search(memory, "Acme")) == [("spring", 1)]
    assert places(search(memory, "Acme", retired=True)) == [("profile.md", 3), ("spring", 1)]
    memory.write("rosa.md", "- Allergic to nuts\n")
    memory.write("luis.md", "- Allergic to nuts\n")
    assert len(search(memory, "nuts")) == 2


def test_search_at_a_date():
    memory = ines()
    assert places(search(memory, "job Acme", at="2022-06-01")) == [("profile.md", 3), ("spring", 1)]
    assert places(search(memory, "job", at="2023-11-09", within="notes")) == [("profile.md", 11)]
    [hit] = data("search", "employed", "--store", "ines", "--at", "2022")["hits"]
    assert (hit["since"], hit["until"]) == ("2021-03", "2023-10")
    assert "on 2023-11-10" in run("search", "teeth", "--store", "ines")


def test_the_filters_of_search():
    memory = ines()
    query = "Acme, job, sister, sorry"
    assert places(search(memory, query, since="2023-11", until="2023-11-09", origin="user")) == [
        ("autumn", 1)
    ]
    assert places(search(memory, query, origin=["assistant", "tool"])) == [("autumn", 2)]
    assert search(memory, query, failures=True) == []
    hits = data("search", query, "--store", "ines", "--since", "2024-1-5", "--until", "2024-03-01T10:00")[
        "hits"
    ]
    assert [hit["source"] for hit in hits] == ["family"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"since": "yesterday"}, "`since` must be a date"),
        ({"until": 5}, "`until` must be a date"),
        ({"since": "2024", "until": "2023"}, "is after"),
        ({"origin": "me"}, "'me' is not one of"),
        ({"origin": 3}, "`origin`"),
        ({"within": "notes", "since": "2024"}, "only sessions"),
    ],
)
def test_a_bad_filter_is_named(options, cause):
    with pytest.raises(BadInput, match=cause):
        search(Memory("ines"), "job", **options)
