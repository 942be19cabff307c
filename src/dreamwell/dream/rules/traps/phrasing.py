"""A trap in words. Every command and message in them is copied from the record."""

import re

from dreamwell.dream.prose.literals import as_code
from dreamwell.dream.rules.traps import places
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.mining import Trap
from dreamwell.dream.rules.traps.steps import head, is_file
from dreamwell.dream.rules.traps.votes import count_sessions
from dreamwell.notes.labels import Language
from dreamwell.sessions.shell import Step
from dreamwell.text import squeeze
from dreamwell.triggers import SHELL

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
    """What happens, then what to do."""
    if trap.trigger.tool != SHELL:
        symptom = "tool" if trap.subject else "tool fails"
    else:
        symptom = "fails" if trap.trigger.features and _remedy(trap) != "quoting" else "can fail"
    parts = (_say(name, trap, language) for name in (symptom, _remedy(trap)))
    return (" " if language == "en" else "").join(parts).strip()


def title(trap: Trap, language: Language) -> str:
    name = f"title {'tool' if trap.trigger.tool != SHELL else _remedy(trap)}"
    name = name if trap.subject else "title any"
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
    return _PHRASES[name][language == "zh"].format(met=met, fixed=fixed)


def error(trap: Trap) -> str:
    """Without the shell's prefix or that one time's file, and cut between words."""
    root = places.root_of(trap.failures[0].trace)
    words = _SHELL_PREFIX.sub("", squeeze(places.portable(trap.error, root))).split(" ")
    if len(words) > 3 and "/" in words[-1] and words[-2].endswith(":"):
        words.pop()
    line = " ".join(words)
    if len(line) > _ERROR_LENGTH:
        end = max(line.rfind(mark, _ERROR_LENGTH // 2, _ERROR_LENGTH) for mark in (", ", ". ", "; "))
        line = line[:end] if end > 0 else line[:_ERROR_LENGTH].rsplit(" ", 1)[0]
    return (line.replace("`", "'") if line.count("`") % 2 else line).rstrip(":.,")


def _remedy(trap: Trap) -> str:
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


def _say(name: str, trap: Trap, language: Language) -> str:
    fix = trap.fix
    values = {"call": as_code(" ".join(trap.subject)), "tool": trap.trigger.tool, "error": error(trap)}
    if fix:
        removed = trap.subject[-1:] if name == "leave" and "/" in trap.subject[-1] else fix.removed
        values |= {
            "removed": _words(removed),
            "added": _words(tuple(_as_typed(word, fix.working) for word in fix.added)),
            "working": _working(trap, language),
        }
    return _PHRASES[name][language == "zh"].format(**values)


def _working(trap: Trap, language: Language) -> str:
    """Return the command that worked. Several steps are given in the order in which they were run."""
    fixes = [fix for fix in (trap.fix, *trap.companions) if fix]
    if trap.companions:
        fixes.sort(
            key=lambda fix: (fix.shown_by[0].call.line, fix.shown_by[0].call.text.find(fix.working.text))
        )
    return (" and " if language == "en" else " 和 ").join(as_code(_example(fix)) for fix in fixes)


def _words(words: tuple[str, ...]) -> str:
    return as_code(
        " ".join(word if len(word) <= _LONG_WORD * 2 and "\n" not in word else "…" for word in words)
    )


def _as_typed(word: str, step: Step) -> str:
    """Return a variable's setting with the quotes that it was typed in. Any other word stays as it is."""
    name, _, value = word.partition("=")
    for quote in "\"'":
        if (typed := f"{name}={quote}{value}{quote}") in step.text:
            return typed
    return word


def _example(fix: Fix) -> str:
    """The working step, without the arguments that were that one time's business."""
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
