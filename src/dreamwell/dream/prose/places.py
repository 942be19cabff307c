"""What a claim takes from where it stands: the thing that it is about, and the place in which it holds."""

import re
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import PurePosixPath

from dreamwell.dream.prose.sentences import mask, pattern, sentences
from dreamwell.dream.prose.subjects import assertions, scope_of, words
from dreamwell.notes.claims import Claim
from dreamwell.notes.note import Note

_TOPICS = """note memory index global general misc other more old new copy draft log journal session topic
    overview summary context background reference fact info detail knowledge learning lesson tip gotcha trap
    pitfall rule verified convention guideline practice style preference feedback user workflow process
    decision important common key known issue todo command tool tooling setup set up install config
    configuration environment build test testing lint format code coding git commit review debug debugging
    deploy deployment release ops data database architecture structure dependency docs why how apply
    笔记 记忆 通用 约定 规则 规范 偏好 经验 其他 命令 工具 环境 配置 构建 测试 部署 项目"""
"""Headings that sort knowledge by its kind. Any other may name a customer, a service or a machine."""
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_SOMEWHERE = pattern(
    r"""\W*(?:(?:only\ )?(?:on|in|inside|within|from)\ (?!(?:th(?:is|e)|our)\ (?:repo|project)|general|order
            |case|short|now\b|every|each)|在(?!本项目|这个项目))"""
)


def subject_above(note: Note, claim: Claim) -> frozenset[str]:
    """What the note's title and headings name, and the claim does not. Empty if it can stand anywhere."""
    if any(each.numbered and each.value for each in assertions(claim.text)):
        return frozenset()
    outline = _outline(note.text)
    above = dict(outline[bisect_left(outline, claim.start, key=lambda each: each[0]) - 1][1])
    # What the user is like, or wants, is filed under any name.
    if 1 not in above and note.front_matter.get("type") not in ("user", "feedback"):
        above[1] = note.front_matter.get("name") or PurePosixPath(note.path).with_suffix("").as_posix()
    named = words(_DATE.sub(" ", " ".join(above.values()))) - _topics() - words(claim.text)
    is_name = any(not term.isascii() or (len(term) > 1 and not term.isdigit()) for term in named)
    return named if is_name else frozenset()


def holds_elsewhere(claim: Claim) -> bool:
    """Whether it is bound to a platform, a machine or a condition, where a session need not have been."""
    prose = "" if claim.shape == "code" else mask(claim.text)
    if claim.condition or _SOMEWHERE.match(claim.heading):
        return True
    # "Docker" above `docker compose up` is a topic.
    commands = claim.text if claim.shape == "code" else " ".join(claim.text.split("`")[1::2])
    if scope_of(f"{claim.heading}\n{prose}") - scope_of(commands):
        return True
    return any(map(_SOMEWHERE.match, sentences(prose)))


@lru_cache(maxsize=16)
def _outline(text: str) -> list[tuple[int, dict[int, str]]]:
    """From each heading's line on, the headings in force, by level."""
    outline: list[tuple[int, dict[int, str]]] = [(0, {})]
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        level = len(line) - len(line.lstrip("#"))
        if not fenced and 0 < level < 7 and line[level : level + 1] == " ":
            outer = {each: title for each, title in outline[-1][1].items() if each < level}
            outline.append((number, outer | {level: line}))
    return outline


@cache
def _topics() -> frozenset[str]:
    return words(_TOPICS)
