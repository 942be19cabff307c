"""Where sentences end, in English and Chinese. Dreams, wikis and search all cut text here.

A mark that opens a line or stands in a code span ends nothing, and nor does the dot of `e.g.`, `i.e.` or
`vs.`. The dot of an initial or of `etc.` can go either way ("Go with plan B. It works", but "John F.
Kennedy"), so the caller chooses.
"""

import re
from collections.abc import Iterator

from dreamwell.markdown import mask

_END = re.compile(
    r"""[。！？]
      | [.!?] (?<=[^\n].) (?<!\be\.g\.) (?<!\bi\.e\.) (?<!\bvs\.)
        # After a closing quotation mark or bracket, a small letter carries the outer sentence on.
        (?: (?=\s) | ["'”’)] (?=\s++(?![a-z])) )""",
    re.VERBOSE,
)
_DOUBTFUL_DOT = re.compile(r"(?:\b[A-Z]|\betc)\.\W?$")


def sentence_ends(text: str, *, cut_if_doubtful: bool = True) -> list[int]:
    """Return the position after each mark that ends a sentence. A line break alone ends none."""
    ends = [match.end() for match in _END.finditer(mask(text))]
    if cut_if_doubtful:
        return ends
    return [end for end in ends if not _DOUBTFUL_DOT.search(text, end - len('etc."'), end)]


def sentence_spans(text: str, *, cut_if_doubtful: bool = True) -> Iterator[tuple[int, int]]:
    """Yield where each sentence starts and ends, without the space around it. A line break ends one too."""
    line_start = 0
    for line in text.split("\n"):
        start = 0
        for end in [*sentence_ends(line, cut_if_doubtful=cut_if_doubtful), len(line)]:
            piece = line[start:end]
            if sentence := piece.strip():
                first = line_start + end - len(piece.lstrip())
                yield first, first + len(sentence)
            start = end
        line_start += len(line) + 1


def split_sentences(text: str, *, cut_if_doubtful: bool = True) -> list[str]:
    """Return the sentences of `text`, each a verbatim slice. A line break ends one too."""
    return [text[start:end] for start, end in sentence_spans(text, cut_if_doubtful=cut_if_doubtful)]
