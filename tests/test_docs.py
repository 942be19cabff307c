import re
import shlex

import click
import pytest

from dreamwell.settings import load_settings
from tests import reference
from tests.commands import run
from tests.manual import ROOT, Reader, hosted_model, mismatch
from tests.model_server import ModelServer, Reply
from tests.server.sites import Site, until
from tests.transcripts import Claude

DOCS, GUIDE = ROOT / "docs", ROOT / "docs" / "guide"
READMES = sorted(ROOT.glob("README*.md"))
PAGES = [*READMES, *sorted(DOCS.rglob("*.md"))]
ADDRESS = "http://127.0.0.1:8765"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
each_readme = pytest.mark.parametrize("page", READMES, ids=lambda page: page.name)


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


def without_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Return each local link's file, and the section that it names, if any."""
    prose = re.sub(r"`[^`\n]*`", "", without_blocks(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / target).resolve() if target else page, section) for target, section in found]


def sections(page):
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for target, section in links(page):
        assert target.exists()
        assert not section or section in sections(target), f"{target.name}#{section}"


def test_the_manuals_front_page_lists_every_page():
    front = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {target for target, _ in links(front)} == {front}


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
        exec(example.replace(ADDRESS, site.url), names := {})
        assert until(lambda: site.api.dreams.retrieve(names["dream"].id).status == "completed")


@each_readme
def test_the_readme_shows_what_the_example_prints(page):
    (shown,) = blocks(page, "text")
    assert mismatch(shown, run("dream", "--example"), {}) is None


@each_readme
def test_the_readme_shows_what_check_prints(page, home):
    with Reader(home) as reader:
        reader.follow(page, languages=["console"])


def test_output_that_was_not_printed_is_noticed():
    printed, ids = "Dream 0a1b2c3d: 4 changes\nb25e6f17:6 user\nundo 0a1b2c3d", {}
    assert mismatch("Dream 11111111: … changes\nundo 11111111", printed, ids) is None
    assert ids == {"11111111": "0a1b2c3d"}
    assert mismatch("Dream 11111111: 5 changes", printed, ids) == "Dream 11111111: 5 changes"
    assert mismatch("undo 11111111\n4 changes", printed, ids) == "4 changes"
    assert mismatch("3f8a21c0:6 user", printed, ids) == "3f8a21c0:6 user"
    assert mismatch("undo 11111111", "undo 99999999", ids) == "undo 11111111"


@pytest.mark.parametrize(
    "name", sorted({page.name for page in GUIDE.iterdir()} - {"assistant.md", "fleet.md"})
)
def test_the_guide_can_be_followed(name, home):
    with Reader(home) as reader:
        reader.follow(GUIDE / name)


def test_the_assistants_guide_can_be_followed(home, tmp_path, monkeypatch):
    with ModelServer(hosted_model) as model, Site(tmp_path) as site:
        site.serve()
        monkeypatch.setenv("DREAMWELL_KEY", site.key(admin=True, relay=True))
        for provider, url in (("ANTHROPIC", model.url), ("OPENAI", f"{model.url}/v1")):
            monkeypatch.setenv(f"{provider}_BASE_URL", url)
            monkeypatch.setenv(f"{provider}_API_KEY", "made-up")
        with Reader(home, instead={ADDRESS: site.url}) as reader:
            monkeypatch.setenv("DREAMWELL_HOME", str(tmp_path / "without the practice project"))
            reader.follow(GUIDE / "assistant.md")


def test_the_fleets_guide_can_be_followed(home, tmp_path, monkeypatch):
    with Site(tmp_path) as site:
        site.serve()
        monkeypatch.setenv("ADMIN_KEY", site.admin)
        with Reader(home, instead={ADDRESS: site.url, "~/dreamwell-server": str(site.home)}) as reader:
            reader.follow(GUIDE / "fleet.md")
