"""Finding what a Markdown text names: paths, links, imports, entries of trees, scripts and targets."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from dreamwell.checkout.commands import ShellReader
from dreamwell.checkout.reference import Reference, has_extension, has_form_of_path, path_in
from dreamwell.checkout.trees import BRANCH, is_tree, tree_entries
from dreamwell.instruction_files import imports_in
from dreamwell.markdown import find_code_spans, front_matter_length, mask, with_fence_roles

_LONGEST_PATH = 250
_MARK = re.compile(r"<!--\s*+dreamwell:\s*+ignore(-file)?\b[^>]*+>")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_SHELLS = ("", "sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "powershell", "pwsh")
_PLAIN = ("", "text", "txt", "plain", "plaintext", "tree")
_LINK = re.compile(
    r"""(?<!\\)\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]
        \(\s*+(?:<(?P<angled>[^<>]++)>|(?P<plain>(?:[^\s()]|\([^\s()]*+\))++))(?:\s++["'][^()]*+)?\s*+\)
      | ^[ ]{0,3}\[(?!\^)[^\[\]]++\]:\s*+(?P<defined>\S++)(?=\s*+$|\s++["'(])""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:|//|www\.|~|.*[<{$*]|.*\.\.\.")
_BARE_PATH = re.compile(
    r"""(?<![^\s("'（：，、。；\u4e00-\u9fff])\**+([\w.-]++(?:/[\w.-]*+)++)\**+
        (?![^\s)"',;:!）。，、；\u4e00-\u9fff])""",
    re.ASCII | re.VERBOSE,
)
_STRUCK_OUT = re.compile(r"~~[^~]++~~|<(del|s)>[^<]*+</\1>")
_TOOL_FILE = re.compile(r"(?!Profile)[A-Z][a-z]+file")
"""A name such as `Dockerfile`, which needs no extension."""
_BARE_NAME = re.compile(r"(?<![^\s(])\**+([\w-]{2,}+(?:\.[a-z]\w++)++)\**+(?![^\s),;:!.])", re.ASCII)


def find_references(text: str) -> list[Reference]:
    """Return the references in the order of the text, without those that are marked to be left alone."""
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    skipped = front_matter_length(lines)
    prose = [""] * len(lines)
    # The language and the lines of each code block, by the number of its first line.
    blocks: dict[int, tuple[str, list[str]]] = {}
    start = 0
    for index, (line, role) in enumerate(with_fence_roles(lines[skipped:]), skipped):
        if role == "opening":
            start = index + 2
            blocks[start] = (re.split(r"[`~]{3,}\s*", line)[-1].partition(" ")[0].lower(), [])
        elif role == "inside":
            blocks[start][1].append(line)
        elif not role:
            prose[index] = line

    left_alone = _marked_lines(prose, blocks)
    prose, commented = _without_comments(prose)
    found = list(_in_prose(prose))
    for start, (language, block) in blocks.items():
        if start - 1 not in commented:
            found += _in_block(language, block, start)
    plausible = [reference for reference in found if len(reference.target) <= _LONGEST_PATH]
    kept = [reference for reference in plausible if reference.line not in left_alone]
    return sorted(kept, key=lambda reference: (reference.line, reference.column))


def _marked_lines(prose: list[str], blocks: dict[int, tuple[str, list[str]]]) -> set[int]:
    """A mark covers its own line. On a line by itself, it covers the next line or code block."""
    marked = set()
    for number, line in enumerate(prose, 1):
        mark = _MARK.search(mask(line))
        if not mark:
            continue
        if mark[1]:
            return set(range(1, len(prose) + 1))
        marked.add(number)
        if line.strip() != mark[0]:
            continue
        for following in range(number + 1, len(prose) + 1):
            if following + 1 in blocks:
                marked.update(range(following + 1, following + 1 + len(blocks[following + 1][1])))
                break
            if prose[following - 1].strip():
                marked.add(following)
                break
    for start, (_, block) in blocks.items():
        marked.update(number for number, line in enumerate(block, start) if _MARK.search(line))
    return marked


def _without_comments(prose: list[str]) -> tuple[list[str], set[int]]:
    """Return the lines with spaces for HTML comments, and the numbers of the lines wholly inside one."""
    text = "\n".join(prose)
    pieces, position, line = [], 0, 1
    inside: set[int] = set()
    for comment in _COMMENT.finditer(mask(text)):
        before = text[position : comment.start()]
        line += before.count("\n")
        inside.update(range(line + 1, line + comment[0].count("\n")))
        line += comment[0].count("\n")
        pieces += [before, re.sub(r"[^\n]", " ", comment[0])]
        position = comment.end()
    return "".join([*pieces, text[position:]]).split("\n"), inside


def _in_block(language: str, lines: list[str], start: int) -> Iterator[Reference]:
    if language not in (*_SHELLS, *_PLAIN):
        return
    if is_tree(lines):
        yield from tree_entries(lines, start)
        return
    if language not in _SHELLS:
        return
    shell = ShellReader(start)
    has_prompts = any(line.lstrip().startswith("$ ") for line in lines)
    document_end = ""
    for number, line in enumerate(lines, start):
        if document_end:
            document_end = "" if line.strip() == document_end else document_end
        elif not has_prompts or line.lstrip().startswith("$ "):
            yield from shell.read(line, number)
            here_document = re.search(r"""<<-?\s*["']?(\w+)""", line)
            document_end = here_document[1] if here_document else ""


def _in_prose(prose: list[str]) -> Iterator[Reference]:
    for number, line in enumerate(prose, 1):
        if not line or BRANCH.match(line):
            continue
        line = _without_struck_out(line)
        masked = mask(line)
        for link in _LINK.finditer(masked):
            start, end = link.span(link.lastgroup or 0)
            yield from _link(line[start:end], number, start)
            # A link's words are a label, and may name a file of the site that it leads to.
            blank = " " * len(link[0])
            line = line[: link.start()] + blank + line[link.end() :]
            masked = masked[: link.start()] + blank + masked[link.end() :]
        for column, path in imports_in(line):
            is_file = path.endswith(".md") or (has_extension(path) and path.startswith(("./", "../")))
            if not path.startswith(("~", "/")) and has_extension(path):
                yield Reference("import", number, column, path, path.replace("\\ ", " "), is_certain=is_file)
        for start, _, code in find_code_spans(line):
            yield from _in_span(code, number, line.index(code, start))
        yield from _bare_paths(masked, number)
        for name in _BARE_NAME.finditer(masked):
            yield Reference("path", number, name.start(1), name[1], name[1], is_certain=False)


def _without_struck_out(line: str) -> str:
    """Return the line with spaces for what is struck through."""
    characters = list(line)
    for struck in _STRUCK_OUT.finditer(mask(line)):
        characters[struck.start() : struck.end()] = " " * len(struck[0])
    return "".join(characters)


def _bare_paths(masked: str, line: int) -> Iterator[Reference]:
    for bare in _BARE_PATH.finditer(masked):
        path = bare[1].rstrip(".")
        start, end = bare.span(1)
        # Chinese has no spaces, so a character that touches a path may also be part of its name.
        is_touched = masked[start - 1 : start].isalpha() or masked[end : end + 1].isalpha()
        if has_extension(path):
            yield Reference("path", line, start, path, path, is_certain=not is_touched)
        elif path.strip("./") and path.endswith("/") and not is_touched:
            yield Reference("path", line, start, path, path, is_certain=False)


def _link(address: str, line: int, column: int) -> Iterator[Reference]:
    if address.startswith("mdc:"):
        address, column = address.removeprefix("mdc:"), column + len("mdc:")
    written = re.split(r"[#?]|:\d+(?:-\d+)?$", address)[0]
    if not written or _ADDRESS.match(written):
        return
    # Without an extension it may be a page of a web site, or a stand-in such as `url`.
    is_certain = has_extension(written) or (written.endswith("/") and not written.startswith("/"))
    target = unquote(written).replace("\\", "/")
    if target.isprintable():
        yield Reference("link", line, column, written, target, is_certain=is_certain)


def _in_span(code: str, line: int, column: int) -> Iterator[Reference]:
    if " " in code:
        yield from ShellReader().read(code, line, column)
        return
    path, is_whole = path_in(code)
    if path and has_form_of_path(path):
        yield Reference("path", line, column, path, path, is_certain=is_whole)
    elif _TOOL_FILE.fullmatch(path):
        yield Reference("path", line, column, path, path, is_certain=False)
