"""What the pages say, read over HTTP."""

import html
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import dreamwell
from dreamwell.dream.journal import load_dream, save_dream, short_id
from dreamwell.dream.report import Options, Refused, Runner
from dreamwell.dream.run import dream_over
from dreamwell.dream.sources import named
from dreamwell.progress import silent
from dreamwell.tasks.task import Usage
from tests.commands import Project, data, run
from tests.transcripts import Claude
from tests.web import stores


def words(response, status=200):
    assert response.status_code == status, response.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def link(response, pattern):
    return html.unescape(re.search(rf'{pattern}[^>]*href="/[^/]*([^"]*)"', response.text)[1])


def test_each_claim_has_its_status_evidence_track_record_and_history(home, http):
    # A claim is scored only by sessions that began after it was written.
    notes = shutil.copytree(Path(dreamwell.__file__).parent / "example/memory", home / ".dreamwell/example")
    os.utime(notes / "dev-server.md", (0, 1_700_000_000))
    dream = stores.example(home)
    note = dream.page("notes?path=dev-server.md")
    said = words(http.get(note))
    assert "1 contradicted" in said and "The dev server listens on port 9090 now." in said
    assert "Followed and worked in 1" in said and "when it was first seen" in said
    assert "Linked from Bakery orders" in said
    run("accept", dream.id, 1)
    said = words(http.get(note))
    assert "contradicted" not in said and "1 corrected" in said
    assert said.count("written by dream") == 1


def test_the_briefing_is_word_for_word_and_shows_both_cuts(project, http):
    project.note(
        "MEMORY.md",
        "".join(f"- Oven {number} is for {'rye and spelt ' * 4}loaves.\n" for number in range(230)),
    )
    dream = stores.dream_of(project.add(Claude().user("Hello")))
    response = http.get(dream.page("briefing"))
    shown = response.text.partition('id="briefing"')[2].partition('id="cut"')[0]
    lines = [html.unescape(line) for line in re.findall(r"</span><span>(.*?)</span></div>", shown)]
    assert "\n".join(lines) == data("brief", "--memory", project.memory)["text"]
    assert "Lines 201–230 never load" in words(response)
    assert "loads no further than line 200" in words(http.get(dream.page("notes")))


def test_500_changes_come_in_pages(tmp_path, http):
    dream = stores.many_changes(tmp_path, 500)
    numbers = re.findall(r'id="change-(\d+)"', http.get(dream.path, params={"page": 20}).text)
    assert numbers == [str(number) for number in range(476, 501)]
    said = words(http.post(dream.path, params={"page": 20}, data={"action": "accept", "change": 500}))
    assert "499 to decide · 1 accepted" in said and said.count("Show the change") == 1
    assert "500 changes, 25 on this page Accept its 499 on all pages" in said


def test_a_move_says_where_each_line_goes(project, http):
    sections = (
        f"## Oven {oven}\n" + "".join(f"- Shelf {oven}.{n} is hot.\n" for n in range(30)) for oven in range(8)
    )
    project.note("MEMORY.md", "\n".join(sections))
    dream = stores.dream_of(project.add(Claude().user("Hello")))
    target, line = re.search(
        r"Lines \d+–\d+ move to (\S+) .{0,30}?(- Shelf \S+ is hot)", words(http.get(dream.path))
    ).groups()
    http.post(dream.path, data={"action": "accept"})
    assert line.encode() in dream.files()[target]


def test_a_quote_opens_a_window_on_10000_events(tmp_path, http):
    dream = stores.long_session(tmp_path, 10_000)
    window = http.get(link(http.get(dream.path), 'class="quote"'))
    assert "events 4,985–5,015 of 10,000" in words(window) and len(window.content) < 30_000
    assert "events 5,016–5,046" in words(http.get(link(window, 'rel="next"')))
    assert "events 4,954–4,984" in words(http.get(link(window, 'rel="prev"')))


def test_search_finds_changes_notes_and_sessions(home, http):
    dream = stores.example(home)
    response = http.get(dream.page("search"), params={"q": "listens port"})
    assert re.findall("<h2>(.*?)</h2>", response.text) == ["Changes", "Notes", "Sessions"]
    assert "Nothing found" in words(http.get("/search", params={"q": 'zebra AND (" *'}))


def test_search_shows_a_note_once(project, http):
    claim = "The queue runs on Postgres, since we have no broker to look after."
    project.note("queue.md", f"- {claim}\n")
    project.note("index.md", "- [No broker](queue.md)\n")
    project.add(Claude().user("Is there a broker?").shell("make show", claim)).dream()
    shown = words(http.get("/search", params={"q": "broker"}))
    assert shown.count("look after") == 1 and "Is there a" in shown and "index.md" not in shown


def test_the_backtest_has_the_figures_of_the_command(home, http):
    dream = stores.example(home)
    figures = data("backtest", "--store", dream.store)
    response = http.get(dream.page("backtest"))
    assert f"warned of {figures['forewarned']} of {figures['repeats']} repeated" in words(response)
    assert re.search(r'class="repeats" d="[^"]*V0\.0H1000"', response.text)


def test_a_wiki_has_backlinks_and_its_quotes_open_documents(tmp_path, database, http):
    (tmp_path / "papers").mkdir()
    for name in ("rye", "spelt"):
        text = f"# {name} bread\n\nThe {name} loaf is baked by Northgate Bakery for forty minutes.\n"
        (tmp_path / "papers" / f"{name}.md").write_text(text + "\nIt keeps well.\n" * 200)
    (tmp_path / "private.md").write_text("Not a source.")
    id = data("wiki", "build", tmp_path / "papers", "--out", tmp_path / "wiki", "--size", 1)["id"]
    wiki = stores.Dreamt(id, load_dream(database, id).store, tmp_path / "wiki")
    assert "<mark>" in http.get(link(http.get(wiki.path), 'class="quote"')).text
    assert "Linked from papers" in words(http.get(wiki.page("notes?path=sources/rye.md")))
    assert "<h2>Documents</h2>" in http.get(wiki.page("search?q=loaf")).text
    assert http.get(wiki.page("source?id=../private.md")).status_code == 404


def test_a_dream_that_waits_says_for_what(project, http):
    dream = stores.dream_of(project.add(Claude().user("Please keep prices in cents.")), "--model", "agent")
    assert re.search(r"Waiting for an agent.* \d+ tasks? to answer", words(http.get(dream.path)))
    assert "has not ended" in words(http.post(dream.path, data={"action": "accept"}), 400)


def test_a_running_model_dream_shows_its_stage_and_calls(database, project, http):
    project.add(Claude().user("Please keep prices in cents."))
    sources = named(database, project.memory, [project.sessions], [], silent)
    seen = []

    def model(prompt, schema):
        seen.append(words(http.get(f"/stores/{sources.store.id}/dream")))
        raise RuntimeError("no answer today")

    dream = dream_over(database, sources, Options(model="function"), Runner(function=model))
    assert "Asking the analyst" in seen[0] and re.search(r"model calls ?1", seen[0])
    assert f"dreamwell resume {short_id(dream.id)}" in words(http.get(f"/dreams/{dream.id}"))


def test_what_was_refused_skipped_and_spent_is_told(database, project, http):
    (project.sessions / "broken.jsonl").write_text("not a transcript")
    dream = load_dream(database, stores.dream_of(project.add(Claude().user("Hello"))).id)
    refused, usage = (
        (Refused("Deploy on Fridays", "it cites no evidence"),),
        Usage(3, 12_000, 800, cost_usd=0.42),
    )
    save_dream(database, replace(dream, refused=refused, usage=usage))
    said = words(http.get(f"/dreams/{dream.id}"))
    for text in ("Deploy on Fridays", "it cites no evidence", "broken.jsonl", "for 3 model calls", "$0.42"):
        assert text in said


def test_empty_states(project, http):
    assert "Nothing here yet" in words(http.get("/"))
    dream = stores.dream_of(project.add(Claude().user("Hello")))
    expected = {
        "dream": "Nothing to change",
        "notes": "No notes yet",
        "map": "No links",
        "backtest": "No failure",
    }
    for name, text in expected.items():
        assert text in words(http.get(dream.page(name)))


def test_secrets_are_shown_neither_on_a_page_nor_in_a_report(project, tmp_path, http):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    project.note("MEMORY.md", f"- The token is {secret}\n- The dev server listens on port 8080.\n")
    dream = stores.dream_of(project.add(Claude().user("The dev server listens on port 9090 now.")))
    run("review", dream.id, "--html", tmp_path / "report.html")
    pages = [
        http.get(path).text
        for path in (dream.path, dream.page("notes"), dream.page("history?path=MEMORY.md"))
    ]
    for text in (*pages, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert secret not in text and "The token is [redacted" in text


def test_what_is_forgotten_leaves_every_page(home, http):
    dream = stores.example(home)
    paths = [dream.path, *map(dream.page, ("backtest", "notes", "history?path=MEMORY.md", "search?q=make"))]
    run("accept", dream.id, 2)
    assert all("codegen" in words(http.get(path)) for path in paths)
    run("forget", "codegen", "--store", dream.store, "--yes")
    assert not any("codegen" in words(http.get(path)) for path in paths)


def test_only_the_dreams_own_instruction_files_are_opened(tmp_path, http):
    own, other = tmp_path / "CLAUDE.md", tmp_path / "other.md"
    own.write_text("- Bake at dawn.\n")
    other.write_text("- Private.\n")
    dream = stores.dream_of(Project(tmp_path / "shop").add(Claude().user("Hello")), "--file", own)
    assert "Bake at dawn" in words(http.get(dream.page("notes"), params={"path": str(own)}))
    assert "CLAUDE.md:1" in words(http.get(dream.page("search?q=dawn")))
    for path in (str(other), "../../other.md"):
        assert http.get(dream.page("notes"), params={"path": path}).status_code == 404


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("source?id=3f8a21c0&line=x", 400),
        ("source?id=3f8a21c0&line=99999", 404),
        ("source?id=3f8a21c0&start=99999", 200),
        ("source?id=%00", 400),
        ("history?version=none", 404),
        ("briefing?agent=none", 400),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(home, http, name, status):
    assert "Dreamwell" in words(http.get(stores.example(home).page(name)), status)
