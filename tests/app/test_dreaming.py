"""The use cases that every door shares: choosing a model, dreaming, and accepting by policy."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from dreamwell import BadInput, Memory, NotFound
from dreamwell.app import dreaming, jobs, reviewing, unattended
from dreamwell.app.models import BadModel, choose_model
from dreamwell.cli import main
from dreamwell.dream.journal import load_dream
from dreamwell.dream.report import Runner
from dreamwell.dream.sources import Sources, of_project
from dreamwell.progress import silent
from dreamwell.project import identify
from dreamwell.sessions.archive import list_sessions
from dreamwell.settings import Settings
from tests.hook.loop import Shop, repository


@pytest.fixture
def shop(database, tmp_path):
    return Shop(database, repository(tmp_path / "shop")).hit_trap()


def sources_of(shop):
    return of_project(shop.database, identify(str(shop.root)), silent)


def start(database, sources):
    return dreaming.start_dream(database, sources, dreaming.choose_options(database), Runner())


@pytest.mark.parametrize(
    ("setting", "asked", "chosen"),
    [
        (None, None, None),
        ("agent", None, "agent"),
        ("agent", "rules", None),
        ("rules", None, None),
        ("rules", "agent", "agent"),
    ],
)
def test_the_model_asked_for_goes_before_the_setting(setting, asked, chosen):
    assert choose_model(Settings(model=setting), asked) == chosen


def test_a_missing_key_matters_only_if_the_model_will_be_called():
    assert choose_model(Settings(), "openai:small", will_call=False) == "openai:small"
    with pytest.raises(BadInput, match="OPENAI_API_KEY"):
        choose_model(Settings(), "openai:small")
    with pytest.raises(BadModel, match="names no model"):
        choose_model(Settings(), "small", will_call=False)


def test_every_command_takes_a_wrong_model_for_a_wrong_option(tmp_path):
    for command in (["dream"], ["eval"], ["wiki", "build", str(tmp_path), "--out", str(tmp_path / "wiki")]):
        result = CliRunner().invoke(main, [*command, "--model", "small"])
        assert result.exit_code == 2 and "names no model" in result.output


def test_the_backtest_is_told_once_however_the_dream_is_started(shop):
    first, again = (CliRunner().invoke(main, ["dream", "--all", "--details"]).output for _ in range(2))
    assert "Backtest:" in first
    assert "Backtest:" not in again and "Nothing has changed yet" in again


def test_the_briefing_follows_a_dream_and_each_decision(shop):
    waiting = "1 change is waiting"
    dream = start(shop.database, sources_of(shop)).dream
    assert waiting in shop.briefing()
    reviewing.reject(shop.database, dream.id, [1])
    assert waiting not in shop.briefing()
    reviewing.undo(shop.database, dream.id, [1])
    assert waiting in shop.briefing()


def test_a_policy_accepts_what_it_allows_of_a_finished_dream(database):
    dream = start(database, dreaming.gather_sources(database, example=True)).dream
    safe = tuple(change.number for change in dream.changes if change.is_safe)
    others = tuple(change.number for change in dream.changes if not change.is_safe)
    assert safe and others

    assert not reviewing.accept_by_policy(database, dream, "none").done
    assert not reviewing.accept_by_policy(database, replace(dream, status="partial"), "all").done
    assert reviewing.accept_by_policy(database, dream, "safe").done == safe
    reviewing.reject(database, dream.id, others[:1])
    assert reviewing.accept_by_policy(database, load_dream(database, dream.id), "all").done == others[1:]


def test_an_agent_is_given_only_its_own_stores_tasks(shop):
    handout = jobs.dream_with_agent(shop.database, shop.store, focus="", gather=lambda: sources_of(shop))
    [task] = handout.tasks
    assert jobs.find_dream_task(shop.database, shop.store, task.id) == task
    assert "is waiting for an agent" in shop.briefing()
    with pytest.raises(NotFound):
        jobs.answer_dream_task(shop.database, Memory("other")._store, task.id, "{}")
    assert jobs.open_tasks(shop.database, task.job)


def test_sessions_that_expire_in_a_store_stay_in_its_copy(shop, tmp_path):
    database, sources = shop.database, sources_of(shop)
    options = dreaming.choose_options(database)
    dreaming.start_dream(database, Sources(sources.store), options, Runner(), out=tmp_path / "copy")
    copy = dreaming.gather_sources(database, memory=tmp_path / "copy", sessions=[shop.notes.parent]).store

    assert not unattended.expire_sessions(database, shop.store, imported_before=0)
    assert len(unattended.expire_sessions(database, shop.store, imported_before=2e10)) == 2
    assert not list_sessions(database, shop.store.id)
    assert len(list_sessions(database, copy.id)) == 2
