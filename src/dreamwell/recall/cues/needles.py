"""Finding the few lessons that a happening may set off, among any number.

Each cue is filed under one piece of text that must be present for it to match, its *needle*.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from dreamwell.recall.cues.asking import naming_words
from dreamwell.recall.cues.commands import program_of
from dreamwell.recall.cues.globs import literal_pieces
from dreamwell.recall.cues.grammar import CallPattern, Cue, valid_cues
from dreamwell.recall.cues.lessons import Lesson
from dreamwell.recall.cues.table import Haystack, Needles, unquoted


def file_lessons(lessons: Sequence[Lesson]) -> Needles:
    """Return, for each haystack, the positions of the lessons under each needle."""
    filings = []
    for position, lesson in enumerate(lessons):
        for cue in valid_cues(lesson.cues):
            for haystack, pieces in _pieces_of(cue):
                filings.append((position, haystack, [unquoted(piece) for piece in pieces] or [""]))
    uses: Counter[str] = Counter()
    for _, _, pieces in filings:
        uses.update(pieces)
    needles: Needles = {"prompt": {}, "call": {}, "result": {}, "error": {}}
    for position, haystack, pieces in filings:
        rarest = min(pieces, key=lambda piece: (uses[piece], -len(piece)))
        needles[haystack].setdefault(rarest, []).append(position)
    return needles


def _pieces_of(cue: Cue) -> Iterator[tuple[Haystack, list[str]]]:
    """Yield each haystack in which the cue matters, with pieces of text that must all be there."""
    if cue.call is None:
        pieces = cue.text.replace("*", " ").split()
        yield ("error" if cue.moment == "on error" else "prompt"), pieces
    else:
        yield "result", _call_pieces(cue.call)
    if cue.call and cue.moment == "before":
        yield "call", _call_pieces(cue.call)
        for word in naming_words(cue.call):
            yield "prompt", _literals([word])
    for call in cue.unless_after:
        yield "result", _call_pieces(call)


def _call_pieces(call: CallPattern) -> list[str]:
    if call.form == "editing":
        return _literals(call.words[0].removeprefix("./").split("/"))
    return _literals([program_of(call.words[0]), *call.words[1:]])


def _literals(patterns: Sequence[str]) -> list[str]:
    pieces = []
    for pattern in patterns:
        for piece in literal_pieces(pattern):
            pieces += piece.split()
    return pieces
