"""What a step of a shell command is for, as far as its words tell."""

import re
from collections.abc import Sequence

from dreamwell.dream.attempts import Attempt
from dreamwell.sessions.shell import Step, only_reads, program_name


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILTERS = names("head tail grep sed awk cut sort uniq wc tee less cat jq echo true")
OTHER_AIM = names(
    "--help -h help --version -version --dry-run --list --deselect --grep --filter -run -t --exclude"
)
"""A call that gains one of these no longer tries the same thing."""
_SELECTS = names("-k -m -t -e -g -short -list --only --lf --last-failed --tests --example -Dtest")
"""Given to a check, these run a part of it."""
_ONLY_PRINTS = names("-v -vv -vvv --verbose --debug --trace --stacktrace --info -q --quiet --silent")
_LOOKS = names(
    "ls dir pwd which whereis type find fd echo printf wc tree file stat env printenv ps pgrep lsof sleep "
    "true test date whoami id uname hostname df du ping dig nslookup nc netstat ss clear"
)
_LOOKING_SUBCOMMANDS = names("status ls list info show ps logs describe get whoami version view ping inspect")
_GIT_LOOKS = names("branch remote tag rev-parse check-ignore reflog")
"""These only look, as long as they are given no name."""
_SETTINGS = names("cd echo export source . set")
_CHECK = re.compile(r"test|spec|lint|check|build|compile|verify|vet|clippy|validate")
_INTERPRETERS = re.compile(r"python[\d.]*|node|ruby|php|(?:ba|z)?sh")
_PREPARES = re.compile(
    r"install|sync|build|gen|proto|migrat|fix|format|fmt|--write|activate|login|init|restore|setup|bootstrap"
    r"|^\$env:|^(?:up|start|pull|use|ci|export|source|\.|mkdir|cp|chmod|tidy)$"
)


def head(step: Step) -> tuple[str, ...]:
    """The program and its subcommands."""
    words = [step.words[0]]
    for word in step.words[1:3]:
        is_script = len(words) == 1 and is_file(word) and _INTERPRETERS.fullmatch(words[0])
        if not (is_script or re.fullmatch(r"[A-Za-z][\w:-]*", word)):
            break
        words.append(word)
    return tuple(words)


def same(one: Step, other: Step) -> bool:
    return one.raw == other.raw and one.env == other.env


def is_file(word: str) -> bool:
    return (
        not word.startswith("-")
        and " " not in word
        and ("/" in word or bool(re.search(r"\w\.[A-Za-z]", word)))
    )


def is_check(words: Sequence[str]) -> bool:
    """A command that is there to fail when the work is not done."""
    return any(_CHECK.search(word) for word in words)


def changes_aim(step: Step, gained: Sequence[str]) -> bool:
    """Whether a step that gained these words only asks, rehearses, prints more, or checks less."""
    flags = {word.partition("=")[0] for word in gained}
    if flags and flags <= _ONLY_PRINTS:
        return True
    if is_check(step.words[:4]) and step.words[0] != "docker":
        # In `python -m pytest`, the flag stands before the check and selects nothing.
        check = next(at for at, word in enumerate(step.words) if is_check([word]))
        if flags & _SELECTS & {word.partition("=")[0] for word in step.words[check:]}:
            return True
    return bool(flags & OTHER_AIM) or (step.words[0] == "make" and "-n" in flags)


def is_judged(step: Step, attempt: Attempt) -> bool:
    """Whether a failure of this step would have shown, in the call's status or in its output."""
    later = attempt.steps[attempt.steps.index(step) + 1 :]
    if step.joiner == "||":
        return False  # It may never have run.
    if all(following.joiner == "&&" for following in later):
        return True
    is_silenced = bool(step.output) or "2>/dev/null" in attempt.call.text.replace("> ", ">")
    return not is_silenced and not any(following.joiner == "||" for following in later)


def only_looks(step: Step) -> bool:
    return only_reads(step) or inspects(step) or step.words[-1] in OTHER_AIM


def inspects(step: Step) -> bool:
    program, *arguments = step.words
    if program == "git" and arguments and arguments[0] in _GIT_LOOKS:
        return arguments[0] in ("rev-parse", "check-ignore") or all(word[:1] == "-" for word in arguments[1:])
    return program in _LOOKS or any(word.partition("-")[0] in _LOOKING_SUBCOMMANDS for word in head(step)[1:])


def edits_files(step: Step) -> bool:
    """Some agents have no tool for editing but the shell."""
    program, arguments = program_name(step.words[0]), step.words[1:]
    if program in ("sed", "perl"):
        return any(re.match(r"-\w{0,3}i|--in-place", word) for word in arguments)
    writes = program in ("cat", "echo", "printf") and step.output not in ("", "/dev/null")
    return writes or program in ("patch", "apply_patch") or head(step)[:2] == ("git", "apply")


def working(steps: Sequence[Step]) -> list[Step]:
    """Without the steps that set the scene or trim the output."""
    return [
        step
        for step in steps
        if step.words[0] not in _SETTINGS
        and not edits_files(step)
        and not (step.joiner in ("|", "||") and step.words[0] in FILTERS)
    ]


def prepares(step: Step) -> bool:
    """Whether its name says that it gets something ready."""
    return any(_PREPARES.search(word) for word in step.words[:4] if word in head(step) or word[:1] == "-")


def named_words(line: str, words: Sequence[str]) -> list[str]:
    """The words of a call that an error line singles out."""
    # The speaker's own name, before the first colon, is no complaint.
    said = line.partition(": ")[2] if re.match(r"\S+: ", line) and "not found" not in line else line
    mentioned = {word.rstrip(".:") for word in re.findall(r"[^\s'\"`‘’“”„«»‹›「」,<>()：，。]+", said)}
    mentioned |= {f"--{word}" for word in mentioned}
    mentioned |= {f"-{letter}" for letter in re.findall(r"-- '?(\w)\b", line)}
    return [word for word in words if (word.partition("=")[0] if word[:1] == "-" else word) in mentioned]
