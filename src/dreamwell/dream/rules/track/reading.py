"""Reading what a claim expects from its words, for claims that bring no `Expectation` of their own.

These are the rules that people and models write, and traps that were stored without one. Only commands in
code spans are understood, so most claims expect nothing.
"""

import re
from collections import defaultdict
from typing import Literal

from dreamwell.dream.proposal import Expectation
from dreamwell.dream.prose.sentences import cue, pattern, sentences
from dreamwell.dream.rules.track.commands import command_of
from dreamwell.markdown import find_code_spans, mask
from dreamwell.notes.claims import Claim

_CommandRole = Literal["do", "avoid", "guarded", "drop", "fails", "fails sometimes", "can fail"]
"""What a sentence says of a command in it."""

_QUOTED = re.compile(r'“([^“”\n]{8,200})”|"([^"\n]{8,200})"')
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


def read_expectation(claim: Claim, *, has_trigger: bool) -> Expectation:
    """Return what the claim's sentences say of the commands in its code spans."""
    is_warning = claim.kind in ("trap", "failure")
    prose = _without_messages(claim.text)
    roles: dict[_CommandRole, list[str]] = defaultdict(list)
    for sentence in sentences(prose.replace("\n", " ")):
        for role, command in _roles(sentence, is_warning):
            roles[role].append(command)

    do = roles["do"]
    failing = [*roles["fails"], *roles["fails sometimes"]]
    guarded = [*roles["guarded"], *roles["can fail"]]
    if do and _FIRST(prose) and not guarded:
        # "`b` fails; run `a` first" does not say to avoid `b`.
        guarded, failing = failing, []
    elif do and not roles["guarded"] and not _FIRST(prose):
        guarded = []
    do += _without_words(failing, roles["drop"])
    avoid = (*roles["avoid"], *failing)
    if not (avoid or guarded or has_trigger or claim.kind):
        # A program's name alone says too little of what to run.
        do = [command for command in do if len(command_of(command)) > 1]
    return Expectation(
        do=tuple(do),
        avoid=avoid,
        guarded=guarded[0] if guarded else "",
        errors=tuple(curly or straight for curly, straight in _QUOTED.findall(mask(claim.text))),
        always_fails=bool(failing) and not roles["fails sometimes"] and not roles["avoid"],
        promises=is_warning or bool(guarded or failing) or _PROMISES(prose),
    )


def _without_messages(text: str) -> str:
    """Return the text with its quotations emptied. An error message may hold any cue, and code spans too."""

    def emptied(quotation: re.Match[str]) -> str:
        ticks_before = text.count("`", max(0, quotation.start() - 2000), quotation.start())
        is_in_code = quotation[0].startswith('"') and ticks_before % 2 == 1
        return quotation[0] if is_in_code else "“”"

    return _QUOTED.sub(emptied, text)


def _without_words(commands: list[str], dropped: list[str]) -> list[str]:
    """Return what is left of each command that has some of the dropped words."""
    dropped_words = set(" ".join(dropped).split())
    shortened = []
    for command in map(command_of, commands):
        rest = tuple(word for word in command if word not in dropped_words)
        if rest and rest != command:
            shortened.append(" ".join(rest))
    return shortened


def _roles(sentence: str, is_warning: bool) -> list[tuple[_CommandRole, str]]:
    """Return the commands of a sentence, each with what the words around it say of it."""
    masked = mask(sentence)
    found: list[tuple[_CommandRole, str]] = []
    for start, end, code in find_code_spans(sentence):
        before, after = _CLAUSE.split(masked[:start])[-1], masked[end:]
        commands = [part for part in code.split("&&") if command_of(part)[:1] not in ((), ("cd",))]
        # In the middle of a clause, a command may only be spoken of.
        stands_alone = " " in code and not any(map(str.isalnum, before))
        if _DROP.search(before):
            found.append(("drop", code))
        elif not commands:
            continue
        elif _FAILS.match(after):
            found.append(("fails sometimes" if _QUALIFIED(sentence) else "fails", commands[-1]))
        elif _CAN_FAIL.match(after):
            found.append(("can fail", commands[-1]))
        elif _AGAINST.search(before.rpartition("换成")[2]):
            # "Never run `a` without `b`" forbids less than `a`.
            if not _QUALIFIED(after) and not _QUALIFIED(before):
                found.append(("avoid", commands[-1]))
        elif found and found[-1][0] == "do" and _NEXT.search(before):
            found.append(("guarded", commands[-1]))
        elif _USE.search(before) or _WORKS.match(after) or (stands_alone and not is_warning):
            found += [("do", command) for command in commands]
    return found
