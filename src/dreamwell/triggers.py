"""How a known trap is recognised: before its call runs by the call's features, or afterwards by its error.

The hook, the passes and the backtest all match through this module, so what is measured is what runs.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

SHELL = "shell"


class Trigger(NamedTuple):
    tool: str
    """`shell`, or another tool's name."""
    features: tuple[str, ...] = ()
    """What one step of the call must have, or with a leading `!` lack. Empty if the call usually passes."""
    errors: tuple[str, ...] = ()
    """Signatures of the lines that it prints."""


_TOKEN = r"""(?:[^\s'"\\|&;()]++|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.)++|[|&;()\n]"""
_QUOTED = r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\."""
_PATH = r"""(?<![^\s'"`(\[=:,])[\w.~@%+:-]*+[/\\][^\s'"`)\],]*+"""
_VARYING = r"\b(?=[a-f]*+\d)[0-9a-f]{7,}+\b|\d++"
_WRAPPING = r"</?tool_use_error>|^[\s×✖✗✘]+|(?<![\s━─═])[\s━─═]+$"
_MAX_LINE = 400
_HEAD_WORDS = 3
_SIGNATURE_LENGTH = 160


@lru_cache(maxsize=4096)
def bare(line: str) -> str:
    """Return an error line without its decoration; still a verbatim part of it."""
    return re.sub(_WRAPPING, "", line[:_MAX_LINE]).strip() or line


@lru_cache(maxsize=4096)
def signature(line: str) -> str:
    """Return an error line without what differs from one time to the next."""
    line = re.sub(r"^(?:/[\w.-]++)*/(?=[\w.-]++:\s)", "", line.strip()[: _SIGNATURE_LENGTH * 3])
    line = re.sub(_VARYING, "0", re.sub(_PATH, "/", line))
    line = re.sub(r"^(?:\(eval\)|zsh|(?:ba|da)?sh):(?: line)? ?(?:0:)?", "", line)
    return " ".join(line.split())[:_SIGNATURE_LENGTH]


def step_features(raw: Iterable[str]) -> frozenset[str]:
    """Return the features of one simple command, given its words as they were typed."""
    found: set[str] = set()
    head: list[str] = []
    for typed in raw:
        word = typed.replace('"', "").replace("'", "")
        if not head and re.match(r"[A-Za-z_]\w*=", word):
            found.add("env:" + word.partition("=")[0])
            continue
        head.append(word if head else word.rpartition("/")[2])
        if len(head) <= _HEAD_WORDS:
            found.add("head:" + " ".join(head))
        found.add("word:" + (word.partition("=")[0] if word.startswith("-") else head[-1]))
        if "/" in word and " " not in word:
            parts = word.removeprefix("./").split("/")[:8]
            found.update("path:" + "/".join(parts[:end]) for end in range(1, len(parts) + 1))
        if "*" in word or "?" in word or "[" in word:
            found.update("glob:" + mark for mark in "*?[" if mark in re.sub(_QUOTED, "", typed))
    return frozenset(found)


def call_features(tool: str, text: str) -> list[frozenset[str]]:
    """Return the features of each step of a shell command, or one set for the arguments of another tool."""
    if tool != SHELL:
        return [frozenset("word:" + word for word in re.findall(r"(?<![\w:./-])[\w:./-]*\w", text[:2000]))]
    steps: list[list[str]] = [[]]
    # What follows a here-document's first line is data.
    command = re.split(r"(?<=\n)", text)[0] if "<<" in text else text[:20_000]
    for token in re.findall(_TOKEN, command, re.DOTALL):
        if token in "|&;()\n":
            steps.append([])
        else:
            steps[-1].append(token)
    return [step_features(step) for step in steps if step]


def foresees(trigger: Trigger, tool: str, steps: list[frozenset[str]]) -> bool:
    """Whether a call with these features is expected to fail."""
    if trigger.tool != tool or not trigger.features:
        return False
    needed = {feature for feature in trigger.features if not feature.startswith("!")}
    excluded = {feature.lstrip("!") for feature in trigger.features if feature.startswith("!")}
    return any(needed <= step and excluded.isdisjoint(step) for step in steps)


def explains(trigger: Trigger, tool: str, signatures: Iterable[str]) -> bool:
    """Whether output with these signatures shows that the trap has struck."""
    return trigger.tool == tool and not set(trigger.errors).isdisjoint(signatures)
