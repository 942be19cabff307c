"""Whether the words around a reference say that it exists. They can silence an alarm, never raise one."""

import re
from collections.abc import Sequence

from dreamwell.checkout.reference import Reference
from dreamwell.markdown import heading_level, headings, list_marker, mask

_FLAGS = re.VERBOSE | re.IGNORECASE
_ABSENT = re.compile(
    r"""\b(?:removed|deleted|renamed|moved|migrated|replaced|replaces|dropped|retired|gone|obsolete
          |former(?:ly)?|previously|no\ longer|used\ to\ (?:be|live)|there\ (?:is|are)\ no|not\ yet
          |(?:not|n't|never)\ (?:\w+\ )?(?:exists?|committed|tracked|checked\ in)|(?:git-?)?ignored|untracked
          |temporary|(?:if|when|unless)\b[^.;]{0,60}\b(?:exists?|present|missing|absent)|re-?(?:introduce|create|add))\b
      | n't\ exist | 已删除|已移除|已废弃|不再|不存在|原来|曾|临时|如有|(?:若|如果|是否).{0,30}存在""",
    _FLAGS,
)
_MADE_OR_DENIED = re.compile(
    r"""(?:\b(?:creat(?:e|es|ing)|generates?|produces?|writes?|adds?|delete|remove)
            (?:\ (?:an?|the|new|empty|file|folder|directory|called|named|at))*
        | \b(?:writ(?:e|es|ten)|sav(?:e|es|ed)|outputs?)(?:\ \w+){0,3}\ (?:to|as)
        | \b(?:no|not|never|without|instead\ of|rather\ than|old|legacy|was)
        | \b(?:not|never|don't)\ (?:use|run|commit)
        | 创建|新建|生成)[\s:：*`"'(]*$""",
    _FLAGS,
)
_PASSING = re.compile(r"\b(?:temporary|(?:git-?)?ignored|untracked)\b|临时", re.IGNORECASE)
_MADE = re.compile(r"(?:\b(?:creates?|generates?)(?: an?| the)?|创建|新建)[\s*`]*$", re.IGNORECASE)
_SUPPOSED = re.compile(
    r"""\b(?:e\.g|examples?|such\ as|like|for\ instance|say|suppose|if|would|will|could|might|optional(?:ly)?
          |creat\w+|generat\w+|writ(?:es?|ten)|sav(?:es?|ed)|outputs?|produc(?:es?|ed)|emits?|new|add|cop(?:y|ied)
          |planned|propos\w+|future|todo|templates?|naming|bad|wrong|avoid|upstream)\b
      | \[\ \] | ❌ | 例如|比如|示例|如果|可选|创建|新建|新增|生成|输出""",
    _FLAGS,
)
_STAND_IN = re.compile(
    r"""(?<![A-Za-z])(?:(?i:foo|bar|baz|my|your|some|example|xx+|xyz|123|yyyy|path/to|name)(?![a-z])
          |(?:my|your|My|Your)[A-Za-z]|N{2,}|v?[XN](?![A-Za-z]))
      | [a-z]Name\b | \[""",
    re.VERBOSE,
)
_EXAMPLES = re.compile(r"\bexamples?\b|示例", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s|[。！？]")
_LINES_SEARCHED = 60


def is_said_to_be_absent(reference: Reference, lines: Sequence[str]) -> bool:
    """Whether its sentence says that it is gone, may be missing, or is still to be made."""
    before, after = _sentence_around(reference, lines)
    before = before.rstrip("_ ")
    return bool(_ABSENT.search(f"{before} {after}") or _MADE_OR_DENIED.search(before))


def is_said_to_be_passing(reference: Reference, lines: Sequence[str]) -> bool:
    """Whether its sentence says that it is made when needed, which holds wherever the document names it."""
    before, after = _sentence_around(reference, lines)
    return bool(_PASSING.search(f"{before} {after}") or _MADE.search(before))


def may_be_supposed(reference: Reference, lines: Sequence[str]) -> bool:
    """Whether it may be an example, a plan or a result: by its name, its sentence or what introduces it."""
    if _STAND_IN.search(reference.target):
        return True
    if reference.kind in ("link", "import"):
        return False
    if not reference.command and _EXAMPLES.search(_heading_above(reference, lines)):
        return True
    if reference.command:
        # What stands beside a command says what it does, such as to create or to generate.
        before, _ = _sentence_around(reference, lines)
        return bool(re.search(r"\b(?:e\.g|example|such as|like|if)\b|例如|比如", before, re.IGNORECASE))
    around = " ".join([*_sentence_around(reference, lines), _introduction(reference, lines)])
    return bool(_SUPPOSED.search(around))


def _sentence_around(reference: Reference, lines: Sequence[str]) -> tuple[str, str]:
    """Return the words before and after a reference, on the lines that its sentence is wrapped over."""
    line = mask(lines[reference.line - 1])
    before, after = line[: reference.column], line[reference.column + len(reference.written) :]
    if not reference.block:
        previous = lines[reference.line - 2] if reference.line > 1 else ""
        following = lines[reference.line] if reference.line < len(lines) else ""
        if _continues(line) and not heading_level(previous):
            before = f"{mask(previous)} {before.lstrip()}"
        if _continues(following):
            after = f"{after} {mask(following).lstrip()}"
    return _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]


def _heading_above(reference: Reference, lines: Sequence[str]) -> str:
    earlier = "\n".join(lines[max(reference.line - _LINES_SEARCHED, 0) : reference.line])
    return next((title for _, _, title in reversed(list(headings(earlier)))), "")


def _continues(line: str) -> bool:
    return not (list_marker(line) or line.lstrip().startswith(("#", "|", "```")))


def _introduction(reference: Reference, lines: Sequence[str]) -> str:
    """Return the line that leads into the list, table or code block which holds a reference."""
    number = reference.block or reference.line
    if not reference.block and _continues(lines[number - 1]):
        return ""
    for line in reversed(lines[max(number - 1 - _LINES_SEARCHED, 0) : number - 1]):
        is_inside = list_marker(line) or line.startswith((" ", "|", "```", "~~~")) or not line.strip()
        if not is_inside or line.rstrip("* \r").endswith((":", "：")):
            return _SENTENCE_END.split(mask(line).rstrip())[-1]
    return ""
