"""A claim read as a prediction: what a session should run, what it should not, and the error at stake.

Only commands in code spans are understood, so most claims predict nothing.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile

from dreamwell.dream.prose.sentences import cue, mask, pattern, sentences
from dreamwell.notes.claims import Claim
from dreamwell.sessions.diagnostics import Weight, weigh
from dreamwell.sessions.shell import Step
from dreamwell.triggers import Trigger, bare, signature

Command = tuple[str, ...]
"""The program, then words that a step must have, in any order."""

_SPAN = re.compile(r"`([^`\n]{1,300})`")
_QUOTED = re.compile(r'“([^“”\n]{8,200})”|"([^"\n]{8,200})"')
_PLACEHOLDER = re.compile(r"<[^<>]{1,40}>|\{[\w -]{1,40}\}|\[[^\[\]]{1,40}\]|\.\.\.|…")
_PROGRAM = re.compile(r"[\w.][\w./-]*")
_CLAUSE = re.compile(r"[,;:，；：—(（]")
_FAILS = pattern(r"\s*(?:always\ )?(?:fails|is\ broken|does(?:n't|\ not)\ work|errors\b|会失败|会报错)")
_CAN_FAIL = pattern(r"\s*(?:(?:can|may|sometimes|often)\ fails?|可能失败)")
_AGAINST = pattern(
    r"""\b(?:never|not|no|avoid|instead\ of|rather\ than|rejects)\b | n't\b
      | 不要|不用|不能|别|禁止|不接受|而不是|把"""
)
_DROP = pattern(r"(?:leave\ out|drop|omit|去掉)\s*$")
_NEXT = pattern(r"\b(?:before|then)\b(?:\ \w+){0,2}\s*$|再(?:运行|跑|执行)?\s*$")
_FIRST = cue("first, 先")
_USE = pattern(r"\b(?:use|using|run|running|prefer|try|with|via)\s*$|(?:用|运行|跑|执行|换成)\s*$")
_WORKS = pattern(r"\s*(?:works|passes|fixes|avoids|solves|可行|可以解决)")
_PROMISES = cue(
    "works, work, pass, passes, fix, fixes, avoids, solves, cures, prevents, 可行, 解决, 修复, 避免"
)
_QUALIFIED = cue(
    "if, when, unless, without, only, until, on, in, inside, outside, under, for, 如果, 时, 除非, 在"
)


@dataclass(frozen=True)
class Prediction:
    do: tuple[Command, ...] = ()
    avoid: tuple[Command, ...] = ()
    guarded: Command = ()
    """The command that will pass once `do` has run."""
    errors: tuple[str, ...] = ()
    """Signatures, or parts of them, that following the claim keeps away."""
    trigger: Trigger | None = None
    always_fails: bool = False
    """What it avoids is said to fail, so one pass refutes it. A prohibition is refuted by nothing."""
    promises: bool = False
    """It says that following it works, and not merely that it is to be followed."""


def predict(claim: Claim, trigger: Trigger | None = None) -> Prediction | None:
    if claim.shape == "code" or not (trigger or "`" in claim.text):
        return None
    is_warning = claim.kind in ("trap", "failure")
    # An error message may hold any cue, and code spans too.
    prose = _QUOTED.sub(lambda found: found[0] if _is_in_code(claim.text, found) else "“”", claim.text)
    roles: dict[str, list[Command]] = defaultdict(list)
    for sentence in sentences(prose.replace("\n", " ")):
        for role, command in _roles(sentence, is_warning):
            roles[role].append(command)
    failing = [*roles["fails"], *roles["fails sometimes"]]
    do, guarded = roles["do"], [*roles["guarded"], *roles["can fail"]]
    if do and _FIRST(prose) and not guarded:
        guarded, failing = failing, []
    elif do and not roles["guarded"] and not _FIRST(prose):
        guarded = []
    dropped = {word for command in roles["drop"] for word in command}
    do += [rest for each in failing if (rest := tuple(w for w in each if w not in dropped)) and rest != each]
    avoid = (*roles["avoid"], *failing)
    if not (avoid or guarded or trigger or claim.kind):
        # A program's name alone says too little of what to run.
        do = [each for each in do if len(each) > 1]
    if not (do or avoid or guarded or trigger):
        return None
    quoted = [first or second for first, second in _QUOTED.findall(mask(claim.text))]
    quoted += [each.quote for each in claim.evidence[:1] if weigh(each.quote) >= Weight.MENTION]
    errors = (*(trigger.errors if trigger else ()), *(signature(bare(each)) for each in quoted))
    unqualified = bool(failing) and failing == roles["fails"] and not roles["avoid"]
    return Prediction(
        tuple(do),
        avoid,
        guarded[0] if guarded else (),
        tuple(each for each in errors if len(each) >= 8),
        trigger,
        not claim.condition and (bool(trigger.features) if trigger else unqualified),
        is_warning or bool(guarded or failing) or _PROMISES(prose),
    )


def runs(step: Step, command: Command) -> bool:
    return step.words[0] == command[0] and all(word in step.words or word in step.env for word in command[1:])


def _is_in_code(text: str, found: re.Match[str]) -> bool:
    return found[0][0] == '"' and text.count("`", max(0, found.start() - 2000), found.start()) % 2 == 1


def _roles(sentence: str, is_warning: bool) -> list[tuple[str, Command]]:
    masked = mask(sentence)
    found: list[tuple[str, Command]] = []
    for span in _SPAN.finditer(sentence):
        before, after = _CLAUSE.split(masked[: span.start()])[-1], masked[span.end() :]
        commands = [each for part in span[1].split("&&") if (each := _command(part)) and each[0] != "cd"]
        # In the middle of a clause, a command may only be spoken of.
        stands_alone = " " in span[1] and not any(map(str.isalnum, before))
        if _DROP.search(before):
            found.append(("drop", tuple(span[1].split())))
        elif not commands:
            continue
        elif _FAILS.match(after):
            found.append(("fails sometimes" if _QUALIFIED(sentence) else "fails", commands[-1]))
        elif _CAN_FAIL.match(after):
            found.append(("can fail", commands[-1]))
        elif _AGAINST.search(before.rpartition("换成")[2]):
            # "Never run `a` without `b`" forbids less than `a`.
            found += [] if _QUALIFIED(after) or _QUALIFIED(before) else [("avoid", commands[-1])]
        elif found and found[-1][0] == "do" and _NEXT.search(before):
            found.append(("guarded", commands[-1]))
        elif _USE.search(before) or _WORKS.match(after) or (stands_alone and not is_warning):
            found += [("do", each) for each in commands]
    return found


def _command(text: str) -> Command:
    words = [word.strip("'\"") for word in _PLACEHOLDER.sub(" ", text.partition(" | ")[0]).split()]
    settings = list(takewhile(lambda word: "=" in word, words))
    rest = [word for word in words[len(settings) :] if word and ">" not in word]
    return (*rest, *settings) if rest and _PROGRAM.fullmatch(rest[0]) else ()
