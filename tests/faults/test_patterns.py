"""Every regular expression in the source takes linear time on strings that are built from its own parts.

What is compared is processor time at two lengths, so a slow or busy machine changes nothing.
"""

import ast
import importlib
import re
import time
from collections import defaultdict
from pathlib import Path
from re import _parser

import pytest

import dreamwell

SOURCE = Path(dreamwell.__file__).parent
SCANS = {"search", "finditer", "findall", "sub", "subn", "split"}
ANCHORED = {"match", "fullmatch"}
ALPHABET = "a1 \n.-_/A中`\"'[(<*\\:=\t"
CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
LENGTH = 2000


def members(items):
    """A few characters that a class such as `[^a-z]` takes."""

    def has(kind, value, character):
        if kind == "CATEGORY":
            name = str(value).split("_")
            return bool(re.match(CATEGORIES[name[-1]], character)) != ("NOT" in name)
        low, high = value if kind == "RANGE" else (value, value)
        return kind != "NEGATE" and low <= ord(character) <= high

    items = [(str(kind), value) for kind, value in items]
    own = [chr(v if k == "LITERAL" else v[0]) for k, v in items if k in ("LITERAL", "RANGE")]
    negated = items[0][0] == "NEGATE"
    return [c for c in dict.fromkeys([*ALPHABET, *own]) if any(has(*item, c) for item in items) != negated]


def walk(parts, before, loops):
    """Texts that `parts` may match. Each loop goes in `loops`, as a way to reach it and one turn of it."""
    text, choices = "", [""]
    for operator, value in parts:
        kind = str(operator)
        if kind == "LITERAL":
            choices = [chr(value)]
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            choices = members(value if kind == "IN" else [("NEGATE", 0), ("LITERAL", value or 10)])[:5]
        elif kind == "BRANCH":
            choices = [each for branch in value[1] for each in walk(branch, before + text, loops)[:1]][:5]
        elif kind in ("SUBPATTERN", "ATOMIC_GROUP", "GROUPREF_EXISTS"):
            choices = walk(value if kind == "ATOMIC_GROUP" else value[-1] or [], before + text, loops)
        elif kind.endswith("REPEAT"):
            turns = walk(value[2], before + text, loops)
            if value[1] == _parser.MAXREPEAT:
                loops.update((before + text, turn) for turn in turns)
            choices = [turn * value[0] for turn in turns] if value[0] else ["", *turns]
        else:
            if kind.startswith("ASSERT"):
                walk(value[1], before + text, loops)
            choices = [""]
        last, text = text, text + (choices[0] if choices else "")
    return list(dict.fromkeys(last + choice for choice in choices or [""])) if parts else [""]


def attacks(pattern):
    loops = set()
    walk(_parser.parse(pattern.pattern, pattern.flags), "", loops)
    found = {each for way, turn in loops for each in ((way, turn), ("", way + turn), (way, turn + " "))}
    return sorted((way, turn) for way, turn in found if turn)


def cost(pattern, methods, way, turn, length):
    text = f"{way}{turn * (length // len(turn))}\1!"
    text = text.encode() if isinstance(pattern.pattern, bytes) else text
    start = time.thread_time()
    for method in methods:
        getattr(pattern, method)(text)
    return time.thread_time() - start


def slow_input(pattern, methods):
    for way, turn in attacks(pattern):
        # Short strings go first, as a pattern that is worse than quadratic would never finish a long one.
        for length in (24, 40, 64, 100, 300, LENGTH):
            if cost(pattern, methods, way, turn, length) > 0.001:
                short, long = (
                    min(cost(pattern, methods, way, turn, size) for _ in range(3))
                    for size in (length // 4, length * 3 // 2)
                )
                if long > 20 * short:
                    return way, turn
    return None


def held(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from held(item)


def patterns_of(file):
    """Those in the module's constants and in its calls of `re`, each with the ways in which it is used."""
    tree = ast.parse(file.read_text(encoding="utf-8"))
    names = vars(importlib.import_module(".".join(file.relative_to(SOURCE.parent).with_suffix("").parts)))
    uses = defaultdict(set)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            uses[node.value.id].add(node.attr)
        called = ast.unparse(node.func) if isinstance(node, ast.Call) and node.args else ""
        if called.startswith("re.") and called[3:] in SCANS | ANCHORED:
            code = ast.unparse(node.args[0])
            flags = "|".join(re.findall(r"\bre\.[A-Z]+\b", ast.unparse(node))) or "0"
            # What is only known at run time is an escaped word.
            stand_ins = defaultdict(lambda: "word", {"re": re} | names)
            yield node.lineno, eval(f"re.compile({code}, {flags})", {}, stand_ins), {called[3:]}
    for node in tree.body:
        for target in node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]:
            if isinstance(target, ast.Name):
                yield from ((target.id, pattern, uses[target.id]) for pattern in held(names.get(target.id)))


def every_pattern():
    for file in sorted(SOURCE.rglob("*.py")):
        if re.search(r"^ *import re$", file.read_text(encoding="utf-8"), re.MULTILINE):
            for place, pattern, uses in patterns_of(file):
                methods = uses & ANCHORED if uses & ANCHORED and not uses & SCANS else {"findall"}
                yield f"{file.relative_to(SOURCE)} {place}", pattern, methods


@pytest.mark.parametrize("text", [r"\s+$", r"\[[\w\[]*\]", r"a\s*:?\s*b", r"<!--.*?-->"])
def test_the_attack_finds_a_quadratic_pattern(text):
    # A busy machine can blur one comparison.
    assert any(slow_input(re.compile(text), {"findall"}) for _ in range(3))


def test_every_pattern_is_linear():
    found = list(every_pattern())
    slow = {place: attack for place, pattern, methods in found if (attack := slow_input(pattern, methods))}
    assert len(found) > 100
    assert not slow, "\n".join(f"{place}: {attack}" for place, attack in slow.items())
