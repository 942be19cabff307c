"""The model here is scripted, so these test the plumbing and say nothing of quality."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dreamwell.database.connection import open_database
from dreamwell.dream.review import accept
from dreamwell.errors import BadInput
from dreamwell.wiki import drafting, rounds
from dreamwell.wiki.check import check_wiki


def holds_every_fact(farm, names):
    pages = farm.pages()
    return all(
        fact in pages[f"sources/{name.lower()}.md"] and fact in pages["topics/rent.md"]
        for name in names
        for fact in farm.facts(name)
    )


def test_eight_writers_at_once_lose_no_fact(farm, scripted, names, monkeypatch):
    (farm.database.home / "settings.toml").write_text("parallel_tasks = 8")
    monkeypatch.setattr(drafting, "PART", 20_000)
    farm.write("Ivy")
    # One task goes ahead to warm the provider's cache. The other eight must all be at work together.
    together, model = threading.Barrier(8, timeout=10), scripted()

    def writer(prompt):
        if model.count("writer") > 1:
            together.wait()
        return model.writer(prompt)

    model.answers["writer"] = writer
    assert farm.build(model).dream.status == "completed"
    assert holds_every_fact(farm, [*names, "Ivy"])
    assert "Rent is paid for each quarter." in farm.pages()["topics/rent.md"]
    assert check_wiki(farm.database, farm.out).is_sound


def test_eight_builds_at_once_lose_no_fact(farm, scripted, names, monkeypatch):
    monkeypatch.setattr(rounds, "ROUND_DOCUMENTS", 1)
    with ThreadPoolExecutor(8) as pool:
        builds = list(pool.map(lambda _: farm.build(scripted()), range(8)))
    assert sorted(each.figures.round for each in builds) == list(range(1, 9))
    assert holds_every_fact(farm, names)


def test_another_worker_goes_on_from_the_log(farm, scripted, names, monkeypatch, tmp_path):
    monkeypatch.setattr(rounds, "ROUND_DOCUMENTS", 3)
    (farm.sources / "a-poem.md").write_text("Zeppelins drift over the town at dusk.")
    first = scripted(organiser={"topics": [], "open": ["zeppelins"]})
    assert "another round" in farm.build(first).dream.remarks[-1]
    assert "- zeppelins" in farm.pages()["log.md"]
    farm.database, second = open_database(tmp_path / "elsewhere"), scripted()
    assert farm.build(second, focus=None).figures.round == 2
    assert any("Zeppelins" in prompt for _, prompt in second.asked)
    assert farm.build(second, focus=None, rounds=5).figures.round == 3
    assert len(first.read + second.read) == 9
    assert holds_every_fact(farm, names)
    idle = scripted()
    assert not farm.build(idle).dream.changes and not idle.asked


def test_a_changed_source_alone_is_read_again(farm, scripted):
    farm.build(scripted())
    farm.write("Elm", rent=700)
    model = scripted()
    paths = {change.path for change in farm.build(model).dream.changes}
    assert model.read == ["elm.md"] and paths == {"sources/elm.md", "topics/rent.md", "log.md"}
    farm.write("Fir", rent=700)
    farm.build()
    topic = farm.pages()["topics/rent.md"]
    assert (
        "Fir plot" not in topic and "Elm plot 1 is 701" in topic and "701" in farm.pages()["sources/fir.md"]
    )
    assert check_wiki(farm.database, farm.out).is_sound


def test_what_a_model_makes_up_is_refused_and_the_quotes_stay(farm, scripted):
    def writer(prompt):
        answer = scripted().writer(prompt)
        for page in answer["pages"]:
            one, two, three = page["statements"]
            # 2020 is in the document, but not in the passage that is cited.
            one["text"], two["text"] = "The rent is 2020 crowns.", "Pay the rent with `send --all`."
            three["text"] = "Zeppelins drift."
            page["statements"].append(one | {"first": 9999, "last": 9999})
            page |= {"description": "See [this](nowhere) <b>now</b>.", "date": "1999-01-01"}
        return answer

    said = [("Rent is quarterly.", [1]), ("Rent is free.", [1]), ("Nothing bears this out.", [999])]
    statements = [{"text": text, "cites": cited} for text, cited in said]
    topic = {"merged": [{"topic": 1, "description": "Since 1987.", "statements": statements}]}
    dream = farm.build(scripted(writer=writer, topic=topic, checker={"wrong": [2]})).dream
    whole, reasons = "".join(farm.pages().values()), " ".join(each.reason for each in dream.refused)
    assert all(f"> {fact}" in whole for fact in farm.facts("Elm")) and "quarterly" in whole
    made_up = ("2020 crowns", "--all", "Zeppelins", "free", "Nothing bears", "1999-", "Since", "<b>")
    assert not any(text in whole for text in made_up)
    assert all(
        text in reasons for text in ("`2020`", "send --all", "no word", "9999", "checker", "no evidence")
    )
    assert check_wiki(farm.database, farm.out).is_sound


def test_a_greedy_writer_cannot_break_the_budget_or_crowd_out_the_focus(farm, scripted):
    def writer(prompt):
        pages = []
        for number, _, passages in scripted.fenced(prompt, "document"):
            said = [{"first": at, "last": at, "text": text} for at, text in passages.items()]
            pages.append(
                {"document": number, "statements": [own | {"subject": "Terms", "key": True} for own in said]}
            )
        return {"pages": pages}

    built = farm.build(scripted(writer=writer))
    assert built.figures.covered == 8 and any("did not fit" in remark for remark in built.dream.remarks)
    assert all(fact in farm.pages()["sources/elm.md"] for fact in farm.facts("Elm"))
    assert check_wiki(farm.database, farm.out).is_sound


def test_a_document_that_an_answer_leaves_out_is_read_again(farm, scripted, names):
    model = scripted(writer=lambda prompt: {"pages": scripted().writer(prompt)["pages"][1:]})
    assert "The model's answer left out alder.md." in farm.build(model).dream.remarks
    model = scripted()
    farm.build(model)
    assert "alder.md" in model.read and "birch.md" not in model.read and holds_every_fact(farm, names)


def test_a_failed_task_leaves_a_partial_build_that_the_next_one_finishes(farm, scripted, names):
    model = scripted()
    model.answers["writer"] = lambda prompt: "no JSON" if "Elm" in prompt else model.writer(prompt)
    dream = farm.build(model).dream
    assert dream.status == "partial" and dream.changes and not farm.pages()
    model.answers.clear()
    model.asked.clear()
    accept(farm.database, dream.id)
    dream = farm.build(model).dream
    assert (dream.status, dream.remarks) == ("completed", ())
    assert "elm.md" in model.read and "alder.md" not in model.read and holds_every_fact(farm, names)


def questions(farm, names, facts):
    file = farm.sources.parent / "questions.jsonl"
    lines = [{"question": f"What may I do at {name}?", "facts": facts(name)} for name in names]
    file.write_text("\n".join(map(json.dumps, lines)))
    return file


def test_tuning_keeps_a_focus_that_does_better_on_questions_held_back(farm, scripted, names):
    model = scripted()
    built = farm.build(
        model, questions=questions(farm, names, lambda name: [farm.pets(name), farm.facts(name)[0]])
    )
    assert [(each.unseen.found, each.unseen.facts, each.kept) for each in built.figures.trials] == [
        (4, 8, True),
        (8, 8, True),
    ]
    (shown,) = (prompt for role, prompt in model.asked if role == "reflection")
    assert sum(name in shown for name in names) == 4
    assert len(model.read) == 16
    assert farm.pets("Elm") in farm.pages()["sources/elm.md"]
    assert farm.build(focus=None).figures.focus == "The rent, and any pet."


def test_tuning_drops_a_focus_that_helps_only_the_questions_shown(farm, scripted, names):
    def writer(prompt):
        shown = "".join(prompt for role, prompt in model.asked if role == "reflection")
        answer = model.writer(prompt)
        for page in answer["pages"]:
            page["statements"] = [own for own in page["statements"] if own["text"] in shown]
        return answer

    model = scripted(writer=writer)
    built = farm.build(model, questions=questions(farm, names, lambda name: [farm.pets(name)]))
    rewrite = built.figures.trials[1]
    assert (rewrite.seen.found, rewrite.unseen.found, rewrite.kept) == (4, 0, False)
    assert built.figures.focus == farm.focus


@pytest.mark.parametrize(
    "text", ["", "{", '{"question": "a", "facts": []}', '[{"question": "a", "facts": ["b"]}]']
)
def test_bad_questions_are_named(farm, scripted, tmp_path, text):
    (tmp_path / "asked.json").write_text(text)
    with pytest.raises(BadInput, match=r"asked\.json"):
        farm.build(scripted(), questions=tmp_path / "asked.json")
