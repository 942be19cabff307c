"""Claims that name a command or a path, held against what happened when it was tried.

A command that fails is no evidence, since tests and linters are meant to. Only an error which says
that the very thing does not exist counts, and only until it next works.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.history import speaks_of_the_past
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.prose.sentences import cue, find_whole, is_negative, pattern, sentences
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.audit.ruling import Ruling, RulingKind, Said, said, time_of
from dreamwell.markdown import as_code, code_spans, mask
from dreamwell.text import clip, squeeze

_NAME = re.compile(r"(?<![\w:./-])[\w:./-]*\w")
_UNKNOWN = pattern(
    r"""(?:unknown|unrecognized|invalid|no\ such)\ (?:sub)?(?:command|option|flag|arguments?|choice|task)
      | missing\ script | (?:command|script|task)\ (?:\S+\ )?not\ found | no\ rule\ to\ make\ target
      | don't\ know\ how\ to\ (?:build\ task|make) | does\ not\ contain\ recipe
      | is\ not\ a\ \w+\ command | no\ module\ named | 未找到命令|不是内部或外部命令"""
)
_NOT_INSTALLED = pattern(r"command\ not\ found|no\ module\ named|未找到命令|不是内部或外部命令")
_ABSENT = pattern(
    r"no\ such\ file|does\ not\ exist|cannot\ find\ (?:the\ )?(?:path|file)|没有那个文件|不存在"
)
_HEDGED = cue(
    "fail, fails, failed, error, errors, missing, removed, renamed, deprecated, old, if, optional, create,"
    " creates, created, generate, generates, generated, write, writes, written, output, e g, example,"
    " 失败, 报错, 如果, 生成, 创建"
)
_ENUMERATION = re.compile(r"`(?:[,、/]| or| and|, or|, and)? ?`")
_PATH = re.compile(r"\.?/?[\w.-]++(?:/[\w.-]++)++/?")
_LONGEST_COMMAND = 200
_MOST_WORDS = 8
_Tried = tuple[Trace, Attempt, str]
"""A call, with the line that refused it, if one did."""


def check(record: Record, targets: Sequence[Target]) -> Iterator[Ruling]:
    named = [(target, name, sentence) for target in targets for name, sentence in _named(target)]
    uses = _uses(record, {name for _, name, _ in named})
    outcomes = {name: _outcome(name, tried) for name, tried in uses.items()}
    for target, name, sentence in named:
        finding, evidence = outcomes.get(name) or (None, ())
        if finding == "used":
            yield Ruling(target, finding, evidence, clause=name)
        elif finding and _prescribes(sentence) and not holds_elsewhere(target.claim):
            why = f"{as_code(name)} gave “{clip(evidence[0].text, 90)}”"
            yield Ruling(target, finding, evidence, why, as_code(name))


def is_path(name: str) -> bool:
    """Whether a name that a claim gives is taken for a path, and not for a command."""
    return bool(_PATH.fullmatch(name))


def _named(target: Target) -> Iterator[tuple[str, str]]:
    """Each command or path, with its sentence. One word in prose may name a tool, and not how to run it."""
    claim = target.claim
    if claim.shape == "code":
        for line in claim.text.split("\n"):
            command = squeeze(line.partition(" #")[0]).removeprefix("$ ")
            if 0 < len(command) < _LONGEST_COMMAND:
                yield command, ""
    elif "`" in claim.text and claim.kind not in ("trap", "failure"):
        for sentence in sentences(claim.text):
            yield from ((span, sentence) for span in code_spans(sentence) if " " in span or "/" in span)


def _prescribes(sentence: str) -> bool:
    """Whether the sentence counts on its code spans. One that lists several, or warns of one, does not."""
    if speaks_of_the_past(sentence) or _ENUMERATION.search(mask(sentence)):
        return False
    return not (is_negative(sentence) or _HEDGED(sentence))


def _uses(record: Record, names: set[str]) -> dict[str, list[_Tried]]:
    """The calls that ran each command or named each path."""
    if not names:
        return {}
    uses: dict[str, list[_Tried]] = defaultdict(list)
    commands = sorted(name for name in names if not _PATH.fullmatch(name))
    paths = {_plain_path(name): name for name in sorted(names.difference(commands))}
    for trace, used in record.kept_of_all(list[tuple[str, int, str]], _uses_in, commands, paths):
        for name, position, error in used:
            uses[name].append((trace, trace.attempts[position], error))
    return uses


def _uses_in(trace: Trace, commands: list[str], paths: dict[str, str]) -> list[tuple[str, int, str]]:
    """Each of these commands and paths that a session used, with the attempt's position and refusal."""
    programs = {command.partition(" ")[0] for command in commands}
    wanted, uses = set(commands), []
    for position, attempt in enumerate(trace.attempts):
        found = _openings(attempt, programs) & wanted
        found.update(paths[path] for path in _paths(attempt) if path in paths)
        uses += [(name, position, _refusal(name, trace, attempt)) for name in found]
    return uses


def _openings(attempt: Attempt, programs: set[str]) -> set[str]:
    """The first word, the first two and so on, of each step that runs one of these programs."""
    found: set[str] = set()
    for step in attempt.steps:
        if step.words[0] in programs:
            found.update(" ".join(step.words[:end]) for end in range(1, _MOST_WORDS + 1))
    return found


def _paths(attempt: Attempt) -> Iterator[str]:
    """The paths that a call names, from the directory in which it ran."""
    directory = _plain_path(attempt.call.directory) + "/"
    for word in (attempt.call.target, *(word for step in attempt.steps for word in step.words[:20])):
        if "/" in word or "\\" in word:
            yield _plain_path(word)
            yield _plain_path(word).removeprefix(directory)


def _plain_path(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./").rstrip("/")


def _outcome(name: str, tried: Sequence[_Tried]) -> tuple[RulingKind, tuple[Said, ...]] | None:
    """What the calls show of a command or path, with the evidence."""
    last_pass = None
    if worked := [(trace, attempt) for trace, attempt, _ in tried if attempt.passed]:
        trace, attempt = max(worked, key=lambda use: time_of(use[0], use[1].call))
        last_pass = said(trace, attempt.call, attempt.call.text.strip()[:200])
    refusals: dict[str, Said] = {}
    for trace, attempt, error in tried:
        if error:
            refusal = said(trace, attempt.result, error)
            if last_pass is None or refusal.when > last_pass.when:
                refusals[trace.session.family] = refusal
    if not refusals:
        return ("used", (last_pass,)) if last_pass else None
    evidence = tuple(sorted(refusals.values(), key=lambda source: source.when, reverse=True))
    # Once is enough only for a command that never worked. A program may yet be installed, or a file built.
    may_come_later = last_pass or _PATH.fullmatch(name) or _NOT_INSTALLED.search(evidence[0].text)
    return "doubted" if len(evidence) == 1 and may_come_later else "disputed", evidence


def _refusal(name: str, trace: Trace, attempt: Attempt) -> str:
    """The line of the error which says that this command or path does not exist."""
    has_moved = attempt.call.directory != trace.attempts[0].call.directory
    if not attempt.failed or has_moved or any(step.words[0] == "cd" for step in attempt.steps):
        return ""
    for line in attempt.errors or attempt.result.text.split("\n")[:5]:
        if _PATH.fullmatch(name):
            is_refused = _ABSENT.search(line) and _is_about_path(line, _plain_path(name), attempt)
        else:
            found = _UNKNOWN.search(line)
            is_refused = found and _blames(line[:300], found, name.split())
        if is_refused:
            return line.strip()[:200]
    return ""


def _is_about_path(line: str, path: str, attempt: Attempt) -> bool:
    return bool(re.search(rf"{re.escape(path)}(?![\w/-]|\.\w)", line)) or attempt.call.target.endswith(path)


def _blames(line: str, found: re.Match[str], words: list[str]) -> bool:
    """Whether the word that the error rejects is one of the claim's, and not an argument added to them."""
    if any(find_whole(word, found[0]) for word in words[1:]):
        return True
    word_after = _NAME.findall(line[found.end() :])[:1]
    word_before = _NAME.findall(line[: found.start()])[-1:]
    if found[0].startswith("is") and word_before == words[1:2]:
        return True
    return any(word in words for word in word_after or word_before)
