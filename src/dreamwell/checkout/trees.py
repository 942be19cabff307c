"""The entries of a diagram of folders, drawn with lines or by indenting."""

import re
from collections.abc import Iterator, Sequence

from dreamwell.checkout.reference import Reference, has_form_of_path, path_in

BRANCH = re.compile(r"[\s│┃|]*?(?:[├└┣┗╰][─━-]*+|[|`+\\]--++)\s*+")
"""All that precedes a name in a drawn tree."""
_ENTRY = re.compile(r"(?:[📁📂📄]\s*+)?([^\s,:：（#]++)(.*)")
_COMMENT = re.compile(r"\s*+$|\s\s|\s*+(?:[#(（←—–-]|//|<-)")


def is_tree(lines: Sequence[str]) -> bool:
    """Whether a code block is drawn as a tree, or has one name on each line and indents some."""
    if any(BRANCH.match(line) for line in lines):
        return True
    rows = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    entries = [_ENTRY.match(row.lstrip()) for row in rows]
    if not all(entry and _COMMENT.match(entry[2]) for entry in entries):
        return False
    has_folder = any(entry and entry[1].endswith("/") for entry in entries)
    return has_folder and len({len(row) - len(row.lstrip()) for row in rows}) > 1


def tree_entries(lines: Sequence[str], first_line: int) -> Iterator[Reference]:
    """Yield each entry with its path from the top of its tree. One block may hold several trees."""
    is_drawn = any(BRANCH.match(line) for line in lines)
    top: tuple[str, ...] = ()
    block = first_line
    # The column and the path of each entry that is still open. A placeholder has no path.
    above: list[tuple[int, str]] = []
    for number, line in enumerate(lines, first_line):
        branch = BRANCH.match(line)
        column = branch.end() if branch else len(line) - len(line.lstrip())
        entry = _ENTRY.match(line, column)
        if not entry or entry[1][0] in "│┃|":
            continue
        if is_drawn and not branch:
            if not above or column < above[0][0]:
                top, block, above = (entry[1],), number, []
            continue
        while above and above[-1][0] >= column:
            above.pop()
        name, is_whole = path_in(entry[1])
        is_name = is_whole and (has_form_of_path(name) or _COMMENT.match(entry[2]))
        if not is_name or (above and not above[-1][1]):
            above.append((column, ""))
            continue
        path = f"{above[-1][1]}/{name}" if above else name
        above.append((column, path.rstrip("/")))
        yield Reference(
            kind="tree",
            line=number,
            column=entry.start(1),
            written=name,
            target=path,
            folders=top,
            block=block,
            is_certain=has_form_of_path(name),
        )
