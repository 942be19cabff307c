"""Wishes that hold in every project."""

import json

import pytest

from dreamwell.app import reviewing
from dreamwell.notes.catalog import set_untrusted
from dreamwell.recall.layers import set_shared
from tests.commands import data, run
from tests.dream.test_placing import dream_with_finding, say
from tests.hook.loop import Shop, repository
from tests.transcripts import Claude

PLAIN = "Always write commit messages in French."
MARKED = "In every project, write commit messages in French."


@pytest.fixture
def shops(database, tmp_path):
    return [Shop(database, repository(tmp_path / name)) for name in ("acme", "bolt", "cask")]


def reaches(dream):
    return [change.is_for_every_project for change in dream.changes]


def hears(shop, wish):
    say(shop, wish)
    return shop.dream()


@pytest.mark.parametrize(
    ("wish", "expected"),
    [
        (MARKED, [True]),
        ("From now on, in all my repos, never commit `.env` files.", [True]),
        ("Never force-push in any repository.", [True]),
        ("所有项目都不要提交 `.env` 文件。", [True]),
        (PLAIN, [False]),
        ("Always run the linter in every project of this solution.", []),
        ("Always pin versions in this repo, not in every project.", [False]),
        ("Run the tests in every project.", []),
        ("In every project, the tests are slow.", []),
    ],
)
def test_rules_go_by_a_plain_mark(shops, wish, expected):
    assert reaches(hears(shops[0], wish)) == expected


@pytest.mark.parametrize(
    ("typed", "kind", "is_marked", "expected"),
    [
        ("Whatever we work on, I want commit messages in French.", "preference", True, [True]),
        ("Whatever we work on, I want commit messages in French.", "preference", False, [False]),
        ("Whatever we work on, I want commit messages in French.", "fact", True, [False]),
        (MARKED, "preference", False, [True]),
    ],
)
def test_a_model_may_mark_a_wish_and_cannot_lose_a_mark(shops, monkeypatch, typed, kind, is_marked, expected):
    monkeypatch.chdir(shops[0].root)
    session = Claude(cwd=shops[0].root).user(typed).assistant("Noted.")
    session.write(shops[0].notes.parent)
    finding = {
        "action": "add",
        "claims": [],
        "title": "French commits",
        "text": "Commit messages are in French.",
        "kind": kind,
        "status": "confirmed",
        "condition": "",
        "evidence": [{"at": f"{session.id[:8]}:1", "quote": typed}],
        "everywhere": is_marked,
    }
    assert reaches(dream_with_finding(shops[0], finding)) == expected


def test_one_accept_reaches_every_project_and_undo_takes_it_back(shops, database):
    acme, bolt, cask = shops
    hears(cask, "Carry on.")
    dream = hears(acme, f"The Acme merger is secret. {MARKED}")
    waiting = hears(bolt, PLAIN)
    assert waiting.changes == () and "waiting for review in another project" in waiting.left_out[0].reason
    assert "French" not in cask.briefing()
    assert "for every project" in run("review", dream.id)

    assert "reaches every project" in run("accept", dream.id, 1)
    written = (database.home / "notes/shared/wishes.md").read_text()
    assert written == f"- Preference: {MARKED}\n  - Status: confirmed\n"
    assert "unconfirmed" not in cask.briefing(session_id="first")
    for shop in shops:
        assert shop.briefing(session_id="two").count("French") == 1
        assert hears(shop, PLAIN).changes == ()

    run("undo", dream.id)
    assert "French" not in cask.briefing(session_id="three")
    assert not (database.home / "notes/shared/wishes.md").exists()


def test_the_same_instruction_in_two_projects_is_proposed_for_all_once(shops):
    acme, bolt, _ = shops
    assert reaches(hears(acme, "From now on, please write commit messages in French!")) == [False]
    dream = hears(bolt, PLAIN)
    assert reaches(dream) == [True]
    report = json.dumps(data("review", dream.id))
    assert "acme" not in report and "please" not in report
    assert acme.dream().changes == ()
    assert reaches(hears(bolt, "Carry on.")) == [True]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("We use pnpm, not npm.", "We use npm, not pnpm."),
        ("Always squash commits.", "Never squash commits."),
        ("In this repo, never squash commits.", "In this repo, never squash commits."),
    ],
)
def test_other_instructions_stay_in_their_projects(shops, first, second):
    assert reaches(hears(shops[0], first)) == reaches(hears(shops[1], second)) == [False]


@pytest.mark.parametrize("why", ["untrusted", "cut off"])
def test_a_store_that_stands_apart_neither_gives_nor_counts(shops, database, why):
    acme, bolt, _ = shops
    if why == "untrusted":
        set_untrusted(database, acme.store, True)
    else:
        set_shared(database, acme.store, None)
    dream = hears(acme, MARKED)
    assert not any(reaches(dream))
    run("accept", dream.id, "--all")
    assert reaches(hears(bolt, PLAIN)) == [False]
    assert not (database.home / "notes/shared").exists()


@pytest.mark.parametrize("how", ["policy", "here"])
def test_nothing_crosses_unless_a_person_sends_it(shops, database, how):
    acme, bolt, _ = shops
    dream = hears(acme, MARKED)
    if how == "policy":
        reviewing.accept_by_policy(database, dream, "all")
    else:
        run("accept", dream.id, 1, "--here")
    assert "French" in acme.briefing()
    assert reaches(hears(bolt, PLAIN)) == [False]
    assert "French" not in bolt.briefing()
