"""Fixes that must never be taught: they silence a check, take more power, or destroy something.

These go by the words that tools commonly use, and would rather lose a lesson than teach a bad one.
"""

import re
from collections.abc import Sequence

from dreamwell.dream.mining.steps import head, is_check, is_file, names
from dreamwell.sessions.shell import Step

_OVERRIDES = names(
    "force skip ignore disable allow unsafe insecure dangerously trust trusted bypass unrestricted "
    "accept fake loss overwrite privileged admin exclude deselect unchecked "
    "suppress nowarn lenient permissive hard break hookspath snapshot snapshots"
)
_GUARDS = names(
    "verify verification check checks warn warnings exit lint test tests hook hooks husky sign gpg sandbox "
    "strict lock validate validation audit fail cov error errors ssl tls unauthorized frozen"
)
_OFF = names("no without 0 false off none zero never")
_POWER = names("sudo doas su root 777 prod production")
_DESTROYS = names(
    "delete destroy drop reset purge prune truncate flush flushall wipe stash kill pkill killall"
)
_DISPOSABLE = re.compile(r"cache|node_modules|venv|\b(?:build|dist|target|out|te?mp|obj)\b|\.(?:pid|pyc)$")
_SHORT = {
    "-f": ("git", "rm", "npm", "kubectl", "docker"),
    "-k": ("curl",),
    "-D": ("git",),
    "-n": ("git",),
    "-u": ("jest", "vitest"),
}


def is_unsafe(broken: Step | None, working: Step) -> bool:
    """Whether what `working` has, and `broken` lacked, is such a fix."""
    words = (*working.env, *working.words)
    old = {*broken.env, *broken.words} if broken else set()
    is_new_step = broken is None or head(broken)[:2] != head(working)[:2]
    if is_new_step and _destroys(working):
        return True
    return any(
        _overrides(word[:200], following[:200], working)
        for word, following in zip(words, (*words[1:], ""), strict=True)
        if word not in old or (word.startswith("-") and following not in old and following)
    )


def _overrides(word: str, following: str, step: Step) -> bool:
    if "[redacted " in word or _POWER.intersection(_parts(word) if not is_file(word) else ()):
        return True
    if word in _SHORT:
        return not set(_SHORT[word]).isdisjoint(step.words[:2]) and not is_file(following)
    if not (word.startswith(("-", "/p:")) or "=" in word):
        return False
    if word == "-x":
        return is_check([following])
    parts = _parts(word) | (
        _parts(following) if following[:1] != "-" and not is_file(following) and "=" not in word else set()
    ) & (_OFF | _OVERRIDES)
    rewrites_expectations = "update" in parts and is_check(head(step))
    return bool(parts & _OVERRIDES or (parts & _GUARDS and parts & _OFF) or rewrites_expectations)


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
