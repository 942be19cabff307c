"""What fixed one failure: a later call with the same aim that passed, as the difference between the two."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining.failures import Failure
from dreamwell.sessions.shell import Step, only_reads, program_name

_WINDOW = 10
_SIMILAR = 0.5
_FILTERS = frozenset(
    [
        "head",
        "tail",
        "grep",
        "sed",
        "awk",
        "cut",
        "sort",
        "uniq",
        "wc",
        "tee",
        "less",
        "cat",
        "jq",
        "echo",
        "true",
    ]
)
_LOOKS = frozenset(
    [
        "ls",
        "pwd",
        "which",
        "type",
        "find",
        "echo",
        "printf",
        "wc",
        "tree",
        "file",
        "stat",
        "env",
        "ps",
        "lsof",
        "sleep",
        "true",
        "test",
        "status",
    ]
)
_UNSAFE = re.compile(
    r"""^(?:--no-verify\S*|--force\S*|-f|--insecure|-k|--no-check\S*|--no-gpg-sign|--no-sandbox|--break-system-packages
         |--(?:skip|ignore|disable|allow|unsafe|dangerously|trusted|bypass)\S*|--admin|sudo|777|a\+rwx|-D|--hard|\S*hookspath\S*
         |\S*(?:skip|insecure|unsafe|bypass|no_verify|disable)\w*=.*|\S*(?:verify|reject_unauthorized|husky|hooks?|ssl|strict)[\w-]*=(?:0|false|no|off))$""",
    re.IGNORECASE | re.VERBOSE,
)
_OTHER_AIM = frozenset(
    [
        "--help",
        "-h",
        "help",
        "--version",
        "--dry-run",
        "--list",
        "--deselect",
        "--grep",
        "--filter",
        "-run",
        "-t",
        "--exclude",
    ]
)


@dataclass(frozen=True)
class Fix:
    kind: Literal["words", "quoting", "directory", "step", "instead"]
    removed: tuple[str, ...]
    added: tuple[str, ...]
    broken: Step | None
    """The step that failed, where the call was a shell command."""
    working: Step
    shown_by: tuple[Attempt, ...]
    """The calls that did it, the one that holds `working` first."""

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for the same fix in another session."""
        return (
            self.kind,
            *(word if word.startswith("-") else word.split("/")[0] for word in self.removed),
            ">",
            *self.added,
        )


def find_fix(failure: Failure, failed: Container[int]) -> Fix | Literal["edited"] | None:
    """`failed` holds the `id` of every attempt that is a failure. "edited" means ordinary work."""
    attempt = failure.attempt
    # A call sent before the error arrived is no answer to it.
    later = [
        each
        for each in failure.trace.attempts[failure.position + 1 : failure.position + 40]
        if each.call.line > attempt.result.line
    ]
    later = [each for each in later if each.call.act in ("shell", "edit")][:_WINDOW]
    edit = next(
        (number for number, each in enumerate(later) if each.call.act == "edit" and each.passed), len(later)
    )
    passing = [each for each in later[:edit] if each.passed and each.steps and id(each) not in failed]
    if not attempt.steps:
        return _other_tool(failure, passing)
    suspects = blamed(failure)
    fix = _same_again(attempt, suspects, passing) or _rewrite(failure, suspects, passing)
    if fix and any(_UNSAFE.match(word) for word in (*fix.added, *_new_words(fix))):
        return None
    return fix or ("edited" if edit < len(later) and not failure.rejection else None)


def blamed(failure: Failure) -> list[Step]:
    """The steps that the error may be about: the one that it names, or else all that do some work."""
    steps = failure.attempt.steps
    line = failure.rejection or next(iter(failure.errors.values()))
    speaker = program_name(line.partition(":")[0])
    speaking = [step for step in steps if speaker in map(program_name, step.words[:2])]
    naming = [step for step in speaking or steps if failure.rejection and named_words(line, step.words)]
    return naming[:1] or speaking[:1] or _working(steps) or list(steps[:1])


def named_words(line: str, words: Sequence[str]) -> list[str]:
    """The words of a call that an error line singles out."""
    # The speaker's own name, before the first colon, is no complaint.
    said = line.partition(": ")[2] if re.match(r"\S+: ", line) and "not found" not in line else line
    mentioned = {word.rstrip(".:") for word in re.findall(r"[^\s'\"`‘’,<>()]+", said)}
    mentioned |= {f"-{letter}" for letter in re.findall(r"-- '?(\w)\b", line)} | {
        f"--{word}" for word in mentioned
    }
    return [
        word
        for word in words
        if word in mentioned or (word.startswith("-") and word.partition("=")[0] in mentioned)
    ]


def head(step: Step) -> tuple[str, ...]:
    """The program and its subcommands."""
    words = [step.words[0]]
    for word in step.words[1:3]:
        if not re.fullmatch(r"[A-Za-z][\w:-]*", word):
            break
        words.append(word)
    return tuple(words)


def only_looks(step: Step) -> bool:
    return only_reads(step) or not _LOOKS.isdisjoint(head(step)) or not _OTHER_AIM.isdisjoint(step.words[-1:])


def _working(steps: Sequence[Step]) -> list[Step]:
    return [
        step
        for step in steps
        if step.words[0] not in ("cd", "echo", "export", "source", ".")
        and not (step.joiner in ("|", "||") and step.words[0] in _FILTERS)
    ]


def _same(one: Step, other: Step) -> bool:
    return one.raw == other.raw and one.env == other.env


def _same_again(attempt: Attempt, suspects: list[Step], passing: list[Attempt]) -> Fix | None:
    """The same step passed later, somewhere else or after something else."""
    between: list[tuple[Step, Attempt]] = []
    for retry in passing:
        for step in retry.steps:
            if _same(step, suspects[-1]) and not only_looks(step):
                own = [
                    (each, by) for each, by in between if not any(_same(each, old) for old in attempt.steps)
                ]
                return _prepared(attempt, step, own, retry)
            between.append((step, retry))
    return None


def _prepared(attempt: Attempt, step: Step, before: list[tuple[Step, Attempt]], retry: Attempt) -> Fix | None:
    done = [
        (each, by)
        for each, by in before
        if each.words[0] != "cd" and each.joiner != "|" and not only_looks(each)
    ]
    if done:
        # Of several steps, the one closest to the command is likeliest to be its companion.
        first, by = max(done, key=lambda each: len(set(head(each[0])) & set(head(step))))
        return Fix("step", (), first.words, step, first, tuple(dict.fromkeys((by, retry))))
    moved = [(each, by) for each, by in before if each.words[0] == "cd" and len(each.words) == 2]
    if moved:
        return Fix(
            "directory",
            (),
            (moved[-1][0].words[1].rstrip("/"),),
            step,
            step,
            tuple(dict.fromkeys((retry, moved[-1][1]))),
        )
    return None


def _rewrite(failure: Failure, suspects: list[Step], passing: list[Attempt]) -> Fix | None:
    old = failure.attempt.steps
    for retry in passing:
        new = [step for step in retry.steps if not any(_same(step, each) for each in old)]
        gone = [step for step in suspects if not any(_same(step, each) for each in retry.steps)]
        pairs = [
            (broken, step) for broken in gone for step in new if only_looks(broken) or not only_looks(step)
        ]
        for broken, step in sorted(pairs, key=lambda pair: -_likeness(*pair)):
            if _likeness(broken, step) >= _SIMILAR and (fix := _difference(failure, broken, step, retry)):
                return fix
        if failure.rejection and gone and (fix := _replacement(failure, gone[0], new, retry)):
            return fix
    return None


def _likeness(one: Step, other: Step) -> float:
    if _inside(one.words, other.words) or _inside(other.words, one.words):
        return 1.0
    return SequenceMatcher(None, one.words[:60], other.words[:60], autojunk=False).ratio()


def _inside(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(4)) and len(whole) - len(part) < 5


def _difference(failure: Failure, broken: Step, step: Step, retry: Attempt) -> Fix | None:
    if broken.words == step.words and broken.env == step.env:
        quoted = next(new for old, new in zip(broken.raw, step.raw, strict=True) if old != new)
        return (
            Fix("quoting", (), (), broken, step, (retry,))
            if quoted[:1] in "'\"" or "\\" in quoted or "'" in quoted or '"' in quoted
            else None
        )
    before, after = (*broken.env, *broken.words), (*step.env, *step.words)
    removed = tuple(word for word in before if word not in after)
    added = tuple(word for word in after if word not in before)
    named = named_words(failure.rejection, broken.words)
    if not (removed or added) or not _OTHER_AIM.isdisjoint(added):
        return None
    if named and "no matches" in failure.rejection:
        return None
    if named and not added and not removed:
        return None
    if (
        named
        and set(named) <= set(after)
        and broken.words[0] == step.words[0]
        and not step.env
        and not any(each.startswith("-") for each in added)
    ):
        return None
    said = failure.attempt.result.text
    for word in removed:
        # Another file or another subcommand is another aim, unless the error is about the old one.
        is_operand = (
            not word.startswith("-")
            and word not in (*broken.env, broken.words[0])
            and not _is_value(word, broken)
        )
        if is_operand and word not in named and (added or not _is_named_path(word, said)):
            return None
    operands = [
        word
        for word in added
        if word in step.words[1:] and not word.startswith("-") and not _is_value(word, step)
    ]
    if operands and not removed and broken.words[0] == step.words[0] and not failure.rejection:
        return None
    return Fix("words", removed, added, broken, step, (retry,))


def _is_value(word: str, step: Step) -> bool:
    return step.words[step.words.index(word) - 1].startswith("-") and "/" not in word


def _is_named_path(word: str, output: str) -> bool:
    return any(word == path or word.startswith(path + "/") for path in map(str.strip, output.splitlines()))


def _replacement(failure: Failure, broken: Step, new: list[Step], retry: Attempt) -> Fix | None:
    """Another program did the job on the same files."""
    files = {
        word
        for step in failure.attempt.steps
        if step.words[0] != "cd"
        for word in step.words[1:]
        if "/" in word or "." in word[1:]
    }
    named = set(named_words(failure.rejection, broken.words))
    others = [
        step
        for step in new
        if step.words[0] != "cd" and (step.words[0] not in _FILTERS or step.words[0] == broken.words[0])
    ]
    if (
        not others
        or not named
        or "no matches" in failure.rejection
        or not any(files.intersection(step.words) for step in retry.steps)
    ):
        return None
    step = others[-1]
    if named.intersection(step.words) or not _LOOKS.isdisjoint(head(step)):
        return None
    return Fix("instead", (), tuple(word for word in step.words if word not in files), broken, step, (retry,))


def _other_tool(failure: Failure, passing: list[Attempt]) -> Fix | None:
    """A tool refused a name, and a command of that name did the job."""
    names = named_words(failure.rejection, re.findall(r"[\w:-]+", failure.attempt.call.text))
    names = [name for name in names if name.lower() != failure.attempt.tool.lower()]
    for retry in passing:
        for step in retry.steps:
            if name := next((name for name in names if name in head(step)[1:]), None):
                at = step.words.index(name)
                return Fix("instead", (), step.words[at - 1 : at + 1], None, step, (retry,))
    return None


def _new_words(fix: Fix) -> tuple[str, ...]:
    old = (*fix.broken.env, *fix.broken.words) if fix.broken else ()
    return tuple(word for word in (*fix.working.env, *fix.working.words) if word not in old)
