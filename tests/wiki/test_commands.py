import json
from pathlib import Path


def test_build_undo_and_accept(farm, run):
    data = run("wiki", "build", farm.sources, "--out", farm.out, "--focus", "rent", "--json")
    assert (data["status"], data["output"], data["wiki"]["covered"]) == ("completed", str(farm.out), 8)
    pages = farm.pages()
    assert "101 crowns" in run("review", data["id"])
    run("undo", data["id"])
    assert not farm.pages()
    run("accept", data["id"], "--all")
    assert farm.pages() == pages
    assert "Nothing has changed" in run("wiki", "build", farm.sources, "--out", farm.out)


def test_an_agent_is_the_model(farm, run, scripted):
    command = (
        "wiki",
        "build",
        farm.sources,
        "--out",
        farm.out,
        "--focus",
        "rent",
        "--model",
        "agent",
        "--json",
    )
    data, model, waits = run(*command), scripted(), 0
    assert run(*command)["id"] == data["id"]
    while data["status"] == "waiting":
        while task := run("task", "next", "--json"):
            run("task", "answer", task["id"], input=json.dumps(model(task["prompt"], task["schema"])))
        data, waits = run("resume", data["id"], "--json"), waits + 1
    assert (data["status"], waits, data["usage"]["calls"]) == ("completed", 4, 6)
    assert run("wiki", "check", farm.out, "--json")["quotes"] == 24 + 25


def test_check_finds_quotes_that_changed_moved_or_lost_their_source(farm, run):
    farm.build()
    farm.write("Elm", rent=700)
    (farm.sources / "fir.md").unlink()
    (farm.sources / "gorse.md").write_text("\n" + (farm.sources / "gorse.md").read_text())
    stale = run("wiki", "check", farm.out, "--json", status=1)["stale_quotes"]
    found = {(each["path"], each["detail"][:10]) for each in stale if each["path"].startswith("sources/")}
    assert found == {
        ("sources/elm.md", "not in elm"),
        ("sources/fir.md", "fir.md is "),
        ("sources/gorse.md", "no longer "),
    }


def test_check_takes_any_folder_of_markdown(farm, run):
    farm.out.mkdir()
    true = farm.facts("Elm")[0]
    pages = {
        "README.md": "[a](a.md) [[copy]] [gone](gone.md) [source](../leases/elm.md) [w](https://example.org)",
        "a.md": f"> {true}\n\nAnd:\n\n> {true}\n> — fir.md:3\n\nAnd:\n\n> The rent is nothing at all.",
        "copy.md": (farm.sources / "fir.md").read_text(),
        "lost.md": "> [!note]\n> Nothing leads here.",
    }
    for name, text in pages.items():
        (farm.out / name).write_text(text, encoding="utf-8")
    assert "--sources" in run("wiki", "check", farm.out, status=1)
    data = run("wiki", "check", farm.out, "--sources", farm.sources, "--json", status=1)
    assert [each["detail"] for each in data["dead_links"]] == ["gone.md"]
    assert [each["path"] for each in data["orphans"] + data["copies"]] == ["lost.md", "copy.md"]
    assert [each["line"] for each in data["stale_quotes"]] == [5, 10]
    assert "holds 100% of fir.md" in run("wiki", "check", farm.out, "--sources", farm.sources, status=1)


def test_search_indexes_a_folder_and_shows_the_pages_that_cover_its_hits(farm, run):
    assert "--documents" in run("search", "rent", "--in", "documents", status=1)
    data = run("search", "rent of Elm", "--documents", farm.sources, "--json")
    assert data["hits"][0]["source"] == "elm.md" and "pages" not in data
    farm.build()
    for where in (("--in", "documents"), ("--all",)):
        pages = run("search", "rent of Elm", *where, "--limit", 1, "--json")["pages"]
        assert [Path(page["path"]).name for page in pages] == ["what-is-the-rent.md", "elm.md"]
    assert "Elm lease" in run("search", "rent of Elm", "--in", "documents")
    assert len(run("search", "-", "--in", "documents", input="rent\ndog\n").splitlines()) == 2


def test_tuning_without_a_model_is_wrong_use(farm, run):
    arguments = (farm.sources, "--out", farm.out, "--questions", farm.sources / "elm.md")
    assert "--model" in run("wiki", "tune", *arguments, status=2)
