"""Which lines of a command's output say what went wrong."""

import re
from enum import IntEnum
from functools import lru_cache

from dreamwell.triggers import bare as bare

_MAX_LINE = 400
_MAX_ERRORS = 30


class Weight(IntEnum):
    NONE = 0
    SUMMARY = 1
    """Says that something failed, and not why: an exit code, a runner's count."""
    MENTION = 2
    """Speaks of an error, as logs of a passing run do too."""
    ERROR = 3
    REJECTION = 4
    """The invocation itself is refused: an unknown flag, subcommand or program."""


_CUES = re.compile(
    r"err|fail|fatal|panic|exception|traceback|exit|not |n't|no |cannot|unable|denied|refus|invalid|illegal"
    r"|unknown|unrecogni|unexpected|unsupported|missing|require|must |deprecated|timed out|bad |wrong"
    r"|[×✖✗✘❌]|错误|失败|无法|不是|找不到|未找到|未知|无效"
)
_REJECTION = re.compile(
    r"""\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unsupported|no\ such|bad|(?<!an\ )unexpected)\ (?:\w+\ )?
         (?:option|flag|switch|argument|sub-?command|command|skill|tool|task|target|script|choice|primary
           |agent)s?\b
      | command\ not\ found | ^[\w/]*sh:\ (?:\d+:\ )?\S+:\ not\ found | is\ not\ recognized\ as
      | no\ matches\ found | missing\ script | no\ rule\ to\ make\ target
      | \b(?:script|command|task|recipe|skill|tool)\ (?:\S+\ )?not\ found
      | is\ not\ an?\ \S+\ (?:\w+\ )?(?:command|separator) | flag\ provided\ but\ not\ defined
      | 不是内部或外部命令 | 未找到命令 | (?:未知|无效|无法识别)的?(?:选项|参数|命令)""",
    re.VERBOSE,
)
_SUMMARY = re.compile(
    r"""^(?:process\ |command\ )?exit(?:ed)?\ (?:with\ )?(?:code|status)
      | exited\ with | exit\ (?:code|status):?\ [1-9] | ^traceback\ | ^fail(?:ed)?\b:?(?:\s+\S+){0,3}$
      | \b[1-9]\d*\ (?:tests?\ )?(?:fail(?:ed|ing|ures?)?|errors?|problems?)\b
      | (?:task|script|command|build|hook|job|recipe)\ (?:\S+\ )?failed\W*(?:$|code|with|in\b|on\b)
      | ^make(?:\[\d+\])?:\ \*\*\*\ \[ | \bsome\ (?:errors|warnings)\b | elifecycle
      | what\ went\ wrong | build\ fail(?:ed|ure) | ^execution\ failed\ for | ^test\ result:
      | ^npm\ (?:err!|error)(?:\ code|\ path|\ a\ complete|$)""",
    re.VERBOSE,
)
_ERROR = re.compile(
    r"""^(?:\S+\ ?:\ ){0,2}(?:e\ +)?(?:error|fatal|panic|err!)(?:\[\w+\]|\ \w+\d)?[:\ ]
      | ^\[(?:error|fatal)\]\ \w
      | ^(?:e\ +)?[\w.]*(?:error|exception|configured):
      | ^[×✖✗✘❌] | ^npm\ (?:err!|error) | ^(?:---\ |\()?fail(?:ed)?\b | ^错误
      | ^[\w./-]+:\ .*(?:permission\ denied|no\ such\ file|not\ permitted|cannot\ )""",
    re.VERBOSE,
)
_HARMLESS = re.compile(
    r"^(?:(?:\[[\w:-]+\] )?\$|\+|\[info\] (?!build)|hint:|usage:|at |warn"
    r"|\W*warning|ok\b|\(pass\)|[✓✔]|\d++\s*+\d*+\s*+[│|])"
    r"|\b0 (?:fail|error)|\bno (?:error|issue|problem)"
)
_ROUTINE = re.compile(
    r"^(?:--- |\()?fail|assert|\bexpect|conflict|could not apply|(?:syntax|indentation|name|type)error"
    r"|error ts\d|(?<!-)snapshot|coverage|nothing to commit|fast-forward",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"denied|forbidden|\b403\b|not (?:allowed|permitted|supported|authori[sz]ed|enabled)|disabled|deprecated"
    r"|no longer|blocked|prohibited|protected|禁止|不允许|不支持",
    re.IGNORECASE,
)
_PASSING_FAULT = re.compile(
    r"time[d ]*out|connection\b|network|temporar|unavailable|rate.?limit|try again|\b(?:429|50[0-4])\b"
    r"|overloaded"
    r"|credentials|expired|already in use|\block\b|resolve host",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:\[[\w:-]+\] )?\$ |> |usage:|exit code|chunk id:|wall time:"
    r"|process exited|original token|output:|\W*$"
)


@lru_cache(maxsize=20_000)
def weigh(line: str) -> Weight:
    low = line.lower().removeprefix("<tool_use_error>")
    if not _CUES.search(low) or _HARMLESS.search(low):
        return Weight.NONE
    if _REJECTION.search(low) and not low.startswith(("expected", "assert")):
        return Weight.REJECTION
    if _SUMMARY.search(low):
        return Weight.SUMMARY
    return Weight.ERROR if _ERROR.search(low) else Weight.MENTION


def is_routine(line: str) -> bool:
    """A failing test, a merge conflict, a slip in the code: what work is made of."""
    return bool(_ROUTINE.search(line)) and weigh(line) != Weight.REJECTION


def is_refusal(line: str) -> bool:
    """The call was understood, and is not allowed here."""
    return bool(_REFUSAL.search(line))


def is_passing_fault(line: str) -> bool:
    return bool(_PASSING_FAULT.search(line)) and weigh(line) != Weight.REJECTION


def read_output(text: str, flagged: bool) -> tuple[tuple[str, ...], bool]:
    """The lines that may say what went wrong, the most telling first, and whether any shows a failure."""
    lines = list(dict.fromkeys(line.strip()[:_MAX_LINE] for line in text.splitlines()))
    weighed = [(weight, line) for line in lines if (weight := weigh(line))]
    shows_failure = any(weight != Weight.MENTION for weight, _ in weighed)
    errors = [line for weight, line in sorted(weighed, key=lambda each: -each[0]) if weight > Weight.SUMMARY]
    if flagged and not errors:
        errors = [line for line in lines if not _PREAMBLE.match(line.lower()) and not weigh(line)][:1]
    return tuple(errors[:_MAX_ERRORS]), shows_failure
