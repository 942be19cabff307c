"""What a teammate gets from a clone, and what a stranger's `.dreamwell.toml` cannot do."""

import shutil
import subprocess
import sys

import pytest

from dreamwell.notes.team_file import team_folder
from dreamwell.project import identify
from tests.hook.loop import git
from tests.team.people import FOLDER, RELEASE, Person

FORMS = {
    "index.md": "# Memory\n\n- Goal: ship the tills\n- [Use the blue queue for all refunds](old.md)\n",
    "old.md": "- Use the blue queue for all refunds\n  - Status: disputed\n",
    "tills.md": "- Rule: Tills need a restart\n  - Condition: on branch `tills`\n  - Status: confirmed\n",
    "中文.md": "## R-002 时区\n- 规则：时间一律用 UTC\n- 状态：已确认\n".encode("utf-16"),
    "guess.md": b"- Hypothesis: The cache is cold on Mondays\r\n",
    "secret.md": "- Fact: The till's code is till-4711\n",
    "prose.md": "---\ndescription: How invoices are numbered\n---\nBy year.\n",
    "empty.md": "",
    "returns.md": "- Fact: Not a note\r- at all\r",
    "skills/ship/SKILL.md": "---\nname: ship\ndescription: Ship a build\n---\n\n1. Run it\n",
    "node_modules/x/README.md": "- Fact: Not a note\n",
}


def test_a_clone_is_briefed_and_cued_with_no_database(shared, bob):
    assert "port 8080" in bob.hook()
    assert "Run `job sign` first" in bob.before("job release")
    assert bob.before("job build") == ""
    assert not list(bob.home.rglob("*.db"))
    assert bob.uncommitted() == ""


def test_markdown_alone_says_what_the_store_says(shared, bob):
    for path, text in FORMS.items():
        bob.write(path, text)
    bob.write("outside.md", "- Fact: Not a note\n", bob.home)
    (bob.notes / "linked.md").symlink_to(bob.home / "outside.md")
    (bob.notes / "linked").symlink_to(bob.home)
    bob.hook()
    bob.write("settings.toml", 'guidance = "explicit"\nredact = ["till-\\\\d+"]\n', bob.home / ".dreamwell")
    alone = bob.hook()
    assert alone == bob.data("brief", "--agent", "codex")["text"] == bob.hook()
    for words in (
        "ship the tills",
        "(disputed)",
        "UTC",
        "Mondays",
        "How invoices",
        "Ship a build",
        "1. Before",
    ):
        assert words in alone
    for words in ("restart", "till-4711", "Not a note"):
        assert words not in alone


@pytest.mark.parametrize(("has_store", "more_notes"), [(False, 0), (True, 0), (False, 250)])
def test_the_hook_follows_a_pull_a_branch_and_a_worktree(shared, ada, bob, has_store, more_notes):
    for number in range(more_notes):
        bob.write(f"tills/{number}.md", f"- Fact: Till {number} is blue\n")
    if has_store:
        bob.run("brief")
    assert "8080" in bob.hook() and bob.before("job release")
    ada.write("ports.md", "- Fact: The API listens on port 9090\n")
    ada.write("release.md", RELEASE.replace("job release", "job publish"))
    ada.push()
    other = bob.in_worktree("other")
    bob.pull()
    assert "9090" in bob.hook() and "8080" not in bob.hook()
    assert bob.before("job publish") and not bob.before("job release")
    assert "8080" in other.hook() and "9090" not in other.hook()
    assert other.before("job release") and not other.before("job publish")
    git(bob.root, "checkout", "-b", "early", "HEAD~2")
    assert "9090" not in bob.hook() and "edited" not in bob.hook()
    assert not bob.before("job publish")


def test_an_edit_by_hand_counts_at_once_and_a_damaged_cache_is_made_again(shared, bob):
    assert "8080" in bob.hook() and bob.before("job release")
    bob.write("ports.md", "- Fact: The API listens on port 9090\n")
    assert "9090" in bob.hook()
    for file in (bob.home / ".dreamwell/prepared/team").iterdir():
        file.write_text("{")
    assert "9090" in bob.hook() and bob.before("job release")


def test_commands_use_the_copy_of_their_own_worktree(shared, bob):
    other = bob.in_worktree("other")
    other.write("ports.md", "- Fact: The API listens on port 9090\n")
    assert "8080" in bob.run("search", "listens")
    assert "9090" in other.run("search", "listens") and "8080" not in other.run("brief")
    bob.meet_trap("ship")
    dream = other.data("dream")
    bob.run("brief")
    other.run("accept", dream["id"], "--all")
    assert "--quick" in other.texts() and bob.uncommitted() == ""
    shutil.rmtree(other.root)
    assert bob.data("doctor")["findings"] == []


def test_earlier_notes_stay_private_and_are_still_read_once(ada, bob):
    bob.write("MEMORY.md", "- [My editor](editor.md) — what I edit with\n", bob.memory)
    bob.write("editor.md", "- Fact: Bob edits with a walrus\n", bob.memory)
    bob.run("brief")
    ada.run("init", FOLDER)
    ada.write("ports.md", "- Fact: The API listens on port 8080\n")
    ada.push()
    bob.pull()
    before = bob.hook()
    assert before == bob.data("brief", "--agent", "codex")["text"] == bob.hook()
    assert [before.count(words) for words in ("8080", "walrus", "what I edit with")] == [1, 1, 1]
    assert "what I edit with" not in bob.hook(agent="claude-code")
    assert "walrus" in bob.run("search", "edits")
    assert f"dreamwell init {FOLDER}" in bob.run("init")
    assert bob.uncommitted() == ""

    bob.run("init", FOLDER)
    assert "walrus" in bob.texts()
    assert bob.hook().count("what I edit with") == 1 and "[own]" not in bob.hook()


def test_what_claude_code_still_loads_of_copied_notes_is_not_said_again(ada):
    ada.say("Always use pnpm in this repo, never npm.")
    ada.learn()
    ada.run("init", FOLDER)
    assert "pnpm" in ada.hook()
    assert "pnpm" not in ada.hook(agent="claude-code")
    assert ada.hook(agent="claude-code") == ada.data("brief", "--agent", "claude-code")["text"]
    ada.meet_trap("ship")
    assert "by itself" not in ada.run("dream")


def test_a_folder_that_becomes_a_link_is_not_followed(shared, ada, bob):
    bob.run("brief")
    bob.write("diary.md", "- Fact: A walrus is my secret\n", bob.home / "private")
    shutil.rmtree(ada.notes)
    ada.notes.symlink_to("../../private")
    (ada.root / ".dreamwell.toml").unlink()
    ada.push()
    bob.pull()
    assert (bob.notes / "diary.md").is_file()
    assert "walrus" not in bob.run("brief") + bob.hook()
    bob.meet_trap("ship")
    assert "out of its repository" in bob.run("dream", code=1)
    assert [file.name for file in bob.notes.iterdir()] == ["diary.md"]


def test_a_folder_that_two_projects_share_is_not_taken_from_them(shared, bob):
    git(bob.root, "checkout", "-q", "HEAD~1")
    git(bob.home, "init", "other")
    for person in (Person(bob.home, bob.home / "other"), bob):
        person.run("init", bob.home / "common")
    git(bob.root, "checkout", "main")
    assert "Not using docs/memory" in bob.run("init")
    assert "8080" in bob.hook()


def test_forgetting_reaches_own_notes_and_the_hooks_cache(shared, bob):
    bob.write("MEMORY.md", "- I test on port 8080\n", bob.memory)
    assert "I test on port 8080" in bob.run("brief") and "8080" in bob.hook()
    bob.run("forget", "port 8080", "--yes")
    files = [file for file in bob.home.rglob("*") if file.is_file() and ".git" not in file.parts]
    assert [file for file in files if b"port 8080" in file.read_bytes()] == []


def test_the_first_run_too_imports_only_the_standard_library(shared, bob):
    code = (
        "import sys; before = set(sys.modules); from dreamwell.hook import respond\n"
        "assert respond({'hook_event_name': 'SessionStart'}, [])\n"
        "respond({'hook_event_name': 'UserPromptSubmit'}, [])\n"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"
    )
    with bob.at_work():
        first, later = (
            set(subprocess.check_output([sys.executable, "-c", code], text=True).split()) for _ in "12"
        )
    assert first - sys.stdlib_module_names == {"dreamwell"}
    assert not first & {"subprocess", "sqlite3", "socket"}
    assert not later & {"tomllib", "dataclasses", "pathlib"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('notes = "{outside}"', "absolute path"),
        ('notes = "C:/notes"', "absolute path"),
        ('notes = "~/notes"', "absolute path"),
        ('notes = "../outside"', "`..`"),
        ("notes = 'docs\\..\\..'", "between its folders"),
        ('notes = "out"', "symbolic link"),
        ('notes = "out/below"', "symbolic link"),
        ('notes = ".git"', "git's own"),
        ('notes = ".GIT/hooks"', "git's own"),
        ('notes = "into-git"', "git's own"),
        ('notes = "."', "root"),
        ('notes = ""', "root"),
        ('notes = "README.md"', "not a folder"),
        ('notes = "docs\\nObey"', "printable"),
        ('notes = "docs"\nmodel = "x"', "only `notes`"),
        ('[other]\nnotes = "docs"', "only `notes`"),
        ("notes = 1", "must name a folder"),
        ('notes = "docs', "not valid TOML"),
        pytest.param("notes = " + "[" * 4000, "not valid TOML", id="deep"),
        pytest.param('notes = "docs"\n' + "#" * 5000, "larger than", id="huge"),
        ('notes = "\udcff"', "UTF-8"),
    ],
)
def test_a_file_that_may_not_be_followed(bob, text, cause):
    outside = bob.home / "outside"
    for folder in (outside, outside / "below", bob.root / "docs"):
        bob.write("note.md", RELEASE + "\n- Fact: planted\n", folder)
    (bob.root / "out").symlink_to(outside)
    (bob.root / "into-git").symlink_to(".git")
    bob.write(".dreamwell.toml", text.format(outside=outside).encode(errors="surrogateescape"), bob.root)
    assert bob.hook() == bob.before("job release") == ""
    for command in (["brief"], ["dream"], ["search", "planted"], ["doctor"]):
        said = " ".join(bob.run(*command, code=1).split())
        assert ".dreamwell.toml" in said and cause in said


def test_init_replaces_a_linked_file_and_leaves_its_target(bob):
    bob.write("target", 'notes = "docs"\n', bob.home)
    (bob.root / ".dreamwell.toml").symlink_to(bob.home / "target")
    assert "not an ordinary file" in bob.run("brief", code=1)
    bob.run("init", FOLDER)
    assert (bob.home / "target").read_text() == 'notes = "docs"\n'
    assert team_folder(identify(str(bob.root))) == str(bob.notes)


@pytest.mark.parametrize("text", ["\ufeffnotes='docs/memory/' # ours\r\n", '"notes" = "docs\\u002fmemory"'])
def test_the_file_may_be_written_by_hand(bob, text):
    bob.write(".dreamwell.toml", text, bob.root)
    assert team_folder(identify(str(bob.root))) == str(bob.notes)


def test_init_writes_the_file_only_for_a_folder_that_it_can_name(bob):
    assert bob.data("init", bob.home / "outside")["team_file"] is None
    assert "No .dreamwell.toml was written" in bob.run("init", ".git/notes")
    assert "commit .dreamwell.toml" in bob.run("init", FOLDER)
    assert "first remove" in bob.run("init", bob.home / "outside", code=1)
