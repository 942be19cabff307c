"""One made-up session in each agent's own storage: a person asks, and `make test` fails with status 2."""

import json
import re
import sqlite3
from contextlib import closing

import zstandard

TIME, MILLISECONDS = "2026-01-05T09:00:00Z", 1_767_603_600_000
COMMAND = {"command": "make test"}
EDITOR = ".config/{}/User/globalStorage"


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    is_lines = path.suffix == ".jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in value) if is_lines else json.dumps(value))
    return path


def insert(path, table, *rows):
    """Add rows to a table, which is made with their columns if it is missing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(rows[0])})")
        for row in rows:
            values = [json.dumps(value) if isinstance(value, dict) else value for value in row.values()]
            connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
    return path


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def opencode_tool(tool="bash", **state):
    state = {"status": "completed", "input": COMMAND, "output": "boom", "metadata": {"exit": 2}} | state
    return {"type": "tool", "callID": "c1", "tool": tool, "state": state}


def opencode_message(id, role, *parts, **info):
    return {"info": {"id": id, "role": role, "time": {"created": MILLISECONDS}, **info}, "parts": list(parts)}


def opencode_run(id):
    return [
        opencode_message(f"{id}-1", "user", text("test it")),
        opencode_message(f"{id}-2", "assistant", {"type": "step-start"}, opencode_tool()),
    ]


def opencode_rows(path, id, messages):
    for message in messages:
        info = dict(message["info"])
        key, times = info.pop("id"), {"time_created": MILLISECONDS, "time_updated": MILLISECONDS}
        insert(path, "message", {"id": key, "session_id": id, **times, "data": info})
        for number, part in enumerate(message["parts"]):
            row = {"id": f"{key}-{number}", "message_id": key, "session_id": id, **times, "data": part}
            insert(path, "part", row)


def opencode_database(home, cwd, id):
    path = home / ".local/share/opencode/opencode.db"
    opencode_rows(path, id, opencode_run(id))
    return insert(path, "session", {"id": id, "directory": cwd, "time_updated": MILLISECONDS})


def opencode_database_2(home, cwd, id):
    path = home / ".local/share/opencode/opencode.db"
    state = {"status": "completed", "input": COMMAND, "content": [text("boom")], "metadata": {"exit": 2}}
    reply = {"content": [{"type": "tool", "id": "c1", "name": "shell", "state": state}]}
    for seq, (kind, data) in enumerate([("user", {"text": "test it"}), ("assistant", reply), ("idle", {})]):
        row = {"id": f"{id}-{seq}", "session_id": id, "type": kind, "seq": seq, "data": data}
        insert(path, "session_message", row | {"time_created": MILLISECONDS, "time_updated": MILLISECONDS})
    return insert(path, "session_v2", {"id": id, "directory": cwd, "time_updated": MILLISECONDS})


def opencode_folder(home, cwd, id):
    storage = home / ".local/share/opencode/storage"
    write(storage / "session" / "project" / f"{id}.json", {"id": id, "directory": cwd})
    for message in opencode_run(id):
        key = message["info"]["id"]
        write(storage / "message" / id / f"{key}.json", message["info"])
        for number, part in enumerate(message["parts"]):
            write(storage / "part" / key / f"{number}.json", part)
    return storage


def openclaw(home, cwd, id):
    call = {"type": "toolCall", "id": "c1", "name": "exec", "arguments": COMMAND}
    messages = [
        {"role": "user", "content": "test it"},
        {"role": "assistant", "content": [call]},
        {"role": "toolResult", "toolCallId": "c1", "content": "boom", "details": {"exitCode": 2}},
    ]
    events = [{"type": "session", "id": id, "cwd": cwd}, {"type": "usage"}, {"type": "context_edit"}]
    events += [{"type": "message", "message": message} for message in messages]
    path = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    for seq, event in enumerate(events):
        packed = zstandard.compress(json.dumps(event).encode()) if seq % 2 else None
        row = {"session_id": id, "seq": seq, "created_at": MILLISECONDS, "event_zstd": packed}
        insert(path, "transcript_events", row | {"event_json": None if packed else event})
    return path


def cursor_database(home, cwd, id):
    path = home / EDITOR.format("Cursor") / "state.vscdb"
    call = {
        "name": "run_terminal_cmd",
        "toolCallId": "c1",
        "status": "completed",
        "rawArgs": json.dumps(COMMAND),
    }
    call["result"] = json.dumps({"output": "boom", "exitCodeV2": 2})
    bubbles = {"z": {"type": 1, "text": "test it"}, "a": {"type": 2, "toolFormerData": call}}
    chat = {"fullConversationHeadersOnly": [{"bubbleId": f"{id}{key}"} for key in bubbles]}
    insert(path, "cursorDiskKV", {"key": f"composerData:{id}", "value": chat})
    insert(path, "cursorDiskKV", {"key": f"composerData:unused-{id}", "value": {"conversation": []}})
    for key, bubble in bubbles.items():
        insert(path, "cursorDiskKV", {"key": f"bubbleId:{id}:{id}{key}", "value": bubble})
    workspace = path.parent.parent / "workspaceStorage" / id
    write(workspace / "workspace.json", {"folder": f"file://{cwd.replace(' ', '%20')}"})
    listed = {"key": "composer.composerData", "value": {"allComposers": [{"composerId": id}]}}
    insert(workspace / "state.vscdb", "ItemTable", listed)
    return path


def cursor_transcript(home, cwd, id, prompt="<user_query>\ntest it\n</user_query>"):
    folder = home / ".cursor/projects" / re.sub(r"[\W_]+", "-", cwd).strip("-") / "agent-transcripts"
    lines = [
        {"role": "user", "message": {"content": [text(prompt)]}},
        {
            "role": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Shell", "input": COMMAND}]},
        },
        {"type": "turn_ended"},
    ]
    return write(folder / id / f"{id}.jsonl", lines)


def copilot_event(kind, **data):
    return {"type": kind, "timestamp": TIME, "data": data}


def copilot(home, cwd, id):
    call = {"toolCallId": "c1", "arguments": COMMAND}
    result = {"content": "boom\n<exited with exit code 2>"}
    lines = [
        copilot_event("session.start", sessionId=id, context={"cwd": cwd}),
        copilot_event("user.message", content="test it", transformedContent="<reminder/>test it"),
        copilot_event("assistant.message", toolRequests=[call | {"name": "bash"}]),
        copilot_event("tool.execution_start", toolName="bash", **call),
        copilot_event("tool.execution_complete", toolCallId="c1", success=True, result=result),
    ]
    return write(home / ".copilot/session-state" / id / "events.jsonl", lines)


def qwen_record(uuid, parent, kind, *parts, **fields):
    return {"uuid": uuid, "parentUuid": parent, "type": kind, "message": {"parts": list(parts)}, **fields}


def qwen(home, cwd, id):
    call = {"id": "c1", "name": "run_shell_command"}
    output = "Command: make test\nDirectory: (root)\nOutput: boom\nError: (none)\nExit Code: 2"
    lines = [
        qwen_record(f"{id}1", None, "user", {"text": "test it"}, sessionId=id, cwd=cwd),
        qwen_record(f"{id}2", f"{id}1", "assistant", {"functionCall": call | {"args": COMMAND}}),
        qwen_record(
            f"{id}3", f"{id}2", "tool_result", {"functionResponse": call | {"response": {"error": output}}}
        ),
    ]
    return write(home / ".qwen/projects/any/chats" / f"{id}.jsonl", lines)


def gemini(home, cwd, id):
    output = "<untrusted_context>\nOutput: boom\nExit Code: 2\n</untrusted_context>"
    call = {"id": "c1", "name": "run_shell_command", "args": COMMAND, "status": "success"}
    call["result"] = [{"functionResponse": {"response": {"output": output}}}]
    lines = [
        {"sessionId": id, "projectHash": "0"},
        {"type": "user", "content": "test it"},
        {"type": "gemini", "toolCalls": [call]},
    ]
    path = write(home / ".gemini/tmp" / id / "chats" / "session.jsonl", lines)
    (path.parent.parent / ".project_root").write_text(cwd)
    return path


def cline_turn(role, *texts):
    return {"role": role, "content": [text(words) for words in texts]}


def cline(home, cwd, id):
    details = f"<environment_details>\n# Current Working Directory ({cwd}) Files\n</environment_details>"
    heading = "[execute_command for 'make test'] Result:"
    messages = [
        cline_turn("user", "<task>\ntest it\n</task>", details),
        cline_turn("assistant", "<execute_command>\n<command>make test</command>\n</execute_command>"),
        cline_turn("user", heading, "Command failed with exit code 2.\nOutput:\nboom", details),
    ]
    task = home / EDITOR.format("Code") / "saoudrizwan.claude-dev/tasks" / id
    write(task / "ui_messages.json", [{"type": "say"}])
    return write(task / "api_conversation_history.json", messages).parent


def cline_cli(home, cwd, id, interactive=True):
    call = {"type": "tool_use", "id": "c1", "name": "run_commands", "input": {"commands": ["make test"]}}
    outcome = {"query": "make test", "result": "boom", "error": "Exit code 2", "success": False}
    messages = [
        cline_turn("user", '<user_input mode="act">test it</user_input>'),
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [outcome]}]},
    ]
    folder = home / ".cline/data/sessions" / id
    write(
        folder / f"{id}.messages.json",
        {"version": 1, "sessionId": id, "updated_at": TIME, "messages": messages},
    )
    return write(folder / f"{id}.json", {"cwd": cwd, "interactive": interactive}).parent


def openhands_message(words, source="user", **fields):
    return {"kind": "MessageEvent", "source": source, "llm_message": {"content": [text(words)]}, **fields}


def openhands(home, cwd, id):
    call, observation = (
        {"tool_name": "terminal", "tool_call_id": "c1"},
        {"content": [text("boom")], "exit_code": 2},
    )
    events = [
        {"kind": "SystemPromptEvent", "source": "agent"},
        openhands_message("test it"),
        {"kind": "ActionEvent", "source": "agent", "action": COMMAND | {"kind": "TerminalAction"}, **call},
        {"kind": "ObservationEvent", "source": "environment", "observation": observation, **call},
    ]
    folder = home / ".openhands/conversations" / id
    for number, event in enumerate(events):
        write(folder / "events" / f"event-{number:05}-{id}.json", event)
    return write(folder / "base_state.json", {"workspace": {"working_dir": cwd}}).parent
