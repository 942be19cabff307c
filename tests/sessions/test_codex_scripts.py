"""Codex's code mode: calls come from the completed items, or else from the script."""

import pytest

from dreamwell.sessions.readers.javascript import Script
from tests.transcripts import Codex

LINT = 'tools.exec_command({cmd: "just lint"})'
BUILD = 'tools.exec_command({cmd: "just build"})'
BROKEN = {"chunk_id": "a1", "exit_code": 2, "output": "broken"}
FINE = {"chunk_id": "b2", "exit_code": 0, "output": "fine"}


def outcomes(events):
    """Each call's text with its result's origin and outcome, or with None if it has no result."""
    results = {event.call: (event.origin, event.outcome) for event in events if event.kind == "result"}
    return [(event.text, results.get(event.call)) for event in events if event.kind == "call"]


def test_items_give_the_calls_and_the_script_proves_nothing(events, load, tmp_path):
    rollout = Codex().response("additional_tools", tools=[]).script(f"await {LINT}; text('all good')")
    rollout.ran("just lint", "broken", 2, cwd="file:///C:/my%20shop").ran("cat NOTES.txt", "Use tabs.")
    rollout.completed("FileChange", changes={"a.py": {"type": "add", "content": "x"}}, status="declined")
    rollout.completed("McpToolCall", server="ops", tool="deploy", arguments={"to": "eu"}, status="failed")
    found = events(rollout.printed("all good"))
    assert outcomes(found) == [
        ("just lint", ("tool", "failed")),
        ("cat NOTES.txt", ("content", "passed")),
        ("*** Add File: a.py\nx", ("tool", "declined")),
        ("to: eu", ("tool", "failed")),
    ]
    assert [event.origin for event in found if "all good" in event.text] == ["assistant", "content"]
    assert found[1].directory == "C:/my shop"
    assert load(tmp_path).skipped == ()


def test_a_direct_call_is_not_doubled_by_its_item(events):
    rollout = Codex().response("function_call", name="exec_command", call_id="c1", arguments='{"cmd": "ls"}')
    rollout.ran("ls", id="c1").response("function_call_output", call_id="c1", output="a.py")
    assert len(outcomes(events(rollout))) == 1


def test_notes_that_a_script_prints_are_recalled(events):
    rollout = Codex().script("text(await tools.exec_command({cmd: pick()}))")
    found = events(rollout.ran("cat AGENTS.md", "Use tabs.").printed("Use tabs."))
    assert {event.origin for event in found if "Use tabs." in event.text} == {"recalled"}


FAILED, PASSED, UNKNOWN = ("tool", "failed"), ("tool", "passed"), ("tool", "")


@pytest.mark.parametrize(
    ("source", "printed", "expected"),
    [
        (f"text(await {LINT}); text(await {BUILD})", [BROKEN, FINE], [FAILED, PASSED]),
        (f"text(await Promise.all([{LINT}, {BUILD}]))", [[BROKEN, FINE]], [FAILED, PASSED]),
        (f"text(await Promise.allSettled([{LINT}]))", [[{"status": "fulfilled", "value": BROKEN}]], [FAILED]),
        (f"const r = await {LINT}; text(r.output)", ["broken"], [UNKNOWN]),
        (f"text((await {LINT}).output)", [FINE], [UNKNOWN]),
        (f"await {LINT}; text('done')", ["done"], [None]),
        (f"if (x) text(await {LINT}); else text(await {BUILD})", [FINE], [None, None]),
        (f"const a = await {LINT}; const b = await {BUILD}; text(b); text(a)", [FINE, BROKEN], [None, None]),
    ],
)
def test_without_items_a_call_gets_only_a_result_that_is_plainly_its_own(events, source, printed, expected):
    assert [result for _, result in outcomes(events(Codex().script(source).printed(*printed)))] == expected


def test_a_script_that_fails_keeps_the_results_before_the_error(events):
    rollout = Codex().script(f"text(await {LINT}); oops(); text(await {BUILD})")
    rollout.printed(BROKEN, "Script error:\nReferenceError: oops", status="failed")
    assert outcomes(events(rollout)) == [("just lint", FAILED), ("just build", None)]


def test_a_patch_that_does_not_fit_fails_though_it_has_no_item(events):
    rollout = Codex(history_mode="paginated").script("await tools.apply_patch('*** Update File: a.py')")
    rollout.printed("Script error:\napply_patch verification failed: no such lines", status="failed")
    assert outcomes(events(rollout)) == [("*** Update File: a.py", FAILED)]


@pytest.mark.parametrize("has_item", [False, True])
def test_a_command_that_is_still_running_ends_in_a_later_script(events, has_item):
    rollout = Codex().script(f"text(await {BUILD})").printed({"session_id": 7, "output": "building"})
    assert outcomes(events(rollout)) == [("just build", None)]
    rollout.script("text(await tools.write_stdin({session_id: 7, chars: ''}))")
    if has_item:
        rollout.ran("just build", "broken", 2, process_id="7")
    assert outcomes(events(rollout.printed(BROKEN))) == [("just build", FAILED)]


def test_a_script_that_is_still_running_ends_in_a_wait(events):
    rollout = Codex().script(f"text(await {BUILD})").printed(status="running with cell ID 3")
    assert outcomes(events(rollout)) == []
    rollout.call = "call_wait"
    rollout.response("function_call", name="wait", call_id=rollout.call, arguments='{"cell_id": "3"}')
    assert outcomes(events(rollout.printed(BROKEN))) == [("just build", FAILED)]


@pytest.mark.parametrize(
    ("source", "commands"),
    [
        (r"""tools.exec_command({"cmd": 'echo \'a\' "b"\n\u00e9\ud83d\ude00'})""", ["echo 'a' \"b\"\né😀"]),
        ("tools.exec_command({login: false, cmd: `echo \\${HOME}\nls`,})", ["echo ${HOME}\nls"]),
        (r"tools.exec_command({cmd: String.raw`dir C:\new`})", [r"dir C:\new"]),
        ("const cmd = 'ls'\nawait tools.exec_command({cmd})", ["ls"]),
        ("for (const c of ['a', 'b']) await tools.exec_command({cmd: c})", ["a", "b"]),
        ("const all = ['a', 'b']; all.map(async (cmd) => tools.exec_command({cmd}))", ["a", "b"]),
        ("['a', 'b'].map(cmd => tools.exec_command({cmd}))", ["a", "b"]),
        ("tools.exec_command({cmd: `rm ${file}`})", [None]),
        ("tools.exec_command({cmd: 'rm ' + file})", [None]),
        ("const cmd = 'rm ' + file; tools.exec_command({cmd})", [None]),
        (f"// {LINT}\n/* {LINT} */ text('{LINT}')", []),
        ("tools.exec_command({cmd: 'cut off", [None]),
    ],
)
def test_commands_are_read_from_literals_alone(source, commands):
    assert [call.arguments.get("cmd") for call in Script(source).calls()] == commands
