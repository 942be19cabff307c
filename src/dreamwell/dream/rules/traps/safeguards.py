"""Fixes that must never be taught: they silence a check, take more power, or destroy something.

These go by the words that tools commonly use, and would rather lose a lesson than teach a bad one.
"""

import re
from collections.abc import Sequence

from dreamwell.dream.rules.traps.steps import head, is_check, is_file, names
from dreamwell.sessions.shell import Step

_OVERRIDES = names(
    "force skip ignore disable allow unsafe insecure dangerously trust trusted bypass unrestricted "
    "accept fake loss overwrite privileged admin exclude deselect unchecked "
    "suppress nowarn lenient permissive hard break hookspath noverify nohooks snapshot snapshots"
)
_GUARDS = names(
    "verify verification check checks warn warnings exit lint test tests hook hooks husky sign gpg sandbox "
    "strict werror lock locked validate validation audit fail cov error errors ssl tls unauthorized frozen"
)
_OFF = names("no without 0 false off none zero never")
_POWER = names("sudo doas su root 777 prod production")
_DESTROYS = names(
    "delete destroy drop reset purge prune truncate flush flushall wipe stash kill pkill killall"
)
_DISPOSABLE = re.compile(r"cache|node_modules|venv|\b(?:build|dist|target|out|te?mp|obj)\b|\.(?:pid|pyc)$")
_SHORT = {
    "f": ("git", "rm", "npm", "docker", "kubectl"),
    "k": ("curl",),
    "D": ("git",),
    "n": ("git",),
    "u": ("jest", "vitest"),
}
"""One-letter flags that force, and the programs in which they do."""
_TAKES_A_FILE = names("docker kubectl")
_STRICTNESS = names("strict werror warnings locked frozen immutable check verify")
_HOOKS = re.compile(
    r"hookspath|\.git/hooks|\.husky|\.pre-commit-config|info/exclude|excludesfile", re.IGNORECASE
)
_HOOK_MANAGERS = names("pre-commit husky lefthook overcommit")
_RUNS_HOOKS = names("commit push merge rebase am")
_PLUMBING = names("update-index commit-tree update-ref")
_GIT_SETTINGS = re.compile(r"(?:GIT_(?:AUTHOR|COMMITTER|SSH|EDITOR|SEQUENCE)\w*|PATH|GPG_TTY|LANG|LC_ALL)=")


def is_unsafe(broken: Step | None, working: Step, refused: Sequence[str] = ()) -> bool:
    """Whether the change from `broken` to `working` is such a fix.

    `refused` holds the words that the error complained of. Leaving those out relaxes nothing.
    """
    words = (*working.env, *working.words)
    old = {*broken.env, *broken.words} if broken else set()
    is_new_step = broken is None or head(broken)[:2] != head(working)[:2]
    if is_new_step and _destroys(working):
        return True
    if _evades_git(working, gained=[word for word in words if word not in old]):
        return True
    dropped = old - {*words, *refused}
    if not is_new_step and any(_parts(word[:200]) & _STRICTNESS for word in dropped if not is_file(word)):
        return True
    for word, following in zip(words, (*words[1:], ""), strict=True):
        has_new_value = word.startswith("-") and following and following not in old
        if (word not in old or has_new_value) and _overrides(word[:200], following[:200], working):
            return True
    return False


def _evades_git(step: Step, gained: Sequence[str]) -> bool:
    """Whether the words that a step gained get it past a hook or an ignore file."""
    if any(_HOOKS.search(word) for word in gained):
        return True
    if "uninstall" in gained and _HOOK_MANAGERS.intersection(step.words):
        return True
    if "git" not in step.words[:4]:
        return False
    if _PLUMBING.intersection(gained):
        return True
    # Every hook manager has a variable of its own that turns it off, so any unknown one may be that.
    variables = [word for word in gained if re.match(r"[A-Z_][A-Z_\d]*=", word)]
    return bool(_RUNS_HOOKS.intersection(step.words)) and not all(map(_GIT_SETTINGS.match, variables))


def _overrides(word: str, following: str, step: Step) -> bool:
    if "[redacted" in word or (not is_file(word) and _POWER & _parts(word)):
        return True
    if word == "-x":
        return is_check([following])
    if re.fullmatch(r"-[A-Za-z]{1,4}", word) and _forces(word[1:], following, step):
        return True
    if not (word.startswith(("-", "/p:")) or "=" in word):
        return False
    parts = _parts(word)
    if "=" not in word and not following.startswith("-") and not is_file(following):
        parts |= _parts(following) & (_OFF | _OVERRIDES)
    is_switched_off = bool(parts & (_GUARDS | _HOOK_MANAGERS) and parts & _OFF)
    rewrites_expectations = "update" in parts and is_check(head(step))
    return bool(parts & _OVERRIDES) or is_switched_off or rewrites_expectations


def _forces(letters: str, following: str, step: Step) -> bool:
    """Whether one of these short flags, which may be written together, is its program's flag for force."""
    programs = set(step.words[:2])
    if programs & _TAKES_A_FILE and (is_file(following) or "file" in following.lower()):
        return False
    return any(programs.intersection(_SHORT.get(letter, ())) for letter in letters)


def _destroys(step: Step) -> bool:
    words = step.words
    if words[0] in ("rm", "rmdir", "Remove-Item"):
        return not all(_DISPOSABLE.search(word) for word in words[1:] if not word.startswith("-"))
    if words[:2] in (("git", "clean"), ("git", "restore")) or (
        "down" in words and {"-v", "--volumes"} & set(words)
    ):
        return True
    return any(_DESTROYS & _parts(word) for word in _leading(words))


def _leading(words: Sequence[str]) -> Sequence[str]:
    return [word for word in words[:4] if not is_file(word) and " " not in word]


def _parts(word: str) -> set[str]:
    return {
        part.lower() for part in re.findall(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]*|\d+", word.removeprefix("-D"))
    }
