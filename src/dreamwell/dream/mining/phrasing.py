"""A trap in words. Every command and message in them is copied from the record."""

import re

from dreamwell.dream.mining.fixes import Fix
from dreamwell.dream.mining.steps import head, is_file
from dreamwell.dream.mining.traps import Trap
from dreamwell.dream.prose.literals import as_code
from dreamwell.notes.labels import Language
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
    "instead whole": ("Use {working} instead.", "改用 {working}。"),
    "joiner": ("Join commands with {added}, not {removed}.", "用 {added} 连接命令，不要用 {removed}。"),
    "argument": ("Pass {added}.", "要传入 {added}。"),
    "nothing": ("", ""),
    "quoting": ("Quote the argument: {working} works.", "给参数加引号，{working} 可行。"),
    "directory": ("Run it in {added}.", "在 {added} 中运行。"),
    "step": ("Run {working} first.", "先运行 {working}。"),
    "title": ("{call} fails", "{call} 会失败"),
    "title any": ("{tool} keeps failing", "{tool} 反复失败"),
    "title step": ("Run {working} before {call}", "先运行 {working} 再运行 {call}"),
    "title tool": ("{tool} rejects {call}", "{tool} 不接受 {call}"),
    "title quoting": ("Quote the arguments of {call}", "给 {call} 的参数加引号"),
    "title directory": ("Run {call} in {added}", "在 {added} 中运行 {call}"),
    "title add": ("{call} needs {added}", "{call} 需要 {added}"),
}
_SHELL_PREFIX = re.compile(r"^(?:\(eval\)|zsh|(?:/bin/)?bash):(?: line)? ?\d+: ")
_ERROR_LENGTH = 110
_LONG_WORD = 60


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


def error(trap: Trap) -> str:
    """Without the shell's prefix or that one time's file, and cut between words."""
    words = _SHELL_PREFIX.sub("", squeeze(trap.error)).split(" ")
    if len(words) > 3 and "/" in words[-1] and words[-2].endswith(":"):
        words.pop()
    line = " ".join(words)
    line = line if len(line) <= _ERROR_LENGTH else line[:_ERROR_LENGTH].rpartition(" ")[0]
    return (line.replace("`", "'") if line.count("`") % 2 else line).rstrip(":.,")


def _remedy(trap: Trap) -> str:
    fix = trap.fix
    if fix is None:
        return "none" if trap.trigger.features else "nothing"
    if fix.kind == "instead" and fix.broken and not trap.failures[0].rejection:
        return "instead whole"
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
        values |= {"removed": _words(removed), "added": _words(fix.added), "working": as_code(_example(fix))}
    return _PHRASES[name][language == "zh"].format(**values)


def _words(words: tuple[str, ...]) -> str:
    return as_code(
        " ".join(word if len(word) <= _LONG_WORD * 2 and "\n" not in word else "…" for word in words)
    )


def _example(fix: Fix) -> str:
    """The working step, without the arguments that were that one time's business."""
    step = fix.working
    changed = (
        set(step.raw) - set(fix.broken.raw) if fix.broken and fix.kind in ("words", "quoting") else set()
    )
    words = list(step.env)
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
    return " ".join(words[:10] + ["…"] * (len(words) > 10))
