"""Whether the words around a reference say that it exists. They can stop an alarm, never raise one."""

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
_ADJECTIVE = re.compile(
    r"""^[_`*]*+\ (?!(?:was|is|has|gets|stays|remains|seems|always|sometimes)\b)
          [a-z]+s\ [a-z]+ed(?=\ [a-z])
      | \b[a-z]+ed(?=\ [a-z]+s\ are\ [a-z]+ed\ (?:by|in)\b)""",
    _FLAGS,
)
"""A participle that describes something else: "`a` handles deleted users", "deleted users are purged by"."""
_ELSEWHERE = re.compile(
    r"""\b(?:on|in|from|of)\ (?:the\ |an?\ |our\ )?
          (?:(?!(?:the|this|our|an?|current|same|main|master|git|whole|entire)\ )[\w`./-]{1,60}+
               \ (?:branch|repo|repository|fork)\b(?!\ root|'s\ root)
            |(?:branch|repo|repository|tag)\ `)
      | (?<![本此该前个主在])(?:分支|仓库)[上中里的]""",
    _FLAGS,
)
_PROHIBITION = re.compile(
    r"""(?:\b(?:never|avoid|(?:do|must|should)(?:\ not|n['’]t))\b|❌|🚫|不要|不得|不准|禁止|严禁|勿|避免)
        (?![*\s]*+(?:forget|skip|bypass|edit|modify|change|touch
                      |忘|跳过|绕过|(?:手动|直接)?(?:修改|编辑|改动)))""",
    _FLAGS,
)
"""To forbid editing or skipping something takes for granted that it is there, so that is left out."""
_CLAUSE_END = re.compile(
    r"""[;；，—✅]|\ --?\ |\b(?:but|without|unless|until|before|outside|except|instead|see)\b
      | ,(?!\ (?:`|or\b|and\b|\w++(?:,|\ or\b)))""",
    _FLAGS,
)
"""A comma inside a list, as in "read, print or commit", ends no clause."""
_DISAPPROVAL = re.compile(
    r"""\b(?:not|never|cannot|avoid|stop|forbid\w*+|prohibited|banned|disallowed|deprecated|wrong|bad|off.limits)\b
      | n['’]ts?\b | [❌🚫⛔✗] | 不[要得准能可应许] | 禁止|严禁|禁用|勿|别[用再]|避免|弃用""",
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
      | \b(?:after|once)\ (?:running\ |you\ run\ )?` | \b(?:lands?|ends?\ up)\ in\b
      | \[\ \] | ❌ | 例如|比如|示例|如果|可选|创建|新建|新增|生成|输出""",
    _FLAGS,
)
_STAND_IN = re.compile(
    r"""(?<![A-Za-z])(?:(?i:foo|bar|baz|my|your|some|example|xx+|xyz|123|yyyy|path/to|name)(?![a-z])
          |(?:my|your|My|Your)[A-Za-z]|N{2,}|v?[XN](?![A-Za-z]))
      | [a-z]Name\b | \[ | (?<![^/])[A-Za-z][/.]""",
    re.VERBOSE,
)
_OUTPUT_FOLDERS = frozenset(["coverage", "htmlcov", "dist", "out", "target", "generated", "_build", "_site"])
_EXAMPLES = re.compile(r"\bexamples?\b|示例", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s|[。！？]")
_LINES_SEARCHED = 60


def is_said_to_be_absent(reference: Reference, lines: Sequence[str]) -> bool:
    """Whether its sentence says that it is gone, may be missing, is still to be made, or is elsewhere."""
    before, after = _sentence_around(reference, lines)
    before = before.rstrip("_ ")
    sentence = f"{_ADJECTIVE.sub('', before)} {_ADJECTIVE.sub('', after)}"
    return bool(_ABSENT.search(sentence) or _MADE_OR_DENIED.search(before) or _ELSEWHERE.search(sentence))


def is_forbidden(reference: Reference, lines: Sequence[str]) -> bool:
    """Whether its clause forbids it. Such a rule is kept, not broken, when the thing is gone."""
    before, _ = _sentence_around(reference, lines)
    if not any(map(str.isalpha, before)):
        introduction = _introduction(reference, lines)
        if introduction.rstrip("*").endswith((":", "：")):
            before = f"{introduction} {before.lstrip(' -')}"
    return bool(_PROHIBITION.search(_CLAUSE_END.split(before)[-1]))


def may_be_disapproved(reference: Reference, lines: Sequence[str]) -> bool:
    """Whether anything around it is negative, so that an edit might forbid the new name."""
    around = [
        mask(lines[reference.line - 1]),
        *_sentence_around(reference, lines),
        _introduction(reference, lines),
        _heading_above(reference, lines),
        _table_head(reference, lines),
    ]
    if reference.block:
        around += [line for line in lines[reference.block - 1 : reference.line] if line.startswith("#")]
    return bool(_DISAPPROVAL.search(" ".join(around)))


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
    if not _OUTPUT_FOLDERS.isdisjoint(reference.target.split("/")[:-1]):
        return True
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


def _table_head(reference: Reference, lines: Sequence[str]) -> str:
    head = ""
    for line in reversed(lines[max(reference.line - _LINES_SEARCHED, 0) : reference.line]):
        if not line.lstrip().startswith("|"):
            break
        head = line
    return mask(head)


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
