"""Which lines of a command's output say what went wrong."""

import re
from collections.abc import Collection
from enum import IntEnum
from functools import lru_cache

from dreamwell.triggers import bare as bare

_MAX_LINE = 400
_MAX_ERRORS = 30
_PLAIN_LINES = 3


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
_QUOTED_WORD = re.compile(r"""['"`‘“„«‹「] ?([^\s'"`‘’“”«»‹›「」]{1,200}+) ?['"`’“”»›」]""")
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


def quoted_words(line: str) -> set[str]:
    """Return the single words that a line puts in quotation marks, those of any language."""
    return set(_QUOTED_WORD.findall(line))


def read_output(text: str, flagged: bool) -> tuple[tuple[str, ...], bool]:
    """Return the lines that may say what went wrong, most telling first, and whether any shows a failure."""
    lines = _distinct_lines(text)
    weights = {line: weight for line in lines if (weight := weigh(line))}
    shows_failure = any(weight != Weight.MENTION for weight in weights.values())
    errors = [line for line, weight in weights.items() if weight > Weight.SUMMARY]
    errors.sort(key=lambda line: -weights[line])
    if flagged and not errors:
        errors = _plain_lines(lines)[:1]
    return tuple(errors[:_MAX_ERRORS]), shows_failure


def guess_errors(text: str, words: Collection[str]) -> tuple[str, ...]:
    """Return the likeliest error lines of a failed command, by their shape and in any language.

    `words` are the command's own. A line that quotes one comes first, then those that speak of an error.
    If there are neither, the last lines and the first stand in.
    """
    lines = _distinct_lines(text)
    plain = _plain_lines(lines)
    mentions = [line for line in lines if weigh(line) == Weight.MENTION]
    quoting = [line for line in (*mentions, *plain) if not quoted_words(line).isdisjoint(words)]
    if quoting or mentions:
        return tuple(dict.fromkeys(quoting[:1] + mentions))[:_MAX_ERRORS]
    if not plain:
        usage = [line for line in lines if line.lower().startswith("usage:")]
        # A runner's summary says little, but it may be all that there is to know the error by.
        summaries = [line for line in lines if weigh(line) and not _PREAMBLE.match(line.lower())]
        return tuple(usage + summaries)[:1]
    plain = [line for line in plain if not _HARMLESS.search(line.lower())] or plain
    ends = plain if len(plain) <= _PLAIN_LINES else [plain[0], *plain[1 - _PLAIN_LINES :]]
    return tuple(sorted(ends, key=len, reverse=True))


def _distinct_lines(text: str) -> list[str]:
    return list(dict.fromkeys(line.strip()[:_MAX_LINE] for line in text.splitlines()))


def _plain_lines(lines: list[str]) -> list[str]:
    """Return the lines that have no word for an error, and are no echo of the command or its status."""
    return [line for line in lines if not _PREAMBLE.match(line.lower()) and not weigh(line)]
