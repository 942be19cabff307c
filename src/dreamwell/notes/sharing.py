"""What makes a note fit to be committed: evidence without words, and ids that nobody else gives out."""

import hashlib
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from dreamwell.errors import BadInput
from dreamwell.markdown import list_marker, with_fence_roles
from dreamwell.notes.claims import citations_of
from dreamwell.notes.labels import item_label
from dreamwell.notes.note import Note

_ID_DIGITS = 8
_HEADED_ID = re.compile(r"^(#{1,6} ++)(R-\d++)\b(.*)", re.MULTILINE)
_QUOTED_CITATION = re.compile(r"""(\b[0-9a-f]{8}(?:/[\w-]++)?:\d{1,9}`?) ?["“「][^"”」\n]{0,1000}+["”」]""")
_MACHINE_PATH = re.compile(r"(?<![\w./-])(?:~?/[\w.-]++/|[A-Za-z]:[\\/])")
_COUNTED = re.compile(
    r"(?:; seen in \d+ sessions?(?:, (?:last )?on [\d-]{10})?|；见于 \d+ 个会话(?:，最近一次 [\d-]{10})?)$"
)


def ids_in(texts: Iterable[str]) -> set[str]:
    """Return the ids that these notes have given out."""
    return {found[2] for text in texts for found in _HEADED_ID.finditer(text)}


def drawn_id(seed: str, taken: Container[str] = ()) -> str:
    """Return an id that depends on `seed`, and not on how many lessons a clone has. It is all digits."""
    lowest = 10 ** (_ID_DIGITS - 1)
    while True:
        seed = hashlib.sha256(seed.encode(errors="replace")).hexdigest()
        drawn = f"R-{lowest + int(seed, 16) % (9 * lowest)}"
        if drawn not in taken:
            return drawn


def fit_to_share(notes: Mapping[str, bytes], present: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return notes as they are to be copied beside those `present` in a repository.

    They lose their quotes, and an id that names another claim there is replaced.
    """
    titles: dict[str, set[str]] = {}
    for path, data in present.items():
        for found in _HEADED_ID.finditer(_text_of(Note(path, data))):
            titles.setdefault(found[2], set()).add(found[3].strip())

    def with_free_id(found: re.Match[str]) -> str:
        if found[2] not in titles or found[3].strip() in titles[found[2]]:
            return found[0]
        return found[1] + drawn_id(found[0].strip()) + found[3]

    fit = dict(notes)
    for path, data in notes.items():
        note = Note(path, data)
        if text := _text_of(note):
            fit[path] = note.decoded.encode(_HEADED_ID.sub(with_free_id, without_quotes(text)))
    return fit


def quoting_notes(notes: Mapping[str, bytes]) -> list[str]:
    """Return the paths of the notes whose evidence holds a quote, or a path of somebody's machine."""
    texts = {path: _text_of(Note(path, data)) for path, data in notes.items()}
    return [path for path, text in texts.items() if without_quotes(text) != text]


def without_quotes(text: str) -> str:
    """Return a note with its evidence cut down to citations. All else keeps its bytes."""
    pieces: list[str] = []
    field_indent = None
    for line, role in with_fence_roles(re.findall(r"[^\n]+\n?|\n", text)):
        if field_indent is not None and _continues_field(line, field_indent):
            pieces[-1] += line
            continue
        is_evidence = not role and item_label(line)[0] == "evidence"
        field_indent = _indent(line) if is_evidence else None
        pieces.append(line if role or is_evidence else _QUOTED_CITATION.sub(r"\1", line))
    kept = []
    for piece, role in with_fence_roles(pieces):
        kept.append(_bare_field(piece) if not role and item_label(piece)[0] == "evidence" else piece)
    return "".join(kept)


def merge_index_by_union(folder: Path, index: str) -> None:
    """Have git keep both sides' lines where two people have added to the index."""
    file, rule = folder / ".gitattributes", f"/{index} merge=union".encode()
    if file.is_symlink():
        return
    rules = file.read_bytes() if file.is_file() else b""
    if rule not in rules.splitlines():
        file.write_bytes(b"\n".join([*rules.splitlines(), rule, b""]))


def _continues_field(line: str, field_indent: int) -> bool:
    if not line.strip():
        return False
    if _indent(line) > field_indent:
        return not item_label(line)[0]
    return not list_marker(line) and not line.lstrip().startswith(("#", "```", "~~~", "<!--"))


def _bare_field(field: str) -> str:
    """Return an evidence field with its citations and its count alone, or "" if it cites no session."""
    value = item_label(field)[1]
    is_quoting = any(mark in value for mark in '"“「‘«„『>') or re.search(r"(?<!\w)'", value)
    if not (is_quoting or _MACHINE_PATH.search(value)):
        return field
    places = []
    for cited in citations_of(value):
        place = f"{cited.session}:{cited.line}"
        # A path of somebody's machine may be cited in the place of a session.
        if re.search(rf"(?<![~\\:\w./-])(?!/){re.escape(place)}", value):
            places.append(place)
    if not places:
        return ""
    counted = _COUNTED.search(value)
    start, end = field.rindex(value), len(field.rstrip())
    return field[:start] + ", ".join(places) + (counted[0] if counted else "") + field[end:]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t>"))


def _text_of(note: Note) -> str:
    try:
        return note.text
    except BadInput:
        return ""
