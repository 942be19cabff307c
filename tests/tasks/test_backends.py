import sys

import pytest

from dreamwell.errors import BadInput
from dreamwell.settings import ModelSettings, Settings, load_settings
from dreamwell.tasks.backends import available_backends, check_model, remember_model


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def offered(settings=None):
    return [(each.model, each.exact) for each in available_backends(settings or Settings())]


def test_a_bare_machine_has_the_agent():
    assert offered() == [("agent", True)]


def test_keys_addresses_settings_and_programs_are_noticed(programs, home, monkeypatch):
    for name in ("claude", "codex", "ollama"):
        (programs / (f"{name}.exe" if sys.platform == "win32" else name)).touch(0o755)
    pulled = home / ".ollama/models/manifests/registry/library/qwen3/8b"
    pulled.parent.mkdir(parents=True)
    pulled.touch()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "invented")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://model.invalid/v1")
    models = {
        "openai:mine": ModelSettings("http://model.invalid"),
        "openai:no": ModelSettings(key_variable="ABSENT"),
    }
    assert offered(Settings(models=models)) == [
        ("openai:mine", True),
        ("anthropic:claude-haiku-5-5", True),
        ("openai:NAME", False),
        ("claude-cli:haiku", True),
        ("codex-cli", True),
        ("ollama:qwen3:8b", True),
        ("agent", True),
    ]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("gpt", "names no model"),
        ("anthropic:", "names no model"),
        ("agent:x", "names no model"),
        ("anthropic:claude-haiku-5-5", "set ANTHROPIC_API_KEY"),
        ("openai:any", "set OPENAI_API_KEY"),
        ("openai:local", "base URL"),
        ("claude-cli", "not on PATH"),
    ],
)
def test_a_model_that_cannot_work_is_refused_at_once(model, words):
    with pytest.raises(BadInput, match=words):
        check_model(model, Settings(models={"openai:local": ModelSettings("model.invalid:8080")}))


@pytest.mark.parametrize("line", ["", 'model = "codex-cli"\r\n'])
def test_remembering_a_model_disturbs_nothing_else(tmp_path, line):
    kept = [
        "\ufeff# 我的设置\r\n",
        "budget_usd = 5  # ample\r\n",
        '[models."openai:a"]\r\nextra.model = "b"\r\n',
    ]
    file = tmp_path / "settings.toml"
    file.write_bytes((kept[0] + line + kept[1] + kept[2]).encode())
    remember_model(tmp_path, "openai:a")
    assert load_settings(tmp_path).model == "openai:a"
    assert all(part.encode() in file.read_bytes() for part in kept)


def test_remembering_starts_a_file_and_refuses_a_wrong_name(tmp_path):
    remember_model(tmp_path / "new", "agent")
    with pytest.raises(BadInput):
        remember_model(tmp_path / "new", "gpt")
    assert load_settings(tmp_path / "new").model == "agent"


@pytest.mark.parametrize(
    "text", ["budget_usd = nan", "parallel_tasks = 0", '[models."openai:a"]\ninput_price = 1']
)
def test_senseless_settings_are_refused(tmp_path, text):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(BadInput, match=r"settings\.toml"):
        load_settings(tmp_path)
