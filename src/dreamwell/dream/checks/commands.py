"""Claims that name a command or a path, held against what happened when it was tried.

A command that fails is no evidence, since tests and linters are meant to. Only an error which says
that the very thing does not exist counts, and only until it next works.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.checks.ruling import Finding, Ruling, Said, said
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.literals import as_code, code_spans
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.prose.sentences import cue, find_whole, is_negative, pattern, sentences
from dreamwell.dream.record import Record, Trace
from dreamwell.text import clip, squeeze

_NAME = re.compile(r"(?<![\w:./-])[\w:./-]*\w")
_UNKNOWN = pattern(
    r"""(?:unknown|unrecognized|invalid|no\ such)\ (?:sub)?(?:command|option|flag|arguments?|choice|task)
      | missing\ script | (?:command|script|task)\ (?:\S+\ )?not\ found | no\ rule\ to\ make\ target
      | don't\ know\ how\ to\ (?:build\ task|make) | does\ not\ contain\ recipe
      | is\ not\ a\ \w+\ command | no\ module\ named | 未找到命令|不是内部或外部命令"""
)
_ABSENT = re.compile(
    r"no such file|does not exist|cannot find (?:the )?(?:path|file)|没有那个文件|不存在", re.IGNORECASE
)
_HEDGED = cue(
    "fail, fails, failed, error, errors, missing, removed, renamed, deprecated, old, if, optional, create,"
    " creates, created, generate, generates, generated, write, writes, written, output, e g, example,"
    " 失败, 报错, 如果, 生成, 创建"
)
_PATH = re.compile(r"\.?/?[\w.-]++(?:/[\w.-]++)++/?")
_COMMANDS = cue("command, commands, run, 命令")
_Tried = tuple[Trace, Attempt]


def check(record: Record, targets: Sequence[Target]) -> Iterator[Ruling]:
    named = [(target, name, sentence) for target in targets for name, sentence in _named(record, target)]
    uses = _uses(record, {name for _, name, _ in named})
    outcomes = {name: _outcome(name, tried) for name, tried in uses.items()}
    for target, name, sentence in named:
        finding, evidence = outcomes.get(name) or (None, ())
        if finding == "used":
            yield Ruling(target, finding, evidence)
        elif finding and not (is_negative(sentence) or _HEDGED(sentence) or holds_elsewhere(target.claim)):
            why = f"{as_code(name)} gave “{clip(evidence[0].text, 90)}”"
            yield Ruling(target, finding, evidence, why, as_code(name))


def _named(record: Record, target: Target) -> Iterator[tuple[str, str]]:
    """Each command or path, with its sentence. One word in prose may name a tool, and not how to run it."""
    claim = target.claim
    if claim.shape == "code":
        lines = (line.partition(" #")[0].strip().removeprefix("$ ") for line in claim.text.split("\n"))
        yield from ((squeeze(line), "") for line in lines if 0 < len(line) < 200)
    elif "`" in claim.text and claim.kind not in ("trap", "failure"):
        for sentence in sentences(claim.text):
            for span in code_spans(sentence):
                if " " in span or "/" in span or (claim.shape == "row" and _is_listed(record, target, span)):
                    yield span, sentence


def _is_listed(record: Record, target: Target, span: str) -> bool:
    """Whether it fills a cell in a table's column of commands."""
    lines, at = record.notes[target.path].lines, target.claim.start - 1
    top = next((n for n in range(at, max(at - 100, 0), -1) if "|" not in lines[n - 1]), max(at - 100, 0))
    cells = zip(lines[top].split("|"), lines[at].split("|"), strict=False)
    return any(cell.strip() == f"`{span}`" and _COMMANDS(title) for title, cell in cells)


def _uses(record: Record, names: set[str]) -> dict[str, list[_Tried]]:
    commands = {name for name in names if not _PATH.fullmatch(name)}
    programs = {name.partition(" ")[0] for name in commands}
    paths = {name.removeprefix("./").rstrip("/"): name for name in sorted(names) if _PATH.fullmatch(name)}
    uses: dict[str, list[_Tried]] = defaultdict(list)
    for trace in record.traces if commands or paths else ():
        for attempt in trace.attempts:
            steps = [step for step in attempt.steps if step.words[0] in programs]
            found = {
                " ".join(step.words[:end]) for step in steps for end in range(1, min(len(step.words), 8) + 1)
            } & commands
            files = [attempt.call.target, *(word for step in attempt.steps for word in step.words[:20])]
            found.update(
                paths[tail]
                for file in files
                if "/" in file or "\\" in file
                for tail in _tails(file)
                if tail in paths
            )
            for name in found:
                uses[name].append((trace, attempt))
    return uses


def _tails(file: str) -> list[str]:
    if len(file) > 300:
        return []
    parts = file.replace("\\", "/").rstrip("/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts) - 1)]


def _outcome(name: str, tried: list[_Tried]) -> tuple[Finding, tuple[Said, ...]] | None:
    worked = [
        said(trace, attempt.call, attempt.call.text.strip()[:200])
        for trace, attempt in tried
        if attempt.passed
    ]
    last = max(worked, key=lambda each: each.when, default=None)
    refusals = {
        trace.session.family: refusal
        for trace, attempt in tried
        if attempt.failed and (error := _refusal(name, attempt))
        for refusal in [said(trace, attempt.result, error)]
        if last is None or refusal.when > last.when
    }
    if not refusals:
        return ("used", (last,)) if last else None
    evidence = tuple(sorted(refusals.values(), key=lambda each: each.when, reverse=True))
    # Once is enough only for what never worked: a session may be in the wrong folder, or lack a program.
    sure = len(evidence) > 1 or not (last or "command not found" in evidence[0].text)
    return "disputed" if sure else "doubted", evidence


def _refusal(name: str, attempt: Attempt) -> str:
    """The line of the error which says that this command or path does not exist."""
    if any(step.words[0] == "cd" for step in attempt.steps):
        return ""
    for line in attempt.errors or attempt.result.text.split("\n")[:5]:
        if _PATH.fullmatch(name):
            whole = name.removeprefix("./").rstrip("/")
            meant = re.search(rf"{re.escape(whole)}(?![\w/-]|\.\w)", line) or attempt.call.target.endswith(
                whole
            )
            if meant and _ABSENT.search(line):
                return line.strip()[:200]
        elif (found := _UNKNOWN.search(line)) and _blames(line[:300], found, name.split()):
            return line.strip()[:200]
    return ""


def _blames(line: str, found: re.Match[str], words: list[str]) -> bool:
    """Whether the word that the error rejects is one of the claim's, and not an argument added to them."""
    after = _NAME.findall(line[found.end() :])[:1]
    before = _NAME.findall(line[: found.start()])[-1:]
    inside = any(find_whole(word, found[0]) for word in words[1:])
    return (
        inside
        or any(word in words for word in after or before)
        or (found[0].startswith("is") and before[-1:] == words[1:2])
    )
