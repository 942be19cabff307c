"""What a call does, and so where the text of its result comes from. The same for every agent."""
# ruff: noqa: SIM905

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from dreamwell.sessions.events import Act, CallOutcome, Origin
from dreamwell.sessions.shell import READERS, Step, only_reads, parse_command, program_name

_SHELLS = frozenset(
    "bash shell sh zsh powershell terminal exec execcommand shellcommand shellexec localshell containerexec "
    "runshellcommand runshell runcommand runterminalcmd runterminalcommand executebash executecommand "
    "runcommands".split()
)
_AGENTS = frozenset(
    "task agent taskoutput agentoutput sendmessage spawnagent waitagent wait sendinput closeagent "
    "sessionsspawn delegate delegatetoagent codebaseinvestigator todowrite todoread writetodos updateplan "
    "exitplanmode enterplanmode taskcreate taskupdate tasklist taskget tasktracker think finish "
    "askuserquestion requestuserinput requestuserinputasync askuser structuredoutput question askquestion "
    "askfollowupquestion attemptcompletion planmoderespond newtask reportintent readagent "
    "taskcomplete".split()
)
_LISTINGS = frozenset({"glob", "ls", "listdirectory", "listdir"})
_EDITING = frozenset({"edit", "write", "replace", "patch", "editor"})
_READING = frozenset(
    "read grep fetch get search find list view show open browse browser navigate snapshot query ask lookup "
    "retrieve download scrape crawl extract docs websearch webfetch lsp".split()
)
_MEMORY = frozenset({"dreamwell", "memory", "memories"})
_OWN = frozenset({"mark_moment"})
_TARGETS = (
    "file_path",
    "filePath",
    "absolute_path",
    "notebook_path",
    "path",
    "filename",
    "file",
    "url",
    "target_file",
    "targetFile",
)
_MAIN = ("skill", "pattern", "query", *_TARGETS, "prompt", "plan")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_NOTES = re.compile(
    r"(?:^|[/:])(?:MEMORY|CLAUDE|AGENTS|GEMINI|QWEN)(?:\.local|\.override)?\.md$|^/(?:memories|mnt/memory)(?:/|$)"
    r"|/projects/[^/]++/memory(?:/|$)|/\.(?:codex/memories|dreamwell|claude/(?:rules|agent-memory))(?:/|$)"
)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_SILENT = frozenset({"cd", "pushd", "popd", "export", "set", "true", "sleep", "echo", "printf"})
_PRINTS_SEVERAL = frozenset("cat head tail nl sed awk grep egrep rg diff".split())
_COMPLAINT = re.compile(
    r"(?i)(?:(?:/[\w/]{0,30}/)?(?:(?:ba|z|da|fi)?sh|\(eval\)):|usage:|fatal:|unknown (?:flag|option|command)"
    r"|error: (?:unexpected|unknown|unrecognized|invalid))"
)
_HARNESS = re.compile(
    r"Sibling tool call|Cancelled: parallel|File has (?:not been read|been (?:unexpectedly )?modified)"
    r"|\[Request interrupted|Interrupted by user|(?:Command|Operation|Request) (?:was )?(?:aborted|cancel)"
    r"|(?:Command|Request|Search|Tool call) timed out|Tool permission (?:request failed|stream closed)"
    r"|Streaming fallback|ENOENT: no such file or directory, posix_spawn",
    re.IGNORECASE,
)


class Purpose(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What must be remembered of a call to judge its result."""

    tool: str
    act: Act
    yields: Origin
    """The origin of its result if all goes well."""
    readers: tuple[str, ...] = ()
    """The reading programs in a shell command, whose own complaints are no content."""
    runs_first: bool = False
    """A shell command that runs something before it reads anything."""


def describe(
    tool: str, given: object, directory: str, folders: tuple[str, ...]
) -> tuple[Purpose, str, str, Origin]:
    """Return a call's purpose, text, target and origin. `folders` are where notes are kept."""
    arguments = given or {}
    if not isinstance(arguments, dict):
        arguments = {"input": given}
    act, yields = _kind(tool)
    if act == "shell" and (command := _command(arguments)):
        return _shell(tool, command, directory, folders)
    target = next((value for key in _TARGETS if isinstance(value := arguments.get(key), str)), "")
    text = _arguments_text(arguments)
    if not target and act == "edit" and (patched := _PATCHED.search(text)):
        target = patched[1].strip()
    if act == "shell":
        act = "other"
    elif act == "edit" and arguments.get("command") == "view":
        act = "read"
    if target and _is_notes(target, directory, folders):
        yields = "recalled"
    elif "/.claude/plans/" in target.replace("\\", "/"):
        yields = "assistant"
    own_words = yields == "assistant" or (yields == "recalled" and act != "read")
    return Purpose(tool=tool, act=act, yields=yields), text, target, "assistant" if own_words else "tool"


@lru_cache(maxsize=1024)
def _kind(tool: str) -> tuple[Act, Origin]:
    """Return what a tool does and the origin of its results, going by its name."""
    name = tool.rpartition("__")[2]
    words = [word.lower() for word in _WORD.findall(name)]
    joined, remote = "".join(words), name != tool
    if _is_memory(tool):
        return "other", "recalled"
    if joined in _SHELLS:
        return "shell", "tool"
    if joined in _AGENTS and not remote:
        return "other", "assistant"
    if joined in _LISTINGS:
        return "read", "tool"
    if _EDITING.intersection(words) and (not remote or "file" in words) and "stdin" not in words:
        return "edit", "content"
    if _READING.intersection(words):
        return "other" if remote else "read", "content"
    return "other", "tool"


def _is_memory(tool: str) -> bool:
    """Whether it is a memory tool. Some agents give ours without their server's name."""
    return tool in _OWN or not _MEMORY.isdisjoint(_WORD.findall(tool.lower()))


def _command(arguments: Mapping[str, Any]) -> str:
    """Return the command line in a shell tool's arguments, without any `bash -c` around it."""
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
    if isinstance(command, list):
        import shlex

        words = [str(word) for word in command]
        return words[-1] if _starts_shell(words) else shlex.join(words)
    if not isinstance(command, str):
        return ""
    if "sh -" in command[:24] and len(steps := parse_command(command)) == 1 and _starts_shell(steps[0].words):
        return steps[0].words[-1]
    return command


def _starts_shell(words: list[str] | tuple[str, ...]) -> bool:
    shells = ("bash", "sh", "zsh", "pwsh", "powershell", "cmd")
    return (
        len(words) > 2
        and program_name(words[0]) in shells
        and words[-2].lower() in ("-c", "-lc", "-command", "/c")
    )


def _arguments_text(arguments: Mapping[str, Any]) -> str:
    main = next((key for key in (*_MAIN, "input") if isinstance(arguments.get(key), str)), None)
    lines = [arguments[main]] if main else []
    lines += [f"{key}: {_plain(value)}" for key, value in arguments.items() if key != main]
    return "\n".join(lines)


def _plain(value: object) -> str:
    # Not JSON, whose escapes would hide a text from search, redaction and erasure.
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_plain(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_plain, value)) + "]"
    return msgspec.json.encode(value).decode()


def _is_notes(path: str, directory: str, folders: tuple[str, ...]) -> bool:
    path = path[:4096].replace("\\", "/")
    if path[:1] not in "/~$" and path[1:2] != ":":
        path = posixpath.normpath(posixpath.join(directory.replace("\\", "/") or "/.", path))
    if any(f"{path}/".startswith(f"{folder}/") for folder in folders):
        return True
    return (".md" in path or "memor" in path or "/." in path) and bool(_NOTES.search(path))


def _shell(
    tool: str, command: str, directory: str, folders: tuple[str, ...]
) -> tuple[Purpose, str, str, Origin]:
    """Do what `describe` does, for a shell command."""
    steps = parse_command(command)
    readers: list[str] = []
    recalls = writes = runs = runs_first = False
    for step in steps:
        if step.words[0] == "cd" and len(step.words) == 2:
            directory = posixpath.join(directory, step.words[1])[:500]
        writes |= bool(step.output) and _is_notes(step.output, directory, folders)
        if _is_dreamwell(step):
            recalls = writes = True
        elif step.words[0] == "tee" or step.words[:2] == ("sed", "-i"):
            writes |= _names_notes(step, directory, folders)
        elif _prints_content(step):
            recalls |= _names_notes(step, directory, folders)
            # A wrapper such as `sudo` stands before the program that reads.
            programs = step.words[:1] if _is_reader(step) else step.words[:2]
            readers += [program_name(word)[:40] for word in programs]
        elif step.joiner != "|" and (step.output or step.words[0] not in _SILENT):
            runs_first |= not readers
            runs = True
        elif step.joiner == "|" and readers:
            readers.append(program_name(step.words[0])[:40])
    yields: Origin = "tool"
    if recalls:
        yields = "recalled"
    elif readers:
        yields = "content"
    elif not runs and steps and steps[-1].words[0] in ("echo", "printf") and "$" not in command:
        yields = "assistant"
    purpose = Purpose(
        tool=tool,
        act="shell",
        yields=yields,
        readers=tuple(dict.fromkeys(readers))[:20],
        runs_first=runs_first,
    )
    return purpose, command, "", "assistant" if writes else "tool"


def _prints_content(step: Step) -> bool:
    if step.joiner == "|":
        # Behind a pipe a reader only filters, unless it is handed files.
        return step.words[0] == "xargs" and only_reads(Step(words=(*step.words, "-"), raw=()))
    if step.words[0] == "find" and "-exec" in step.words[:-1]:
        return only_reads(Step(words=step.words[step.words.index("-exec") + 1 :], raw=()))
    return only_reads(step)


def _is_reader(step: Step) -> bool:
    return program_name(step.words[0]) in READERS


def _is_dreamwell(step: Step) -> bool:
    words = [
        word for word in step.words[:5] if word not in ("uvx", "uv", "pipx", "run", "python", "python3", "-m")
    ]
    return bool(words) and program_name(words[0]) in ("dreamwell", "dreamwell-hook")


def _names_notes(step: Step, directory: str, folders: tuple[str, ...]) -> bool:
    return any(_is_notes(word, directory, folders) for word in step.words[1:] if word[:1] != "-")


def judge(purpose: Purpose, text: str, outcome: CallOutcome) -> tuple[Origin, CallOutcome]:
    """Return a result's origin, and its outcome once the harness's own messages are told apart."""
    failed = outcome == "failed"
    body = text.partition("\n")[2] if text.startswith("Exit code ") else text
    if purpose.yields == "recalled" and outcome != "declined" and _is_memory(purpose.tool):
        # Even its errors quote the notes, or what the agent meant to put in them.
        return "recalled", "aborted" if failed and _HARNESS.match(body.lstrip()) else outcome
    if failed and _HARNESS.match(body.lstrip()):
        return "tool", "aborted"
    if purpose.yields == "tool" or outcome == "declined":
        return "tool", outcome
    if purpose.act == "shell":
        return "tool" if _is_own_failure(purpose, body.strip(), failed) else purpose.yields, outcome
    # An edit's result is only content where it goes on to show the file.
    if failed or (purpose.act == "edit" and purpose.yields == "content" and text.count("\n") < 3):
        return "tool", outcome
    return purpose.yields, outcome


def _is_own_failure(purpose: Purpose, body: str, failed: bool) -> bool:
    """Whether the output is the command's own complaint, and not content that it printed."""
    if failed and (not body or purpose.runs_first or _PRINTS_SEVERAL.isdisjoint(purpose.readers)):
        return True
    lines = body.split("\n", 3)
    if len(body) > 2000 or (len(lines) > 3 and not failed and "usage:" not in body.lower()):
        return False
    program, colon, _ = lines[0].partition(": ")
    return bool(_COMPLAINT.match(body) or (colon and program_name(program) in purpose.readers))
