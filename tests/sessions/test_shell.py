import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell.sessions.shell import Step, _parse_plain, _parse_tree, only_reads, parse_command


def test_a_step_keeps_both_spellings():
    first, second = parse_command("""CI=1 make 'a b' "c\\"d" >log 2>&1 || exit""")
    raw = ("make", "'a b'", '"c\\"d"')
    assert first == Step(("make", "a b", 'c"d'), raw, ("CI=1",), "", "CI=1 " + " ".join(raw), "log")
    assert (second.words, second.joiner) == (("exit",), "||")


def test_here_documents_and_substitutions_hold_no_steps():
    steps = parse_command("cat >f <<EOF && echo $(rm a)\nrm b\nEOF\nfor x in 1; do wc $x; done")
    assert [(step.joiner, step.words[0]) for step in steps] == [("", "cat"), ("&&", "echo"), (";", "wc")]


@pytest.mark.parametrize(
    "command", ["A=1 b 'c|d' 2>&1 | e && f; g\nh", 'a --b="c d"e 2>/dev/null ||\n f', "export A=b", "A=b; c"]
)
def test_the_quick_way_agrees_with_the_grammar(command):
    assert _parse_plain(command) == _parse_tree(command)


@pytest.mark.parametrize(
    "command",
    [
        "cat a",
        "sed -n 1p a",
        "git -C x log",
        "gh pr view 1",
        "curl -s a",
        "Get-Content a",
        "wrap cat a",
        "timeout 5 rg a",
    ],
)
def test_reading_commands(command):
    assert only_reads(parse_command(command)[0])


@pytest.mark.parametrize(
    "command",
    [
        "cat a > b",
        "sed -i s/a/b/ c",
        "git commit",
        "gh api x -f a=b",
        "curl -X POST a",
        "which cat a",
        "make diff a",
    ],
)
def test_other_commands(command):
    assert not only_reads(parse_command(command)[0])


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.text("ab =\n'\"\\`$<>(){}|&;#\0\ud800é", max_size=30))
def test_any_text_parses_into_steps_with_words(command):
    assert all(step.words and len(step.words) == len(step.raw) for step in parse_command(command))


def test_a_huge_command_is_parsed_within_bounds():
    assert len(parse_command("$a|" * 30_000)) <= 1001
    script = "cat >a.py <<'END'\n" + "print(1)\n" * 5000 + "END\npython a.py"
    assert [step.words[0] for step in parse_command(script)] == ["cat", "python"]
