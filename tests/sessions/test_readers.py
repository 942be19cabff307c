import gzip
import json

import msgspec
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell.errors import BadInput
from dreamwell.sessions import files, intake
from dreamwell.sessions.events import Event
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.times import parse_time
from dreamwell.sessions.transcript import ReadPosition, read_transcript
from tests.transcripts import Chat, Claude

RUN = [("user", "test it", ""), ("tool", "make test", ""), ("tool", "Exit code 2\nboom", "failed")]


def item(**payload):
    return {"type": "response_item", "timestamp": "2026-01-05T09:00:00Z", "payload": payload}


def said(text):
    return item(type="message", role="user", content=[{"type": "input_text", "text": text}])


def called(id, name, arguments, output):
    call = item(type="function_call", call_id=id, name=name, arguments=json.dumps(arguments))
    return [call, item(type="function_call_output", call_id=id, output=output)]


def message(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


COMMAND = {"command": "make test"}
GEMINI_CALL = {"id": "1", "name": "run_shell_command", "args": COMMAND, "status": "success"} | {
    "result": [{"functionResponse": {"response": {"output": "Output: boom\nExit Code: 2"}}}]
}
FORMATS = {
    "codex": [
        {"type": "session_meta", "payload": {"id": "abc", "cwd": "/w"}},
        said("<environment_context>x</environment_context>"),
        said("test it"),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "test it"}},
        *called(
            "1",
            "shell",
            {"command": ["bash", "-lc", "make test"]},
            "Process running with session ID 7\nOutput:\n",
        ),
        *called(
            "2", "write_stdin", {"session_id": 7, "chars": ""}, "Process exited with code 2\nOutput:\nboom"
        ),
    ],
    "pi": [
        {"type": "session", "id": "abc", "cwd": "/w"},
        message("user", "test it"),
        message("assistant", [{"type": "toolCall", "id": "1", "name": "bash", "arguments": COMMAND}]),
        message("toolResult", "boom\nCommand exited with code 2", toolCallId="1", isError=True),
    ],
    "gemini": [
        {"sessionId": "abc", "projectHash": "0"},
        {"id": "a", "type": "user", "content": [{"text": "test it"}]},
        *[{"id": "b", "type": "gemini", "content": "", "toolCalls": [GEMINI_CALL]}] * 2,
    ],
    "openhands": {
        "history": [
            {"id": 0, "source": "user", "action": "message", "args": {"content": "test it"}},
            {"id": 1, "source": "agent", "action": "run", "args": COMMAND},
            {
                "source": "agent",
                "observation": "run",
                "cause": 1,
                "content": "boom",
                "extras": {"exit_code": 2},
            },
        ]
    },
    "mini-swe-agent": {
        "messages": [
            {"role": "user", "content": "test it"},
            {"role": "assistant", "content": "```bash\nmake test\n```"},
            {"role": "user", "content": "<returncode>2</returncode>\n<output>\nboom\n</output>"},
        ]
    },
    "plain": Chat().user("test it").shell("make test", "Exit code 2\nboom", True).messages,
    "claude-code": Claude()
    .user("test it")
    .shell("make test", "Exit code 2\n\x1b[31mboom\x1b[0m", True)
    .records,
}


@pytest.mark.parametrize("format", FORMATS)
def test_one_run_reads_alike_in_every_format(events, load, tmp_path, format):
    _, call, result = found = events(FORMATS[format])
    assert [(e.origin, e.text.strip(), e.outcome) for e in found] == RUN
    assert (call.act, call.call) == ("shell", result.call)
    imported = load(tmp_path)
    assert (imported.sessions[0].format, imported.skipped) == (format, ())


SAVED = {
    "bom and crlf": lambda chat: chat.text().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "utf-16": lambda chat: chat.text().encode("utf-16"),
    "gbk": lambda chat: chat.text().encode("gbk"),
    "gzip": lambda chat: gzip.compress(chat.text().encode()),
    "zstandard": lambda chat: zstandard.compress(chat.text().encode()),
    "array": lambda chat: json.dumps(chat.records, indent=2).encode(),
    "one line": lambda chat: json.dumps({"messages": chat.records}).encode(),
    "indented": lambda chat: "\n".join(json.dumps(record, indent=2) for record in chat.records).encode(),
    "comment": lambda chat: b"// saved by hand\n" + chat.text().encode().rstrip(),
}


@pytest.mark.parametrize("builder", [Claude, Chat])
@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(events, load, tmp_path, builder, way):
    texts = ["部署前先跑测试，再改用户配置", "好的，我先运行测试"]
    (tmp_path / "saved").write_bytes(SAVED[way](builder().user(texts[0]).assistant(texts[1])))
    assert [event.text for event in events(tmp_path / "saved")] == texts
    assert load(tmp_path / "saved").skipped == ()


@pytest.mark.parametrize(
    "time",
    [
        *(
            "2026-01-25T17:00:00+08:00",
            "2026/1/25 9:00",
            "2026年1月25日 09：00",
            "25.01.2026 09:00",
            1769331600000,
        ),
        *("Sun, 25 Jan 2026 09:00:00 GMT", "January 25, 2026 9:00 AM", "1/25/2026 09:00", "1769331600"),
    ],
)
def test_spellings_of_a_time(time):
    assert parse_time(time) == 1769331600


def test_bad_input_is_named_every_time_and_the_rest_is_read(load, tmp_path):
    session = Claude().user("one").add(type="novelty").add(type="user", message=3)
    session.records.append(session.records[0] | {"timestamp": "01/02/2026", "uuid": "other"})
    half_an_emoji = Claude().user("cut EMOJI").text().replace("EMOJI", "\\ud83d")
    deep = '{"type":"user","a":' + "[" * 100_000
    (tmp_path / "a.jsonl").write_text(f'{session.text()}{half_an_emoji}{deep}\n{{"type":"us')
    (tmp_path / "b.json").write_text('{"name": "no transcript"}')
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(b"{}" * 99)[:15])
    first = load(tmp_path, tmp_path / "gone.jsonl")
    assert first.new_events == 3
    causes = ["`novelty`", "line 3", "a time", "nested", "line 7: JSON that is cut off", "not a transcript"]
    for skipped, cause in zip(first.skipped, [*causes, "cannot be read", "No such file"], strict=True):
        assert cause in skipped.reason
    assert load(tmp_path, tmp_path / "gone.jsonl").skipped == first.skipped


def test_limits(events, load, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "MAX_TEXT", 10)
    assert events(Chat().user("a" * 30))[0].text == "aaaaa\n[20 characters left out]\naaaaa"
    monkeypatch.setattr(files, "MAX_LINE", 1000)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"a" * 10**6))
    assert "longer than the limit" in load(tmp_path / "big.gz").skipped[0].reason


def test_saved_output_is_read_from_the_sessions_folder_only(events, tmp_path):
    session = Claude()
    folder = tmp_path / session.id / "tool-results"
    folder.mkdir(parents=True)
    (folder / "a.txt").write_text("whole")
    (tmp_path / "private.txt").write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    for path in ("C:\\elsewhere\\a.txt", tmp_path / "private.txt", "link.txt"):
        session.shell("make", f"<persisted-output>\nFull output saved to: {path}\n\nPreview")
    assert [event.text[-7:] for event in events(session)[1::2]] == ["whole", "Preview", "Preview"]


def damage(value, draw):
    if draw(st.integers(0, 14)) == 7:
        return draw(st.sampled_from([None, 1, "", "\ud800\0", [], [[1]], {}, {"type": []}, True, 1e300]))
    if isinstance(value, dict):
        return {key: damage(inner, draw) for key, inner in value.items()}
    return [damage(inner, draw) for inner in value] if isinstance(value, list) else value


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(list(FORMATS)), st.data())
def test_odd_values_give_well_typed_events_or_a_reason(format, data):
    value = damage(FORMATS[format], data.draw)
    text = "\n".join(map(json.dumps, value if isinstance(value, list) else [value]))
    try:
        found = [
            e
            for reading in read_transcript(TranscriptFile("a", text.encode()), ReadPosition(), ())
            for e in reading.take()
        ]
    except BadInput:
        return
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(found), type=list[Event]) == found
