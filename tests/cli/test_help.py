import re

from dreamwell import cli
from tests.commands import run

EVERY_DAY = ["status", "check", "dream", "review", "accept", "undo", "search", "install"]


def listed():
    return re.findall(r"^  ([a-z]+)  ", run("--help"), re.MULTILINE)


def test_every_command_is_listed_once_and_the_everyday_ones_first():
    commands = cli.main.list_commands(None)
    first = [name for name in EVERY_DAY if name in commands]
    assert listed()[: len(first)] == first and sorted(listed()) == commands


def test_a_command_in_no_group_comes_last(monkeypatch):
    monkeypatch.delitem(cli._HEADINGS, "Measuring")
    assert listed()[-2:] == ["backtest", "eval"] and "Other commands:" in run("--help")
