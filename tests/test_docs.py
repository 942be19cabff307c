import re
import shlex
from pathlib import Path

import click
import pytest

from dreamwell.settings import load_settings
from tests import reference
from tests.commands import run
from tests.model_server import ModelServer, Reply
from tests.server.sites import Site, until
from tests.transcripts import Claude

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    pattern = rf"^```(?:{'|'.join(languages)})\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def test_the_reference_is_current_and_every_option_is_explained():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `python -m tests.reference`"
    for context in reference.contexts():
        assert context.command.help
        assert all(
            each.help or each.hidden for each in context.command.params if isinstance(each, click.Option)
        )


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(
        r"^```.*?^```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL
    )
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@each_page
def test_commands_and_their_flags_exist(page):
    known = {each.command_path: each for each in reference.contexts()}
    lines = "\n".join(blocks(page, "sh", "console", "bash")).replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?(?:\w+=\S+ )*(dreamwell .*)", lines, re.MULTILINE):
        words = shlex.split(re.split(r" [|&<>]", line)[0], comments=True)
        context = known.get(" ".join(words[:3])) or known[" ".join(words[:2])]
        flags = {
            name
            for each in context.command.get_params(context)
            for name in (*each.opts, *each.secondary_opts)
        }
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags, line


@each_page
def test_settings_are_accepted(page, tmp_path):
    for text in blocks(page, "toml"):
        (tmp_path / "settings.toml").write_text(text, encoding="utf-8")
        assert load_settings(tmp_path) != load_settings(tmp_path / "none")


@pytest.mark.parametrize("name", ["README.md", "README.zh.md", "docs/api.md"])
def test_python_examples_run(name, monkeypatch, capsys):
    with ModelServer(lambda request: Reply("Done.")) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        exec("\n".join(blocks(ROOT / name, "python")), {"model": "any", "messages": []})
    assert re.search("French|法语", capsys.readouterr().out)


def test_the_servers_example_runs(tmp_path, monkeypatch):
    (example,) = blocks(ROOT / "docs" / "server.md", "python")
    Claude().user("Hello.").write(tmp_path / "session.jsonl")
    monkeypatch.chdir(tmp_path)
    with Site(tmp_path) as site:
        site.serve()
        monkeypatch.setenv("KEY", site.admin)
        exec(example.replace("http://127.0.0.1:8765", site.url), names := {})
        assert until(lambda: site.api.dreams.retrieve(names["dream"].id).status == "completed")


def test_the_readme_shows_what_the_example_prints():
    (shown,) = blocks(ROOT / "README.md", "text")
    printed = " ".join(run("dream", "--example").split())
    assert [line for line in shown.splitlines() if " ".join(line.split()) not in printed] == []
