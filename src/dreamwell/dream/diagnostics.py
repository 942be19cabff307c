"""Which lines of a command's output say what went wrong."""

import re
from enum import IntEnum
from functools import lru_cache

_MAX_LINE = 400
_MAX_ERRORS = 6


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
    r"err|fail|fatal|panic|exception|traceback|exit|not |n't|no |cannot|unable|denied|refus|invalid|illegal|unknown|unrecogni"
    r"|unexpected|unsupported|missing|required|must |deprecated|timed out|bad |[×✖✗✘]|错误|失败|无法|不是|找不到|未知|无效"
)
_REJECTION = re.compile(
    r"""\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no\ such|bad)\ (?:\w+\ )?
         (?:option|flag|switch|argument|sub-?command|command|skill|tool|task|target|script|choice|primary|agent)s?\b
      | command\ not\ found | ^[\w/]*sh:\ (?:\d+:\ )?\S+:\ not\ found | is\ not\ recognized\ as | no\ matches\ found
      | missing\ script | \b(?:script|command|task|recipe|skill|tool)\ (?:\S+\ )?not\ found | no\ rule\ to\ make\ target
      | is\ not\ an?\ \S+\ command | flag\ provided\ but\ not\ defined
      | 不是内部或外部命令 | 未找到命令 | (?:未知|无效|无法识别)的?(?:选项|参数|命令)""",
    re.VERBOSE,
)
_SUMMARY = re.compile(
    r"""^(?:process\ |command\ )?exit(?:ed)?\ (?:with\ )?(?:code|status) | exited\ with | exit\ (?:code|status):?\ [1-9]
      | ^traceback\ | ^fail(?:ed)?\b:?(?:\s+\S+){0,3}$ | \b[1-9]\d*\ (?:tests?\ )?(?:fail(?:ed|ing|ures?)?|errors?|problems?)\b
      | (?:task|script|command|build|hook|job|recipe)\ (?:\S+\ )?failed\W*(?:$|code|with|in\b|on\b)
      | ^make(?:\[\d+\])?:\ \*\*\*\ \[ | \bsome\ errors\b | elifecycle | ^npm\ (?:err!|error)(?:\ code|\ path|\ a\ complete|$)""",
    re.VERBOSE,
)
_ERROR = re.compile(
    r"""^(?:\S+:\ ){0,2}(?:e\ +)?(?:error|fatal|panic|err!)(?:\[\w+\]|\ \w+\d)?[:\ ] | ^(?:e\ +)?[\w.]*(?:error|exception):
      | ^[×✖✗✘] | ^npm\ (?:err!|error) | ^(?:---\ |\()?fail(?:ed)?\b | ^错误
      | ^[\w./-]+:\ .*(?:permission\ denied|no\ such\ file|not\ permitted|cannot\ )""",
    re.VERBOSE,
)
_HARMLESS = re.compile(
    r"^(?:\$|>|\+|hint:|usage:|at |warn|\W*warning|ok\b|\(pass\)|[✓✔]|\d+\s*\d*\s*[│|])|\b0 (?:fail|error)|\bno (?:error|issue|problem)"
)
_WRAPPING = re.compile(r"</?tool_use_error>|^[\s×✖✗✘]+|[\s━─═]+$")
_PREAMBLE = re.compile(
    r"\$ |> |usage:|exit code|chunk id:|wall time:|process exited|original token|output:|\W*$"
)


@lru_cache(maxsize=20_000)
def weigh(line: str) -> Weight:
    low = line.lower().removeprefix("<tool_use_error>")
    if not _CUES.search(low) or _HARMLESS.search(low):
        return Weight.NONE
    if _REJECTION.search(low):
        return Weight.REJECTION
    if _SUMMARY.search(low):
        return Weight.SUMMARY
    return Weight.ERROR if _ERROR.search(low) else Weight.MENTION


def read_output(text: str, flagged: bool) -> tuple[tuple[str, ...], bool]:
    """The lines that may say what went wrong, the most telling first, and whether any shows a failure."""
    lines = list(dict.fromkeys(line.strip()[:_MAX_LINE] for line in text.splitlines()))
    weighed = [(weight, line) for line in lines if (weight := weigh(line))]
    shows_failure = any(weight != Weight.MENTION for weight, _ in weighed)
    errors = [line for weight, line in sorted(weighed, key=lambda each: -each[0]) if weight > Weight.SUMMARY]
    if flagged and not errors:
        errors = [line for line in lines if not _PREAMBLE.match(line.lower()) and not weigh(line)][:1]
    return tuple(errors[: _MAX_ERRORS * 5]), shows_failure


def bare(line: str) -> str:
    """An error line without its decoration; still a verbatim part of it."""
    return _WRAPPING.sub("", line[:_MAX_LINE]).strip() or line
