"""Input past each limit is refused by name, by a process whose memory and processor time are capped."""

import json
import subprocess
import sys

import pytest
import zstandard

from tests.hook.loop import ERROR, FIX, Shop, repository
from tests.transcripts import Chat, Claude

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory that holds")

CAPPED = """import resource
resource.setrlimit(resource.RLIMIT_DATA, (800 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from dreamwell.cli import main
main()"""
HELLO = Chat().user("Hello.").text().encode()


def capped(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


def bomb(start, filling, size):
    """A small file that unpacks to `size` bytes."""
    return zstandard.compress(start) + zstandard.compress(filling * (10**7 // len(filling))) * (size // 10**7)


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


@pytest.mark.slow
def test_transcripts_and_notes(project):
    transcripts = {
        "line.zst": (bomb(HELLO, b"a", 10**10), "line longer than the limit of 100 MB"),
        "lines.zst": (bomb(HELLO, b"\n", 10**9), "2,000,000 lines"),
        "file.zst": (bomb(HELLO, b"#" + b" " * 999_998 + b"\n", 10**10), "limit of 2 GB"),
        "document.zst": (bomb(b"[\n", b" " * 9999 + b"\n", 10**10), "100 MB for one JSON document"),
        "wide.zst": (bomb(b"\xff\xfe", b"a\0", 10**10), "UTF-16"),
        "values.zst": (bomb(HELLO + b"[", b"{},", 6 * 10**7), "1,000,000 JSON values"),
        "damaged.jsonl": (HELLO + b"x\n" * 20_000, "10,000 lines that are not JSON"),
        "nested.jsonl": (HELLO + b"[" * 100_000 + b"]" * 100_000 + b"\n", "nested too deeply"),
        "number.jsonl": (HELLO + b'{"a": ' + b"1" * 100_000 + b"}\n", "number that is too long"),
    }
    for name, (content, _) in transcripts.items():
        (project.sessions / name).write_bytes(content)
    sparse(project.memory / "huge.md", 10**10)
    project.note("/".join("d" * 21) + ".md", "- Deep.\n")
    project.note("/".join(["n" * 250] * 5) + ".md", "- Long.\n")
    project.note("quoted.md", ">" * 100_000 + " Deep.\n" + "".join(f"{'  ' * n}- a\n" for n in range(300)))
    project.add(Claude().user("word " * 10**6).shell("a | " * 100_000 + "$(" * 100_000, "ok"))
    done = capped("dream", "--memory", project.memory, "--sessions", project.sessions, "--json")
    reasons = "\n".join(
        f"{each['path']} {each['reason']}" for each in json.loads(done.stdout)["sessions"]["skipped"]
    )
    expected = {name: reason for name, (_, reason) in transcripts.items()}
    expected |= {"huge.md": "larger than 8 MB", "d/d/": "20 levels deep", "nnn": "1024 bytes"}
    for name, reason in expected.items():
        assert any(name in line and reason in line for line in reasons.split("\n")), name


UNITS = ["[", "[[", "`", "*a ", "<!--", " ", "a.", "](", '"', "1", "a/", "中", "-", "$(", " in", "\n "]


def test_hostile_strings_pass_through_a_dream_a_digest_a_search_and_the_hook(database, project, tmp_path):
    shop = Shop(database, repository(tmp_path / "shop"))
    shop.learn()
    for number, unit in enumerate(UNITS):
        text = unit * (30_000 // len(unit))
        project.note(f"{number}.md", f"- The API {text} is on port 80\n\n{text}z\n")
        session = Claude().user(f"We use uv{text[:300]}, nor pip.").user(f"Always use {text}!")
        project.add(
            session.shell(f"make {text}", f"error: {text}!", True).shell("make", "ok").assistant(text)
        )
    paths = ("--memory", project.memory, "--sessions", project.sessions)
    assert json.loads(capped("dream", *paths, "--model", "agent", "--json").stdout)["status"] == "waiting"
    assert capped("search", "make", " ".join(unit * 200 for unit in UNITS), "--all").stdout
    text = "\n".join(unit * (100_000 // len(unit)) for unit in UNITS)
    call = {"tool_name": "Bash", "tool_input": {"command": f"./ship --fast {text}"}}
    assert FIX in shop.hook("PostToolUseFailure", **call, error=f"{ERROR}\n{text}")
    shop.write("MEMORY.md", f"- Still here.\n- And this.\n- Never retired.{text}")
    assert "Still here" in shop.briefing()


def test_documents(project):
    sparse(project.memory / "huge.txt", 10**10)
    project.note("deep.html", "<div>" * 100_000 + "walrus")
    done = capped("search", "walrus", "--documents", project.memory)
    assert "huge.txt: larger than 100 MB" in done.stderr
    assert "deep.html:" in done.stdout


@pytest.mark.parametrize("text", ["a = " + "[" * 100_000, "#" * 2_000_000], ids=["nested", "large"])
def test_settings(database, text):
    (database.home / "settings.toml").write_text(text)
    with pytest.raises(AssertionError, match=r"Error: cannot read .*settings\.toml: .*(nested|larger)"):
        capped("dream", "--example")
