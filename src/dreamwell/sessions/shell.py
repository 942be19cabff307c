"""Shell commands as the simple commands that they run, and which of those only print content."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Parser

MAX_COMMAND = 100_000
"""Characters of a command that are parsed."""
MAX_BRANCHES = 1000
"""Pipes, brackets and redirections that the grammar is given: on far more, it can run out of memory."""


@dataclass(frozen=True, slots=True)
class Step:
    """One simple command."""

    words: tuple[str, ...]
    """Without their quotes, the program first. Never empty."""
    raw: tuple[str, ...]
    """The same words as they were typed."""
    env: tuple[str, ...] = ()
    """Its `A=b` prefixes."""
    joiner: str = ""
    """What links it to the step before: nothing, `&&`, `||`, `;` or `|`."""
    text: str = ""
    """Its source without redirections."""
    output: str = ""
    """The file that its standard output is sent to."""


_JOINERS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": ";", "\n": ";"}
_PLAIN_TOKEN = re.compile(
    r"""[ \t]*+(?:(2>&1|2>/dev/null)(?![^\s;|&])|(&&|\|\||[|;\n])"""
    r"""|((?!\#)(?:[^\s'"\\`$<>(){}|&;]++|'[^']*+'|"(?:[^"\\`$]++|\\.)*+")++)|(.))""",
    re.DOTALL,
)
_GRAMMAR = frozenset({"if", "for", "while", "until", "case", "select", "function", "!", "[", "[["})
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")
_QUOTING = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\([^\w.])""", re.DOTALL)
_ESCAPE = re.compile(r"""\\([$`"\\])""")
_BRANCH = re.compile(r"[|(<{]")
_HERE_DOCUMENT = re.compile(
    r"""(<<-? ?['"]?(\w{1,40}+)[^\n]*+\n?).*?(^\t*+\2$|\Z)""", re.DOTALL | re.MULTILINE
)
_SIMPLE = frozenset({"command", "declaration_command", "unset_command"})
_OPAQUE = frozenset({"command_substitution", "process_substitution", "heredoc_body", "function_definition"})


@lru_cache(maxsize=8192)
def parse_command(command: str) -> tuple[Step, ...]:
    """Return a command's steps in order, without what here-documents and substitutions hold.

    It never raises.
    """
    command = command[:MAX_COMMAND].replace("\r\n", "\n")
    steps = _parse_plain(command)
    return _parse_tree(_bounded(command)) if steps is None else steps


def _parse_plain(command: str) -> tuple[Step, ...] | None:
    """Parse a command that is only words and joiners, as most are. Returns None if it needs the grammar."""
    steps: list[Step] = []
    raw: list[str] = []
    joiner = ""
    for token in _PLAIN_TOKEN.finditer(command + "\n"):
        _, operator, word, other = token.groups()
        if other or (not raw and word in _GRAMMAR):
            return None
        if word:
            raw.append(word)
        elif operator and raw:
            steps += _step(raw, joiner if steps else "")
            raw, joiner = [], _JOINERS[operator]
    return tuple(steps)


def _step(raw: list[str], joiner: str, output: str = "") -> list[Step]:
    """Return the step that these words make, or none if they only set variables."""
    start = 0
    while start < len(raw) and _ASSIGNMENT.match(raw[start]):
        start += 1
    if start == len(raw):
        return []
    words = tuple(map(_unquote, raw))
    return [
        Step(
            words=words[start:],
            raw=tuple(raw[start:]),
            env=words[:start],
            joiner=joiner,
            text=" ".join(raw),
            output=output,
        )
    ]


def _unquote(word: str) -> str:
    # A backslash before a letter stays: it is far more often a Windows path than an escape.
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    return _QUOTING.sub(lambda part: part[1] or part[3] or _ESCAPE.sub(r"\1", part[2] or ""), word)


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parser() -> "Parser":
    from tree_sitter import Parser

    # A parser holds state, so threads cannot share one.
    return Parser(_language())


def _bounded(command: str) -> str:
    """Return as much of a command as the grammar can safely be given."""
    if len(command) > MAX_BRANCHES and len(_BRANCH.findall(command)) > MAX_BRANCHES:
        command = _HERE_DOCUMENT.sub(r"\1\3", command)
        if excess := next(islice(_BRANCH.finditer(command), MAX_BRANCHES, None), None):
            return command[: excess.start()]
    return command


def _parse_tree(command: str) -> tuple[Step, ...]:
    found: list[tuple[list[str], str]] = []
    outputs: dict[int, str] = {}
    joiner = ";"
    stack = [_parser().parse(command.encode(errors="replace")).root_node]
    while stack:
        node = stack.pop()
        kind = node.type
        if kind in _SIMPLE:
            parts = node.children
            found.append(([_source(part) for part in parts if not part.type.endswith("_redirect")], joiner))
            joiner = ";"
        elif kind == "file_redirect" and found:
            # The grammar takes words that follow a redirection for more of its destinations.
            target, *rest = [_source(part) for part in node.children_by_field_name("destination")] or [""]
            found[-1][0].extend(rest)
            if _source(node).startswith((">", "1>", "&>")) and not target.isdigit():
                outputs[len(found) - 1] = _unquote(target)
        elif kind in _JOINERS:
            joiner = _JOINERS[kind]
        elif kind not in _OPAQUE and kind != "test_command":
            stack += reversed(node.children)
    steps: list[Step] = []
    for number, (raw, joiner) in enumerate(found):
        steps += _step([word for word in raw if word], joiner if steps else "", outputs.get(number, ""))
    return tuple(steps)


def _source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


READERS = _names(
    "cat tac bat batcat head tail less more nl od xxd hexdump strings zcat zgrep grep egrep fgrep rg ag ack "
    "sed awk gawk jq yq cut sort uniq column diff curl wget http lynx w3m man pdftotext get-content gc "
    "select-string sls findstr invoke-webrequest iwr invoke-restmethod irm"
)
_GIT_READERS = _names("show diff log blame grep cat-file range-diff shortlog whatchanged")
_FORGE_READERS = _names("view diff list")
_SENDING = _names("-d --data --data-raw --data-binary --json -F --form -T --upload-file --post-data")
_NO_WRAPPERS = _names(
    "echo printf which whereis type cd ls rm mv cp mkdir touch find git gh glab go cargo npm pnpm yarn bun "
    "pip brew apt make just python python3 node pytest pkill pgrep killall"
)


def program_name(word: str) -> str:
    """Return a program's name without its folder and `.exe`, in lower case."""
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def only_reads(step: Step) -> bool:
    """Whether it just prints or fetches content, also behind a wrapper such as `sudo` or `timeout 5`."""
    if step.output:
        return False
    words = step.words
    first = program_name(words[0])
    if first in READERS or first in _NO_WRAPPERS:
        return _reads(first, words[1:])
    start = 1
    while start < len(words) and (words[start][:1] in "-0123456789" or "=" in words[start]):
        start += 1
    if start + 1 >= len(words):
        return False
    inner = program_name(words[start])
    return inner == "read" or _reads(inner, words[start + 1 :])


def _reads(program: str, arguments: tuple[str, ...]) -> bool:
    if program == "git":
        while arguments and arguments[0].startswith("-"):
            option_length = 2 if arguments[0] in ("-C", "-c") else 1
            arguments = arguments[option_length:][:20]
        checks = {"--check", "--quiet"}.intersection(arguments)
        return bool(arguments) and arguments[0] in _GIT_READERS and not checks
    if program in ("gh", "glab"):
        if arguments[:1] == ("api",):
            return _only_gets(arguments, {"-f", "-F", "--field", "--raw-field", "--input"})
        return arguments[:1] == ("search",) or not _FORGE_READERS.isdisjoint(arguments[1:2])
    if program in ("curl", "wget"):
        return _only_gets(arguments, _SENDING)
    if program in ("sed", "yq"):
        return not any(word.startswith(("-i", "--in-place", "-Ei")) for word in arguments)
    return program in READERS


def _only_gets(arguments: tuple[str, ...], sending: frozenset[str] | set[str]) -> bool:
    for word, following in zip(arguments, (*arguments[1:], ""), strict=False):
        if word in ("-X", "--method", "--request"):
            return following.upper() == "GET"
        if word.startswith("-X"):
            return word.upper() == "-XGET"
    if "graphql" in arguments:
        return not any("mutation" in word for word in arguments)
    return sending.isdisjoint(arguments)
