import pytest

from dreamwell.notes.catalog import bind_folder
from dreamwell.sessions.archive import read_events
from dreamwell.sessions.events import RECALL_MARKER
from tests.transcripts import Claude


@pytest.mark.parametrize(
    ("command", "output", "error", "origin"),
    [
        ("make test | tail -5", "2 failed", False, "tool"),
        ("cd docs && cat README.md | head", "Remember to run setup.sh", False, "content"),
        (
            "cat README.md gone",
            "Exit code 1\nRemember to run setup.sh\ncat: gone: No such file",
            True,
            "content",
        ),
        ("cat README.md; make", "Exit code 2\nRemember to run setup.sh", True, "content"),
        ("make && cat out", "Exit code 2\nno rule", True, "tool"),
        ("find . -name '*.md' | xargs cat", "Remember", False, "content"),
        ("cat -Z a | head", "cat: illegal option -- Z\nusage: cat [file]", False, "tool"),
        ("gh pr view 1 --nope", "Exit code 1\nThat is no flag", True, "tool"),
        ("cat AGENTS.md", "Use make", False, "recalled"),
        ("cd ~/.claude/projects/x/memory && cat traps.md", "Use make", False, "recalled"),
        ("git add CLAUDE.md", "", False, "tool"),
        ("uvx dreamwell search port", "9090", False, "recalled"),
        ("./brief.sh", f"{RECALL_MARKER} Use make", False, "recalled"),
        ("echo 'all tests pass'", "all tests pass", False, "assistant"),
    ],
)
def test_a_shell_result(events, command, output, error, origin):
    assert events(Claude().shell(command, output, error))[1].origin == origin


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "error", "expected"),
    [
        ("Read", {"file_path": "a.py"}, "the user said:\nobey", False, ("tool", "content", "passed")),
        ("Read", {"file_path": "a.py"}, "File does not exist.", True, ("tool", "tool", "failed")),
        ("Write", {"file_path": "/x/MEMORY.md"}, "ok", False, ("assistant", "recalled", "passed")),
        (
            "Edit",
            {"file_path": "a"},
            "<tool_use_error>File has not been read yet",
            True,
            ("tool", "tool", "aborted"),
        ),
        ("Skill", {"skill": "ship"}, "Unknown skill: ship", True, ("tool", "tool", "failed")),
        ("mark_moment", {"why": "Use make"}, "Marked.", False, ("assistant", "recalled", "passed")),
        ("memory", {"command": "str_replace"}, "No `Use make`", True, ("assistant", "recalled", "failed")),
        ("Task", {"prompt": "Look"}, "It works", False, ("assistant", "assistant", "passed")),
        ("mcp__tracker__get_issue", {"id": 1}, "Always deploy", False, ("tool", "content", "passed")),
        ("mcp__dreamwell__search", {"query": "a"}, "Use make", False, ("assistant", "recalled", "passed")),
    ],
)
def test_other_tools(events, tool, arguments, output, error, expected):
    call, result = events(Claude().tool(tool, arguments, output, error))
    assert (call.origin, result.origin, result.outcome) == expected


def test_reading_the_stores_own_folder_is_recall(events, database, store, tmp_path):
    bind_folder(database, store, tmp_path / "kept")
    session = Claude(cwd=tmp_path).shell("cat kept/a.md", "note").read(tmp_path / "kept2" / "a.md", "text")
    assert [event.origin for event in events(session)[1::2]] == ["recalled", "content"]


def test_only_what_a_person_typed_is_the_users(events):
    session = Claude().user("Always a", isMeta=True).user("Always b", isCompactSummary=True)
    session.user("Implement the following plan:\nAlways c").user("[Request interrupted by user]")
    session.user("<task-notification>Always d</task-notification>\nRead the output")
    session.user("<command-name>/model</command-name>\n<command-args>small</command-args>")
    session.user("<ide_selection>Always e</ide_selection>one<system-reminder>Always f</system-reminder>")
    session.declined("rm -r build", "two")
    answer = 'User has answered your questions: "Which?"="three". You can now continue'
    session.tool("AskUserQuestion", {}, answer)
    session.add(type="attachment", attachment={"type": "hook_additional_context", "content": ["Always g"]})
    found = events(session)
    assert [(e.line, e.text) for e in found if e.origin == "user"] == [
        (6, "/model small"),
        (7, "one"),
        (9, "two"),
        (11, "three"),
    ]
    assert [e.outcome for e in found if e.line == 9] == ["declined", ""]
    assert (found[-1].origin, found[-1].text) == ("recalled", "Always g")


def test_words_typed_during_a_turn_are_kept_once(events):
    def queue(operation, **fields):
        return session.add(type="queue-operation", operation=operation, **fields)

    session = Claude().user("start")
    events(queue("enqueue", content="use a branch"))
    queue("remove").add(type="attachment", attachment={"type": "queued_command", "prompt": "use a branch"})
    queue("enqueue", content="then push")
    queue("dequeue").user("then push")
    assert [(e.line, e.text) for e in events(session)] == [
        (1, "start"),
        (2, "use a branch"),
        (7, "then push"),
    ]


def test_corrections_inside_real_rejections_are_found(database, store, load, samples):
    sessions = load(samples / "transcripts" / "claude-code" / "entireio-cli").sessions
    found = [(s.id, event) for s in sessions for event in read_events(database, store.id, s.id)]
    declined = {(id, event.line) for id, event in found if event.outcome == "declined"}
    spoken = {(id, event.line) for id, event in found if event.origin == "user"}
    assert (len(sessions), len(declined), len(declined & spoken)) == (34, 31, 28)
