"""A trap in words, and as data. Every command and message in them is copied from the record.

The track record scores a trap by its `expectation`, so a phrase can be reworded freely.
"""

import re
from typing import Literal

from dreamwell.dream.proposal import Expectation
from dreamwell.dream.rules.traps import places
from dreamwell.dream.rules.traps.fixes import Fix, FixKind
from dreamwell.dream.rules.traps.mining import Trap
from dreamwell.dream.rules.traps.steps import head, is_file
from dreamwell.dream.rules.traps.votes import count_sessions
from dreamwell.markdown import as_code
from dreamwell.notes.labels import Language
from dreamwell.sessions.shell import Step
from dreamwell.text import squeeze
from dreamwell.triggers import SHELL

_Symptom = Literal["fails", "can fail", "tool", "tool fails"]
_Remedy = FixKind | Literal["none", "nothing", "drop", "leave", "add", "swap", "instead whole", "root"]
"""What a trap says to do. Each has a phrase of the same name."""

_PHRASES = {
    "fails": ("{call} fails with “{error}”.", "{call} 会失败：“{error}”。"),
    "can fail": ("{call} can fail with “{error}”.", "{call} 可能失败：“{error}”。"),
    "tool": ("The {tool} tool rejects {call}: “{error}”.", "{tool} 工具不接受 {call}：“{error}”。"),
    "tool fails": ("The {tool} tool fails with “{error}”.", "{tool} 工具会失败：“{error}”。"),
    "none": ("No fix is known; do not retry it.", "暂无解决办法，不要重试。"),
    "drop": ("Leave out {removed}: {working} works.", "去掉 {removed}，{working} 可行。"),
    "leave": ("Leave out {removed}.", "去掉 {removed}。"),
    "add": ("Add {added}: {working} works.", "加上 {added}，{working} 可行。"),
    "swap": (
        "Use {added} instead of {removed}: {working} works.",
        "把 {removed} 换成 {added}，{working} 可行。",
    ),
    "instead": ("Use {added} instead.", "改用 {added}。"),
    "instead whole": ("Use {added} instead: {working} works.", "改用 {added}，{working} 可行。"),
    "joiner": ("Join commands with {added}, not {removed}.", "用 {added} 连接命令，不要用 {removed}。"),
    "argument": ("Pass {added}.", "要传入 {added}。"),
    "nothing": ("", ""),
    "quoting": ("Quote the argument: {working} works.", "给参数加引号，{working} 可行。"),
    "directory": ("Run it in {added}.", "在 {added} 中运行。"),
    "root": ("Run it in the project's root.", "在项目根目录中运行。"),
    "parent": ("Run it in the folder that holds {added}.", "在包含 {added} 的目录中运行。"),
    "step": ("Run {working} first.", "先运行 {working}。"),
    "shared": (
        " ({fixed} of the {met} sessions that met it used this fix)",
        "（{met} 个会话遇到，其中 {fixed} 个这样解决）",
    ),
    "followed": (
        " (one session found this fix, and a later one used it)",
        "（一个会话找到此办法，后来的会话沿用）",
    ),
    "title": ("{call} fails", "{call} 会失败"),
    "title any": ("{tool} keeps failing", "{tool} 反复失败"),
    "title step": ("Run {working} before {call}", "先运行 {working} 再运行 {call}"),
    "title tool": ("{tool} rejects {call}", "{tool} 不接受 {call}"),
    "title quoting": ("Quote the arguments of {call}", "给 {call} 的参数加引号"),
    "title directory": ("Run {call} in {added}", "在 {added} 中运行 {call}"),
    "title root": ("Run {call} in the project's root", "在项目根目录中运行 {call}"),
    "title parent": ("Run {call} outside {added}", "在 {added} 之外运行 {call}"),
    "title add": ("{call} needs {added}", "{call} 需要 {added}"),
}
_SHELL_PREFIX = re.compile(r"^(?:\(eval\)|zsh|(?:/bin/)?bash):(?: line)? ?\d+: ")
_ERROR_LENGTH = 110
_LONG_WORD = 60
_EXAMPLE_WORDS = 10


def text(trap: Trap, language: Language) -> str:
    """Return what happens, then what to do."""
    sentences = [_say(_symptom(trap), trap, language), remedy(trap, language)]
    separator = " " if language == "en" else ""
    return separator.join(sentences).strip()


def expectation(trap: Trap) -> Expectation:
    """Return what `text` says, as the commands to run and to avoid."""
    call, symptom, do = " ".join(trap.subject), _symptom(trap), _commands_to_run(trap)
    is_preparation = _remedy(trap) == "step"
    guarded = ""
    avoid = _replaced_program(trap)
    if is_preparation or (symptom == "can fail" and not do):
        guarded = call
    elif symptom in ("fails", "tool"):
        avoid.append(call)
    return Expectation(
        do=tuple(do),
        avoid=tuple(avoid),
        guarded=guarded,
        errors=(error(trap),),
        always_fails=symptom == "fails" and avoid == [call],
        promises=True,
    )


def title(trap: Trap, language: Language) -> str:
    """Return the heading of the trap's note."""
    if not trap.subject:
        return _say("title any", trap, language)
    if trap.trigger.tool != SHELL:
        return _say("title tool", trap, language)
    name = f"title {_remedy(trap)}"
    return _say(name if name in _PHRASES else "title", trap, language)


def remedy(trap: Trap, language: Language) -> str:
    """Return what to do, or "" if there is nothing to say."""
    return _say(_remedy(trap), trap, language)


def support(trap: Trap, language: Language) -> str:
    """Return a remark on how many sessions met the error, where those are not the ones that are cited."""
    met = count_sessions(trap.failures)
    fixed = count_sessions(vote.failure for vote in trap.votes)
    if not fixed or (fixed == met and not trap.follower):
        return ""
    name = "followed" if fixed == 1 else "shared"
    return _phrase(name, language).format(met=met, fixed=fixed)


def error(trap: Trap) -> str:
    """Return the error line without the shell's prefix or that one time's file, cut between words."""
    root = places.root_of(trap.failures[0].trace)
    words = _SHELL_PREFIX.sub("", squeeze(places.portable(trap.error, root))).split(" ")
    if len(words) > 3 and "/" in words[-1] and words[-2].endswith(":"):
        words.pop()
    line = " ".join(words)
    if len(line) > _ERROR_LENGTH:
        end = max(line.rfind(mark, _ERROR_LENGTH // 2, _ERROR_LENGTH) for mark in (", ", ". ", "; "))
        line = line[:end] if end > 0 else line[:_ERROR_LENGTH].rsplit(" ", 1)[0]
    if line.count("`") % 2:
        line = line.replace("`", "'")
    return line.rstrip(":.,")


def _symptom(trap: Trap) -> _Symptom:
    if trap.trigger.tool != SHELL:
        return "tool" if trap.subject else "tool fails"
    if trap.trigger.features and _remedy(trap) != "quoting":
        return "fails"
    return "can fail"


def _remedy(trap: Trap) -> _Remedy:
    fix = trap.fix
    if fix is None:
        return "none" if trap.trigger.features and trap.is_unsolved else "nothing"
    if fix.kind == "instead" and fix.broken and not trap.failures[0].rejection:
        return "instead" if fix.added == fix.working.words else "instead whole"
    if fix.kind == "directory" and fix.added == (".",):
        return "root"
    if fix.kind != "words":
        return fix.kind
    if fix.added:
        return "swap" if fix.removed else "add"
    return "leave" if "/" in fix.removed[0] else "drop"


def _commands_to_run(trap: Trap) -> list[str]:
    """Return the commands by which a session follows the fix. A change of folder or of joiner has none."""
    fix, kind = trap.fix, _remedy(trap)
    if fix is None:
        return []
    commands = []
    # The words that are put in may be a command of their own, or only a subcommand or a flag.
    if kind == "instead" or (kind in ("swap", "instead whole") and fix.working.words[0] in fix.added):
        commands.append(_added(fix))
    if kind in ("drop", "add", "swap", "instead whole", "quoting", "step"):
        commands.append(_examples(trap)[0])
    if kind in ("drop", "leave") and _symptom(trap) == "fails":
        removed = _removed(trap, fix).split()
        rest = tuple(word for word in trap.subject if word not in removed)
        if rest and rest != trap.subject:
            commands.append(" ".join(rest))
    return commands


def _replaced_program(trap: Trap) -> list[str]:
    """Return the words that the fix swaps for others, if they start the command."""
    fix = trap.fix
    if fix and fix.broken and _remedy(trap) == "swap" and fix.broken.words[0] in fix.removed:
        return [_removed(trap, fix)]
    return []


def _phrase(name: str, language: Language) -> str:
    english, chinese = _PHRASES[name]
    return chinese if language == "zh" else english


def _say(name: str, trap: Trap, language: Language) -> str:
    """Return the phrase of this name, filled in from the trap."""
    values = {"call": as_code(" ".join(trap.subject)), "tool": trap.trigger.tool, "error": error(trap)}
    if trap.fix:
        conjunction = " and " if language == "en" else " 和 "
        values["removed"] = as_code(_removed(trap, trap.fix))
        values["added"] = as_code(_added(trap.fix))
        values["working"] = conjunction.join(map(as_code, _examples(trap)))
    return _phrase(name, language).format(**values)


def _examples(trap: Trap) -> list[str]:
    """Return the commands that worked, in the order in which they were run."""
    fixes = [fix for fix in (trap.fix, *trap.companions) if fix]
    if trap.companions:
        fixes.sort(key=_place_in_session)
    return [_example(fix) for fix in fixes]


def _place_in_session(fix: Fix) -> tuple[int, int]:
    call = fix.shown_by[0].call
    return call.line, call.text.find(fix.working.text)


def _removed(trap: Trap, fix: Fix) -> str:
    if _remedy(trap) == "leave" and trap.subject and "/" in trap.subject[-1]:
        return _joined(trap.subject[-1:])
    return _joined(fix.removed)


def _added(fix: Fix) -> str:
    return _joined(tuple(_as_typed(word, fix.working) for word in fix.added))


def _joined(words: tuple[str, ...]) -> str:
    """Return the words on one line, with `…` for one that is too long to show."""
    return " ".join(word if len(word) <= _LONG_WORD * 2 and "\n" not in word else "…" for word in words)


def _as_typed(word: str, step: Step) -> str:
    """Return a variable's setting with the quotes that it was typed in. Any other word stays as it is."""
    name, _, value = word.partition("=")
    for quote in "\"'":
        if (typed := f"{name}={quote}{value}{quote}") in step.text:
            return typed
    return word


def _example(fix: Fix) -> str:
    """Return the working step, without the arguments that were that one time's business."""
    step = fix.working
    changed: set[str] = set()
    if fix.broken and fix.kind in ("words", "quoting"):
        changed = set(step.raw) - set(fix.broken.raw)
    words = [_as_typed(setting, step) for setting in step.env]
    for typed in step.raw:
        is_own = typed in changed or typed in head(step)
        is_incidental = (
            " " in typed
            or len(typed) > _LONG_WORD
            or (fix.kind == "step" and is_file(typed) and typed not in fix.added)
        )
        if "\n" not in typed and (is_own or not is_incidental):
            words.append(typed)
        elif words[-1:] != ["…"]:
            words.append("…")
    if len(words) > _EXAMPLE_WORDS:
        words[_EXAMPLE_WORDS:] = ["…"]
    return " ".join(words)
